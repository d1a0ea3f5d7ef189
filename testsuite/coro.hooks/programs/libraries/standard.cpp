// std::stacktrace's addresses, then its own text.
#include <iostream>
#include <stacktrace>

extern "C" void probe()
{
    std::stacktrace trace = std::stacktrace::current();

    for (const std::stacktrace_entry &entry : trace)
        std::cout << "pc 0x" << std::hex << entry.native_handle() + 1 << std::dec << '\n';
    std::cout << trace;
}
