/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Memory is searched for saved contexts, and each is traced. Most are stale. One counts only if
 * its trace ends where a fiber starts, on a stack that is allocated and that no thread is running
 * on, and if no later call has written over it. Of those left on one stack, the deepest is kept.
 */
#include "inspect/fibers/fibers.h"

#include <elf.h>
#include <libiberty/libiberty.h>

#include "inspect/fibers/contexts.h"
#include "inspect/heap/blocks.h"
#include "inspect/heap/references.h"

static const struct context_type *const types[] = {&ucontext_type, &jmp_buf_type, &fcontext_type};

enum {
    USED_BELOW_CONTEXT = 8192
};

struct candidate {
    struct fiber fiber;
    bool is_stale;
};

struct fiber_search {
    struct snapshot *snapshot;
    struct context_reader reader;
    address_list spotted[ARRAY_SIZE(types)];
    VECTOR(struct candidate) candidates;
};

void end_trace_at_fiber_start(struct program *program, struct trace *trace)
{
    VECTOR_FOR_EACH (frame, &trace->frames) {
        if (frame->kind != SFRAME_CORO_KIND_NATIVE || !is_fiber_start(program, frame->pc))
            continue;
        /* No call precedes this return address. */
        frame->marks |= SFRAME_CORO_MARK_EXACT_PC;
        trace->frames.count = frame - trace->frames.items + 1;
        trace->end = SFRAME_CORO_END_COMPLETE;
        trace->is_on_fiber = true;
    }
}

static struct context_reader open_reader(struct program *program)
{
    struct context_reader reader = {.program = program};

    if (program->modules.count > 0)
        reader.code = (struct address_range){program->modules.items[0].start,
                                             VECTOR_LAST(&program->modules)->end};
    for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
        if (types[i]->prepare)
            types[i]->prepare(&reader);
    }
    return reader;
}

static bool read_as(const struct context_reader *reader, const struct context_type *type,
                    uint64_t address, struct fiber *fiber)
{
    *fiber = (struct fiber){
        .context_type = type->name,
        .context = address,
        .registers.size = sizeof fiber->registers,
    };
    if (!type->read(reader, address, &fiber->registers))
        return false;

    const struct mapping *stack =
        program_mapping_at(reader->program, fiber->registers.value[SAVED_RSP]);
    const struct mapping *code = program_mapping_at(reader->program, fiber->registers.pc);

    return stack && stack->is_writable && code && !code->is_writable;
}

bool read_fiber_context(struct program *program, uint64_t address, struct fiber *fiber)
{
    struct context_reader reader = open_reader(program);
    bool found = false;

    /* Backward, since what looks like a ucontext_t is the least proof. */
    for (size_t i = ARRAY_SIZE(types); i > 0 && !found && program->machine->has_known_fibers; i--)
        found = read_as(&reader, types[i - 1], address, fiber);
    VECTOR_FREE(&reader.fcontext_layouts);
    return found;
}

static void spot_contexts(void *context, struct words words)
{
    struct fiber_search *search = context;

    for (size_t i = 0; i < ARRAY_SIZE(types); i++)
        types[i]->spot(&search->reader, words, &search->spotted[i]);
}

static uint64_t stack_base_of(const struct trace *trace)
{
    return trace->frames.count ? VECTOR_LAST(&trace->frames)->sp : 0;
}

/* A thread that runs a fiber has parked its own stack, with `main` on it as often as not. */
static const struct thread *thread_that_left(const struct snapshot *snapshot, uint64_t stack_base)
{
    const struct mapping *stack = program_mapping_at(snapshot->program, stack_base);

    VECTOR_FOR_EACH (traced, &snapshot->threads) {
        if (traced->trace.is_on_fiber && stack &&
            thread_own_stack(snapshot->program, traced->thread) == stack)
            return traced->thread;
    }
    return NULL;
}

static bool is_running(const struct snapshot *snapshot, uint64_t stack_base)
{
    VECTOR_FOR_EACH (traced, &snapshot->threads) {
        if (traced->trace.is_on_fiber && stack_base_of(&traced->trace) == stack_base)
            return true;
    }
    return false;
}

static bool trace_fiber(const struct snapshot *snapshot, struct fiber *fiber)
{
    struct thread_view view;

    thread_view_init(&view, snapshot->program, 0);
    trace_registers(&fiber->trace, &view, &fiber->registers);
    end_trace_at_fiber_start(snapshot->program, &fiber->trace);
    fiber->stack_base = stack_base_of(&fiber->trace);
    if (fiber->trace.is_on_fiber)
        return !is_running(snapshot, fiber->stack_base);

    const struct thread *home = thread_that_left(snapshot, fiber->stack_base);

    fiber->home_thread = home ? home->id : 0;
    return home && fiber->trace.end == SFRAME_CORO_END_COMPLETE;
}

