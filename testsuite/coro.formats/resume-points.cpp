// Each co_await that is marked has the locals after its mark in scope.
#include "../cases/task.h"

volatile int sink;

[[gnu::noinline]] Task leaf(int n)
{
    co_await Pause{}; // sees n
    co_return n;
}

Task in_a_row(int n)
{
    int first = co_await leaf(n);      // sees n first
    int second = co_await leaf(first); // sees first second
    co_await leaf(second);             // sees first second
    co_return first + second;
}

Task in_a_loop(int n)
{
    int total = 0;
    for (int i = 0; i < n; i++) {
        int square = i * i;
        total += co_await leaf(square); // sees total i square
        if (total == sink) {
            int noted = sink;
            co_await Pause{}; // sees total square noted
            sink = noted + square;
        }
    }
    co_return total;
}

Task in_a_try(int n)
{
    try {
        int inner = sink;
        n = co_await leaf(inner); // sees inner
        n += inner;
    } catch (const Failure &failure) {
        n = failure.code;
    }
    co_return n;
}

Task in_a_switch(int n)
{
    switch (sink) {
    case 0: {
        int zero = sink;
        co_await Pause{}; // sees zero
        sink = zero;
        break;
    }
    case 1: {
        int one = sink;
        sink = one + co_await leaf(n); // sees one
        break;
    }
    default:
        break;
    }
    co_return n;
}

Task of_a_variable(int n)
{
    Task child = leaf(n);
    sink = n;
    co_await child; // sees child
    sink = n;
    co_return n;
}

Task in_a_return(int n)
{
    co_return co_await leaf(n); // sees n
}

int main() {}
