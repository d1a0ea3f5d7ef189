// sframe_coro::trace as a value. It streams the trace of a throw, and that of a waiting task.
#include "../../cases/task.h"

#include <iostream>
#include <set>
#include <sframe-coro.hpp>
#include <sstream>
#include <unordered_set>

#define CHECK(condition)                                                                           \
    ((condition) ? (void)0 : (std::cout << "line " << __LINE__ << ": " #condition "\n", exit(1)))

using sframe_coro::trace;

static std::vector<trace> taken;
static std::exception_ptr failure;

static Task leaf()
{
    co_await Pause{}; // @paused
    taken.push_back(trace::current());
    try {
        throw Failure{1}; // @throw
    } catch (...) {
        failure = std::current_exception();
    }
    co_return 1;
}

static Task top(int rounds)
{
    for (int round = 0; round < rounds; round++)
        co_await leaf();       // @first
    co_return co_await leaf(); // @second
}

[[gnu::noinline]] static void check_depths(int depth)
{
    static volatile int calls;

    if (depth > 0) {
        check_depths(depth - 1);
        calls = depth;
        return;
    }

    trace whole = trace::current();
    trace part = trace::current(2, 100);

    CHECK(whole.size() > 200 && part.size() == 100);
    CHECK(std::equal(part.begin(), part.end(), whole.begin() + 2));
    CHECK(trace::current(0, 0).empty() && trace::current(1000).empty());
}

int main(int argc, char **)
{
    Task task = top(argc + 1);

    task.handle.resume();
    std::cout << trace::of_task(paused.address());
    run_loop(paused);

    CHECK(taken.size() == 3 && taken[0] == taken[1] && taken[0] != taken[2]);
    CHECK(!taken[0].is_awaiter(0) && taken[0].is_awaiter(1) && taken[0][0] == taken[2][0]);
    CHECK((taken[0] < taken[2]) != (taken[0] > taken[2]) && taken[0] <= taken[1]);
    CHECK(std::set<trace>(taken.begin(), taken.end()).size() == 2);
    CHECK(std::unordered_set<trace>(taken.begin(), taken.end()).size() == 2);
    CHECK(std::hash<trace>()(taken[0]) != std::hash<trace>()(taken[2]));
    CHECK(trace::from_current_exception() == trace() && trace::from_exception(nullptr).empty());
    check_depths(200);

    trace thrown = trace::from_exception(failure);
    std::ostringstream text;

    failure = nullptr;
    CHECK(text << trace() << thrown);
    std::cout << text.str();
}
