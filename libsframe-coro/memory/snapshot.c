/* SPDX-License-Identifier: MIT */
/*
 * Makes one system call do for many reads.
 *
 * A walk reads through a snapshot: copies of small blocks of memory. The snapshot stays behind,
 * filed under the first address that the walk read. The next walk that starts there fetches afresh,
 * in one call, every block that the last one used, and so usually finds all it needs. Only the
 * addresses are a guess: no walk ever sees bytes that were copied before it began.
 *
 * A snapshot is locked only during the call. Any walk may take it over at any other time, which
 * its former user notices by the lock's count.
 */
#include "libsframe-coro/memory/safe-read.h"
#include "libsframe-coro/memory/self.h"
#include "libsframe-coro/memory/seqlock.h"

enum {
    SNAPSHOT_COUNT = 28,
    BLOCK_COUNT = 32,
    BLOCK_SIZE = 128,
    GUESS_COUNT = 64,
    READ_AHEAD = 4, /* blocks */
};

struct snapshot {
    _Alignas(BLOCK_SIZE) seqlock lock;
    _Atomic uint32_t used;           /* a bit for each block */
    uint64_t addresses[BLOCK_COUNT]; /* 0 where a block holds nothing */
    uint8_t guesses[GUESS_COUNT];    /* which block has an address, by its low bits */
    uint8_t blocks[BLOCK_COUNT][BLOCK_SIZE];
    /* The call's arguments, which are too large for a signal stack. */
    uint8_t order[BLOCK_COUNT];
    struct iovec to[BLOCK_COUNT];
    struct iovec from[BLOCK_COUNT];
};

static struct snapshot snapshots[SNAPSHOT_COUNT];
static _Atomic uint64_t first_addresses[SNAPSHOT_COUNT];
static _Atomic unsigned next_victim;

static inline int find_block(const struct snapshot *snapshot, uint64_t address)
{
    int guess = snapshot->guesses[address / BLOCK_SIZE % GUESS_COUNT];

    if (snapshot->addresses[guess] == address)
        return guess;
    for (int block = 0; block < BLOCK_COUNT; block++) {
        if (snapshot->addresses[block] == address)
            return block;
    }
    return -1;
}

/* Returns the new number of spans. */
static size_t add_span(struct iovec *spans, size_t count, uint64_t start, bool may_join)
{
    if (count > 0 && may_join &&
        (uint64_t)spans[count - 1].iov_base + spans[count - 1].iov_len == start) {
        spans[count - 1].iov_len += BLOCK_SIZE;
        return count;
    }
    spans[count] = (struct iovec){(void *)start, BLOCK_SIZE};
    return count + 1;
}

/* Fills the first `count` blocks of snapshot->order. Returns how many could be read. */
static unsigned fetch(struct snapshot *snapshot, unsigned count)
{
    size_t to_count = 0;
    size_t from_count = 0;

    for (unsigned index = 0; index < count; index++) {
        unsigned block = snapshot->order[index];
        uint64_t address = snapshot->addresses[block];

        snapshot->guesses[address / BLOCK_SIZE % GUESS_COUNT] = block;
        to_count = add_span(snapshot->to, to_count, (uint64_t)snapshot->blocks[block], true);
        from_count = add_span(snapshot->from, from_count, address, address % SMALLEST_PAGE != 0);
    }

    unsigned filled =
        sfc_safe_read(snapshot->to, to_count, snapshot->from, from_count) / BLOCK_SIZE;

    for (unsigned index = filled; index < count; index++)
        snapshot->addresses[snapshot->order[index]] = 0;
    return filled;
}

/* Keeps the blocks that were used, sorted so that neighbours share a span, and fetches them. */
static void refresh(struct snapshot *snapshot, uint32_t used)
{
    unsigned count = 0;

    for (unsigned block = 0; block < BLOCK_COUNT; block++) {
        uint64_t address = snapshot->addresses[block];
        unsigned place = count;

        snapshot->addresses[block] = 0;
        if (address == 0 || !(used >> block & 1))
            continue;
        for (; place > 0 && snapshot->addresses[place - 1] > address; place--)
            snapshot->addresses[place] = snapshot->addresses[place - 1];
        snapshot->addresses[place] = address;
        snapshot->order[count] = count;
        count++;
    }
    if (count > 0)
        fetch(snapshot, count);
}

