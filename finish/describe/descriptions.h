/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Loads runtime descriptions; doc/descriptions.md defines their language. Loading checks the
 * syntax. Whether one fits a program shows only in analyse_image.
 *
 * A problem's text starts with "FILE: " or "FILE:LINE: ". A file that fails adds nothing.
 */
#ifndef FINISH_DESCRIBE_DESCRIPTIONS_H
#define FINISH_DESCRIBE_DESCRIPTIONS_H

#include <stddef.h>

#include "support/diagnostic.h"

struct descriptions *descriptions_new(void);
void descriptions_free(struct descriptions *descriptions);

/* Every .ini file in share/sframe-coro/runtimes. One that does not fit is dropped. */
bool descriptions_add_shipped(struct descriptions *descriptions, const char *directory,
                              struct problem *problem);

/* A file of the user's. It overrides the shipped ones, and a mismatch is an error. */
bool descriptions_add_file(struct descriptions *descriptions, const char *path,
                           struct problem *problem);

/* The same from memory; messages call it `name`. The text needs no terminator, and is not kept. */
bool descriptions_add_text(struct descriptions *descriptions, const char *name, const char *text,
                           size_t size, struct problem *problem);

/* Whether a [wrapper] section matches this readable name of a function. */
bool descriptions_have_wrapper(const struct descriptions *descriptions, const char *function);

#endif
