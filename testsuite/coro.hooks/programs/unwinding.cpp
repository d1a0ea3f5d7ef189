// Leaves a tracer's callback, at each frame in turn, by an exception or by cancellation. Both must
// pass through the native frames alone: the running coroutine's objects are destroyed, and those
// of its awaiters are not.
#include "../../cases/task.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unwind.h>

static bool cancels;
static int frames_to_go;
static int unwound;
static int awaiters_unwound;

struct Counter {
    int &count;
    ~Counter() { count++; }
};

// A task that lets everything through, as cancellation requires.
struct Transparent {
    struct promise_type : PlainLink {
        Transparent get_return_object() { return {Handle::from_promise(*this)}; }
        std::suspend_always initial_suspend() noexcept { return {}; }
        HandBack final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() { throw; }
    };
    using Handle = std::coroutine_handle<promise_type>;

    bool await_ready() { return false; }
    Handle await_suspend(std::coroutine_handle<> waiting)
    {
        handle.promise().continuation = waiting;
        return handle;
    }
    void await_resume() {}

    Handle handle;
};

static _Unwind_Reason_Code leave(_Unwind_Context *, void *)
{
    if (frames_to_go-- > 0)
        return _URC_NO_REASON;
    if (!cancels)
        throw Failure{1};
    pthread_cancel(pthread_self());
    pthread_testcancel();
    abort();
}

Transparent leaf()
{
    co_await Pause{};
    Counter counter{unwound};
    _Unwind_Backtrace(leave, nullptr);
    abort();
}

Transparent descend(int depth)
{
    Counter counter{awaiters_unwound};
    Transparent child = depth == 0 ? leaf() : descend(depth - 1);
    co_await child;
}

static void *work(void *)
{
    Counter counter{unwound};
    try {
        run_loop(descend(3).handle);
    } catch (const Failure &) {
    }
    return nullptr;
}

int main(int, char **argv)
{
    cancels = strcmp(argv[1], "cancel") == 0;
    // Without its four awaiters, the trace would end before the last of these.
    for (int frames = 0; frames < 7; frames++) {
        pthread_t thread;
        void *result;

        frames_to_go = frames;
        pthread_create(&thread, nullptr, work, nullptr);
        pthread_join(thread, &result);
        if ((result == PTHREAD_CANCELED) != cancels)
            return 1;
    }
    printf("%d unwound, %d awaiters\n", unwound, awaiters_unwound);
}
