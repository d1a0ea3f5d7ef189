/* SPDX-License-Identifier: MIT */
/*
 * The layout of .sframe_coro, for its writer and its readers. doc/format.md is the specification.
 *
 * Fields are in the byte order of the ELF file and naturally aligned. A field that says "from
 * base" is a link-time address less coro_header.base; add the load bias to use it.
 */
#ifndef FORMATS_CORO_FORMAT_H
#define FORMATS_CORO_FORMAT_H

#include <stdint.h>

#define CORO_SECTION_NAME ".sframe_coro"
#define CORO_NOTE_SECTION_NAME ".note.sframe-coro"
#define CORO_NOTE_NAME "sframe-coro"
#define CORO_MAGIC "SFRMCORO"

enum {
    CORO_NOTE_TYPE = 1,
    /* Changes only when a reader of the previous version would misread the table. */
    CORO_VERSION = 1,
    CORO_ALIGNMENT = 8,
    CORO_MAX_PARTS = 64,
    CORO_MAX_STEPS = 16,         /* in one link */
    CORO_MAX_ALTERNATIVES = 8,   /* links tried through coro_link.otherwise */
    CORO_MAX_NESTED_COPIES = 64, /* entries for one inlined call */
    CORO_MAX_SAMPLES = 32,       /* entries of CORO_PART_CODE that a tracer looks at */
    CORO_MAX_RANGE_SIZE = UINT16_MAX,
    CORO_NO_LINK = UINT16_MAX,
    CORO_NO_ANCHOR = UINT16_MAX,
};

#define CORO_NO_COROUTINE UINT32_MAX
#define CORO_NO_ADDRESS UINT32_MAX

/* The start of the note's descriptor, which is aligned to 4 only. All zero until finished. */
struct coro_note {
    uint64_t table_address; /* at link time */
    uint64_t table_size;
};

struct coro_header {
    char magic[8];
    uint16_t version;
    uint16_t machine;     /* e_machine */
    uint16_t header_size; /* the part directory starts here */
    uint16_t part_count;
    uint64_t base;
    /* The sum of p_memsz over executable PT_LOADs, which grows if the code is rewritten. */
    uint64_t code_size;
    /* At link time, or 0. A static executable may have no PT_GNU_EH_FRAME to find it by. */
    uint64_t eh_frame_address;
    uint64_t eh_frame_size;
    /* zlib's CRC-32 of the whole table with this field 0, or 0. For tools; a tracer ignores it. */
    uint32_t checksum;
    uint32_t reserved;
};

/* A reader skips kinds that it does not know, and treats a missing part as empty. */
enum coro_part_kind {
    CORO_PART_BUILD_ID = 1, /* bytes: the build ID that the table was made for */
    CORO_PART_RANGES,
    CORO_PART_ROWS,
    CORO_PART_STATES,
    CORO_PART_COROUTINES,
    CORO_PART_POINTS,
    CORO_PART_LINKS,
    CORO_PART_STEPS,
    CORO_PART_ANCHORS,
    CORO_PART_OBJECTS,
    CORO_PART_WAITS, /* a uint32_t of enum coro_wait for each point, at the point's index */
    CORO_PART_INLINED_CALLS,
    CORO_PART_CODE,
    CORO_PART_APPROXIMATE_POINTS, /* the sorted uint32_t indexes of points whose line is a guess */
    CORO_PART_CHILD_SLOTS,        /* a uint32_t for each point; see coro_child_slot */
    CORO_PART_KIND_LIMIT
};

/* An array. Its entries may be larger than a reader knows: step by entry_size. */
struct coro_part {
    uint16_t kind;
    uint16_t entry_size;
    uint32_t count;
    uint32_t offset; /* from the start of the table */
};

/* Code about which the table says something. Sorted by start; ranges do not overlap. */
struct coro_range {
    uint32_t start; /* from base */
    uint16_t size;
    uint16_t row_count;
    uint32_t first_row;
    uint32_t coroutine; /* whose body this is, or CORO_NO_COROUTINE */
};

/*
 * The state that holds from `offset` to the next row; a range's first row has offset 0. Look up
 * an interrupted frame by its PC, and a caller by its return address less 1. A call instruction's
 * last byte may start a row of its own, for what holds while the callee runs.
 */
struct coro_row {
    uint16_t offset; /* from the start of the range */
    uint16_t state;
};

enum coro_phase {
    /* Not running a coroutine here: ordinary code, or code that destroys one. */
    CORO_PHASE_NONE,
    CORO_PHASE_RUNNING,
    /* In await_suspend, with the index stored. Someone else may have resumed it since. */
    CORO_PHASE_SUSPENDING,
    /* As above, for the final suspend and whatever else ends it. The resume pointer may be null. */
    CORO_PHASE_FINISHING,
    /* It has suspended or finished, and only passes control on: neither shown nor spliced from. */
    CORO_PHASE_HANDING_OVER,
    /* Code that both runs and destroys it: RUNNING if the index is even, NONE if it is odd. */
    CORO_PHASE_RUNNING_IF_EVEN,
};

