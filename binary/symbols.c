/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "binary/symbols.h"

#include <string.h>

static bool names_a_place(const GElf_Sym *symbol, const char *name)
{
    unsigned type = GELF_ST_TYPE(symbol->st_info);

    /* AArch64 marks code and data with symbols named $x and $d. */
    if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx == SHN_ABS || !name || !*name ||
        (type == STT_NOTYPE && *name == '$'))
        return false;
    return type == STT_FUNC || type == STT_OBJECT || type == STT_TLS || type == STT_NOTYPE;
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
    GElf_Sym entry;

    do
        section = elf_nextscn(elf, section);
    while (section && !(gelf_getshdr(section, &header) && header.sh_type == section_type));
    if (!section)
        return false;

    Elf_Data *data = elf_getdata(section, NULL);

    for (int i = 0; gelf_getsym(data, i, &entry); i++) {
        const char *name = elf_strptr(elf, header.sh_link, entry.st_name);
        struct symbol symbol = {entry.st_value, entry.st_size, name, GELF_ST_TYPE(entry.st_info),
                                GELF_ST_BIND(entry.st_info)};

        if (!names_a_place(&entry, name))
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

static void add_relocations(struct image *image, Elf_Scn *section, const GElf_Shdr *header)
{
    Elf_Data *entries = elf_getdata(section, NULL);
    Elf_Scn *symbol_section = elf_getscn(image->elf, header->sh_link);
    Elf_Data *symbols = elf_getdata(symbol_section, NULL);
    GElf_Shdr symbol_header;
    bool has_symbols = gelf_getshdr(symbol_section, &symbol_header);
    GElf_Rela entry;

    for (int i = 0; gelf_getrela(entries, i, &entry); i++) {
        struct relocation relocation = {
            .address = entry.r_offset,
            .addend = entry.r_addend,
            .type = GELF_R_TYPE(entry.r_info),
        };
        GElf_Sym symbol;

        if (has_symbols && GELF_R_SYM(entry.r_info) != STN_UNDEF &&
            gelf_getsym(symbols, GELF_R_SYM(entry.r_info), &symbol)) {
            relocation.symbol = elf_strptr(image->elf, symbol_header.sh_link, symbol.st_name);
            if (symbol.st_shndx != SHN_UNDEF)
                relocation.definition = symbol.st_value;
        }
        VECTOR_PUSH(&image->relocations, relocation);
    }
}

void image_read_relocations(struct image *image)
{
    GElf_Shdr header;

    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA &&
            (header.sh_flags & SHF_ALLOC))
            add_relocations(image, section, &header);
    }
    VECTOR_SORT_BY_KEY(&image->relocations);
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
