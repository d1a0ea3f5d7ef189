/* SPDX-License-Identifier: MIT */
#include "hooks/crash/signals.h"

#include <string.h>
#include <unistd.h>

enum signal_kind sfc_signal_kind(int number)
{
    switch (number) {
    case SIGSEGV:
    case SIGBUS:
    case SIGILL:
    case SIGFPE:
    case SIGTRAP:
        return SIGNAL_FAULT;
    case SIGABRT:
    case SIGSYS:
        return SIGNAL_ERROR;
    case SIGQUIT:
    case SIGXCPU:
    case SIGXFSZ:
        return SIGNAL_REQUEST;
    default:
        return SIGNAL_NOT_REPORTED;
    }
}

static const struct fault {
    int number;
    int code;
    bool has_address;
    const char *text;
} faults[] = {
    {SIGSEGV, SEGV_MAPERR, true, "nothing is mapped at "},
    {SIGSEGV, SEGV_ACCERR, true, "the access is not allowed at "},
    {SIGSEGV, SI_KERNEL, false, "an invalid or misaligned address, or a forbidden instruction"},
    {SIGBUS, BUS_ADRALN, true, "a misaligned access at "},
    {SIGBUS, BUS_ADRERR, true, "a mapped file has no page at "},
    {SIGFPE, FPE_INTDIV, false, "an integer division by zero, or one that overflows"},
};

void sfc_put_signal_name(struct buffer *buffer, int number)
{
    sfc_put(buffer, "SIG");
    sfc_put(buffer, sigabbrev_np(number));
}

static void put_explanation(struct buffer *buffer, const siginfo_t *signal)
{
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        if (faults[i].number != signal->si_signo || faults[i].code != signal->si_code)
            continue;
        sfc_put(buffer, ": ");
        sfc_put(buffer, faults[i].text);
        if (faults[i].has_address)
            sfc_put_address(buffer, (uintptr_t)signal->si_addr);
    }
    if (!is_from_kernel(signal) && signal->si_pid != getpid()) {
        sfc_put(buffer, ", sent by process ");
        sfc_put_decimal(buffer, signal->si_pid);
    }
}

void sfc_put_signal(struct buffer *buffer, const siginfo_t *signal, bool stack_is_full)
{
    sfc_put_signal_name(buffer, signal->si_signo);
    sfc_put(buffer, " (");
    sfc_put(buffer, sigdescr_np(signal->si_signo));
    sfc_put(buffer, ")");
    if (stack_is_full)
        sfc_put(buffer, ": stack overflow");
    else
        put_explanation(buffer, signal);
}
