/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What annotate and the linker ask of the finisher, and the command-line options that say it. */
#ifndef FINISH_REQUEST_H
#define FINISH_REQUEST_H

#include <argp.h>

#include "finish/emit/strip.h"
#include "support/file-watch.h"
#include "support/process.h"

/* What the user says about the program. */
struct user_options {
    word_list anchors;
    word_list runtimes;
    unsigned sframe_version; /* or 0 */
};

/* Parses --anchor, --runtime and --sframe-version, as a child parser whose input is a struct
 * user_options. */
extern const struct argp user_options_parser;
void user_options_free(struct user_options *options);

/* Whether any bears on .sframe_coro. */
static inline bool user_options_are_given(const struct user_options *options)
{
    return options->anchors.count > 0 || options->runtimes.count > 0;
}

struct finish_request {
    struct file_watch input;
    const char *name;   /* of the input, in messages */
    const char *output; /* or NULL, to replace the input */
    const char *linker; /* the program that made the input, or NULL */
    struct user_options user;
    enum strip_level strip;
    bool keeps_tables; /* a file that has current tables is left as it is */
};

/* Fills in a struct finish_request from FILE, -o, -s, -S, -k, -l and -n. Its child is the parser
 * above. */
error_t parse_finish_option(int key, char *argument, struct argp_state *state);

#endif
