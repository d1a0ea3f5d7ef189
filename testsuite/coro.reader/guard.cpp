// SPDX-License-Identifier: GPL-3.0-or-later
// Guarded reads recover from their own faults, give way wherever they could not, and leave the
// program's signals as they were.
#include "chains.h"
#include "system-calls.h"

#include <setjmp.h>
#include <sys/mman.h>
#include <sys/resource.h>

static int *unmapped()
{
    return (int *)mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void guard()
{
    CHECK(sframe_coro_set_reading(SFRAME_CORO_READ_GUARDED));
}

NOINLINE static void check_collected(int awaiters, sframe_coro_end end)
{
    sframe_coro_cursor cursor;
    uint64_t pcs[ROOM];
    uint8_t marks[ROOM];

    sframe_coro_start(&cursor, nullptr);
    for (int count = sframe_coro_collect(&cursor, pcs, marks, ROOM); count-- > 0;)
        awaiters -= marks[count] & SFRAME_CORO_MARK_AWAITER;
    CHECK_EQUAL(awaiters, 0);
#ifdef __SANITIZE_ADDRESS__
    // A link that is inferred from instrumented code may end with a check, which fails as a doubt.
    if (end == SFRAME_CORO_END_UNREADABLE &&
        sframe_coro_splice_end(&cursor) == SFRAME_CORO_END_NO_LINK)
        return;
#endif
    CHECK_EQUAL(sframe_coro_splice_end(&cursor), end);
}

static void *dangling = unmapped();

static void trace_dangling_link()
{
    under_awaiters(3, [] {
        check_collected(3, SFRAME_CORO_END_COMPLETE);
        chain[2].promise().continuation = std::coroutine_handle<>::from_address(dangling);
        check_collected(2, SFRAME_CORO_END_UNREADABLE);
        chain[2].promise().continuation = chain[3];
    });
}

static volatile int faults;
static sigjmp_buf recovery;

static void handle(void (*handler)(int, siginfo_t *, void *), int flags = 0)
{
    struct sigaction action = {};

    action.sa_sigaction = handler;
    action.sa_flags = SA_SIGINFO | flags;
    sigaddset(&action.sa_mask, SIGUSR1);
    CHECK(sigaction(SIGSEGV, &action, nullptr) == 0);
}

static void recover(int, siginfo_t *info, void *)
{
    sigset_t mask;

    sigprocmask(SIG_BLOCK, nullptr, &mask);
    CHECK(sigismember(&mask, SIGUSR1));
    CHECK_EQUAL(info->si_addr, dangling);
    faults = faults + 1;
    siglongjmp(recovery, 1);
}

static void fault()
{
    if (sigsetjmp(recovery, true) == 0)
        *(volatile int *)dangling = 0;
}

static void check_handler_is_kept(sframe_coro_reading reading)
{
    struct sigaction before;
    struct sigaction after;

    sigaction(SIGSEGV, nullptr, &before);
    sframe_coro_set_reading(reading);
    trace_dangling_link();
    sigaction(SIGSEGV, nullptr, &after);
    CHECK_EQUAL(after.sa_handler, before.sa_handler);
}

static void default_installs_nothing()
{
    CHECK_EQUAL(signal(SIGSEGV, SIG_DFL), SIG_DFL);
    check_handler_is_kept(SFRAME_CORO_READ_AUTO);
}

static void earlier_handler_gets_only_its_own()
{
    handle(recover);
    guard();
    trace_dangling_link();
    CHECK_EQUAL(faults, 0);
    fault();
    CHECK_EQUAL(faults, 1);
    trace_dangling_link();
}

static void later_handler()
{
    guard();
    trace_dangling_link();
    handle(recover);
    trace_dangling_link();
    guard();
    trace_dangling_link();
    CHECK_EQUAL(faults, 0);
    fault();
    CHECK_EQUAL(faults, 1);
}

static void blocked_signals()
{
    sigset_t all;

    guard();
    trace_dangling_link();
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, nullptr);
    trace_dangling_link();
}

