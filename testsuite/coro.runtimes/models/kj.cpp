// What waits for a promise is a polymorphic event. The events of joins are passed, but not shown.
// expect: leaf direct
// expect: leaf joined
// expect: leaf
#include "model.h"

namespace kj
{
namespace _
{

struct Event {
    virtual void fire() = 0;
};

Event *armed;

struct PromiseNode {
    struct OnReadyEvent {
        Event *event = nullptr;

        void arm()
        {
            armed = event;
            event = reinterpret_cast<Event *>(1);
        }
    };

    virtual void onReady(Event *event) = 0;
};

struct Join final : PromiseNode {
    struct Branch final : Event {
        Join &joinNode;

        explicit Branch(Join &join) : joinNode(join) {}
        void fire() override { joinNode.onReadyEvent.arm(); }
    } branch{*this};
    OnReadyEvent onReadyEvent;

    explicit Join(PromiseNode *operand) { operand->onReady(&branch); }
    void onReady(Event *event) override { onReadyEvent.event = event; }
};

struct CoroutineBase : PromiseNode, Event {
    OnReadyEvent onReadyEvent;

    void onReady(Event *event) override { onReadyEvent.event = event; }
};

} // namespace _

struct TaskSet {
    struct Task final : _::Event {
        void fire() override {}
    };
};

struct Promise : std::suspend_always {
    struct promise_type final : _::CoroutineBase {
        Promise get_return_object() { return Promise(this); }
        auto initial_suspend() noexcept { return std::suspend_never(); }
        auto final_suspend() noexcept { return std::suspend_never(); }
        void return_void() { onReadyEvent.arm(); }
        void unhandled_exception() { abort(); }
        void fire() override { std::coroutine_handle<promise_type>::from_promise(*this).resume(); }
    };

    _::PromiseNode *node;

    explicit Promise(_::PromiseNode *source) : node(source) {}
    void await_suspend(std::coroutine_handle<promise_type> waiting)
    {
        node->onReady(&waiting.promise());
    }
};

} // namespace kj

kj::Promise leaf()
{
    co_await Pause();
    probe(); // @leaf
}

kj::Promise top()
{
    static kj::TaskSet::Task detached;

    co_await leaf(); // @direct

    kj::_::Join join(leaf().node);
    co_await kj::Promise(&join); // @joined
    leaf().node->onReady(&detached);
}

int main()
{
    for (top(); paused;) {
        run_loop(paused);
        while (kj::_::Event *event = kj::_::armed) {
            kj::_::armed = nullptr;
            event->fire();
        }
    }
}
