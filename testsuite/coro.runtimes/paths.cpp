// One chain through promises that each need another part of the description language: paths.ini.
// expect: leaf parameter either erased tagged shared listed guarded main
#include "../cases/task.h"

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

using Handle = std::coroutine_handle<>;

struct Guarded {
    enum class State : uint8_t {
        detached,
        awaited
    };

    std::atomic<State> state = State::detached;
    union {
        void *unused = nullptr;
        void *frame;
    };

    Handle awaiter() const
    {
        return state == State::awaited ? Handle::from_address(frame) : std::noop_coroutine();
    }
    void attach(Handle waiting, Handle)
    {
        frame = waiting.address();
        state = State::awaited;
    }
};

struct Listed {
    std::vector<Handle> waiters;

    Handle awaiter() const { return waiters[1]; }
    void attach(Handle waiting, Handle self) { waiters = {self, waiting}; }
};

struct Waiter {
    long cookie = 0;
    Handle handles[2];
};

struct Shared {
    std::shared_ptr<std::unique_ptr<Waiter>> state;

    Handle awaiter() const { return (*state)->handles[1]; }
    void attach(Handle waiting, Handle)
    {
        state = std::make_shared<std::unique_ptr<Waiter>>(new Waiter{0, {{}, waiting}});
    }
};

struct Tagged {
    Waiter storage;
    std::atomic<uintptr_t> word = 1;

    Handle awaiter() const { return storage.handles[0]; }
    void attach(Handle waiting, Handle)
    {
        storage.handles[0] = waiting;
        word = reinterpret_cast<uintptr_t>(&storage) | 2;
    }
};

// Holds a pointer to something of the awaiter's, which a [holder] section leads on from.
struct Erased {
    Waiter storage;
    Waiter *waiter = &storage;

    Handle awaiter() const { return waiter->handles[0]; }
    void attach(Handle waiting, Handle) { waiter->handles[0] = waiting; }
};

struct Either {
    Handle urgent;
    Handle ordinary;

    Handle awaiter() const { return urgent ? urgent : ordinary; }
    void attach(Handle waiting, Handle) { ordinary = waiting; }
};

// Keeps its awaiter in a member that the description leaves alone.
struct Opaque : PlainLink {
};

struct Request {
    Handle sender;
};

struct OwnHandle {
    Handle *handle;

    bool await_ready() { return false; }
    bool await_suspend(Handle self)
    {
        *handle = self;
        return false;
    }
    void await_resume() {}
};

BasicTask<Opaque> leaf(Request *request)
{
    co_await Pause();
    probe(); // @leaf
    co_return request->sender ? 1 : 0;
}

BasicTask<Either> parameter()
{
    Request request;
    co_await OwnHandle{&request.sender};
    co_return co_await leaf(&request); // @parameter
}

BasicTask<Erased> either()
{
    co_return co_await parameter(); // @either
}

BasicTask<Tagged> erased()
{
    co_return co_await either(); // @erased
}

BasicTask<Shared> tagged()
{
    co_return co_await erased(); // @tagged
}

BasicTask<Listed> shared()
{
    co_return co_await tagged(); // @shared
}

BasicTask<Guarded> listed()
{
    co_return co_await shared(); // @listed
}

BasicTask<Guarded> guarded()
{
    co_return co_await listed(); // @guarded
}

Task stand_by()
{
    co_await Pause();
    co_return 0;
}

// The outermost promise's union holds a live frame, which only the guard keeps out of the trace.
int main()
{
    Task bystander = stand_by();
    BasicTask<Guarded> task = guarded();

    bystander.handle.resume();
    task.handle.promise().unused = bystander.handle.address();
    run_loop(task.handle); // @main
    return task.await_resume() == 1 ? 0 : 1;
}
