/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A link in words, for remarks and for dump: "load +32, load +0 -> coroutine". */
#ifndef FINISH_LINK_WORDS_H
#define FINISH_LINK_WORDS_H

#include "finish/model.h"

/* Adds a step to an allocated text, which may be NULL, and returns the longer one. */
char *link_words_add_step(char *text, const struct coro_step *step);

/* The caller frees it. `has_target` adds what the link ends at. */
char *link_words(const struct model *model, uint16_t link, bool has_target);

#endif
