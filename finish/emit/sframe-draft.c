/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * SFrame can say less than .eh_frame. A default row has a CFA based on SP or FP, and says where FP
 * and the return address are saved. Version 3 adds outermost frames, signal frames, and flexible
 * rows, whose values can come from any register. A function that has a row beyond all that is left
 * out whole, so that an unwinder falls back.
 */
#include "finish/emit/sframe-draft.h"

#include <string.h>

enum {
    MAX_ROWS = UINT16_MAX
};

struct source_row {
    uint32_t offset;
    struct frame_rule rule;
};

/* One function's rows, as they are gathered. */
struct source {
    const struct machine *machine;
    struct eh_fde fde;
    VECTOR(struct source_row) rows;
    bool moves_stack_pointer; /* the caller's is not the CFA, as SFrame takes it to be */
};

struct words {
    unsigned count;
    int32_t items[MAX_ROW_WORDS];
};

static void add_word(struct words *words, int32_t word)
{
    words->items[words->count++] = word;
}

/* Where the return address is if a row says nothing of it. */
static struct value_rule implied_return_address(const struct machine *machine)
{
    if (machine->return_address_size)
        return value_rule_of(RULE_AT_CFA, 0, -machine->return_address_size);
    return value_rule_of(RULE_REGISTER, machine->link_register, 0);
}

static bool default_words(const struct machine *machine, const struct frame_rule *rule,
                          struct words *words)
{
    struct value_rule cfa = rule->cfa;
    bool has_fixed_ra = machine->return_address_size > 0;

    if (cfa.kind != RULE_REGISTER || (cfa.dwarf_register != machine->frame_pointer &&
                                      cfa.dwarf_register != machine->stack_pointer))
        return false;
    add_word(words, cfa.offset);
    if (!has_fixed_ra && rule->return_address.kind == RULE_AT_CFA)
        add_word(words, rule->return_address.offset);
    else if (!value_rule_equal(rule->return_address, implied_return_address(machine)))
        return false;
    if (rule->frame_pointer.kind == RULE_SAME)
        return true;
    add_word(words, rule->frame_pointer.offset);
    /* FP's word comes after the return address's, so FP cannot be saved alone. */
    return rule->frame_pointer.kind == RULE_AT_CFA && rule->return_address.kind == RULE_AT_CFA;
}

static bool add_flexible_value(struct words *words, struct value_rule rule)
{
    int32_t from_register =
        rule.dwarf_register << SF_CONTROL_REGISTER_SHIFT | SF_CONTROL_FROM_REGISTER;

    if (rule.kind == RULE_REGISTER)
        add_word(words, from_register);
    else if (rule.kind == RULE_AT_REGISTER)
        add_word(words, from_register | SF_CONTROL_LOADS);
    else if (rule.kind == RULE_AT_CFA)
        add_word(words, SF_CONTROL_LOADS);
    else
        return false;
    add_word(words, rule.offset);
    return true;
}

static bool flexible_words(const struct machine *machine, const struct frame_rule *rule,
                           struct words *words)
{
    bool has_ra = !value_rule_equal(rule->return_address, implied_return_address(machine));
    bool has_fp = rule->frame_pointer.kind != RULE_SAME;

    if (!add_flexible_value(words, rule->cfa) ||
        (has_ra && !add_flexible_value(words, rule->return_address)))
        return false;
    if (has_fp && !has_ra)
        add_word(words, SF_CONTROL_PADDING);
    return !has_fp || add_flexible_value(words, rule->frame_pointer);
}

/* The logarithm of the size that they all fit. */
static unsigned word_size_code(const struct words *words)
{
    unsigned code = 0;

    for (unsigned i = 0; i < words->count; i++) {
        if (words->items[i] != (int16_t)words->items[i])
            return 2;
        if (words->items[i] != (int8_t)words->items[i])
            code = 1;
    }
    return code;
}

static struct draft_row pack_row(uint32_t offset, uint8_t flags, const struct words *words)
{
    unsigned size_code = word_size_code(words);
    size_t word_size = 1U << size_code;
    struct draft_row row = {
        .offset = offset,
        .info = flags | words->count << SF_ROW_COUNT_SHIFT | size_code << SF_ROW_SIZE_SHIFT,
        .words_size = words->count * word_size,
    };

    /* Little-endian, so a narrower word is the first bytes of the wide one. */
    for (unsigned i = 0; i < words->count; i++)
        memcpy(row.words + i * word_size, &words->items[i], word_size);
    return row;
}

