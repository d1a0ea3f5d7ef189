/* SPDX-License-Identifier: MIT */
/*
 * Decodes .sframe. A look-up is a four-way search of the function entries, then a scan that reads
 * only each row's offset and size; just the row that is found gets decoded.
 */
#include "libsframe-coro/formats/sframe-section.h"

#include "libsframe-coro/formats/sframe-format.h"

static uint16_t machine_of(uint8_t abi)
{
    switch (abi) {
    case SF_ABI_X86_64:
        return EM_X86_64;
    case SF_ABI_AARCH64_BIG:
    case SF_ABI_AARCH64_LITTLE:
        return EM_AARCH64;
    case SF_ABI_S390X:
        return EM_S390;
    default:
        return EM_NONE;
    }
}

enum format_status sfc_sframe_open(struct sframe_section *section, struct bytes bytes)
{
    static const uint8_t entry_sizes[] = {
        [SF_VERSION_1] = SF_V1_ENTRY_SIZE,
        [SF_VERSION_2] = SF_V2_ENTRY_SIZE,
        [SF_VERSION_3] = SF_V3_ENTRY_SIZE,
    };

    section->address = bytes.address;
    bytes.swapped = false;

    uint16_t magic = bytes_u16(&bytes);

    bytes.swapped = magic != SF_MAGIC;
    section->version = bytes_u8(&bytes);
    section->flags = bytes_u8(&bytes);
    section->machine = machine_of(bytes_u8(&bytes));
    if (bytes.failed || (bytes.swapped && __builtin_bswap16(magic) != SF_MAGIC))
        return FORMAT_DAMAGED;
    if (section->version < SF_VERSION_1 || section->version > SF_VERSION_3 ||
        (section->flags & ~SF_KNOWN_FLAGS) || section->machine == EM_NONE)
        return FORMAT_UNSUPPORTED;
    section->entry_size = entry_sizes[section->version];
    section->fixed_fp_offset = (int8_t)bytes_u8(&bytes);
    section->fixed_ra_offset = (int8_t)bytes_u8(&bytes);

    uint8_t auxiliary_size = bytes_u8(&bytes);

    section->function_count = bytes_u32(&bytes);
    section->row_count = bytes_u32(&bytes);

    uint32_t rows_size = bytes_u32(&bytes);
    uint32_t index_offset = bytes_u32(&bytes);
    uint32_t rows_offset = bytes_u32(&bytes);

    bytes_skip(&bytes, auxiliary_size);

    struct bytes index = bytes_from(bytes, index_offset);
    struct bytes rows = bytes_from(bytes, rows_offset);

    section->index = bytes_take(&index, (uint64_t)section->function_count * section->entry_size);
    section->rows = bytes_take(&rows, rows_size);
    return index.failed || rows.failed ? FORMAT_DAMAGED : FORMAT_OK;
}

BYTES_INLINE struct bytes entry_at(const struct sframe_section *section, uint32_t index)
{
    return bytes_from(section->index, (uint64_t)index * section->entry_size);
}

BYTES_INLINE uint64_t read_start(const struct sframe_section *section, struct bytes *entry)
{
    uint64_t base = section->flags & SF_START_FROM_FIELD ? entry->address : section->address;

    if (section->version >= SF_VERSION_3)
        return base + bytes_u64(entry);
    return base + (int32_t)bytes_u32(entry);
}

BYTES_INLINE enum format_status read_function(const struct sframe_section *section, uint32_t index,
                                              struct sframe_function *function)
{
    struct bytes entry = entry_at(section, index);
    uint8_t type = SF_TYPE_DEFAULT;
    uint8_t repeat_size;
    uint8_t info;

