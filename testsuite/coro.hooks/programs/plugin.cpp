// A plugin that throws, rethrows and traces. It finds the hooks only if the host has them.
#include <cstdio>
#include <exception>
#include <stdexcept>
#include <unwind.h>
#include <vector>

static int alive;

namespace
{
struct Counted {
    Counted() { alive++; }
    Counted(const Counted &) { alive++; }
    ~Counted() { alive--; }
};
} // namespace

static _Unwind_Reason_Code count_frame(_Unwind_Context *context, void *count)
{
    *static_cast<int *>(count) += _Unwind_GetIP(context) != 0;
    return _URC_NO_REASON;
}

extern "C" [[gnu::weak]] int sframe_coro_exception_trace(void **pcs, int max);

static int is_traced()
{
    void *pc;

    return sframe_coro_exception_trace && sframe_coro_exception_trace(&pc, 1) == 1;
}

extern "C" void work()
{
    static volatile size_t index = 1;
    std::exception_ptr kept;
    int traced = 0;
    int frames = 0;

    try {
        throw Counted();
    } catch (const Counted &) {
        kept = std::current_exception();
    }
    try {
        std::rethrow_exception(kept);
    } catch (const Counted &) {
        traced += is_traced();
    }
    try {
        frames = std::vector<int>(1).at(index);
    } catch (const std::out_of_range &) {
        traced += is_traced();
    }
    kept = nullptr;
    _Unwind_Backtrace(count_frame, &frames);
    std::printf("%d frames, %d alive, %d uncaught, %d traced\n", frames, alive,
                std::uncaught_exceptions(), traced);
}