enum coro_location_kind {
    CORO_LOCATION_UNKNOWN,
    CORO_LOCATION_REGISTER,    /* the value is register + offset */
    CORO_LOCATION_AT_REGISTER, /* it is stored at register + offset */
    CORO_LOCATION_CFA,         /* the value is CFA + offset */
    CORO_LOCATION_AT_CFA,      /* it is stored at CFA + offset */
    /* It is somewhere in memory, and its suspend index has its coro_search_bit in `offset`. */
    CORO_LOCATION_SEARCH,
};

enum {
    CORO_SEARCH_LAST_BIT = 31 /* it stands for all higher indexes too */
};

static inline uint32_t coro_search_bit(uint64_t index)
{
    return UINT32_C(1) << (index < CORO_SEARCH_LAST_BIT ? index : CORO_SEARCH_LAST_BIT);
}

struct coro_location {
    uint8_t kind;
    uint8_t dwarf_register;
    uint8_t index_byte; /* see CORO_STATE_HAS_INDEX */
    uint8_t reserved;
    int32_t offset;
};

enum coro_state_flag {
    CORO_STATE_INLINED_CALL = 1, /* the call that ends here is in CORO_PART_INLINED_CALLS */
    /* What the frame holds unless it has been resumed or replaced since it suspended: */
    CORO_STATE_HAS_INDEX = 2,    /* a suspend index whose low byte is frame.index_byte */
    CORO_STATE_HAS_FINISHED = 4, /* a null resume pointer */
    /* Whether await_suspend may have resumed some coroutine, which can have done that: */
    CORO_STATE_AFTER_RESUME = 8,     /* it may have */
    CORO_STATE_CALL_MAY_RESUME = 16, /* it may have, unless the callee's state says otherwise */
    CORO_STATE_BEFORE_RESUME = 32,   /* in such a callee: it has not, but for a call with 16 */
};

struct coro_state {
    uint8_t phase;
    uint8_t flags;
    uint16_t anchor; /* or CORO_NO_ANCHOR */
    struct coro_location frame;
};

/* Where a coroutine's link came from. A walk only tells the first from the others. */
enum coro_link_source {
    /* Not known, so the chain is cut here. With any other source, no link is a chain's true end. */
    CORO_SOURCE_NONE,
    CORO_SOURCE_DIRECTIVE,
    CORO_SOURCE_DESCRIPTION,
    CORO_SOURCE_CODE,        /* it is what the coroutine wakes as it ends */
    CORO_SOURCE_UNCONFIRMED, /* awaiters store themselves there, but no code is seen to read it */
};

/* Sorted by resume. A frame starts with the addresses of its resume and destroy functions. */
struct coro_coroutine {
    uint32_t resume;       /* from base */
    uint32_t destroy;      /* from base, or CORO_NO_ADDRESS */
    uint32_t index_offset; /* of the suspend index in the frame */
    uint8_t index_size;    /* in bytes; 0 if there is no index, which then reads as 0 */
    uint8_t link_source;
    uint16_t point_count;
    uint32_t first_point;
    uint16_t link;       /* from the frame to its awaiter, or CORO_NO_LINK */
    uint16_t child_link; /* from the frame to the coroutine that it awaits, or CORO_NO_LINK */
};

/* Where a suspended coroutine waits. A coroutine's points are sorted by index. */
struct coro_point {
    uint32_t index;
    uint32_t pc; /* from base; like a return address: pc - 1 has the line of the co_await */
};

/* What a point can wait for. Where the table does not say, it is CORO_WAIT_ANY. */
enum coro_wait {
    CORO_WAIT_ANY = 1,         /* some coroutine */
    CORO_WAIT_NOT_STARTED = 2, /* nothing: this is the initial suspend */
    CORO_WAIT_FIRST_KIND = 4,  /* this and each higher bit: the coroutines whose links check it */
};

/*
 * A coroutine whose task has posted it stays at that point while it is queued, and another job may
 * point at it. So a coroutine's checked link of one load leads there only if the word in the
 * point's child slot points back, at that coroutine's frame or promise.
 */
enum coro_child_slot {
    CORO_SLOT_UNCHECKED,
    CORO_SLOT_REFUSES, /* no such link leads there */
};

/* What the pointer that a link's steps produce points at. */
enum coro_target {
    CORO_TARGET_COROUTINE, /* a coroutine frame */
    CORO_TARGET_NODE,      /* a node of an async stack, which holds a return address */
    CORO_TARGET_OBJECT,    /* an object whose vtable is looked up in its module's objects */
};

