// Traces before a throw, from a handler, from a destructor while unwinding, and afterwards.
// expect: throwing passes tried top main
// expect: cleanup passes tried top main
// expect: handler top main
// expect: leaf retry top main
// expect: inner top main
// expect: outer top main
// expect: leaf last main
#include "task.h"

struct Guard {
    [[gnu::noinline]] ~Guard()
    {
        probe(); // @cleanup
        paused = {};
    }
};

[[gnu::noinline]] void fail_if(bool condition)
{
    if (condition)
        throw Failure{2};
}

Task leaf()
{
    probe(); // @leaf
    co_return 1;
}

Task thrower(bool fails)
{
    co_await Pause{};
    Guard guard;
    probe(); // @throwing
    fail_if(fails);
    co_return 0;
}

Task passes_on(bool fails)
{
    co_return 1 + co_await thrower(fails); // @passes
}

Task catcher(bool fails)
{
    int total = 0;
    try {
        total += co_await passes_on(fails); // @tried
    } catch (const Failure &failure) {
        probe(); // @handler
        total += failure.code;
    }
    try {
        total += co_await leaf(); // @retry
        try {
            fail_if(fails);
        } catch (...) {
            probe(); // @inner
            throw;
        }
    } catch (const Failure &failure) {
        probe(); // @outer
        total += failure.code;
    }
    co_return total;
}

Task top(bool fails)
{
    int total = co_await catcher(fails); // @top
    total += co_await leaf();            // @last
    co_return total;
}

int main(int argc, char **)
{
    run(top(argc == 1), 5); // @main
    return 0;
}
