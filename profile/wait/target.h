/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A running process whose waits are sampled, and how the chains in one of its pages are read. */
#ifndef PROFILE_WAIT_TARGET_H
#define PROFILE_WAIT_TARGET_H

#include "inspect/heap/blocks.h"
#include "inspect/tasks/frames.h"
#include "profile/wait/tally.h"

struct wait_target {
    struct tally *tally;
    struct program *process;
    uint32_t program_name; /* a text of the profile */
    uint64_t random_bytes; /* the process's at the last refresh */
    uint64_t started_ns;   /* these two are on the monotonic clock */
    uint64_t end_ns;

    struct frame_finder finder;
    struct heap heap;
    uint64_t heap_ns; /* when that was last learned anew */
    bool needs_audit;
    uint64_t used_ns; /* its CPU time at the last refresh */

    /* Kept between readings for their memory only. */
    task_list tasks;
    struct trace trace;
    block_queries queries;
};

struct sighting {
    uint64_t frame;
    uint32_t chain;
    uint32_t companions; /* the others in its page, if that had changed at the last reading */
    bool is_confirmed;   /* by the allocator, or because it would show its destruction */
    bool is_unreachable; /* at the last audit */
    uint64_t held_ns;    /* the time of one that is not confirmed, since that audit */
};

typedef VECTOR(struct sighting) sighting_list; /* by frame */

/* A chain that a native stack's time goes to. It outlasts an exec, which addresses do not. */
struct stack_charge {
    uint32_t chain;
    bool is_confirmed;
    bool is_taken_back; /* a coroutine on the stack looks suspended to those who read its frame */
};

typedef VECTOR(struct stack_charge) stack_charges;

/* Takes over the process. */
struct wait_target target_open(struct program *process, struct tally *tally, uint64_t started_ns);
void target_close(struct wait_target *target);

enum target_state {
    TARGET_SAME,
    TARGET_REPLACED, /* by exec */
    TARGET_GONE,
};

/* Catches up with its mappings, modules and threads. */
enum target_state target_refresh(struct wait_target *target);

/* The time on the monotonic clock, which stands still once sampling has ended. */
uint64_t target_now(const struct wait_target *target);

/* How long ago a time was, or the start if that is later. */
uint64_t target_time_since(const struct wait_target *target, uint64_t since_ns);

void target_charge(struct wait_target *target, struct sighting *sighting, uint64_t weight_ns);

/* Passes on the time that was held back, unless the last audit found the frame unreachable. */
void target_release(struct wait_target *target, struct sighting *sighting);

/* For a native stack that waits, such as a parked fiber. */
void target_charge_stack(struct wait_target *target, const struct trace *trace, uint64_t weight_ns,
                         bool is_confirmed);

/* The same in two steps. The first appends to `charges`; the second needs no process. */
void target_note_stack(struct wait_target *target, const struct trace *trace, bool is_confirmed,
                       stack_charges *charges);
void target_charge_noted(struct wait_target *target, const stack_charges *charges,
                         uint64_t weight_ns);

/* False once the process has exited or has called exec. */
bool target_is_there(struct wait_target *target);

/*
 * Replaces `last`, which is the page's former reading or empty, with its suspended coroutines now.
 * Fails, and changes nothing, if the process has exited or has called exec.
 */
bool target_read_page(struct wait_target *target, uint64_t page, sighting_list *last,
                      bool *has_changed);

#endif
