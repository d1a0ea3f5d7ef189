// Chains, wired by hand, in which each link needs another part of every-key.ini. The last chain has
// no description: its links and their checks are inferred.
// expect: leaf tagged held continued relay stacked node resume first
// expect: plain continued relay stacked node running second
// expect: plain held continued relay stacked node outermost third
// expect: plain relay alone keyed fourth
// expect: erased lent captured cut resume fifth
// expect: child parent resume sixth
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

struct Step {
    virtual void go() = 0;
};

struct Forward : Step {
    void *next;
    void go() override {}
};

template <typename... Operands> struct Race {
    uint64_t count;
};

struct Promise {
    Race<int, char> *race = nullptr;
    uint64_t size = 0;
    [[gnu::noipa]] Waiter &erased_waiter() { return *static_cast<Waiter *>(erased); }

    void *erased = nullptr;
    Step *step = nullptr;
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

struct Lazy {
    struct promise_type {
        struct Wake : std::suspend_always {
            auto await_suspend(std::coroutine_handle<promise_type> self) noexcept
            {
                return self.promise().awaiter;
            }
        };

        Lazy get_return_object() { return {Handle::from_promise(*this)}; }
        std::suspend_always initial_suspend() noexcept { return {}; }
        Wake final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() {}

        std::coroutine_handle<> awaiter = std::noop_coroutine();
    };
    using Handle = std::coroutine_handle<promise_type>;

    bool await_ready() { return false; }
    Handle await_suspend(std::coroutine_handle<> awaiter)
    {
        handle.promise().awaiter = awaiter;
        return handle;
    }
    void await_resume() { handle.destroy(); }

    Handle handle;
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

static rt::Task erased()
{
    co_await std::suspend_always();
    probe(); // @erased
}

static rt::Task lent()
{
    co_await std::suspend_always(); // @lent
}

template <class Callback> static rt::Task captured(Callback callback)
{
    co_await std::suspend_always(); // @captured
    callback();
}

static rt::Task cut()
{
    co_await std::suspend_always(); // @cut
}

static rt::Lazy child()
{
    probe(); // @child
    co_return;
}

static rt::Lazy parent()
{
    co_await child(); // @parent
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
    rt::Race<int, char> race{3};
    rt::Node last{nullptr, return_address()}; // @skipped
    rt::Node node{&last, return_address()};   // @node

    tasks[0].promise->state = rt::State::awaited;
    tasks[0].promise->ordinary = tasks[1].frame;
    tasks[1].promise->word = reinterpret_cast<uintptr_t>(&behind_tag) | 1;
    tasks[2].promise->waiter = &holder;
    tasks[2].promise->child = tasks[1].frame;
    tasks[2].promise->race = tasks[3].promise->race = &race;
    tasks[2].promise->size = 2;
    tasks[3].promise->job = &relay;
    relay.next = tasks[4].frame;
    tasks[4].promise->node = &node;

    resume(tasks[0].frame);         // @first
    with_running(tasks[2].frame);   // @second
    with_outermost(tasks[2].frame); // @third
    relay.next = tasks[5].frame;
    with_key(tasks[3].frame); // @fourth

    rt::Task end = cut();
    rt::Task more[] = {erased(), lent(), captured([next = end.frame] { resume(next); })};
    rt::Waiter borrower{{std::coroutine_handle<>::from_address(more[1].frame)}};
    rt::Forward forward;

    more[0].promise->erased = &borrower;
    more[0].promise->erased_waiter().handles[1] = nullptr;
    more[1].promise->step = &forward;
    forward.next = more[2].frame;
    resume(more[0].frame);             // @fifth
    resume(parent().handle.address()); // @sixth
    calls = 3;
}
