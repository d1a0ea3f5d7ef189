/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Memory is searched for saved contexts, and each is traced. Most are stale. One counts only if
 * its trace ends where a fiber starts, on a stack that is allocated and that no thread is running
 * on, and if no later call has written over it. Of those left on one stack, the deepest is kept.
 */
#include "inspect/fibers/fibers.h"

#include <libiberty/libiberty.h>
#include <sys/param.h>

#include "inspect/fibers/contexts.h"
#include "inspect/heap/blocks.h"
#include "inspect/heap/references.h"

enum {
    USED_BELOW_CONTEXT = 8192,
    LARGEST_HOLDER = 4096, /* an object on a fiber's stack that keeps the fiber's context */
    ENTRY_FRAME_COUNT = 2, /* a fiber's entry function, and make_fcontext */
};

struct candidate {
    struct fiber fiber;
    uint64_t stack_pointer;
    bool is_stale;
};

struct fiber_search {
    struct snapshot *snapshot;
    struct context_reader reader;
    address_list spotted[CONTEXT_TYPE_COUNT];
    VECTOR(struct candidate) candidates;
};

/* NULL for a machine whose contexts are not known. */
static const struct fiber_machine *fiber_machine_of(const struct program *program)
{
    static const struct fiber_machine *const known[] = {&x86_64_fibers, &aarch64_fibers};

    for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
        if (known[i]->number == program->machine->number)
            return known[i];
    }
    return NULL;
}

static uint64_t stack_pointer_of(const struct fiber *fiber, const struct program *program)
{
    return fiber->registers.value[program->machine->stack_pointer];
}

