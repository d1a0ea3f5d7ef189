/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Native stacks to order. */
#ifndef BENCH_PATHS_H
#define BENCH_PATHS_H

#ifdef __cplusplus
extern "C" {
#endif

enum {
    FUNCTION_COUNT = 512,
    MAX_PATH_LENGTH = 32,
};

struct path {
    unsigned short functions[MAX_PATH_LENGTH];
};

void choose_path(struct path *path, unsigned *seed);

/* Calls `bottom` under `length` frames of the path's functions. */
int descend(const struct path *path, int length, int (*bottom)(void *), void *data);

#ifdef __cplusplus
}
#endif

#endif
