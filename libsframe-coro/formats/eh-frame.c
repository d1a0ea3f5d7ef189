/* SPDX-License-Identifier: MIT */
/* The records of .eh_frame, and the search table of .eh_frame_hdr. eh-rows.c runs the programs. */
#include "libsframe-coro/formats/eh-frame.h"

#define EXTENDED_LENGTH UINT32_MAX

enum {
    INDEX_VERSION = 1,
    /* The only one that linkers write, and the only one that libgcc searches. */
    INDEX_ENCODING = POINTER_DATA_RELATIVE | POINTER_SDATA4,
    INDEX_ENTRY_SIZE = 2 * sizeof(int32_t),
    CIE_ID = 0,
    CIE_VERSION_GCC = 1,
    CIE_VERSION_DWARF3 = 3,
    CIE_VERSION_DWARF4 = 4,
    MAX_AUGMENTATION_LETTERS = 16,
};

/* What a CIE says about the layout of its FDEs, beyond eh_fde.pointer_encoding. */
struct fde_layout {
    bool has_data;
    uint8_t lsda_encoding;
};

/* Passes a CIE or an FDE, and returns what follows its length. A terminator is empty. */
static inline struct bytes take_record(struct bytes *section)
{
    uint64_t length = bytes_u32(section);

    if (length == EXTENDED_LENGTH)
        length = bytes_u64(section);
    return bytes_take(section, length);
}

/* The letters of a CIE's augmentation string, without its NUL. */
static struct bytes take_letters(struct bytes *cie)
{
    struct bytes letters = *cie;
    size_t count = 0;

    while (bytes_u8(cie) != '\0') {
        if (++count > MAX_AUGMENTATION_LETTERS)
            bytes_fail(cie);
    }
    return bytes_take(&letters, count);
}

static enum format_status read_augmentation(struct bytes letters, struct bytes *cie,
                                            struct fde_layout *layout, struct eh_fde *fde)
{
    *layout = (struct fde_layout){.has_data = letters.left > 0, .lsda_encoding = POINTER_OMITTED};
    if (!layout->has_data)
        return FORMAT_OK;
    if (bytes_u8(&letters) != 'z')
        return FORMAT_UNSUPPORTED;

    struct bytes data = bytes_take(cie, sfc_bytes_uleb128(cie));

    while (letters.left > 0) {
        switch (bytes_u8(&letters)) {
        case 'L':
            layout->lsda_encoding = bytes_u8(&data);
            break;
        case 'R':
            fde->pointer_encoding = bytes_u8(&data);
            break;
        case 'P': /* the personality routine */
            sfc_bytes_pointer(&data, bytes_u8(&data) & POINTER_FORM_MASK);
            break;
        case 'S':
            fde->is_signal_frame = true;
            break;
        case 'B':
            fde->uses_key_b = true;
            break;
        case 'G': /* the frame's memory is tagged */
            break;
        default:
            return FORMAT_UNSUPPORTED;
        }
    }
    return data.failed ? FORMAT_DAMAGED : FORMAT_OK;
}

static enum format_status read_cie(struct bytes section, struct fde_layout *layout,
                                   struct eh_fde *fde)
{
    struct bytes cie = take_record(&section);
    uint32_t id = bytes_u32(&cie);
    uint8_t version = bytes_u8(&cie);
    struct bytes letters = take_letters(&cie);

    if (cie.failed || id != CIE_ID)
        return FORMAT_DAMAGED;
    if (version == CIE_VERSION_DWARF4) {
        uint8_t address_size = bytes_u8(&cie);
        uint8_t segment_size = bytes_u8(&cie);

        if (address_size != sizeof(uint64_t) || segment_size != 0)
            return FORMAT_UNSUPPORTED;
    } else if (version != CIE_VERSION_GCC && version != CIE_VERSION_DWARF3) {
        return FORMAT_UNSUPPORTED;
    }

