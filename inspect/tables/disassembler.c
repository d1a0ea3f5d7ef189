/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Labels come from libbfd, which knows every format and names the entries of a PLT, and from the
 * listing, which knows the functions that have no symbol, or have it in a debug file.
 */
#include "inspect/tables/disassembler.h"

#include <inttypes.h>
#include <libiberty/libiberty.h>
#include <stdarg.h>
#include <sys/param.h>

#include "binary/names.h"
#include "support/text.h"

static int PRINTF_LIKE(3, 4)
    print_unstyled(void *stream, enum disassembler_style style, const char *format, ...)
{
    va_list arguments;

    (void)style;
    va_start(arguments, format);

    int length = vfprintf(stream, format, arguments);

    va_end(arguments);
    return length;
}

char *label_name(const struct label *label)
{
    const char *suffix = strchrnul(label->symbol, '@');
    char *symbol = xstrndup(label->symbol, suffix - label->symbol);
    char *whole = name_demangled(symbol);
    char *readable = strcmp(whole, symbol) != 0 ? name_readable(symbol) : xstrdup(symbol);
    const char *clones = strstr(whole, " [clone ");
    char *name = concat(readable, clones ? clones : "", suffix, NULL);

    free(readable);
    free(whole);
    free(symbol);
    return name;
}

static bool holds(const asection *section, uint64_t address)
{
    return (section->flags & SEC_ALLOC) && !(section->flags & SEC_THREAD_LOCAL) &&
           address - section->vma < section->size;
}

/* The section that is being read comes first, since in an object they all start at 0. */
static const asection *section_at(const struct disassembler *disassembler, uint64_t address)
{
    const asection *section = disassembler->info.section;

    if (holds(section, address) || (disassembler->file->flags & HAS_RELOC))
        return section;
    section = disassembler->file->sections;
    while (section && !holds(section, address))
        section = section->next;
    return section;
}

static void print_address(bfd_vma address, struct disassemble_info *info)
{
    const struct disassembler *disassembler = info->application_data;
    const asection *section = section_at(disassembler, address);
    const struct label *label =
        section ? VECTOR_FLOOR(&disassembler->sections[section->index].labels, address) : NULL;

    fprintf(info->stream, "%" PRIx64, (uint64_t)address);
    if (!label || !label->symbol)
        return;

    char *name = label_name(label);

    fprintf(info->stream, " <%s", name);
    if (address != label->address)
        fprintf(info->stream, "+%#" PRIx64, (uint64_t)address - label->address);
    fputc('>', info->stream);
    free(name);
}

static void add_symbol(struct disassembler *disassembler, asymbol *symbol)
{
    const flagword not_a_place = BSF_SECTION_SYM | BSF_FILE | BSF_DEBUGGING;

    if (!symbol->name || !*symbol->name || (symbol->flags & not_a_place) ||
        symbol->section->owner != disassembler->file)
        return;

    struct section_symbols *section = &disassembler->sections[symbol->section->index];

    VECTOR_PUSH(&section->symbols, symbol);
    if (disassembler->info.symbol_is_valid(symbol, &disassembler->info))
        VECTOR_PUSH(&section->labels,
                    (struct label){.address = bfd_asymbol_value(symbol), .symbol = symbol->name});
}

static bool add_symbols(struct disassembler *disassembler)
{
    bfd *file = disassembler->file;
    long size = bfd_get_symtab_upper_bound(file);
    long dynamic_size = bfd_get_dynamic_symtab_upper_bound(file); /* negative if it has none */
    asymbol **symbols = xmalloc(MAX(size, 0));
    asymbol **dynamic = xmalloc(MAX(dynamic_size, 0));
    long count = size > 0 ? bfd_canonicalize_symtab(file, symbols) : size;
    long dynamic_count = dynamic_size > 0 ? bfd_canonicalize_dynamic_symtab(file, dynamic) : 0;
    bool is_sound = count >= 0 && dynamic_count >= 0;

    if (is_sound) {
        long synthetic_count = bfd_get_synthetic_symtab(file, count, symbols, dynamic_count,
                                                        dynamic, &disassembler->synthetic_symbols);

        for (long index = 0; index < (count ? count : dynamic_count); index++)
            add_symbol(disassembler, count ? symbols[index] : dynamic[index]);
        for (long index = 0; index < synthetic_count; index++)
            add_symbol(disassembler, &disassembler->synthetic_symbols[index]);
    }
    free(symbols);
    free(dynamic);
    return is_sound;
}

/* libbfd numbers sections in its own way, so code is matched by its offset in the file. */
struct code_section {
    uint64_t offset;
    asection *section;
};

static void add_functions(struct disassembler *disassembler, const struct listing *listing)
{
    VECTOR(struct code_section) sections = {0};

    for (asection *section = disassembler->file->sections; section; section = section->next) {
        if ((section->flags & SEC_CODE) && (section->flags & SEC_HAS_CONTENTS) && section->size > 0)
            VECTOR_PUSH(&sections, (struct code_section){section->filepos, section});
    }
    VECTOR_SORT_BY_KEY(&sections);
    VECTOR_FOR_EACH (function, &listing->functions) {
        uint64_t offset = listing_file_offset(listing, function);
        const struct code_section *code = VECTOR_FLOOR(&sections, offset);

        if (code && offset - code->offset < code->section->size)
            VECTOR_PUSH(&disassembler->sections[code->section->index].labels,
                        (struct label){code->section->vma + offset - code->offset, function->symbol,
                                       function});
    }
    VECTOR_FREE(&sections);
}

