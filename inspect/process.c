/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Reads a live process through /proc and process_vm_readv. */
#include "inspect/process.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libiberty/libiberty.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "inspect/proc-files.h"
#include "inspect/process-state.h"
#include "inspect/registers.h"

#define PAGE_IS_PRESENT (UINT64_C(1) << 63)
#define PAGE_IS_SWAPPED (UINT64_C(1) << 62)

enum {
    PAGE_MAP_BATCH = 512,
    /* So few untouched pages are cheaper to read than to step around. */
    PAGES_WORTH_SKIPPING = 8,
};

void process_read_thread_name(const struct program *process, struct thread *thread)
{
    size_t size;
    char *line = proc_read_of_thread(process->pid, thread->id, "comm", &size);

    if (line && size > 0)
        snprintf(thread->name, sizeof thread->name, "%.*s", (int)size - 1, line);
    free(line);
}

void process_list_running_threads(struct program *process)
{
    pid_list ids = proc_threads(process->pid);

    process->threads.count = 0;
    VECTOR_FOR_EACH (id, &ids) {
        uintptr_t robust_list = 0;
        size_t size;

        syscall(SYS_get_robust_list, *id, &robust_list, &size);
        VECTOR_PUSH(&process->threads, (struct thread){.id = *id, .thread_pointer = robust_list});
    }
    VECTOR_FREE(&ids);
}

uint64_t process_memory_size(const struct program *process)
{
    static const char *const fields[] = {"RssAnon", "RssShmem", "VmSwap"};
    const struct process_state *state = process->source_data;
    uint64_t kibibytes = 0;

    for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
        kibibytes += proc_status_number(state->live_id, fields[i]);
    return kibibytes * 1024;
}

static size_t read_memory(void *data, uint64_t address, void *buffer, size_t size)
{
    const struct process_state *state = data;
    struct iovec local = {buffer, size};
    struct iovec remote = {(void *)(uintptr_t)address, size};
    ssize_t count = process_vm_readv(state->live_id, &local, 1, &remote, 1, 0);

    return count > 0 ? count : 0;
}

/* Reading a page that was never touched is slow, and makes the process's page tables grow. */
static bool next_used(void *data, struct address_range *range)
{
    const struct process_state *state = data;
    const uint64_t page_size = sysconf(_SC_PAGESIZE);
    const uint64_t in_use = PAGE_IS_PRESENT | PAGE_IS_SWAPPED;
    uint64_t entries[PAGE_MAP_BATCH];

    for (uint64_t page = range->start / page_size; page * page_size < range->end;) {
        size_t wanted = MIN(PAGE_MAP_BATCH, howmany(range->end, page_size) - page);
        ssize_t size = pread(state->page_map, entries, wanted * sizeof *entries,
                             (off_t)(page * sizeof *entries));
        size_t first = 0;

        if (size != (ssize_t)(wanted * sizeof *entries))
            return true;
        while (first < wanted && !(entries[first] & in_use))
            first++;
        if (first < wanted) {
            size_t last = first + 1;

            for (size_t i = last; i < wanted && i < last + PAGES_WORTH_SKIPPING; i++)
                last = entries[i] & in_use ? i + 1 : last;
            range->start = MAX(range->start, (page + first) * page_size);
            range->end = MIN(range->end, (page + last) * page_size);
            return true;
        }
        page += wanted;
    }
    return false;
}

/* These links reach a file even after it is deleted; map_files is for the privileged only. */
static char *substitute(void *data, const struct mapping *mapping, bool is_executable)
{
    const struct process_state *state = data;

    if (is_executable)
        return xasprintf("/proc/%d/exe", state->live_id);
    if (!mapping->is_deleted)
        return NULL;
    return xasprintf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, state->live_id, mapping->start,
                     mapping->end);
}

static void close_process(void *data)
{
    struct process_state *state = data;

    if (state->root_directory >= 0)
        close(state->root_directory);
    if (state->page_map >= 0)
        close(state->page_map);
    VECTOR_FREE(&state->seized);
    free(state->maps);
    free(state);
}

static const struct program_source process_source = {read_memory, next_used, substitute,
                                                     close_process};

