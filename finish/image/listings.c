/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finish/image/listings.h"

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

bool list_symbols(struct image *image, Elf *elf, uint32_t section_type)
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
        struct symbol symbol = {entry.st_value, entry.st_size, name, GELF_ST_TYPE(entry.st_info)};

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

void list_functions(struct image *image)
{
    struct eh_frame eh_frame = image_eh_frame(image);
    size_t position = 0;
    enum format_status status;
    struct eh_fde fde;

    while ((status = sfc_eh_next_fde(&eh_frame, &position, &fde)) != FORMAT_NOT_FOUND) {
        size_t available;

        /* The FDE of discarded code may stay, with an address that is not in the image. */
        if (status != FORMAT_OK || fde.start == 0 ||
            !image_bytes_at(image, fde.start, &available) || fde.size > available)
            continue;
        VECTOR_PUSH(&image->functions,
                    (struct function){fde.start, fde.start + fde.size, fde.lsda, fde.offset});
    }
    VECTOR_SORT_BY_KEY(&image->functions);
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

void list_relocations(struct image *image)
{
    GElf_Shdr header;

    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA &&
            (header.sh_flags & SHF_ALLOC))
            add_relocations(image, section, &header);
    }
    VECTOR_SORT_BY_KEY(&image->relocations);
}
