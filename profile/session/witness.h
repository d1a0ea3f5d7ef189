/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A signal does not say whether it was sent to a process or to its whole group. So an idle child
 * stands in the recorder's group, and is asked whether it has had the signal too.
 */
#ifndef PROFILE_SESSION_WITNESS_H
#define PROFILE_SESSION_WITNESS_H

#include <signal.h>
#include <stdbool.h>

struct witness {
    pid_t pid; /* 0 if there is none, which then has had nothing */
    int socket;
};

/* It ends with this process, however that ends. */
void witness_start(struct witness *witness);

/* Ask about every signal that is taken, so that none is left to be mistaken for a later one. */
bool witness_has_had(const struct witness *witness, const siginfo_t *signal);

void witness_stop(struct witness *witness);

#endif
