/* SPDX-License-Identifier: MIT */
/* Signal frames and changes of stack, which differ for each architecture. */
#ifndef HOOKS_CRASH_STACKS_H
#define HOOKS_CRASH_STACKS_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

typedef void signal_handler(int number, siginfo_t *info, void *context);

uint64_t sfc_context_pc(const ucontext_t *context);
uint64_t sfc_context_sp(const ucontext_t *context);

/* Notes where the calling thread's own stack is. Not async-signal-safe. */
void sfc_note_thread_stack(void);

/* Whether the interrupted code was on that stack, and not on a fiber's. */
bool sfc_was_on_thread_stack(const ucontext_t *context);

/* Whether the interrupted code had no stack left. */
bool sfc_stack_is_full(const ucontext_t *context);

/*
 * Whether the kernel changed to the alternate stack to call a handler. `handler_cfa` is that
 * handler's __builtin_dwarf_cfa(), which tells if another handler called it instead.
 */
bool sfc_has_changed_stack(const void *handler_cfa, const siginfo_t *info,
                           const ucontext_t *context);

/*
 * After such a change, enters `handler` as the kernel would have without SA_ONSTACK: the signal
 * frame moves to the interrupted stack. Returns only if that has no room for it.
 */
void sfc_enter_on_interrupted_stack(signal_handler *handler, void *return_address, siginfo_t *info,
                                    ucontext_t *context);

/* `top` is aligned to 16. */
void sfc_call_on_stack(void (*function)(void), void *top);

#endif
