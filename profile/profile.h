/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Time by distinct stack. Samples are added up as they come, so a profile grows with the
 * number of stacks and not with time. Names are looked up once, when recording is over.
 */
#ifndef PROFILE_PROFILE_H
#define PROFILE_PROFILE_H

#include "inspect/filter.h"
#include "profile/sample.h"
#include "support/interned.h"

/* A source-level call. Texts are numbers in the profile's `texts`, where 0 is the empty one. */
struct profile_call {
    uint32_t function;
    uint32_t symbol;
    uint32_t file;
    uint32_t line;
};

struct profile_location {
    struct sample_frame frame;
    VECTOR(struct profile_call) calls; /* innermost first; all but the last are inlined */
};

struct profile_stack {
    uint32_t program; /* a text */
    pid_t process;    /* or 0 */
    pid_t thread;     /* or 0 */
    size_t depth;
    size_t task_depth;         /* as in a sample */
    const uint32_t *locations; /* innermost first */
    uint64_t samples;
    uint64_t periods;
};

struct profile {
    const char *title;
    bool is_of_waits; /* and not of CPU time */
    uint64_t period_ns;
    uint64_t start_ns; /* since the epoch */
    uint64_t duration_ns;
    const struct descriptions *descriptions; /* they say which coroutines only wrap a task */

    VECTOR(struct object_file *) modules; /* a frame's module is a position here, plus one */
    unsigned kernel_module;               /* or SAMPLE_NO_MODULE */
    VECTOR(struct profile_location) locations;
    VECTOR(struct profile_stack) stacks;
    struct interned texts; /* all printable UTF-8 */

    struct interned module_keys;
    struct interned location_keys;
    struct interned trace_keys;
    struct interned stack_keys;
};

void profile_init(struct profile *profile, const char *title, uint64_t period_ns);
void profile_free(struct profile *profile);

/* The number by which frames name this file, which must outlive the profile. */
unsigned profile_add_module(struct profile *profile, struct object_file *file);
/* Adds so many samples with this one's stack, which weigh `periods` together. */
void profile_add_samples(struct profile *profile, const struct sample *sample, uint64_t count,
                         uint64_t periods);

/* Fills in the calls of every location. */
void profile_symbolize(struct profile *profile);

/* Drops the stacks that do not count, after profile_symbolize. Returns their periods. */
uint64_t profile_filter(struct profile *profile, const struct stack_filter *filter);

/* Makes each stack that is in a task start at its outermost coroutine. */
void profile_root_at_tasks(struct profile *profile);

/* Whatever is not printable UTF-8 becomes '?', so that no format has to cope with it. */
uint32_t profile_add_text(struct profile *profile, const char *text);
const char *profile_text(const struct profile *profile, uint32_t text);

#endif
