// A chain, wired by hand, in which each link needs another part of every-key.ini.
// expect: leaf tagged held continued relay stacked node resume first
// expect: plain continued relay stacked node running second
// expect: plain held continued relay stacked node outermost third
// expect: plain relay alone keyed fourth
#include <coroutine>
#include <pthread.h>
#include <stdint.h>

extern "C" void probe();

namespace rt
{

enum class State {
    idle,
    awaited
};

struct Waiter {
    std::coroutine_handle<> handles[2];
};

struct Node {
    Node *caller;
    void *return_address;
};

struct Job {
    virtual void run() = 0;
};

struct Relay : Job {
    void *next;
    void run() override {} // @relay
};

struct Promise {
    State state = State::idle;
    void *urgent = nullptr;
    void *ordinary = nullptr;
    void *child = nullptr;
    uintptr_t word = 0;
    Waiter *waiter = nullptr;
    Job *job = nullptr;
    Node *node = nullptr;
};

struct Task {
    struct promise_type : Promise {
        Task get_return_object()
        {
            return {std::coroutine_handle<promise_type>::from_promise(*this).address(), this};
        }
        std::suspend_never initial_suspend() noexcept { return {}; }
        std::suspend_always final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() {}
    };

    void *frame;
    Promise *promise;
};

struct Root {
    void *task;
    void *stop_frame;
    Root *next;
};

Root *current;
pthread_key_t key;

} // namespace rt

static volatile int calls;

static rt::Task leaf()
{
    co_await std::suspend_always();
    probe(); // @leaf
}

static rt::Task tagged()
{
    co_await std::suspend_always(); // @tagged
}

static rt::Task held()
{
    co_await std::suspend_always(); // @held
}

static rt::Task continued()
{
    co_await std::suspend_always(); // @continued
}

static rt::Task stacked()
{
    co_await std::suspend_always(); // @stacked
}

static rt::Task alone()
{
    co_await std::suspend_always(); // @alone
}

[[gnu::noipa]] static void *return_address()
{
    return __builtin_return_address(0);
}

// Stands for a coroutine that has no table, so that only the anchor knows the task.
[[gnu::noipa]] static void plain()
{
    probe(); // @plain
    calls = 1;
}

[[gnu::noipa]] static void resume(void *frame)
{
    std::coroutine_handle<>::from_address(frame).resume(); // @resume
    calls = 2;
}

[[gnu::noipa]] static void with_running(void *frame)
{
    rt::Root root{frame, &root, rt::current};
    rt::current = &root;
    plain(); // @running
    rt::current = root.next;
}

[[gnu::noipa]] static void with_outermost(void *frame)
{
    rt::Root root{frame, nullptr, nullptr};
    rt::current = &root;
    plain(); // @outermost
    rt::current = nullptr;
}

[[gnu::noipa]] static void with_key(void *frame)
{
    rt::Root root{frame, nullptr, nullptr};
    pthread_key_create(&rt::key, nullptr);
    pthread_setspecific(rt::key, &root);
    plain(); // @keyed
    pthread_key_delete(rt::key);
}

extern "C" [[gnu::visibility("default")]] void run_chain()
{
    rt::Task tasks[] = {leaf(), tagged(), held(), continued(), stacked(), alone()};
    rt::Waiter behind_tag{{{}, std::coroutine_handle<>::from_address(tasks[2].frame)}};
    rt::Waiter holder{{std::coroutine_handle<>::from_address(tasks[3].frame)}};
    rt::Relay relay;
    rt::Node last{nullptr, return_address()}; // @skipped
    rt::Node node{&last, return_address()};   // @node

    tasks[0].promise->state = rt::State::awaited;
    tasks[0].promise->ordinary = tasks[1].frame;
    tasks[1].promise->word = reinterpret_cast<uintptr_t>(&behind_tag) | 1;
    tasks[2].promise->waiter = &holder;
    tasks[2].promise->child = tasks[1].frame;
    tasks[3].promise->job = &relay;
    relay.next = tasks[4].frame;
    tasks[4].promise->node = &node;

    resume(tasks[0].frame);         // @first
    with_running(tasks[2].frame);   // @second
    with_outermost(tasks[2].frame); // @third
    relay.next = tasks[5].frame;
    with_key(tasks[3].frame); // @fourth
    calls = 3;
}