    function->start = read_start(section, &entry);
    function->size = bytes_u32(&entry);
    function->rows = bytes_from(section->rows, bytes_u32(&entry));
    if (section->version >= SF_VERSION_3) {
        function->rows_left = bytes_u16(&function->rows);
        info = bytes_u8(&function->rows);
        type = bytes_u8(&function->rows) & SF_FUNCTION_TYPE_MASK;
        repeat_size = bytes_u8(&function->rows);
    } else {
        function->rows_left = bytes_u32(&entry);
        info = bytes_u8(&entry) & ~SF_FUNCTION_SIGNAL_FRAME;
        repeat_size = section->version == SF_VERSION_2 ? bytes_u8(&entry) : SF_V1_REPEAT_SIZE;
    }
    if (function->rows.failed || ((info & SF_FUNCTION_REPEATS) && repeat_size == 0))
        return FORMAT_DAMAGED;
    if ((info & SF_FUNCTION_OFFSET_SIZE_MASK) > SF_MAX_SIZE_CODE || type > SF_TYPE_FLEXIBLE)
        return FORMAT_UNSUPPORTED;
    function->offset_size = 1U << (info & SF_FUNCTION_OFFSET_SIZE_MASK);
    function->repeat_size = info & SF_FUNCTION_REPEATS ? repeat_size : 0;
    function->is_flexible = type == SF_TYPE_FLEXIBLE;
    function->rule_flags = (info & SF_FUNCTION_SIGNAL_FRAME ? RULE_SIGNAL_FRAME : 0) |
                           (info & SF_FUNCTION_KEY_B ? RULE_RA_KEY_B : 0);
    return FORMAT_OK;
}

enum format_status sfc_sframe_function(const struct sframe_section *section, uint32_t index,
                                       struct sframe_function *function)
{
    if (index >= section->function_count)
        return FORMAT_NOT_FOUND;
    return read_function(section, index, function);
}

BYTES_INLINE unsigned word_size_code(uint8_t info)
{
    return (info >> SF_ROW_SIZE_SHIFT) & SF_ROW_SIZE_MASK;
}

/* The size in bytes of the data words that follow a row's info byte. */
BYTES_INLINE unsigned words_size(uint8_t info)
{
    return ((info >> SF_ROW_COUNT_SHIFT) & SF_ROW_COUNT_MASK) << word_size_code(info);
}

/* Replaces `rule` by a flexible row's next one, unless that is padding or is not there. */
BYTES_INLINE void read_flexible_value(struct bytes *words, unsigned word_size,
                                      struct value_rule *rule)
{
    uint64_t control = words->left > 0 ? bytes_unsigned(words, word_size) : 0;
    bool loads = control & SF_CONTROL_LOADS;

    if (control == SF_CONTROL_PADDING)
        return;

    int64_t offset = bytes_signed(words, word_size);

    if (control & SF_CONTROL_FROM_REGISTER)
        *rule = value_rule_of(loads ? RULE_AT_REGISTER : RULE_REGISTER,
                              control >> SF_CONTROL_REGISTER_SHIFT, offset);
    else
        *rule = value_rule_of(loads ? RULE_AT_CFA : RULE_CFA, 0, offset);
}

/* The same for a default row, where it is the offset of a slot from the CFA. */
BYTES_INLINE void read_slot(const struct sframe_section *section, struct bytes *words,
                            unsigned word_size, struct value_rule *rule)
{
    if (words->left == 0)
        return;

    int64_t offset = bytes_signed(words, word_size);
    bool is_s390x = section->machine == EM_S390;

    if (is_s390x && section->version == SF_VERSION_2 && (offset & SF_S390X_IS_REGISTER))
        *rule = value_rule_of(RULE_REGISTER, offset >> 1, 0);
    else if (offset != 0 || !is_s390x)
        *rule = value_rule_of(RULE_AT_CFA, 0, offset);
}

