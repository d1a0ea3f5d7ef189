/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Progress on a terminal. Anywhere else, and in a background job, these print nothing. */
#ifndef PROFILE_SESSION_STATUS_LINE_H
#define PROFILE_SESSION_STATUS_LINE_H

#include "profile/recording.h"

void status_line_show(const struct recording *recording);
void status_line_clear(void);

#endif
