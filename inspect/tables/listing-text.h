/* SPDX-License-Identifier: GPL-3.0-or-later */
/* dump's two forms for people, on standard output: the tables alone, and beside the instructions.
 */
#ifndef INSPECT_TABLES_LISTING_TEXT_H
#define INSPECT_TABLES_LISTING_TEXT_H

#include "binary/types.h"
#include "finish/describe/pattern.h"
#include "inspect/tables/listing.h"

/* The functions to disassemble: those whose name or symbol matches. Zeroed, it stands for all. */
struct function_choice {
    struct pattern pattern;
    bool has_matched;
};

void listing_print_text(const struct listing *listing);
bool listing_print_code(const struct listing *listing, const struct input_file *file,
                        struct function_choice *choice, struct problem *problem);

/* The rest is what the two have in common. */

/* Prints and frees a text that may have come from the file. */
void print_owned(char *text);

void listing_print_summary(const struct listing *listing);
void listing_print_heading(const struct listing *listing, const struct listed_function *function);
void listing_print_links(const struct listing *listing, struct types *types,
                         const struct coro_coroutine *coroutine);
/* Ends a line with the source line of a resume point. */
void listing_print_line(const struct listed_point *point);
void listing_print_shared_parts(const struct listing *listing);

#endif
