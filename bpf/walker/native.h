/* SPDX-License-Identifier: MIT */
/* The first pass: from each native frame to its caller, as the reader's native/step.c goes. */
#ifndef BPF_WALKER_NATIVE_H
#define BPF_WALKER_NATIVE_H

#include "bpf/walker/anchor.h"

enum {
    SFC_ALL_REGISTERS = (1 << SFC_CFA) - 1,
    SFC_CALLEE_SAVED = 1 << SFC_RBX | 1 << SFC_R12 | 1 << SFC_R13 | 1 << SFC_R14 | 1 << SFC_R15,
    SFC_SCRATCH = SFC_ALL_REGISTERS & ~(SFC_CALLEE_SAVED | 1 << SFC_FP | 1 << SFC_SP),
    /* A caller lies above its callee, unless a signal or at least this much lies between them. */
    SFC_STACK_DISTANCE_MIN = 16 * 1024,
    SFC_GUESSED_FRAME_MAX = 1024 * 1024,
    SFC_CONTEXT_REGISTERS_OFFSET = 40, /* in ucontext_t */
};

/* The start of "mov $__NR_rt_sigreturn, %rax; syscall". */
#define SFC_SIGRETURN_CODE UINT64_C(0x0f0000000fc0c748)

/* Each leaves its result in walk->word. */
SFC_INLINE bool sfc_register(struct sfc_walk *walk, uint64_t number)
{
    if (number >= SFC_NOWHERE || !(walk->known >> number & 1))
        return false;
    walk->word = walk->registers[number];
    return !(walk->stored >> number & 1) || sfc_read_word(walk, walk->word);
}

SFC_INLINE enum sframe_coro_end sfc_evaluate(struct sfc_walk *walk, const struct sfc_place *place)
{
    if (!sfc_register(walk, place->base))
        return SFRAME_CORO_END_NO_RULE;
    walk->word += place->offset;
    if (!place->is_loaded)
        return SFRAME_CORO_END_NONE;
    if (!sfc_read_word(walk, walk->word))
        return SFRAME_CORO_END_UNREADABLE;
    walk->word += place->addend;
    return SFRAME_CORO_END_NONE;
}

/* A rule may count from a scratch register only where the frame was interrupted. */
SFC_INLINE enum sframe_coro_end sfc_apply(struct sfc_walk *walk, const struct sfc_place *place)
{
    if (!walk->is_exact && (SFC_SCRATCH >> place->base & 1))
        return SFRAME_CORO_END_NO_RULE;
    return sfc_evaluate(walk, place);
}

SFC_INLINE uint64_t sfc_locate(struct sfc_walk *walk, const struct sfc_place *place)
{
    return sfc_evaluate(walk, place) ? 0 : walk->word;
}

/* Takes the callee-saved registers to the caller. They are read only when they are asked for. */
SFC_GLOBAL int sfc_restore(struct sfc_walk *walk, const struct sfc_site *site)
{
    static const uint8_t saved[SFC_SAVED_COUNT] = {SFC_RBX, SFC_R12, SFC_R13, SFC_R14, SFC_R15};

    if (!walk || !site)
        return 0;

    uint64_t cfa = walk->registers[SFC_CFA];
    uint64_t sp = walk->registers[SFC_SP];
    const struct sfc_place *fp = &site->frame_pointer;
    uint64_t base = cfa;

    if (site->flags & SFC_SAVED_FROM_FP) {
        base = sfc_register(walk, SFC_FP) ? walk->word : 0;
        /* See has_popped_frame. */
        if (fp->base == SFC_FP && fp->is_loaded && walk->is_exact && !site->cfa.is_loaded &&
            base - sp >= cfa - sp)
            return 0;
    }
#pragma unroll
    for (unsigned index = 0; index < SFC_SAVED_COUNT; index++) {
        if (site->stored >> saved[index] & 1)
            walk->registers[saved[index]] = base + site->saved[index] * (int64_t)sizeof base;
    }
    if (!(site->kept >> SFC_FP & 1)) {
        bool is_known = sfc_register(walk, fp->base);

        walk->registers[SFC_FP] = walk->word + fp->offset;
        walk->known = (walk->known & ~(1U << SFC_FP)) | is_known << SFC_FP;
        walk->stored = (walk->stored & ~(1U << SFC_FP)) | fp->is_loaded << SFC_FP;
    }
    walk->known = (walk->known & (site->kept | ~SFC_CALLEE_SAVED)) | site->stored;
    walk->stored |= site->stored;
    return 0;
}

