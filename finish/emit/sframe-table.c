/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * SFrame can say less than .eh_frame: a CFA based on SP or FP, and where FP and the return address
 * are saved. A function with any other row is left out whole, so that an unwinder falls back.
 */
#include "finish/emit/sframe-table.h"

#include <libiberty/libiberty.h>
#include <sframe-api.h>
#include <string.h>

#include "libsframe-coro/formats/eh-frame.h"

enum {
    MAX_WORDS = 3, /* the offsets of the CFA, the return address and FP */
    MAX_ROWS = UINT16_MAX,
    SECTION_TYPE_GNU_SFRAME = 0x6ffffff4,
};

struct row {
    uint32_t offset; /* from the start of the function */
    bool is_fp_based;
    bool is_ra_signed;
    uint8_t word_count;
    int32_t words[MAX_WORDS];
};

/* One function's rows, as they are gathered. */
struct translation {
    const struct machine *machine;
    struct eh_fde fde;
    VECTOR(struct row) rows;
    struct frame_rule last_rule;
    bool is_expressible;
};

/* What differs between the releases of libsframe. */

#if SFRAME_VERSION >= 3
#define ROW_WORDS fre_datawords
#define HEADER_FLAGS SFRAME_F_FDE_FUNC_START_PCREL
#else
#define ROW_WORDS fre_offsets
#ifdef SFRAME_F_FDE_FUNC_START_PCREL
#define HEADER_FLAGS SFRAME_F_FDE_FUNC_START_PCREL
#else
#define HEADER_FLAGS 0
#endif
#endif

uint32_t sframe_section_type(void)
{
    return HEADER_FLAGS ? SECTION_TYPE_GNU_SFRAME : SHT_PROGBITS;
}

/* `start` counts from the section. False if the function is out of the format's reach. */
static bool add_entry(sframe_encoder_ctx *encoder, int64_t start, uint32_t size, uint8_t info)
{
#ifdef SFRAME_F_FDE_FUNC_START_PCREL
    start -= sframe_encoder_get_offsetof_fde_start_addr(encoder,
                                                        sframe_encoder_get_num_fidx(encoder), NULL);
#endif
    if (start != (int32_t)start)
        return false;
#if SFRAME_VERSION >= 3
    return sframe_encoder_add_funcdesc_v3(encoder, start, size, info, 0, 0, 0) == 0;
#elif SFRAME_VERSION == 2
    return sframe_encoder_add_funcdesc_v2(encoder, start, size, info, 0, 0) == 0;
#else
    return sframe_encoder_add_funcdesc(encoder, start, size, info, 0) == 0;
#endif
}

static const char *serialize(sframe_encoder_ctx *encoder, size_t *size)
{
    int error = 0;

#if SFRAME_VERSION >= 3
    return sframe_encoder_write(encoder, size, true, &error);
#else
    return sframe_encoder_write(encoder, size, &error);
#endif
}

static bool translate_cfa(const struct machine *machine, const struct eh_row *source,
                          struct row *row)
{
    struct value_rule cfa = source->rule.cfa;
    struct value_rule sp = source->registers[machine->stack_pointer];
    bool sp_is_cfa = sp.kind == RULE_SAME || (sp.kind == RULE_CFA && sp.offset == 0);

    row->is_fp_based = cfa.dwarf_register == machine->frame_pointer;
    row->words[row->word_count++] = cfa.offset;
    return sp_is_cfa && cfa.kind == RULE_REGISTER &&
           (row->is_fp_based || cfa.dwarf_register == machine->stack_pointer);
}

static bool translate_saves(const struct machine *machine, const struct frame_rule *rule,
                            struct row *row)
{
    struct value_rule ra = rule->return_address;

    if (machine->return_address_size) {
        if (ra.kind != RULE_AT_CFA || ra.offset != -machine->return_address_size)
            return false;
    } else if (ra.kind == RULE_AT_CFA) {
        row->words[row->word_count++] = ra.offset;
    } else {
        /* FP's word comes after the return address's, so FP cannot be saved alone. */
        return value_rule_equal(ra, value_rule_of(RULE_REGISTER, machine->link_register, 0)) &&
               rule->frame_pointer.kind == RULE_SAME;
    }
    if (rule->frame_pointer.kind != RULE_AT_CFA)
        return rule->frame_pointer.kind == RULE_SAME;
    row->words[row->word_count++] = rule->frame_pointer.offset;
    return true;
}

