/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Compares every .eh_frame row of a file with libdw's, and our three ways to a row with each other:
 * the walk over all rows, the look-up through .eh_frame_hdr, and the look-up without it.
 */
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <err.h>
#include <fcntl.h>
#include <gelf.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "libsframe-coro/formats/eh-frame.h"
#include "libsframe-coro/formats/expression.h"

struct comparison {
    Dwarf_CFI *cfi;
    struct eh_frame eh_frame;
    struct eh_fde fde;
    uint64_t covered_to;
    unsigned long rows;
    unsigned long unknown;
    unsigned long with_arguments;
    unsigned long outermost;
};

static void require(bool condition, uint64_t address, const char *what)
{
    if (!condition)
        errx(1, "at %#" PRIx64 ": %s", address, what);
}

static struct bytes section_bytes(Elf *elf, const char *name)
{
    size_t names;
    GElf_Shdr header;

    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        gelf_getshdr(section, &header);
        if (strcmp(elf_strptr(elf, names, header.sh_name), name) == 0)
            return bytes_over(elf_rawdata(section, NULL)->d_buf, header.sh_size, header.sh_addr);
    }
    return (struct bytes){0};
}

/* Both sides are evaluated in a made-up machine, so that no two rules give one value. */
static uint64_t register_value(uint64_t number)
{
    return (number + 1) << 40;
}

static uint64_t load(uint64_t address)
{
    return address * UINT64_C(0x9e3779b97f4a7c15);
}

static bool read_register(const struct expression_frame *frame, unsigned number, uint64_t *value)
{
    (void)frame;
    *value = register_value(number);
    return true;
}

static bool read_memory(const struct expression_frame *frame, uint64_t address, size_t size,
                        uint64_t *value)
{
    (void)frame;
    *value = load(address);
    return size == sizeof *value;
}

static uint64_t our_value(const struct comparison *comparison, struct value_rule rule, uint64_t cfa)
{
    if (rule.kind == RULE_EXPRESSION || rule.kind == RULE_AT_EXPRESSION) {
        const struct expression_frame frame = {read_register, read_memory, cfa};
        uint64_t value = 0;

        require(sfc_expression_evaluate(comparison->eh_frame.section, rule, &frame, &value),
                comparison->fde.start, "an expression has no value");
        return value;
    }

    bool from_cfa = rule.kind == RULE_CFA || rule.kind == RULE_AT_CFA;
    uint64_t sum = (from_cfa ? cfa : register_value(rule.dwarf_register)) + rule.offset;

    return rule.kind == RULE_CFA || rule.kind == RULE_REGISTER ? sum : load(sum) + rule.addend;
}

static uint64_t combine(uint8_t atom, uint64_t left, uint64_t right)
{
    switch (atom) {
    case DW_OP_and:
        return left & right;
    case DW_OP_ge:
        return left >= right;
    case DW_OP_shl:
        return left << right;
    case DW_OP_mul:
        return left * right;
    case DW_OP_plus:
        return left + right;
    default:
        errx(1, "we claim to know an expression with operation %#x", atom);
    }
}

static uint64_t evaluate(const Dwarf_Op *operations, size_t count, uint64_t cfa, uint64_t pc)
{
    uint64_t stack[16] = {0};
    uint64_t *top = stack;

    for (const Dwarf_Op *op = operations; op < operations + count; op++) {
        if (op->atom == DW_OP_call_frame_cfa) {
            *++top = cfa;
        } else if (op->atom == DW_OP_bregx) {
            *++top = register_value(op->number) + op->number2;
        } else if (op->atom == DW_OP_regx) {
            *++top = register_value(op->number);
        } else if (op->atom == DW_OP_breg16 && op > operations) {
            *++top = pc;
        } else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31) {
            *++top = register_value(op->atom - DW_OP_breg0) + op->number;
        } else if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31) {
            *++top = op->atom - DW_OP_lit0;
        } else if (op->atom == DW_OP_plus_uconst) {
            *top += op->number;
        } else if (op->atom == DW_OP_deref) {
            *top = load(*top);
        } else if (op->atom != DW_OP_stack_value && top > stack) {
            top--;
            *top = combine(op->atom, top[0], top[1]);
        }
    }
    return *top;
}

static void compare_register(const struct comparison *comparison, Dwarf_Frame *frame, int number,
                             struct value_rule rule, uint64_t cfa, uint64_t pc)
{
    Dwarf_Op room[3];
    Dwarf_Op *operations;
    size_t count;

