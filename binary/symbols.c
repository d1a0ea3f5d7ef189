/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "binary/symbols.h"

#include <string.h>

#include "binary/read-failure.h"

struct symbol_table {
    Elf *elf;
    GElf_Shdr header;
    Elf_Data *symbols;
    Elf_Data *extended_sections; /* for more than 65,279 sections */
};

/* The entries of a table of symbols or relocations; NULL for no section. */
static Elf_Data *read_entries(Elf *elf, Elf_Scn *section)
{
    Elf_Data *data = elf_getdata(section, NULL);

    if (section && (!data || data->d_type == ELF_T_CHDR))
        read_failure_note("the section %s is damaged or compressed; link the file again",
                          elf_section_name(elf, section));
    return data;
}

static struct symbol_table open_table(Elf *elf, Elf_Scn *section)
{
    struct symbol_table table = {.elf = elf, .symbols = read_entries(elf, section)};
    int extension = section ? elf_scnshndx(section) : 0; /* it does not take NULL */

    gelf_getshdr(section, &table.header);
    if (extension > 0)
        table.extended_sections = elf_getdata(elf_getscn(elf, extension), NULL);
    return table;
}

/* Its `section` is 0 if it is in none, and its `address` too if it is undefined. */
static bool read_symbol(const struct symbol_table *table, int index, struct symbol *symbol)
{
    GElf_Sym entry;
    uint32_t section;

    if (!gelf_getsymshndx(table->symbols, table->extended_sections, index, &entry, &section))
        return false;
    if (entry.st_shndx != SHN_XINDEX)
        section = entry.st_shndx < SHN_LORESERVE ? entry.st_shndx : 0;
    *symbol = (struct symbol){
        .address = entry.st_shndx == SHN_UNDEF ? 0 : entry.st_value,
        .size = entry.st_size,
        .name = elf_strptr(table->elf, table->header.sh_link, entry.st_name),
        .type = GELF_ST_TYPE(entry.st_info),
        .binding = GELF_ST_BIND(entry.st_info),
        .section = section,
    };
    if (!symbol->name)
        read_failure_note("the name of a symbol is damaged; link the file again");
    return true;
}

static bool names_a_place(const struct symbol *symbol)
{
    if (!symbol->section || !symbol->name || !*symbol->name)
        return false;
    /* AArch64 marks code and data with symbols named $x and $d. */
    if (symbol->type == STT_NOTYPE)
        return *symbol->name != '$';
    return symbol->type == STT_FUNC || symbol->type == STT_OBJECT || symbol->type == STT_TLS;
}

/* Among the names of one address, the last is the best: typed and sized. */
static int compare_symbols(const void *left_item, const void *right_item)
{
    const struct symbol *left = left_item;
    const struct symbol *right = right_item;

    if (left->address != right->address)
        return vector_compare_keys(left, right);
    if (left->size != right->size)
        return left->size < right->size ? -1 : 1;
    if (left->type != right->type)
        return left->type - right->type;
    return strcmp(right->name, left->name);
}

static bool list_symbols(struct image *image, Elf *elf, uint32_t section_type)
{
    Elf_Scn *section = NULL;
    GElf_Shdr header;
    struct symbol symbol;

    do
        section = elf_nextscn(elf, section);
    while (section && !(gelf_getshdr(section, &header) && header.sh_type == section_type));
    if (!section)
        return false;

    struct symbol_table table = open_table(elf, section);

    for (int i = 0; read_symbol(&table, i, &symbol); i++) {
        if (!names_a_place(&symbol))
            continue;
        if (symbol.type == STT_TLS)
            VECTOR_PUSH(&image->tls_symbols, symbol);
        else
            VECTOR_PUSH(&image->symbols, symbol);
    }
    VECTOR_SORT(&image->symbols, compare_symbols);
    VECTOR_SORT(&image->tls_symbols, compare_symbols);
    return true;
}

void image_read_symbols(struct image *image)
{
    image->has_symbol_table = list_symbols(image, image->elf, SHT_SYMTAB) ||
                              list_symbols(image, image->debug_elf, SHT_SYMTAB);
    if (!image->has_symbol_table)
        list_symbols(image, image->elf, SHT_DYNSYM);
}

