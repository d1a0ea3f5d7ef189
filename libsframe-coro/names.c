/* SPDX-License-Identifier: MIT */
/* The names of the public enumerations. */
#include <sframe-coro.h>

#define NAME_IN(names, value)                                                                      \
    ((value) < sizeof(names) / sizeof((names)[0]) && (names)[value] ? (names)[value] : "unknown")

const char *sframe_coro_end_name(uint32_t end)
{
    static const char *const names[] = {
        [SFRAME_CORO_END_NONE] = "none",
        [SFRAME_CORO_END_COMPLETE] = "complete",
        [SFRAME_CORO_END_JOINED] = "joined",
        [SFRAME_CORO_END_LIMIT] = "limit",
        [SFRAME_CORO_END_BAD_ARGUMENT] = "bad-argument",
        [SFRAME_CORO_END_UNREADABLE] = "unreadable",
        [SFRAME_CORO_END_NO_RULE] = "no-rule",
        [SFRAME_CORO_END_BAD_STACK] = "bad-stack",
        [SFRAME_CORO_END_BAD_TABLE] = "bad-table",
        [SFRAME_CORO_END_NO_FRAME] = "no-frame",
        [SFRAME_CORO_END_NO_LINK] = "no-link",
        [SFRAME_CORO_END_UNKNOWN_TARGET] = "unknown-target",
        [SFRAME_CORO_END_FINISHED] = "finished",
        [SFRAME_CORO_END_CYCLE] = "cycle",
        [SFRAME_CORO_END_STALE_LINK] = "stale-link",
    };

    return NAME_IN(names, end);
}

const char *sframe_coro_method_name(uint32_t method)
{
    static const char *const names[] = {
        [0] = "none",
        [SFRAME_CORO_METHOD_SFRAME] = "sframe",
        [SFRAME_CORO_METHOD_JIT] = "jit",
        [SFRAME_CORO_METHOD_EH_FRAME] = "eh-frame",
        [SFRAME_CORO_METHOD_FRAME_POINTER] = "frame-pointer",
        [SFRAME_CORO_METHOD_FRAME_POINTER_32] = "frame-pointer-32",
    };

    return NAME_IN(names, method);
}

const char *sframe_coro_kind_name(uint32_t kind)
{
    static const char *const names[] = {
        [SFRAME_CORO_KIND_NATIVE] = "native",
        [SFRAME_CORO_KIND_COROUTINE] = "coroutine",
        [SFRAME_CORO_KIND_AWAITER] = "awaiter",
    };

    return NAME_IN(names, kind);
}
