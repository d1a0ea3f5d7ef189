/* SPDX-License-Identifier: MIT */
/*
 * The ranges of generated code that have been registered, in a skip list.
 *
 * Writers take turns under a mutex. Readers take no lock: they only announce themselves, and a
 * range that was removed is freed by the first writer who finds no reader inside. So nobody ever
 * waits for a trace.
 */
#include "libsframe-coro/formats/sframe-section.h"
#include "libsframe-coro/native/replay.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    LEVELS = 12,
    LEVEL_BITS = 2, /* each level has a quarter of the ranges of the one below */
};

struct range {
    uint64_t start;
    uint64_t size;
    struct sframe_section section;
    struct range *next_retired;
    struct range *_Atomic next[LEVELS];
    uint8_t sframe[];
};

static struct range *_Atomic first[LEVELS];
static _Atomic unsigned readers;
static struct range *retired;
static pthread_mutex_t writing = PTHREAD_MUTEX_INITIALIZER;

/* The last range that starts below `limit`. `links`, if not NULL, gets the way on at each level. */
static struct range *find_before(uint64_t limit, struct range *_Atomic **links)
{
    struct range *before = NULL;

    for (int level = LEVELS - 1; level >= 0; level--) {
        struct range *_Atomic *link = before ? &before->next[level] : &first[level];

        for (struct range *next = *link; next && next->start < limit; next = *link) {
            before = next;
            link = &next->next[level];
        }
        if (links)
            links[level] = link;
    }
    return before;
}

bool sfc_self_find_generated_rule(uint64_t address, struct frame_rule *rule)
{
    if (!atomic_load_explicit(&first[0], memory_order_relaxed))
        return false;
    readers++;

    const struct range *range = find_before(address + 1, NULL);
    bool found = range && address - range->start < range->size &&
                 sfc_sframe_find_rule(&range->section, address, rule) == FORMAT_OK;

    readers--;
    return found;
}

static bool insert(struct range *range)
{
    struct range *_Atomic *links[LEVELS];
    const struct range *before = find_before(range->start, links);
    const struct range *after = *links[0];
    uint64_t hash = hash_bits(range->start, 64);
    int height = __builtin_clzll(hash | 1) / LEVEL_BITS + 1;

    if ((before && range->start - before->start < before->size) ||
        (after && after->start - range->start < range->size))
        return false;
    for (int level = 0; level < height && level < LEVELS; level++) {
        range->next[level] = *links[level];
        *links[level] = range;
    }
    return true;
}

static bool retire(uint64_t start)
{
    struct range *_Atomic *links[LEVELS];

    find_before(start, links);

    struct range *range = *links[0];

    if (!range || range->start != start)
        return false;
    for (int level = LEVELS - 1; level >= 0; level--) {
        if (*links[level] == range)
            *links[level] = range->next[level];
    }
    range->next_retired = retired;
    retired = range;
    return true;
}

static void free_retired(void)
{
    if (readers != 0)
        return;
    while (retired) {
        struct range *range = retired;

        retired = range->next_retired;
        free(range);
    }
}

/* Only what is in a module is ever cached. */
static void forget_cached_rules(uint64_t start)
{
    struct loaded_image image;

    if (!sfc_self_find_image(start, &image))
        return;
    sfc_cache_clear();
    sfc_replay_forget_all();
}

int sframe_coro_register_code(const void *code, size_t code_size, const void *sframe,
                              size_t sframe_size, uint64_t sframe_address)
{
    uint64_t start = (uint64_t)code;

    if (!code || !sframe || start + code_size <= start || sframe_size > PTRDIFF_MAX)
        return EINVAL;

    struct range *range = calloc(1, sizeof *range + sframe_size);

    if (!range)
        return ENOMEM;
    range->start = start;
    range->size = code_size;
    memcpy(range->sframe, sframe, sframe_size);

    struct bytes copy = bytes_over(range->sframe, sframe_size, sframe_address);

    if (sfc_sframe_open(&range->section, copy) != FORMAT_OK ||
        range->section.machine != HOST_ARCH.machine) {
        free(range);
        return EINVAL;
    }
    pthread_mutex_lock(&writing);

    bool is_inserted = insert(range);

    free_retired();
    pthread_mutex_unlock(&writing);
    if (!is_inserted) {
        free(range);
        return EEXIST;
    }
    forget_cached_rules(start);
    return 0;
}

int sframe_coro_unregister_code(const void *code)
{
    pthread_mutex_lock(&writing);

    bool is_retired = retire((uint64_t)code);

    free_retired();
    pthread_mutex_unlock(&writing);
    if (!is_retired)
        return ENOENT;
    forget_cached_rules((uint64_t)code);
    return 0;
}
