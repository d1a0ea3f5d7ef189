// A loop inside a coroutine: two chains on one native stack, each spliced in its place.
// expect: leaf inner loop wait middle top loop main
// expect: after middle top loop main
#include "../cases/task.h"

template <class AnyTask> struct Loop {
    [[gnu::always_inline]] static inline int run(AnyTask task)
    {
        for (paused = task.handle; !task.handle.done();)
            paused.resume(); // @loop
        return task.await_resume();
    }
};

Task leaf()
{
    co_await Pause();
    probe(); // @leaf
    co_return 1;
}

Task inner()
{
    co_return co_await leaf(); // @inner
}

Task blocking()
{
    co_await Pause();
    int result = Loop<Task>::run(inner()); // @wait
    probe();                               // @after
    co_return result;
}

Task middle()
{
    co_return co_await blocking(); // @middle
}

Task top()
{
    co_return co_await middle(); // @top
}

int main()
{
    return Loop<Task>::run(top()) == 1 ? 0 : 1; // @main
}
