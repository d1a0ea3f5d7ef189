/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A link in words, for remarks and for dump: "load +32, load +0 -> coroutine". */
#ifndef FINISH_LINK_TEXT_H
#define FINISH_LINK_TEXT_H

#include "finish/model.h"

/* Adds a step to an allocated text, which may be NULL, and returns the longer one. */
char *link_text_add_step(char *text, const struct coro_step *step);

/* The caller frees it. `has_target` adds what the link ends at. */
char *model_link_text(const struct model *model, uint16_t link, bool has_target);

#endif
