/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Merges stacks into a tree, then lays that out in order. Neither step recurses. */
#include "profile/writers/call-tree.h"

#include <string.h>

enum {
    ROOT = 0
};

struct branch {
    struct call_node node;
    uint32_t number;
    uint32_t parent;
    uint32_t last_child; /* these two are ROOT where there is none */
    uint32_t previous_sibling;
};

struct builder {
    const struct profile *profile;
    struct interned keys;
    VECTOR(struct branch) branches;
};

static uint32_t descend(struct builder *builder, uint32_t parent, uint32_t name, bool is_awaiter,
                        uint64_t periods)
{
    const uint32_t key[] = {parent, name, is_awaiter};
    uint32_t number = 1 + interned_index(&builder->keys, key, sizeof key);

    if (number == builder->branches.count) {
        struct call_node node = {
            .name = profile_text(builder->profile, name),
            .is_awaiter = is_awaiter,
            .depth = builder->branches.items[parent].node.depth + 1,
        };

        VECTOR_PUSH(&builder->branches,
                    (struct branch){.node = node, .number = number, .parent = parent});
    }
    builder->branches.items[number].node.total += periods;
    return number;
}

static void add_stack(struct builder *builder, const struct profile_stack *stack,
                      enum awaiter_treatment treatment)
{
    uint32_t branch = descend(builder, ROOT, stack->program, false, stack->periods);

    for (size_t i = stack->depth; i-- > 0;) {
        const struct profile_location *location =
            &builder->profile->locations.items[stack->locations[i]];
        bool is_awaiter = treatment == AWAITERS_APART && location->frame.is_awaiter;

        for (size_t j = location->calls.count; j-- > 0;) {
            uint32_t name = location->calls.items[j].function;

            branch = descend(builder, branch, name, is_awaiter, stack->periods);
        }
    }
    builder->branches.items[branch].node.self += stack->periods;
    builder->branches.items[ROOT].node.total += stack->periods;
}

static int compare_names(const void *left_item, const void *right_item)
{
    const struct call_node *left = &(*(struct branch *const *)left_item)->node;
    const struct call_node *right = &(*(struct branch *const *)right_item)->node;
    int order = strcmp(left->name, right->name);

    return order != 0 ? order : right->is_awaiter - left->is_awaiter;
}

static void link_siblings_by_name(struct builder *builder)
{
    VECTOR(struct branch *) sorted = {0};

    for (size_t i = ROOT + 1; i < builder->branches.count; i++)
        VECTOR_PUSH(&sorted, &builder->branches.items[i]);
    VECTOR_SORT(&sorted, compare_names);
    VECTOR_FOR_EACH (branch, &sorted) {
        struct branch *parent = &builder->branches.items[(*branch)->parent];

        (*branch)->previous_sibling = parent->last_child;
        parent->last_child = (*branch)->number;
    }
    VECTOR_FREE(&sorted);
}

/* A node's own time lies to the right of its children. */
static call_tree lay_out(struct branch *branches)
{
    call_tree tree = {0};
    VECTOR(uint32_t) pending = {0};

    VECTOR_PUSH(&pending, ROOT);
    while (pending.count > 0) {
        const struct branch *branch = &branches[pending.items[--pending.count]];
        uint64_t end = branch->node.start + branch->node.total - branch->node.self;

        VECTOR_PUSH(&tree, branch->node);
        for (uint32_t i = branch->last_child; i != ROOT; i = branches[i].previous_sibling) {
            end -= branches[i].node.total;
            branches[i].node.start = end;
            VECTOR_PUSH(&pending, i);
        }
    }
    VECTOR_FREE(&pending);
    return tree;
}

call_tree call_tree_new(const struct profile *profile, enum awaiter_treatment treatment)
{
    struct builder builder = {.profile = profile};

    VECTOR_PUSH(&builder.branches, (struct branch){.node.name = "all"});
    VECTOR_FOR_EACH (stack, &profile->stacks)
        add_stack(&builder, stack, treatment);
    link_siblings_by_name(&builder);

    call_tree tree = lay_out(builder.branches.items);

    VECTOR_FREE(&builder.branches);
    interned_free(&builder.keys);
    return tree;
}
