/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The steps of describe.c, in their order. Each has a file of its own. */
#ifndef FINISH_DESCRIBE_STAGES_H
#define FINISH_DESCRIBE_STAGES_H

#include "finish/describe/resolver.h"

/* Sets the links that [coroutine] stanzas give, where no directive has. */
void describe_coroutines(struct resolver *resolver);

/* Adds the code of every function that an [anchor] stanza matches, inlined copies too. */
void describe_anchors(struct resolver *resolver);

/* Adds every class that derives from one of the resolver's object bases. */
void describe_objects(struct resolver *resolver);

#endif
