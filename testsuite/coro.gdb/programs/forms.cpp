// Coroutines that are written in other forms than a plain function of several lines.
#include "../../cases/task.h"

extern "C" [[gnu::noinline]] void probe()
{
    asm volatile("");
}

struct Account {
    int id;

    Task balance(int day)
    {
        co_await Pause{};
        probe(); // @member
        co_return day + id;
    }
};

template <class Day> Task two_days(Account &account, Day day)
{
    int first = co_await account.balance(day); // @template
    int second = co_await account.balance(day + 1);
    co_return first + second;
}

// clang-format off
Task on_one_line(Account &account) { co_return co_await two_days(account, 3); } // @line
// clang-format on

Task session(int id)
{
    Account account{id};
    auto with_bonus = [&](int bonus) -> Task {
        int sum = co_await on_one_line(account); // @lambda
        co_return sum + bonus;                   // @bonus
    };
    int total = 0;

    for (int round = 0; round < 2; round++)
        total += co_await with_bonus(round + 40); // @session
    co_return total;
}

int main()
{
    run(session(1), 99);
}
