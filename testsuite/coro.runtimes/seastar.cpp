// A small runtime with the names and layout of Seastar's, for runtimes/seastar.ini. A continuation
// shows at the start of its run_and_dispose, and the chain goes on through it.
// expect: leaf child top main
// expect: leaf child continuation chained main
// expect: leaf child repeater repeated main
// expect: leaf child component all main
// expect: leaf child continuation any main
// expect: leaf child continuation lost main
// expect: leaf child callback main
#include <coroutine>
#include <stdlib.h>
#include <utility>

extern "C" void probe();

namespace seastar
{

class task
{
public:
    virtual void run_and_dispose() noexcept = 0;

protected:
    ~task() = default;
    unsigned _sg = 0;
};

task *ready;

namespace internal
{

struct promise_base {
    void *_future = nullptr;
    void *_state = nullptr;
    task *_task = nullptr;

    void set_value() { ready = std::exchange(_task, nullptr); }
};

template <class T> struct promise_base_with_type : promise_base {
};

} // namespace internal

template <class T = void> struct promise : internal::promise_base_with_type<T> {
};

// Never ready when it is awaited, which keeps this runtime short.
template <class T = void> struct future {
    internal::promise_base *source;

    bool await_ready() { return false; }
    template <class Promise> void await_suspend(std::coroutine_handle<Promise> waiting)
    {
        source->_task = &waiting.promise();
    }
    void await_resume() {}

    template <class Task> future<> pass_through(Task *next)
    {
        source->_task = next;
        return {next->result()};
    }
};

template <class Promise> class continuation_base_with_promise : public task
{
protected:
    long _state[2] = {};
    Promise _pr;

public:
    Promise *result() { return &_pr; }
};

// clang-format off
template <class Promise, class Func>
struct continuation final : continuation_base_with_promise<Promise> {
    Func _func;

    explicit continuation(Func func) : _func(func) {}
    void run_and_dispose() noexcept override { this->_pr.set_value(); _func(); delete this; } // @continuation
};

struct named {
    virtual const char *name() { return "a base that comes before task"; }
};

class repeater final : public named, public task {
    promise<> _promise;

public:
    promise<> *result() { return &_promise; }
    void run_and_dispose() noexcept override { _promise.set_value(); delete this; } // @repeater
};

namespace internal {

// when_all keeps its promise in a second polymorphic object, which is not shown.
struct when_all_state_base {
    virtual promise<> *waiting_task() = 0;
};

struct when_all_state final : when_all_state_base {
    promise<> p;

    promise<> *waiting_task() override { return &p; }
};

struct when_all_state_component final : task {
    when_all_state_base *_base = new when_all_state;

    promise<> *result() { return _base->waiting_task(); }
    void run_and_dispose() noexcept override { result()->set_value(); } // @component
};

} // namespace internal

// Nothing waits for this one.
struct callback final : task {
    void run_and_dispose() noexcept override { exit(0); } // @callback
};
// clang-format on

template <class Func> struct finally_body {
    Func _func;

    void operator()() { _func(); }
};

struct lw_shared_ptr_counter_base {
    long _count = 1;
};

struct lw_shared_ptr {
    lw_shared_ptr_counter_base *_p;
};

namespace internal
{

struct waiter {
    bool _done = false;
    promise<> _promise;
};

struct counted_waiter : lw_shared_ptr_counter_base {
    waiter _value;
};

// What when_any gives to finally(). The first to run wakes the task that waits for the race.
struct when_any_notifier {
    lw_shared_ptr waiter_obj;

    void operator()()
    {
        waiter &race = static_cast<counted_waiter *>(waiter_obj._p)->_value;

        if (!std::exchange(race._done, true))
            race._promise.set_value();
    }
};

template <class T = void> struct coroutine_traits_base {
    class promise_type final : public task
    {
        promise<T> _promise;

    public:
        future<T> get_return_object() { return {&_promise}; }
        std::suspend_never initial_suspend() noexcept { return {}; }
        std::suspend_never final_suspend() noexcept { return {}; }
        void return_void() { _promise.set_value(); }
        void unhandled_exception() { abort(); }
        void run_and_dispose() noexcept override
        {
            std::coroutine_handle<promise_type>::from_promise(*this).resume();
        }
    };
};

} // namespace internal

struct yield : std::suspend_always {
    template <class Promise> void await_suspend(std::coroutine_handle<Promise> waiting)
    {
        ready = &waiting.promise();
    }
};

} // namespace seastar

template <class T, class... Arguments>
struct std::coroutine_traits<seastar::future<T>, Arguments...>
    : seastar::internal::coroutine_traits_base<T> {
};

using seastar::future;

future<> leaf()
{
    co_await seastar::yield();
    probe(); // @leaf
}

future<int> child()
{
    co_await leaf(); // @child
}

future<> top()
{
    auto step = [] {};
    seastar::internal::when_all_state_component component;
    auto *then = new seastar::continuation<seastar::promise<>, decltype(step)>(step);
    seastar::internal::counted_waiter race;
    seastar::finally_body<seastar::internal::when_any_notifier> notify{{{&race}}};
    using racer = seastar::continuation<seastar::promise<>, decltype(notify)>;

    co_await child();                                     // @top
    co_await child().pass_through(then);                  // @chained
    co_await child().pass_through(new seastar::repeater); // @repeated
    co_await child().pass_through(&component);            // @all
    child().pass_through(new racer(notify));
    co_await future<>{&race._value._promise};         // @any
    co_await child().pass_through(new racer(notify)); // @lost
    child().source->_task = new seastar::callback;
    co_await std::suspend_always();
}

int main()
{
    top();
    while (seastar::task *next = seastar::ready) {
        seastar::ready = nullptr;
        next->run_and_dispose(); // @main
    }
    return 1;
}
