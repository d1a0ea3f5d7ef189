/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Finds the modules among a program's mappings. One starts where a file is mapped from its first
 * byte. That page, which cores keep too, has the build ID that says whether the file on disk is
 * still the one that was loaded.
 */
#include <libiberty/libiberty.h>
#include <string.h>
#include <sys/param.h>

#include "inspect/program.h"
#include "libsframe-coro/formats/coro-table.h"

enum {
    LARGEST_COPY = 256 << 20, /* of a module that is read from memory because its file is gone */
    NOTE_PREFIX_SIZE = sizeof(Elf32_Nhdr) + sizeof ELF_NOTE_GNU,
};

/* Notes are found by their looks, since the program headers may be in a later page. */
static struct build_id build_id_in_page(const uint8_t *page)
{
    struct module_notes notes = {0};

    for (size_t at = 0; at < PAGE_BYTES - NOTE_PREFIX_SIZE && !notes.build_id;
         at += sizeof(Elf32_Word)) {
        if (memcmp(page + at + sizeof(Elf32_Nhdr), ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0)
            sfc_read_notes(bytes_over(page + at, PAGE_BYTES - at, 0), &notes);
    }
    return build_id_from(notes.build_id, notes.build_id_size);
}

/* The last of the mappings, from `first` on, that belong to its file. */
static const struct mapping *last_of_file(const struct program *program,
                                          const struct mapping *first)
{
    const struct mapping *last = first;

    while (last < VECTOR_LAST(&program->mappings) && last[1].path &&
           strcmp(last[1].path, first->path) == 0)
        last++;
    return last;
}

/* Puts the loaded parts of a file together again: enough to unwind by, without its symbols. */
static struct object_file *copy_from_memory(struct program *program, const struct mapping *first)
{
    const struct mapping *last = last_of_file(program, first);
    uint64_t size = last->file_offset + (last->end - last->start);
    struct object_file *file = NULL;
    bool has_more_than_header = false;

    if (size > LARGEST_COPY)
        return NULL;

    uint8_t *image = xcalloc(size, 1);

    for (const struct mapping *part = first; part <= last && part->file_offset < size; part++) {
        size_t wanted = MIN(part->end - part->start, size - part->file_offset);
        size_t got = program->source->read(program->source_data, part->start,
                                           image + part->file_offset, wanted);

        has_more_than_header |= !part->is_writable && part->file_offset + got > PAGE_BYTES;
    }
    if (has_more_than_header || first == last)
        file = symbolizer_open_image(program->symbolizer, first->path, image, size);
    free(image);
    return file;
}

/* Fails for a file that is mapped whole, as data, and not segment by segment. */
static bool place_by_segments(const struct program *program, struct module *module)
{
    bool is_first = true;

    VECTOR_FOR_EACH (segment, &module->image->segments) {
        if (segment->p_type != PT_LOAD)
            continue;
        if (is_first)
            module->bias = module->start - (segment->p_vaddr - segment->p_offset);
        is_first = false;

        uint64_t address = module->bias + segment->p_vaddr;
        const struct mapping *mapping = program_mapping_at(program, address);

        if (segment->p_filesz && mapping && mapping->path &&
            mapping->file_offset + (address - mapping->start) != segment->p_offset)
            return false;
        module->end = address + segment->p_memsz;
    }
    return !is_first;
}

static struct object_file *open_file(struct program *program, const struct mapping *mapping,
                                     struct build_id id)
{
    if (strcmp(mapping->path, VDSO_NAME) == 0)
        return copy_from_memory(program, mapping);

    const struct mapping *entry = program_mapping_at(program, program->entry);
    bool is_executable = entry && entry->path && strcmp(entry->path, mapping->path) == 0;
    char *substitute = program->source->substitute(program->source_data, mapping, is_executable);
    struct object_request request = {mapping->path, program->root, substitute, id};
    struct object_file *file = symbolizer_open(program->symbolizer, &request);

    free(substitute);
    return file;
}

static bool module_from(struct program *program, const struct mapping *mapping,
                        struct module *module)
{
    union {
        Elf32_Ehdr header; /* e_ident and e_type are the same in both classes */
        uint8_t bytes[PAGE_BYTES];
    } page = {0};
    bool has_page =
        program->source->read(program->source_data, mapping->start, &page, sizeof page) > 0;

    if (has_page && memcmp(page.header.e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    *module = (struct module){
        .start = mapping->start,
        .end = last_of_file(program, mapping)->end,
        .bias = page.header.e_type == ET_EXEC ? 0 : mapping->start,
        .file = open_file(program, mapping, build_id_in_page(page.bytes)),
    };
    if (!module->file)
        return false;
    module->image = &module->file->image;
    if (module->image->elf || !has_page)
        return place_by_segments(program, module);

    const struct object_file *copy = copy_from_memory(program, mapping);

    if (copy)
        module->image = &copy->image;
    if (!place_by_segments(program, module))
        module->image = &module->file->image;
    return true;
}

void program_find_modules(struct program *program)
{
    uint64_t covered = 0;

    VECTOR_FOR_EACH (mapping, &program->mappings) {
        struct module module;

        if (mapping->start < covered || !mapping->path || mapping->file_offset != 0 ||
            mapping->is_shared || !module_from(program, mapping, &module))
            continue;
        VECTOR_PUSH(&program->modules, module);
        covered = module.end;
    }
}

const struct module *program_module_at(const struct program *program, uint64_t address)
{
    const struct module *module = VECTOR_FLOOR(&program->modules, address);

    return module && address < module->end ? module : NULL;
}

const char *program_name(const struct program *program)
{
    const struct module *executable = program_module_at(program, program->entry);

    return executable ? lbasename(executable->file->path) : "[program]";
}

const struct module *program_find_symbol(const struct program *program, const char *name,
                                         uint64_t *address)
{
    VECTOR_FOR_EACH (module, &program->modules) {
        const struct symbol *symbol = image_symbol_named(object_file_symbols(module->file), name);

        if (!symbol)
            continue;
        if (address)
            *address = symbol->address + module->bias;
        return module;
    }
    return NULL;
}

const uint8_t *module_bytes_at(const struct module *module, uint64_t address, size_t *available)
{
    return image_bytes_at(module->image, address - module->bias, available);
}

static struct module_notes notes_of(const struct module *module)
{
    struct module_notes notes = {0};
    size_t size;

    VECTOR_FOR_EACH (segment, &module->image->segments) {
        const uint8_t *bytes = image_bytes_at(module->image, segment->p_vaddr, &size);

        if (segment->p_type == PT_NOTE && bytes && segment->p_filesz <= size)
            sfc_read_notes(bytes_over(bytes, segment->p_filesz, segment->p_vaddr), &notes);
    }
    return notes;
}

bool module_open_table(const struct module *module, struct coro_table *table)
{
    struct module_notes notes = notes_of(module);
    size_t size = 0;
    const uint8_t *bytes = module_bytes_at(module, module->bias + notes.coro.table_address, &size);

    return notes.coro.table_size && bytes && notes.coro.table_size <= size &&
           sfc_coro_open(table, bytes, notes.coro.table_size) == FORMAT_OK;
}

bool module_may_have_lost_table(const struct module *module)
{
    struct coro_table table;

    return !module->image->elf ||
           (notes_of(module).coro.table_size && !module_open_table(module, &table));
}
