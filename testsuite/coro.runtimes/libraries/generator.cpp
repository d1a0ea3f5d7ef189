// std::generator: a nested generator leads to the one that yields its elements.
// expect: leaf middle outer begin
// expect: again middle outer next
// expect: last next
#include <generator>

extern "C" void probe();

std::generator<int> leaf()
{
    probe(); // @leaf
    co_yield 1;
    probe(); // @again
    co_yield 2;
}

std::generator<int> middle()
{
    co_yield std::ranges::elements_of(leaf()); // @middle
}

std::generator<int> outer()
{
    co_yield std::ranges::elements_of(middle()); // @outer
    probe();                                     // @last
    co_yield 3;
}

int main()
{
    int sum = 0;
    auto numbers = outer();
    auto number = numbers.begin(); // @begin
    while (number != numbers.end()) {
        sum += *number;
        ++number; // @next
    }
    return sum == 6 ? 0 : 1;
}