SFC_INLINE enum sframe_coro_end sfc_step_by_rule(struct sfc_walk *walk, const struct sfc_site *site)
{
    uint64_t cfa = walk->registers[SFC_CFA];
    uint64_t sp = walk->registers[SFC_SP];
    bool was_interrupted = site->flags & SFC_SIGNAL_FRAME;

    /* A frame that has made a call no longer has its own return address in a register. */
    if (!site->return_address.is_loaded && !walk->is_exact)
        return SFRAME_CORO_END_NO_RULE;

    enum sframe_coro_end end = sfc_apply(walk, &site->return_address);

    if (end)
        return end;
    walk->site = walk->word + was_interrupted;
    if (walk->site == 0)
        return SFRAME_CORO_END_COMPLETE;
    if (sp - cfa < SFC_STACK_DISTANCE_MIN && !was_interrupted && !(sp == cfa && walk->is_exact))
        return SFRAME_CORO_END_BAD_STACK;
    sfc_restore(walk, site);
    walk->registers[SFC_SP] = cfa;
    walk->is_exact = was_interrupted;
    return SFRAME_CORO_END_NONE;
}

SFC_GLOBAL int sfc_leave_signal(struct sfc_walk *walk)
{
    static const uint8_t in_context[SFC_CFA] = {
        SFC_R8,  SFC_R9,  SFC_R10, SFC_R11, SFC_R12, SFC_R13, SFC_R14, SFC_R15,
        SFC_RDI, SFC_RSI, SFC_FP,  SFC_RBX, SFC_RDX, SFC_RAX, SFC_RCX, SFC_SP,
    };

    if (!walk)
        return SFRAME_CORO_END_BAD_ARGUMENT;

    uint64_t first = walk->registers[SFC_SP] + SFC_CONTEXT_REGISTERS_OFFSET;

#pragma unroll
    for (unsigned index = 0; index < SFC_CFA; index++)
        walk->registers[in_context[index]] = first + index * sizeof first;
    walk->known = SFC_ALL_REGISTERS;
    walk->stored = SFC_ALL_REGISTERS & ~(1U << SFC_SP);
    if (!sfc_read_word(walk, walk->registers[SFC_SP]))
        return SFRAME_CORO_END_UNREADABLE;
    walk->registers[SFC_SP] = walk->word;
    if (!sfc_read_word(walk, first + SFC_CFA * sizeof first))
        return SFRAME_CORO_END_UNREADABLE;
    walk->site = walk->word + 1;
    walk->is_exact = true;
    return SFRAME_CORO_END_NONE;
}

/*
 * Generated code and Go keep a frame pointer. Among code that has rules, a function without one
 * is assembly that may not, so if it was interrupted the pointer could skip its caller.
 */
SFC_GLOBAL int sfc_step_without_rule(struct sfc_walk *walk)
{
    if (!walk)
        return SFRAME_CORO_END_BAD_ARGUMENT;

    const struct sfc_file *file = &sfc_module(walk)->file;
    const struct task_struct___sfc *task = sfc_task();

    /* The dynamic linker's entry point has no rule to say that it is the first frame. */
    if (walk->registers[SFC_SP] == BPF_CORE_READ(task, mm, start_stack))
        return SFRAME_CORO_END_COMPLETE;
    if (sfc_word_at(walk, walk->site - walk->is_exact) == SFC_SIGRETURN_CODE)
        return sfc_leave_signal(walk);
    if (file->number == SFRAME_CORO_BPF_NOT_LOADED || file->is_left_out ||
        (file->has_rules && walk->is_exact) || !sfc_register(walk, SFC_FP))
        return SFRAME_CORO_END_NO_RULE;

    uint64_t fp = walk->word;

    if (fp - walk->registers[SFC_SP] >= SFC_GUESSED_FRAME_MAX || fp % sizeof fp != 0)
        return SFRAME_CORO_END_NO_RULE;
    walk->site = sfc_word_at(walk, fp + sizeof fp);
    if (!sfc_select_code(walk, walk->site - 1))
        return SFRAME_CORO_END_NO_RULE;
    walk->registers[SFC_FP] = fp;
    walk->registers[SFC_SP] = fp + 2 * sizeof fp;
    walk->known &= ~SFC_CALLEE_SAVED;
    walk->stored |= 1U << SFC_FP;
    walk->is_exact = false;
    return SFRAME_CORO_END_NONE;
}

