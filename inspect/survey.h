/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Chooses the parts of a process's memory that a search needs. Copying just those is quick, and the
 * search can then be made on the copy: see program->excerpt.
 */
#ifndef INSPECT_SURVEY_H
#define INSPECT_SURVEY_H

#include "inspect/snapshot.h"

/*
 * Makes the search while the process runs, and takes an excerpt of what it has read. New objects
 * tend to appear beside old ones, so up to twice `spare_bytes` of the surroundings are added.
 */
void survey_by_search(struct snapshot *snapshot, void (*search)(struct snapshot *snapshot),
                      size_t spare_bytes, struct excerpt *excerpt);

/* Plans an excerpt of all the writable memory that is in use. */
void survey_everything(struct program *process, struct excerpt *excerpt);

#endif
