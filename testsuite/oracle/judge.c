/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Takes a trace before every instruction and holds it against the truth.
 *
 * Wrong: a native frame that is not there, a running caller left out, another frame's address, an
 * awaiter that does not wait, a coroutine shown twice, or one shown as a caller after handing over.
 * Short: all that is shown is true, but an awaiter is missing. That is wrong too, unless the trace
 * gives a reason.
 */
#include <link.h>
#include <sframe-coro.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "internal.h"

enum {
    MAX_FRAMES = 2 * MAX_CALLS,
    /* Each takes ten thousand steps, and they are all alike. */
    UNWINDINGS_STEPPED = 2,
};

static const char whole[] = "whole";
static const char no_reason[] = "short-with-no-reason";
static const char taken_for_suspended[] = "taken-for-suspended";
static const char idle_awaiter[] = "awaiter-that-does-not-wait";
static const char wrong_native_frame[] = "native-frame";

struct trace {
    struct sframe_coro_frame frames[MAX_FRAMES];
    int count;
    enum sframe_coro_end end;
};

/* One walk down the trace and the true calls together. */
struct hearing {
    const struct step *step;
    const struct truth *truth;
    const struct trace *trace;
    unsigned long number;
    int next;               /* in the trace */
    int shown[MAX_CALLS];   /* for each call: its frame's place in the trace, or -1 */
    int spliced[MAX_CALLS]; /* for each call: how many awaiters follow it */
    const struct task *awaiters[MAX_FRAMES]; /* for each frame of the trace that is one */
    bool has_coroutine_inside;               /* of the call that is being heard */
};

static void take_trace(const struct step *step, struct trace *trace)
{
    struct sframe_coro_cursor cursor;

    sframe_coro_start_context(&cursor, NULL, step->context);
    for (trace->count = 0; trace->count < MAX_FRAMES; trace->count++) {
        trace->frames[trace->count].size = sizeof trace->frames[0];
        if (!sframe_coro_next(&cursor, &trace->frames[trace->count]))
            break;
    }
    trace->end = sframe_coro_trace_end(&cursor);
}

/* The quick way through the reader is other code than the cursor's, and must agree with it. */
static bool collects_the_same(const struct step *step, const struct trace *trace)
{
    static uint64_t pcs[MAX_FRAMES];
    struct sframe_coro_cursor cursor;

    sframe_coro_start_context(&cursor, NULL, step->context);
    if (sframe_coro_collect(&cursor, pcs, NULL, MAX_FRAMES) != trace->count)
        return false;
    for (int i = 0; i < trace->count; i++) {
        if (pcs[i] != trace->frames[i].pc)
            return false;
    }
    return true;
}

static uintptr_t pc_in(const struct hearing *hearing, int level)
{
    const struct truth *truth = hearing->truth;

    return level == truth->depth - 1 ? hearing->step->pc : truth->calls[level + 1].return_address;
}

static const struct sframe_coro_frame *next_frame(const struct hearing *hearing)
{
    return hearing->next < hearing->trace->count ? &hearing->trace->frames[hearing->next] : NULL;
}

static bool is_current(const struct call *call)
{
    return call->task && call->task_runs == call->task->runs &&
           call->activity != ACTIVITY_DESTROYING;
}

/* If the coroutine has run elsewhere since it made this call, it is alive but not current. */
static bool is_alive(const struct call *call)
{
    return call->task && call->task_runs > call->task->born &&
           call->activity != ACTIVITY_DESTROYING;
}

/* The level of the native frame that stands for the task in the trace, or -1. */
static int level_showing(const struct hearing *hearing, const struct task *task)
{
    for (int level = hearing->truth->depth - 1; level >= 0; level--) {
        const struct call *call = &hearing->truth->calls[level];

        if (call->task == task && is_alive(call) && hearing->shown[level] >= 0)
            return level;
    }
    return -1;
}

static const char *hear_awaiters(struct hearing *hearing, int level)
{
    const struct call *call = &hearing->truth->calls[level];
    struct task *task = is_alive(call) ? call->task : NULL;
    const struct sframe_coro_frame *frame = next_frame(hearing);

    /* An anchor splices the awaiters of the task that it is about to resume, or has just left. */
    if (frame && frame->kind == SFRAME_CORO_KIND_AWAITER &&
        (!call->task || hearing->shown[level] < 0 || frame[-1].kind == SFRAME_CORO_KIND_NATIVE))
        task = truth_awaited_by(frame->coroutine);
    while ((frame = next_frame(hearing)) && frame->kind == SFRAME_CORO_KIND_AWAITER) {
        if (!task || !truth_awaiter(task, 0))
            return idle_awaiter;
        task = truth_awaiter(task, frame->coroutine);
        if (!task)
            return "another-awaiter";
        if (task->last_spliced == hearing->number)
            return "spliced-twice";
        task->last_spliced = hearing->number;
        findings_add(FINDING_AWAIT, "spliced", frame->pc, task->resume, task->line);
        hearing->spliced[level]++;
        hearing->awaiters[hearing->next++] = task;
    }
    return NULL;
}

