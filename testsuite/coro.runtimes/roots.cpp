// Two nested roots, each spliced in its place, on the first thread and on a second.
// expect: leaf inner wait outer start main
// expect: after outer start main
// expect: leaf inner wait outer start
// expect: after outer start
#include "roots.h"

#include <pthread.h>

extern "C" void probe();

rt::task leaf()
{
    probe(); // @leaf
    co_return;
}

rt::task inner()
{
    co_await leaf(); // @inner
}

rt::task blocking()
{
    rt::resume_with_root(*inner().link); // @wait
    probe();                             // @after
    co_return;
}

rt::task outer()
{
    co_await blocking(); // @outer
}

[[gnu::noinline]] void *start(void *)
{
    rt::resume_with_root(*outer().link); // @start
    return nullptr;
}

int main()
{
    pthread_t thread;

    start(nullptr); // @main
    pthread_create(&thread, nullptr, start, nullptr);
    return pthread_join(thread, nullptr);
}
