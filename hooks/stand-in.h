/* SPDX-License-Identifier: MIT */
/*
 * What the stand-ins for other libraries' functions call. There are two sets of them: interpose.c
 * in the shared library, and wrap.c in the user's own file. Since that one is linked statically,
 * these names and types are part of the library's binary interface.
 */
#ifndef HOOKS_STAND_IN_H
#define HOOKS_STAND_IN_H

#include <sframe-coro.h>
#include <unwind.h>

/*
 * A stand-in ends by jumping to the real function, however the file is compiled. Were its frame to
 * stay, it would show in the real function's trace, and slow each exception down.
 */
#ifdef __clang__
#define STAND_IN __attribute__((noinline))
#define JUMP_TO __attribute__((musttail)) return
#else
#define STAND_IN __attribute__((noipa, optimize("O2", "optimize-sibling-calls")))
#define JUMP_TO return
#endif

#define EXPORTED __attribute__((visibility("default")))

/* For a function that takes a trace, and leaves out its own frame and the stand-in's. */
#define CALLED_BY_STAND_IN __attribute__((noinline))
enum {
    OWN_FRAMES = 2
};

typedef int backtrace_function(void **pcs, int max);
typedef void destructor_function(void *object);
typedef void throw_function(void *object, void *type, destructor_function *destructor);
typedef void *init_exception_function(void *object, void *type, destructor_function *destructor);
typedef void *get_globals_function(void);

/* A context means something only to the accessors of the unwinder that made it. */
struct unwinder {
    __typeof__(_Unwind_Backtrace) *backtrace;
    __typeof__(_Unwind_GetIPInfo) *get_ip;
    __typeof__(_Unwind_SetIP) *set_ip;
    __typeof__(_Unwind_GetCFA) *get_cfa;
    __typeof__(_Unwind_GetGR) *get_register;
};

/*
 * The trace of the stand-in's caller. With `can_decline` it is 0 frames unless it meets a
 * coroutine, so that any other stack is left to the real function.
 */
SFRAME_CORO_API int sframe_coro_hook_backtrace(void **pcs, int max, bool can_decline);

/* A stand-in for backtrace or unw_backtrace. The real function may be null. */
#define DEFINE_BACKTRACE(name, real_function)                                                      \
    STAND_IN int name(void **pcs, int max)                                                         \
    {                                                                                              \
        backtrace_function *real = real_function;                                                  \
        int count = sframe_coro_hook_backtrace(pcs, max, real != NULL);                            \
                                                                                                   \
        if (count > 0 || !real)                                                                    \
            return count;                                                                          \
        JUMP_TO real(pcs, max);                                                                    \
    }

/* _Unwind_Backtrace, with awaiters, from the frame whose stack pointer is `caller_sp`. */
SFRAME_CORO_API _Unwind_Reason_Code sframe_coro_hook_unwind(const struct unwinder *unwinder,
                                                            _Unwind_Trace_Fn callback,
                                                            void *argument, void *caller_sp);

/*
 * Keeps the trace of the stand-in's caller for a new exception object, which is thrown or only put
 * in an exception_ptr. Returns the destructor to give the C++ runtime, which drops the trace too.
 */
SFRAME_CORO_API destructor_function *
sframe_coro_hook_exception(void *object, destructor_function *destructor, bool is_thrown);

/*
 * Copies the trace of the exception that is being handled, to `pointers` or `pcs`, whichever is not
 * null. `runtime` is the caller's __cxa_get_globals, or null if it has none.
 */
SFRAME_CORO_API int sframe_coro_hook_copy_trace(get_globals_function *runtime, void **pointers,
                                                uint64_t *pcs, uint8_t *marks, int max);

/* Tells of a C++ runtime that may be linked statically, so that no symbol table lists it. */
SFRAME_CORO_API void sframe_coro_hook_runtime(get_globals_function *runtime);

#endif