/* The rule that a row with no words for the return address and frame pointer has. */
BYTES_INLINE struct frame_rule implied_rule(const struct sframe_section *section,
                                            uint8_t link_register)
{
    struct frame_rule rule = {
        .cfa.kind = RULE_UNKNOWN,
        .return_address = value_rule_of(RULE_REGISTER, link_register, 0),
    };

    if (section->fixed_ra_offset)
        rule.return_address = value_rule_of(RULE_AT_CFA, 0, section->fixed_ra_offset);
    if (section->fixed_fp_offset)
        rule.frame_pointer = value_rule_of(RULE_AT_CFA, 0, section->fixed_fp_offset);
    return rule;
}

/* Decodes a row from its info byte on, and passes it. */
BYTES_INLINE enum format_status read_rule(const struct sframe_section *section,
                                          struct sframe_function *function, struct frame_rule *rule)
{
    struct frame_registers numbers = frame_registers_of(section->machine);
    uint8_t info = bytes_u8(&function->rows);
    struct bytes words = bytes_take(&function->rows, words_size(info));
    unsigned word_size = 1U << word_size_code(info);

    if (words.failed || word_size_code(info) > SF_MAX_SIZE_CODE)
        return FORMAT_DAMAGED;
    *rule = implied_rule(section, numbers.return_address);
    rule->flags = function->rule_flags & RULE_SIGNAL_FRAME;
    if (words.left == 0) {
        rule->flags |= RULE_OUTERMOST;
        rule->return_address = (struct value_rule){.kind = RULE_UNDEFINED};
        return FORMAT_OK;
    }
    if (info & SF_ROW_RA_SIGNED)
        rule->flags |= RULE_RA_SIGNED | (function->rule_flags & RULE_RA_KEY_B);
    if (function->is_flexible) {
        read_flexible_value(&words, word_size, &rule->cfa);
        read_flexible_value(&words, word_size, &rule->return_address);
        read_flexible_value(&words, word_size, &rule->frame_pointer);
        if (rule->cfa.kind == RULE_CFA || rule->cfa.kind == RULE_AT_CFA)
            return FORMAT_DAMAGED;
    } else {
        uint8_t base = info & SF_ROW_FROM_SP ? numbers.stack_pointer : numbers.frame_pointer;

        rule->cfa = value_rule_of(RULE_REGISTER, base, bytes_signed(&words, word_size));
        if (!section->fixed_ra_offset)
            read_slot(section, &words, word_size, &rule->return_address);
        read_slot(section, &words, word_size, &rule->frame_pointer);
    }
    if (section->machine == EM_S390 && rule->cfa.kind != RULE_UNKNOWN)
        rule->cfa =
            value_rule_of(rule->cfa.kind, rule->cfa.dwarf_register,
                          (int64_t)rule->cfa.offset * SF_S390X_CFA_SCALE + SF_S390X_CFA_BIAS);
    return words.failed ? FORMAT_DAMAGED : FORMAT_OK;
}

enum format_status sfc_sframe_next_row(const struct sframe_section *section,
                                       struct sframe_function *function, struct sframe_row *row)
{
    if (function->rows_left == 0)
        return FORMAT_NOT_FOUND;
    function->rows_left--;
    row->offset = bytes_unsigned(&function->rows, function->offset_size);
    return read_rule(section, function, &row->rule);
}

/* What is constant during a search, so that each layout gets a loop of its own. */
struct search {
    const uint8_t *entries;
    size_t entry_size;
    bool is_from_field;
    uint64_t wanted; /* the address, as the first entry's start field would hold it */
};

/* Whether the entry at this offset, which sfc_sframe_open has checked, starts by the address. */
BYTES_INLINE size_t starts_by(struct search search, size_t offset)
{
    size_t size = search.entry_size == SF_V3_ENTRY_SIZE ? sizeof(int64_t) : sizeof(int32_t);
    struct bytes field = bytes_over(search.entries + offset, size, 0);

    return bytes_signed(&field, size) <=
           (int64_t)(search.wanted - (search.is_from_field ? offset : 0));
}

/*
 * The index of the only entry that can cover the address. A step looks at three entries, whose
 * loads overlap, and has no branch that depends on them.
 */
