/* SPDX-License-Identifier: MIT */
/* The frames are those of the kernel's arch/x86/kernel/signal_64.c and arch/arm64/kernel/signal.c.
 */
#include "hooks/crash/stacks.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

enum {
    RED_ZONE = 128,
    /* Of the saved vector registers. */
    FRAME_ALIGNMENT = 64,
    SMALLEST_PAGE = 4096,
    /* What we use below the frame, on the way to the program's handler. */
    HANDLER_FRAMES_SIZE = 1024,
};

#if defined __x86_64__

uint64_t sfc_context_pc(const ucontext_t *context)
{
    return context->uc_mcontext.gregs[REG_RIP];
}

uint64_t sfc_context_sp(const ucontext_t *context)
{
    return context->uc_mcontext.gregs[REG_RSP];
}

/* The frame starts with the handler's return address, which the context follows. */
#define CFA_OF_HANDLER(info, context) ((void)(info), (uintptr_t)(context))
#define RETURN_ADDRESS_SIZE 8

static bool has_shadow_stack(void)
{
    uint64_t pointer = 0;

    /* Without one, this does nothing. */
    __asm__("rdsspq %0" : "+r"(pointer));
    return pointer != 0;
}

static void relocate(ucontext_t *context, intptr_t distance)
{
    if (context->uc_mcontext.fpregs)
        context->uc_mcontext.fpregs = (void *)((char *)context->uc_mcontext.fpregs + distance);
}

static void enter(signal_handler *handler, void *return_address, siginfo_t *info, void *context)
{
    (void)return_address;
    __asm__ volatile("lea -8(%%rdx), %%rsp\n\t"
                     "jmp *%%rax"
                     :
                     : "a"(handler), "D"(info->si_signo), "S"(info), "d"(context)
                     : "memory");
}

/* The frame pointer lets a debugger find its way back. */
#define CALL_ON_STACK                                                                              \
    "push %rbp; .cfi_def_cfa_offset 16; .cfi_offset %rbp, -16\n"                                   \
    "mov %rsp, %rbp; .cfi_def_cfa_register %rbp\n"                                                 \
    "mov %rsi, %rsp\n"                                                                             \
    "call *%rdi\n"                                                                                 \
    "leave; .cfi_def_cfa %rsp, 8\n"                                                                \
    "ret\n"

#elif defined __aarch64__

uint64_t sfc_context_pc(const ucontext_t *context)
{
    return context->uc_mcontext.pc;
}

uint64_t sfc_context_sp(const ucontext_t *context)
{
    return context->uc_mcontext.sp;
}

/* The frame starts with the siginfo_t, and the return address is in a register. */
#define CFA_OF_HANDLER(info, context) ((void)(context), (uintptr_t)(info))
#define RETURN_ADDRESS_SIZE 0

static bool has_shadow_stack(void)
{
    register uint64_t absent __asm__("x16") = 1;

    /* CHKFEAT, which clears the bit if there is a guarded control stack. */
    __asm__("hint #40" : "+r"(absent));
    return !absent;
}

/* Registers that do not fit in the context are reached through a pointer. */
static void relocate(ucontext_t *context, intptr_t distance)
{
    for (struct _aarch64_ctx *record = (void *)context->uc_mcontext.__reserved; record->size;
         record = (void *)((char *)record + record->size)) {
        if (record->magic == EXTRA_MAGIC)
            ((struct extra_context *)record)->datap += distance;
    }
}

static void enter(signal_handler *handler, void *return_address, siginfo_t *info, void *context)
{
    const ucontext_t *interrupted = context;

    __asm__ volatile("mov w0, %w0; mov x1, %1; mov x2, %2; mov x16, %3; mov x17, %4\n\t"
                     "mov x29, %5; mov x30, x17; mov sp, x1\n\t"
                     "br x16"
                     :
                     : "r"(info->si_signo), "r"(info), "r"(context), "r"(handler),
                       "r"(return_address), "r"(interrupted->uc_mcontext.regs[29])
                     : "x0", "x1", "x2", "x16", "x17", "memory");
}