/* A fiber cannot resume itself, and unwinding leaves many addresses below its stack pointer. */
static bool is_on_own_stack(const struct fiber *fiber, uint64_t address)
{
    return address + USED_BELOW_CONTEXT >= fiber->context && address < fiber->stack_base;
}

static void drop_unreferenced(struct fiber_search *search, size_t first)
{
    range_list targets = {0};

    for (size_t i = first; i < search->candidates.count; i++) {
        uint64_t context = search->candidates.items[i].fiber.context;

        VECTOR_PUSH(&targets, (struct address_range){context, context + 1});
        search->candidates.items[i].is_stale = true;
    }

    reference_list references = find_references(search->snapshot, &targets);

    VECTOR_FOR_EACH (reference, &references) {
        struct candidate *candidate = &search->candidates.items[first + reference->target];

        if (!is_on_own_stack(&candidate->fiber, reference->from))
            candidate->is_stale = false;
    }
    VECTOR_FREE(&references);
    VECTOR_FREE(&targets);
}

static bool may_be_parked(struct program *program, const struct context_type *type,
                          struct fiber *fiber)
{
    enum fiber_life life = type->life ? type->life(program, fiber) : FIBER_PARKED;

    fiber->is_confirmed = life == FIBER_PARKED;
    return life != FIBER_FINISHED;
}

static void add_candidates(struct fiber_search *search, const struct context_type *type,
                           const address_list *spotted)
{
    size_t first = search->candidates.count;

    VECTOR_FOR_EACH (address, spotted) {
        struct candidate candidate = {0};

        if (read_as(&search->reader, type, *address, &candidate.fiber) &&
            trace_fiber(search->snapshot, &candidate.fiber) &&
            may_be_parked(search->reader.program, type, &candidate.fiber) &&
            !is_overwritten(&search->reader, &candidate.fiber))
            VECTOR_PUSH(&search->candidates, candidate);
        else
            VECTOR_FREE(&candidate.fiber.trace.frames);
    }
    if (type->needs_reference)
        drop_unreferenced(search, first);
}

static void drop_freed(struct fiber_search *search)
{
    block_queries queries = {0};

    VECTOR_FOR_EACH (candidate, &search->candidates) {
        VECTOR_PUSH(&queries, (struct block_query){.address = candidate->fiber.context});
        VECTOR_PUSH(&queries, (struct block_query){.address = candidate->fiber.stack_base - 1});
    }
    heap_classify(search->snapshot->program, &queries);
    VECTOR_FOR_EACH (candidate, &search->candidates) {
        candidate->is_stale |=
            VECTOR_FLOOR(&queries, candidate->fiber.context)->state == BLOCK_FREE ||
            VECTOR_FLOOR(&queries, candidate->fiber.stack_base - 1)->state == BLOCK_FREE;
    }
    VECTOR_FREE(&queries);
}

/* By stack, the deepest first: a shallower context is where an error would jump to. */
static int compare_candidates(const void *left_item, const void *right_item)
{
    const struct candidate *left = left_item;
    const struct candidate *right = right_item;
    int order = vector_compare_keys(&left->fiber.stack_base, &right->fiber.stack_base);

    if (order == 0)
        order = vector_compare_keys(&left->fiber.registers.value[SAVED_RSP],
                                    &right->fiber.registers.value[SAVED_RSP]);
    return order ? order : vector_compare_keys(&left->fiber.context, &right->fiber.context);
}

static void keep_deepest(struct fiber_search *search)
{
    struct snapshot *snapshot = search->snapshot;
    uint64_t taken = 0;

    VECTOR_SORT(&search->candidates, compare_candidates);
    VECTOR_FOR_EACH (candidate, &search->candidates) {
        if (candidate->is_stale || candidate->fiber.stack_base == taken) {
            VECTOR_FREE(&candidate->fiber.trace.frames);
            continue;
        }
        taken = candidate->fiber.stack_base;
        VECTOR_PUSH(&snapshot->fibers, candidate->fiber);
    }
}

void find_fibers(struct snapshot *snapshot)
{
    if (!snapshot->program->machine->has_known_fibers) {
        if (snapshot->parts & SNAPSHOT_FIBERS)
            program_warn(snapshot->program, "fibers can be found on x86-64 only");
        return;
    }

    struct fiber_search search = {.snapshot = snapshot, .reader = open_reader(snapshot->program)};

    scan_live_memory(snapshot, spot_contexts, &search);
    for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
        add_candidates(&search, types[i], &search.spotted[i]);
        VECTOR_FREE(&search.spotted[i]);
    }
    drop_freed(&search);
    keep_deepest(&search);
    VECTOR_FREE(&search.candidates);
    VECTOR_FREE(&search.reader.fcontext_layouts);
}
