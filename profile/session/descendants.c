/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Walks a command's tree of processes in /proc, and decides how each one is sampled. */
#include "profile/session/descendants.h"

#include "inspect/proc-files.h"
#include "profile/ptrace/sampler.h"
#include "support/clock.h"

/* So much CPU time is left to the dynamic linker, before the sampler counts as missing. */
#define LOADING_NS (50 * NS_PER_MS)

struct descendant {
    uint64_t pid;
    uint64_t used_ns;
    uint64_t unreached_ns; /* of that, since it was last seen with the sampler */
    bool is_refused;
    struct ptrace_sampler *sampler; /* or NULL */
};

static void give_up(struct descendant *process, const struct problem *problem)
{
    if (proc_is_alive(process->pid))
        report_warning(NULL, "process %d is left out of the profile: %s", (pid_t)process->pid,
                       problem->text);
    ptrace_sampler_free(process->sampler);
    process->sampler = NULL;
    process->is_refused = true;
}

static void review(struct descendants *descendants, struct descendant *process)
{
    uint64_t used_ns = proc_process_used_ns(process->pid);

    /* Reading the maps of a process holds it up, so an idle one is left alone. */
    if (used_ns <= process->used_ns || process->is_refused)
        return;
    process->unreached_ns += used_ns - process->used_ns;
    process->used_ns = used_ns;
    if (descendants->collector && collector_reaches(descendants->collector, process->pid)) {
        process->unreached_ns = 0;
        ptrace_sampler_free(process->sampler);
        process->sampler = NULL;
    } else if (process->sampler) {
        ptrace_sampler_refresh(process->sampler);
    } else if (!descendants->collector || process->unreached_ns > LOADING_NS ||
               proc_is_static(process->pid)) {
        struct problem problem;

        process->sampler = ptrace_sampler_new(descendants->recording, process->pid, &problem);
        if (!process->sampler)
            give_up(process, &problem);
    }
}

void descendants_survey(struct descendants *descendants)
{
    struct descendants next = {
        .recording = descendants->recording,
        .collector = descendants->collector,
        .root = descendants->root,
    };
    pid_list tree = {0};

    VECTOR_PUSH(&tree, descendants->root);
    for (size_t i = 0; i < tree.count; i++) {
        struct descendant process = {.pid = tree.items[i]};
        struct descendant *before = VECTOR_FLOOR(&descendants->known, process.pid);

        if (before && before->pid == process.pid) {
            process = *before;
            before->sampler = NULL;
        }
        review(descendants, &process);
        VECTOR_PUSH(&next.known, process);
        next.needs_ticks |= process.sampler != NULL;
        proc_append_children(&tree, process.pid);
    }
    VECTOR_SORT_BY_KEY(&next.known);
    VECTOR_FREE(&tree);
    descendants_free(descendants);
    *descendants = next;
}

void descendants_tick(struct descendants *descendants)
{
    VECTOR_FOR_EACH (process, &descendants->known) {
        struct problem problem;

        if (process->sampler && !ptrace_sampler_tick(process->sampler, &problem))
            give_up(process, &problem);
    }
}

void descendants_free(struct descendants *descendants)
{
    VECTOR_FOR_EACH (process, &descendants->known)
        ptrace_sampler_free(process->sampler);
    VECTOR_FREE(&descendants->known);
}