BYTES_INLINE uint32_t search_sorted(const struct sframe_section *section, uint64_t address,
                                    size_t entry_size, bool is_from_field)
{
    uint64_t origin = is_from_field ? section->index.address : section->address;
    const struct search search = {section->index.at, entry_size, is_from_field, address - origin};
    size_t count = section->function_count;
    size_t first = 0;

    for (; count >= 4; count -= count / 4 * 3) {
        size_t quarter = count / 4 * entry_size;

        first +=
            quarter * (starts_by(search, first + quarter) + starts_by(search, first + 2 * quarter) +
                       starts_by(search, first + 3 * quarter));
    }
    for (; count > 1; count--)
        first += entry_size * starts_by(search, first + entry_size);
    return first / entry_size;
}

static uint32_t search_every_entry(const struct sframe_section *section, uint64_t address)
{
    for (uint32_t index = 0; index < section->function_count; index++) {
        struct bytes entry = entry_at(section, index);
        uint64_t start = read_start(section, &entry);

        if (address - start < bytes_u32(&entry))
            return index;
    }
    return 0;
}

/* Moves the function's cursor to the info byte of the last row at or before `offset`. */
BYTES_INLINE enum format_status seek_row(struct sframe_function *function, uint32_t offset,
                                         unsigned offset_size)
{
    size_t head_size = offset_size + sizeof(uint8_t);
    size_t position = 0;
    size_t found = 0;

    for (uint32_t left = function->rows_left; left > 0; left--) {
        if (position + head_size > function->rows.left)
            return FORMAT_DAMAGED;

        struct bytes head = bytes_over(function->rows.at + position, head_size, 0);

        head.swapped = function->rows.swapped;
        if (bytes_unsigned(&head, offset_size) > offset)
            break;
        found = position + offset_size;
        position += head_size + words_size(bytes_u8(&head));
    }
    bytes_skip(&function->rows, found);
    return found ? FORMAT_OK : FORMAT_NOT_FOUND;
}

/* The layouts that binutils writes are spelt out, for the compiler to specialise. */
BYTES_INLINE uint32_t find_index(const struct sframe_section *section, uint64_t address)
{
    bool is_from_field = section->flags & SF_START_FROM_FIELD;

    if (!(section->flags & SF_SORTED) || section->index.swapped)
        return search_every_entry(section, address);
    if (section->version == SF_VERSION_1 && !is_from_field)
        return search_sorted(section, address, SF_V1_ENTRY_SIZE, false);
    if (section->version == SF_VERSION_2 && !is_from_field)
        return search_sorted(section, address, SF_V2_ENTRY_SIZE, false);
    if (section->version == SF_VERSION_2)
        return search_sorted(section, address, SF_V2_ENTRY_SIZE, true);
    if (section->version == SF_VERSION_3 && is_from_field)
        return search_sorted(section, address, SF_V3_ENTRY_SIZE, true);
    return search_sorted(section, address, section->entry_size, is_from_field);
}

enum format_status sfc_sframe_find_rule(const struct sframe_section *section, uint64_t address,
                                        struct frame_rule *rule)
{
    if (section->function_count == 0)
        return FORMAT_NOT_FOUND;

    struct sframe_function function;
    enum format_status status = read_function(section, find_index(section, address), &function);

    if (status != FORMAT_OK)
        return status;
    if (address - function.start >= function.size)
        return FORMAT_NOT_FOUND;

    uint32_t offset = address - function.start;

    if (function.repeat_size)
        offset %= function.repeat_size;
    if (function.offset_size == sizeof(uint8_t))
        status = seek_row(&function, offset, sizeof(uint8_t));
    else if (function.offset_size == sizeof(uint16_t))
        status = seek_row(&function, offset, sizeof(uint16_t));
    else
        status = seek_row(&function, offset, sizeof(uint32_t));
    return status == FORMAT_OK ? read_rule(section, &function, rule) : status;
}
