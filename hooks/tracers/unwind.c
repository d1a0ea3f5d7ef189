/* SPDX-License-Identifier: MIT */
/*
 * For _Unwind_Backtrace, which calls back with a context for each frame.
 *
 * The real unwinder still walks the stack, and native frames keep its contexts. An awaiter borrows
 * the first context of a second walk, which never goes further, and only sets its address. So the
 * accessors need no stand-ins, and nothing that exceptions or cancellation use is touched.
 */
#include "hooks/stand-in.h"
#include "hooks/tracers/registers.h"

struct splicing {
    const struct unwinder *unwinder;
    _Unwind_Trace_Fn callback;
    void *argument;
    uintptr_t caller_sp;
    uint64_t awaiter;
    _Unwind_Reason_Code answer; /* the callback's, for that awaiter */
    struct sframe_coro_cursor cursor;
};

/* Where the unwinder, which has called back to the function with this frame, returns through. */
static uintptr_t *return_slot(uintptr_t unwinder_cfa, const uintptr_t *callback_frame)
{
#ifdef __x86_64__
    (void)callback_frame;
    return (uintptr_t *)unwinder_cfa - 1;
#else
    uintptr_t *record = (uintptr_t *)callback_frame[0];

    return record > callback_frame && (uintptr_t)record < unwinder_cfa ? record + 1 : NULL;
#endif
}

/* The libunwind of nongnu.org writes the address to the stack too, where a throw would find it. */
static void set_address(const struct unwinder *unwinder, struct _Unwind_Context *context,
                        uintptr_t address, volatile uintptr_t *slot)
{
    uintptr_t saved = slot ? *slot : 0;

    unwinder->set_ip(context, address);
    if (slot)
        *slot = saved;
}

static _Unwind_Reason_Code show_awaiter(struct _Unwind_Context *context, void *data)
{
    struct splicing *splicing = data;
    const struct unwinder *unwinder = splicing->unwinder;
    uintptr_t *slot = return_slot(unwinder->get_cfa(context), __builtin_frame_address(0));
    int is_exact;
    uintptr_t own_address = unwinder->get_ip(context, &is_exact);

    set_address(unwinder, context, splicing->awaiter, slot);
    splicing->answer = splicing->callback(context, splicing->argument);
    set_address(unwinder, context, own_address, slot);
    return _URC_END_OF_STACK;
}

/* Its frame is gone by the time the callback runs, which may be on a small signal stack. */
__attribute__((noinline)) static bool feed(struct splicing *splicing,
                                           struct _Unwind_Context *context)
{
    const struct unwinder *unwinder = splicing->unwinder;
    struct sframe_coro_registers registers = {
        .size = sizeof registers,
        .known = CALLEE_SAVED_REGISTERS | 1U << SP_REGISTER,
    };
    int is_exact = 0;

    registers.pc = unwinder->get_ip(context, &is_exact);
    if (registers.pc == 0)
        return false;
    registers.marks = is_exact ? SFRAME_CORO_MARK_EXACT_PC : 0;
    /* That is the callee's CFA, and so this frame's stack pointer. */
    registers.value[SP_REGISTER] = unwinder->get_cfa(context);
    for (int number = 0; CALLEE_SAVED_REGISTERS >> number; number++) {
        if (CALLEE_SAVED_REGISTERS >> number & 1)
            registers.value[number] = unwinder->get_register(context, number);
    }
    return sframe_coro_splice(&splicing->cursor, &registers);
}

static _Unwind_Reason_Code show_native(struct _Unwind_Context *context, void *data)
{
    struct splicing *splicing = data;
    uintptr_t sp = splicing->unwinder->get_cfa(context);
    _Unwind_Reason_Code answer = _URC_NO_REASON;
    uint8_t marks;

    /* The hooks' own frames. */
    if (sp > (uintptr_t)__builtin_frame_address(0) && sp < splicing->caller_sp)
        return _URC_NO_REASON;
    if (!feed(splicing, context))
        return splicing->callback(context, splicing->argument);
    while (answer == _URC_NO_REASON &&
           sframe_coro_collect(&splicing->cursor, &splicing->awaiter, &marks, 1)) {
        if (marks & SFRAME_CORO_MARK_AWAITER) {
            splicing->unwinder->backtrace(show_awaiter, splicing);
            answer = splicing->answer;
        } else {
            answer = splicing->callback(context, splicing->argument);
        }
    }
    return answer;
}

_Unwind_Reason_Code sframe_coro_hook_unwind(const struct unwinder *unwinder,
                                            _Unwind_Trace_Fn callback, void *argument,
                                            void *caller_sp)
{
    /* What --wrap calls the real function can be the shared library's stand-in. */
    if (callback == show_native || callback == show_awaiter)
        return unwinder->backtrace(callback, argument);

    struct splicing splicing;

    splicing.unwinder = unwinder;
    splicing.callback = callback;
    splicing.argument = argument;
    splicing.caller_sp = (uintptr_t)caller_sp;
    splicing.answer = _URC_NO_REASON;
    sframe_coro_start_splice(&splicing.cursor, NULL);
    return unwinder->backtrace(show_native, &splicing);
}
