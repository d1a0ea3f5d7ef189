// Each coroutine has one caller, so GCC inlines its ramp there, with the start of its body.
#include "../../cases/task.h"

#include <cstdio>
#include <string>

extern "C" [[gnu::noinline]] void probe()
{
    asm volatile("");
}

static Task read(std::string name)
{
    co_await Pause{};
    probe(); // @read
    co_return puts(name.c_str());
}

static Task fetch(std::string user, int number)
{
    std::string key = user + "/" + std::to_string(number);
    int size = co_await read(key); // @fetch
    co_return size + puts(key.c_str());
}

Task route(int number)
{
    auto attempt = [&](std::string user) -> Task {
        int size = co_await fetch(user, number); // @attempt
        co_return size + puts(user.c_str());
    };
    int size = co_await attempt("carol"); // @route
    co_return size + number;
}

int main()
{
    run(route(3), 0);
}
