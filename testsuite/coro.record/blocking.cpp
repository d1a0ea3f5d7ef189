// A task that has waited at a co_await for no time then blocks its thread until a line comes.
#include <cstdio>
#include <unistd.h>

#include "task.hpp"

std::coroutine_handle<> parked;

struct Park : std::suspend_always {
    static void await_suspend(std::coroutine_handle<> task) { parked = task; }
};

// As most functions of any size do, it saves its caller's registers.
[[gnu::noinline]] void blocking_query()
{
    __builtin_unwind_init();
    std::puts("ready");
    std::fflush(stdout);
#ifdef HIDES_FRAME_POINTER
    // Unlike getchar, read does not save it on the stack.
    char letter;

    if (read(STDIN_FILENO, &letter, 1) < 0)
        _exit(1);
#else
    std::getchar();
#endif
    __asm__ volatile("");
}

Task<> load_user()
{
    co_await Park{};
    blocking_query();
}

Task<> handle_request()
{
    co_await load_user();
}

int main()
{
    Task<> request = handle_request();

    request.run();
    parked.resume();
}
