/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Stops threads with PTRACE_SEIZE and PTRACE_INTERRUPT. Unlike PTRACE_ATTACH these send no
 * SIGSTOP, so nothing stays stopped if we are killed. A stop is only peeked at, never collected:
 * a signal that the thread was about to take then also survives our death.
 */
#include "inspect/process-state.h"

#include <elf.h>
#include <errno.h>
#include <inttypes.h>
#include <libiberty/libiberty.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "inspect/proc-files.h"
#include "inspect/process.h"
#include "inspect/registers.h"

#define PTRACE_SCOPE_PATH "/proc/sys/kernel/yama/ptrace_scope"

enum {
    WAIT_SLICE_NANOSECONDS = 2 * 1000 * 1000,
    /* A thread that can run needs only its turn; one that sleeps in the kernel may never wake. */
    SLICES_FOR_RUNNABLE = 5000,
    SLICES_FOR_SLEEPING = 3,
    /* Another tracer may be about to let go. Threads that we have stopped must not wait long. */
    SLICES_FOR_TRACER = 250,
    SLICES_FOR_TRACER_WHILE_HOLDING = 10,
};

struct stopped_work {
    struct program *process;
    void (*work)(void *context);
    void *context;
    struct problem *problem;
    bool succeeded;
};

static long read_ptrace_scope(void)
{
    FILE *file = fopen(PTRACE_SCOPE_PATH, "re");
    char text[16] = "";

    if (file) {
        if (!fgets(text, sizeof text, file))
            text[0] = '\0';
        fclose(file);
    }
    return strtol(text, NULL, 10);
}

bool fail_without_permission(pid_t id, struct problem *problem)
{
    pid_t tracer = (pid_t)proc_status_number(id, "TracerPid");
    long scope = read_ptrace_scope();

    if (tracer) {
        char *name = proc_read(tracer, "comm", NULL);

        fail(problem, "it is already traced by process %d (%.*s); detach that first", tracer,
             name ? (int)strcspn(name, "\n") : 0, name ? name : "");
        free(name);
        return false;
    }
    if (scope > 0)
        return fail(problem,
                    "no permission to trace it: kernel.yama.ptrace_scope is %ld; "
                    "run as root, or as the process's owner with ptrace_scope 0",
                    scope);
    return fail(problem, "no permission to trace it, though ptrace_scope does not forbid it; "
                         "run as the process's owner, or with CAP_SYS_PTRACE");
}

static bool is_seized(const struct process_state *state, pid_t id)
{
    VECTOR_FOR_EACH (seized, &state->seized) {
        if (*seized == id)
            return true;
    }
    return false;
}

static enum stop_result interrupt(struct program *process, pid_t id, struct problem *problem)
{
    struct process_state *state = process->source_data;
    const struct timespec slice = {.tv_nsec = WAIT_SLICE_NANOSECONDS};
    int slices_left = state->seized.count ? SLICES_FOR_TRACER_WHILE_HOLDING : SLICES_FOR_TRACER;

    while (ptrace(PTRACE_SEIZE, id, NULL, NULL) != 0) {
        if (is_seized(state, id))
            return STOP_DONE;
        /* A thread that is exiting refuses with EPERM too. */
        if (!proc_thread_state(process->pid, id))
            return STOP_GONE;
        if (slices_left-- == 0) {
            fail_without_permission(id, problem);
            return STOP_REFUSED;
        }
        nanosleep(&slice, NULL);
    }
    VECTOR_PUSH(&state->seized, id);
    ptrace(PTRACE_INTERRUPT, id, NULL, NULL);
    return STOP_DONE;
}

/* Returns STOP_STUCK while the thread has neither stopped nor exited. */
static enum stop_result peek(pid_t id, siginfo_t *event)
{
    event->si_pid = 0;
    if (waitid(P_PID, id, event, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL) != 0)
        return STOP_GONE;
    if (event->si_pid == 0)
        return STOP_STUCK;
    return event->si_code == CLD_TRAPPED ? STOP_DONE : STOP_GONE;
}

