/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Chains that share a coroutine are joined there. Each subtree then gets a number for its shape,
 * from its own place and the shapes below it. Nothing recurses, since a chain may be very deep.
 */
#include "inspect/tasks/tree.h"

#include "inspect/frame-calls.h"

struct node {
    const struct sframe_coro_frame *frame;
    uint64_t coroutine;
    struct task_state state;
    struct node *parent;
    struct node *first_child;
    struct node *next_sibling;
    uint64_t shape;
};

typedef VECTOR(struct node *) node_list;

/* An awaiter that is no coroutine has no address, and goes by its parent and its PC. */
struct node_key {
    uint64_t coroutine;
    const struct node *parent;
    uint64_t pc;
};

struct forest {
    struct interned nodes;
    node_list in_order; /* each parent before its children */
    struct node top;    /* the parent of the roots */
};

/* Frames from the innermost out. `coroutines`, if not NULL, replaces their addresses. */
struct chain {
    const struct sframe_coro_frame *frames;
    const uint64_t *coroutines;
    size_t count;
    struct task_state state;
};

static uint64_t coroutine_at(const struct chain *chain, size_t position)
{
    return chain->coroutines ? chain->coroutines[position] : chain->frames[position].coroutine;
}

static struct node *add_node(struct forest *forest, struct node *parent,
                             const struct sframe_coro_frame *frame, uint64_t coroutine)
{
    struct node_key key = {.coroutine = coroutine};

    if (!coroutine && parent != &forest->top)
        key = (struct node_key){0, parent, frame->pc};
    else if (!coroutine)
        key.pc = forest->in_order.count; /* nothing says that it is any other */

    struct node *node = interned_record(&forest->nodes, &key, sizeof key, sizeof *node);

    if (!node->frame) {
        *node =
            (struct node){frame, coroutine, .parent = parent, .next_sibling = parent->first_child};
        parent->first_child = node;
        VECTOR_PUSH(&forest->in_order, node);
    }
    return node;
}

static void add_chain(struct forest *forest, const struct chain *chain)
{
    struct node *parent = NULL;
    size_t new_count = 0;

    for (; new_count < chain->count; new_count++) {
        struct node_key key = {.coroutine = coroutine_at(chain, new_count)};

        parent = key.coroutine ? interned_find_record(&forest->nodes, &key, sizeof key) : NULL;
        if (parent)
            break;
    }
    for (size_t i = new_count; i-- > 0;) {
        struct node *node = add_node(forest, parent ? parent : &forest->top, &chain->frames[i],
                                     coroutine_at(chain, i));

        if (i == 0)
            node->state = chain->state;
        node->state.end = parent ? 0 : chain->state.end;
        parent = node;
    }
}

/* A stack has a chain wherever a coroutine runs on it, and where awaiters follow an anchor. */
static void add_running(struct forest *forest, const struct trace *trace, struct task_state state)
{
    const struct sframe_coro_frame *frames = trace->frames.items;

    for (size_t first = 0, end = 0; first < trace->frames.count; first = end) {
        end = first + 1;
        if (frames[first].kind == SFRAME_CORO_KIND_NATIVE)
            continue;
        while (end < trace->frames.count && frames[end].kind == SFRAME_CORO_KIND_AWAITER)
            end++;
        state.end = sframe_coro_end_is_loss(frames[end - 1].splice_end) ? frames[end - 1].splice_end
                                                                        : SFRAME_CORO_END_COMPLETE;
        add_chain(forest, &(struct chain){frames + first, NULL, end - first, state});
    }
}

static void add_group(struct forest *forest, const struct program *program,
                      const struct task_group *group)
{
    struct chain chain = {
        .frames = group->trace.frames.items,
        .count = group->trace.frames.count,
        .state.awaited = trace_awaited_operation(program, &group->trace),
        .state.end = group->trace.end,
        .state.is_unconfirmed = !group->is_confirmed,
    };

    for (size_t i = 0; i < group->coroutines.count; i++) {
        chain.coroutines = group->chains.items + i * chain.count;
        add_chain(forest, &chain);
    }
}

