// The final suspend resumes nothing: it posts the awaiter, in one of several ways.
// expect: queued virtually wrapped as_node in_ring top main
#include "loop.h"

#include <functional>
#include <mutex>
#include <vector>

template <class Post> struct Posting {
    Post post_;
    Handle awaiter_;

    void attach(Handle waiting, Handle own)
    {
        awaiter_ = waiting;
        ready.push_back(own);
    }
    void finish()
    {
        if (awaiter_)
            post_(awaiter_);
    }
};

struct ToQueue {
    void operator()(Handle waiting) { ready.push_back(waiting); }
};

struct Executor {
    virtual void post(Handle waiting) = 0;
    virtual void call(std::function<void()> work) = 0;
};

struct Locked : Executor {
    std::mutex lock_;

    void post(Handle waiting) override
    {
        std::lock_guard guard(lock_);
        ready.push_back(waiting);
    }
    void call(std::function<void()> work) override { work(); }
} locked;

Executor *volatile current = &locked;

struct ToExecutor {
    Executor *executor_ = current;

    void operator()(Handle waiting) { executor_->post(waiting); }
};

struct AsFunction {
    long priority_ = 0;
    Executor *executor_ = current;

    void operator()(Handle waiting)
    {
        executor_->call([waiting] { ready.push_back(waiting); });
    }
};

struct Ring {
    Handle slots_[8];
    unsigned end_ = 0;
} ring;

struct ToRing {
    long unused_[5] = {};

    void operator()(Handle waiting) { ring.slots_[ring.end_++ % 8] = waiting; }
};

// The awaiter brings a node of the executor's list, and the promise only points at that.
struct Node {
    Node *next_;
    Handle work_;
};

Node *nodes;

struct PostsNode {
    long unused_[7] = {};
    Node *node_ = nullptr;

    void finish()
    {
        node_->next_ = nodes;
        nodes = node_;
    }
};

struct WithNode : std::suspend_always {
    Lazy<PostsNode> &task_;
    Node node_ = {};

    Handle await_suspend(Handle waiting)
    {
        node_.work_ = waiting;
        task_.promise().node_ = &node_;
        return task_.handle_;
    }
};

Lazy<Posting<ToQueue>> queued()
{
    co_await Yield{};
    probe(); // @queued
}

Lazy<Posting<ToExecutor>> virtually()
{
    co_await queued(); // @virtually
}

Lazy<Posting<AsFunction>> wrapped()
{
    co_await virtually(); // @wrapped
}

Lazy<PostsNode> as_node()
{
    co_await wrapped(); // @as_node
}

Lazy<Posting<ToRing>> in_ring()
{
    Lazy<PostsNode> child = as_node();
    co_await WithNode{{}, child}; // @in_ring
}

Task top()
{
    co_await in_ring(); // @top
}

int main()
{
    Task task = top();
    ready.push_back(task.handle_);
    run_loop(); // @main
    nodes->work_.resume();
    ring.slots_[0].resume();
    return !task.handle_.done();
}
