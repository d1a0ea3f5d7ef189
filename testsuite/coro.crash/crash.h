// A task that no exception may leave, and a child process to crash in.
#ifndef CRASH_CRASH_H
#define CRASH_CRASH_H

#include <exception>
#include <fcntl.h>
#include <initializer_list>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utility>

#include "../cases/task.h"

// Nothing needs its frame once an exception is thrown, so compilers let go of it.
struct Fatal : Task {
    struct promise_type : Task::promise_type {
        void unhandled_exception() { std::terminate(); }
    };

    Fatal(Task task) : Task(std::move(task)) {}
    int await_resume() { return handle.promise().value; }
};

using Leaf = Fatal (*)(int);

// True in a new process, which calls `handler` however it ends. The parent waits for it.
inline bool is_doomed_child(void (*handler)())
{
    static char handler_stack[1 << 16];
    static void (*on_end)();

    if (pid_t child = fork()) {
        waitpid(child, nullptr, 0);
        return false;
    }

    const stack_t stack = {.ss_sp = handler_stack, .ss_flags = 0, .ss_size = sizeof handler_stack};
    const rlimit stack_size = {8 << 20, 8 << 20};
    struct sigaction action = {};

    on_end = handler;
    action.sa_handler = [](int) { on_end(); };
    action.sa_flags = SA_ONSTACK;
    sigaltstack(&stack, nullptr);
    setrlimit(RLIMIT_STACK, &stack_size);
    for (int number : {SIGABRT, SIGSEGV, SIGILL, SIGTRAP})
        sigaction(number, &action, nullptr);
    std::set_terminate(handler);
    atexit(handler);
    // Keeps assert's message out of the traces.
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
    return true;
}

#endif
