// Requests that fan out and hang: three alike, one with a child that waits elsewhere, and one with
// a child that runs. With an argument, there is a very deep chain in their place.
#include "../../cases/task.h"
#include "hang.h"

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

std::vector<std::coroutine_handle<>> waiters;

struct Wait : std::suspend_always {
    void await_suspend(std::coroutine_handle<> waiting) { waiters.push_back(waiting); }
};

[[gnu::weak]] Wait receive()
{
    return {};
}

[[gnu::weak]] Wait lock()
{
    return {};
}

// No child ever finishes, so nothing has to count them.
struct All : std::suspend_always {
    std::vector<Task> children;

    void await_suspend(std::coroutine_handle<> waiting)
    {
        for (Task &child : children) {
            child.handle.promise().attach(waiting, child.handle);
            child.handle.resume();
        }
    }
};

enum class Method : signed char {
    unknown = -1,
    get,
    post
};

struct Request {
    long id;
    std::string user;
    std::vector<int> body;
};

template <class... Values> [[gnu::weak]] int use(Values...)
{
    return 0;
}

Task query(int shard, const char *table)
{
    co_await receive(); // @query
    co_return use(shard, table);
}

Task update(bool runs, double ratio, Method method)
{
    co_await lock(); // @update
    if (runs)
        hang(); // @runs
    co_return use(runs, ratio, method);
}

[[gnu::noinline]] Task serve(long id, std::string path, std::string_view host,
                             const Request &request, std::chrono::seconds timeout)
{
    All all;

    all.children.push_back(query(-1, "users"));
    all.children.push_back(id < 4 ? query(2, nullptr) : update(id == 5, 0.5, Method::unknown));
    co_await all; // @serve
    co_return use(id, path, host, request, timeout);
}

Task descend(int depth)
{
    if (depth == 0)
        co_await receive();
    co_return co_await descend(depth - 1);
}

int main(int count, char **)
{
    auto *tasks = new std::vector<Task>;

    if (count > 1) {
        tasks->push_back(descend(20000));
        tasks->back().handle.resume();
        hang();
    }
    for (long id = 1; id <= 5; id++) {
        std::string path = id == 4 ? "/a/\"long\"/path/that/is/on/the/heap\n\xff" : "/";

        tasks->push_back(serve(id, path, std::string_view("example.org", 7),
                               *new Request{id * 10, "ann", {}}, std::chrono::seconds(30)));
        tasks->back().handle.resume();
    }
    waiters.back().resume();
}
