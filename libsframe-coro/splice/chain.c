/* SPDX-License-Identifier: MIT */
/* Runs the steps of links, and checks that each awaiter is what its link says. */
#include "libsframe-coro/splice/chain.h"

#include "libsframe-coro/splice/link-step.h"

enum {
    DESTROY_POINTER_OFFSET = sizeof(uint64_t),
};

static const struct module *module_with_table(struct space *space, uint64_t address)
{
    const struct module *module = sfc_space_module(space, address);

    return module && module->coro.header ? module : NULL;
}

const struct coro_coroutine *sfc_chain_coroutine(struct space *space, uint64_t resume)
{
    const struct module *module = module_with_table(space, resume);

    return module ? sfc_coro_find_coroutine(&module->coro, resume - module->bias) : NULL;
}

/* Only noop_coroutine has one function both to resume and to destroy it. */
static bool is_noop(struct space *space, uint64_t frame, uint64_t resume)
{
    const struct module *module = sfc_space_module(space, resume);
    uint64_t destroy;

    return module && module_holds_code(module, resume) &&
           chain_read_word(space, frame + DESTROY_POINTER_OFFSET, &destroy) && destroy == resume;
}

/* Finds a frame's entry, in the table of space->module. Returns COMPLETE for noop_coroutine. */
static enum sframe_coro_end identify(struct space *space, uint64_t frame,
                                     const struct coro_coroutine **coroutine)
{
    uint64_t resume;

    if (!chain_read_word(space, frame, &resume))
        return SFRAME_CORO_END_UNREADABLE;
    if (resume == 0)
        return SFRAME_CORO_END_FINISHED;
    *coroutine = sfc_chain_coroutine(space, resume);
    if (!*coroutine)
        return is_noop(space, frame, resume) ? SFRAME_CORO_END_COMPLETE
                                             : SFRAME_CORO_END_UNKNOWN_TARGET;
    return (*coroutine)->index_size > sizeof(uint64_t) ? SFRAME_CORO_END_BAD_TABLE
                                                       : SFRAME_CORO_END_NONE;
}

/* Finds an object's entry, in the table of space->module. */
static enum sframe_coro_end identify_object(struct space *space, uint64_t pointer,
                                            const struct coro_object **object)
{
    uint64_t vtable;

    if (!chain_read_word(space, pointer, &vtable))
        return SFRAME_CORO_END_UNREADABLE;

    const struct module *module = module_with_table(space, vtable);

    *object = module ? sfc_coro_find_object(&module->coro, vtable - module->bias) : NULL;
    return *object ? SFRAME_CORO_END_NONE : SFRAME_CORO_END_UNKNOWN_TARGET;
}

/* Returns false if the index is unreadable. `next` is as for sfc_snapshot_read. */
static bool find_point(struct space *space, const struct coro_coroutine *coroutine, uint64_t frame,
                       uint64_t next, const struct coro_point **point)
{
    uint64_t index = 0;

    if (coroutine->index_size > 0 && !space_read_linked(space, frame + coroutine->index_offset,
                                                        coroutine->index_size, next, &index))
        return false;
    *point = sfc_coro_find_point(&space->module.coro, coroutine, index);
    return true;
}

/* The next four return COMPLETE where a link gives nothing, and NO_LINK where it is in doubt. */
OWN_FRAME static enum sframe_coro_end check_awaiter(struct space *space,
                                                    const struct coro_step *step, uint64_t frame)
{
    uint64_t owner = space->module.start;
    const struct coro_coroutine *coroutine;
    const struct coro_point *point;
    enum sframe_coro_end end = identify(space, frame, &coroutine);
    uint32_t wanted = link_wanted_waits(step, space->module.start == owner);
    bool is_found = !end && find_point(space, coroutine, frame, 0, &point);
    uint32_t waits = is_found ? coro_table_waits(&space->module.coro, point) : 0;

    if (!module_with_table(space, owner))
        return SFRAME_CORO_END_BAD_TABLE;
    return waits & wanted ? SFRAME_CORO_END_NONE
                          : link_end_at_failed_check(step, waits, end == SFRAME_CORO_END_COMPLETE);
}

