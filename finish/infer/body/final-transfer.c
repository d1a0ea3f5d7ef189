/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Every path through the final suspend is run, from just before the store that marks the coroutine
 * as finished. A path that calls or jumps to *handle with `handle` as its argument resumes that
 * handle, and the loads that fetched it from the frame are the link. Paths that resume something
 * from elsewhere, such as noop_coroutine, say nothing. Two different links cancel each other.
 * A handle that is taken off a queue is whoever runs next, and no awaiter.
 */
#include "finish/infer/body/final-transfer.h"

#include "finish/flow/callee.h"

enum {
    /* How much a callee may write, given the address of an awaiter in the frame. */
    MAX_AWAITER_SIZE = 64,
};

struct findings {
    const struct graph *graph;
    struct coroutine *coroutine;
    bool has_finished;
    bool has_link;
    bool is_ambiguous;
    bool frame_escapes;
    int64_t exposed_offset; /* the last address in the frame that unseen code was given, or 0 */
    VECTOR(struct value) cursors; /* addresses of words that it advances, as in head = head->next */
};

static bool add_steps(const struct interned *terms, struct value value, struct link *link)
{
    const struct term *term = value_term(terms, value);
    struct coro_step step = {.operation = CORO_STEP_LOAD};

    if (term) {
        if (term->kind == TERM_AND && term->constant < 0 && term->constant >= INT32_MIN)
            step = (struct coro_step){.operation = CORO_STEP_MASK, .offset = term->constant};
        else if (term->kind != TERM_LOAD || term->constant != WORD_SIZE)
            return false;
        if (!add_steps(terms, term_operand(term), link) || !link_append(link, step))
            return false;
    }
    return value.offset == (int32_t)value.offset &&
           link_append(link,
                       (struct coro_step){.operation = CORO_STEP_ADD, .offset = value.offset});
}

/* A field that the coroutine fills itself is a temporary: it holds nothing while that runs. */
static bool is_temporary(const struct findings *findings, int64_t offset)
{
    if (findings->exposed_offset > FRAME_HEADER_SIZE && offset >= findings->exposed_offset &&
        offset < findings->exposed_offset + MAX_AWAITER_SIZE)
        return true;
    VECTOR_FOR_EACH (node, &findings->graph->nodes) {
        const struct cell *store = &node->frame_store;

        if (node->is_reached && store->size == WORD_SIZE && store->address.offset == offset &&
            store->value.term != TERM_ZERO)
            return true;
    }
    return false;
}

static bool is_dequeued(const struct findings *findings, struct value handle)
{
    VECTOR_FOR_EACH (cursor, &findings->cursors) {
        if (value_is_fetched_through(&findings->graph->world->terms, handle, *cursor))
            return true;
    }
    return false;
}

static void note_resumed(struct findings *findings, struct value handle)
{
    const struct interned *terms = &findings->graph->world->terms;
    struct coroutine *coroutine = findings->coroutine;
    uint32_t root = value_root(terms, handle);
    struct link link = EMPTY_LINK;

    if (root == TERM_ZERO)
        return;
    if (root != TERM_FRAME) {
        findings->frame_escapes = true;
        return;
    }
    if (!add_steps(terms, handle, &link) || link.steps[0].operation != CORO_STEP_LOAD ||
        is_temporary(findings, link.steps[0].offset) || is_dequeued(findings, handle) ||
        (findings->has_link && !link_equal(&link, &coroutine->code_link))) {
        findings->is_ambiguous = true;
        return;
    }
    coroutine->code_link = link;
    findings->has_link = true;
}

/* Notes a value that goes where we cannot follow it. */
static void note_passed_on(struct findings *findings, struct value value)
{
    const struct term *load = value_frame_load(&findings->graph->world->terms, value);

    findings->frame_escapes |= value.term == TERM_FRAME;
    if (load)
        VECTOR_PUSH(&findings->coroutine->final_reads, load->operand_offset);
}

/* Whether a call with the frame as its argument is to operator delete, or is handle.destroy(). */
static bool frees_argument(struct world *world, const struct coroutine *coroutine,
                           struct value target)
{
    struct value slot;

