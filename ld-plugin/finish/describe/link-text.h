/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A link in words, for remarks: "load +32, load +0, a coroutine". */
#ifndef FINISH_DESCRIBE_LINK_TEXT_H
#define FINISH_DESCRIBE_LINK_TEXT_H

#include "ld-plugin/finish/model.h"

/* The caller frees it. `has_target` adds what the link ends at. */
char *link_text(const struct model *model, uint16_t link, bool has_target);

#endif
