/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Runs other programs. An argument vector ends with NULL, and starts with the program's name. */
#ifndef SUPPORT_PROCESS_H
#define SUPPORT_PROCESS_H

#include "support/diagnostic.h"
#include "support/vector.h"

/* As a shell has them. */
enum {
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
    EXIT_SIGNAL_BASE = 128,
};

typedef VECTOR(const char *) word_list;

/* Appends the words of a vector, but not its NULL. */
void words_append(word_list *list, char *const *words);

/* The list as an argument vector, which lasts until the list changes. */
char *const *words_as_argv(word_list *list);

/* Runs argv[0] to its end and gives its wait status. `errors`, if not NULL, is its stderr. */
bool process_run(char *const *argv, const char *errors, int *status, struct problem *problem);

/* What `program` prints, less the last newline, to be freed. NULL if it fails. */
char *process_output(const char *program, char *const *argv);

/* Ends this process in the way that a wait status tells of. */
_Noreturn void process_end_like(int status);

#endif