static void number_shapes(const struct forest *forest)
{
    struct interned shapes = {0};
    struct interned states = {0};
    VECTOR(uint64_t) key = {0};

    for (size_t i = forest->in_order.count; i-- > 0;) {
        struct node *node = forest->in_order.items[i];

        key.count = 0;
        for (const struct node *child = node->first_child; child; child = child->next_sibling)
            VECTOR_PUSH(&key, child->shape);
        VECTOR_SORT_BY_KEY(&key);
        VECTOR_PUSH(&key, node->frame->pc);
        VECTOR_PUSH(&key, interned_index(&states, &node->state, sizeof node->state));
        node->shape = interned_index(&shapes, key.items, key.count * sizeof *key.items);
    }
    VECTOR_FREE(&key);
    interned_free(&states);
    interned_free(&shapes);
}

/* Like nodes, whose branch is yet to be listed. */
struct pending {
    node_list nodes;
    struct branch branch;
};

typedef VECTOR(struct pending) pending_list;

/* The least numerous first, as the list is taken from its end. */
static int compare_pending(const void *left_item, const void *right_item)
{
    const struct pending *left = left_item;
    const struct pending *right = right_item;

    if (left->nodes.count != right->nodes.count)
        return left->nodes.count < right->nodes.count ? -1 : 1;
    if (left->branch.frame->pc != right->branch.frame->pc)
        return vector_compare_keys(&right->branch.frame->pc, &left->branch.frame->pc);
    return vector_compare_keys(&left->nodes.items[0]->shape, &right->nodes.items[0]->shape);
}

static int compare_nodes(const void *left, const void *right)
{
    return vector_compare_keys(&(*(struct node *const *)left)->coroutine,
                               &(*(struct node *const *)right)->coroutine);
}

/* The children keep the order of their parents, so that the first of each belong together. */
static void push_children(pending_list *stack, const node_list *parents, struct branch below)
{
    struct interned shapes = {0};
    node_list children = {0};
    size_t first = stack->count;

    VECTOR_FOR_EACH (parent, parents) {
        children.count = 0;
        for (struct node *child = (*parent)->first_child; child; child = child->next_sibling)
            VECTOR_PUSH(&children, child);
        VECTOR_SORT(&children, compare_nodes);
        VECTOR_FOR_EACH (child, &children) {
            size_t position = first + interned_index(&shapes, &(*child)->shape, sizeof(uint64_t));

            below.frame = (*child)->frame;
            below.state = (*child)->state;
            if (position == stack->count)
                VECTOR_PUSH(stack, (struct pending){.branch = below});
            VECTOR_PUSH(&stack->items[position].nodes, *child);
        }
    }
    for (size_t i = first; i < stack->count; i++)
        stack->items[i].branch.count = stack->items[i].nodes.count / parents->count;
    if (stack->count > first) {
        qsort(stack->items + first, stack->count - first, sizeof *stack->items, compare_pending);
        stack->items[first].branch.is_last = true;
    }
    VECTOR_FREE(&children);
    interned_free(&shapes);
}

static branch_list list_branches(struct node *top)
{
    branch_list branches = {0};
    pending_list stack = {0};

    push_children(&stack, &(node_list){&top, 1, 1}, (struct branch){0});
    while (stack.count > 0) {
        struct pending next = stack.items[--stack.count];

        VECTOR_FOR_EACH (node, &next.nodes)
            VECTOR_PUSH(&next.branch.coroutines, (*node)->coroutine);
        push_children(&stack, &next.nodes,
                      (struct branch){.depth = next.branch.depth + 1, .parent = branches.count});
        VECTOR_PUSH(&branches, next.branch);
        VECTOR_FREE(&next.nodes);
    }
    VECTOR_FREE(&stack);
    return branches;
}

branch_list task_tree(const struct snapshot *snapshot)
{
    struct forest forest = {0};

    VECTOR_FOR_EACH (traced, &snapshot->threads)
        add_running(&forest, &traced->trace, (struct task_state){.thread = traced->thread->id});
    VECTOR_FOR_EACH (fiber, &snapshot->fibers)
        add_running(&forest, &fiber->trace,
                    (struct task_state){.fiber = fiber - snapshot->fibers.items + 1});
    VECTOR_FOR_EACH (group, &snapshot->tasks)
        add_group(&forest, snapshot->program, group);
    number_shapes(&forest);

    branch_list branches = list_branches(&forest.top);

    VECTOR_FREE(&forest.in_order);
    interned_free(&forest.nodes);
    return branches;
}

void task_tree_free(branch_list *branches)
{
    VECTOR_FOR_EACH (branch, branches)
        VECTOR_FREE(&branch->coroutines);
    VECTOR_FREE(branches);
}
