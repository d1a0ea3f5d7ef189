/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The input is .eh_frame_hdr and then .eh_frame. A look-up must agree with the walk over rows. */
#include <string.h>

#include "libsframe-coro/formats/eh-frame.h"
#include "libsframe-coro/formats/expression.h"
#include "testsuite/fuzz/harness.h"

struct trial {
    struct eh_frame eh_frame;
    struct eh_fde fde;
    unsigned look_ups;
};

static bool read_register(const struct expression_frame *frame, unsigned number, uint64_t *value)
{
    assert(number < RULE_REGISTER_LIMIT);
    *value = frame->cfa + number;
    return true;
}

static bool read_memory(const struct expression_frame *frame, uint64_t address, size_t size,
                        uint64_t *value)
{
    assert(size > 0 && size <= sizeof *value);
    *value = address ^ frame->cfa;
    return address != 0;
}

static bool check_row(const struct eh_row *row, void *context)
{
    struct trial *trial = context;
    struct eh_row found;
    const struct expression_frame frame = {read_register, read_memory, LOAD_ADDRESS};
    uint64_t value;

    check_rule(&row->rule);
    if (row->rule.cfa.kind == RULE_EXPRESSION)
        sfc_expression_evaluate(trial->eh_frame.section, row->rule.cfa, &frame, &value);
    assert(row->start < row->end && row->end - trial->fde.start <= trial->fde.size);
    assert(sfc_eh_find_row(&trial->fde, row->end - 1, &found) == FORMAT_OK);
    assert(found.start == row->start && found.end == row->end);
    assert(frame_rule_equal(&found.rule, &row->rule) && found.argument_size == row->argument_size);
    assert(memcmp(found.registers, row->registers, sizeof found.registers) == 0);
    return ++trial->look_ups < MAX_LOOK_UPS;
}

static void look_up(const struct eh_frame *eh_frame, uint64_t address)
{
    struct eh_fde fde;
    struct eh_row row;

    if (sfc_eh_find_fde(eh_frame, address, &fde) != FORMAT_OK)
        return;
    assert(address - fde.start < fde.size);
    if (sfc_eh_find_row(&fde, address, &row) == FORMAT_OK) {
        assert(row.start <= address && address < row.end);
        check_rule(&row.rule);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct bytes input = bytes_over(data, size, LOAD_ADDRESS);
    struct trial trial = {.eh_frame = {.section = input}};
    uint64_t address;
    size_t position = 0;

    /* Bytes inserted by the fuzzer change the size, and so try each input on both machines. */
    trial.eh_frame.machine = size % 2 ? EM_AARCH64 : EM_X86_64;
    if (sfc_eh_frame_address(input, &address) == FORMAT_OK) {
        trial.eh_frame.index = input;
        trial.eh_frame.section = bytes_from(input, address - LOAD_ADDRESS);
    }
    look_up(&trial.eh_frame, LOAD_ADDRESS);
    for (; trial.look_ups < MAX_LOOK_UPS; trial.look_ups++) {
        enum format_status status = sfc_eh_next_fde(&trial.eh_frame, &position, &trial.fde);

        if (status == FORMAT_NOT_FOUND)
            break;
        if (status == FORMAT_OK) {
            sfc_eh_visit_rows(&trial.fde, check_row, &trial);
            look_up(&trial.eh_frame, trial.fde.start + trial.fde.size - 1);
        }
    }
    return 0;
}
