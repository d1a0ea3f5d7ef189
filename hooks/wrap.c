/* SPDX-License-Identifier: MIT */
/*
 * The stand-ins for the linker's --wrap, which reach what it links statically. They go into the
 * user's own file, and so call the very runtime and unwinder that it was linked with.
 *
 * A C program has no C++ runtime, and few have libunwind, so those references are weak. A static
 * C++ runtime supplies them all the same: what allocates an exception depends on what throws it.
 */
#include "hooks/stand-in.h"

#include <sframe-coro-hooks.h>

#define OPTIONAL __attribute__((weak, visibility("default")))
/*
 * A program that already wraps one of these keeps its own. They are not hidden, since GNU ld wraps
 * shared libraries' references too, and refuses to bind those to a hidden symbol.
 */
#define REPLACEABLE __attribute__((weak, visibility("protected")))

#ifdef __GLIBC__
backtrace_function __real_backtrace;
#else
OPTIONAL backtrace_function __real_backtrace;
#endif
OPTIONAL backtrace_function __real_unw_backtrace;
OPTIONAL throw_function __real___cxa_throw;
OPTIONAL init_exception_function __real___cxa_init_primary_exception;
OPTIONAL get_globals_function __cxa_get_globals;
__typeof__(_Unwind_Backtrace) __real__Unwind_Backtrace;

REPLACEABLE backtrace_function __wrap_backtrace;
REPLACEABLE backtrace_function __wrap_unw_backtrace;
REPLACEABLE throw_function __wrap___cxa_throw;
REPLACEABLE init_exception_function __wrap___cxa_init_primary_exception;
REPLACEABLE __typeof__(_Unwind_Backtrace) __wrap__Unwind_Backtrace;
REPLACEABLE int __wrap_sframe_coro_exception_trace(void **pcs, int max);
REPLACEABLE int __wrap_sframe_coro_exception_collect(uint64_t *pcs, uint8_t *marks, int max);

DEFINE_BACKTRACE(__wrap_backtrace, __real_backtrace)
DEFINE_BACKTRACE(__wrap_unw_backtrace, __real_unw_backtrace)

_Unwind_Reason_Code __wrap__Unwind_Backtrace(_Unwind_Trace_Fn callback, void *argument)
{
    const struct unwinder unwinder = {
        .backtrace = __real__Unwind_Backtrace,
        .get_ip = _Unwind_GetIPInfo,
        .set_ip = _Unwind_SetIP,
        .get_cfa = _Unwind_GetCFA,
        .get_register = _Unwind_GetGR,
    };

    return sframe_coro_hook_unwind(&unwinder, callback, argument, __builtin_dwarf_cfa());
}

STAND_IN void __wrap___cxa_throw(void *object, void *type, destructor_function *destructor)
{
    JUMP_TO __real___cxa_throw(object, type, sframe_coro_hook_exception(object, destructor, true));
}

STAND_IN void *__wrap___cxa_init_primary_exception(void *object, void *type,
                                                   destructor_function *destructor)
{
    JUMP_TO __real___cxa_init_primary_exception(
        object, type, sframe_coro_hook_exception(object, destructor, false));
}

int __wrap_sframe_coro_exception_trace(void **pcs, int max)
{
    return sframe_coro_hook_copy_trace(__cxa_get_globals, pcs, NULL, NULL, max);
}

int __wrap_sframe_coro_exception_collect(uint64_t *pcs, uint8_t *marks, int max)
{
    return sframe_coro_hook_copy_trace(__cxa_get_globals, NULL, pcs, marks, max);
}

/* The link flags ask for this name, so that the file is linked wherever they stand. */
void sframe_coro_wrap(void);

__attribute__((constructor(101))) void sframe_coro_wrap(void)
{
    if (__cxa_get_globals)
        sframe_coro_hook_runtime(__cxa_get_globals);
}