OWN_FRAME static enum sframe_coro_end check_object(struct space *space, uint64_t pointer)
{
    uint64_t owner = space->module.start;
    const struct coro_object *object;
    enum sframe_coro_end end =
        link_end_at_object(identify_object(space, pointer, &object) ? NULL : object);

    return module_with_table(space, owner) ? end : SFRAME_CORO_END_BAD_TABLE;
}

static enum sframe_coro_end run_step(struct space *space, const struct coro_step *step,
                                     uint64_t first, uint64_t *pointer)
{
    unsigned size = link_step_read_size(step);
    uint64_t loaded = 0;

    if (size > 0 &&
        !space_read_linked(space, link_step_address(step, first, *pointer), size, 0, &loaded))
        return SFRAME_CORO_END_UNREADABLE;
    switch (link_step_apply(step, first, loaded, pointer)) {
    case STEP_GOES_ON:
        return SFRAME_CORO_END_NONE;
    case STEP_GIVES_NOTHING:
        return SFRAME_CORO_END_COMPLETE;
    case STEP_NEEDS_CHECK:
        return check_awaiter(space, step, *pointer);
    default:
        return SFRAME_CORO_END_BAD_TABLE;
    }
}

static enum sframe_coro_end run_steps(struct space *space, const struct coro_link *link,
                                      uint64_t first, struct chain *chain)
{
    enum sframe_coro_end end = SFRAME_CORO_END_NONE;
    uint64_t *pointer = &chain->pointer;

    *pointer = first;
    chain->child = 0;
    chain->loads = 0;
    for (unsigned number = 0; number < link->step_count && !end; number++) {
        const struct coro_step *step = coro_table_step(&space->module.coro, link, number);

        end = step ? run_step(space, step, first, pointer) : SFRAME_CORO_END_BAD_TABLE;
        chain->loads += step && step->operation == CORO_STEP_LOAD;
    }
    return !end && link_checks_object(link) ? check_object(space, *pointer)
                                            : link_end_after_steps(link, end);
}

void sfc_chain_follow(struct chain *chain, struct space *space, uint16_t link, uint64_t pointer)
{
    bool is_in_doubt = false;

    for (unsigned tried = 0; tried < CORO_MAX_ALTERNATIVES && link != CORO_NO_LINK; tried++) {
        const struct coro_link *way = coro_table_link(&space->module.coro, link);

        if (!way) {
            chain->end = SFRAME_CORO_END_BAD_TABLE;
            return;
        }
        chain->owner = space->module.start;
        chain->link = link;
        chain->target = way->target;
        chain->is_checked = way->flags & CORO_LINK_CHECKED;
        chain->end = run_steps(space, way, pointer, chain);
        if (!link_tries_otherwise(chain->end))
            return;
        is_in_doubt |= chain->end == SFRAME_CORO_END_NO_LINK;
        link = way->otherwise;
    }
    chain->end = is_in_doubt ? SFRAME_CORO_END_NO_LINK : SFRAME_CORO_END_COMPLETE;
}

void sfc_chain_leave(struct chain *chain, struct space *space,
                     const struct coro_coroutine *coroutine, uint64_t frame)
{
    if (coroutine->link == CORO_NO_LINK) {
        chain->end = link_end_if_absent(coroutine);
        return;
    }
    sfc_chain_follow(chain, space, coroutine->link, frame);
    chain->child = link_child(frame, chain->is_checked, chain->loads);
}

/* Whether a frame that waits at this point of space->module cannot be the child's awaiter. */
static bool slot_refuses(struct space *space, const struct coro_point *point, uint64_t frame,
                         uint64_t child)
{
    uint32_t slot = coro_table_child_slot(&space->module.coro, point);
    uint64_t word;

    return child != 0 && slot != CORO_SLOT_UNCHECKED &&
           (slot == CORO_SLOT_REFUSES || !chain_read_word(space, frame + slot, &word) ||
            !slot_points_at(word, child));
}

/* The visit functions return why the awaiter cannot be shown, and set chain->end for the next. */
static enum sframe_coro_end visit_coroutine(struct chain *chain, struct space *space,
                                            struct awaiter *awaiter)
{
    const struct module *module = &space->module;
    uint64_t frame = chain->pointer;
    uint64_t child = chain->child;
    bool is_checked = chain->is_checked;
    const struct coro_coroutine *coroutine;
    const struct coro_point *point;
    enum sframe_coro_end end = identify(space, frame, &coroutine);

