/* SPDX-License-Identifier: MIT */
/* Runs the steps of links, and checks that each awaiter is what its link says. */
#include "libsframe-coro/splice/chain.h"

enum {
    DESTROY_POINTER_OFFSET = sizeof(uint64_t),
    /* Objects that are not shown, in a row. */
    MAX_SILENT_HOPS = 64,
};

/* Returns COMPLETE where the step gives nothing. */
static enum sframe_coro_end run_step(struct space *space, const struct coro_step *step,
                                     uint64_t *pointer)
{
    uint64_t address = *pointer + step->offset;
    uint64_t value;

    switch (step->operation) {
    case CORO_STEP_ADD:
        *pointer = address;
        return SFRAME_CORO_END_NONE;
    case CORO_STEP_LOAD:
        if (!chain_read_word(space, address, pointer))
            return SFRAME_CORO_END_UNREADABLE;
        return *pointer <= step->value ? SFRAME_CORO_END_COMPLETE : SFRAME_CORO_END_NONE;
    case CORO_STEP_MASK:
        *pointer &= (uint64_t)(int64_t)step->offset;
        return *pointer == 0 ? SFRAME_CORO_END_COMPLETE : SFRAME_CORO_END_NONE;
    case CORO_STEP_REQUIRE:
    case CORO_STEP_REFUSE:
        if (step->size == 0 || step->size > sizeof value)
            return SFRAME_CORO_END_BAD_TABLE;
        if (!space_read_linked(space, address, step->size, 0, &value))
            return SFRAME_CORO_END_UNREADABLE;
        if ((value == step->value) != (step->operation == CORO_STEP_REQUIRE))
            return SFRAME_CORO_END_COMPLETE;
        return SFRAME_CORO_END_NONE;
    default:
        return SFRAME_CORO_END_BAD_TABLE;
    }
}

static enum sframe_coro_end run_steps(struct space *space, const struct coro_table *table,
                                      const struct coro_link *link, uint64_t *pointer)
{
    enum sframe_coro_end end = SFRAME_CORO_END_NONE;

    for (unsigned number = 0; number < link->step_count && !end; number++) {
        const struct coro_step *step = coro_table_step(table, link, number);

        end = step ? run_step(space, step, pointer) : SFRAME_CORO_END_BAD_TABLE;
    }
    return end;
}

void sfc_chain_follow(struct chain *chain, struct space *space, const struct module *module,
                      uint16_t link, uint64_t pointer)
{
    chain->end = SFRAME_CORO_END_COMPLETE;
    for (unsigned tried = 0; tried < CORO_MAX_ALTERNATIVES && link != CORO_NO_LINK; tried++) {
        const struct coro_link *way = coro_table_link(&module->coro, link);

        if (!way) {
            chain->end = SFRAME_CORO_END_BAD_TABLE;
            return;
        }
        chain->pointer = pointer;
        chain->owner = module->start;
        chain->link = link;
        chain->target = way->target;
        chain->end = run_steps(space, &module->coro, way, &chain->pointer);
        if (chain->end != SFRAME_CORO_END_COMPLETE)
            return;
        link = way->otherwise;
    }
}

void sfc_chain_leave(struct chain *chain, struct space *space, const struct module *module,
                     const struct coro_coroutine *coroutine, uint64_t frame)
{
    if (coroutine->link == CORO_NO_LINK && coroutine->link_source == CORO_SOURCE_NONE)
        chain->end = SFRAME_CORO_END_NO_LINK;
    else
        sfc_chain_follow(chain, space, module, coroutine->link, frame);
}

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

static enum sframe_coro_end end_at_unknown_frame(struct space *space, uint64_t frame,
                                                 uint64_t resume)
{
    uint64_t destroy;

    if (resume == 0)
        return SFRAME_CORO_END_FINISHED;
    /* Only noop_coroutine has one function for both. */
    if (chain_read_word(space, frame + DESTROY_POINTER_OFFSET, &destroy) && destroy == resume) {
        const struct module *module = sfc_space_module(space, resume);

        if (module && module_holds_code(module, resume))
            return SFRAME_CORO_END_COMPLETE;
    }
    return SFRAME_CORO_END_UNKNOWN_TARGET;
}

/* The visit functions return why the awaiter cannot be shown, and set chain->end for the next. */
static enum sframe_coro_end visit_coroutine(struct chain *chain, struct space *space,
                                            struct awaiter *awaiter)
{
    uint64_t frame = chain->pointer;
    uint64_t resume;
    uint64_t index = 0;

    if (!chain_read_word(space, frame, &resume))
        return SFRAME_CORO_END_UNREADABLE;

    const struct coro_coroutine *coroutine = sfc_chain_coroutine(space, resume);
    const struct module *module = &space->module;

    if (!coroutine)
        return end_at_unknown_frame(space, frame, resume);
    if (coroutine->index_size > sizeof index)
        return SFRAME_CORO_END_BAD_TABLE;

    /* The link first: an index that lies far off then shares a system call with the next frame. */
    sfc_chain_leave(chain, space, module, coroutine, frame);
    if (coroutine->index_size > 0 &&
        !space_read_linked(space, frame + coroutine->index_offset, coroutine->index_size,
                           chain->end ? 0 : chain->pointer, &index))
        return SFRAME_CORO_END_UNREADABLE;

    const struct coro_point *point = sfc_coro_find_point(&module->coro, coroutine, index);

    awaiter->pc = point ? module_coro_address(module, point->pc) : resume + 1;
    awaiter->has_line = point != NULL;
    awaiter->coroutine = frame;
    awaiter->entry = coroutine;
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
    sfc_chain_follow(chain, space, module, link->next, chain->pointer);
    if (chain->end == SFRAME_CORO_END_COMPLETE && (link->flags & CORO_LINK_SKIP_LAST_NODE))
        return SFRAME_CORO_END_COMPLETE;
    module = sfc_space_module(space, awaiter->pc - 1);
    if (!module || !module_holds_code(module, awaiter->pc - 1))
        return SFRAME_CORO_END_UNKNOWN_TARGET;
    awaiter->is_node = true;
    awaiter->has_line = true;
    return SFRAME_CORO_END_NONE;
}

static enum sframe_coro_end visit_object(struct chain *chain, struct space *space,
                                         struct awaiter *awaiter)
{
    uint64_t vtable;

    if (!chain_read_word(space, chain->pointer, &vtable))
        return SFRAME_CORO_END_UNREADABLE;

    const struct module *module = module_with_table(space, vtable);
    const struct coro_object *object =
        module ? sfc_coro_find_object(&module->coro, vtable - module->bias) : NULL;

    if (!object)
        return SFRAME_CORO_END_UNKNOWN_TARGET;
    if (object->pc != CORO_NO_ADDRESS)
        awaiter->pc = module_coro_address(module, object->pc);
    sfc_chain_follow(chain, space, module, object->link, chain->pointer);
    return SFRAME_CORO_END_NONE;
}

static enum sframe_coro_end visit(struct chain *chain, struct space *space, struct awaiter *awaiter)
{
    if (chain->pointer < SMALLEST_PAGE)
        return SFRAME_CORO_END_UNREADABLE;
    if (!chain_count(chain))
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