static bool take(struct snapshot_claim *claim, unsigned number, uint64_t address)
{
    struct snapshot *snapshot = &snapshots[number];

    if (!seqlock_try_write(&snapshot->lock, seqlock_count(&snapshot->lock)))
        return false;

    uint32_t used = atomic_exchange_explicit(&snapshot->used, 0, memory_order_relaxed);

    if (atomic_load_explicit(&first_addresses[number], memory_order_relaxed) != address) {
        atomic_store_explicit(&first_addresses[number], address, memory_order_relaxed);
        used = 0;
    }
    refresh(snapshot, used);
    *claim = (struct snapshot_claim){seqlock_end_write(&snapshot->lock), number + 1};
    return true;
}

static bool take_for(struct snapshot_claim *claim, uint64_t address)
{
    for (unsigned number = 0; number < SNAPSHOT_COUNT; number++) {
        if (atomic_load_explicit(&first_addresses[number], memory_order_relaxed) == address &&
            take(claim, number, address))
            return true;
    }
    return take(claim, atomic_fetch_add(&next_victim, 1) % SNAPSHOT_COUNT, address);
}

/* Gives the blocks from `start` on places that are not `*taken`. Returns the new count. */
static unsigned plan(struct snapshot *snapshot, uint64_t start, uint32_t *taken, unsigned count)
{
    for (unsigned ahead = 0; ahead < READ_AHEAD && *taken != UINT32_MAX; ahead++) {
        uint64_t address = start + ahead * BLOCK_SIZE;
        int block = find_block(snapshot, address);

        if (block < 0) {
            /* An empty place if there is one, since what was read ahead may yet be wanted. */
            block = find_block(snapshot, 0);
            if (block < 0 || (*taken >> block & 1))
                block = __builtin_ctz(~*taken);
            snapshot->addresses[block] = address;
            snapshot->order[count++] = block;
        }
        *taken |= UINT32_C(1) << block;
    }
    return count;
}

enum outcome {
    OUTCOME_DONE,
    OUTCOME_UNREADABLE,
    OUTCOME_LOST, /* the snapshot is full, or another walk's */
};

OWN_FRAME static enum outcome extend(struct snapshot_claim *claim, uint64_t start, uint64_t next)
{
    struct snapshot *snapshot = &snapshots[claim->number - 1];
    uint32_t taken = atomic_load_explicit(&snapshot->used, memory_order_relaxed);

    if (taken == UINT32_MAX || !seqlock_try_write(&snapshot->lock, claim->count))
        return OUTCOME_LOST;

    unsigned count = plan(snapshot, start, &taken, 0);

    if (next >= SMALLEST_PAGE)
        count = plan(snapshot, next - next % BLOCK_SIZE, &taken, count);

    unsigned filled = fetch(snapshot, count);

    claim->count = seqlock_end_write(&snapshot->lock);
    return filled > 0 ? OUTCOME_DONE : OUTCOME_UNREADABLE;
}

static void copy(uint8_t *to, const uint8_t *from, size_t size)
{
    if (size == sizeof(uint64_t)) {
        __builtin_memcpy(to, from, sizeof(uint64_t));
        return;
    }
    for (size_t index = 0; index < size; index++)
        to[index] = from[index];
}

static enum outcome read_claimed(struct snapshot_claim *claim, uint64_t address, void *buffer,
                                 size_t size, uint64_t next)
{
    struct snapshot *snapshot = &snapshots[claim->number - 1];
    uint64_t start = address - address % BLOCK_SIZE;
    int block = find_block(snapshot, start);

    if (block < 0) {
        enum outcome outcome = extend(claim, start, next);

        if (outcome != OUTCOME_DONE)
            return outcome;
        block = find_block(snapshot, start);
        if (block < 0)
            return OUTCOME_LOST;
    }
    copy(buffer, &snapshot->blocks[block][address - start], size);
    if (!seqlock_is_unchanged(&snapshot->lock, claim->count))
        return OUTCOME_LOST;

    uint32_t used = atomic_load_explicit(&snapshot->used, memory_order_relaxed);

    atomic_store_explicit(&snapshot->used, used | UINT32_C(1) << block, memory_order_relaxed);

    return OUTCOME_DONE;
}

static bool read_in_block(struct snapshot_claim *claim, uint64_t address, void *buffer, size_t size,
                          uint64_t next)
{
    enum outcome outcome = OUTCOME_LOST;

    if (claim->number != 0)
        outcome = read_claimed(claim, address, buffer, size, next);
    if (outcome == OUTCOME_LOST && take_for(claim, address))
        outcome = read_claimed(claim, address, buffer, size, next);
    if (outcome != OUTCOME_LOST)
        return outcome == OUTCOME_DONE;

    struct iovec to = {buffer, size};
    struct iovec from = {(void *)address, size};

    return sfc_safe_read(&to, 1, &from, 1) == size;
}

bool sfc_self_read(struct snapshot_claim *claim, uint64_t address, void *buffer, size_t size,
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