    if (value_is_word_at(&world->terms, target, &slot) && slot.term == TERM_FRAME)
        return slot.offset == WORD_SIZE;
    return value_equal(target, value_constant(coroutine->destroy)) ||
           callee_frees(callee_of(world, target).name);
}

static bool observe(struct explorer *explorer, struct path *path,
                    const struct instruction *instruction, const struct effects *effects)
{
    const struct world *world = explorer->world;
    struct findings *findings = explorer->context;
    struct value argument = path->state.registers[world->machine->first_argument];
    struct value handle;

    for (const struct cell *store = effects->stores; store < effects->stores + effects->store_count;
         store++) {
        if (store->address.term == TERM_FRAME)
            path->is_marked |= cell_marks_finished(store);
        else if (path->is_marked && !value_is_on_stack(&world->terms, store->address))
            note_passed_on(findings, store->value);
        if (store->address.term != TERM_FRAME &&
            value_is_fetched_through(&world->terms, store->value, store->address))
            VECTOR_PUSH(&findings->cursors, store->address);
    }
    if (!path->is_marked)
        return path->outer_steps <= LEAD_IN;
    findings->has_finished = true;
    if (instruction->control != CONTROL_NEXT &&
        value_equal(argument, (struct value){TERM_FRAME, 0}) &&
        frees_argument(explorer->world, findings->coroutine, effects->target))
        findings->coroutine->frees_itself = true;
    if (instruction->control == CONTROL_NEXT ||
        !value_is_word_at(&world->terms, effects->target, &handle) ||
        !value_equal(handle, argument))
        return true;
    note_resumed(findings, handle);
    return false;
}

static bool observe_opaque_call(struct explorer *explorer, struct path *path)
{
    const struct machine *machine = explorer->world->machine;
    struct findings *findings = explorer->context;
    struct value first = path->state.registers[machine->first_argument];

    if (!path->is_marked && first.term == TERM_FRAME)
        findings->exposed_offset = first.offset;
    for (unsigned number = 0; path->is_marked && number < machine->register_count; number++) {
        if (machine->argument_registers >> number & 1)
            note_passed_on(findings, path->state.registers[number]);
    }
    return true;
}

static bool frees_its_frame(const struct graph *graph)
{
    VECTOR_FOR_EACH (node, &graph->nodes) {
        if (node->is_reached && (node_is_call(node) || node->leaves) && node->callee &&
            callee_frees(node->callee) &&
            value_equal(node->first_argument, (struct value){TERM_FRAME, 0}))
            return true;
    }
    return false;
}

static struct explorer explore_endings(const struct suspend_paths *paths, struct findings *findings,
                                       bool enters_only_if_marked)
{
    const struct graph *graph = findings->graph;
    struct explorer explorer = suspend_paths_explorer(paths);

    explorer.enters_only_if_marked = enters_only_if_marked;
    explorer.observe = observe;
    explorer.observe_opaque_call = observe_opaque_call;
    explorer.context = findings;
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        if (graph->nodes.items[i].is_reached && node_marks_finished(&graph->nodes.items[i]))
            suspend_paths_explore(paths, &explorer, i, THROUGH_CALLS);
    }
    return explorer;
}

void final_transfer_find(const struct suspend_paths *paths, struct coroutine *coroutine)
{
    const struct graph *graph = &paths->flow->graph;
    struct findings findings = {.graph = graph, .coroutine = coroutine};
    struct explorer explorer = explore_endings(paths, &findings, false);

    /* The coroutine's last call may have used up the steps. */
    if (explorer.steps_left == 0 && !findings.has_link)
        explorer = explore_endings(paths, &findings, true);

    /* Where the final suspend never suspends, clang does not mark the frame. */
    if (!findings.has_finished && coroutine->compiler == COMPILER_CLANG)
        coroutine->frees_itself = frees_its_frame(graph);
    if (findings.is_ambiguous)
        coroutine->final_transfer = FINAL_TRANSFER_UNKNOWN;
    else if (findings.has_link)
        coroutine->final_transfer = FINAL_TRANSFER_RESUMES;
    else if (findings.has_finished && !findings.frame_escapes && !explorer.is_incomplete)
        coroutine->final_transfer = FINAL_TRANSFER_NONE;
    VECTOR_FREE(&findings.cursors);
}
