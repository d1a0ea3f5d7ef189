/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Puts off a signal that would end this process, so that it can first remove an unfinished output.
 * The programs that it runs get the signal as usual, since terminals and build tools send it to the
 * whole process group.
 */
#ifndef LD_PLUGIN_INTERRUPTION_H
#define LD_PLUGIN_INTERRUPTION_H

#include <stdbool.h>

void interruption_defer(void);
bool interruption_is_pending(void);

/* Restores the signals, and ends the process by the one that was put off, if there was one. */
void interruption_allow(void);

#endif
