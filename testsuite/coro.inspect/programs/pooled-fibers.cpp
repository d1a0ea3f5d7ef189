// Boost.Context fibers whose stacks a pool keeps: of 40, ten finish and ten are unwound.
#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>
#include <vector>

#include "hang.h"

using boost::context::fiber;

fiber yield_once(fiber &&resumer)
{
    return std::move(resumer).resume(); // @parked
}

int main()
{
    boost::context::pooled_fixedsize_stack pool(32768);
    std::vector<fiber> fibers(40);

    for (fiber &each : fibers)
        each = fiber(std::allocator_arg, pool, yield_once).resume();
    for (size_t i = 0; i < fibers.size(); i += 4) {
        fibers[i] = std::move(fibers[i]).resume();
        fibers[i + 1] = fiber();
    }
    hang();
}
