/* SPDX-License-Identifier: MIT */
/*
 * Makes one system call do for many reads.
 *
 * When a walk reads an address that its snapshot lacks, the call fetches every block that an
 * earlier walk read along with that address. If there was none, it fetches the whole page, since
 * frames that were allocated in turn tend to be neighbours. Only the addresses are a guess: no walk
 * ever sees bytes that were copied before it began.
 *
 * A snapshot is locked only while it changes. Any walk may take it over at any other time, which
 * its former user notices by the lock's count.
 */
#include "libsframe-coro/memory/snapshot.h"

#include "libsframe-coro/memory/history.h"
#include "libsframe-coro/memory/safe-read.h"

enum {
    SNAPSHOT_COUNT = 16,
    NO_START = 1,
};

static struct snapshot {
    _Alignas(64) struct snapshot_blocks blocks;
    unsigned count;
    uint64_t page;                /* the address of the one that was fetched, or NO_START */
    uint64_t wanted[BLOCK_COUNT]; /* the address for which each block was first fetched */
    /* These are too large for a signal stack. */
    uint64_t group[BLOCK_COUNT];
    struct iovec from[BLOCK_COUNT + 1];
} snapshots[SNAPSHOT_COUNT];

/*
 * The kernel pins each page that it writes to, which costs as much as ten blocks. The copies are
 * out of step with words, or a search of memory would take each copy of a frame for a coroutine.
 */
static struct {
    _Alignas(SMALLEST_PAGE) uint8_t misalignment[WORD_SIZE / 2];
    struct copy {
        uint8_t blocks[BLOCK_COUNT][BLOCK_SIZE];
        uint8_t page[SMALLEST_PAGE];
    } of[SNAPSHOT_COUNT];
} copies;

static _Atomic unsigned snapshots_given;
/* From 1. A thread keeps to one, and so has it in its processor's cache. */
static THREAD_LOCAL uint8_t own_snapshot;

static struct snapshot *snapshot_of(const struct snapshot_claim *claim)
{
    return (struct snapshot *)claim->blocks;
}

static uint64_t round_down(uint64_t address, uint64_t unit)
{
    return address - address % unit;
}

static int find_block(const struct snapshot *snapshot, uint64_t address)
{
    for (int block = 0; block < BLOCK_COUNT; block++) {
        if (snapshot->blocks.starts[block] == round_down(address, BLOCK_SIZE))
            return block;
    }
    return -1;
}

static void add_block(struct snapshot *snapshot, uint64_t address)
{
    uint64_t start = round_down(address, BLOCK_SIZE);

    snapshot->blocks.guesses[hash_bits(start, GUESS_BITS)] = snapshot->count;
    snapshot->blocks.starts[snapshot->count] = start;
    snapshot->wanted[snapshot->count++] = address;
}

static void keep_blocks(struct snapshot *snapshot, unsigned count)
{
    while (snapshot->count > count)
        snapshot->blocks.starts[--snapshot->count] = NO_START;
}

/* Fills the blocks from `first` on, and the page unless it is 0. Drops what is unreadable. */
INLINE void fetch(struct snapshot *snapshot, unsigned first, uint64_t page)
{
    struct copy *copy = &copies.of[snapshot - snapshots];
    size_t blocks_size = (size_t)(snapshot->count - first) * BLOCK_SIZE;
    struct iovec to[] = {{copy->blocks[first], blocks_size}, {copy->page, SMALLEST_PAGE}};
    size_t span_count = 0;

    for (unsigned block = first; block < snapshot->count; block++) {
        uint64_t start = snapshot->blocks.starts[block];

        /* This cannot fault, and the kernel would wait for each line in turn. */
        __builtin_prefetch((const void *)start);
        __builtin_prefetch((const void *)(start + BLOCK_SIZE - 1));
        if (block > first && start == snapshot->blocks.starts[block - 1] + BLOCK_SIZE &&
            start % SMALLEST_PAGE != 0)
            snapshot->from[span_count - 1].iov_len += BLOCK_SIZE;
        else
            snapshot->from[span_count++] = (struct iovec){(void *)start, BLOCK_SIZE};
    }
    if (page != 0)
        snapshot->from[span_count++] = (struct iovec){(void *)page, SMALLEST_PAGE};

    size_t copied = sfc_safe_read(to, page != 0 ? 2 : 1, snapshot->from, span_count);

    if (page != 0)
        snapshot->page = copied == blocks_size + SMALLEST_PAGE ? page : NO_START;
    keep_blocks(snapshot, first + copied / BLOCK_SIZE);
}

/* Returns whether the address has been fetched, by what earlier walks read with it. */
static bool fetch_as_before(struct snapshot *snapshot, uint64_t address)
{
    unsigned first = snapshot->count;
    size_t count = sfc_history_recall(address, snapshot->group, BLOCK_COUNT - first);

    if (count == 0)
        return false;
    for (size_t index = 0; index < count; index++) {
        if (first == 0 || find_block(snapshot, snapshot->group[index]) < 0)
            add_block(snapshot, snapshot->group[index]);
    }
    if (snapshot->count > first)
        fetch(snapshot, first, 0);
    return find_block(snapshot, address) >= 0;
}