/* The frame pointer lets a debugger find its way back. */
#define CALL_ON_STACK                                                                              \
    "stp x29, x30, [sp, -16]!; .cfi_def_cfa_offset 16; .cfi_offset 29, -16; .cfi_offset 30, -8\n"  \
    "mov x29, sp; .cfi_def_cfa_register 29\n"                                                      \
    "mov sp, x1\n"                                                                                 \
    "blr x0\n"                                                                                     \
    "mov sp, x29\n"                                                                                \
    "ldp x29, x30, [sp], 16; .cfi_def_cfa sp, 0; .cfi_restore 29; .cfi_restore 30\n"               \
    "ret\n"

#endif

__asm__(".pushsection .text\n"
        ".p2align 4\n"
        ".globl sfc_call_on_stack; .hidden sfc_call_on_stack; .type sfc_call_on_stack, %function\n"
        "sfc_call_on_stack: .cfi_startproc\n" CALL_ON_STACK ".cfi_endproc\n"
        ".size sfc_call_on_stack, . - sfc_call_on_stack\n"
        ".popsection");

/* Has the kernel store a word there, which grows a stack as our own store would, but cannot fault.
 */
static bool is_writable(uintptr_t address)
{
    return syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, address, sizeof(uint64_t)) == 0;
}

bool sfc_stack_is_full(const ucontext_t *context)
{
    return !is_writable(sfc_context_sp(context) - 2 * RED_ZONE);
}

static bool is_on(const stack_t *stack, uintptr_t address)
{
    return address - (uintptr_t)stack->ss_sp <= stack->ss_size;
}

static _Thread_local stack_t thread_stack __attribute__((tls_model("initial-exec")));

extern void __tsan_init(void) __attribute__((weak, visibility("default")));

void sfc_note_thread_stack(void)
{
    pthread_attr_t attributes;

    /* This allocates, and a new thread may get here before ThreadSanitizer is ready for that. */
    if (__tsan_init || thread_stack.ss_sp || pthread_getattr_np(pthread_self(), &attributes) != 0)
        return;
    pthread_attr_getstack(&attributes, &thread_stack.ss_sp, &thread_stack.ss_size);
    pthread_attr_destroy(&attributes);
}

bool sfc_was_on_thread_stack(const ucontext_t *context)
{
    return is_on(&thread_stack, sfc_context_sp(context));
}

bool sfc_has_changed_stack(const void *handler_cfa, const siginfo_t *info,
                           const ucontext_t *context)
{
    return (uintptr_t)handler_cfa == CFA_OF_HANDLER(info, context) && !has_shadow_stack() &&
           is_on(&context->uc_stack, (uintptr_t)context) &&
           !is_on(&context->uc_stack, sfc_context_sp(context));
}

void sfc_enter_on_interrupted_stack(signal_handler *handler, void *return_address, siginfo_t *info,
                                    ucontext_t *context)
{
    uintptr_t start = CFA_OF_HANDLER(info, context) - RETURN_ADDRESS_SIZE;
    uintptr_t end = (uintptr_t)context->uc_stack.ss_sp + context->uc_stack.ss_size;
    intptr_t distance = (intptr_t)(sfc_context_sp(context) - RED_ZONE - end) & -FRAME_ALIGNMENT;

    for (uintptr_t at = end - sizeof(uint64_t); at > start; at -= SMALLEST_PAGE) {
        if (!is_writable(at + distance))
            return;
    }
    if (!is_writable(start + distance - HANDLER_FRAMES_SIZE))
        return;
    /* Not by memcpy, which a sanitizer would check against frames that have gone. */
    for (uintptr_t at = start; at + sizeof(uint64_t) <= end; at += sizeof(uint64_t))
        *(volatile uint64_t *)(at + distance) = *(const uint64_t *)at;
    info = (void *)((char *)info + distance);
    context = (void *)((char *)context + distance);
    relocate(context, distance);
    enter(handler, return_address, info, context);
}
