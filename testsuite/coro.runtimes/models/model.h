// What the models share. A model is a small runtime with the names and the shape of a library that
// is not packaged, for that library's description under runtimes/.
#ifndef MODELS_MODEL_H
#define MODELS_MODEL_H

#include "../../cases/task.h"

using Handle = std::coroutine_handle<>;

// The dull part of a promise whose coroutine gives no value, and frees itself.
template <class InitialSuspend> struct Unowned {
    InitialSuspend initial_suspend() noexcept { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { abort(); }
};

// Where the loser of a race waits, until the coroutine that ran the race has gone on.
inline Handle parked;

struct Park : std::suspend_always {
    void await_suspend(Handle waiting) { parked = waiting; }
};

// Lets the parked coroutine run, from the loop.
struct Unpark : std::suspend_always {
    void await_suspend(Handle waiting)
    {
        Handle loser = parked;
        parked = waiting;
        paused = loser;
    }
};

#endif
