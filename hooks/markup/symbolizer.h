/* SPDX-License-Identifier: MIT */
/* Has `sframe-coro symbolize` name a trace's frames, so that the program links no DWARF reader. */
#ifndef HOOKS_MARKUP_SYMBOLIZER_H
#define HOOKS_MARKUP_SYMBOLIZER_H

#include "hooks/markup/buffer.h"

/* Reads the environment now, since a crash may have damaged it. */
void sfc_note_symbolizer(void);

/*
 * Closes the buffer, writing its text with names. If the command is missing or fails, the text is
 * written as it is, with a line that says so. Returns 0 or an error number. It allocates nothing,
 * and the program sees no child, signal or descriptor.
 */
int sfc_buffer_close_with_names(struct buffer *buffer);

#endif
