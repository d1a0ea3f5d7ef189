/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Reads a linker's command line, as far as the shim needs to understand it. */
#ifndef LD_PLUGIN_LINK_LINE_H
#define LD_PLUGIN_LINK_LINE_H

#include <stdint.h>

#include "support/process.h"

struct link_line {
    const char *output;
    uint16_t machine;         /* EM_NONE without an -m that we know */
    const char *strip_option; /* "-s", "-S" or NULL */
    word_list unstripped;     /* the arguments, less those that strip */
    word_list plugin_options;
    bool is_static_pie;
    bool discards_locals; /* -x */

    /* A program or library for Linux: not a relocatable object, a kernel or firmware. */
    bool wants_tables;
    /* One more input object cannot upset it. */
    bool takes_note;
};

/* `arguments` are without the program's name, and with response files expanded. */
struct link_line link_line_read(char *const *arguments);

#endif