static bool translate_row(const struct eh_row *source, void *context)
{
    struct translation *translation = context;
    const struct frame_rule *rule = &source->rule;
    struct row row = {
        .offset = source->start - translation->fde.start,
        .is_ra_signed = rule->flags & RULE_RA_SIGNED,
    };

    translation->is_expressible = !(rule->flags & (RULE_SIGNAL_FRAME | RULE_OUTERMOST)) &&
                                  translate_cfa(translation->machine, source, &row) &&
                                  translate_saves(translation->machine, rule, &row);
    if (translation->rows.count == 0 || !frame_rule_equal(rule, &translation->last_rule))
        VECTOR_PUSH(&translation->rows, row);
    translation->last_rule = *rule;
    return translation->is_expressible;
}

static bool translate_function(const struct eh_frame *eh_frame, const struct function *function,
                               struct translation *translation)
{
    translation->rows.count = 0;
    translation->is_expressible = false;
    return sfc_eh_fde_at(eh_frame, function->fde_offset, &translation->fde) == FORMAT_OK &&
           translation->fde.size <= UINT32_MAX &&
           sfc_eh_visit_rows(&translation->fde, translate_row, translation) == FORMAT_OK &&
           translation->is_expressible && translation->rows.count <= MAX_ROWS;
}

/* SFRAME_FRE_OFFSET_1B, 2B or 4B, which are also the logarithms of the sizes. */
static unsigned word_size_code(const struct row *row)
{
    unsigned code = SFRAME_FRE_OFFSET_1B;

    for (unsigned i = 0; i < row->word_count; i++) {
        if (row->words[i] != (int16_t)row->words[i])
            return SFRAME_FRE_OFFSET_4B;
        if (row->words[i] != (int8_t)row->words[i])
            code = SFRAME_FRE_OFFSET_2B;
    }
    return code;
}

static sframe_frame_row_entry encode_row(const struct row *row)
{
    unsigned size_code = word_size_code(row);
    size_t word_size = 1U << size_code;
    unsigned base = row->is_fp_based ? SFRAME_BASE_REG_FP : SFRAME_BASE_REG_SP;
    uint8_t info = SFRAME_V1_FRE_INFO(base, row->word_count, size_code);
    sframe_frame_row_entry entry = {
        .fre_start_addr = row->offset,
        .fre_info = SFRAME_V1_FRE_INFO_UPDATE_MANGLED_RA_P(row->is_ra_signed, info),
    };

    /* Little-endian, so a narrower word is the first bytes of the wide one. */
    for (unsigned i = 0; i < row->word_count; i++)
        memcpy(entry.ROW_WORDS + i * word_size, &row->words[i], word_size);
    return entry;
}

/* False if libsframe failed, which leaves the encoder unusable. */
static bool encode_function(sframe_encoder_ctx *encoder, const struct translation *translation,
                            uint64_t section_address)
{
    const struct eh_fde *fde = &translation->fde;
    unsigned index = sframe_encoder_get_num_fidx(encoder);
    uint8_t info = SFRAME_V1_FUNC_INFO(SFRAME_FDE_TYPE_PCINC, sframe_calc_fre_type(fde->size));

    info = SFRAME_V1_FUNC_INFO_UPDATE_PAUTH_KEY(fde->uses_key_b, info);
    if (!add_entry(encoder, (int64_t)(fde->start - section_address), fde->size, info))
        return sframe_encoder_get_num_fidx(encoder) == index;
    VECTOR_FOR_EACH (row, &translation->rows) {
        sframe_frame_row_entry entry = encode_row(row);

        if (sframe_encoder_add_fre(encoder, index, &entry) != 0)
            return false;
    }
    return true;
}

static bool encode_functions(sframe_encoder_ctx *encoder, const struct image *image,
                             const struct machine *machine, uint64_t address)
{
    const struct eh_frame eh_frame = image_eh_frame(image);
    struct translation translation = {.machine = machine};
    uint64_t covered_until = 0;
    bool ok = true;

    VECTOR_FOR_EACH (function, &image->functions) {
        /* Folding identical code leaves several FDEs for one function. */
        if (function->start < covered_until)
            continue;
        covered_until = function->end;
        if (ok && translate_function(&eh_frame, function, &translation))
            ok = encode_function(encoder, &translation, address);
    }
    VECTOR_FREE(&translation.rows);
    return ok && sframe_encoder_get_num_fidx(encoder) > 0;
}

uint8_t *emit_sframe_table(const struct image *image, uint64_t address, size_t *size)
{
    const struct machine *machine = image->machine;
    int error = 0;

    sframe_encoder_ctx *encoder =
        sframe_encode(SFRAME_VERSION, HEADER_FLAGS, machine->sframe_abi,
                      SFRAME_CFA_FIXED_FP_INVALID, (int8_t)-machine->return_address_size, &error);
    bool encoded = encoder && encode_functions(encoder, image, machine, address);
    const char *bytes = encoded ? serialize(encoder, size) : NULL;
    uint8_t *table = bytes ? xmemdup(bytes, *size, *size) : NULL;

    sframe_encoder_free(&encoder);
    return table;
}
