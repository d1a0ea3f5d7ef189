/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Tells the recorder which file each sampled address lies in. */
#ifndef PROFILE_SIGNAL_PRELOAD_MODULES_H
#define PROFILE_SIGNAL_PRELOAD_MODULES_H

#include "profile/signal/channel.h"

/* The look-ups of one trace. Set `channel`; the rest remembers the last module. */
struct module_finder {
    struct channel *channel;
    uintptr_t start;
    uintptr_t end;
    uintptr_t bias;
    unsigned module;
};

/* Notes the program's path, while its file is sure to exist, and returns it. */
const char *modules_note_program(void);

/* A frame_locator over a module_finder. Async-signal-safe. */
struct sample_frame modules_locate(void *finder, uint64_t address);

#endif
