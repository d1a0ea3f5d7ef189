/* SPDX-License-Identifier: MIT */
#include "bpf/loader/cells.h"

#include <string.h>
#include <sys/param.h>

void *sfc_cells_take(struct cells *cells, struct sfc_array *array, size_t count, size_t stride)
{
    size_t needed = howmany(count * stride, SFC_CELL_SIZE);
    unsigned first = atomic_load(cells->used);

    do {
        cells->is_full |= needed > cells->count - first;
        if (cells->is_full)
            return NULL;
    } while (!atomic_compare_exchange_weak(cells->used, &first, first + needed));
    *array = (struct sfc_array){.offset = first * SFC_CELL_SIZE, .count = count, .stride = stride};
    return &cells->memory[first];
}

static uint32_t hash_of(const struct sfc_site *site)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    uint64_t words[sizeof *site / sizeof(uint64_t)];
    uint64_t hash = 0;

    memcpy(words, site, sizeof words);
    for (size_t index = 0; index < sizeof words / sizeof *words; index++)
        hash = (hash ^ hash >> 32 ^ words[index]) * golden_ratio;
    return hash >> 48;
}

uint32_t sfc_cells_add_site(struct cells *cells, const struct sfc_site *site)
{
    uint32_t *recent = &cells->recent_sites[hash_of(site) % RECENT_SITES];
    struct sfc_array place;

    if (memcmp(&cells->memory[*recent], site, sizeof *site) == 0)
        return *recent;

    struct sfc_site *cell = sfc_cells_take(cells, &place, 1, sizeof *site);

    if (!cell)
        return 0;
    *cell = *site;
    *recent = place.offset / SFC_CELL_SIZE;
    return *recent;
}
