/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * What a trace should hold, known without any table or symbol. The native stack comes from the
 * calls and returns that are seen. A coroutine starts to run when control reaches the address in
 * the first word of the first argument, as the ABI has it. The program's marks tell the rest.
 */
#include <assert.h>
#include <ctype.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <unwind.h>

#include "internal.h"

enum {
    MAX_TASKS = 1 << 14,
    MAX_MARKS = 1 << 15,
};

static const struct oracle_program *program;
static struct truth truth;
static struct task tasks[MAX_TASKS];
static const struct oracle_mark *marks[MAX_MARKS];
static bool creators_await;
static struct task *last_run;
static struct task *known_tasks[MAX_TASKS];
static int task_count;
static unsigned long call_count;
static uintptr_t heap_start;

static uintptr_t address_of(const struct oracle_mark *mark)
{
    return (uintptr_t)mark + mark->distance;
}

static const struct oracle_mark **mark_slot(uintptr_t pc)
{
    unsigned slot = first_slot(pc, MAX_MARKS);

    while (marks[slot] && address_of(marks[slot]) != pc)
        slot = (slot + 1) % MAX_MARKS;
    return &marks[slot];
}

void truth_begin(const struct oracle_program *examined)
{
    program = examined;
    heap_start = (uintptr_t)sbrk(0) - mallinfo2().arena;
    assert(program->marks_end - program->marks < MAX_MARKS);
    for (const struct oracle_mark *mark = program->marks; mark < program->marks_end; mark++)
        *mark_slot(address_of(mark)) = mark;
}

static struct task *task_at(uintptr_t frame)
{
    unsigned slot = first_slot(frame, MAX_TASKS);

    while (tasks[slot].frame && tasks[slot].frame != frame)
        slot = (slot + 1) % MAX_TASKS;
    if (!tasks[slot].frame)
        known_tasks[task_count++] = &tasks[slot];
    assert(task_count < MAX_TASKS);
    tasks[slot].frame = frame;
    return &tasks[slot];
}

static bool still_waits(const struct await *await)
{
    return await->awaiter && await->awaiter->runs == await->runs;
}

struct task *truth_awaiter(const struct task *task, uintptr_t frame)
{
    for (const struct await *await = task->awaits; await < task->awaits + MAX_AWAITERS; await++) {
        if (still_waits(await) && (!frame || await->awaiter->frame == frame))
            return await->awaiter;
    }
    return NULL;
}

bool truth_has_finished(const struct task *task)
{
    return task->is_freed || *(const uintptr_t *)task->frame == 0;
}

struct task *truth_awaited_by(uintptr_t frame)
{
    struct task *newest = NULL;

    for (struct task **task = known_tasks; *task; task++) {
        if (truth_awaiter(*task, frame) && !truth_has_finished(*task) &&
            (!newest || (*task)->awaited_since > newest->awaited_since))
            newest = *task;
    }
    return newest;
}

static void set_awaiter(struct task *child, struct task *awaiter)
{
    static unsigned long awaits;
    struct await *await = child->awaits;

    while (still_waits(await))
        await++;
    assert(await < child->awaits + MAX_AWAITERS - 1);
    *await = (struct await){awaiter, awaiter->runs};
    child->awaited_since = ++awaits;
    awaiter->resume = *(uintptr_t *)awaiter->frame;
}

/* The innermost call that runs this task. NULL if it runs in its ramp, or inlined. */
static struct call *call_running(const struct task *task)
{
    for (int i = truth.depth - 1; i >= 0; i--) {
        struct call *call = &truth.calls[i];

        if (call->task && call->task_runs == call->task->runs && call->task == task)
            return call;
    }
    return NULL;
}

static uintptr_t operand_value(const struct step *step, const char *text)
{
    text += *text == '$' || *text == '#';
    return isdigit(*text) ? strtoul(text, NULL, 10) : stepper_register(step->context, text);
}

static void free_innermost_task(void)
{
    struct call *call = &truth.calls[truth.depth - 1];

    while (!call->task)
        call--;
    call->activity = ACTIVITY_SUSPENDED;
    call->task->is_freed = true;
}

static void run_copy(bool *is_copy)
{
    int status = 0;
    pid_t copy = fork();

    *is_copy = copy == 0;
    if (copy != 0 && (waitpid(copy, &status, 0) != copy || status != 0))
        abort();
}

