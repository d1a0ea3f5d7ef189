// A chain that passes through two coroutines of library.cpp: linked in, or loaded from argv[1].
// expect: leaf callback - - top main
#include <dlfcn.h>

#include "task.h"

using Relay = Task (*)(Task (*)());
using Entry = void (*)(Relay *);

Task leaf()
{
    co_await Pause{};
    probe(); // @leaf
    co_return 1;
}

Task callback()
{
    co_return 1 + co_await leaf(); // @callback
}

Task top(Relay relay)
{
    co_return 1 + co_await relay(callback); // @top
}

int main(int argc, char **argv)
{
    void *library = argc > 1 ? dlopen(argv[1], RTLD_NOW) : RTLD_DEFAULT;
    auto entry = reinterpret_cast<Entry>(dlsym(library, "library_task"));
    if (entry == nullptr)
        return 1;
    Relay relay = nullptr;
    entry(&relay);
    run(top(relay), 5); // @main
    return 0;
}
