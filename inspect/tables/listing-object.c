/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Finds the functions of a relocatable object. There, the start address of an SFrame entry or an
 * FDE is still a relocation, whose symbol and addend name the place whatever its type.
 */
#include "inspect/tables/listing.h"

#include <inttypes.h>
#include <string.h>

#include "libsframe-coro/formats/eh-frame.h"
#include "libsframe-coro/formats/sframe-format.h"

struct symbol_table {
    Elf_Data *symbols;
    Elf_Data *extended_sections; /* for more than 65,279 sections */
    size_t strings;
};

/* Where a relocated field points. */
struct target {
    uint64_t field; /* its offset in its own section */
    uint32_t section;
    uint64_t offset;
};

struct targets {
    VECTOR(struct target) list; /* sorted */
};

static const char *section_name(Elf *elf, Elf_Scn *section)
{
    GElf_Shdr header;
    size_t names;

    if (!gelf_getshdr(section, &header) || elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    return elf_strptr(elf, names, header.sh_name);
}

const char *listing_section_name(const struct listing *listing,
                                 const struct listed_function *function)
{
    if (!listing->object)
        return NULL;
    return section_name(listing->object, elf_getscn(listing->object, function->section));
}

static struct symbol_table find_symbol_table(Elf *elf)
{
    struct symbol_table table = {0};
    GElf_Shdr header;

    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header))
            continue;
        if (header.sh_type == SHT_SYMTAB) {
            table.symbols = elf_getdata(section, NULL);
            table.strings = header.sh_link;
        } else if (header.sh_type == SHT_SYMTAB_SHNDX) {
            table.extended_sections = elf_getdata(section, NULL);
        }
    }
    return table;
}

/* `section` is 0 for a symbol that is in none. */
static bool read_symbol(const struct symbol_table *table, int index, GElf_Sym *symbol,
                        uint32_t *section)
{
    if (!gelf_getsymshndx(table->symbols, table->extended_sections, index, symbol, section))
        return false;
    if (symbol->st_shndx != SHN_XINDEX)
        *section = symbol->st_shndx < SHN_LORESERVE ? symbol->st_shndx : 0;
    return true;
}

static void add_symbols(struct listing *listing, const struct symbol_table *table)
{
    GElf_Sym symbol;
    uint32_t section;

    for (int index = 0; read_symbol(table, index, &symbol, &section); index++) {
        const char *name = elf_strptr(listing->object, table->strings, symbol.st_name);
        int type = GELF_ST_TYPE(symbol.st_info);
        bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
        /* AArch64 marks the start of code with "$x". */
        bool is_label = type == STT_NOTYPE && name && name[0] != '$' && name[0] != '.';

        if (section != 0 && name && (is_function || is_label))
            VECTOR_PUSH(&listing->functions, (struct listed_function){
                                                 .section = section,
                                                 .start = symbol.st_value,
                                                 .size = is_function ? symbol.st_size : 0,
                                                 .symbol = name,
                                             });
    }
}

static struct targets read_targets(const struct symbol_table *table, Elf_Scn *relocations)
{
    Elf_Data *data = elf_getdata(relocations, NULL);
    struct targets targets = {0};
    GElf_Rela relocation;

    for (int index = 0; gelf_getrela(data, index, &relocation); index++) {
        GElf_Sym symbol;
        uint32_t section;

        if (read_symbol(table, GELF_R_SYM(relocation.r_info), &symbol, &section) && section != 0)
            VECTOR_PUSH(&targets.list, (struct target){relocation.r_offset, section,
                                                       symbol.st_value + relocation.r_addend});
    }
    VECTOR_SORT_BY_KEY(&targets.list);
    return targets;
}

/* Adds a function whose start is in this field. `ld -r` leaves none for one that it dropped. */
static void add_at_field(struct listing *listing, const struct targets *targets, uint64_t field,
                         struct listed_function function)
{
    const struct target *target = VECTOR_FLOOR(&targets->list, field);

    if (!target || target->field != field)
        return;
    function.section = target->section;
    function.start = target->offset;
    VECTOR_PUSH(&listing->functions, function);
}

static bool add_sframe(struct listing *listing, struct bytes bytes, const struct targets *targets,
                       struct problem *problem)
{
    const struct sframe_section *sframe = &listing->tables.sframe;
    struct listed_function function = {.has_rows = true};

    if (!file_tables_open_sframe(&listing->tables, bytes, problem))
        return false;
    for (uint32_t index = 0; sfc_sframe_function(sframe, index, &function.sframe) == FORMAT_OK;
         index++) {
        uint64_t entry = sframe->index.address + (uint64_t)index * sframe->entry_size;

        function.size = function.sframe.size;
        add_at_field(listing, targets, entry - sframe->address, function);
    }
    return true;
}

static void add_fdes(struct listing *listing, struct bytes bytes, const struct targets *targets)
{
    const size_t start_field = 2 * sizeof(uint32_t); /* after the length and the CIE pointer */
    const struct eh_frame eh_frame = {.section = bytes, .is_unlinked = true};
    enum format_status status;
    struct eh_fde fde;
    size_t position = 0;

    while ((status = sfc_eh_next_fde(&eh_frame, &position, &fde)) != FORMAT_NOT_FOUND) {
        if (status == FORMAT_OK)
            add_at_field(listing, targets, fde.offset + start_field,
                         (struct listed_function){.size = fde.size});
    }
}

static bool add_relocated(struct listing *listing, const struct symbol_table *table,
                          Elf_Scn *relocations, Elf_Scn *section, struct problem *problem)
{
    const char *name = section_name(listing->object, section);
    bool is_sframe = name && strcmp(name, SF_SECTION_NAME) == 0;
    bool is_sound = true;

    if (!is_sframe && !(name && strcmp(name, ".eh_frame") == 0))
        return true;

    struct bytes bytes = section_bytes(listing->object, section);
    struct targets targets = read_targets(table, relocations);

    if (is_sframe)
        is_sound = add_sframe(listing, bytes, &targets, problem);
    else
        add_fdes(listing, bytes, &targets);
    VECTOR_FREE(&targets.list);
    return is_sound;
}

bool listing_add_object(struct listing *listing, struct problem *problem)
{
    Elf *elf = listing->object;
    struct symbol_table table = find_symbol_table(elf);
    GElf_Shdr header;

    /* libelf gives no section at all if their headers, which come last, are cut short. */
    if (!elf_nextscn(elf, NULL))
        return fail(problem, "the file is truncated: its section headers are missing");
    add_symbols(listing, &table);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA &&
            !add_relocated(listing, &table, section, elf_getscn(elf, header.sh_info), problem))
            return false;
    }
    return true;
}
