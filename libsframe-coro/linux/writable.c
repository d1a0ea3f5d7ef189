/* SPDX-License-Identifier: MIT */
/*
 * Only a process that is about to end gets here. It may take its time over that, as exit does,
 * while a profiler samples it; so all its passes share one allowance.
 */
#include "libsframe-coro/memory/writable.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "libsframe-coro/memory/safe-read.h"

#define ALLOWANCE (INT64_C(4) << 30) /* in bytes */
#define LEAST_CHARGE (ALLOWANCE / 16)

enum {
    MAX_RANGES = 1 << 16,
    HEXADECIMAL = 16,
};

struct range {
    uint64_t start;
    uint64_t end;
};

/* Too large for a signal stack, and too seldom needed to be static. */
struct workspace {
    uint64_t page[SMALLEST_PAGE / WORD_SIZE];
    uint64_t total_size;
    size_t count;
    struct range ranges[MAX_RANGES];
};

static bool add_range(struct workspace *work, struct range range)
{
    if (work->count == MAX_RANGES)
        return false;
    work->ranges[work->count++] = range;
    work->total_size += range.end - range.start;
    return true;
}

/* A line of /proc/PID/maps begins as "7f00-7fa0 rw-p". */
struct maps_line {
    enum {
        START,
        END,
        READ_FLAG,
        WRITE_FLAG,
        REST
    } field;
    struct range range;
};

static bool parse_character(struct workspace *work, struct maps_line *line, char character)
{
    uint64_t *number = line->field == START ? &line->range.start : &line->range.end;

    if (character == '\n') {
        *line = (struct maps_line){START};
    } else if (line->field <= END && character != '-' && character != ' ') {
        *number =
            *number * HEXADECIMAL + (character < 'a' ? character - '0' : character - 'a' + 10);
    } else if (line->field != REST) {
        if (line->field++ == WRITE_FLAG && character == 'w')
            return add_range(work, line->range);
    }
    return true;
}

static bool list_own_ranges(struct workspace *work)
{
    /* /proc/self is empty once the first thread has exited. */
    long file = syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
    const char *text = (const char *)work->page;
    struct maps_line line = {START};
    bool fits = true;
    long size;

    if (file < 0)
        return false;
    while ((size = syscall(SYS_read, file, work->page, sizeof work->page)) > 0) {
        for (long i = 0; i < size; i++)
            fits &= parse_character(work, &line, text[i]);
    }
    syscall(SYS_close, file);
    return fits && size == 0;
}

static bool list_target_ranges(struct workspace *work, const struct sframe_coro_target *target)
{
    struct range range = {0};

    while (target->next_writable(target->data, range.end, &range.start, &range.end)) {
        if (!add_range(work, range))
            return false;
    }
    return true;
}

static bool list_ranges(struct workspace *work, const struct space *space)
{
    static _Atomic int64_t allowance = ALLOWANCE;

    if (space->target)
        return list_target_ranges(work, space->target) && work->total_size <= ALLOWANCE;
    if (allowance <= 0 || !list_own_ranges(work))
        return false;

    int64_t charge = MAX((int64_t)work->total_size, LEAST_CHARGE);

    return atomic_fetch_sub(&allowance, charge) >= charge;
}

/* What this process cannot read holds no frame. What a target leaves out, as a core does, may. */
static bool visit_page(struct workspace *work, const struct space *space, uint64_t address,
                       page_visitor *visit, void *context)
{
    const struct sframe_coro_target *target = space->target;
    struct iovec to = {work->page, sizeof work->page};
    struct iovec from = {(void *)address, sizeof work->page};

    if (target)
        return target->read(target->data, address, work->page, sizeof work->page) &&
               visit(context, address, work->page);
    if (address - (uint64_t)work < sizeof *work ||
        sfc_safe_read(&to, 1, &from, 1) < sizeof work->page)
        return true;
    return visit(context, address, work->page);
}

static bool visit_ranges(struct workspace *work, const struct space *space, page_visitor *visit,
                         void *context)
{
    for (const struct range *range = work->ranges; range < work->ranges + work->count; range++) {
        for (uint64_t address = range->start; address < range->end; address += SMALLEST_PAGE) {
            if (!visit_page(work, space, address, visit, context))
                return false;
        }
    }
    return true;
}

bool sfc_may_visit_writable(const struct space *space)
{
    const struct sframe_coro_target *target = space->target;

    if (!target)
        return !sfc_reading_is_restricted();
    return target->size >= sizeof *target && target->next_writable;
}

bool sfc_visit_writable(struct space *space, page_visitor *visit, void *context)
{
    int saved_errno = errno;
    struct workspace *work = (void *)syscall(SYS_mmap, NULL, sizeof *work, PROT_READ | PROT_WRITE,
                                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0L);
    bool is_whole = false;

    if (work != MAP_FAILED) {
        is_whole = list_ranges(work, space) && visit_ranges(work, space, visit, context);
        syscall(SYS_munmap, work, sizeof *work);
    }
    errno = saved_errno;
    return is_whole;
}
