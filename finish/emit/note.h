/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The note through which a reader finds .sframe_coro. */
#ifndef FINISH_EMIT_NOTE_H
#define FINISH_EMIT_NOTE_H

#include <elf.h>
#include <string.h>

#include "libsframe-coro/formats/coro-format.h"

enum {
    NOTE_ALIGNMENT = 4,
    /* The linker is given a note this much too long: the room for two more program headers. */
    NOTE_SPARE_SIZE = 128,
};

struct locator_note {
    Elf64_Nhdr header;
    char name[sizeof CORO_NOTE_NAME];
    struct coro_note locator;
};

_Static_assert(sizeof(struct locator_note) ==
                   sizeof(Elf64_Nhdr) + sizeof CORO_NOTE_NAME + sizeof(struct coro_note),
               "the note has no padding");

/* Fills `size` bytes with one note, whose descriptor takes up whatever is spare. */
static inline void note_write(void *bytes, size_t size, struct coro_note locator)
{
    const struct locator_note note = {
        .header.n_namesz = sizeof note.name,
        .header.n_descsz = size - sizeof note + sizeof locator,
        .header.n_type = CORO_NOTE_TYPE,
        .name = CORO_NOTE_NAME,
        .locator = locator,
    };

    memset(bytes, 0, size);
    memcpy(bytes, &note, sizeof note);
}

#endif
