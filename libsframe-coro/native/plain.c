/* SPDX-License-Identifier: MIT */
/* Walks by cached words, one module's view after another. */
#include "libsframe-coro/native/plain.h"

#include "libsframe-coro/formats/sframe-section.h"

INLINE enum run_end run_in_view(struct position *position, const struct cache_view view,
                                uint64_t last, struct pc_list *list, bool has_list)
{
    struct plain_frame at = position_frame(position);
    loose_word *next = has_list ? list->next : NULL;
    loose_word *end = has_list ? list->end : NULL;
    uint64_t signature_mask = host_signature_mask();
    uint32_t depth = position->depth;
    enum run_end outcome = RUN_STOPPED;

    for (; !has_list || next < end; depth++) {
        uint64_t pc = at.pc;
        struct fact fact;

        if (__builtin_expect((!cache_view_is_permanent(&view) && !cache_view_holds(&view, pc)) ||
                                 !cache_find(&view, pc, CACHE_CALL, &fact),
                             false)) {
            outcome = RUN_UNCACHED;
            break;
        }

        const struct site *shape = fact_shape(fact);

        if (__builtin_expect(shape->flags & SITE_QUICK, true)) {
            if (!plain_step(&at, shape, fact.low, last, signature_mask))
                break;
            if (has_list)
                *next++ = pc;
        } else if (site_is_outermost(shape)) {
            if (has_list)
                *next++ = pc;
            outcome = RUN_OUTERMOST;
            break;
        } else if (!site_is_hidden(shape) || (has_list && list->stops_at_hidden) ||
                   !plain_step(&at, shape, fact.low, last, signature_mask)) {
            break;
        }
    }
    position_move(position, at, depth);
    if (has_list)
        list->next = next;
    return outcome;
}

OWN_FRAME static enum run_end run_in_unloadable(struct position *position, uint64_t last,
                                                struct pc_list *list)
{
    struct cache_view view;

    /* A return address of 0 is how a stack that has no table for its end marks it. */
    if (position->site == 0 && position->depth > 0)
        return RUN_OUTERMOST;
    if (!sfc_self_cache_view(position->site, &view) || cache_view_is_permanent(&view))
        return RUN_UNCACHED;
    return run_in_view(position, view, last, list, list != NULL);
}

enum run_end sfc_plain_run(struct position *position, struct stack_range stack,
                           struct pc_list *list)
{
    uint64_t last = stack_range_last(stack);
    enum run_end outcome;
    uint32_t depth;

    if (!stack_range_holds(stack, position->sp))
        return RUN_STOPPED;
    do {
        outcome = list ? run_in_view(position, CACHE_PERMANENT_VIEW, last, list, true)
                       : run_in_view(position, CACHE_PERMANENT_VIEW, last, NULL, false);
        depth = position->depth;
        if (outcome == RUN_UNCACHED)
            outcome = run_in_unloadable(position, last, list);
    } while (outcome == RUN_UNCACHED && position->depth != depth);
    return outcome;
}

void sfc_plain_run_with_registers(struct position *position, struct saved_registers *saved,
                                  const struct cache_view *view, uint64_t last, uint32_t depth)
{
    struct plain_frame at = position_frame(position);
    struct saved_registers own = *saved;
    uint32_t reached = position->depth;
    struct fact fact;

    for (; reached < depth; reached++) {
        if (!cache_find(&CACHE_PERMANENT_VIEW, at.pc, CACHE_CALL, &fact) &&
            !(cache_view_holds(view, at.pc) && cache_find(view, at.pc, CACHE_CALL, &fact)))
            break;

        const struct site *shape = fact_shape(fact);

        if (!(shape->flags & SITE_PLAIN) || !site_saves_from_cfa(shape) ||
            !plain_step(&at, shape, fact.low, last, host_signature_mask()))
            break;
        saved_registers_restore(&own, HOST_SAVED_COUNT, shape, at.sp);
    }
    position_move(position, at, reached);
    *saved = own;
}

static bool is_cached(const struct cache_view *view, uint64_t address)
{
    struct fact fact;

    return cache_find(view, address, CACHE_CALL, &fact);
}

bool sfc_plain_learn(struct space *space, struct plain_frame at, size_t count)
{
    struct sframe_section section;
    size_t learned = 0;

    if (!space_select_view(space, at.pc) || is_cached(&space->view, at.pc))
        return false;

    const struct module *module = sfc_space_module(space, at.pc - 1);

    if (!module || !sfc_module_open_sframe(module, HOST_ARCH.machine, &section))
        return false;

    const struct coro_table *coro = &module->coro;
    bool has_states = coro->header && coro_table_count(coro, CORO_PART_RANGES) > 0;

    do {
        uint64_t address = at.pc - 1 - module->bias;
        struct site site = {.method = SFRAME_CORO_METHOD_SFRAME, .flags = SITE_IN_CODE};

        if (!module_holds_code(module, at.pc - 1) ||
            (has_states && sfc_coro_find_state(coro, address, NULL)) ||
            sfc_sframe_find_rule(&section, address, &site.rule) != FORMAT_OK ||
            !frame_rule_is_usable(&site.rule) || (site.rule.flags & RULE_SIGNAL_FRAME) ||
            !sfc_site_remember(space, at.pc, 0, &site))
            break;
        learned++;
        if (!(site.flags & SITE_PLAIN) ||
            !plain_step(&at, &site, site_distance(&site), stack_range_last(space->stack),
                        space->signature_mask))
            break;
    } while (learned < count && !is_cached(&space->view, at.pc));
    return learned > 0;
}
