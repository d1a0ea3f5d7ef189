/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Symbols as people read them. The caller frees each result; none is NULL. */
#ifndef BINARY_NAMES_H
#define BINARY_NAMES_H

/* As c++filt prints it: `read_config(int) [clone .resume]`. A plain name is copied. */
char *name_demangled(const char *symbol);

/*
 * The qualified name of the source function, which is also what an anchor's pattern matches:
 * `Task<long>::Resume`. It has no return type, parameters, ABI tag or symbol version, and every
 * clone that a compiler makes of a function or a coroutine gets the name of the original.
 */
char *name_readable(const char *symbol);

/* A copy of a readable name; if it is long, with `<...>` for its template arguments. */
char *name_abbreviated(const char *name);

/* A copy with no template arguments at all: `Task::Resume`. */
char *name_without_arguments(const char *name);

#endif
