/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef PROFILE_BPF_TARGET_H
#define PROFILE_BPF_TARGET_H

#include <sys/types.h>

/* What to sample. With neither a command nor a process, it is every process. */
struct kernel_target {
    const char *command; /* which this process is about to run */
    pid_t process;
    size_t table_bytes;
};

#endif
