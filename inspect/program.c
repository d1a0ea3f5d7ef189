/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A program's lifetime, and its memory behind a direct-mapped cache of pages. */
#include "inspect/program.h"

#include <elf.h>
#include <libiberty/libiberty.h>
#include <stdarg.h>
#include <string.h>
#include <sys/param.h>

#include "libsframe-coro/formats/bytes.h"

#define DELETED_SUFFIX " (deleted)"

enum {
    CACHED_PAGES = 256
};

struct cached_page {
    uint64_t address;
    uint64_t generation;
    size_t size; /* that could be read */
    uint8_t bytes[PAGE_BYTES];
};

struct page_cache {
    uint64_t generation; /* pages of any other are void */
    struct cached_page pages[CACHED_PAGES];
};

struct program *program_new(const struct program_source *source, void *data,
                            struct symbolizer *symbolizer)
{
    struct program *program = xcalloc(1, sizeof *program);

    program->source = source;
    program->source_data = data;
    program->symbolizer = symbolizer;
    program->cache = xcalloc(1, sizeof *program->cache);
    program_forget_memory(program);
    return program;
}

void mapping_set_path(struct mapping *mapping, const char *kernel_name)
{
    size_t length = strlen(kernel_name);
    size_t suffix_length = strlen(DELETED_SUFFIX);

    mapping->is_deleted =
        length > suffix_length && strcmp(kernel_name + length - suffix_length, DELETED_SUFFIX) == 0;
    mapping->path = xstrndup(kernel_name, mapping->is_deleted ? length - suffix_length : length);
}

void program_clear_mappings(struct program *program)
{
    VECTOR_FOR_EACH (mapping, &program->mappings)
        free(mapping->path);
    VECTOR_FREE(&program->mappings);
    VECTOR_FREE(&program->modules);
}

void program_clear_warnings(struct program *program)
{
    VECTOR_FOR_EACH (warning, &program->warnings)
        free(*warning);
    VECTOR_FREE(&program->warnings);
}

void program_close(struct program *program)
{
    program->source->close(program->source_data);
    program_clear_mappings(program);
    program_clear_warnings(program);
    VECTOR_FREE(&program->threads);
    free(program->cache);
    free(program->root);
    free(program);
}

void program_warn(struct program *program, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);

    VECTOR_FOR_EACH (warning, &program->warnings) {
        if (strcmp(*warning, text) == 0) {
            free(text);
            return;
        }
    }
    VECTOR_PUSH(&program->warnings, text);
}

void program_read_auxiliary_vector(struct program *program, const void *bytes, size_t size)
{
    unsigned word_size = program->machine->word_size;
    struct bytes vector = bytes_over(bytes, size, 0);
    uint64_t type;

    while ((type = bytes_unsigned(&vector, word_size)) != AT_NULL) {
        uint64_t value = bytes_unsigned(&vector, word_size);

        if (type == AT_ENTRY)
            program->entry = value;
        else if (type == AT_RANDOM)
            program->random_bytes = value;
        else if (type == AT_SYSINFO_EHDR)
            program->vdso = value;
    }
}

void program_forget_memory(struct program *program)
{
    program->cache->generation++;
}

uint64_t program_generation(const struct program *program)
{
    return program->cache->generation;
}

static const struct cached_page *page_at(struct program *program, uint64_t address)
{
    struct page_cache *cache = program->cache;
    struct cached_page *page = &cache->pages[address / PAGE_BYTES % CACHED_PAGES];

    if (page->address != address || page->generation != cache->generation) {
        page->address = address;
        page->generation = cache->generation;
        page->size = program->source->read(program->source_data, address, page->bytes, PAGE_BYTES);
    }
    return page;
}

/* Writable memory has moved on from what the file says. */
static bool read_from_file(struct program *program, uint64_t address, void *buffer, size_t size)
{
    const struct module *module = program_module_at(program, address);
    const struct mapping *mapping = program_mapping_at(program, address);
    size_t available = 0;
    const uint8_t *bytes = module ? module_bytes_at(module, address, &available) : NULL;

    if (!bytes || available < size || (mapping && mapping->is_writable))
        return false;
    memcpy(buffer, bytes, size);
    return true;
}

bool program_read(struct program *program, uint64_t address, void *buffer, size_t size)
{
    const uint8_t *copy =
        program->excerpt ? excerpt_bytes_at(program->excerpt, address, size) : NULL;

    if (copy) {
        memcpy(buffer, copy, size);
        return true;
    }
    if (program->read_log)
        read_log_add(program->read_log, address, size);
    for (size_t done = 0; done < size;) {
        size_t offset = (address + done) % PAGE_BYTES;
        size_t count = MIN(size - done, PAGE_BYTES - offset);
        const struct cached_page *page = page_at(program, address + done - offset);

        if (offset + count > page->size)
            return read_from_file(program, address, buffer, size);
        memcpy((uint8_t *)buffer + done, page->bytes + offset, count);
        done += count;
    }
    return true;
}

uint64_t program_word(struct program *program, uint64_t address)
{
    uint64_t word;

    return program_read(program, address, &word, sizeof word) ? word : 0;
}

const struct mapping *program_mapping_at(const struct program *program, uint64_t address)
{
    const struct mapping *mapping = VECTOR_FLOOR(&program->mappings, address);

    return mapping && address < mapping->end ? mapping : NULL;
}