    uint64_t code_alignment = sfc_bytes_uleb128(&cie);
    int64_t data_alignment = sfc_bytes_sleb128(&cie);
    uint64_t return_column = version == CIE_VERSION_GCC ? bytes_u8(&cie) : sfc_bytes_uleb128(&cie);

    if (code_alignment > UINT32_MAX || data_alignment != (int32_t)data_alignment)
        return FORMAT_DAMAGED;
    fde->code_alignment = code_alignment;
    fde->data_alignment = data_alignment;
    fde->return_column = return_column < UINT8_MAX ? return_column : UINT8_MAX;
    fde->pointer_encoding = POINTER_NATIVE;
    fde->is_signal_frame = false;
    fde->uses_key_b = false;

    enum format_status status = read_augmentation(letters, &cie, layout, fde);

    fde->initial_program = cie;
    return cie.failed ? FORMAT_DAMAGED : status;
}

/* Reads an FDE from its start address onward, once its CIE has been read. */
static enum format_status read_fde_body(struct bytes body, const struct fde_layout *layout,
                                        struct eh_fde *fde)
{
    if (fde->pointer_encoding & POINTER_INDIRECT)
        return FORMAT_UNSUPPORTED;
    fde->start = sfc_bytes_pointer(&body, fde->pointer_encoding);
    fde->size = sfc_bytes_pointer(&body, fde->pointer_encoding & POINTER_FORM_MASK);
    fde->lsda = 0;
    if (layout->has_data) {
        struct bytes data = bytes_take(&body, sfc_bytes_uleb128(&body));

        if (!(layout->lsda_encoding & POINTER_INDIRECT))
            fde->lsda = sfc_bytes_pointer(&data, layout->lsda_encoding);
    }
    fde->program = body;
    return body.failed || fde->size > UINT64_MAX - fde->start ? FORMAT_DAMAGED : FORMAT_OK;
}

/* A walk over records. Neighbouring FDEs mostly share a CIE, which is then read only once. */
struct walk {
    const struct eh_frame *eh_frame;
    struct bytes rest;
    bool at_terminator;
    bool has_cie;
    uint64_t cie_offset;
    struct fde_layout layout;
};

static inline struct walk walk_from(const struct eh_frame *eh_frame, uint64_t offset)
{
    return (struct walk){.eh_frame = eh_frame, .rest = bytes_from(eh_frame->section, offset)};
}

/* Passes one record. FORMAT_NOT_FOUND if it is not an FDE. `fde` is the same all along a walk. */
static enum format_status read_record(struct walk *walk, struct eh_fde *fde)
{
    const struct bytes *section = &walk->eh_frame->section;

    fde->offset = walk->rest.address - section->address;
    fde->machine = walk->eh_frame->machine;

    struct bytes body = take_record(&walk->rest);
    uint64_t id_offset = body.address - section->address;

    if (body.failed)
        return FORMAT_DAMAGED;
    walk->at_terminator = body.left == 0;

    uint32_t distance_to_cie = bytes_u32(&body);

    if (distance_to_cie == CIE_ID)
        return FORMAT_NOT_FOUND;
    if (!walk->has_cie || walk->cie_offset != id_offset - distance_to_cie) {
        walk->cie_offset = id_offset - distance_to_cie;

        enum format_status status =
            read_cie(bytes_from(*section, walk->cie_offset), &walk->layout, fde);

        walk->has_cie = status == FORMAT_OK;
        if (!walk->has_cie)
            return status;
    }
    return read_fde_body(body, &walk->layout, fde);
}

enum format_status sfc_eh_fde_at(const struct eh_frame *eh_frame, size_t offset, struct eh_fde *fde)
{
    struct walk walk = walk_from(eh_frame, offset);
    enum format_status status = read_record(&walk, fde);

    return status == FORMAT_NOT_FOUND ? FORMAT_DAMAGED : status;
}