static const char *hear_call(struct hearing *hearing, int level)
{
    const struct call *call = &hearing->truth->calls[level];
    const struct sframe_coro_frame *frame = next_frame(hearing);
    bool is_innermost = level == hearing->truth->depth - 1;

    if (!frame)
        return NULL;
    if (frame->kind == SFRAME_CORO_KIND_AWAITER || frame->pc != pc_in(hearing, level) ||
        (!is_innermost && frame->sp != hearing->truth->calls[level + 1].caller_sp)) {
        bool may_be_hidden = call->task && (is_innermost || call->activity == ACTIVITY_SUSPENDED ||
                                            call->activity == ACTIVITY_HANDED_OVER);

        return may_be_hidden ? hear_awaiters(hearing, level) : wrong_native_frame;
    }
    if (frame->coroutine && (!call->task || frame->coroutine != call->task->frame))
        return "another-frame";
    if (call->activity == ACTIVITY_HANDED_OVER && hearing->has_coroutine_inside)
        return "shown-after-handing-over";
    hearing->shown[level] = hearing->next++;
    return hear_awaiters(hearing, level);
}

/* What is wrong with the trace, or NULL. `level` gets the call at fault. */
static const char *find_fault(struct hearing *hearing, int *level)
{
    const struct truth *truth = hearing->truth;

    hearing->next = 0;
    hearing->has_coroutine_inside = false;
    for (*level = truth->depth - 1; *level >= 0; --*level) {
        hearing->shown[*level] = -1;
        hearing->spliced[*level] = 0;

        const char *fault = hear_call(hearing, *level);

        if (fault)
            return fault;
        hearing->has_coroutine_inside |=
            truth->calls[*level].task && truth->calls[*level].activity != ACTIVITY_DESTROYING;
    }
    for (int i = 0; i < hearing->next; i++) {
        if (hearing->trace->frames[i].kind != SFRAME_CORO_KIND_AWAITER)
            continue;
        *level = level_showing(hearing, hearing->awaiters[i]);
        if (*level >= 0)
            return "shown-twice";
    }
    return NULL;
}

/* Whether the call in which the task suspended is still there, further out than `level`. */
static bool is_still_suspending(const struct truth *truth, const struct task *task, int level)
{
    return task->stop_level < level && truth->calls[task->stop_level].number == task->stop_call;
}

/* `whole`, or why the chain from this running call is not; `no_reason` if the trace is silent. */
static const char *outcome_from(const struct hearing *hearing, int level)
{
    const struct trace *trace = hearing->trace;

    if (hearing->shown[level] < 0 && trace->end != SFRAME_CORO_END_COMPLETE)
        return sframe_coro_end_name(trace->end);
    if (hearing->shown[level] < 0)
        return taken_for_suspended;

    int last = hearing->shown[level] + hearing->spliced[level];
    const struct task *task =
        hearing->spliced[level] ? hearing->awaiters[last] : hearing->truth->calls[level].task;

    if (!truth_awaiter(task, 0))
        return whole;
    for (int joined = level - 1; joined >= 0; joined--) {
        const struct call *call = &hearing->truth->calls[joined];

        if (!is_alive(call) || hearing->shown[joined] < 0 ||
            !truth_awaiter(task, call->task->frame))
            continue;
        if (!is_current(call))
            findings_add(FINDING_STEP, "earlier-await", 0, 0, 0);
        return outcome_from(hearing, joined);
    }

    const struct task *awaiter = truth_awaiter(task, 0);
    uint32_t end = trace->frames[last].splice_end;

    /* The truth does not know which native frame such an awaiter has. */
    if (awaiter->stopped_outside_body &&
        (end == SFRAME_CORO_END_JOINED ||
         (end == SFRAME_CORO_END_COMPLETE && is_still_suspending(hearing->truth, awaiter, level))))
        return whole;
    if (!sframe_coro_end_is_loss(end))
        end = trace->end;
    if (sframe_coro_end_is_loss(end))
        return sframe_coro_end_name(end);
    /* A library without marks does not tell when its final suspend lets go of the awaiter. */
    if (trace->frames[last].kind == SFRAME_CORO_KIND_NATIVE || truth_has_finished(task))
        return taken_for_suspended;
    return no_reason;
}

static void show(const struct hearing *hearing)
{
    for (int level = hearing->truth->depth - 1; level >= 0; level--) {
        const struct call *call = &hearing->truth->calls[level];

        fprintf(stderr, "true: pc %#lx, CFA %#lx, activity %d, coroutine %#lx\n",
                pc_in(hearing, level), call->caller_sp, call->activity,
                call->task ? call->task->frame : 0);
    }
    for (int i = 0; i < hearing->trace->count; i++) {
        const struct sframe_coro_frame *frame = &hearing->trace->frames[i];

        fprintf(stderr, "given: pc %#lx, sp %#lx, %s, coroutine %#lx, %s\n", frame->pc, frame->sp,
                sframe_coro_kind_name(frame->kind), frame->coroutine,
                sframe_coro_end_name(frame->splice_end));
    }
    fputc('\n', stderr);
}

