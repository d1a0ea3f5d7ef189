// probe() ends in std::terminate, or aborts beside an exception, in the way that SCENARIO names.
#include <csignal>
#include <cstdlib>
#include <cxxabi.h>
#include <exception>
#include <stdexcept>
#include <string>
#include <thread>
#include <typeinfo>
#include <unistd.h>

struct Faulty : std::exception {
    const char *what() const noexcept override { return reinterpret_cast<const char *>(16); }
};

struct Stuck : std::exception {
    const char *what() const noexcept override
    {
        for (;;)
            pause();
    }
};

[[gnu::noinline]] static void fail()
{
    throw std::out_of_range("no such user");
}

template <class Thrown> [[gnu::noinline]] static void escape(Thrown thrown) noexcept
{
    [&]() __attribute__((noinline)) { throw thrown; }();
}

[[gnu::noinline]] static std::exception_ptr capture()
{
    try {
        fail();
    } catch (...) {
        return std::current_exception();
    }
    return {};
}

static void in_catch(void (*then)())
{
    try {
        fail();
    } catch (...) {
        then();
    }
}

// The runtime asks a type whether it matches a handler, so this runs in the middle of a throw.
struct InterruptingType : std::type_info {
    void (*interrupt)();

    explicit InterruptingType(void (*interrupt)()) : type_info("4Type"), interrupt(interrupt) {}
#ifdef __GLIBCXX__
    bool __do_upcast(const __cxxabiv1::__class_type_info *, void **) const override
    {
        interrupt();
        return false;
    }
#endif
};

static void during_throw(void (*interrupt)())
{
    InterruptingType type(interrupt);

    try {
        abi::__cxa_throw(abi::__cxa_allocate_exception(1), &type, nullptr);
    } catch (const std::exception &) {
    } catch (...) {
    }
}

static void await_signal_from_child(int number)
{
    if (fork() == 0)
        _exit(kill(getppid(), number));
    for (;;)
        pause();
}

extern "C" void probe()
{
    std::string scenario = std::getenv("SCENARIO");

    if (scenario.starts_with("exiting_"))
        std::set_terminate([] { std::_Exit(6); });
    if (scenario.starts_with("quiet_"))
        std::set_terminate(std::abort);

    if (scenario.ends_with("thread"))
        std::thread(std::rethrow_exception, capture()).join();
    if (scenario.ends_with("noexcept"))
        escape(std::out_of_range("no such user"));
    if (scenario.ends_with("terminate"))
        std::terminate();
    if (scenario.ends_with("integer"))
        escape(42);
    if (scenario.ends_with("markup"))
        escape(std::runtime_error("a\n{{{reset}}}\033[0m"));
    if (scenario.ends_with("faulty"))
        escape(Faulty());
    if (scenario.ends_with("stuck"))
        escape(Stuck());
    if (scenario.ends_with("abort_in_catch"))
        in_catch(std::abort);
    if (scenario.ends_with("exit_in_catch"))
        in_catch([] { std::exit(7); });
    if (scenario.ends_with("stopped_in_throw")) {
        std::signal(SIGTERM, [](int) { std::_Exit(8); });
        during_throw([] { await_signal_from_child(SIGTERM); });
    }
    if (scenario.ends_with("aborted_in_throw"))
        during_throw([] { await_signal_from_child(SIGABRT); });
}