static sigset_t signal_set_of(int number)
{
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, number);
    return set;
}

/* SIGCHLD must be blocked. */
static enum stop_result wait_for_stop(const struct program *process, pid_t id)
{
    const struct timespec slice = {.tv_nsec = WAIT_SLICE_NANOSECONDS};
    const sigset_t child = signal_set_of(SIGCHLD);
    siginfo_t event;
    enum stop_result result;
    int slices = 0;
    int sleeping_slices = 0;

    while ((result = peek(id, &event)) == STOP_STUCK && slices < SLICES_FOR_RUNNABLE &&
           sleeping_slices < SLICES_FOR_SLEEPING) {
        if (sigtimedwait(&child, NULL, &slice) > 0)
            continue;

        char state = proc_thread_state(process->pid, id);

        if (!state)
            return STOP_GONE;
        slices++;
        sleeping_slices += state == 'D';
    }
    return result;
}

/* For a blocked thread, /proc/ID/syscall ends with the stack pointer and the PC. */
bool process_read_blocked_registers(const struct program *process, struct thread *thread)
{
    char *line = proc_read(thread->id, "syscall", NULL);
    char *pc = line ? strrchr(line, ' ') : NULL;
    char *sp = pc ? memrchr(line, ' ', pc - line) : NULL;
    bool is_blocked = sp != NULL;

    if (is_blocked) {
        thread->registers.size = sizeof thread->registers;
        thread->registers.pc = strtoull(pc, NULL, 16);
        thread->registers.marks = SFRAME_CORO_MARK_EXACT_PC;
        registers_set(&thread->registers, process->machine->stack_pointer, strtoull(sp, NULL, 16));
    }
    free(line);
    return is_blocked;
}

/* The request fails where the processor has no pointer authentication. */
static void read_signature_mask(struct program *process, pid_t thread)
{
    uint64_t masks[2];
    struct iovec set = {masks, sizeof masks};

    if (ptrace(PTRACE_GETREGSET, thread, process->machine->signature_note, &set) == 0)
        program_set_signature_mask(process, masks, set.iov_len);
}

static bool read_registers(struct program *process, struct thread *thread)
{
    uint64_t set[LARGEST_REGISTER_SET / sizeof(uint64_t)];
    struct iovec general = {set, sizeof set};
    struct iovec pointer = {&thread->thread_pointer, sizeof thread->thread_pointer};

    if (ptrace(PTRACE_GETREGSET, thread->id, NT_PRSTATUS, &general) != 0)
        return false;
    if (process->machine->thread_pointer_note)
        ptrace(PTRACE_GETREGSET, thread->id, process->machine->thread_pointer_note, &pointer);
    if (process->machine->signature_note && !process->signature_mask)
        read_signature_mask(process, thread->id);
    return thread_set_registers(thread, process->machine, set, general.iov_len);
}

static enum stop_result collect(struct program *process, struct thread *thread)
{
    struct process_state *state = process->source_data;
    enum stop_result result = wait_for_stop(process, thread->id);

    thread->registers = (struct sframe_coro_registers){0};
    thread->thread_pointer = 0;
    if (result == STOP_STUCK)
        process_read_blocked_registers(process, thread);
    if (result == STOP_DONE && !read_registers(process, thread))
        return STOP_GONE;
    if (result == STOP_DONE)
        state->live_id = thread->id;
    return result;
}

enum stop_result process_stop_thread(struct program *process, struct thread *thread,
                                     struct problem *problem)
{
    const sigset_t child = signal_set_of(SIGCHLD);
    sigset_t before;

    pthread_sigmask(SIG_BLOCK, &child, &before);

    enum stop_result result = interrupt(process, thread->id, problem);

    if (result == STOP_DONE)
        result = collect(process, thread);
    if (!sigismember(&before, SIGCHLD))
        pthread_sigmask(SIG_SETMASK, &before, NULL);
    program_forget_memory(process);
    return result;
}

