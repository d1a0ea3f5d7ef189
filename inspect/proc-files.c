/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "inspect/proc-files.h"

#include <dirent.h>
#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libiberty/libiberty.h>
#include <linux/kcmp.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "support/clock.h"

enum {
    FIRST_READ_SIZE = 4096
};

int proc_open(pid_t id, const char *name, int flags)
{
    char path[64];

    snprintf(path, sizeof path, "/proc/%d/%s", id, name);
    return open(path, flags | O_CLOEXEC);
}

int proc_open_of_thread(pid_t process, pid_t thread, const char *name)
{
    char path[64];

    snprintf(path, sizeof path, "task/%d/%s", thread, name);
    return proc_open(process, path, O_RDONLY);
}

static char *read_and_close(int descriptor, size_t *size)
{
    VECTOR(char) text = {.items = xmalloc(FIRST_READ_SIZE), .capacity = FIRST_READ_SIZE};
    ssize_t count = -1;

    while (descriptor >= 0 &&
           (count = read(descriptor, text.items + text.count, text.capacity - text.count)) > 0) {
        text.count += count;
        if (text.count == text.capacity)
            text.items = vector_grow(text.items, &text.capacity, 1);
    }
    if (descriptor >= 0)
        close(descriptor);
    if (count < 0) {
        free(text.items);
        return NULL;
    }
    text.items[text.count] = '\0';
    if (size)
        *size = text.count;
    return text.items;
}

char *proc_read(pid_t id, const char *name, size_t *size)
{
    return read_and_close(proc_open(id, name, O_RDONLY), size);
}

char *proc_read_of_thread(pid_t process, pid_t thread, const char *name, size_t *size)
{
    return read_and_close(proc_open_of_thread(process, thread, name), size);
}

long proc_status_number(pid_t id, const char *field)
{
    char *status = proc_read(id, "status", NULL);
    char *label = concat("\n", field, ":", NULL);
    const char *found = status ? strstr(status, label) : NULL;
    long number = found ? strtol(found + strlen(label), NULL, 10) : 0;

    free(label);
    free(status);
    return number;
}

/* Closes the descriptor. */
static pid_list ids_in_directory(int descriptor)
{
    DIR *directory = descriptor >= 0 ? fdopendir(descriptor) : NULL;
    pid_list ids = {0};

    if (!directory)
        return ids;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);

        if (id > 0)
            VECTOR_PUSH(&ids, id);
    }
    closedir(directory);
    return ids;
}

pid_list proc_processes(void)
{
    return ids_in_directory(open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

pid_list proc_threads(pid_t process)
{
    return ids_in_directory(proc_open(process, "task", O_RDONLY | O_DIRECTORY));
}

void proc_append_children(pid_list *list, pid_t process)
{
    pid_list threads = proc_threads(process);

    VECTOR_FOR_EACH (thread, &threads) {
        char *children = proc_read_of_thread(process, *thread, "children", NULL);
        char *rest = children;

        for (pid_t child; rest && (child = strtol(rest, &rest, 10)) > 0;)
            VECTOR_PUSH(list, child);
        free(children);
    }
    VECTOR_FREE(&threads);
}

char proc_thread_state(pid_t process, pid_t thread)
{
    /* The line starts "ID (NAME) STATE", and the name may hold anything. */
    char *line = proc_read_of_thread(process, thread, "stat", NULL);
    const char *name_end = line ? strrchr(line, ')') : NULL;
    char state = name_end && name_end[1] ? name_end[2] : '\0';

    free(line);
    return state == 'Z' || state == 'X' ? '\0' : state;
}

bool proc_read_thread_times(int descriptor, struct thread_times *times)
{
    char line[80] = "";

    return pread(descriptor, line, sizeof line - 1, 0) > 0 &&
           sscanf(line, "%" SCNu64 " %" SCNu64 " %" SCNu64, &times->used_ns, &times->queued_ns,
                  &times->turns) == 3;
}

uint64_t proc_process_used_ns(pid_t process)
{
    clockid_t clock;

    return clock_getcpuclockid(process, &clock) == 0 ? clock_ns(clock) : 0;
}

bool proc_is_alive(pid_t process)
{
    /* A process gives up its memory before it turns into a zombie. */
    return proc_status_number(process, "VmSize") > 0;
}

bool proc_shares_parents_memory(pid_t process)
{
    return syscall(SYS_kcmp, process, proc_status_number(process, "PPid"), KCMP_VM, 0, 0) == 0;
}

bool proc_is_static(pid_t process)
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
