/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The reader's callbacks over a program. */
#include "inspect/thread-view.h"

#include <sys/param.h>

/* glibc keeps a thread's values for pthread keys in blocks of {sequence number, value}. */
enum {
    KEYS_PER_BLOCK = 32,
    KEY_BLOCKS = 32,
    KEY_ENTRY_SIZE = 16,
    KEY_VALUE_OFFSET = 8,
};

/* How glibc describes a member of one of its structs to debuggers. */
struct thread_db_field {
    uint32_t size_in_bits;
    uint32_t count;
    uint32_t offset;
};

static bool read_memory(void *data, uint64_t address, void *buffer, size_t size)
{
    const struct thread_view *view = data;

    return program_read(view->program, address, buffer, size);
}

static bool find_module(void *data, uint64_t address, struct sframe_coro_module *found)
{
    const struct thread_view *view = data;
    const struct module *module = program_module_at(view->program, address);

    if (!module)
        return false;
    found->start = module->start;
    found->end = module->end;
    found->bias = module->bias;
    found->file_size = module->image->size;
    found->file = module->image->bytes;
    return true;
}

static bool read_thread_pointer(void *data, uint64_t *pointer)
{
    const struct thread_view *view = data;

    *pointer = view->thread_pointer;
    return *pointer != 0;
}

static bool read_symbol(struct program *program, const char *name, void *buffer, size_t size)
{
    uint64_t address;

    return program_find_symbol(program, name, &address) &&
           program_read(program, address, buffer, size);
}

static bool read_thread_specific(void *data, uint32_t key, uint64_t *value)
{
    const struct thread_view *view = data;
    struct program *program = view->program;
    struct thread_db_field blocks;
    uint32_t size_below = 0; /* struct pthread may end at the thread pointer */

    if (!view->thread_pointer || key >= KEY_BLOCKS * KEYS_PER_BLOCK ||
        !read_symbol(program, "_thread_db_pthread_specific", &blocks, sizeof blocks))
        return false;
    if (program->machine->tls_control_block_size &&
        !read_symbol(program, "_thread_db_sizeof_pthread", &size_below, sizeof size_below))
        return false;

    uint64_t table = view->thread_pointer - size_below + blocks.offset;
    uint64_t block = program_word(program, table + key / KEYS_PER_BLOCK * sizeof block);
    uint64_t entry = block + (uint64_t)(key % KEYS_PER_BLOCK) * KEY_ENTRY_SIZE;

    *value = block ? program_word(program, entry + KEY_VALUE_OFFSET) : 0;
    return true;
}

static bool next_writable(void *data, uint64_t address, uint64_t *start, uint64_t *end)
{
    const struct program *program = ((const struct thread_view *)data)->program;

    VECTOR_FOR_EACH (mapping, &program->mappings) {
        struct address_range range = {MAX(mapping->start, address), mapping->end};

        if (mapping->is_writable && range.start < range.end &&
            program->source->next_used(program->source_data, &range)) {
            *start = range.start - range.start % PAGE_BYTES;
            *end = roundup(range.end, PAGE_BYTES);
            return true;
        }
    }
    return false;
}

void thread_view_init(struct thread_view *view, struct program *program, uint64_t thread_pointer)
{
    view->program = program;
    view->thread_pointer = thread_pointer;
    view->options = (struct sframe_coro_options){
        .size = sizeof view->options,
        .target = &view->target,
    };
    view->target = (struct sframe_coro_target){
        .size = sizeof view->target,
        .data = view,
        .machine = program->machine->number,
        .signature_mask = program->signature_mask,
        .read = read_memory,
        .find_module = find_module,
        .thread_pointer = read_thread_pointer,
        .thread_specific = read_thread_specific,
        /* A search by elimination must see all of memory. */
        .next_writable = program->is_truncated ? NULL : next_writable,
    };
}