static void report_wrong(const struct hearing *hearing, const char *fault, int level)
{
    findings_add(FINDING_WRONG, fault, pc_in(hearing, level), hearing->step->pc, 0);
    if (getenv("ORACLE_SHOW")) {
        fprintf(stderr, "%s at %#lx\n", fault, pc_in(hearing, level));
        show(hearing);
    }
}

/*
 * A coroutine has suspended some way before the mark in its await_suspend, and may have left by a
 * tail call. So a trace may take it for suspended, unless it then turns out to do more work.
 */
static void judge_outcome(const struct hearing *hearing, int level, const char *outcome)
{
    static struct call left_out[MAX_CALLS];
    static uintptr_t left_out_at[MAX_CALLS];
    const struct call *call = &hearing->truth->calls[level];

    if (outcome == no_reason)
        report_wrong(hearing, no_reason, level);
    if (outcome == taken_for_suspended) {
        left_out[level] = *call;
        left_out_at[level] = pc_in(hearing, level);
    }
    if (hearing->truth->works && left_out[level].task == call->task &&
        left_out[level].task_runs == call->task_runs) {
        findings_add(FINDING_WRONG, "left-out-while-running", left_out_at[level], hearing->step->pc,
                     0);
        left_out[level].task = NULL;
    }
}

/* Only a running coroutine that has an awaiter can show whether splicing works. */
static void count_chains(const struct hearing *hearing)
{
    const struct truth *truth = hearing->truth;
    const char *worst = NULL;

    for (int level = truth->depth - 1; level >= 0; level--) {
        const struct call *call = &truth->calls[level];

        if (call->activity != ACTIVITY_RUNNING || !is_current(call) ||
            !truth_awaiter(call->task, 0))
            continue;

        const char *outcome = outcome_from(hearing, level);
        bool is_innermost = level == truth->depth - 1;

        if (!truth->unwinds)
            judge_outcome(hearing, level, outcome);
        findings_add(is_innermost ? FINDING_INSTRUCTION : FINDING_CALL_SITE,
                     truth->unwinds ? "unwinds" : outcome, pc_in(hearing, level), 0, 0);
        if (!worst || worst == whole)
            worst = outcome;
    }
    if (hearing->trace->end != SFRAME_CORO_END_COMPLETE)
        worst = sframe_coro_end_name(hearing->trace->end);
    if (truth->unwinds)
        worst = "unwinds";
    findings_add(FINDING_STEP, worst ? worst : "no-awaiter", 0, 0, 0);
}

/* A coroutine that is just being resumed still has the index of the co_await that it waited at. */
static void judge_resume_point(const struct truth *truth)
{
    struct sframe_coro_cursor cursor;
    struct sframe_coro_frame frame = {.size = sizeof frame};

    sframe_coro_start_task(&cursor, NULL, truth->resumed->frame);
    if (!sframe_coro_next(&cursor, &frame))
        frame.pc = 0;
    findings_add(FINDING_AWAIT, "resumed", frame.pc, truth->resumed->resume, truth->resumed_line);
}

static bool judge(const struct step *step)
{
    static struct trace trace;
    static struct hearing hearing;
    const struct truth *truth = truth_follow(step);
    int level;

    if (!truth)
        return true;
    take_trace(step, &trace);
    hearing.number++;
    hearing.step = step;
    hearing.truth = truth;
    hearing.trace = &trace;

    const char *fault = find_fault(&hearing, &level);

    /* libgcc's last act is to overwrite the return address and registers that its CFI names. */
    if (fault == wrong_native_frame && truth->unwinds)
        findings_add(FINDING_STEP, "stack-rewritten", 0, 0, 0);
    else if (fault)
        report_wrong(&hearing, fault, level);
    else if (!collects_the_same(step, &trace))
        report_wrong(&hearing, "collect-differs", truth->depth - 1);
    else
        count_chains(&hearing);
    if (truth->resumed && truth->resumed_line != 0)
        judge_resume_point(truth);
    return !truth->unwinds || truth->unwindings <= UNWINDINGS_STEPPED;
}

/* The first module is the executable. Linkers agree on no symbol for the start of its code. */
static int find_code(struct dl_phdr_info *module, size_t size, void *result)
{
    struct oracle_program *program = result;

    (void)size;
    program->image = (char *)module->dlpi_addr;
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];

        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X)) {
            program->code = program->image + segment->p_vaddr;
            program->code_end = program->code + segment->p_memsz;
        }
    }
    return 1;
}

void oracle_examine(void (*body)(void), const struct oracle_mark *marks,
                    const struct oracle_mark *marks_end)
{
    static char signal_stack[1 << 18];
    struct oracle_program program = {.body = body, .marks = marks, .marks_end = marks_end};

    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
    dl_iterate_phdr(find_code, &program);
    findings_begin();
    truth_begin(&program);
    stepper_run(&program, judge);
    findings_print(&program);
}
