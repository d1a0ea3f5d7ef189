/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What the reader's test programs share. Each is run with the name of one of its scenarios. */
#ifndef READER_CHECK_H
#define READER_CHECK_H

#include <sframe-coro.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
/* After a call, keeps it from becoming a jump. */
#define KEEP_FRAME() __asm__ volatile("" ::: "memory")
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define CHECK(condition) check_that(condition, __FILE__, __LINE__, #condition)
#define CHECK_EQUAL(actual, expected)                                                              \
    check_equal((uint64_t)(actual), (uint64_t)(expected), __FILE__, __LINE__, #actual)

enum {
    ROOM = 128
};

static inline void check_that(bool holds, const char *file, int line, const char *text)
{
    if (!holds) {
        fprintf(stderr, "%s:%d: not true: %s\n", file, line, text);
        _exit(1);
    }
}

static inline void check_equal(uint64_t actual, uint64_t expected, const char *file, int line,
                               const char *text)
{
    if (actual != expected) {
        fprintf(stderr, "%s:%d: %s is %#lx, not %#lx\n", file, line, text, actual, expected);
        _exit(1);
    }
}

/* Takes the cursor's frames, and returns how many. */
static inline int take_frames(struct sframe_coro_cursor *cursor, struct sframe_coro_frame *frames)
{
    int count = 0;

    for (; count < ROOM; count++) {
        frames[count].size = sizeof frames[count];
        if (!sframe_coro_next(cursor, &frames[count]))
            break;
    }
    return count;
}

struct scenario {
    const char *name;
    void (*run)(void);
};

#define SCENARIO(function) {#function, function}

#define MAIN(...)                                                                                  \
    int main(int argc, char **argv)                                                                \
    {                                                                                              \
        static const struct scenario scenarios[] = {__VA_ARGS__};                                  \
                                                                                                   \
        for (size_t index = 0; index < COUNT_OF(scenarios); index++) {                             \
            if (argc < 2) {                                                                        \
                puts(scenarios[index].name);                                                       \
            } else if (strcmp(argv[1], scenarios[index].name) == 0) {                              \
                scenarios[index].run();                                                            \
                puts("ok");                                                                        \
            }                                                                                      \
        }                                                                                          \
        return 0;                                                                                  \
    }

#endif
