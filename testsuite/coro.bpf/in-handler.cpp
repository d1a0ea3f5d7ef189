// A coroutine is interrupted by a signal, whose handler computes on a stack of its own.
#include <csignal>

#include "../coro.record/burn.h"
#include "../coro.record/task.hpp"

static void handler(int)
{
    burn(0.2);
}

Task<> interrupted()
{
    std::raise(SIGUSR1);
    co_return;
}

Task<> awaiter()
{
    co_await interrupted();
}

int main()
{
    static char memory[1 << 16];
    stack_t stack = {.ss_sp = memory, .ss_flags = 0, .ss_size = sizeof memory};
    struct sigaction action = {};

    action.sa_handler = handler;
    action.sa_flags = SA_ONSTACK;
    sigaltstack(&stack, nullptr);
    sigaction(SIGUSR1, &action, nullptr);
    awaiter().run();
}
