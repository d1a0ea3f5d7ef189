// A user of the hooks, written against version 0.2. It calls every function and member, and counts
// the awaiters that each one gives for the first chain of libruntime.so.
#include <cassert>
#include <cstdio>
#include <execinfo.h>
#include <fcntl.h>
#include <sframe-coro.hpp>
#include <sstream>
#include <unordered_set>

using sframe_coro::trace;

extern "C" void run_chain();

constexpr int max_frames = 64;

static int count_awaiters(const trace &taken)
{
    int count = 0;

    for (std::size_t i = 0; i < taken.size(); i++) {
        assert(taken.is_awaiter(i) == ((taken.marks(i) & SFRAME_CORO_MARK_AWAITER) != 0));
        count += taken.is_awaiter(i);
    }
    return count;
}

static void check_throw()
{
    void *pcs[max_frames];
    std::exception_ptr kept;

    assert(sframe_coro_exception_trace(pcs, max_frames) == 0);
    try {
        throw 1;
    } catch (int) {
        trace thrown = trace::from_current_exception();

        assert(sframe_coro_exception_trace(pcs, max_frames) == static_cast<int>(thrown.size()));
        kept = std::current_exception();
    }
    std::printf("throw: %d awaiters\n", count_awaiters(trace::from_exception(kept)));
}

extern "C" void probe()
{
    static bool is_done;

    if (is_done)
        return;
    is_done = true;

    void *pcs[max_frames];
    trace here = trace::current();
    trace outer = trace::current(1, 2);
    std::ostringstream text;

    std::printf("current: %d awaiters\n", count_awaiters(here));
    assert(backtrace(pcs, max_frames) == here.end() - here.begin());
    assert(outer.size() == 2 && outer[0] == here[1] && (outer < here || here < outer));
    assert((std::unordered_set<trace>{here, here, outer}.size() == 2));
    assert(trace::of_task(nullptr).empty());
    text << here;
    assert(text.str().find("[awaiter]") != std::string::npos);
    check_throw();
    assert(sframe_coro_print_trace(open("/dev/null", O_WRONLY), nullptr, nullptr, 0) == 0);
    assert(sframe_coro_write_trace(2, nullptr) == 0);
}

int main()
{
    assert(sframe_coro_report_crashes() == 0);
    run_chain();
}
