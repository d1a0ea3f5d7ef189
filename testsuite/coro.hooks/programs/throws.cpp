// The trace of a throw, wherever the exception goes afterwards.
// expect: throw leaf middle top main
// expect: throw leaf middle top main
// expect: throw leaf middle top main
// expect: other nested
// expect: throw leaf middle top main
// expect: made
// expect: library
#include "../../cases/task.h"

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <sframe-coro-hooks.h>
#include <stdexcept>
#include <thread>
#include <unwind.h>
#include <vector>

#define CHECK(condition)                                                                           \
    ((condition) ? (void)0 : (std::printf("line %d: %s\n", __LINE__, #condition), std::exit(1)))

extern "C" const char __ehdr_start[], etext[];

static void print_throw()
{
    void *pcs[64];
    int count = sframe_coro_exception_trace(pcs, 64);

    std::printf("trace:");
    for (int i = 0; i < count; i++)
        std::printf(pcs[i] > __ehdr_start && pcs[i] <= etext ? " %p" : " -", pcs[i]);
    std::printf("\n");
}

static int depth_of_throw()
{
    static thread_local void *pcs[2 * SFRAME_CORO_EXCEPTION_FRAMES];

    return sframe_coro_exception_trace(pcs, 2 * SFRAME_CORO_EXCEPTION_FRAMES);
}

static int alive;

struct Counted {
    Counted() { alive++; }
    Counted(const Counted &) { alive++; }
    ~Counted() { alive--; }
};

// Each level catches what the one below threw, and throws it again.
struct Rethrowing {
    struct promise_type;
    using Handle = std::coroutine_handle<promise_type>;

    struct promise_type : PlainLink {
        std::exception_ptr failure;

        Rethrowing get_return_object() { return {Handle::from_promise(*this)}; }
        std::suspend_always initial_suspend() noexcept { return {}; }
        HandBack final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() { failure = std::current_exception(); }
    };

    ~Rethrowing() { handle.destroy(); }
    bool await_ready() { return false; }
    Handle await_suspend(std::coroutine_handle<> waiting)
    {
        handle.promise().continuation = waiting;
        return handle;
    }
    void await_resume() { std::rethrow_exception(handle.promise().failure); }

    Handle handle;
};

[[gnu::noinline]] static void fail()
{
    throw Counted(); // @throw
}

static Rethrowing leaf()
{
    co_await Pause{};
    fail(); // @leaf
    co_return;
}

static Rethrowing middle()
{
    try {
        co_await leaf(); // @middle
    } catch (...) {
        print_throw();
        throw;
    }
}

static Rethrowing top()
{
    co_await middle(); // @top
}

template <class Handler> static void handle(const std::exception_ptr &failure, Handler handler)
{
    try {
        std::rethrow_exception(failure);
    } catch (...) {
        handler();
    }
}

[[gnu::noinline]] static int throw_from(int depth)
{
    static volatile int calls;

    if (depth == 0)
        throw 0; // @other
    return throw_from(depth - 1) + calls;
}

[[gnu::noinline]] static std::exception_ptr thrown_from(int depth)
{
    try {
        throw_from(depth);
    } catch (int) {
        return std::current_exception();
    }
    return nullptr;
}

static void check_limits()
{
    void *pcs[2] = {};
    uint64_t words[64];
    uint8_t marks[64];
    int awaiters = 0;

    CHECK(sframe_coro_exception_trace(pcs, 0) == 0 && sframe_coro_exception_trace(pcs, -1) == 0);
    CHECK(sframe_coro_exception_trace(nullptr, 1) == 0);
    CHECK(sframe_coro_exception_trace(pcs, 1) == 1 && pcs[0] && !pcs[1]);

    int count = sframe_coro_exception_collect(words, marks, 64);

    for (int i = 0; i < count; i++)
        awaiters += (marks[i] & SFRAME_CORO_MARK_AWAITER) != 0;
    CHECK(count == depth_of_throw() && words[0] == (uintptr_t)pcs[0] && awaiters == 2);
    handle(thrown_from(3000), [] { CHECK(depth_of_throw() == SFRAME_CORO_EXCEPTION_FRAMES); });
}

// Many exceptions are alive at once, in several threads, and each is known by its depth.
static void keep_many()
{
    constexpr int count = 1500;
    std::vector<std::exception_ptr> kept(count);
    int base = 0;

    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < count; i++)
            kept[i] = thrown_from((i + round) % 23);
        for (int i = 0; i < count; i++) {
            handle(kept[i], [&] {
                base = base ? base : depth_of_throw();
                CHECK(depth_of_throw() == base + (i + round) % 23);
            });
        }
    }
}

// Its exception_ptr is given up half made, so that no destructor runs.
struct Uncopyable : Counted {
    Uncopyable() = default;
    Uncopyable(const Uncopyable &other) : Counted(other) { throw 0; }
};

static void check_odd_exceptions()
{
    static _Unwind_Exception foreign[2];

    for (int round = 0; round < 3; round++) {
        handle(std::make_exception_ptr(Uncopyable()), [] { CHECK(depth_of_throw() > 0); });
        try {
            fail();
        } catch (const Counted &) {
            CHECK(depth_of_throw() > 0 && alive == 1);
        }
    }
    try {
        _Unwind_RaiseException(&foreign[1]);
        CHECK(false);
    } catch (...) {
        CHECK(depth_of_throw() == 0);
    }
}

static long resident_pages()
{
    std::FILE *file = std::fopen("/proc/self/statm", "r");
    long pages = 0;

    CHECK(file && std::fscanf(file, "%*d %ld", &pages) == 1);
    std::fclose(file);
    return pages;
}

// Traces that outlived their exceptions would use up memory.
static void check_memory()
{
    constexpr int count = 20000;
    long before = 0;

    for (int round = 0; round < 6; round++) {
        std::vector<std::exception_ptr> kept(count);

        for (std::exception_ptr &failure : kept)
            failure = std::make_exception_ptr(Counted());
        before = round == 1 ? resident_pages() : before;
    }
    CHECK(std::getenv("ASAN_OPTIONS") || resident_pages() - before < 500);
}

int main()
{
    std::exception_ptr failure;

    CHECK(depth_of_throw() == 0);
    {
        Rethrowing task = top();
        run_loop(task.handle); // @main
        failure = task.handle.promise().failure;
    }
    handle(failure, print_throw);
    std::thread([&] { handle(failure, print_throw); }).join();
    handle(failure, [] {
        try {
            throw_from(0); // @nested
        } catch (int) {
            print_throw();
        }
        print_throw();
        check_limits();
    });
    CHECK(depth_of_throw() == 0 && alive == 1);
    failure = std::make_exception_ptr(std::runtime_error("made")); // @made
    CHECK(alive == 0);
    handle(failure, print_throw);
    try {
        static volatile size_t index = 1;
        CHECK(std::vector<int>(1).at(index) == 0); // @library
    } catch (const std::out_of_range &) {
        print_throw();
    }
    CHECK(std::uncaught_exceptions() == 0);

    std::thread other(keep_many);
    keep_many();
    other.join();
    check_memory();
    check_odd_exceptions();
    CHECK(alive == 0);
}
