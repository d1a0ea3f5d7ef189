/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The input is a .sframe section. Each row is decoded, and looked up by its address. */
#include "libsframe-coro/formats/sframe-section.h"
#include "testsuite/fuzz/harness.h"

static void look_up(const struct sframe_section *section, uint64_t address)
{
    struct frame_rule rule;

    if (sfc_sframe_find_rule(section, address, &rule) == FORMAT_OK)
        check_rule(&rule);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct sframe_section section;
    unsigned look_ups = 0;

    if (sfc_sframe_open(&section, bytes_over(data, size, LOAD_ADDRESS)) != FORMAT_OK)
        return 0;
    look_up(&section, LOAD_ADDRESS);
    for (uint32_t index = 0; index < section.function_count && look_ups < MAX_LOOK_UPS; index++) {
        struct sframe_function function;
        struct sframe_row row;

        if (sfc_sframe_function(&section, index, &function) != FORMAT_OK)
            continue;
        look_up(&section, function.start + function.size - 1);
        while (++look_ups < MAX_LOOK_UPS &&
               sfc_sframe_next_row(&section, &function, &row) == FORMAT_OK) {
            check_rule(&row.rule);
            look_up(&section, function.start + row.offset);
        }
    }
    return 0;
}