/* At one address, a function comes first. */
static int compare_labels(const void *left_item, const void *right_item)
{
    const struct label *left = left_item;
    const struct label *right = right_item;

    if (left->address != right->address)
        return vector_compare_keys(left, right);
    if (left->function || right->function)
        return !left->function - !right->function;
    return strcmp(left->symbol, right->symbol);
}

static int compare_symbols(const void *left_item, const void *right_item)
{
    const asymbol *left = *(asymbol *const *)left_item;
    const asymbol *right = *(asymbol *const *)right_item;

    return (left->value > right->value) - (left->value < right->value);
}

static void sort_section(struct section_symbols *section)
{
    size_t count = 0;

    VECTOR_SORT(&section->symbols, compare_symbols);
    VECTOR_SORT(&section->labels, compare_labels);
    VECTOR_FOR_EACH (label, &section->labels) {
        struct label *last = count ? &section->labels.items[count - 1] : NULL;

        if (!last || last->address != label->address)
            section->labels.items[count++] = *label;
        else if (!last->symbol)
            last->symbol = label->symbol;
    }
    section->labels.count = count;
}

static disassembler_ftype decoder_for(bfd *file)
{
    return disassembler(bfd_get_arch(file), bfd_big_endian(file), bfd_get_mach(file), file);
}

bool disassembler_open(struct disassembler *disassembler, const struct input_file *file,
                       const struct listing *listing, struct problem *problem)
{
    struct disassemble_info *info = &disassembler->info;
    bfd *handle = file->handle;

    *disassembler = (struct disassembler){.file = handle};
    if (file->refusal)
        return fail(problem, "cannot disassemble it: %s", file->refusal);
    disassembler->decode = decoder_for(handle);
    if (!disassembler->decode ||
        bfd_arch_mach_octets_per_byte(bfd_get_arch(handle), bfd_get_mach(handle)) != 1)
        return fail(problem, "cannot disassemble for its machine; if 'objdump -d' can, build "
                             "sframe-coro with that libopcodes (Debian: binutils-multiarch-dev)");
    disassembler->stream = open_memstream(&disassembler->text, &disassembler->text_size);
    if (!disassembler->stream)
        xmalloc_failed(BUFSIZ);
    init_disassemble_info(info, disassembler->stream, (fprintf_ftype)fprintf, print_unstyled);
    info->application_data = disassembler;
    info->print_address_func = print_address;
    info->flavour = bfd_get_flavour(handle);
    info->arch = bfd_get_arch(handle);
    info->mach = bfd_get_mach(handle);
    info->endian = bfd_big_endian(handle) ? BFD_ENDIAN_BIG : BFD_ENDIAN_LITTLE;
    info->endian_code = info->display_endian = info->endian;
    disassemble_init_for_target(info);

    disassembler->sections = xcalloc(bfd_count_sections(handle), sizeof *disassembler->sections);
    if (!add_symbols(disassembler))
        return fail(problem, "its symbols cannot be read: %s", bfd_errmsg(bfd_get_error()));
    add_functions(disassembler, listing);
    for (unsigned index = 0; index < bfd_count_sections(handle); index++)
        sort_section(&disassembler->sections[index]);
    return true;
}

void disassembler_close(struct disassembler *disassembler)
{
    if (!disassembler->sections)
        return;
    for (unsigned index = 0; index < bfd_count_sections(disassembler->file); index++) {
        VECTOR_FREE(&disassembler->sections[index].labels);
        VECTOR_FREE(&disassembler->sections[index].symbols);
    }
    disassemble_free_target(&disassembler->info);
    fclose(disassembler->stream);
    free(disassembler->text);
    free(disassembler->info.buffer);
    free(disassembler->sections);
    free(disassembler->synthetic_symbols);
}

bool disassembler_enter(struct disassembler *disassembler, asection *section,
                        struct problem *problem)
{
    struct disassemble_info *info = &disassembler->info;

    free(info->buffer);
    if (!bfd_malloc_and_get_section(disassembler->file, section, &info->buffer))
        return fail(problem, "its code cannot be read: %s", bfd_errmsg(bfd_get_error()));
    info->section = section;
    info->buffer_vma = section->vma;
    info->buffer_length = section->size;
    info->symtab = disassembler->sections[section->index].symbols.items;
    info->symtab_size = (int)disassembler->sections[section->index].symbols.count;
    info->symtab_pos = -1;
    info->symbols = NULL;
    info->num_symbols = 0;
    return true;
}

/* Some machines choose an instruction set by the symbol before the address. */
static void pass_symbols(struct disassemble_info *info, uint64_t address)
{
    while (info->symtab_pos + 1 < info->symtab_size &&
           bfd_asymbol_value(info->symtab[info->symtab_pos + 1]) <= address) {
        info->symbols = &info->symtab[++info->symtab_pos];
        info->num_symbols = 1;
    }
}

static void restart_text(struct disassembler *disassembler)
{
    if (fseek(disassembler->stream, 0, SEEK_SET) != 0)
        xmalloc_failed(disassembler->text_size);
}

uint64_t disassembler_decode(struct disassembler *disassembler, uint64_t address, uint64_t end)
{
    pass_symbols(&disassembler->info, address);
    disassembler->info.stop_vma = end;
    restart_text(disassembler);

    int size = disassembler->decode(address, &disassembler->info);

    if (size <= 0) {
        restart_text(disassembler);
        fputs("(bad)", disassembler->stream);
    }
    if (fputc('\0', disassembler->stream) == EOF || fflush(disassembler->stream) != 0)
        xmalloc_failed(disassembler->text_size);
    for (char *tab = disassembler->text; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    text_make_printable(disassembler->text);
    return size > 0 ? MIN((uint64_t)size, end - address) : end - address;
}