enum coro_link_flag {
    /* The return address of a node that has no next is in a frame that the native walk shows. */
    CORO_LINK_SKIP_LAST_NODE = 1,
    /*
     * Show a coroutine only at CORO_WAIT_ANY, and pass over one that has not started. An object
     * with no entry is a doubt, as is an unreadable load where there is an `otherwise`.
     */
    CORO_LINK_CHECKED = 2,
};

/* A way from one pointer to another. */
struct coro_link {
    uint32_t first_step;
    uint8_t step_count;
    uint8_t target;
    uint16_t flags;
    uint16_t otherwise; /* the link to try when these steps end with nothing, or CORO_NO_LINK */
    uint16_t next;      /* for a node: the link from it onward, often this one's twin */
    int32_t pc_offset;  /* for a node: where it holds its return address; null ends the chain */
};

/* Each works on a pointer p. A reader stops, with a reason, at an operation it does not know. */
enum coro_operation {
    CORO_STEP_ADD,     /* p += offset */
    CORO_STEP_LOAD,    /* p = *(p + offset); nothing if that is at most `value` */
    CORO_STEP_MASK,    /* p &= offset, sign-extended; nothing if that is null */
    CORO_STEP_REQUIRE, /* nothing unless the `size` bytes at p + offset equal `value` */
    CORO_STEP_REFUSE,  /* nothing if they do */

    CORO_STEP_REQUIRE_BITS, /* nothing unless they have one of the bits of `value` */
    CORO_STEP_REFUSE_BITS,  /* nothing if they have */
    /* Unless p is a coroutine at a wait in `offset`: doubt if `value` is 0, and else nothing. */
    CORO_STEP_CHECK,
    CORO_STEP_RESTART, /* p = the link's first pointer */
    /* Nothing unless p is `value` more than the word at the link's first pointer + offset. */
    CORO_STEP_REQUIRE_WORD,
};

struct coro_step {
    uint8_t operation;
    uint8_t size;
    uint16_t value;
    int32_t offset;
};

/* Where an anchor's first pointer comes from. */
enum coro_origin {
    CORO_ORIGIN_NONE,     /* the anchor only bounds a splice */
    CORO_ORIGIN_LOCATION, /* `location`, in the anchor's own native frame */
    CORO_ORIGIN_GLOBAL,   /* the link-time address `address` */
    /* The address of a thread-local: */
    CORO_ORIGIN_TLS_FIXED,  /* the thread pointer + tls_offset */
    CORO_ORIGIN_TLS_SLOT,   /* the thread pointer + the word at `address` + tls_offset */
    CORO_ORIGIN_TLS_MODULE, /* __tls_get_addr of the tls_index at `address` + tls_offset */
    /* This thread's value for the pthread key that is stored at `address`. */
    CORO_ORIGIN_PTHREAD_KEY,
};

enum coro_anchor_flag {
    /* task_link gives an outer task: follow child links from it to the innermost. */
    CORO_ANCHOR_DESCENDS = 1,
    /* A root holds, at stop_frame_offset, an address in the native frame of its own anchor. */
    CORO_ANCHOR_HAS_STOP_FRAME = 2,
};

/*
 * The way from an anchor to the task that runs under it: origin, root_link to the thread's newest
 * root, next_root_link up to the root with its stop frame (or, if roots have none, once for each
 * anchor already passed that uses the same roots), task_link. A root_link or task_link of
 * CORO_NO_LINK leaves the pointer as it is. If the result is a coroutine, it is the running one and
 * its awaiters are spliced; if a node, it is spliced itself.
 */
struct coro_anchor {
    uint64_t address;
    struct coro_location location;
    int32_t tls_offset;
    int32_t stop_frame_offset;
    uint8_t origin;
    uint8_t flags;
    uint16_t root_link;
    uint16_t next_root_link;
    uint16_t task_link;
};

/* A polymorphic awaiter. Sorted by vtable. */
struct coro_object {
    uint32_t vtable; /* from base: the value of the object's vtable pointer */
    uint32_t pc;     /* from base, like a return address; CORO_NO_ADDRESS: it is not shown */
    uint16_t link;   /* from the object onward, or CORO_NO_LINK */
    uint16_t reserved;
};

/* A call by a coroutine from its ramp or an inlined copy. Sorted by `pc`, which may repeat. */
struct coro_inlined_call {
    uint32_t pc;     /* from base: the return address */
    uint32_t resume; /* from base: that coroutine's resume function */
};

/* A stretch of the code that the table was made for. Sorted by address. */
struct coro_code {
    uint64_t address; /* at link time */
    uint32_t size;
    uint32_t checksum; /* zlib's CRC-32 of it. For tools */
    uint32_t sample;   /* the four bytes at size / 2, or 0 if it ends before they do */
    uint32_t reserved;
};

#endif
