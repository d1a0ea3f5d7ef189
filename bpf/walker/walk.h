/* SPDX-License-Identifier: MIT */
/* The maps, the state of a walk, and the ways to read the tables and the program's memory. */
#ifndef BPF_WALKER_WALK_H
#define BPF_WALKER_WALK_H

#include "bpf/walker/kernel.h"

enum {
    SFC_NATIVES_MAX = 2048, /* more than a trace holds, since frames that hand over are hidden */
    SFC_MODULES_HELD = 8,
    /* The next reads are mostly a little further on; an awaiter's frame often lies just before. */
    SFC_WINDOW_SIZE = 1024,
    SFC_WINDOW_BEHIND = 384,
    SFC_MAPLE_NODE_WORDS = 32,
    /* Steps of links and of searches in one walk, which interrupts have to wait for. */
    SFC_WORK_MAX = 20000,
    SFC_SEARCH_STEPS_MAX = 26,
    SFC_NOT_FOUND = -1,
};

/* A file as this process has it, or a mapping of code that no table describes. */
struct sfc_module {
    uint64_t start;
    struct sfc_file file;
};

/* What the first pass leaves of a native frame. */
struct sfc_native {
    uint64_t site; /* the PC, plus 1 if it is exact */
    uint64_t sp;
    uint64_t cfa;    /* or 0 */
    uint64_t resume; /* of its coroutine */
    uint64_t frame;  /* what the table gives as that one's frame, or 0 */
    uint64_t origin; /* an anchor's first pointer, or 0 */
    uint32_t offset;
    uint16_t file;
    uint16_t anchor;
    uint8_t phase;
    uint8_t flags;       /* enum sfc_site_flag */
    uint8_t state_flags; /* enum coro_state_flag */
    uint8_t index_byte;
    bool may_have_resumed;
    bool is_exact;
};

/* As struct chain. */
struct sfc_chain {
    uint64_t pointer;
    uint64_t child;
    uint64_t owner;
    uint64_t cycle_mark;
    uint32_t length;
    uint16_t link;
    uint8_t loads;
    uint8_t target;
    uint8_t end;
    bool is_checked;
    bool is_joined;
    /* The awaiter that was last visited. Its PC is 0 if it is not shown. */
    bool is_node;
    bool has_line;
    uint32_t silent_hops;
    uint64_t pc;
    uint64_t coroutine;
};

/* As struct upcoming. */
struct sfc_upcoming {
    uint64_t frame;
    uint64_t site;
    uint64_t inlined_call;
    bool is_known;
    bool is_past_finish;
};

struct sfc_walk {
    uint64_t word; /* the last that was read */
    uint64_t window_start;
    uint64_t window_reach; /* a word is in it if it starts before this offset */
    uint32_t work;

    uint32_t module_count;
    uint32_t module; /* the last one used */
    bool lacks_tables;
    struct sframe_coro_bpf_identity lacking;

    uint64_t site;
    uint64_t registers[SFC_NOWHERE];
    uint32_t known;
    uint32_t stored; /* these are still only the address of the value */
    bool is_exact;
    bool is_before_resume; /* the last frame that was passed */
    uint8_t native_end;
    uint32_t native_count;

    uint32_t next_native;
    uint32_t found_native;
    bool splices;
    bool is_splicing;
    struct splice_state state;
    struct shown shown;
    struct sfc_upcoming upcoming;
    struct sfc_chain chain;
    struct sfc_chain task;
    struct sfc_chain ahead;

    struct sframe_coro_bpf_identity identity;
    struct sfc_module modules[SFC_MODULES_HELD];
    uint8_t window[SFC_WINDOW_SIZE + sizeof(uint64_t)]; /* the verifier has no finer bound */
    uint64_t node[SFC_MAPLE_NODE_WORDS];
};

/* What a callback of bpf_loop is given. */
struct sfc_loop {
    struct sfc_walk *walk;
    struct sframe_coro_bpf_trace *trace;
};

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __uint(max_entries, SFC_USUAL_TABLE_BYTES / SFC_CELL_SIZE);
    __type(key, uint32_t);
    __type(value, struct sfc_site);
} sfc_cells SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, SFC_IDENTITIES_MAX);
    __type(key, struct sframe_coro_bpf_identity);
    __type(value, struct sfc_file);
} sfc_files SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1);
    __type(key, uint32_t);
    __type(value, struct sfc_probe);
} sfc_probes SEC(".maps");

/* The second is for the loader's questions, which a sample may interrupt. */
struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 2);
    __type(key, uint32_t);
    __type(value, struct sfc_walk);
} sfc_walks SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, SFC_NATIVES_MAX);
    __type(key, uint32_t);
    __type(value, struct sfc_native);
} sfc_natives SEC(".maps");

SFC_INLINE void *sfc_element(void *array, uint32_t index)
{
    return bpf_map_lookup_elem(array, &index);
}

SFC_INLINE struct sfc_native *sfc_native_at(const struct sfc_walk *walk, uint32_t index)
{
    return index < walk->native_count ? sfc_element(&sfc_natives, index) : NULL;
}

SFC_INLINE struct sfc_module *sfc_module(struct sfc_walk *walk)
{
    return &walk->modules[walk->module % SFC_MODULES_HELD];
}

