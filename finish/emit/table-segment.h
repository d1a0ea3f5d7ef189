/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Puts the tables into the file, in a new read-only segment above all the others. */
#ifndef FINISH_EMIT_TABLE_SEGMENT_H
#define FINISH_EMIT_TABLE_SEGMENT_H

#include "finish/emit/elf-editor.h"
#include "finish/emit/sframe-version.h"

/*
 * Adds the given .sframe_coro, the note that points at it, and a .sframe. Earlier tables are
 * replaced in such a way that the same tables give the same file again.
 */
bool add_table_segment(struct elf_editor *editor, const uint8_t *coro_table, size_t coro_size,
                       struct sframe_choice choice, struct problem *problem);

#endif