/* There must be room for a block. */
static void fetch_anew(struct snapshot *snapshot, uint64_t address, uint64_t next)
{
    struct copy *copy = &copies.of[snapshot - snapshots];
    uint64_t page = round_down(address, SMALLEST_PAGE);
    uint64_t next_page = round_down(next, SMALLEST_PAGE);

    /* An address in the kernel's half would make the whole call fail. */
    if (page != snapshot->page && next_page != 0 && next_page != page &&
        next < CACHE_PERMANENT_VIEW.size / 2) {
        add_block(snapshot, address);
        fetch(snapshot, snapshot->count - 1, next_page);
        return;
    }
    if (page != snapshot->page)
        fetch(snapshot, snapshot->count, page);
    if (page != snapshot->page)
        return;
    __builtin_memcpy(copy->blocks[snapshot->count],
                     &copy->page[round_down(address - page, BLOCK_SIZE)], BLOCK_SIZE);
    add_block(snapshot, address);
}

/* Sorted, so that neighbours will share a span. */
static void add_to_history(struct snapshot *snapshot, uint32_t used)
{
    uint64_t *group = snapshot->group;
    size_t count = 0;

    for (; used != 0; used &= used - 1) {
        uint64_t address = snapshot->wanted[__builtin_ctz(used)];
        size_t place = count++;

        for (; place > 0 && group[place - 1] > address; place--)
            group[place] = group[place - 1];
        group[place] = address;
    }
    sfc_history_add(group, count);
}

static bool lock_claimed(struct snapshot_claim *claim)
{
    return claim->blocks && seqlock_try_write(&claim->blocks->lock, claim->lock_count);
}

/* Locks the thread's snapshot; or another, if some walk has taken that one from it. */
static bool lock_any(struct snapshot_claim *claim)
{
    bool moves = claim->blocks || own_snapshot == 0;

    for (unsigned tried = 0; tried < SNAPSHOT_COUNT; tried++, moves = true) {
        if (moves)
            own_snapshot = snapshots_given++ % SNAPSHOT_COUNT + 1;

        struct snapshot *snapshot = &snapshots[own_snapshot - 1];

        if (!seqlock_try_write(&snapshot->blocks.lock, seqlock_count(&snapshot->blocks.lock)))
            continue;
        if (!snapshot->blocks.data)
            snapshot->count = BLOCK_COUNT;
        snapshot->blocks.data = copies.of[snapshot - snapshots].blocks[0];
        snapshot->page = NO_START;
        keep_blocks(snapshot, 0);
        *claim = (struct snapshot_claim){.blocks = &snapshot->blocks};
        return true;
    }
    return false;
}

static void make_room(struct snapshot_claim *claim)
{
    if (snapshot_of(claim)->count < BLOCK_COUNT)
        return;
    if (claim->has_missed)
        add_to_history(snapshot_of(claim), claim->used);
    keep_blocks(snapshot_of(claim), 0);
    claim->used = 0;
    claim->has_missed = false;
}

OWN_FRAME bool sfc_snapshot_extend(struct snapshot_claim *claim, uint64_t address, uint64_t next)
{
    if (!lock_claimed(claim) && !lock_any(claim))
        return false;

    struct snapshot *snapshot = snapshot_of(claim);

    make_room(claim);
    claim->has_missed |= snapshot->count > 0;
    if (round_down(address, SMALLEST_PAGE) == snapshot->page ||
        !fetch_as_before(snapshot, address)) {
        make_room(claim);
        claim->has_missed = true;
        fetch_anew(snapshot, address, next);
    }
    claim->lock_count = seqlock_end_write(&snapshot->blocks.lock);
    return true;
}

/* Returns false if the snapshot is another walk's by now. `*is_found` is set otherwise. */
static bool copy_out(struct snapshot_claim *claim, uint64_t address, uint8_t *to, size_t size,
                     bool *is_found)
{
    int block = find_block(snapshot_of(claim), address);

    *is_found = block >= 0;
    if (*is_found) {
        const uint8_t *from = &claim->blocks->data[block * BLOCK_SIZE + address % BLOCK_SIZE];

        for (size_t index = 0; index < size; index++)
            to[index] = from[index];
        claim->used |= UINT32_C(1) << block;
    }
    return seqlock_is_unchanged(&claim->blocks->lock, claim->lock_count);
}

static bool read_in_block(struct snapshot_claim *claim, uint64_t address, void *buffer, size_t size,
                          uint64_t next)
{
    struct iovec to = {buffer, size};
    struct iovec from = {(void *)address, size};
    bool is_found;

    if (claim->blocks && copy_out(claim, address, buffer, size, &is_found) && is_found)
        return true;
    if (sfc_snapshot_extend(claim, address, next) &&
        copy_out(claim, address, buffer, size, &is_found))
        return is_found;
    return sfc_safe_read(&to, 1, &from, 1) == size;
}

bool sfc_snapshot_read(struct snapshot_claim *claim, uint64_t address, void *buffer, size_t size,
                       uint64_t next)
{
    for (uint8_t *to = buffer; size > 0;) {
        size_t room = BLOCK_SIZE - address % BLOCK_SIZE;
        size_t part = size < room ? size : room;

        if (address < SMALLEST_PAGE || !read_in_block(claim, address, to, part, next))
            return false;
        address += part;
        to += part;
        size -= part;
    }
    return true;
}

void sfc_snapshot_publish(struct snapshot_claim *claim, bool is_final)
{
    struct snapshot *snapshot = snapshot_of(claim);
    bool has_waste = is_final && claim->used + UINT64_C(1) != UINT64_C(1) << snapshot->count;

    if (!(claim->has_missed || has_waste) || claim->used == 0 || !lock_claimed(claim))
        return;
    add_to_history(snapshot, claim->used);
    claim->has_missed = false;
    claim->lock_count = seqlock_end_write(&snapshot->blocks.lock);
}
