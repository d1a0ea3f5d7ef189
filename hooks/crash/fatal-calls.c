/* SPDX-License-Identifier: MIT */
#include "hooks/crash/fatal-calls.h"

#include <dlfcn.h>
#include <link.h>

#include "hooks/markup/module.h"

enum {
    /* Only a handler, and the way out through exit, can lie between the call and us. */
    MAX_DEPTH = 64
};

struct function {
    const char *name;
    uint64_t start;
    uint64_t size;
};

static struct function aborting[] = {{.name = "abort"}, {0}};

/* Runtimes often call the handler without std::terminate. None of these calls other user code. */
static struct function terminating[] = {
    {.name = "_ZSt9terminatev"},
    {.name = "__cxa_call_terminate"},
    {.name = "__cxa_throw"},
    {.name = "__cxa_rethrow"},
    {.name = "__cxa_rethrow_primary_exception"},
    {.name = "_ZSt17rethrow_exceptionNSt15__exception_ptr13exception_ptrE"},
    {.name = "__gxx_personality_v0"},
    {.name = "_Unwind_Resume"},
    {0},
};

static void *(*get_terminate)(void);

static void find_functions(struct function *function)
{
    for (; function->name; function++) {
        void *address = dlsym(RTLD_NEXT, function->name);
        const ElfW(Sym) *symbol = NULL;
        Dl_info info;

        if (address && dladdr1(address, &info, (void **)&symbol, RTLD_DL_SYMENT) && symbol) {
            function->start = (uintptr_t)address;
            function->size = symbol->st_size;
        }
    }
}

void sfc_find_fatal_calls(void)
{
    find_functions(aborting);
    find_functions(terminating);
    get_terminate = dlsym(RTLD_NEXT, "_ZSt13get_terminatev");
    /* A C program has none of them, and must not find our failure. */
    dlerror();
}

static bool is_in(const struct sframe_coro_cursor *trace, const struct function *functions)
{
    struct sframe_coro_cursor cursor = *trace;
    struct sframe_coro_frame frame = {.size = sizeof frame};

    for (int depth = 0; depth < MAX_DEPTH && sframe_coro_next(&cursor, &frame); depth++) {
        /* A signal may have interrupted a throw that was going to be caught. */
        if (depth > 0 && (frame.marks & SFRAME_CORO_MARK_EXACT_PC))
            return false;
        for (const struct function *function = functions; function->name; function++) {
            if (frame.pc - 1 - function->start < function->size)
                return true;
        }
    }
    return false;
}

bool sfc_is_in_abort(const struct sframe_coro_cursor *trace)
{
    return is_in(trace, aborting);
}

bool sfc_is_in_terminate(const struct sframe_coro_cursor *trace)
{
    return is_in(trace, terminating);
}

bool sfc_has_own_terminate_handler(void)
{
    struct module_identity runtime;

    return get_terminate && sfc_identify_module((uintptr_t)get_terminate, &runtime) &&
           (uintptr_t)get_terminate() - runtime.start >= runtime.end - runtime.start;
}
