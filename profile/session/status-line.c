/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The status stands at the right edge of the cursor's line, and the cursor is put back, so that the
 * program's own output and prompts stay whole.
 */
#include "profile/session/status-line.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "support/clock.h"

#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"
#define GO_TO_COLUMN "\033[%dG"

enum {
    STATUS_WIDTH = 40,
    USUAL_COLUMNS = 80,
};

static void draw(const char *text)
{
    const char *terminal = getenv("TERM");
    struct winsize window;

    if (tcgetpgrp(STDERR_FILENO) != getpgrp() || (terminal && strcmp(terminal, "dumb") == 0) ||
        ioctl(STDERR_FILENO, TIOCGWINSZ, &window) != 0)
        return;

    int columns = window.ws_col ? window.ws_col : USUAL_COLUMNS;
    if (columns > STATUS_WIDTH)
        fprintf(stderr, SAVE_CURSOR GO_TO_COLUMN "%*s" RESTORE_CURSOR, columns - STATUS_WIDTH,
                STATUS_WIDTH, text);
}

void status_line_show(const struct recording *recording)
{
    double seconds = (double)(clock_ns(CLOCK_MONOTONIC) - recording->started_ns) / NS_PER_SECOND;
    char text[STATUS_WIDTH + 1];

    snprintf(text, sizeof text, "[recording: %.0f s, %" PRIu64 " samples]", seconds,
             recording->samples);
    draw(text);
}

void status_line_clear(void)
{
    draw("");
}
