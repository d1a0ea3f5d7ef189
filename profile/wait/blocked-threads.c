/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "profile/wait/blocked-threads.h"

#include <sys/param.h>

#include "inspect/fibers/fibers.h"
#include "inspect/proc-files.h"
#include "inspect/process.h"

static const struct sframe_coro_frame *innermost_coroutine(const struct trace *trace)
{
    VECTOR_FOR_EACH (frame, &trace->frames) {
        if (frame->kind == SFRAME_CORO_KIND_COROUTINE)
            return frame;
    }
    return NULL;
}

static long count_sleeps(pid_t id)
{
    return proc_status_number(id, "voluntary_ctxt_switches");
}

/* A thread that has run meanwhile may be back in the same place, with its stack rewritten twice. */
static bool is_still_blocked(const struct program *process, pid_t id, long sleeps)
{
    return process_read_blocked_registers(process, &(struct thread){.id = id}) &&
           count_sleeps(id) == sleeps;
}

static void charge_and_keep(struct thread_watch *watch, const struct trace *trace)
{
    stack_charges charges = {0};

    target_note_stack(watch->target, trace, true, &charges);
    target_charge_noted(watch->target, &charges, watch->weight_ns);
    VECTOR_FOR_EACH (charge, &charges)
        VECTOR_PUSH(&watch->last, *charge);
    VECTOR_FREE(&charges);
}

static void sample_thread(struct thread_watch *watch, pid_t id)
{
    struct wait_target *target = watch->target;
    struct program *process = target->process;
    struct thread thread = {.id = id};
    struct trace trace = {0};
    struct thread_view view;
    long sleeps = count_sleeps(id);

    if (!process_read_blocked_registers(process, &thread))
        return;
    program_forget_memory(process);
    thread_view_init(&view, process, 0);
    trace_registers(&trace, &view, &thread.registers);
    end_trace_at_fiber_start(process, &trace);

    const struct sframe_coro_frame *coroutine = innermost_coroutine(&trace);

    if (coroutine && is_still_blocked(process, id, sleeps)) {
        charge_and_keep(watch, &trace);
        if (!coroutine->coroutine)
            target->tally->recording->waits.twice_counted_ns += watch->weight_ns;
    } else if (!coroutine && sframe_coro_end_is_loss(trace.end) &&
               is_still_blocked(process, id, sleeps)) {
        /* The kernel does not give the frame pointer, so a coroutine may lie beyond the end. */
        target->tally->recording->waits.twice_counted_ns += watch->weight_ns;
    }
    VECTOR_FREE(&trace.frames);
}

bool watch_blocked_threads(struct thread_watch *watch)
{
    struct wait_target *target = watch->target;

    if (watch->next >= target->process->threads.count) {
        watch->next = 0;
        return false;
    }
    if (watch->next == 0) {
        uint64_t now = target_now(target);

        watch->weight_ns = now - MAX(watch->round_ns, target->started_ns);
        watch->round_ns = now;
        watch->last.count = 0;
    }
    sample_thread(watch, target->process->threads.items[watch->next++].id);
    return true;
}

void thread_watch_settle(struct thread_watch *watch)
{
    target_charge_noted(watch->target, &watch->last,
                        target_time_since(watch->target, watch->round_ns));
    VECTOR_FREE(&watch->last);
    *watch = (struct thread_watch){.target = watch->target};
}
