/* SPDX-License-Identifier: MIT */
/* Decodes a site: its rule, by the first method that has one, and its coroutine state. */
#include "libsframe-coro/native/site.h"

#include "libsframe-coro/formats/eh-frame.h"
#include "libsframe-coro/formats/sframe-section.h"
#include "libsframe-coro/memory/scratch.h"

static bool is_wanted(const struct space *space, const struct site *site, uint8_t method)
{
    return (site->flags & SITE_DETAILED) || (!site->method && (space->methods & method));
}

static void offer(const struct space *space, struct site *site, uint8_t method,
                  const struct frame_rule *rule)
{
    site->methods_available |= method;
    if (!site->method && (space->methods & method) && frame_rule_is_usable(rule)) {
        site->method = method;
        site->rule = *rule;
    }
}

OWN_FRAME static void try_sframe(const struct space *space, const struct module *module,
                                 uint64_t pc, struct site *site)
{
    struct sframe_section section;
    struct frame_rule rule;

    if (sfc_module_open_sframe(module, space->arch->machine, &section) &&
        sfc_sframe_find_rule(&section, pc - module->bias, &rule) == FORMAT_OK)
        offer(space, site, SFRAME_CORO_METHOD_SFRAME, &rule);
}

OWN_FRAME static void try_generated(const struct space *space, uint64_t pc, struct site *site)
{
    struct frame_rule rule;

    if (!space->target && sfc_self_find_generated_rule(pc, &rule)) {
        site->flags |= SITE_IN_CODE;
        offer(space, site, SFRAME_CORO_METHOD_JIT, &rule);
    }
}

void sfc_site_note_saved_registers(const struct arch *arch, const struct eh_row *row,
                                   struct site *site)
{
    /* A function that realigns its stack saves them below its frame pointer. */
    bool from_fp = row->rule.frame_pointer.kind == RULE_AT_REGISTER;

    if (from_fp)
        site->flags |= SITE_SAVED_FROM_FP;
    for (unsigned index = 0; index < arch->saved_count; index++) {
        struct value_rule rule = row->registers[arch->saved[index]];
        int32_t words = rule.offset / (int32_t)sizeof(uint64_t);
        bool fits = rule.offset % sizeof(uint64_t) == 0 && words == (int16_t)words;
        bool is_stored =
            from_fp ? rule.kind == RULE_AT_REGISTER && rule.dwarf_register == arch->fp_register
                    : rule.kind == RULE_AT_CFA;

        if (rule.kind == RULE_SAME) {
            site->kept |= 1U << index;
        } else if (is_stored && fits) {
            site->stored |= 1U << index;
            site->saved[index] = words;
        }
    }
}

OWN_FRAME static bool find_fde(const struct space *space, const struct module *module, uint64_t pc,
                               struct eh_fde *fde)
{
    struct eh_frame eh_frame = {
        .section = place_bytes(module->eh_frame),
        .index = place_bytes(module->eh_frame_index),
        .machine = space->arch->machine,
    };

    return module->eh_frame.size > 0 &&
           sfc_eh_find_fde(&eh_frame, pc - module->bias, fde) == FORMAT_OK;
}

struct eh_work {
    struct eh_fde fde;
    struct eh_row row;
};

_Static_assert(sizeof(struct eh_work) <= SCRATCH_SIZE, "it fits a scratch area");

static void try_eh_frame_in(struct eh_work *work, const struct space *space,
                            const struct module *module, uint64_t pc, struct site *site)
{
    if (!find_fde(space, module, pc, &work->fde) ||
        sfc_eh_find_row(&work->fde, pc - module->bias, &work->row) != FORMAT_OK)
        return;
    offer(space, site, SFRAME_CORO_METHOD_EH_FRAME, &work->row.rule);
    /* SFrame does not track these, so they come from here whichever table gave the rule. */
    if ((site->method & TABLE_METHODS) && (site->flags & SITE_DETAILED))
        sfc_site_note_saved_registers(space->arch, &work->row, site);
}

OWN_FRAME static void try_eh_frame_on_stack(const struct space *space, const struct module *module,
                                            uint64_t pc, struct site *site)
{
    struct eh_work work;

    try_eh_frame_in(&work, space, module, pc, site);
}

static void try_eh_frame(const struct space *space, const struct module *module, uint64_t pc,
                         struct site *site)
{
    struct eh_work *work = sfc_scratch_take();

    if (!work) {
        try_eh_frame_on_stack(space, module, pc, site);
        return;
    }
    try_eh_frame_in(work, space, module, pc, site);
    sfc_scratch_return(work);
}

