// Promises whose final suspend the finisher cannot read, so that only the awaiter's store tells.
// expect: leaf aligned pointer optional main
#include "../cases/task.h"

#include <optional>

using Handle = std::coroutine_handle<>;

// A call through this is out of the finisher's sight.
template <class Link>
Handle (*volatile unseen)(const Link &) = [](const Link &link) { return link.get(); };

template <class Link> struct Unseen : Link {
    Handle awaiter() const { return unseen<Link>(*this); }
};

template <class Link> using TaskWith = BasicTask<Unseen<Link>>;

// Its constructor is out of line, so a compiler may describe it only where that is: see SEPARATE.
struct Optional {
    std::optional<Handle> continuation;

    Optional();
    virtual void key_function();
    Handle get() const { return continuation.value_or(std::noop_coroutine()); }
    void attach(Handle waiting, Handle) { continuation = waiting; }
};

#ifdef SEPARATE
Optional::Optional() = default;
void Optional::key_function() {}
#else

struct Pointer {
    TaskWith<Optional>::promise_type *parent = nullptr;

    Handle get() const { return TaskWith<Optional>::Handle::from_promise(*parent); }
    void attach(TaskWith<Optional>::Handle waiting, Handle) { parent = &waiting.promise(); }
};

struct Aligned {
    struct {
        Handle continuation;
        alignas(32) char line[32] = {};
    } state;
    // A task that it owns is no candidate.
    std::optional<Task> result;

    static void *operator new(size_t size) { return aligned_alloc(32, (size + 31) / 32 * 32); }
    static void operator delete(void *frame) { free(frame); }

    Handle get() const { return state.continuation; }
    void attach(Handle waiting, Handle) { state.continuation = waiting; }
};

struct Two {
    Handle first;
    Handle second = std::noop_coroutine();

    Handle get() const { return second; }
    void attach(Handle waiting, Handle) { second = waiting; }
};

struct Child {
    Handle child;

    Handle get() const { return std::noop_coroutine(); }
};

TaskWith<Aligned> leaf()
{
    co_await Pause();
    probe(); // @leaf
    co_return 1;
}

TaskWith<Optional> aligned()
{
    co_return co_await leaf(); // @aligned
}

TaskWith<Pointer> pointer()
{
    co_return co_await aligned(); // @pointer
}

TaskWith<Optional> optional()
{
    co_return co_await pointer(); // @optional
}

template <class Link> TaskWith<Link> unlinked()
{
    co_return 0;
}

int main()
{
    run(unlinked<Two>(), 0);
    run(unlinked<Child>(), 0);
    run(optional(), 1); // @main
}

#endif
