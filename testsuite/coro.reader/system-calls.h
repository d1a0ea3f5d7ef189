// SPDX-License-Identifier: GPL-3.0-or-later
// Counts system calls, by tracing a child.
#ifndef READER_SYSTEM_CALLS_H
#define READER_SYSTEM_CALLS_H

#include <sframe-coro.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

// Those that a trace from here takes after so many others.
inline int count_calls(int traces_before)
{
    constexpr int room = 128;
    int status;
    int stops = 0;
    pid_t child = fork();

    if (child == 0) {
        void *pcs[room];
        sframe_coro_cursor cursor;
        uint64_t none;

        // A new process learns its ID at its first read.
        sframe_coro_start_task(&cursor, nullptr, (uint64_t)&environ);
        sframe_coro_collect(&cursor, &none, nullptr, 1);
        ptrace(PTRACE_TRACEME, 0, 0, 0);
        for (int trace = 0; trace <= traces_before; trace++) {
            __asm__ volatile("" : "+r"(trace)); // keeps the loop rolled
            if (trace == traces_before)
                syscall(SYS_kill, getpid(), SIGSTOP);
            sframe_coro_backtrace(pcs, room);
        }
        _exit(0);
    }
    while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
        stops++;
        ptrace(PTRACE_SYSCALL, child, 0, 0);
    }
    // One stop for the signal, one for exiting, and two for each call.
    return status == 0 && stops >= 2 ? (stops - 2) / 2 : -1;
}

#endif
