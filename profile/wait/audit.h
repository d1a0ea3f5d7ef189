/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A frame that clang has destroyed can still look suspended. Where no allocator tells whether its
 * memory is in use, its time is held back until a search shows whether anything points to it.
 */
#ifndef PROFILE_WAIT_AUDIT_H
#define PROFILE_WAIT_AUDIT_H

#include "profile/wait/target.h"

typedef VECTOR(struct sighting *) sighting_pointers;

/* Takes all that are being watched, and settles the time held back. It reads all of memory. */
void audit_sightings(struct wait_target *target, const sighting_pointers *sightings);

#endif
