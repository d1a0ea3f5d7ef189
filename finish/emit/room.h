/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Makes room for a longer table of program headers, without moving any code or data. */
#ifndef FINISH_EMIT_ROOM_H
#define FINISH_EMIT_ROOM_H

#include "finish/emit/draft.h"

/* Whether only headers and dynamic tags point at this section, so that it can be anywhere. */
bool section_is_movable(const struct draft_section *section);

/*
 * Frees the bytes for `added` more headers, and for one more, a PT_NOTE, if any note is then
 * homeless. The PT_NOTEs of homeless notes are removed. A failure changes nothing.
 */
bool make_header_room(struct draft *draft, unsigned added);

#endif
