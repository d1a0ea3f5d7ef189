/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "profile/wait/parked-fibers.h"

#include <string.h>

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

static void keep_as_last(struct fiber_watch *watch, const struct snapshot *found)
{
    watch->last.count = 0;
    VECTOR_FOR_EACH (fiber, &found->fibers)
        target_note_stack(watch->target, &fiber->trace, fiber->is_confirmed, &watch->last);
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
    uint64_t weight_ns = target_time_since(target, watch->surveyed_ns);

    VECTOR_FOR_EACH (fiber, &found.fibers) {
        if (!excerpt_bytes_at(&watch->excerpt, fiber->context, sizeof(uint64_t)))
            target_charge_stack(target, &fiber->trace, weight_ns, fiber->is_confirmed);
    }
    if (target_is_there(target)) {
        keep_as_last(watch, &found);
        watch->sampled_ns = now;
    }
    snapshot_free(&found);
    /* Many libraries could make fibers and make none. The surveys alone will do for those. */
    watch->has_had_fibers |= watch->last.count > 0;
    if (!watch->has_had_fibers)
        excerpt_free(&excerpt);
    excerpt_free(&watch->excerpt);
    watch->excerpt = excerpt;
    watch->surveyed_ns = now;
}

static void charge_last(struct fiber_watch *watch)
{
    struct wait_target *target = watch->target;

    target_charge_noted(target, &watch->last, target_time_since(target, watch->sampled_ns));
    watch->sampled_ns = target_now(target);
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
    keep_as_last(watch, &found);
    snapshot_free(&found);
    charge_last(watch);
    process->excerpt = NULL;
}

void fiber_watch_settle(struct fiber_watch *watch)
{
    charge_last(watch);
    VECTOR_FREE(&watch->last);
    excerpt_free(&watch->excerpt);
    interned_free(&watch->checked_files);
    *watch = (struct fiber_watch){.target = watch->target};
}
