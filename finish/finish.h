/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The finisher: analyses a linked file, and writes it again with .sframe and .sframe_coro. */
#ifndef FINISH_FINISH_H
#define FINISH_FINISH_H

#include "finish/describe/descriptions.h"
#include "finish/linked-image.h"
#include "finish/model.h"
#include "finish/request.h"

/* With all but the first two, nothing was written and `problem` says why. */
enum finish_result {
    FINISH_DONE,
    FINISH_NO_SYMBOLS,      /* the file has no symbols; `problem` says what that meant */
    FINISH_UNSUPPORTED,     /* it is not a kind of file that can have tables */
    FINISH_FAILED,          /* it should have worked */
    FINISH_BAD_DESCRIPTION, /* a --runtime file is wrong; the problem names that file */
};

enum finish_result finish_file(const struct finish_request *request, struct problem *problem);

/* Adds the shipped descriptions, and the user's at `paths`. */
enum finish_result finish_load_descriptions(struct descriptions *descriptions,
                                            const word_list *paths, struct problem *problem);

/* Analyses a supported image as finishing would, and writes nothing. Free the model either way. */
bool finish_examine(const struct image *image, const struct user_options *user, struct model *model,
                    struct problem *problem);

#endif
