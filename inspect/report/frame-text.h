/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A frame as `stack` and `symbolize` print it. */
#ifndef INSPECT_REPORT_FRAME_TEXT_H
#define INSPECT_REPORT_FRAME_TEXT_H

#include <stdio.h>

#include "inspect/frame-calls.h"

/* `before`, and then the user's text with whatever is not printable replaced. */
void print_text(FILE *out, const char *before, const char *text);

/* "read_config at app.cpp:12" */
void print_place(FILE *out, const struct located_frame *located, const struct source_call *call);

/* "0x55d0c4a012f3 read_config at app.cpp:12" */
void print_call(FILE *out, const struct located_frame *located, const struct source_call *call);

/* Each of the frame's calls, numbered, with `separator` between them. Returns how many. */
size_t print_frame(FILE *out, uint64_t number, const struct located_frame *located,
                   const char *separator);

#endif
