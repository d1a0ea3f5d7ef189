// Boost.Context fibers whose stacks a pool keeps: of 40, ten finish and ten are unwound.
// Stale pointers to their last contexts are left. One more is parked in an inlined resume_with.
#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>
#include <vector>

#include "hang.h"

using boost::context::fiber;

fiber yield_once(fiber &&resumer)
{
    return std::move(resumer).resume(); // @parked
}

// Whatever looks like a saved context on a stack gets a pointer to it.
void *volatile stale[40][128];

void point_into(void *volatile *pointers, const fiber &parked)
{
    char *context = *reinterpret_cast<char *const *>(&parked);

    for (int i = 0; i < 128; i++)
        pointers[i] = context + (i - 32) * sizeof(void *);
}

int main()
{
    boost::context::pooled_fixedsize_stack pool(32768);
    std::vector<fiber> fibers(40);

    for (fiber &each : fibers)
        each = fiber(std::allocator_arg, pool, yield_once).resume();
    for (size_t i = 0; i < fibers.size(); i += 4) {
        point_into(stale[i], fibers[i]);
        point_into(stale[i + 1], fibers[i + 1]);
        fibers[i] = std::move(fibers[i]).resume();
        fibers[i + 1] = fiber();
    }

    fiber on_top = fiber([](fiber &&resumer) __attribute__((flatten)) {
        return std::move(resumer).resume_with([](fiber &&self) { return std::move(self); }); // @top
    });

    on_top = std::move(on_top).resume();
    hang();
}
