/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Reads schedstat, children and auxv. */
#include "profile/procfs.h"

#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "inspect/proc-files.h"
#include "inspect/process.h"
#include "profile/clock.h"

int procfs_open_thread_times(pid_t process, pid_t thread)
{
    char name[32];

    snprintf(name, sizeof name, "task/%d/schedstat", thread);
    return proc_open(process, name, O_RDONLY);
}

bool procfs_read_thread_times(int descriptor, struct thread_times *times)
{
    char line[80] = "";

    return pread(descriptor, line, sizeof line - 1, 0) > 0 &&
           sscanf(line, "%" SCNu64 " %" SCNu64 " %" SCNu64, &times->used_ns, &times->queued_ns,
                  &times->turns) == 3;
}

uint64_t procfs_process_used_ns(pid_t process)
{
    clockid_t clock;

    return clock_getcpuclockid(process, &clock) == 0 ? clock_ns(clock) : 0;
}

void procfs_append_children(pid_list *list, pid_t process)
{
    struct program listing = {.pid = process};

    process_list_threads(&listing);
    VECTOR_FOR_EACH (thread, &listing.threads) {
        char name[32];

        snprintf(name, sizeof name, "task/%d/children", thread->id);

        char *children = proc_read(process, name, NULL);
        char *rest = children;

        for (pid_t child; rest && (child = strtol(rest, &rest, 10)) > 0;)
            VECTOR_PUSH(list, child);
        free(children);
    }
    VECTOR_FREE(&listing.threads);
}

bool procfs_is_alive(pid_t process)
{
    /* A process gives up its memory before it turns into a zombie. */
    return proc_status_number(process, "VmSize") > 0;
}

bool procfs_is_static(pid_t process)
{
    size_t size = 0;
    Elf64_auxv_t *entries = (Elf64_auxv_t *)proc_read(process, "auxv", &size);
    bool is_static = false;

    for (size_t i = 0; i < size / sizeof *entries; i++) {
        if (entries[i].a_type == AT_BASE)
            is_static = entries[i].a_un.a_val == 0;
    }
    free(entries);
    return is_static;
}
