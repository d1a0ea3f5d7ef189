/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * What the finisher has learnt about one linked image. The stages of finish.c fill it in turn, and
 * emit/ turns it into the table. Addresses are link-time addresses.
 */
#ifndef FINISH_MODEL_H
#define FINISH_MODEL_H

#include <stdbool.h>
#include <stdint.h>

#include "binary/dies.h"
#include "binary/lowering.h"
#include "finish/evidence.h"
#include "libsframe-coro/formats/coro-format.h"
#include "support/diagnostic.h"
#include "support/interned.h"
#include "support/vector.h"

/* A link with its steps in place. `next` and `otherwise` are indexes into model.links. */
struct link {
    struct coro_step steps[CORO_MAX_STEPS];
    uint8_t step_count;
    uint8_t target;
    uint16_t flags;
    uint16_t otherwise;
    uint16_t next;
    int32_t pc_offset;
};

/* A `next` that stands for the link that holds it: the way from a node to another of its kind. */
enum {
    LINK_ITSELF = CORO_NO_LINK - 1
};

/* No steps yet, and a coroutine frame as the target. */
#define EMPTY_LINK ((struct link){.otherwise = CORO_NO_LINK, .next = CORO_NO_LINK})

/* From a directive: the frame is here from `address` to the next such, or the function's end. */
struct stated_location {
    uint64_t address;
    struct coro_location location;
};

/* A stretch of a coroutine's body over which phase and frame location stay the same. */
struct span {
    uint64_t start;
    uint64_t end;
    enum coro_phase phase;
    struct coro_location frame;
};

/* A stretch of await_suspend, with what tells a reader that its coroutine has moved on. */
struct code_mark {
    uint64_t start;
    uint64_t end;
    uint8_t flags; /* enum coro_state_flag */
    uint8_t index_byte;
};

typedef VECTOR(struct code_mark) mark_list;

struct resume_point {
    uint64_t index;
    uint64_t pc;    /* like a return address; with no line information, only near the co_await */
    uint32_t waits; /* enum coro_wait */
    uint32_t awaited_at; /* where the frame points at the object that gets its handle, or 0 */
    uint32_t child_slot; /* that, if a reader is to check it; or enum coro_child_slot */
    uint64_t line;       /* by source_line_key, if it was looked up with the body; else 0 */
    bool is_approximate; /* its line is that of some code nearby */
};

/* An instruction at which the code leaves a resume point's co_await, or comes back. For dump. */
struct await_mark {
    uint64_t address;
    uint64_t index;
    bool continues; /* else it stores the index, so as to suspend */
};

struct coroutine {
    uint64_t resume;
    uint64_t destroy; /* or 0 */
    uint64_t ramp;    /* known under clang only, else 0 */
    const char *symbol;
    enum compiler compiler;
    VECTOR(struct extent) parts; /* the resume function, then its cold parts */

    /* What directives state here, inference leaves alone. */
    VECTOR(struct stated_location) stated_locations;
    VECTOR(uint64_t) stated_hand_overs; /* each marks the first call at or after it */
    bool index_is_stated;

    uint32_t index_offset;
    uint8_t index_size;
    VECTOR(struct resume_point) points;
    VECTOR(struct await_mark) await_marks;
    VECTOR(struct span) spans;
    mark_list marks;            /* also of some functions that it calls, which others may repeat */
    VECTOR(uint64_t) reentries; /* where it runs on after an await_suspend that did not suspend */
    struct evidence evidence;

    enum coro_link_source link_source;
    uint16_t link;
    uint16_t child_link;
};

/* Code that is an anchor: a whole function, or one stretch of an inlined copy. */
struct anchor_span {
    uint64_t start;
    uint64_t end;
    struct coro_anchor anchor;
};

/* An anchor that only bounds a splice. */
#define BOUNDING_ANCHOR                                                                            \
    ((struct coro_anchor){                                                                         \
        .root_link = CORO_NO_LINK, .next_root_link = CORO_NO_LINK, .task_link = CORO_NO_LINK})

struct awaiter_object {
    uint64_t vtable;
    uint64_t pc; /* like a return address, or 0 if it is not shown */
    uint16_t link;
};

/* A call that a coroutine makes from outside its body, and that may resume another. */
struct coroutine_call {
    uint64_t return_address;
    uint64_t resume;
};

enum remark_kind {
    REMARK_FACT, /* such as what a description resolved to */
    REMARK_GAP,  /* something that will not be traced: the cause, then the cure */
};

/* For verify to print. A link prints none of them. */
struct remark {
    enum remark_kind kind;
    const char *text; /* printable */
};

struct model {
    VECTOR(struct coroutine) coroutines; /* sorted by resume address */
    VECTOR(struct link) links;
    VECTOR(struct anchor_span) anchors; /* may overlap: one that has an origin wins */
    VECTOR(struct awaiter_object) objects;
    VECTOR(struct coroutine_call) inlined_calls;
    VECTOR(struct remark) remarks;
    char *warning; /* the one gap that a link prints too, or NULL */

    struct interned link_keys;
    struct interned remark_texts;
};

/* A coroutine about which nothing is known but the extent of its resume function. */
struct coroutine coroutine_new(struct extent function, const char *symbol);

/* The coroutine that this address resumes, or NULL. After adding some, sort the vector by key. */
struct coroutine *model_coroutine_at(const struct model *model, uint64_t resume);

/* Appends a step, folding an addition into its neighbour. False if the link is full. */
bool link_append(struct link *link, struct coro_step step);
bool link_equal(const struct link *left, const struct link *right);

/* A link that ends a splice, and has the reader say that awaiters may be missing. */
struct link link_not_known(void);

/* The index of an equal link, added if need be; CORO_NO_LINK if the table can hold no more. */
uint16_t model_add_link(struct model *model, const struct link *link);

/* Adds a remark, unless the same text is already there. */
void model_remark(struct model *model, enum remark_kind kind, const char *format, ...)
    PRINTF_LIKE(3, 4);

void model_free(struct model *model);

#endif
