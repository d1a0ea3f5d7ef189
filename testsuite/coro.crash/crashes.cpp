// Each child process dies in another way, inside a coroutine, and takes a trace in its handler.
// expect: handler assert middle root main
// expect: handler assert_later middle root main
// expect: handler assert_in_callee checks middle root main
// expect: handler awaits middle root main
// expect: handler gives_up middle root main
// expect: handler logs middle root main
// expect: handler cold middle root main
// expect: handler traps middle root main
// expect: handler exits middle root main
// expect: handler throws middle root main
// expect: handler callee_throws middle root main
// expect: handler must_not_throw middle root main
// expect: handler null_call middle root main
// expect: handler wild_call middle root main
// expect: handler data_call middle root main
// expect: handler null_load middle root main
// expect: handler load small_callee middle root main
// expect: handler no_cfi middle root main
// expect: handler overflows middle root main
#include <assert.h>
#include <stdexcept>

#include "crash.h"

volatile int sink;
int *volatile nowhere;

Fatal asserts(int rows)
{
    assert(rows > 0); // @assert
    co_return rows;
}

Fatal asserts_later(int rows)
{
    co_await Pause{};
    assert(rows > 0); // @assert_later
    co_return rows;
}

[[gnu::noinline]] static int checked(int rows)
{
    assert(rows > 0); // @assert_in_callee
    return rows;
}

Fatal checks(int rows)
{
    co_return checked(rows) + 1; // @checks
}

struct Checking : std::suspend_always {
    int rows;

    [[gnu::always_inline]] void await_suspend(std::coroutine_handle<> waiting)
    {
        assert(rows > 0);
        paused = waiting;
    }
};

Fatal awaits(int rows)
{
    co_await Checking{{}, rows}; // @awaits
    co_return rows;
}

[[noreturn, gnu::noinline]] void give_up(const char *why)
{
    sink = static_cast<unsigned char>(*why);
    abort();
}

Fatal gives_up(int rows)
{
    if (rows == 0)
        give_up("no rows"); // @gives_up
    co_return rows;
}

[[gnu::noinline]] int next_number()
{
    return sink + rand();
}

[[noreturn, gnu::noinline]] void log_fatal(int a, int b, int c, int d, int e, int f, int g, int h)
{
    sink = a + b + c + d + e + f + g + h;
    abort();
}

// On the way to the call, the compiler reuses every register that a callee would save.
Fatal logs(int rows)
{
    co_await Pause{};
    if (next_number() >= rows) {
        int (*const n)() = next_number;
        log_fatal(n(), n(), n(), n(), n(), n(), n(), n()); // @logs
    }
    co_return rows;
}

[[noreturn, gnu::cold, gnu::noinline]] void give_up_coldly(int rows)
{
    sink = rows;
    abort();
}

Fatal goes_cold(int rows)
{
    if (rows == 0) [[unlikely]]
        give_up_coldly(next_number()); // @cold
    co_return rows;
}

Fatal traps(int rows)
{
    if (next_number() >= rows)
        __builtin_trap(); // @traps
    co_return rows;
}

Fatal exits(int rows)
{
    if (rows == 0)
        exit(1); // @exits
    co_return rows;
}

// GCC gives the call of unhandled_exception a coroutine's last line, and clang its first.
Fatal throws(int rows) // @throws
{                      // @throws
    co_await Pause{};
    if (rows == 0)
        throw std::runtime_error("no rows");
    co_return rows;
} // @throws

[[gnu::noinline]] int parse(int rows)
{
    if (rows == 0)
        throw Failure{1};
    return rows;
}

Fatal callee_throws(int rows) // @callee_throws
{                             // @callee_throws
    co_return parse(rows);
} // @callee_throws

[[gnu::noinline]] int parse_surely(int rows) noexcept
{
    return parse(rows) + 1;
}

Fatal must_not_throw(int rows)
{
    co_return parse_surely(rows) + 1; // @must_not_throw
}

int (*volatile callback)();

Fatal calls_null(int)
{
    co_await Pause{};
    co_return callback() + 1; // @null_call
}

Fatal calls_wild(int)
{
    callback = reinterpret_cast<int (*)()>(0xdeadbeef00);
    co_return callback() + 1; // @wild_call
}

Fatal calls_data(int)
{
    callback = reinterpret_cast<int (*)()>(malloc(16));
    co_return callback() + 1; // @data_call
}

Fatal loads_null(int)
{
    co_return *nowhere + 1; // @null_load
}

// For AArch64, GCC's line table gives the faulting instruction the line of the closing brace.
[[gnu::noinline]] static int load()
{
    return *nowhere; // @load
} // @load

// GCC sees which registers the callee leaves alone, and keeps the frame in one of those.
Fatal calls_small_callee(int)
{
    co_return load() + 1; // @small_callee
}

extern "C" int load_without_cfi(int *pointer);
asm(".pushsection .text\n"
    ".p2align 2\n"
    "load_without_cfi:\n"
#ifdef __x86_64__
    "mov (%rdi), %eax\n"
#else
    "ldr w0, [x0]\n"
#endif
    "ret\n"
    ".popsection");

Fatal calls_assembly(int)
{
    co_return load_without_cfi(nowhere) + 1; // @no_cfi
}

// Its frames are large, so that a whole trace fits the probe's array.
[[gnu::noinline]] int recurse(int depth)
{
    char room[1 << 17];

    asm volatile("" ::"r"(room) : "memory");
    return depth < 0 ? 0 : recurse(depth + 1) + room[0];
}

Fatal overflows(int rows)
{
    co_return recurse(rows) + 1; // @overflows
}

Fatal middle(Leaf leaf, int rows)
{
    int value = co_await leaf(rows); // @middle
    co_return value + 1;
}

Fatal root(Leaf leaf, int rows)
{
    int value = co_await middle(leaf, rows); // @root
    co_return value + 1;
}

void report()
{
    probe(); // @handler
    _exit(0);
}

int main(int argc, char **)
{
    for (Leaf leaf : {asserts, asserts_later, checks, awaits, gives_up, logs, goes_cold, traps,
                      exits, throws, callee_throws, must_not_throw, calls_null, calls_wild,
                      calls_data, loads_null, calls_small_callee, calls_assembly, overflows}) {
        if (is_doomed_child(report))
            run(root(leaf, argc - 1), 0); // @main
    }
}
