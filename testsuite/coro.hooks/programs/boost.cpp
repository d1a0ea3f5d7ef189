// Boost.Stacktrace's addresses, then its own text.
#include <boost/stacktrace.hpp>
#include <iostream>

extern "C" void probe()
{
    boost::stacktrace::stacktrace trace;

    for (const boost::stacktrace::frame &frame : trace)
        std::cout << "pc " << frame.address() << '\n';
    std::cout << trace;
}
