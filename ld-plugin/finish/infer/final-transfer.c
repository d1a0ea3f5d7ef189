/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Every path through the final suspend is run, from just before the store that marks the coroutine
 * as finished. A path that calls or jumps to *handle with `handle` as its argument resumes that
 * handle, and the loads that fetched it from the frame are the link. Paths that resume something
 * from elsewhere, such as noop_coroutine, say nothing. Two different links cancel each other.
 */
#include "ld-plugin/finish/infer/final-transfer.h"

#include "ld-plugin/finish/infer/path.h"

enum {
    /* In instructions. Unoptimised clang calls final_suspend and await_ready before the store. */
    LEAD_IN = 32,
    MAX_STEPS = 6000,
    MAX_START_STEPS = 400,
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
        is_temporary(findings, link.steps[0].offset) ||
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

static bool observe(struct explorer *explorer, struct path *path,
                    const struct instruction *instruction, const struct effects *effects)
{
    const struct world *world = explorer->world;
    struct findings *findings = explorer->context;
    struct value argument = path->machine.registers[world->architecture->first_argument];
    struct value handle;

    for (const struct cell *store = effects->stores; store < effects->stores + effects->store_count;
         store++) {
        if (store->address.term == TERM_FRAME)
            path->is_marked |= cell_marks_finished(store);
        else if (path->is_marked && !value_is_on_stack(&world->terms, store->address))
            note_passed_on(findings, store->value);
    }
    if (!path->is_marked)
        return path->outer_steps <= LEAD_IN;
    findings->has_finished = true;
    if (instruction->control == CONTROL_NEXT ||
        !value_is_word_at(&world->terms, effects->target, &handle) ||
        !value_equal(handle, argument))
        return true;
    note_resumed(findings, handle);
    return false;
}

static bool observe_opaque_call(struct explorer *explorer, struct path *path)
{
    const struct architecture *architecture = explorer->world->architecture;
    struct findings *findings = explorer->context;
    struct value first = path->machine.registers[architecture->first_argument];

    if (!path->is_marked && first.term == TERM_FRAME)
        findings->exposed_offset = first.offset;
    for (unsigned number = 0; path->is_marked && number < architecture->register_count; number++) {
        if (architecture->argument_registers >> number & 1)
            note_passed_on(findings, path->machine.registers[number]);
    }
    return true;
}

static bool observe_start(struct explorer *explorer, struct path *path,
                          const struct instruction *instruction, const struct effects *effects)
{
    const struct cell *store = &effects->stores[0];

    (void)path;
    (void)instruction;
    if (effects->store_count > 0 && store->address.term == TERM_FRAME &&
        value_equal(store->value, (struct value){TERM_FRAME, 0})) {
        *(struct cell *)explorer->context = *store;
        explorer->steps_left = 0;
    }
    return true;
}

static bool end_path(struct explorer *explorer, struct path *path)
{
    (void)explorer;
    (void)path;
    return false;
}

/* GCC 12 keeps a handle to the frame in the frame, and passes that to await_suspend. */
static struct cell find_own_handle(const struct flow *flow, const struct dispatch *dispatch)
{
    uint32_t start = dispatch_target(&flow->graph, dispatch, 0);
    struct cell own = {0};
    struct path path = {0};
    struct explorer explorer = {
        .world = flow->graph.world,
        .next_site = flow_unused_site(flow),
        .steps_left = MAX_START_STEPS,
        .observe = observe_start,
        .observe_opaque_call = end_path,
        .context = &own,
    };

    if (start != NO_NODE) {
        flow_state_leading_to(flow, start, 0, &path.machine);
        path.address = flow->graph.nodes.items[start].instruction.address;
        explore(&explorer, &path);
    }
    return own;
}

void final_transfer_find(const struct flow *flow, const struct dispatch *dispatch,
                         struct coroutine *coroutine)
{
    const struct graph *graph = &flow->graph;
    bool is_gcc = coroutine->compiler == COMPILER_GCC;
    struct cell own_handle = is_gcc ? find_own_handle(flow, dispatch) : (struct cell){0};
    struct findings findings = {.graph = graph, .coroutine = coroutine};
    struct explorer explorer = {
        .world = graph->world,
        .next_site = flow_unused_site(flow),
        .steps_left = MAX_STEPS,
        .observe = observe,
        .observe_opaque_call = observe_opaque_call,
        .context = &findings,
    };

    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        const struct node *node = &graph->nodes.items[i];

        if (!node->is_reached || !node_marks_finished(node))
            continue;

        struct path path = {0};
        uint32_t start = flow_state_leading_to(flow, i, LEAD_IN - 1, &path.machine);

        path.address = graph->nodes.items[start].instruction.address;
        if (own_handle.size > 0 && path.machine.cell_count < MAX_CELLS)
            path.machine.cells[path.machine.cell_count++] = own_handle;
        explore(&explorer, &path);
    }

    if (findings.is_ambiguous)
        coroutine->final_transfer = FINAL_TRANSFER_UNKNOWN;
    else if (findings.has_link)
        coroutine->final_transfer = FINAL_TRANSFER_RESUMES;
    else if (findings.has_finished && !findings.frame_escapes && !explorer.is_incomplete)
        coroutine->final_transfer = FINAL_TRANSFER_NONE;
}
