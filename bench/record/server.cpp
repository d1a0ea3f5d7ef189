// SPDX-License-Identifier: GPL-3.0-or-later
// A server that is never idle, and its client in another process. Usage: server TASKS HEAP-MIB
// For each line of input it prints the requests a second, and the 99th percentile of their latency
// in microseconds, since the line before. It ends with its input, or after two minutes.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <string>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>
#include <vector>

#include "../../testsuite/cases/task.h"
#include "../heap.h"

using Clock = std::chrono::steady_clock;

constexpr int connections = 16;
constexpr int steps_per_request = 20000;
constexpr unsigned longest_life_seconds = 120;

std::coroutine_handle<> readers[connections];
int sockets[connections][2];

Task read_request(int connection)
{
    struct Readable : std::suspend_always {
        int connection;

        void await_suspend(std::coroutine_handle<> reader) const
        {
            if (connection >= 0)
                readers[connection] = reader;
        }
    };
    char request = 0;

    co_await Readable{{}, connection};
    if (read(sockets[connection][0], &request, 1) != 1)
        _Exit(EXIT_SUCCESS);
    co_return request;
}

Task answer(int connection)
{
    volatile uint64_t state = co_await read_request(connection);

    for (int step = 0; step < steps_per_request; step++)
        state = state * 31 + 1;
    co_return static_cast<int>(write(sockets[connection][0], "", 1));
}

// With a negative number, the connection is idle for ever.
Task serve(int connection)
{
    // GCC 12 miscompiles a co_await in the condition of this loop.
    for (int written = 1; written == 1;)
        written = co_await answer(connection);
    co_return 0;
}

int watch(int side)
{
    int poller = epoll_create1(0);

    for (int connection = 0; connection < connections; connection++) {
        epoll_event event = {EPOLLIN, {.fd = connection}};

        close(sockets[connection][1 - side]);
        epoll_ctl(poller, EPOLL_CTL_ADD, sockets[connection][side], &event);
    }
    return poller;
}

int next_ready(int poller)
{
    epoll_event event;

    if (epoll_wait(poller, &event, 1, -1) != 1)
        _Exit(EXIT_FAILURE);
    return event.data.fd;
}

void report(std::vector<double> &latencies, Clock::time_point &since)
{
    std::chrono::duration<double> elapsed = Clock::now() - since;
    auto slow = latencies.begin() + static_cast<long>(latencies.size() * 99 / 100);

    std::nth_element(latencies.begin(), slow, latencies.end());
    printf("%f %f\n", static_cast<double>(latencies.size()) / elapsed.count(),
           latencies.empty() ? 0 : *slow);
    fflush(stdout);
    latencies.clear();
    since = Clock::now();
}

void run_client()
{
    int poller = watch(1);
    epoll_event input = {EPOLLIN, {.fd = connections}};
    Clock::time_point since = Clock::now();
    std::vector<Clock::time_point> sent(connections, since);
    std::vector<double> latencies;
    char byte = 0;

    for (auto &pair : sockets)
        send(pair[1], &byte, 1, 0);
    recv(sockets[0][1], &byte, 1, MSG_PEEK);
    epoll_ctl(poller, EPOLL_CTL_ADD, STDIN_FILENO, &input);
    for (;;) {
        int ready = next_ready(poller);

        if (read(ready == connections ? STDIN_FILENO : sockets[ready][1], &byte, 1) != 1)
            return;
        if (ready == connections) {
            report(latencies, since);
            continue;
        }
        latencies.push_back(
            std::chrono::duration<double, std::micro>(Clock::now() - sent[ready]).count());
        sent[ready] = Clock::now();
        send(sockets[ready][1], &byte, 1, 0);
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return EXIT_FAILURE;
    for (auto &pair : sockets)
        socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
    if (fork() == 0) {
        run_client();
        return EXIT_SUCCESS;
    }

    int count = std::stoi(argv[1]);
    int poller = watch(0);
    std::vector<Task> tasks;

    alarm(longest_life_seconds);
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    for (int i = 0; i < count; i++) {
        tasks.emplace_back(serve(i < connections ? i : -1)).handle.resume();
        fill_heap((std::stoul(argv[2]) << 20) / count);
    }
    for (;;)
        readers[next_ready(poller)].resume();
}
