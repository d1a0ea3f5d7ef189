/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The reader's callbacks over a program. */
#include "inspect/trace.h"

#include <elf.h>

/* Beyond any real stack or chain; it bounds the memory that a damaged one can take. */
enum {
    MAX_FRAMES = 1 << 20
};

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
    found->file_size = 0;
    found->file = module->elf ? elf_rawfile(module->elf, &found->file_size) : NULL;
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
    uint32_t size_below = 0; /* on AArch64, struct pthread ends at the thread pointer */

    if (!view->thread_pointer || key >= KEY_BLOCKS * KEYS_PER_BLOCK ||
        !read_symbol(program, "_thread_db_pthread_specific", &blocks, sizeof blocks))
        return false;
    if (program->machine == EM_AARCH64 &&
        !read_symbol(program, "_thread_db_sizeof_pthread", &size_below, sizeof size_below))
        return false;

    uint64_t table = view->thread_pointer - size_below + blocks.offset;
    uint64_t block = program_word(program, table + key / KEYS_PER_BLOCK * sizeof block);
    uint64_t entry = block + (uint64_t)(key % KEYS_PER_BLOCK) * KEY_ENTRY_SIZE;

    *value = block ? program_word(program, entry + KEY_VALUE_OFFSET) : 0;
    return true;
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
        .machine = program->machine,
        .read = read_memory,
        .find_module = find_module,
        .thread_pointer = read_thread_pointer,
        .thread_specific = read_thread_specific,
    };
}

/* A handler returns to the first byte of the signal trampoline, which no call precedes. */
static void mark_signal_trampolines(struct trace *trace)
{
    struct sframe_coro_frame *frames = trace->frames.items;

    for (size_t i = 1; i < trace->frames.count; i++) {
        if (frames[i - 1].kind == SFRAME_CORO_KIND_NATIVE &&
            frames[i].kind != SFRAME_CORO_KIND_AWAITER)
            frames[i - 1].marks |= frames[i].marks & SFRAME_CORO_MARK_EXACT_PC;
    }
}

static void take_frames(struct trace *trace, struct sframe_coro_cursor *cursor)
{
    struct sframe_coro_frame frame = {.size = sizeof frame};

    trace->frames.count = 0;
    trace->is_on_fiber = false;
    while (trace->frames.count < MAX_FRAMES && sframe_coro_next(cursor, &frame))
        VECTOR_PUSH(&trace->frames, frame);
    trace->end =
        trace->frames.count < MAX_FRAMES ? sframe_coro_trace_end(cursor) : SFRAME_CORO_END_LIMIT;
}

void trace_registers(struct trace *trace, const struct thread_view *view,
                     const struct sframe_coro_registers *registers)
{
    struct sframe_coro_cursor cursor;

    sframe_coro_start_registers(&cursor, &view->options, registers);
    take_frames(trace, &cursor);
    mark_signal_trampolines(trace);
}

void trace_task(struct trace *trace, const struct thread_view *view, uint64_t coroutine)
{
    struct sframe_coro_cursor cursor;

    sframe_coro_start_task(&cursor, &view->options, coroutine);
    take_frames(trace, &cursor);
}

uint64_t frame_lookup_address(const struct sframe_coro_frame *frame)
{
    return frame->marks & SFRAME_CORO_MARK_EXACT_PC ? frame->pc : frame->pc - 1;
}

struct source_place frame_place(const struct program *program,
                                const struct sframe_coro_frame *frame)
{
    static const struct source_call unknown;
    uint64_t address = frame_lookup_address(frame);
    const struct module *module = program_module_at(program, address);

    if (!module)
        return (struct source_place){1, &unknown};

    struct source_place place = object_file_lookup(module->file, address - module->bias);

    /* A suspended coroutine is in no call, whatever was inlined at the PC that stands for it. */
    if (frame->kind == SFRAME_CORO_KIND_AWAITER && frame->coroutine)
        return (struct source_place){1, &place.calls[place.count - 1]};
    return place;
}