const struct symbol *image_symbol_at(const struct image *image, uint64_t address)
{
    const struct symbol *symbol = VECTOR_FLOOR(&image->symbols, address);

    return symbol && symbol->address == address ? symbol : NULL;
}

/* People know `read` better than `__read`, and that better than the local `__GI___read`. */
static bool is_better_known(const struct symbol *left, const struct symbol *right)
{
    int order = (left->size != 0) - (right->size != 0);

    if (order == 0)
        order = (left->binding != STB_LOCAL) - (right->binding != STB_LOCAL);
    if (order == 0)
        order = (int)strspn(right->name, "_") - (int)strspn(left->name, "_");
    if (order == 0)
        order = (left->binding == STB_GLOBAL) - (right->binding == STB_GLOBAL);
    return order > 0;
}

const struct symbol *image_symbol_containing(const struct image *image, uint64_t address)
{
    const struct symbol *last = VECTOR_FLOOR(&image->symbols, address);
    const struct symbol *best = NULL;

    for (size_t left = last ? last + 1 - image->symbols.items : 0; left-- > 0;) {
        const struct symbol *symbol = &image->symbols.items[left];

        if (best ? symbol->address < best->address : symbol->type == STT_OBJECT)
            break;
        if (symbol->type == STT_FUNC && (!best || is_better_known(symbol, best)))
            best = symbol;
    }
    /* The nearest symbol is not enough: in a stripped file it belongs to some other function. */
    return best && (address == best->address || address - best->address < best->size) ? best : NULL;
}

/* A name in .symtab may carry a version: `makecontext@@GLIBC_2.2.5`. */
const struct symbol *image_symbol_named(const struct image *image, const char *name)
{
    size_t length = strlen(name);

    VECTOR_FOR_EACH (symbol, &image->symbols) {
        if (symbol->type != STT_NOTYPE && strncmp(symbol->name, name, length) == 0 &&
            (symbol->name[length] == '\0' || symbol->name[length] == '@'))
            return symbol;
    }
    return NULL;
}

void image_add_relocations(const struct image *image, Elf_Scn *section, relocation_list *list)
{
    GElf_Shdr header;
    GElf_Rela entry;

    if (!gelf_getshdr(section, &header))
        return;

    struct symbol_table table = open_table(image->elf, elf_getscn(image->elf, header.sh_link));
    Elf_Data *entries = read_entries(image->elf, section);

    for (int i = 0; gelf_getrela(entries, i, &entry); i++) {
        struct symbol symbol = {0};

        if (GELF_R_SYM(entry.r_info) != STN_UNDEF)
            read_symbol(&table, GELF_R_SYM(entry.r_info), &symbol);
        VECTOR_PUSH(list,
                    (struct relocation){entry.r_offset, entry.r_addend, symbol.name, symbol.address,
                                        symbol.section, GELF_R_TYPE(entry.r_info)});
    }
}

void image_read_relocations(struct image *image)
{
    GElf_Shdr header;

    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA &&
            (header.sh_flags & SHF_ALLOC))
            image_add_relocations(image, section, &image->relocations);
    }
    VECTOR_SORT_BY_KEY(&image->relocations);
}

Elf_Scn *image_relocated_section(const struct image *image, Elf_Scn *section)
{
    GElf_Shdr header;

    return gelf_getshdr(section, &header) && header.sh_type == SHT_RELA
               ? elf_getscn(image->elf, header.sh_info)
               : NULL;
}

const struct relocation *image_relocation_at(const struct image *image, uint64_t address)
{
    const struct relocation *relocation = VECTOR_FLOOR(&image->relocations, address);

    return relocation && relocation->address == address ? relocation : NULL;
}

bool image_pointer_at(const struct image *image, uint64_t address, uint64_t *value)
{
    const struct relocation *relocation = image_relocation_at(image, address);
    size_t available;
    const uint8_t *bytes = image_bytes_at(image, address, &available);

    if (relocation) {
        *value = relocation->definition + relocation->addend;
        return relocation->definition || relocation->type == image->machine->relocations.relative;
    }
    *value = 0;
    if (available >= sizeof *value)
        memcpy(value, bytes, sizeof *value);
    return available >= sizeof *value;
}
