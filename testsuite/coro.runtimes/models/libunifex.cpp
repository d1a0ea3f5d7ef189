// A helper runs a task as a sender. Its receiver wraps others, by value or through an operation,
// down to the one that resumes the awaiter.
// expect: leaf helper then
// expect: leaf helper all
// expect: leaf helper wrapped
#include "model.h"

namespace unifex
{

namespace _ch
{
template <class Promise> struct continuation_handle {
    Handle handle_;
};
} // namespace _ch

namespace _await_tfx
{
template <class Promise> struct _awaitable_base {
    struct type {
        struct _rec {
            long *result_;
            _ch::continuation_handle<Promise> continuation_;

            void set_value() { paused = continuation_.handle_; }
        };
    };
};
} // namespace _await_tfx

template <class Receiver> struct _then_receiver {
    long function_;
    Receiver receiver_;

    void set_value() { receiver_.set_value(); }
};

template <class Receiver> struct _element_receiver {
    _then_receiver<Receiver> &op_;

    void set_value() { op_.set_value(); }
};

namespace _inject
{

struct _op_base {
    void *frame_[3];
};

template <class Receiver> struct _op_with_receiver : _op_base {
    Receiver receiver_;
};

template <class Receiver> struct _rcvr_wrapper {
    struct type {
        _op_base *op_;

        Receiver &receiver() { return static_cast<_op_with_receiver<Receiver> *>(op_)->receiver_; }
        void set_value() { receiver().set_value(); }
    };
};

} // namespace _inject

namespace _await
{
template <class Receiver> struct _sender_task {
    struct type {
        struct promise_type : Unowned<std::suspend_never> {
            Receiver &receiver_;

            promise_type(Task &, Receiver &receiver) : receiver_(receiver) {}
            type get_return_object() { return {}; }
        };
    };
};
} // namespace _await

template <class Receiver>
typename _await::_sender_task<Receiver>::type connect(Task sender, Receiver receiver)
{
    co_await sender; // @helper
    receiver.set_value();
}

} // namespace unifex

using Resumer = unifex::_await_tfx::_awaitable_base<void>::type::_rec;

Task leaf()
{
    co_await Pause();
    probe(); // @leaf
    co_return 1;
}

// Awaits leaf() through a receiver that leads to the resumer.
template <class Receiver> struct Through : std::suspend_always {
    Receiver receiver;
    Resumer &resumer;

    Through(Receiver outer, Resumer &inner) : receiver(outer), resumer(inner) {}
    void await_suspend(Handle waiting)
    {
        resumer.continuation_.handle_ = waiting;
        unifex::connect(leaf(), receiver);
    }
};

Task top()
{
    using Element = unifex::_element_receiver<Resumer>;
    using Wrapper = unifex::_inject::_rcvr_wrapper<Resumer>::type;

    unifex::_then_receiver<Resumer> join{};
    unifex::_inject::_op_with_receiver<Resumer> injected{};
    unifex::_then_receiver<Element> then{0, {join}};

    co_await Through(then, join.receiver_);                   // @then
    co_await Through(Element{join}, join.receiver_);          // @all
    co_await Through(Wrapper{&injected}, injected.receiver_); // @wrapped
    co_return 1;
}

int main()
{
    run(top(), 1);
}
