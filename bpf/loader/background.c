/* SPDX-License-Identifier: MIT */
#include "bpf/loader/background.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>

struct background_load {
    pthread_t thread;
    void *bytes;
    size_t size;
    struct elf_file file;
    struct cells cells;
    struct sfc_file tables;
    atomic_bool is_done;
};

static void *write_tables(void *data)
{
    struct background_load *load = data;

    load->tables = sfc_write_tables(&load->cells, &load->file);
    atomic_store(&load->is_done, true);
    return NULL;
}

/* The profiler's signals must not go to a thread that it knows nothing of. */
static bool start_thread(struct background_load *load)
{
    sigset_t all;
    sigset_t before;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);

    int error = pthread_create(&load->thread, NULL, write_tables, load);

    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error == 0;
}

static void release(struct background_load *load)
{
    if (load->bytes != MAP_FAILED)
        munmap(load->bytes, load->size);
    free(load);
}

struct background_load *sfc_background_start(const struct cells *cells, int descriptor, size_t size)
{
    struct background_load *load = calloc(1, sizeof *load);

    if (!load)
        return NULL;
    load->bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    load->size = size;
    load->cells = *cells;
    if (load->bytes != MAP_FAILED && sfc_elf_file_open(&load->file, load->bytes, size) &&
        start_thread(load))
        return load;
    release(load);
    return NULL;
}

bool sfc_background_is_done(const struct background_load *load)
{
    return atomic_load(&load->is_done);
}

struct sfc_file sfc_background_finish(struct background_load *load)
{
    pthread_join(load->thread, NULL);

    struct sfc_file tables = load->tables;

    release(load);
    return tables;
}