/* Notes what the second pass will need of the registers. */
SFC_GLOBAL int sfc_note_special(struct sfc_walk *walk, const struct sfc_site *site,
                                struct sfc_native *native)
{
    if (!walk || !site || !native)
        return 0;
    native->sp = walk->registers[SFC_SP];
    native->cfa = walk->known >> SFC_CFA & 1 ? walk->registers[SFC_CFA] : 0;
    native->resume = sfc_coro_base(walk) + site->resume;
    native->frame = sfc_locate(walk, &site->coroutine_frame);
    native->anchor = site->anchor;
    if (!(site->flags & SFC_ANCHOR))
        return 0;
    native->origin = site->anchor_origin.base == SFC_NOWHERE
                         ? sfc_shared_origin(walk, site->anchor)
                         : sfc_locate(walk, &site->anchor_origin);
    return 0;
}

SFC_GLOBAL int sfc_note_state(struct sfc_walk *walk, const struct sfc_site *site,
                              struct sfc_native *native)
{
    if (!walk || !site || !native)
        return 0;
    native->state_flags = site->state_flags;
    native->index_byte = site->index_byte;
    native->may_have_resumed = may_have_resumed(site->state_flags, walk->is_before_resume);
    walk->is_before_resume = is_before_resume(site->state_flags, walk->is_before_resume);
    return 0;
}

/* Lists the current frame, and moves to its caller or says why it cannot. */
SFC_GLOBAL int sfc_pass_native(struct sfc_walk *walk)
{
    if (!walk)
        return SFRAME_CORO_END_BAD_ARGUMENT;

    struct sfc_native *native = sfc_element(&sfc_natives, walk->native_count);
    bool is_code = sfc_select_code(walk, walk->site - 1);
    const struct sfc_site *site =
        sfc_element(&sfc_cells, is_code ? sfc_find_site(walk, walk->site - 1) : 0);

    if (!native || !site)
        return SFRAME_CORO_END_LIMIT;
    if (!is_code && !walk->is_exact)
        return SFRAME_CORO_END_BAD_STACK;
    walk->native_count++;
    native->site = walk->site;
    native->is_exact = walk->is_exact;
    native->phase = site->phase;
    native->flags = site->flags;
    sfc_note_state(walk, site, native);
    native->file = is_code ? sfc_module(walk)->file.number : SFRAME_CORO_BPF_NO_FILE;
    native->offset = sfc_offset_in(sfc_module(walk), walk->site - walk->is_exact);
    if (!is_code)
        return SFRAME_CORO_END_NO_RULE;

    enum sframe_coro_end end =
        site->flags & SFC_HAS_RULE ? sfc_apply(walk, &site->cfa) : SFRAME_CORO_END_NO_RULE;

    walk->registers[SFC_CFA] = walk->word;
    walk->known = (walk->known & SFC_ALL_REGISTERS) | !end << SFC_CFA;
    if (site->phase != CORO_PHASE_NONE || (site->flags & SFC_ANCHOR))
        sfc_note_special(walk, site, native);
    if (site->flags & SFC_SIGRETURN)
        return sfc_leave_signal(walk);
    if (site->flags & SFC_OUTERMOST)
        return SFRAME_CORO_END_COMPLETE;
    if (!(site->flags & SFC_HAS_RULE))
        return sfc_step_without_rule(walk);
    return end ? end : sfc_step_by_rule(walk, site);
}

static long sfc_pass_natives(uint32_t depth, const struct sfc_loop *loop)
{
    (void)depth;
    loop->walk->native_end = sfc_pass_native(loop->walk);
    return loop->walk->native_end ? SFC_STOP : SFC_GO_ON;
}

#endif
