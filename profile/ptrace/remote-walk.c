/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Reading a process's maps at every sample would hold it up, yet dlopen or exec can come between
 * any two. So a walk uses the last list of modules, and is checked after the thread has been let
 * go.
 */
#include "profile/ptrace/remote-walk.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "inspect/process.h"
#include "inspect/trace.h"
#include "support/clock.h"

enum {
    /* The start of a file, with its program headers and, as linkers place it, its build ID. */
    FINGERPRINT_SIZE = 1024,
    /* Generated code is in no module at every sample. It may cost one part in so many. */
    REFRESH_SHARE = 20,
};

struct walked_module {
    const struct module *module;
    unsigned number; /* in the profile */
};

static struct sample_frame frame_in(const struct walked_module *walked, uint64_t address)
{
    return (struct sample_frame){.module = walked->number,
                                 .address = address - walked->module->bias};
}

static struct sample_frame locate(void *data, uint64_t address)
{
    struct remote_walker *walker = data;
    const struct module *module = program_module_at(walker->process, address);

    if (!module) {
        walker->stray_address = address;
        return (struct sample_frame){.module = SAMPLE_NO_MODULE};
    }
    VECTOR_FOR_EACH (walked, &walker->modules) {
        if (walked->module == module)
            return frame_in(walked, address);
    }

    unsigned number = profile_add_module(&walker->recording->profile, module->file);

    VECTOR_PUSH(&walker->modules, (struct walked_module){module, number});
    return frame_in(VECTOR_LAST(&walker->modules), address);
}

void remote_walk(struct remote_walker *walker, const struct thread *thread, struct sample *sample)
{
    struct thread_view view;
    struct sframe_coro_cursor cursor;

    snprintf(sample->program, sizeof sample->program, "%s", program_name(walker->process));
    walker->modules.count = 0;
    walker->stray_address = 0;
    thread_view_init(&view, walker->process, thread->thread_pointer);
    view.target.next_writable = NULL; /* a sample is not worth a search of all memory */
    if (!walker->recording->splices)
        view.options.flags |= SFRAME_CORO_NO_SPLICE;
    sframe_coro_start_registers(&cursor, &view.options, &thread->registers);
    sample_walk(sample, &cursor, locate, walker);
}

static bool is_still_loaded(struct program *process, const struct module *module)
{
    uint8_t loaded[FINGERPRINT_SIZE];
    size_t size = 0;
    const uint8_t *expected = module_bytes_at(module, module->start, &size);

    size = MIN(size, sizeof loaded);
    if (!expected)
        return true;
    return process->source->read(process->source_data, module->start, loaded, size) == size &&
           memcmp(loaded, expected, size) == 0;
}

/* Whether reading the modules again puts every address of the walk where it was. */
static bool survives_refresh(struct remote_walker *walker)
{
    uint64_t started_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    VECTOR(struct module) before = {0};

    VECTOR_FOR_EACH (walked, &walker->modules)
        VECTOR_PUSH(&before, *walked->module);

    bool is_same = process_refresh(walker->process) &&
                   !program_module_at(walker->process, walker->stray_address);

    VECTOR_FOR_EACH (old, &before) {
        const struct module *now = program_module_at(walker->process, old->start);

        is_same = is_same && now && now->file == old->file && now->bias == old->bias;
    }
    VECTOR_FREE(&before);
    walker->next_refresh_ns = clock_ns(CLOCK_MONOTONIC) +
                              REFRESH_SHARE * (clock_ns(CLOCK_THREAD_CPUTIME_ID) - started_ns);
    return is_same;
}

bool remote_walk_is_sound(struct remote_walker *walker)
{
    VECTOR_FOR_EACH (walked, &walker->modules) {
        if (!is_still_loaded(walker->process, walked->module))
            return survives_refresh(walker);
    }
    if (walker->stray_address && clock_ns(CLOCK_MONOTONIC) >= walker->next_refresh_ns)
        return survives_refresh(walker);
    return true;
}

void remote_walker_free(struct remote_walker *walker)
{
    VECTOR_FREE(&walker->modules);
}
