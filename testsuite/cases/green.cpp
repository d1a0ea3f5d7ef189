// Parks two green threads and aborts. A debugger or `stack --fibers` must show, from the core too:
//   park, wait_for_disk, compact, green_main     and     park, wait_for_peer, replicate, green_main
#undef _FORTIFY_SOURCE // its longjmp refuses to change stacks
#include <csetjmp>
#include <cstdlib>
#include <ucontext.h>

struct green_thread {
    jmp_buf saved;
    void (*body)();
};

jmp_buf scheduler;
green_thread *running;
green_thread *threads[2];
volatile int progress;

[[gnu::noinline]] void park()
{
    if (!setjmp(running->saved))
        longjmp(scheduler, 1);
}

[[gnu::noinline]] void wait_for_disk()
{
    park();
    progress = 1;
}
[[gnu::noinline]] void wait_for_peer()
{
    park();
    progress = 2;
}
[[gnu::noinline]] void compact()
{
    wait_for_disk();
    progress = 3;
}
[[gnu::noinline]] void replicate()
{
    wait_for_peer();
    progress = 4;
}

void green_main()
{
    running->body();
    longjmp(scheduler, 1);
}

green_thread *start(void (*body)())
{
    constexpr size_t stack_size = 64 * 1024;
    ucontext_t initial;

    running = new green_thread{{}, body};
    getcontext(&initial);
    initial.uc_stack = {std::malloc(stack_size), 0, stack_size};
    initial.uc_link = nullptr;
    makecontext(&initial, green_main, 0);
    if (!setjmp(scheduler))
        setcontext(&initial);
    return running;
}

int main()
{
    threads[0] = start(compact);
    threads[1] = start(replicate);
    std::abort();
}
