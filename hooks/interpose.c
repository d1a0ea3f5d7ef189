/* SPDX-License-Identifier: MIT */
/*
 * The stand-ins that the loader finds ahead of the real functions. Their symbols have no version,
 * which satisfies a reference to any.
 */
#include "hooks/loader/next.h"
#include "hooks/stand-in.h"

#include <dlfcn.h>
#include <stdlib.h>

EXPORTED backtrace_function backtrace;
EXPORTED backtrace_function unw_backtrace;
EXPORTED throw_function __cxa_throw;
EXPORTED init_exception_function __cxa_init_primary_exception;

__attribute__((constructor)) static void note_loading(void)
{
    /* What dlopen loads is not among the program's own symbols, at least not yet. */
    sfc_note_loading(dlsym(dlopen(NULL, RTLD_LAZY), "sframe_coro_hook_exception") != NULL);
}

STAND_IN int backtrace(void **pcs, int max)
{
    static struct next_function next = {.name = "backtrace"};
    backtrace_function *real = sfc_next(&next, CALLER);
    int count = sframe_coro_hook_backtrace(pcs, max, real != NULL);

    if (count > 0 || !real)
        return count;
    JUMP_TO real(pcs, max);
}

STAND_IN int unw_backtrace(void **pcs, int max)
{
    static struct next_function next = {.name = "unw_backtrace"};
    backtrace_function *real = sfc_next(&next, CALLER);
    int count = sframe_coro_hook_backtrace(pcs, max, real != NULL);

    if (count > 0 || !real)
        return count;
    JUMP_TO real(pcs, max);
}

EXPORTED _Unwind_Reason_Code _Unwind_Backtrace(_Unwind_Trace_Fn callback, void *argument)
{
    static struct next_function walk = {.name = "_Unwind_Backtrace", .family = "_Unwind_"};
    static struct next_function get_ip = {.name = "_Unwind_GetIPInfo", .family = "_Unwind_"};
    static struct next_function set_ip = {.name = "_Unwind_SetIP", .family = "_Unwind_"};
    static struct next_function get_cfa = {.name = "_Unwind_GetCFA", .family = "_Unwind_"};
    static struct next_function get_register = {.name = "_Unwind_GetGR", .family = "_Unwind_"};
    const struct unwinder unwinder = {
        .backtrace = sfc_next(&walk, CALLER),
        .get_ip = sfc_next(&get_ip, CALLER),
        .set_ip = sfc_next(&set_ip, CALLER),
        .get_cfa = sfc_next(&get_cfa, CALLER),
        .get_register = sfc_next(&get_register, CALLER),
    };

    if (!unwinder.backtrace || !unwinder.get_ip || !unwinder.set_ip || !unwinder.get_cfa ||
        !unwinder.get_register)
        return _URC_FATAL_PHASE1_ERROR;
    return sframe_coro_hook_unwind(&unwinder, callback, argument, __builtin_dwarf_cfa());
}

STAND_IN void __cxa_throw(void *object, void *type, destructor_function *destructor)
{
    static struct next_function next = {.name = "__cxa_throw", .family = "__cxa_"};
    throw_function *real = sfc_next(&next, CALLER);

    /* The object came from a C++ runtime, so there is one. */
    if (!real)
        abort();
    JUMP_TO real(object, type, sframe_coro_hook_exception(object, destructor, true));
}

/* std::make_exception_ptr calls this in place of a throw. */
STAND_IN void *__cxa_init_primary_exception(void *object, void *type,
                                            destructor_function *destructor)
{
    static struct next_function next = {.name = "__cxa_init_primary_exception", .family = "__cxa_"};
    init_exception_function *real = sfc_next(&next, CALLER);

    if (!real)
        abort();
    JUMP_TO real(object, type, sframe_coro_hook_exception(object, destructor, false));
}
