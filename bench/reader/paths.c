/* SPDX-License-Identifier: GPL-3.0-or-later */
/* 512 functions with frames of many sizes, some of which save registers. */
#include "paths.h"

#include <stdlib.h>

struct trip {
    const struct path *path;
    int (*bottom)(void *);
    void *data;
};

typedef int function(const struct trip *trip, int left);
static function *const functions[FUNCTION_COUNT];

/* The numbers are octal, so that pasting digits counts. */
#define DEFINE(number)                                                                             \
    static int function_##number(const struct trip *trip, int left)                                \
    {                                                                                              \
        volatile int locals[1 + (number) % 29];                                                    \
                                                                                                   \
        locals[0] = number;                                                                        \
        int result = left > 1 ? functions[trip->path->functions[left - 2]](trip, left - 1)         \
                              : trip->bottom(trip->data);                                          \
        return result + locals[0] + ((number) % 2 ? left : 0) + ((number) % 3 ? !trip->data : 0);  \
    }
#define NAME(number) function_##number,
/* clang-format off */
#define TIMES_8(each, high) \
    each(high##0) each(high##1) each(high##2) each(high##3) \
    each(high##4) each(high##5) each(high##6) each(high##7)
#define TIMES_64(each, high) \
    TIMES_8(each, high##0) TIMES_8(each, high##1) TIMES_8(each, high##2) TIMES_8(each, high##3) \
    TIMES_8(each, high##4) TIMES_8(each, high##5) TIMES_8(each, high##6) TIMES_8(each, high##7)
#define TIMES_512(each) \
    TIMES_64(each, 00) TIMES_64(each, 01) TIMES_64(each, 02) TIMES_64(each, 03) \
    TIMES_64(each, 04) TIMES_64(each, 05) TIMES_64(each, 06) TIMES_64(each, 07)
/* clang-format on */

TIMES_512(DEFINE)

static function *const functions[FUNCTION_COUNT] = {TIMES_512(NAME)};

void choose_path(struct path *path, unsigned *seed)
{
    for (int index = 0; index < MAX_PATH_LENGTH; index++)
        path->functions[index] = rand_r(seed) % FUNCTION_COUNT;
}

int descend(const struct path *path, int length, int (*bottom)(void *), void *data)
{
    struct trip trip = {path, bottom, data};

    return functions[path->functions[length - 2]](&trip, length - 1);
}