    require(dwarf_frame_register(frame, number, room, &operations, &count) == 0, pc, "libdw");
    if (rule.kind == RULE_SAME || rule.kind == RULE_UNDEFINED) {
        require(count == 0, pc, "a register's rule is missing");
    } else if (rule.kind != RULE_UNKNOWN) {
        require(count > 0, pc, "a register has a rule too many");

        uint8_t last = operations[count - 1].atom;
        uint64_t value = evaluate(operations, count, cfa, pc);
        bool is_value = last == DW_OP_stack_value || last == DW_OP_regx;

        require(our_value(comparison, rule, cfa) == (is_value ? value : load(value)), pc,
                "a register differs");
    }
}

static void compare_with_libdw(struct comparison *comparison, const struct eh_row *row, uint64_t pc)
{
    int stack_pointer = frame_registers_of(comparison->eh_frame.machine).stack_pointer;
    uint64_t cfa = our_value(comparison, row->rule.cfa, 0);
    Dwarf_Frame *frame;
    Dwarf_Op *operations;
    size_t count;
    bool is_signal_frame;

    require(dwarf_cfi_addrframe(comparison->cfi, pc, &frame) == 0, pc, "libdw has no row");
    dwarf_frame_info(frame, NULL, NULL, &is_signal_frame);
    require(is_signal_frame == !!(row->rule.flags & RULE_SIGNAL_FRAME), pc, "signal frame");
    require(dwarf_frame_cfa(frame, &operations, &count) == 0, pc, "libdw has no CFA");
    require(evaluate(operations, count, 0, pc) == cfa, pc, "the CFA differs");
    for (int number = 0; number < RULE_REGISTER_LIMIT; number++) {
        /* libdw gives the stack pointer a rule of its own accord. */
        if (number != stack_pointer)
            compare_register(comparison, frame, number, row->registers[number], cfa, pc);
    }
    free(frame);
}

static void compare_look_up(const struct eh_frame *eh_frame, const struct eh_row *row, uint64_t pc)
{
    struct eh_fde fde;
    struct eh_row found;

    require(sfc_eh_find_fde(eh_frame, pc, &fde) == FORMAT_OK, pc, "no FDE");
    require(sfc_eh_find_row(&fde, pc, &found) == FORMAT_OK, pc, "no row");
    require(found.start == row->start && found.end == row->end &&
                found.argument_size == row->argument_size &&
                frame_rule_equal(&found.rule, &row->rule) &&
                memcmp(found.registers, row->registers, sizeof found.registers) == 0,
            pc, "the look-up and the walk differ");
}

static bool compare_row(const struct eh_row *row, void *context)
{
    const unsigned long rows_per_linear_search = 997;
    struct comparison *comparison = context;
    struct eh_frame unindexed = comparison->eh_frame;

    require(row->start == comparison->covered_to && row->end > row->start, row->start, "a gap");
    comparison->covered_to = row->end;
    compare_look_up(&comparison->eh_frame, row, row->start);
    compare_look_up(&comparison->eh_frame, row, row->end - 1);
    unindexed.index = (struct bytes){0};
    if (comparison->rows++ % rows_per_linear_search == 0)
        compare_look_up(&unindexed, row, row->start);
    comparison->with_arguments += row->argument_size > 0;
    comparison->outermost += (row->rule.flags & RULE_OUTERMOST) != 0;
    if (row->rule.cfa.kind == RULE_UNKNOWN) {
        comparison->unknown++;
    } else {
        compare_with_libdw(comparison, row, row->start);
        compare_with_libdw(comparison, row, row->end - 1);
    }
    return true;
}

int main(int argc, char **argv)
{
    GElf_Ehdr header;

    elf_version(EV_CURRENT);

    Elf *elf = elf_begin(open(argv[argc - 1], O_RDONLY), ELF_C_READ_MMAP, NULL);

    require(gelf_getehdr(elf, &header), 0, "not an ELF file");

    struct comparison comparison = {
        .cfi = dwarf_getcfi_elf(elf),
        .eh_frame = {section_bytes(elf, ".eh_frame"), section_bytes(elf, ".eh_frame_hdr"),
                     header.e_machine},
    };
    struct eh_fde *fde = &comparison.fde;
    enum format_status status;
    size_t position = 0;

    while ((status = sfc_eh_next_fde(&comparison.eh_frame, &position, fde)) == FORMAT_OK) {
        comparison.covered_to = fde->start;
        status = sfc_eh_visit_rows(fde, compare_row, &comparison);
        require(status == FORMAT_OK, fde->start, "the rows cannot be read");
        require(comparison.covered_to == fde->start + fde->size, fde->start, "rows end early");
    }
    require(status == FORMAT_NOT_FOUND, position, "an FDE cannot be read");
    printf("%lu rows, %lu unknown, %lu with arguments, %lu outermost\n", comparison.rows,
           comparison.unknown, comparison.with_arguments, comparison.outermost);
    return 0;
}
