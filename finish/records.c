/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A record's address is relative to itself. In an object, a relocation holds it instead. */
#include "finish/records.h"

#include <libiberty/libiberty.h>
#include <string.h>

#include "libsframe-coro/formats/bytes.h"

enum {
    RECORD_VERSION = 1,
    RECORD_SIZE = 16,
    RECORD_RESERVED_SIZE = 2,
};

struct reading {
    Elf *elf;
    GElf_Ehdr header;
    size_t names_index;
    struct records *records;
};

static struct bytes bytes_of(const struct reading *reading, Elf_Scn *section, uint64_t address)
{
    Elf_Data *data = elf_rawdata(section, NULL);
    struct bytes bytes = {0};

    if (data && data->d_buf)
        bytes = bytes_over(data->d_buf, data->d_size, address);
    bytes.swapped = reading->header.e_ident[EI_DATA] != ELFDATA2LSB;
    return bytes;
}

/* Adds the record at the cursor. `place`, if not NULL, has its section and address. */
static bool read_record(struct reading *reading, struct bytes *bytes, const struct record *place)
{
    struct records *records = reading->records;
    struct record record = {.address = bytes->address, .order = records->list.count};

    record.address += bytes_signed(bytes, sizeof(int32_t));

    uint8_t version = bytes_u8(bytes);
    uint8_t kind = bytes_u8(bytes);

    bytes_skip(bytes, RECORD_RESERVED_SIZE);
    record.operand = (int32_t)bytes_u32(bytes);
    record.value = (int32_t)bytes_u32(bytes);
    if (place) {
        record.section = place->section;
        record.address = place->address;
    }
    if (bytes->failed || version == 0)
        return false;
    if (version != RECORD_VERSION || kind < RECORD_ENTRY || kind >= RECORD_KIND_LIMIT) {
        records->skipped++;
        return true;
    }
    record.kind = kind;
    VECTOR_PUSH(&records->list, record);
    return true;
}

static bool is_record_section(const struct reading *reading, Elf_Scn *section, GElf_Shdr *header)
{
    const char *name = gelf_getshdr(section, header)
                           ? elf_strptr(reading->elf, reading->names_index, header->sh_name)
                           : NULL;

    return name && strcmp(name, RECORD_SECTION_NAME) == 0;
}

static bool read_linked_section(struct reading *reading, Elf_Scn *section)
{
    GElf_Shdr header;

    if (!is_record_section(reading, section, &header))
        return true;

    struct bytes bytes = bytes_of(reading, section, header.sh_addr);

    while (bytes.left > 0) {
        if (!read_record(reading, &bytes, NULL))
            return false;
    }
    return true;
}

/* Reads the records that this section's relocations apply to, if there are any. */
static bool read_relocated_section(struct reading *reading, Elf_Scn *section)
{
    GElf_Shdr header;
    GElf_Shdr target_header;

    if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA)
        return true;

    Elf_Scn *target = elf_getscn(reading->elf, header.sh_info);

    if (!is_record_section(reading, target, &target_header))
        return true;

    Elf_Scn *table = elf_getscn(reading->elf, header.sh_link);
    int extension = elf_scnshndx(table);
    Elf_Data *symbols = elf_getdata(table, NULL);
    Elf_Data *indexes =
        extension > 0 ? elf_getdata(elf_getscn(reading->elf, extension), NULL) : NULL;
    Elf_Data *relocations = elf_getdata(section, NULL);
    GElf_Rela relocation;

    for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
        struct bytes bytes = bytes_from(bytes_of(reading, target, 0), relocation.r_offset);
        struct record place = {0};
        GElf_Sym symbol;

        if (relocation.r_offset % RECORD_SIZE != 0 ||
            !gelf_getsymshndx(symbols, indexes, GELF_R_SYM(relocation.r_info), &symbol,
                              &place.section))
            return false;
        if (symbol.st_shndx != SHN_XINDEX)
            place.section = symbol.st_shndx;
        place.address = symbol.st_value + relocation.r_addend;
        if (!read_record(reading, &bytes, &place))
            return false;
    }
    return true;
}

static int compare_records(const void *left_item, const void *right_item)
{
    const struct record *left = left_item;
    const struct record *right = right_item;

    if (left->section != right->section)
        return left->section < right->section ? -1 : 1;
    if (left->address != right->address)
        return left->address < right->address ? -1 : 1;
    return (left->order > right->order) - (left->order < right->order);
}

bool records_read(Elf *elf, struct records *records, struct problem *problem)
{
    struct reading reading = {.elf = elf, .records = records};

    *records = (struct records){0};
    if (!gelf_getehdr(elf, &reading.header) || elf_getshdrstrndx(elf, &reading.names_index) != 0)
        return fail(problem, "%s", elf_errmsg(-1));
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        bool whole = reading.header.e_type == ET_REL ? read_relocated_section(&reading, section)
                                                     : read_linked_section(&reading, section);

        if (!whole)
            return fail(problem, "its " RECORD_SECTION_NAME " section is damaged; build it again");
    }
    VECTOR_SORT(&records->list, compare_records);
    return true;
}

char *record_text(const struct record *record)
{
    int operand = record->operand;
    int value = record->value;

    switch (record->kind) {
    case RECORD_ENTRY:
        return xstrdup(".cfi_coroutine_frame");
    case RECORD_FRAME_REGISTER:
        return xasprintf(".cfi_coroutine_frame %d", operand);
    case RECORD_FRAME_STORED:
        return xasprintf(".cfi_coroutine_frame %d, %d", operand, value);
    case RECORD_FRAME_UNKNOWN:
        return xstrdup(".cfi_coroutine_frame none");
    case RECORD_ANCHOR:
        return xstrdup(".cfi_coroutine_anchor");
    case RECORD_ANCHOR_SCOPE:
        return xasprintf("SFRAME_CORO_ANCHOR() on line %d", value);
    case RECORD_LINK:
        return xasprintf(".cfi_coroutine_link %d, %d", operand, value);
    case RECORD_LINK_THROUGH:
        return xasprintf(".cfi_coroutine_link_through %d, %d", operand, value);
    case RECORD_LINK_NONE:
        return xstrdup(".cfi_coroutine_link none");
    case RECORD_INDEX:
        return xasprintf(".cfi_coroutine_index %d, %d", value, operand);
    case RECORD_RESUME_POINT:
        return xasprintf(".cfi_coroutine_resume_point %d", value);
    default:
        return xstrdup(".cfi_coroutine_hand_over");
    }
}
