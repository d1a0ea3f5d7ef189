/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What has been recorded so far: the profile, and the account of how it was taken. */
#ifndef PROFILE_RECORDING_H
#define PROFILE_RECORDING_H

#include "profile/profile.h"
#include "support/diagnostic.h"

enum sampler_kind {
    SAMPLER_AUTO,
    SAMPLER_BPF,
    SAMPLER_SIGNAL,
    SAMPLER_PTRACE,
};

struct wait_rate {
    uint64_t readings; /* of pages */
    uint64_t covered_ns;
};

/* The account of --wait. */
struct wait_account {
    bool has_tables;
    struct wait_rate changing; /* where tasks come and go */
    struct wait_rate steady;
    double unconfirmed_periods;
    uint64_t twice_counted_ns; /* in blocking calls of coroutines whose frames are not known */
    uint64_t unreachable_ns;   /* left out, as that of frames that nothing points to */
};

struct recording {
    struct profile profile;
    struct symbolizer *symbolizer;
    bool splices;
    uint64_t started_ns; /* on the monotonic clock */

    enum sampler_kind sampler;
    struct problem why_not_bpf; /* empty unless it was the first choice */

    uint64_t samples;
    uint64_t lost_samples;
    uint64_t samples_after_pause;
    VECTOR(const struct object_file *) files_left_out; /* the kernel had no room for their tables */
    uint64_t periods;
    uint64_t filtered_periods; /* of those, what --focus and --ignore left out */
    uint64_t used_ns;          /* the CPU time that the kernel counted meanwhile, or 0 if unknown */
    uint64_t by_source[TICK_SOURCE_COUNT];
    /* Traces that ended early, by enum sframe_coro_end. */
    uint64_t short_stacks[UINT8_MAX + 1];
    uint64_t short_splices[UINT8_MAX + 1];
    struct wait_account waits;
};

void recording_add(struct recording *recording, const struct sample *sample);

/* The account, on standard error, with a warning for whatever makes the profile misleading. */
void recording_report(const struct recording *recording, const char *output);

#endif
