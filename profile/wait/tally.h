/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Adds up waiting time by chain. A process that runs cannot be seen all at one moment, so there is
 * no telling whether a frame is the innermost of its chain. Instead each frame's time goes to its
 * own chain and is taken from its awaiter's, which leaves every wait counted once.
 */
#ifndef PROFILE_WAIT_TALLY_H
#define PROFILE_WAIT_TALLY_H

#include "profile/recording.h"

/* Zero it, and set `recording`. */
struct tally {
    struct recording *recording;
    struct interned keys;
    VECTOR(struct tally_node) nodes;
};

/* The time that one sighting stands for. */
struct weight {
    uint64_t ns;
    uint32_t companions; /* other sightings that may be there, or missing, by the same chance */
};

/* Numbers a trace that is not empty. Its program's name is a text of the profile. */
uint32_t tally_chain(struct tally *tally, const struct program *process, uint32_t program_name,
                     const struct trace *trace);

/* One sighting of the coroutine, or of the fiber, at which a chain ends. */
void tally_add(struct tally *tally, uint32_t chain, struct weight weight, bool is_confirmed);

/* For a coroutine that looks suspended, but is known to be on a stack. */
void tally_take_back(struct tally *tally, uint32_t chain, struct weight weight);

/* Moves everything to the recording, and frees the tally. */
void tally_finish(struct tally *tally);

#endif