template <int flags> void inside_handler()
{
    handle(
        [](int number, siginfo_t *info, void *context) {
            trace_dangling_link();
            recover(number, info, context);
        },
        flags);
    guard();
    fault();
    CHECK_EQUAL(faults, 1);
}

static void inside_own_handler()
{
    inside_handler<0>();
}

static void inside_undeferred_handler()
{
    inside_handler<SA_NODEFER>();
}

// The mask changes between two calls on one cursor.
static void blocked_during_a_walk()
{
    guard();
    under_awaiters(6, [] {
        sframe_coro_cursor cursor;
        sframe_coro_frame frame = {};
        uint64_t pcs[ROOM];
        sigset_t all;

        frame.size = sizeof frame;
        chain[5].promise().continuation = std::coroutine_handle<>::from_address(dangling);
        sframe_coro_start(&cursor, nullptr);
        CHECK_EQUAL(sframe_coro_collect(&cursor, pcs, nullptr, 4), 4);
        sigfillset(&all);
        sigprocmask(SIG_BLOCK, &all, nullptr);
        CHECK(sframe_coro_next(&cursor, &frame));
        sframe_coro_collect(&cursor, pcs, nullptr, ROOM);
        CHECK_EQUAL(sframe_coro_splice_end(&cursor), SFRAME_CORO_END_UNREADABLE);
        chain[5].promise().continuation = chain[6];
    });
}

static void link_past_the_end_of_a_file()
{
    dangling = mmap(nullptr, 4096, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0);
    guard();
    trace_dangling_link();
}

static void check_dies(int number, void (*action)())
{
    int status;

    if (fork() == 0) {
        rlimit no_core = {};

        setrlimit(RLIMIT_CORE, &no_core);
        action();
        _exit(0);
    }
    CHECK(wait(&status) > 0 && WIFSIGNALED(status));
    CHECK_EQUAL(WTERMSIG(status), number);
}

static void other_signals_still_kill()
{
    check_dies(SIGSEGV, [] { guard(), fault(); });
    check_dies(SIGSEGV, [] { guard(), raise(SIGSEGV); });
    check_dies(SIGBUS, [] { guard(), raise(SIGBUS); });
    check_dies(SIGSEGV, [] { signal(SIGSEGV, SIG_IGN), guard(), fault(); });
    check_dies(SIGABRT, [] { signal(SIGSEGV, SIG_IGN), guard(), raise(SIGSEGV), abort(); });
    // A handler that runs once is not used up by our faults, and is by the program's.
    check_dies(SIGSEGV, [] {
        handle(recover, SA_RESETHAND);
        guard();
        trace_dangling_link();
        fault();
        CHECK_EQUAL(faults, 1);
        fault();
    });
}

// However long a new chain is, it takes the two calls that check the guard.
static void reads_take_no_call()
{
    guard();
    under_awaiters<5000>(20, [] {
        check_collected(20, SFRAME_CORO_END_COMPLETE);
        CHECK_EQUAL(count_calls(1), 2);
    });
}

#ifdef __SANITIZE_ADDRESS__
static void sanitizer_keeps_its_handler()
{
    check_handler_is_kept(SFRAME_CORO_READ_GUARDED);
}

MAIN(SCENARIO(sanitizer_keeps_its_handler))
#else
MAIN(SCENARIO(default_installs_nothing), SCENARIO(earlier_handler_gets_only_its_own),
     SCENARIO(later_handler), SCENARIO(blocked_signals), SCENARIO(inside_own_handler),
     SCENARIO(inside_undeferred_handler), SCENARIO(blocked_during_a_walk),
     SCENARIO(link_past_the_end_of_a_file), SCENARIO(other_signals_still_kill),
     SCENARIO(reads_take_no_call))
#endif
