// A thousand tasks run the same code, taking turns. One fails, one is cancelled, and one that
// nothing awaits frees its own frame. Frames are handed out in no order, as a busy heap does.
#include <algorithm>
#include <deque>
#include <malloc.h>
#include <optional>
#include <pthread.h>
#include <random>
#include <string>
#include <vector>

#include "../../cases/task.h"

enum {
    TASKS = 1000,
    FAILING = 600,
    CANCELLED = 700,
};

std::deque<std::coroutine_handle<>> ready;

struct Turn {
    bool is_needed = true;

    bool await_ready() const { return !is_needed; }
    void await_suspend(std::coroutine_handle<> waiting) { ready.push_back(waiting); }
    void await_resume() {}
};

volatile int seen;

[[gnu::noinline]] int note(int key)
{
    seen = key; // @note
    return seen;
}

[[gnu::noinline]] void check(int key)
{
    if (key == FAILING)
        throw Failure{key};
}

Task read_row(int key)
{
    note(key);            // @start
    co_await Turn{};      // @wait
    note(key);            // @woken
    co_await Turn{false}; // @ready
    try {
        check(key); // @tried
    } catch (Failure) {
        note(-key); // @caught
    }
    check(key);        // @check
    co_return key * 2; // @result
}

Task run_query(int key, std::string table)
{
    int tries = note(key) + 1;
    int row = co_await read_row(key); // @query
    note(row);                        // @queried
    co_return row + tries + static_cast<int>(table.size());
}

Task handle_request(int key)
{
    long budget = note(key) + 100;
    int answer = co_await run_query(key, "users"); // @request
    co_return answer + static_cast<int>(budget);
}

Task audit(int key)
{
    co_return co_await read_row(key); // @audit
}

struct Detached {
    struct promise_type {
        Detached get_return_object() { return {}; }
        Turn initial_suspend() { return {}; }
        std::suspend_never final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() {}
    };
};

Detached log_line(int key)
{
    co_await Turn{};
    note(key); // @logged
}

[[gnu::noinline]] void run_ready(size_t turns)
{
    for (; turns > 0 && !ready.empty(); turns--) {
        std::coroutine_handle<> next = ready.front();

        ready.pop_front();
        next.resume(); // @loop
    }
    seen = static_cast<int>(turns);
}

void shuffle_heap()
{
    std::vector<void *> blocks(20 * TASKS);

    for (size_t i = 0; i < blocks.size(); i++)
        blocks[i] = malloc(i % 2 ? 16 : 40 + i / 2 % 8 * 16);
    std::shuffle(blocks.begin(), blocks.end(), std::minstd_rand(TASKS));
    for (size_t i = 0; i < blocks.size() / 2; i++)
        free(blocks[i]);
}

std::vector<std::optional<Task>> requests(TASKS);

void *serve(void *)
{
    volatile int outermost = 77;

    shuffle_heap();
    for (int key = 0; key < TASKS; key++)
        ready.push_back(requests[key].emplace(handle_request(key)).handle);

    Task auditing = audit(TASKS);

    ready.push_back(auditing.handle);
    run_ready(ready.size());
    ready.erase(ready.begin() + CANCELLED); // @parked
    requests[CANCELLED].reset();
    run_ready(-1); // @main
    for (int key = 0; key < 3; key++) {
        log_line(key);
        run_ready(-1);
    }
    seen = outermost;
    return nullptr;
}

// With an argument, the tasks run on a stack that lies below the heap.
int main(int count, char **)
{
    alignas(16) static char stack[1 << 20];
    pthread_attr_t attributes;
    pthread_t thread;

    if (count == 1)
        return serve(nullptr) != nullptr;
    mallopt(M_ARENA_MAX, 1);
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, sizeof stack);
    pthread_create(&thread, &attributes, serve, nullptr);
    return pthread_join(thread, nullptr);
}