    chain->is_at_noop = end == SFRAME_CORO_END_COMPLETE;
    if (end)
        return end;
    /* The link first: an index that lies far off then shares a system call with the next frame. */
    sfc_chain_leave(chain, space, coroutine, frame);
    if (chain->end == SFRAME_CORO_END_BAD_TABLE && !module->coro.header)
        return SFRAME_CORO_END_BAD_TABLE;
    if (!find_point(space, coroutine, frame, chain->end ? 0 : chain->pointer, &point))
        return SFRAME_CORO_END_UNREADABLE;

    enum awaiter_verdict verdict =
        is_checked ? link_judge_awaiter(coro_table_waits(&module->coro, point)) : AWAITER_IS_SHOWN;

    if (verdict != AWAITER_IS_SHOWN)
        return verdict == AWAITER_IS_PASSED ? SFRAME_CORO_END_NONE : SFRAME_CORO_END_NO_LINK;
    if (slot_refuses(space, point, frame, child))
        return SFRAME_CORO_END_NO_LINK;
    awaiter->pc = module_coro_address(module, point ? point->pc : coroutine->resume + 1);
    awaiter->coroutine = frame;
    awaiter->entry = coroutine;
    awaiter->point = point;
    return SFRAME_CORO_END_NONE;
}

static enum sframe_coro_end visit_node(struct chain *chain, struct space *space,
                                       struct awaiter *awaiter)
{
    const struct module *module = module_with_table(space, chain->owner);
    const struct coro_link *link = module ? coro_table_link(&module->coro, chain->link) : NULL;

    if (!link)
        return SFRAME_CORO_END_BAD_TABLE;
    if (!chain_read_word(space, chain->pointer + link->pc_offset, &awaiter->pc))
        return SFRAME_CORO_END_UNREADABLE;
    awaiter->pc &= ~space->signature_mask;
    if (awaiter->pc == 0)
        return SFRAME_CORO_END_COMPLETE;
    sfc_chain_follow(chain, space, link->next, chain->pointer);
    if (chain->end == SFRAME_CORO_END_COMPLETE && (link->flags & CORO_LINK_SKIP_LAST_NODE))
        return SFRAME_CORO_END_COMPLETE;
    module = sfc_space_module(space, awaiter->pc - 1);
    if (!module || !module_holds_code(module, awaiter->pc - 1))
        return SFRAME_CORO_END_UNKNOWN_TARGET;
    awaiter->is_node = true;
    return SFRAME_CORO_END_NONE;
}

static enum sframe_coro_end visit_object(struct chain *chain, struct space *space,
                                         struct awaiter *awaiter)
{
    const struct coro_object *object;
    enum sframe_coro_end end = identify_object(space, chain->pointer, &object);

    if (end)
        return end;
    if (object->pc != CORO_NO_ADDRESS)
        awaiter->pc = module_coro_address(&space->module, object->pc);
    sfc_chain_follow(chain, space, object->link, chain->pointer);
    return SFRAME_CORO_END_NONE;
}

static enum sframe_coro_end visit(struct chain *chain, struct space *space, struct awaiter *awaiter)
{
    if (chain->pointer < SMALLEST_PAGE)
        return SFRAME_CORO_END_UNREADABLE;
    if (chain->target != CORO_TARGET_COROUTINE && !chain_count(chain))
        return SFRAME_CORO_END_CYCLE;
    switch (chain->target) {
    case CORO_TARGET_COROUTINE:
        return visit_coroutine(chain, space, awaiter);
    case CORO_TARGET_NODE:
        return visit_node(chain, space, awaiter);
    case CORO_TARGET_OBJECT:
        return visit_object(chain, space, awaiter);
    default:
        return SFRAME_CORO_END_BAD_TABLE;
    }
}

bool sfc_chain_next(struct chain *chain, struct space *space, struct awaiter *awaiter)
{
    for (unsigned hops = 0; !chain->end; hops++) {
        *awaiter = (struct awaiter){0};

        enum sframe_coro_end end =
            hops < MAX_SILENT_HOPS ? visit(chain, space, awaiter) : SFRAME_CORO_END_CYCLE;

        if (end)
            chain->end = end;
        else if (awaiter->pc != 0)
            return true;
    }
    return false;
}