SFC_INLINE uint64_t sfc_coro_base(struct sfc_walk *walk)
{
    const struct sfc_module *module = sfc_module(walk);

    return module->start + module->file.coro_base;
}

SFC_INLINE const void *sfc_bytes_at(uint32_t offset, uint32_t stride)
{
    const char *cell = sfc_element(&sfc_cells, offset / SFC_CELL_SIZE);

    if (!cell)
        return NULL;
    barrier_var(cell); /* the verifier allows no addition before that test */
    return cell + (offset & (SFC_CELL_SIZE - stride));
}

SFC_INLINE const void *sfc_entry(struct sfc_walk *walk, enum sfc_part part, uint32_t index,
                                 uint32_t stride)
{
    const struct sfc_array *array = &sfc_module(walk)->file.parts[part];

    return index < array->count ? sfc_bytes_at(array->offset + index * stride, stride) : NULL;
}

/* An entry of the last module used, or NULL. */
#define SFC_ENTRY(walk, part, type, index)                                                         \
    ((const type *)sfc_entry(walk, part, index, SFC_STRIDE(type)))

/* Of `count` entries at `offset`, which start with their keys, the last that is at most `key`. */
SFC_INLINE uint32_t sfc_search(uint32_t offset, uint32_t count, uint32_t stride, uint32_t key)
{
    uint32_t found = 0;

    for (int step = 0; step < SFC_SEARCH_STEPS_MAX && count > 1; step++) {
        uint32_t half = count / 2;
        const uint32_t *middle = sfc_bytes_at(offset + (found + half) * stride, sizeof *middle);

        if (!middle)
            break;

        /* With a branch here, the verifier would follow each way through the search. */
        int64_t is_above = (int64_t)key - *middle;

        barrier_var(is_above);
        is_above >>= 63;
        barrier_var(is_above);
        found += half & ~is_above;
        count -= half;
    }
    return found;
}

/* The index of the entry with this key, among `count` from `first` on; the last, if several. */
SFC_GLOBAL int sfc_find(struct sfc_walk *walk, uint64_t part, uint32_t first, uint32_t count,
                        uint64_t key)
{
    if (!walk || part >= SFC_PART_COUNT || count == 0 || key > UINT32_MAX)
        return SFC_NOT_FOUND;

    const struct sfc_array *array = &sfc_module(walk)->file.parts[part];
    uint32_t stride = array->stride;
    uint32_t offset = array->offset + first * stride;
    uint32_t index = sfc_search(offset, count, stride, key);
    const uint32_t *found = sfc_bytes_at(offset + index * stride, sizeof *found);

    return found && *found == key ? (int)(first + index) : SFC_NOT_FOUND;
}

/* The same, for the parts that are sorted by an address. */
SFC_INLINE int sfc_find_address(struct sfc_walk *walk, enum sfc_part part, uint64_t address)
{
    return sfc_find(walk, part, 0, sfc_module(walk)->file.parts[part].count,
                    address - sfc_coro_base(walk));
}

SFC_INLINE uint64_t sfc_word_in_window(const struct sfc_walk *walk, uint64_t address)
{
    return *(const uint64_t *)&walk->window[(address - walk->window_start) % SFC_WINDOW_SIZE];
}

/* Reads into walk->word, and fills the window from the same page. */
SFC_GLOBAL bool sfc_read_afresh(struct sfc_walk *walk, uint64_t address, uint64_t size)
{
    uint64_t in_page = address % SFC_PAGE_SIZE;

    if (!walk || size == 0 || size > sizeof walk->word)
        return false;
    if (in_page > SFC_PAGE_SIZE - sizeof walk->word) {
        walk->word = 0;
        return bpf_probe_read_user(&walk->word, size, (const void *)address) == 0;
    }

    uint64_t first = in_page > SFC_WINDOW_BEHIND ? in_page - SFC_WINDOW_BEHIND : 0;

    if (first > SFC_PAGE_SIZE - SFC_WINDOW_SIZE)
        first = SFC_PAGE_SIZE - SFC_WINDOW_SIZE;
    walk->window_start = address - in_page + first;
    walk->window_reach = 0;
    if (bpf_probe_read_user(walk->window, SFC_WINDOW_SIZE, (const void *)walk->window_start) != 0)
        return false;
    walk->window_reach = SFC_WINDOW_SIZE - sizeof walk->word + 1;
    walk->word = sfc_word_in_window(walk, address);
    return true;
}

/* Reads 1 to 8 bytes of the program into walk->word. Its neighbours then cost no call. */
SFC_INLINE bool sfc_read(struct sfc_walk *walk, uint64_t address, uint64_t size)
{
    if (size == 0 || size > sizeof walk->word)
        return false;
    if (address - walk->window_start < walk->window_reach)
        walk->word = sfc_word_in_window(walk, address);
    else if (!sfc_read_afresh(walk, address, size))
        return false;
    walk->word &= UINT64_MAX >> (sizeof walk->word - size) * 8;
    return true;
}

SFC_INLINE bool sfc_read_word(struct sfc_walk *walk, uint64_t address)
{
    return sfc_read(walk, address, sizeof walk->word);
}

#endif
