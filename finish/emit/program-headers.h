/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Makes room for a longer table of program headers, without moving any code or data. */
#ifndef FINISH_EMIT_PROGRAM_HEADERS_H
#define FINISH_EMIT_PROGRAM_HEADERS_H

#include "finish/emit/elf-editor.h"

/* Whether only headers and dynamic tags point at this section, so that it can be anywhere. */
bool section_is_movable(const struct output_section *section);

/*
 * Frees the bytes for `added` more headers, and for one more, a PT_NOTE, if any note is then
 * unplaced. The PT_NOTEs of unplaced notes are removed. A failure changes nothing.
 */
bool grow_program_headers(struct elf_editor *editor, unsigned added);

#endif
