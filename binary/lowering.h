/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Every name and number that GCC or clang gives to a part of a coroutine. */
#ifndef BINARY_LOWERING_H
#define BINARY_LOWERING_H

#include <stdbool.h>
#include <stddef.h>

enum compiler {
    COMPILER_NONE, /* known from directives alone */
    COMPILER_GCC,
    COMPILER_CLANG,
};

enum {
    POINTER_SIZE = 8,
    FRAME_HEADER_SIZE = 2 * POINTER_SIZE, /* the resume and destroy pointers */
};

enum {
    /* GCC numbers its suspend points 2, 4, 6 and so on; one more asks for destruction there. */
    GCC_INDEX_SIZE = 2,
    GCC_INITIAL_SUSPEND = 2,
    GCC_INDEX_STEP = 2,
};

/* The start of a symbol, which all the clones of one coroutine share. */
struct stem {
    const char *text;
    size_t length;
};

/* For the function that resumes a coroutine. Any other symbol gives COMPILER_NONE. */
enum compiler compiler_of_body(const char *symbol, struct stem *stem);
bool is_body_name(const char *symbol);
bool is_destroy_name(const char *symbol, struct stem *stem);

/* clang's other destroy function, for a frame that was not allocated. */
bool is_cleanup_name(const char *symbol);

/* The function in which clang wraps each call of await_suspend. */
bool is_await_wrapper_name(const char *symbol);

/* Code that the compiler has moved out of a function, as unlikely to run. */
bool is_cold_part_name(const char *symbol);

/* The function that resumes a coroutine, or its cold part. */
bool is_body_part_name(const char *symbol);

/* In place, turns the symbol of any clone into that of the function that was written. */
void restore_original_symbol(char *symbol);

/* In place, takes the parameters of GCC's clones out of a demangled name. */
void drop_frame_parameters(char *name);

/* What a compiler calls its own variables in a coroutine's body. */
struct body_variables {
    const char *frame; /* it is, or points at, a struct with a member for each variable */
    const char *promise;
};

extern const struct body_variables gcc_variables;
extern const struct body_variables clang_variables;

enum variable_role {
    VARIABLE_USERS,
    VARIABLE_PROMISE,
    VARIABLE_FRAME_PARAMETER, /* only GCC's bodies have one */
    VARIABLE_COMPILERS,
};

enum variable_role variable_role(const char *name);

/* In GCC's frame struct, the parameters come before this member. A lambda's first is the next. */
#define GCC_INDEX_MEMBER "_Coro_resume_index"
#define GCC_CLOSURE_PARAMETER "__closure"

/* Both compilers give this start to the name of a class's pointer to its vtable. */
#define VTABLE_MEMBER_PREFIX "_vptr"

/* GCC names the member for a lambda's capture `__name`, and clang `name`. */
#define GCC_CAPTURE_PREFIX "__"

/* Whether a member of GCC's frame struct stands for a local: `row_1_2` for `row`. */
bool is_member_for_local(const char *member, const char *local);

#endif
