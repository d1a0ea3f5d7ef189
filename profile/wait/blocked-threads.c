/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "profile/wait/blocked-threads.h"

#include <sys/param.h>

#include "inspect/fibers/fibers.h"
#include "inspect/process.h"

static const struct sframe_coro_frame *innermost_coroutine(const struct trace *trace)
{
    VECTOR_FOR_EACH (frame, &trace->frames) {
        if (frame->kind == SFRAME_CORO_KIND_COROUTINE)
            return frame;
    }
    return NULL;
}

static bool is_still_blocked(const struct program *process, const struct thread *before)
{
    struct thread now = {.id = before->id};
    unsigned sp = process->machine->stack_pointer;

    return process_read_blocked_registers(process, &now) &&
           now.registers.pc == before->registers.pc &&
           now.registers.value[sp] == before->registers.value[sp];
}

static void sample_thread(struct wait_target *target, pid_t id, uint64_t weight_ns)
{
    struct program *process = target->process;
    struct thread thread = {.id = id};
    struct trace trace = {0};
    struct thread_view view;

    if (!process_read_blocked_registers(process, &thread))
        return;
    program_forget_memory(process);
    thread_view_init(&view, process, 0);
    trace_registers(&trace, &view, &thread.registers);
    end_trace_at_fiber_start(process, &trace);

    const struct sframe_coro_frame *coroutine = innermost_coroutine(&trace);

    if (coroutine && is_still_blocked(process, &thread)) {
        target_charge_stack(target, &trace, weight_ns, true);
        if (!coroutine->coroutine)
            target->tally->recording->waits.twice_counted_ns += weight_ns;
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
    }
    sample_thread(target, target->process->threads.items[watch->next++].id, watch->weight_ns);
    return true;
}