/* A linker that drops a function may leave its FDE, with a null start or an empty range. */
static bool covers_code(const struct eh_frame *eh_frame, const struct eh_fde *fde)
{
    return (fde->start != 0 || eh_frame->is_unlinked) && fde->size != 0;
}

enum format_status sfc_eh_next_fde(const struct eh_frame *eh_frame, size_t *position,
                                   struct eh_fde *fde)
{
    struct walk walk = walk_from(eh_frame, *position);

    while (walk.rest.left > 0) {
        enum format_status status = read_record(&walk, fde);

        *position = eh_frame->section.left - walk.rest.left;
        if (status == FORMAT_OK ? covers_code(eh_frame, fde) : status != FORMAT_NOT_FOUND)
            return status;
    }
    return FORMAT_NOT_FOUND;
}

static enum format_status search_section(const struct eh_frame *eh_frame, uint64_t address,
                                         struct eh_fde *fde)
{
    struct walk walk = walk_from(eh_frame, 0);

    while (walk.rest.left > 0 && !walk.at_terminator) {
        if (read_record(&walk, fde) == FORMAT_OK && covers_code(eh_frame, fde) &&
            address - fde->start < fde->size)
            return FORMAT_OK;
    }
    return walk.rest.failed ? FORMAT_DAMAGED : FORMAT_NOT_FOUND;
}

/* Reads the header of .eh_frame_hdr. `table` is left empty if there is none that can be searched.
 */
static enum format_status read_index(struct bytes index, uint64_t *eh_frame_address,
                                     struct bytes *table)
{
    uint8_t version = bytes_u8(&index);
    uint8_t address_encoding = bytes_u8(&index);
    uint8_t count_encoding = bytes_u8(&index);
    uint8_t table_encoding = bytes_u8(&index);

    *eh_frame_address = sfc_bytes_pointer(&index, address_encoding);

    uint64_t count = sfc_bytes_pointer(&index, count_encoding);

    if (index.failed)
        return FORMAT_DAMAGED;
    if (version != INDEX_VERSION)
        return FORMAT_UNSUPPORTED;
    if (table_encoding != INDEX_ENCODING)
        count = 0;
    if (count > index.left / INDEX_ENTRY_SIZE)
        return FORMAT_DAMAGED;
    *table = bytes_take(&index, count * INDEX_ENTRY_SIZE);
    return FORMAT_OK;
}

enum format_status sfc_eh_frame_address(struct bytes index, uint64_t *address)
{
    struct bytes table;

    return read_index(index, address, &table);
}

/* The offset in .eh_frame of the last FDE that starts at or below the address, or of the first. */
static uint64_t search_table(const struct eh_frame *eh_frame, struct bytes table, uint64_t address)
{
    int64_t wanted = (int64_t)(address - eh_frame->index.address);
    size_t first = 0;

    for (size_t count = table.left / INDEX_ENTRY_SIZE; count > 1; count -= count / 2) {
        size_t middle = first + count / 2;
        struct bytes entry = bytes_from(table, middle * INDEX_ENTRY_SIZE);

        first = (int32_t)bytes_u32(&entry) <= wanted ? middle : first;
    }
    bytes_skip(&table, first * INDEX_ENTRY_SIZE + sizeof(int32_t));
    return eh_frame->index.address + (int32_t)bytes_u32(&table) - eh_frame->section.address;
}

enum format_status sfc_eh_find_fde(const struct eh_frame *eh_frame, uint64_t address,
                                   struct eh_fde *fde)
{
    struct bytes table = {0};
    enum format_status status = FORMAT_OK;
    uint64_t unused;

    if (eh_frame->index.left > 0)
        status = read_index(eh_frame->index, &unused, &table);
    if (status != FORMAT_OK)
        return status;
    if (table.left == 0)
        return search_section(eh_frame, address, fde);
    status = sfc_eh_fde_at(eh_frame, search_table(eh_frame, table, address), fde);
    if (status == FORMAT_OK && address - fde->start >= fde->size)
        return FORMAT_NOT_FOUND;
    return status;
}
