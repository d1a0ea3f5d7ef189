/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Adds samples up by stack, and names their frames. */
#include "profile/profile.h"

#include <libiberty/libiberty.h>
#include <sys/param.h>

#include "profile/kernel-symbols.h"
#include "support/text.h"

void profile_init(struct profile *profile, const char *title, uint64_t period_ns)
{
    *profile = (struct profile){.period_ns = period_ns};
    profile_add_text(profile, "");
    profile->title = profile_text(profile, profile_add_text(profile, title));
}

void profile_free(struct profile *profile)
{
    VECTOR_FOR_EACH (location, &profile->locations)
        VECTOR_FREE(&location->calls);
    VECTOR_FREE(&profile->modules);
    VECTOR_FREE(&profile->locations);
    VECTOR_FREE(&profile->stacks);
    interned_free(&profile->texts);
    interned_free(&profile->module_keys);
    interned_free(&profile->location_keys);
    interned_free(&profile->trace_keys);
    interned_free(&profile->stack_keys);
}

uint32_t profile_add_text(struct profile *profile, const char *text)
{
    char *copy = text_make_printable(xstrdup(text ? text : ""));
    uint32_t number = interned_text_index(&profile->texts, copy);

    free(copy);
    return number;
}

const char *profile_text(const struct profile *profile, uint32_t text)
{
    return interned_at(&profile->texts, text, NULL);
}

unsigned profile_add_module(struct profile *profile, struct object_file *file)
{
    size_t position = interned_index(&profile->module_keys, &file, sizeof file);

    if (position == profile->modules.count)
        VECTOR_PUSH(&profile->modules, file);
    return position + 1 < 1 << SAMPLE_MODULE_BITS ? position + 1 : SAMPLE_NO_MODULE;
}

static uint32_t add_location(struct profile *profile, struct sample_frame frame)
{
    /* Generated code keeps moving, and its addresses would tell nobody anything. */
    if (frame.module == SAMPLE_NO_MODULE)
        frame.address = 0;

    size_t number = interned_index(&profile->location_keys, &frame, sizeof frame);
    if (number == profile->locations.count)
        VECTOR_PUSH(&profile->locations, (struct profile_location){.frame = frame});
    return number;
}

void profile_add_samples(struct profile *profile, const struct sample *sample, uint64_t count,
                         uint64_t periods)
{
    uint32_t locations[SAMPLE_DEPTH_MAX];

    for (size_t i = 0; i < sample->depth; i++)
        locations[i] = add_location(profile, sample->frames[i]);

    /* Many threads can share one copy of the locations. */
    uint32_t trace =
        interned_index(&profile->trace_keys, locations, sample->depth * sizeof *locations);
    uint32_t program = profile_add_text(profile, sample->program);
    const uint32_t key[] = {trace, program, sample->pid, sample->tid, sample->task_depth};
    size_t number = interned_index(&profile->stack_keys, key, sizeof key);

    if (number == profile->stacks.count) {
        struct profile_stack stack = {
            .program = program,
            .process = sample->pid,
            .thread = sample->tid,
            .depth = sample->depth,
            .task_depth = MIN(sample->task_depth, sample->depth),
            .locations = interned_at(&profile->trace_keys, trace, NULL),
        };

        VECTOR_PUSH(&profile->stacks, stack);
    }
    profile->stacks.items[number].samples += count;
    profile->stacks.items[number].periods += periods;
}

/* As in perf's profiles, a function that has no name goes by its file's: "[libc.so.6]". */
static uint32_t add_function_name(struct profile *profile, const char *function,
                                  const struct object_file *file)
{
    if (function)
        return profile_add_text(profile, function);

    const char *file_name = lbasename(file->path);
    char *name = file_name[0] == '[' ? xstrdup(file_name) : xasprintf("[%s]", file_name);
    uint32_t text = profile_add_text(profile, name);

    free(name);
    return text;
}

static void symbolize_location(struct profile *profile, struct profile_location *location)
{
    struct sample_frame frame = location->frame;

    if (frame.module == SAMPLE_NO_MODULE) {
        VECTOR_PUSH(&location->calls,
                    (struct profile_call){.function = profile_add_text(profile, "[unknown]")});
        return;
    }

    struct object_file *file = profile->modules.items[frame.module - 1];
    struct frame_site site = {frame.address, frame.is_suspended, frame.has_no_line};
    struct source_calls calls = object_file_calls(file, site);

    for (size_t i = 0; i < calls.count; i++) {
        const struct source_call *source = &calls.items[i];
        struct profile_call call = {
            .function = add_function_name(profile, source->function, file),
            .symbol = profile_add_text(profile, source->symbol),
            .file = profile_add_text(profile, source->file),
            .line = source->line,
        };

        VECTOR_PUSH(&location->calls, call);
    }
}

static void symbolize_in_kernel(struct profile *profile, struct profile_location *location,
                                const kernel_symbol_list *symbols)
{
    const struct kernel_symbol *symbol = VECTOR_FLOOR(symbols, location->frame.address);
    uint32_t name = profile_add_text(profile, symbol ? symbol->name : KERNEL_NAME);

    VECTOR_PUSH(&location->calls, (struct profile_call){.function = name, .symbol = name});
}

void profile_symbolize(struct profile *profile)
{
    bool has_kernel = profile->kernel_module != SAMPLE_NO_MODULE;
    kernel_symbol_list kernel = has_kernel ? kernel_symbols_read() : (kernel_symbol_list){0};

    VECTOR_FOR_EACH (location, &profile->locations) {
        if (has_kernel && location->frame.module == profile->kernel_module)
            symbolize_in_kernel(profile, location, &kernel);
        else
            symbolize_location(profile, location);
    }
    kernel_symbols_free(&kernel);
}

static unsigned match_location(const struct profile *profile, const struct stack_filter *filter,
                               const struct profile_location *location)
{
    unsigned matched = 0;

    VECTOR_FOR_EACH (call, &location->calls) {
        struct source_call source = {
            .function = profile_text(profile, call->function),
            .file = call->file ? profile_text(profile, call->file) : NULL,
            .line = (int)call->line,
        };

        matched |= filter_match(filter, &source);
    }
    return matched;
}

uint64_t profile_filter(struct profile *profile, const struct stack_filter *filter)
{
    unsigned *by_location = XNEWVEC(unsigned, profile->locations.count);
    uint64_t dropped = 0;

    for (size_t i = 0; i < profile->locations.count; i++)
        by_location[i] = match_location(profile, filter, &profile->locations.items[i]);
    VECTOR_FOR_EACH (stack, &profile->stacks) {
        unsigned matched = 0;

        for (size_t i = 0; i < stack->depth; i++)
            matched |= by_location[stack->locations[i]];
        if (!filter_keeps(filter, matched)) {
            dropped += stack->periods;
            stack->samples = 0;
        }
    }
    VECTOR_KEEP_IF(stack, &profile->stacks, stack->samples > 0);
    free(by_location);
    return dropped;
}

void profile_root_at_tasks(struct profile *profile)
{
    VECTOR_FOR_EACH (stack, &profile->stacks) {
        if (stack->task_depth > 0)
            stack->depth = stack->task_depth;
    }
}
