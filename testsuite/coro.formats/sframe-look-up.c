/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Reads a .sframe section, and checks that the look-up gives every address the row that dump shows.
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>

#include "libsframe-coro/formats/sframe-section.h"

static uint8_t input[1 << 20];

static bool is_covered(const struct sframe_section *section, uint64_t address,
                       struct frame_rule *rule)
{
    struct sframe_function function;
    struct sframe_row row;
    bool is_found = false;

    for (uint32_t index = 0; sfc_sframe_function(section, index, &function) == FORMAT_OK; index++) {
        uint64_t offset = address - function.start;

        if (offset >= function.size)
            continue;
        if (function.repeat_size)
            offset %= function.repeat_size;
        while (sfc_sframe_next_row(section, &function, &row) == FORMAT_OK && row.offset <= offset) {
            *rule = row.rule;
            is_found = true;
        }
    }
    return is_found;
}

int main(int argc, char **argv)
{
    const uint64_t margin = 64;
    FILE *file = fopen(argv[argc - 1], "rb");
    size_t size = fread(input, 1, sizeof input, file);
    struct sframe_section section;
    struct sframe_function first;
    struct sframe_function last;
    unsigned long covered = 0;

    if (sfc_sframe_open(&section, bytes_over(input, size, UINT32_MAX)) != FORMAT_OK ||
        sfc_sframe_function(&section, 0, &first) != FORMAT_OK ||
        sfc_sframe_function(&section, section.function_count - 1, &last) != FORMAT_OK)
        errx(1, "the section cannot be read");
    for (uint64_t pc = first.start - margin; pc < last.start + last.size + margin; pc++) {
        struct frame_rule expected;
        struct frame_rule found;
        bool is_expected = is_covered(&section, pc, &expected);
        enum format_status status = sfc_sframe_find_rule(&section, pc, &found);

        if (status != (is_expected ? FORMAT_OK : FORMAT_NOT_FOUND) ||
            (is_expected && !frame_rule_equal(&found, &expected)))
            errx(1, "the look-up differs %" PRId64 " bytes in", pc - first.start);
        covered += is_expected;
    }
    printf("%lu addresses\n", covered);
    return 0;
}
