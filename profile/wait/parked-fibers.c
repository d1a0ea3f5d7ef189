/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "profile/wait/parked-fibers.h"

#include <string.h>
#include <sys/param.h>

#include "binary/symbols.h"
#include "inspect/fibers/fibers.h"
#include "inspect/process.h"
#include "inspect/survey.h"

enum {
    SPARE_BYTES = 512 * 1024
};

/* The C library defines makecontext whether it is used or not, unless it is linked statically. */
static bool makes_fibers(const struct program *process, const struct module *module)
{
    static const char name[] = "makecontext";
    const struct image *image = object_file_symbols(module->file);
    size_t size = 0;
    const uint8_t *dynamic_names = module_bytes_at(module, module->start, &size);

    if (image_symbol_named(image, "make_fcontext"))
        return true;
    if (image_symbol_named(image, name))
        return module == program_module_at(process, process->entry);
    return dynamic_names && memmem(dynamic_names, size, name, sizeof name);
}

static bool may_have_fibers(struct fiber_watch *watch)
{
    const struct program *process = watch->target->process;

    VECTOR_FOR_EACH (module, &process->modules) {
        size_t known = interned_count(&watch->checked_files);

        if (!watch->may_have_fibers &&
            interned_index(&watch->checked_files, &module->file, sizeof module->file) == known)
            watch->may_have_fibers = makes_fibers(process, module);
    }
    return watch->may_have_fibers;
}

static void charge(struct wait_target *target, const struct fiber *fiber, uint64_t since_ns,
                   uint64_t now)
{
    uint64_t weight_ns = now - MIN(now, MAX(since_ns, target->started_ns));

    target_charge_stack(target, &fiber->trace, weight_ns, fiber->is_confirmed);
}

/* Those outside the excerpt have been seen by no sample since the last survey. */
void fiber_watch_survey(struct fiber_watch *watch)
{
    struct wait_target *target = watch->target;
    struct snapshot found = {.program = target->process, .parts = SNAPSHOT_FIBERS};
    struct excerpt excerpt = {0};

    if (!may_have_fibers(watch))
        return;
    survey_by_search(&found, find_fibers, SPARE_BYTES, &excerpt);
    fiber_watch_sample(watch);

    uint64_t now = target_now(target);

    VECTOR_FOR_EACH (fiber, &found.fibers) {
        if (!excerpt_bytes_at(&watch->excerpt, fiber->context, sizeof(uint64_t)))
            charge(target, fiber, watch->surveyed_ns, now);
    }
    if (target_is_there(target)) {
        snapshot_free(&watch->last);
        watch->last = found;
        watch->sampled_ns = now;
    } else {
        snapshot_free(&found);
    }
    /* Many libraries could make fibers and make none. The surveys alone will do for those. */
    watch->has_had_fibers |= watch->last.fibers.count > 0;
    if (!watch->has_had_fibers)
        excerpt_free(&excerpt);
    excerpt_free(&watch->excerpt);
    watch->excerpt = excerpt;
    watch->surveyed_ns = now;
}

static void charge_last(struct fiber_watch *watch)
{
    uint64_t now = target_now(watch->target);

    VECTOR_FOR_EACH (fiber, &watch->last.fibers)
        charge(watch->target, fiber, watch->sampled_ns, now);
    watch->sampled_ns = now;
}

/* A fiber that moves while it is copied has no trace that reaches its start, and is left out. */
void fiber_watch_sample(struct fiber_watch *watch)
{
    struct program *process = watch->target->process;
    struct snapshot found = {.program = process, .parts = SNAPSHOT_FIBERS};

    if (watch->excerpt.spans.count == 0)
        return;
    process_copy_excerpt(process, &watch->excerpt);
    if (!target_is_there(watch->target))
        return;
    process->excerpt = &watch->excerpt;
    find_fibers(&found);
    snapshot_free(&watch->last);
    watch->last = found;
    charge_last(watch);
    process->excerpt = NULL;
}

void fiber_watch_settle(struct fiber_watch *watch)
{
    charge_last(watch);
    snapshot_free(&watch->last);
    excerpt_free(&watch->excerpt);
    interned_free(&watch->checked_files);
    *watch = (struct fiber_watch){.target = watch->target};
}
