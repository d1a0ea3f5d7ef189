// Parks three tasks whose frames are so large that malloc maps them, and keeps no pointer to them.
#include <cstdint>
#include <cstdlib>
#include <new>

#include "../../cases/task.h"
#include "hang.h"

constexpr std::size_t large = 1 << 20;
std::size_t alignment;
bool records_less;

struct Mapped : PlainLink {
    static void *operator new(std::size_t size)
    {
        auto *block = static_cast<std::size_t *>(aligned_alloc(alignment, large + size));

        // Newer releases of glibc leave one header's worth out of the size.
        if (records_less && ((std::uintptr_t)(block - 2) + (block[-1] & ~7)) % 4096 == 0)
            block[-1] -= 16;
        return block;
    }
    static void operator delete(void *block) { std::free(block); }
};

BasicTask<Mapped> wait_for_ever()
{
    co_await Pause{}; // @large
    co_return 0;
}

[[gnu::noinline]] void park(std::size_t wanted_alignment, bool as_newer)
{
    alignment = wanted_alignment;
    records_less = as_newer;

    auto *task = new BasicTask<Mapped>(wait_for_ever());

    task->handle.resume();
    task->handle = {};
    paused = {};
}

int main()
{
    park(16, false);
    park(16, true);
    park(256, true);
    hang(); // @main
}
