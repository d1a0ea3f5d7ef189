// folly: tasks, generators, joins, a thread pool and a nested blocking wait.
// expect: leaf child wrapped task BlockingWait.h main
// expect: leaf child generator next BlockingWait.h main
// expect: leaf child Collect-inl.h Collect-inl.h collect BlockingWait.h main
// expect: leaf child Collect-inl.h Collect-inl.h collect BlockingWait.h main
// expect: leaf child Task.h ViaIfAsync.h moved BlockingWait.h
// expect: leaf child BlockingWait.h wait blocking BlockingWait.h main
#include <cstdio>

#include <elf.h>
#include <folly/coro/AsyncGenerator.h>
#include <folly/coro/BlockingWait.h>
#include <folly/coro/Collect.h>
#include <folly/coro/CurrentExecutor.h>
#include <folly/coro/Task.h>
#include <folly/coro/safe/NowTask.h>
#include <folly/executors/CPUThreadPoolExecutor.h>

namespace coro = folly::coro;

extern "C" void probe();
extern "C" const Elf64_Ehdr __ehdr_start;
extern "C" const char etext[];

// folly's own async stack, in probe's format, for a position-independent executable.
void print_async_stack()
{
    std::printf("own:");
    auto *node = folly::getCurrentAsyncStackRoot().getTopFrame();
    for (; node; node = node->getParentFrame()) {
        auto *start = reinterpret_cast<const char *>(&__ehdr_start);
        auto *pc = static_cast<const char *>(node->getReturnAddress());
        if (pc > start && pc <= etext)
            std::printf(" %#tx", pc - start);
    }
    std::printf("\n");
}

coro::Task<int> leaf()
{
    co_await coro::co_reschedule_on_current_executor;
    probe(); // @leaf
    print_async_stack();
    co_return 1;
}

coro::Task<int> child()
{
    co_return 1 + co_await leaf(); // @child
}

coro::now_task<int> wrapped()
{
    co_return co_await child(); // @wrapped
}

coro::AsyncGenerator<int> numbers()
{
    co_yield co_await child(); // @generator
}

coro::Task<void> blocking()
{
    coro::blockingWait(child()); // @wait
    co_return;
}

coro::Task<void> top(folly::Executor *pool)
{
    co_await wrapped(); // @task
    auto generator = numbers();
    co_await generator.next();                     // @next
    co_await coro::collectAll(child(), child());   // @collect
    co_await coro::co_withExecutor(pool, child()); // @moved
    co_await blocking();                           // @blocking
}

int main()
{
    folly::CPUThreadPoolExecutor pool(2);
    coro::blockingWait(top(&pool)); // @main
}
