// Functions whose names mean something to XML, to folded stacks or to a regular expression.
#include "burn.h"
#include "task.hpp"

struct a {
};

extern "C" [[gnu::noipa]] void with_odd_symbol()
{
    burn(0.1);
}

[[gnu::noipa]] a operator<<(a left, int)
{
    with_odd_symbol();
    return left;
}

Task<a &> shift()
{
    a() << 1;
    co_return;
}

Task<a &> awaits_shift()
{
    co_await shift();
    burn(0.1);
}

int main()
{
    awaits_shift().run();
}
