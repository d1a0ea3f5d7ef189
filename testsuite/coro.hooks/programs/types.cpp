// Throws objects of many kinds, and prints what a crash report would say of each.
#include <cstdio>
#include <exception>
#include <ios>
#include <sstream>
#include <stdexcept>

extern "C" {
#include "hooks/exceptions/current.h"
}

struct Padding {
    virtual ~Padding() = default;
    long words[3] = {};
};

struct Second : Padding, std::logic_error {
    using std::logic_error::logic_error;
};

struct Virtual : Padding, virtual std::exception {
    const char *what() const noexcept override { return text; }
    const char *text = "virtual base";
};

struct Private : Padding, private std::runtime_error {
    using std::runtime_error::runtime_error;
};

static void describe()
{
    struct current_exception exception;

    if (!sfc_current_exception(&exception)) {
        std::puts("none");
        return;
    }

    const char *what = sfc_exception_what(&exception);

    std::printf("%s: %s\n", sfc_exception_type_name(&exception), what ? what : "-");
}

template <class Thrower> static void describe_twice(Thrower thrower)
{
    try {
        try {
            thrower();
        } catch (...) {
            describe();
            std::rethrow_exception(std::current_exception());
        }
    } catch (...) {
        describe();
    }
}

int main()
{
    describe_twice([] { throw std::runtime_error("plain"); });
    describe_twice([] { throw Second("second base"); });
    describe_twice([] { throw Virtual(); });
    describe_twice([] { throw Private("private base"); });
    describe_twice([] { throw 1; });
    describe_twice([] { throw "text"; });
    describe_twice([] {
        std::istringstream stream;
        stream.exceptions(std::ios::failbit);
        stream.setstate(std::ios::failbit);
    });
    describe();
}