/* Fails for a thread that has not stopped yet, since only a stopped one can be detached. */
static bool release(const struct program *process, pid_t id)
{
    const struct process_state *state = process->source_data;
    siginfo_t event;
    enum stop_result result = peek(id, &event);

    if (result == STOP_DONE) {
        /* Above the signal's number, the status tells of a stop that delivers none. */
        uintptr_t pending = event.si_status < NSIG ? event.si_status : 0;

        return ptrace(PTRACE_DETACH, id, NULL, pending) == 0;
    }
    if (result == STOP_GONE && !(state->is_our_child && id == process->pid))
        waitid(P_PID, id, &event, WEXITED | WNOHANG | __WALL);
    return result == STOP_GONE;
}

void process_resume_threads(struct program *process)
{
    struct process_state *state = process->source_data;
    size_t kept = 0;

    VECTOR_FOR_EACH (id, &state->seized) {
        if (!release(process, *id))
            state->seized.items[kept++] = *id;
    }
    state->seized.count = kept;
}

static int compare_ids(const void *left, const void *right)
{
    return *(const pid_t *)left - *(const pid_t *)right;
}

/* A thread may start another before it stops, so go round until no new one turns up. */
static bool interrupt_all(struct program *process, struct problem *problem)
{
    struct process_state *state = process->source_data;
    size_t known;

    do {
        known = state->seized.count;
        VECTOR_SORT(&state->seized, compare_ids);
        process_list_running_threads(process);
        VECTOR_FOR_EACH (thread, &process->threads) {
            if (known &&
                bsearch(&thread->id, state->seized.items, known, sizeof(pid_t), compare_ids))
                continue;
            if (interrupt(process, thread->id, problem) == STOP_REFUSED)
                return false;
        }
        for (size_t i = known; i < state->seized.count; i++)
            wait_for_stop(process, state->seized.items[i]);
    } while (state->seized.count > known);
    return true;
}

static bool stop_all(struct program *process, struct problem *problem)
{
    size_t kept = 0;

    if (!interrupt_all(process, problem))
        return false;
    VECTOR_FOR_EACH (thread, &process->threads) {
        enum stop_result result = collect(process, thread);

        if (result == STOP_STUCK)
            program_warn(process,
                         "thread %d sleeps in the kernel and could not be stopped; "
                         "its trace may be short",
                         thread->id);
        if (result != STOP_GONE)
            process->threads.items[kept++] = *thread;
    }
    process->threads.count = kept;
    program_forget_memory(process);
    if (kept == 0 || !process_refresh(process))
        return fail(problem, "the process has exited");
    return true;
}

static void *stop_and_work(void *argument)
{
    struct stopped_work *job = argument;
    struct program *process = job->process;
    struct process_state *state = process->source_data;
    uint8_t byte;

    job->succeeded = stop_all(process, job->problem);
    if (job->succeeded) {
        job->work(job->context);
        if (!process->source->read(state, process->entry, &byte, sizeof byte))
            program_warn(process, "the process exited while it was being read; "
                                  "what is shown may be incomplete");
    }
    process_resume_threads(process);
    state->seized.count = 0;
    return NULL;
}

/* The tracer is a thread of its own, whose exit frees even the threads that never stopped. */
bool process_while_stopped(struct program *process, void (*work)(void *context), void *context,
                           struct problem *problem)
{
    struct stopped_work job = {process, work, context, problem, false};
    sigset_t blocked = signal_set_of(SIGCHLD);
    sigset_t before;
    pthread_t tracer;

    /* Ctrl-Z would leave the process stopped for as long as we are. */
    sigaddset(&blocked, SIGTSTP);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);

    int error = pthread_create(&tracer, NULL, stop_and_work, &job);

    if (error)
        fail(problem, "cannot start a thread: %s", strerror(error));
    else
        pthread_join(tracer, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    VECTOR_FOR_EACH (thread, &process->threads)
        process_read_thread_name(process, thread);
    return job.succeeded;
}
