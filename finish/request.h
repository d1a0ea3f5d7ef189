/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Finishing a file from start to end, as annotate and the linker ask for it. */
#ifndef FINISH_REQUEST_H
#define FINISH_REQUEST_H

#include <argp.h>

#include "finish/emit/strip.h"
#include "finish/finish.h"
#include "support/process.h"

/* What the user says about the program. */
struct user_options {
    word_list anchors;
    word_list runtimes;
};

/* Parses --anchor and --runtime, as a child parser whose input is a struct user_options. */
extern const struct argp user_options_parser;
void user_options_free(struct user_options *options);

struct finish_request {
    const char *input;
    const char *output; /* or NULL, to replace the input */
    struct user_options user;
    enum strip_level strip;
    bool keeps_tables; /* a file that has current tables is left as it is */
};

/* With all but the first two, nothing was written and `problem` says why. */
enum finish_result {
    FINISH_DONE,
    FINISH_DONE_BLIND,   /* the file has no symbols; `problem` says what that meant */
    FINISH_UNSUPPORTED,  /* it is not a kind of file that can have tables */
    FINISH_FAILED,       /* it should have worked */
    FINISH_MISDESCRIBED, /* a --runtime file is wrong; the problem names that file */
};

enum finish_result finish_file(const struct finish_request *request, struct problem *problem);

/* Analyses a supported image as finishing would, and writes nothing. Free the model either way. */
bool finish_examine(const struct image *image, const struct user_options *user, struct model *model,
                    struct problem *problem);

#endif
