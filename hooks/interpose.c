/* SPDX-License-Identifier: MIT */
/*
 * The stand-ins that the loader finds ahead of the real functions. Their symbols have no version,
 * which satisfies a reference to any.
 */
#include "hooks/loader/next.h"
#include "hooks/stand-in.h"

#include <stdlib.h>

EXPORTED backtrace_function backtrace;
EXPORTED backtrace_function unw_backtrace;
EXPORTED throw_function __cxa_throw;
EXPORTED init_exception_function __cxa_init_primary_exception;

enum {
    BACKTRACE,
    UNW_BACKTRACE,
    UNWIND_BACKTRACE,
    GET_IP,
    SET_IP,
    GET_CFA,
    GET_REGISTER,
    THROW,
    INIT_EXCEPTION,
    FUNCTION_COUNT
};

static struct next_function next[FUNCTION_COUNT] = {
    [BACKTRACE] = {.name = "backtrace"},
    [UNW_BACKTRACE] = {.name = "unw_backtrace"},
    [UNWIND_BACKTRACE] = {.name = "_Unwind_Backtrace", .family = "_Unwind_"},
    [GET_IP] = {.name = "_Unwind_GetIPInfo", .family = "_Unwind_"},
    [SET_IP] = {.name = "_Unwind_SetIP", .family = "_Unwind_"},
    [GET_CFA] = {.name = "_Unwind_GetCFA", .family = "_Unwind_"},
    [GET_REGISTER] = {.name = "_Unwind_GetGR", .family = "_Unwind_"},
    [THROW] = {.name = "__cxa_throw", .family = "__cxa_"},
    [INIT_EXCEPTION] = {.name = "__cxa_init_primary_exception", .family = "__cxa_"},
};

/* A search takes a lock, which a first call from a signal handler should not have to. */
__attribute__((constructor)) static void find_real_functions(void)
{
    for (int index = 0; index < FUNCTION_COUNT; index++)
        sfc_next(&next[index], NULL);
}

DEFINE_BACKTRACE(backtrace, sfc_next(&next[BACKTRACE], CALLER))
DEFINE_BACKTRACE(unw_backtrace, sfc_next(&next[UNW_BACKTRACE], CALLER))

EXPORTED _Unwind_Reason_Code _Unwind_Backtrace(_Unwind_Trace_Fn callback, void *argument)
{
    const struct unwinder unwinder = {
        .backtrace = sfc_next(&next[UNWIND_BACKTRACE], CALLER),
        .get_ip = sfc_next(&next[GET_IP], CALLER),
        .set_ip = sfc_next(&next[SET_IP], CALLER),
        .get_cfa = sfc_next(&next[GET_CFA], CALLER),
        .get_register = sfc_next(&next[GET_REGISTER], CALLER),
    };

    if (!unwinder.backtrace || !unwinder.get_ip || !unwinder.set_ip || !unwinder.get_cfa ||
        !unwinder.get_register)
        return _URC_FATAL_PHASE1_ERROR;
    return sframe_coro_hook_unwind(&unwinder, callback, argument, __builtin_dwarf_cfa());
}

STAND_IN void __cxa_throw(void *object, void *type, destructor_function *destructor)
{
    throw_function *real = sfc_next(&next[THROW], CALLER);

    /* The object came from a C++ runtime, so there is one. */
    if (!real)
        abort();
    JUMP_TO real(object, type, sframe_coro_hook_exception(object, destructor, true));
}

/* std::make_exception_ptr calls this in place of a throw. */
STAND_IN void *__cxa_init_primary_exception(void *object, void *type,
                                            destructor_function *destructor)
{
    init_exception_function *real = sfc_next(&next[INIT_EXCEPTION], CALLER);

    if (!real)
        abort();
    JUMP_TO real(object, type, sframe_coro_hook_exception(object, destructor, false));
}