static void add_mapping(struct program *process, const char *line)
{
    struct mapping mapping = {0};
    char rights[5];
    int name_position = 0;

    if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %*s %n", &mapping.start,
               &mapping.end, rights, &mapping.file_offset, &name_position) != 4)
        return;

    const char *name = line + name_position;

    mapping.is_writable = strchr(rights, 'w');
    mapping.is_shared = strchr(rights, 's');
    if (name[0] == '/' || strcmp(name, VDSO_NAME) == 0)
        mapping_set_path(&mapping, name);
    VECTOR_PUSH(&process->mappings, mapping);
}

static void read_identity(struct program *process)
{
    struct process_state *state = process->source_data;
    int executable = proc_open(state->live_id, "exe", O_RDONLY);
    Elf32_Ehdr header; /* e_machine is in the same place in both classes */
    size_t size;
    char *vector = proc_read(state->live_id, "auxv", &size);

    if (executable >= 0 && read(executable, &header, sizeof header) == sizeof header)
        process->machine = machine_for(header.e_machine);
    if (executable >= 0)
        close(executable);
    if (vector && process->machine)
        program_read_auxiliary_vector(process, vector, size);
    free(vector);
    if (state->page_map >= 0)
        close(state->page_map);
    state->page_map = proc_open(state->live_id, "pagemap", O_RDONLY);
}

static void read_mappings(struct program *process)
{
    struct process_state *state = process->source_data;
    char *lines = xstrdup(state->maps);
    char *rest = lines;

    program_clear_mappings(process);
    for (char *line; (line = strsep(&rest, "\n"));)
        add_mapping(process, line);
    free(lines);
    read_identity(process);
    program_forget_memory(process);
    program_find_modules(process);
}

/* The maps of a thread that has exited are empty, though its process may go on. */
static char *read_maps(struct program *process)
{
    struct process_state *state = process->source_data;
    char *maps = proc_read(state->live_id, "maps", NULL);

    if (maps && maps[0])
        return maps;

    pid_list threads = proc_threads(process->pid);

    VECTOR_FOR_EACH (id, &threads) {
        if (maps && maps[0])
            break;
        free(maps);
        state->live_id = *id;
        maps = proc_read(*id, "maps", NULL);
    }
    VECTOR_FREE(&threads);
    return maps;
}

bool process_refresh(struct program *process)
{
    struct process_state *state = process->source_data;
    char *maps = read_maps(process);
    bool is_alive = maps && maps[0];

    if (!is_alive || (state->maps && strcmp(maps, state->maps) == 0)) {
        free(maps);
        return is_alive;
    }
    free(state->maps);
    state->maps = maps;
    read_mappings(process);
    return true;
}

static bool explain_failure(const struct program *process, struct problem *problem)
{
    char *maps = proc_read(process->pid, "maps", NULL);
    bool is_refused = !maps && (errno == EACCES || errno == EPERM);

    free(maps);
    if (is_refused)
        return fail_without_permission(process->pid, problem);
    if (proc_thread_state(process->pid, process->pid))
        return fail(problem, "it is a kernel thread, which has no user stack");
    return fail(problem, "the process has exited");
}

static bool open_process(struct program *process, const char *sysroot, struct problem *problem)
{
    struct process_state *state = process->source_data;

    if (process->pid == 0)
        return fail(problem, "no such process");
    if (process->pid == getpid())
        return fail(problem, "a process cannot trace itself");
    free(read_maps(process));

    /* Through a descriptor, a container's files stay in reach when the process has gone. */
    state->root_directory = proc_open(state->live_id, "root", O_PATH | O_DIRECTORY);
    if (sysroot)
        process->root = xstrdup(sysroot);
    else if (state->root_directory >= 0)
        process->root = xasprintf("/proc/self/fd/%d", state->root_directory);
    if (!process_refresh(process))
        return explain_failure(process, problem);
    if (!process->machine)
        return fail_without_permission(process->pid, problem);
    if (!process->machine->registers)
        return fail(problem, "it is not a program for x86-64, i386 or AArch64");
    return true;
}

struct program *process_open(pid_t pid, const char *sysroot, struct symbolizer *symbolizer,
                             struct problem *problem)
{
    struct process_state *state = xcalloc(1, sizeof *state);
    struct program *process = program_new(&process_source, state, symbolizer);

    /* A thread's ID stands for its process. */
    process->pid = (pid_t)proc_status_number(pid, "Tgid");
    state->live_id = process->pid;
    state->is_our_child = proc_status_number(pid, "PPid") == getpid();
    state->root_directory = -1;
    state->page_map = -1;
    if (open_process(process, sysroot, problem))
        return process;
    program_close(process);
    return NULL;
}