static void find_state(const struct module *module, uint64_t address, struct site *site)
{
    const struct coro_range *range;
    const struct coro_state *state =
        sfc_coro_find_state(&module->coro, address - 1 - module->bias, &range);

    if (!state)
        return;

    if (state->anchor != CORO_NO_ANCHOR)
        site->flags |= SITE_ANCHOR;
    site->flags |= state->flags << SITE_STATE_SHIFT & SITE_STATE_FLAGS;
    if (state->phase == CORO_PHASE_NONE || state->phase > CORO_PHASE_RUNNING_IF_EVEN)
        return;
    site->phase = state->phase;
    if (coro_table_coroutine(&module->coro, range->coroutine))
        site->frame = state->frame;
}

uint64_t sfc_site_decode_resume(struct space *space, uint64_t address)
{
    const struct module *module = sfc_space_module(space, address - 1);
    const struct coro_range *range;

    if (!module || !module->coro.header ||
        !sfc_coro_find_state(&module->coro, address - 1 - module->bias, &range))
        return 0;

    const struct coro_coroutine *coroutine = coro_table_coroutine(&module->coro, range->coroutine);

    return coroutine ? module_coro_address(module, coroutine->resume) : 0;
}

/* The kernel's and musl's trampolines have no tables, or none that restore every register. */
static bool is_sigreturn(struct space *space, uint64_t address, const struct site *site)
{
    const struct arch *arch = space->arch;
    bool is_candidate =
        site->method ? site->rule.flags & RULE_SIGNAL_FRAME
                     : (site->flags & SITE_IN_CODE) || arch->sigreturn_may_be_outside_modules;

    return is_candidate && sfc_space_matches(space, address, arch->sigreturn, arch->sigreturn_size);
}

/* Some linkers give their PLT no table. It makes no frame, so the frame pointer would skip one. */
OWN_FRAME static void try_plt(struct space *space, uint64_t pc, struct site *site)
{
    const struct arch *arch = space->arch;
    uint64_t code[PLT_WINDOW / WORD_SIZE] = {0};
    unsigned offset = pc % PLT_ALIGNMENT;

    if (site->methods_available || !(site->flags & SITE_IN_CODE) || !arch->pushed_by_plt)
        return;
    for (unsigned word = 0; word < PLT_WINDOW / WORD_SIZE; word++)
        sfc_space_read_code(space, pc - offset + word * sizeof *code, sizeof *code, &code[word]);

    struct frame_rule rule = arch->entry_rule;
    int pushed = arch->pushed_by_plt((const uint8_t *)code, offset);

    if (pushed < 0)
        return;
    rule.cfa.offset += pushed;
    offer(space, site, SFRAME_CORO_METHOD_EH_FRAME, &rule);
    site->kept = site->method ? UINT16_MAX : 0;
}

void sfc_site_decode(struct space *space, uint64_t address, bool detailed, struct site *site)
{
    const struct arch *arch = space->arch;
    uint64_t pc = address - 1;
    const struct module *module = sfc_space_module(space, pc);

    *site = (struct site){.flags = detailed ? SITE_DETAILED : 0};
    if (module && module_holds_code(module, pc))
        site->flags |= SITE_IN_CODE;
    if (module && module->coro.header)
        find_state(module, address, site);

    if (module && is_wanted(space, site, SFRAME_CORO_METHOD_SFRAME))
        try_sframe(space, module, pc, site);
    if (is_wanted(space, site, SFRAME_CORO_METHOD_JIT))
        try_generated(space, pc, site);
    if (module && is_wanted(space, site, SFRAME_CORO_METHOD_EH_FRAME))
        try_eh_frame(space, module, pc, site);
    if (is_sigreturn(space, address, site))
        site->flags |= SITE_SIGRETURN;
    else
        try_plt(space, pc, site);
    offer(space, site, arch->methods & FRAME_POINTER_METHODS, &arch->frame_pointer_rule);
}

bool sfc_site_is_code(struct space *space, uint64_t address)
{
    const struct module *module = sfc_space_module(space, address - 1);
    struct frame_rule rule;

    return (module && module_holds_code(module, address - 1)) ||
           (!space->target && sfc_self_find_generated_rule(address - 1, &rule));
}

bool sfc_site_has_table(struct space *space, uint64_t address)
{
    struct site site;

    sfc_site_decode(space, address, false, &site);
    return site.method & ~FRAME_POINTER_METHODS;
}
