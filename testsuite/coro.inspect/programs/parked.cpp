// Parks chains of tasks on two threads' heaps, finishes some and cancels others, and then hangs
// inside a running coroutine. 700 + 70 wait for a row, and one for its configuration.
#include <cstring>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "../../cases/task.h"
#include "hang.h"

Task read_row(int key)
{
    co_await Pause{}; // @row
    co_return key;
}

Task run_query(int key)
{
    int row = co_await read_row(key); // @query
    co_return row + 1;
}

Task handle_request(int key)
{
    co_return co_await run_query(key); // @request
}

Task read_config(int attempts, std::string path)
{
    int waited = attempts * 100;
    {
        volatile long out_of_scope = 5;
        co_await Pause{};
        waited += static_cast<int>(out_of_scope);
    }
    co_await Pause{}; // @config
    co_return waited + attempts + static_cast<int>(path.size());
}

Task compute()
{
    co_await Pause{};
    hang(); // @leaf
    co_return 0;
}

Task serve()
{
    co_return co_await compute(); // @serve
}

// Of every ten, two are cancelled and one finishes. They go in runs, so that free blocks merge.
void start_requests(std::vector<std::optional<Task>> &requests, int count)
{
    auto &waiting = *new std::vector<std::coroutine_handle<>>;

    requests.reserve(count);
    for (int key = 0; key < count; key++) {
        requests.emplace_back().emplace(handle_request(key)).handle.resume();
        waiting.push_back(paused);
    }
    for (int key = 0; key < count; key++) {
        int tenth = key / 10 % 10;

        if (tenth == 2)
            waiting[key].resume();
        if (tenth <= 2)
            requests[key].reset();
    }
}

std::vector<std::optional<Task>> on_main, on_worker;
std::coroutine_handle<> configuring;

int main()
{
    Task config = read_config(3, "/etc/app.ini");

    configuring = config.handle;
    configuring.resume();
    configuring.resume();
    std::thread(start_requests, std::ref(on_worker), 100).join();
    start_requests(on_main, 1000);
    run(serve(), 0); // @main
}
