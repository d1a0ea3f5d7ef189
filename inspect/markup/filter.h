/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Turns the raw traces in a log into frames. doc/run.md has the format. */
#ifndef INSPECT_MARKUP_FILTER_H
#define INSPECT_MARKUP_FILTER_H

#include <stdio.h>

#include "inspect/markup/layout.h"

/* Copies to the end of `in`, or until either stream has an error. */
void markup_filter(FILE *in, FILE *out, struct layout *layout);

#endif
