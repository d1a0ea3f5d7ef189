/* SPDX-License-Identifier: GPL-3.0-or-later */
/* One run of `record`: starts the samplers, waits for the end, and writes the profile. */
#ifndef PROFILE_SESSION_SESSION_H
#define PROFILE_SESSION_SESSION_H

#include <sys/types.h>

#include "profile/recording.h"
#include "profile/writers/output.h"
#include "support/process.h"

struct record_request {
    const char *output;
    long rate;       /* in Hz */
    double duration; /* in seconds; 0 for no limit */
    pid_t process;   /* or 0 */
    char **command;  /* or NULL */
    bool is_of_all;
    enum sampler_kind sampler;
    size_t table_bytes;
    bool is_native;
    bool is_of_waits;
    enum stack_root root;
    struct stack_filter filter;
    word_list runtimes;
    word_list debug_directories; /* the last is NULL */
};

/* Reports any error, and returns the exit status. */
int session_run(const struct record_request *request);

#endif
