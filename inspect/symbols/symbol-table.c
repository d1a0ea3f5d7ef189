/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Reads .symtab or, in a stripped file, .dynsym, and chooses among a function's aliases. */
#include "inspect/symbols/symbol-table.h"

#include <gelf.h>
#include <string.h>

static bool read_section(struct symbol_table *table, Elf *elf, GElf_Word type)
{
    Elf_Scn *section = NULL;
    GElf_Shdr header;

    do
        section = elf ? elf_nextscn(elf, section) : NULL;
    while (section && !(gelf_getshdr(section, &header) && header.sh_type == type));
    if (!section)
        return false;

    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym entry;

    for (int i = 1; gelf_getsym(data, i, &entry); i++) {
        struct table_symbol symbol = {
            .address = entry.st_value,
            .size = entry.st_size,
            .name = elf_strptr(elf, header.sh_link, entry.st_name),
            .binding = GELF_ST_BIND(entry.st_info),
        };
        int kind = GELF_ST_TYPE(entry.st_info);

        if (!symbol.name || entry.st_shndx == SHN_UNDEF)
            continue;
        if (kind == STT_FUNC || kind == STT_GNU_IFUNC)
            VECTOR_PUSH(&table->functions, symbol);
        else if (kind == STT_OBJECT)
            VECTOR_PUSH(&table->variables, symbol);
    }
    return true;
}

/* People know `read` better than `__read`, and that better than the local `__GI___read`. */
static int compare_functions(const void *left_item, const void *right_item)
{
    const struct table_symbol *left = left_item;
    const struct table_symbol *right = right_item;
    int order = vector_compare_keys(left, right);

    if (order == 0)
        order = (left->size != 0) - (right->size != 0);
    if (order == 0)
        order = (left->binding != STB_LOCAL) - (right->binding != STB_LOCAL);
    if (order == 0)
        order = (int)strspn(right->name, "_") - (int)strspn(left->name, "_");
    if (order == 0)
        order = (left->binding == STB_GLOBAL) - (right->binding == STB_GLOBAL);
    return order ? order : strcmp(right->name, left->name);
}

void symbol_table_read(struct symbol_table *table, Elf *elf, Elf *debug_elf)
{
    if (!read_section(table, elf, SHT_SYMTAB) && !read_section(table, debug_elf, SHT_SYMTAB))
        read_section(table, elf, SHT_DYNSYM);
    VECTOR_SORT(&table->functions, compare_functions);
}

void symbol_table_free(struct symbol_table *table)
{
    VECTOR_FREE(&table->functions);
    VECTOR_FREE(&table->variables);
}

const struct table_symbol *symbol_table_function_at(const struct symbol_table *table,
                                                    uint64_t address)
{
    const struct table_symbol *symbol = VECTOR_FLOOR(&table->functions, address);

    /* The nearest symbol is not enough: in a stripped file it belongs to some other function. */
    if (symbol && (address == symbol->address || address - symbol->address < symbol->size))
        return symbol;
    return NULL;
}

/* A name in .symtab may carry a version: `makecontext@@GLIBC_2.2.5`. */
static bool is_named(const struct table_symbol *symbol, const char *name, size_t length)
{
    return strncmp(symbol->name, name, length) == 0 &&
           (symbol->name[length] == '\0' || symbol->name[length] == '@');
}

const struct table_symbol *symbol_table_find(const struct symbol_table *table, const char *name)
{
    size_t length = strlen(name);

    VECTOR_FOR_EACH (symbol, &table->functions) {
        if (is_named(symbol, name, length))
            return symbol;
    }
    VECTOR_FOR_EACH (symbol, &table->variables) {
        if (is_named(symbol, name, length))
            return symbol;
    }
    return NULL;
}