void end_trace_at_fiber_start(struct program *program, struct trace *trace)
{
    const struct fiber_machine *machine = fiber_machine_of(program);

    VECTOR_FOR_EACH (frame, &trace->frames) {
        if (!machine || frame->kind != SFRAME_CORO_KIND_NATIVE ||
            !machine->is_fiber_start(program, frame->pc))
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
    struct context_reader reader = {.program = program, .machine = fiber_machine_of(program)};

    if (program->modules.count > 0)
        reader.code = (struct address_range){program->modules.items[0].start,
                                             VECTOR_LAST(&program->modules)->end};
    for (size_t i = 0; reader.machine && i < CONTEXT_TYPE_COUNT; i++) {
        if (reader.machine->types[i]->prepare)
            reader.machine->types[i]->prepare(&reader);
    }
    return reader;
}

static bool read_as(const struct context_reader *reader, const struct context_type *type,
                    uint64_t address, struct fiber *fiber)
{
    *fiber = (struct fiber){
        .context_type = type->name,
        .context = address,
        .is_confirmed = true,
        .registers.size = sizeof fiber->registers,
    };
    if (!type->read(reader, address, &fiber->registers))
        return false;

    const struct mapping *stack =
        program_mapping_at(reader->program, stack_pointer_of(fiber, reader->program));
    const struct mapping *code = program_mapping_at(reader->program, fiber->registers.pc);

    return stack && stack->is_writable && code && !code->is_writable;
}

bool read_fiber_context(struct program *program, uint64_t address, struct fiber *fiber)
{
    struct context_reader reader = open_reader(program);
    bool found = false;

    for (size_t i = CONTEXT_TYPE_COUNT; i > 0 && !found && reader.machine; i--)
        found = read_as(&reader, reader.machine->types[i - 1], address, fiber);
    VECTOR_FREE(&reader.fcontext_layouts);
    return found;
}

static void spot_contexts(void *context, struct words words)
{
    struct fiber_search *search = context;

    for (size_t i = 0; i < CONTEXT_TYPE_COUNT; i++)
        search->reader.machine->types[i]->spot(&search->reader, words, &search->spotted[i]);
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

/* Part of a fiber's stack, which ends with a pointer to the fiber's context. */
struct holder {
    struct address_range range;
    struct candidate *candidate;
};

typedef VECTOR(struct holder) holder_list;

/* asio::spawn keeps the context in an object on the fiber's stack, and points at that object. */
static void keep_those_held(const struct snapshot *snapshot, holder_list *holders)
{
    range_list targets = {0};

    if (!holders->items)
        return;
    VECTOR_SORT_BY_KEY(holders);
    VECTOR_FOR_EACH (holder, holders)
        VECTOR_PUSH(&targets, holder->range);

    reference_list references = find_references(snapshot, &targets);

    VECTOR_FOR_EACH (reference, &references) {
        struct candidate *candidate = holders->items[reference->target].candidate;

        if (!is_on_own_stack(&candidate->fiber, reference->from))
            candidate->is_stale = false;
    }
    VECTOR_FREE(&references);
    VECTOR_FREE(&targets);
}

static void drop_unreferenced(struct fiber_search *search, size_t first)
{
    range_list targets = {0};
    holder_list holders = {0};

    for (size_t i = first; i < search->candidates.count; i++) {
        uint64_t context = search->candidates.items[i].fiber.context;

        VECTOR_PUSH(&targets, (struct address_range){context, context + 1});
        search->candidates.items[i].is_stale = true;
    }

    reference_list references = find_references(search->snapshot, &targets);

    VECTOR_FOR_EACH (reference, &references) {
        struct candidate *candidate = &search->candidates.items[first + reference->target];
        struct address_range object = {
            MAX(candidate->stack_pointer, reference->from - LARGEST_HOLDER), reference->from + 1};

        if (!is_on_own_stack(&candidate->fiber, reference->from))
            candidate->is_stale = false;
        else if (reference->from >= candidate->stack_pointer)
            VECTOR_PUSH(&holders, (struct holder){object, candidate});
    }
    VECTOR_KEEP_IF(holder, &holders, holder->candidate->is_stale);
    keep_those_held(search->snapshot, &holders);
    VECTOR_FREE(&holders);
    VECTOR_FREE(&references);
    VECTOR_FREE(&targets);
}

/*
 * A fiber's entry function ends in ontop_fcontext, to have its stack released from another one.
 * That saves a context like any other, which a pool of stacks keeps. An inlined resume_with leaves
 * the same trace, but goes on to use the context that the switch returns.
 */
static bool has_finished(const struct context_reader *reader, struct fiber *fiber)
{
    const struct fiber_machine *machine = reader->machine;
    uint64_t pc = fiber->registers.pc;

    /* The switch was a tail call. */
    if (machine->is_fiber_start(reader->program, pc))
        return true;
    if (!fiber->trace.is_on_fiber || fiber->trace.frames.count > ENTRY_FRAME_COUNT ||
        !machine->is_ontop_switch(reader->program, call_target(reader->program, pc)))
        return false;
    fiber->is_confirmed = false;
    return machine->ignores_result(reader->program, pc);
}

static void add_candidates(struct fiber_search *search, const struct context_type *type,
                           const address_list *spotted)
{
    struct context_reader *reader = &search->reader;
    size_t first = search->candidates.count;

    VECTOR_FOR_EACH (address, spotted) {
        struct fiber fiber;

        if (read_as(reader, type, *address, &fiber) && trace_fiber(search->snapshot, &fiber) &&
            !(type->is_on_stack && has_finished(reader, &fiber)) && !is_overwritten(reader, &fiber))
            VECTOR_PUSH(
                &search->candidates,
                (struct candidate){fiber, stack_pointer_of(&fiber, reader->program), false});
        else
            VECTOR_FREE(&fiber.trace.frames);
    }
    if (type->is_on_stack)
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
        order = vector_compare_keys(&left->stack_pointer, &right->stack_pointer);
    return order ? order : vector_compare_keys(&left->fiber.context, &right->fiber.context);
}

/* A trace that meets a null return address looks complete too, but ends lower on the stack. */
static void drop_false_own_stacks(struct fiber_search *search)
{
    struct interned threads = {0};

    for (size_t i = search->candidates.count; i-- > 0;) {
        struct candidate *candidate = &search->candidates.items[i];
        const struct fiber *fiber = &candidate->fiber;

        if (!fiber->home_thread || candidate->is_stale)
            continue;

        uint64_t *highest = interned_record(&threads, &fiber->home_thread,
                                            sizeof fiber->home_thread, sizeof *highest);

        *highest = MAX(*highest, fiber->stack_base);
        candidate->is_stale = fiber->stack_base < *highest;
    }
    interned_free(&threads);
}

static void keep_deepest(struct fiber_search *search)
{
    struct snapshot *snapshot = search->snapshot;
    uint64_t taken = 0;

    VECTOR_SORT(&search->candidates, compare_candidates);
    drop_false_own_stacks(search);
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
    if (!fiber_machine_of(snapshot->program)) {
        if (snapshot->parts & SNAPSHOT_FIBERS)
            program_warn(snapshot->program, "fibers cannot be found in a 32-bit program");
        return;
    }

    struct fiber_search search = {.snapshot = snapshot, .reader = open_reader(snapshot->program)};

    scan_live_memory(snapshot, spot_contexts, &search);
    for (size_t i = 0; i < CONTEXT_TYPE_COUNT; i++) {
        add_candidates(&search, search.reader.machine->types[i], &search.spotted[i]);
        VECTOR_FREE(&search.spotted[i]);
    }
    drop_freed(&search);
    keep_deepest(&search);
    VECTOR_FREE(&search.candidates);
    VECTOR_FREE(&search.reader.fcontext_layouts);
}