static bool add_row(struct sframe_draft *draft, const struct machine *machine, uint8_t type,
                    const struct source_row *source)
{
    const struct frame_rule *rule = &source->rule;
    struct words words = {0};
    uint8_t flags = rule->flags & RULE_RA_SIGNED ? SF_ROW_RA_SIGNED : 0;
    bool fits;

    if (rule->flags & RULE_OUTERMOST)
        fits = draft->version >= SF_VERSION_3;
    else if (type == SF_TYPE_FLEXIBLE)
        fits = flexible_words(machine, rule, &words);
    else
        fits = default_words(machine, rule, &words);
    if (type == SF_TYPE_DEFAULT && rule->cfa.dwarf_register == machine->stack_pointer)
        flags |= SF_ROW_FROM_SP;
    if (fits)
        VECTOR_PUSH(&draft->rows, pack_row(source->offset, flags, &words));
    return fits;
}

/* Adds all of the function's rows, or none. */
static bool add_rows(struct sframe_draft *draft, const struct source *source, uint8_t type)
{
    size_t count_before = draft->rows.count;

    VECTOR_FOR_EACH (row, &source->rows) {
        if (!add_row(draft, source->machine, type, row)) {
            draft->rows.count = count_before;
            return false;
        }
    }
    return true;
}

static bool gather_row(const struct eh_row *row, void *context)
{
    struct source *source = context;
    struct value_rule sp = row->registers[source->machine->stack_pointer];

    source->moves_stack_pointer = sp.kind != RULE_SAME && !value_rule_equal(sp, row->rule.cfa) &&
                                  !value_rule_equal(sp, value_rule_of(RULE_CFA, 0, 0));
    if (source->rows.count == 0 || !frame_rule_equal(&row->rule, &VECTOR_LAST(&source->rows)->rule))
        VECTOR_PUSH(&source->rows, (struct source_row){row->start - source->fde.start, row->rule});
    return !source->moves_stack_pointer;
}

static bool gather_rows(const struct eh_frame *eh_frame, const struct function *function,
                        struct source *source)
{
    source->rows.count = 0;
    return sfc_eh_fde_at(eh_frame, function->fde_offset, &source->fde) == FORMAT_OK &&
           source->fde.size <= UINT32_MAX &&
           sfc_eh_visit_rows(&source->fde, gather_row, source) == FORMAT_OK &&
           !source->moves_stack_pointer && source->rows.count <= MAX_ROWS;
}

static uint8_t function_info(const struct eh_fde *fde)
{
    unsigned offset_size_code = (fde->size > UINT8_MAX) + (fde->size > UINT16_MAX);

    return offset_size_code | (fde->uses_key_b ? SF_FUNCTION_KEY_B : 0) |
           (fde->is_signal_frame ? SF_FUNCTION_SIGNAL_FRAME : 0);
}

static void add_function(struct sframe_draft *draft, const struct source *source, uint64_t address)
{
    bool is_version_3 = draft->version >= SF_VERSION_3;
    uint64_t entry = address + sizeof(struct sf_header) + draft->functions.count * SF_V3_ENTRY_SIZE;
    struct draft_function function = {
        .start = (int64_t)(source->fde.start - (is_version_3 ? entry : address)),
        .size = source->fde.size,
        .first_row = draft->rows.count,
        .row_count = source->rows.count,
        .info = function_info(&source->fde),
    };

    if (!is_version_3 && (source->fde.is_signal_frame || function.start != (int32_t)function.start))
        return;
    if (add_rows(draft, source, SF_TYPE_DEFAULT))
        function.type = SF_TYPE_DEFAULT;
    else if (is_version_3 && add_rows(draft, source, SF_TYPE_FLEXIBLE))
        function.type = SF_TYPE_FLEXIBLE;
    else
        return;
    VECTOR_PUSH(&draft->functions, function);
}

struct sframe_draft sframe_draft_make(const struct image *image, unsigned version, uint64_t address)
{
    const struct eh_frame eh_frame = image_eh_frame(image);
    struct source source = {.machine = image->machine};
    uint64_t covered_until = 0;
    struct sframe_draft draft = {
        .version = version,
        /* The kernel demands the second flag of version 3. binutils 2.44 refuses it in version 2.
         */
        .flags = SF_SORTED | (version >= SF_VERSION_3 ? SF_START_FROM_FIELD : 0),
        .abi = image->machine->sframe_abi,
        .fixed_ra_offset = (int8_t)-image->machine->return_address_size,
    };

    VECTOR_FOR_EACH (function, &image->functions) {
        /* Folding identical code leaves several FDEs for one function. */
        if (function->start < covered_until)
            continue;
        covered_until = function->end;
        if (gather_rows(&eh_frame, function, &source))
            add_function(&draft, &source, address);
    }
    VECTOR_FREE(&source.rows);
    return draft;
}

void sframe_draft_free(struct sframe_draft *draft)
{
    VECTOR_FREE(&draft->functions);
    VECTOR_FREE(&draft->rows);
}