static void follow_task_mark(const struct step *step, const struct oracle_mark *mark)
{
    uintptr_t frame = operand_value(step, mark->operands);
    uintptr_t operand = operand_value(step, strchr(mark->operands, ' ') + 1);
    struct task *task = task_at(frame);
    struct call unseen;
    struct call *call = call_running(task) ? call_running(task) : &unseen;

    switch (mark->event) {
    case ORACLE_CREATED:
        *task = (struct task){.frame = task->frame, .runs = task->runs + 1, .born = task->runs + 1};
        break;
    case ORACLE_AWAITS:
        set_awaiter(task_at(operand), task);
        break;
    case ORACLE_SUSPENDS:
    case ORACLE_HANDS_OVER:
        call->activity = mark->event == ORACLE_SUSPENDS ? ACTIVITY_SUSPENDED : ACTIVITY_HANDED_OVER;
        task->line = operand;
        task->stop_level = truth.depth - 1;
        task->stop_call = truth.calls[task->stop_level].number;
        task->stopped_outside_body |= call == &unseen;
        break;
    default:
        call->activity = ACTIVITY_RUNNING;
        call->task_runs = ++task->runs;
    }
}

static void follow_mark(const struct step *step, const struct oracle_mark *mark)
{
    switch (mark->event) {
    case ORACLE_CREATORS_AWAIT:
        creators_await = true;
        break;
    case ORACLE_FREES_ITSELF:
        free_innermost_task();
        break;
    case ORACLE_WORKS:
        truth.works = true;
        break;
    case ORACLE_FORKS:
        run_copy((bool *)operand_value(step, mark->operands));
        break;
    default:
        follow_task_mark(step, mark);
    }
}

static bool is_code(uintptr_t address)
{
    return address >= (uintptr_t)program->code && address < (uintptr_t)program->code_end;
}

/* The first argument's two words, if they can be a frame's resume and destroy functions. */
static const uintptr_t *frame_header(const struct step *step)
{
    uintptr_t address = step->first_argument;
    const uintptr_t *words = (const uintptr_t *)address;
    bool in_heap = address >= heap_start && address <= (uintptr_t)sbrk(0) - 2 * sizeof *words;
    bool on_stack = address >= step->sp && address < truth.calls[0].caller_sp;

    return (in_heap || on_stack) && is_code(words[1]) ? words : NULL;
}

static bool destroys_argument(const struct call *call, const struct step *step)
{
    return call->activity == ACTIVITY_DESTROYING && call->task->frame == step->first_argument;
}

static void note_creator(struct task *task)
{
    task->born = task->runs - 1;
    memset(task->awaits, 0, sizeof task->awaits);
    if (last_run && last_run->is_known)
        set_awaiter(task, last_run);
}

static void follow_entry(const struct step *step, struct call *call)
{
    const uintptr_t *header = frame_header(step);

    /* GCC's destroy function goes on in the resume function, by a call or a jump. */
    if (step->return_address && call > truth.calls && destroys_argument(call - 1, step)) {
        call->activity = ACTIVITY_DESTROYING;
        call->task = call[-1].task;
    }
    if (!header || (step->pc != header[0] && step->pc != header[1]) ||
        destroys_argument(call, step))
        return;

    struct task *task = task_at(step->first_argument);
    bool destroys = step->pc == header[1];

    call->activity = destroys ? ACTIVITY_DESTROYING : ACTIVITY_RUNNING;
    call->task = task;
    call->task_runs = ++task->runs;
    /* GCC's ramp may call the body to reach the initial suspend, before anything awaits it. */
    if (creators_await && step->was_called_directly && !destroys)
        return;
    if (creators_await && !destroys && !task->is_known)
        note_creator(task);
    task->is_known = !destroys;
    task->is_freed = destroys;
    if (destroys)
        return;
    last_run = task;
    task->resume = step->pc;
    truth.resumed = task;
    truth.resumed_line = task->line;
    task->line = 0;
}

static bool starts_unwinder(uintptr_t pc)
{
    return pc == (uintptr_t)_Unwind_RaiseException || pc == (uintptr_t)_Unwind_Resume ||
           pc == (uintptr_t)_Unwind_Resume_or_Rethrow;
}

const struct truth *truth_follow(const struct step *step)
{
    while (step->may_have_returned && truth.depth > 0 &&
           truth.calls[truth.depth - 1].caller_sp <= step->sp)
        truth.depth--;
    if (truth.depth == 0 && step->pc != (uintptr_t)program->body)
        return NULL;
    if (step->return_address) {
        assert(truth.depth < MAX_CALLS);
        truth.calls[truth.depth] = (struct call){
            .number = ++call_count,
            .return_address = step->return_address,
            .caller_sp = step->caller_sp,
        };
        truth.depth++;
    }

    struct call *innermost = &truth.calls[truth.depth - 1];
    const struct oracle_mark *mark = *mark_slot(step->pc);

    truth.unwindings += starts_unwinder(step->pc);
    truth.unwinds = starts_unwinder(step->pc) || (truth.unwinds && !is_code(step->pc));
    truth.resumed = NULL;
    truth.works = false;
    follow_entry(step, innermost);
    if (mark)
        follow_mark(step, mark);
    return &truth;
}
