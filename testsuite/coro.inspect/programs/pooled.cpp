// Frames that no malloc vouches for: three in an arena of which one is abandoned there, the
// remains of a hundred in a block that has a new owner, and a task whose awaiter has been freed.
#include <cstddef>
#include <optional>

#include "../../cases/task.h"
#include "hang.h"

struct InArena : PlainLink {
    static void *operator new(std::size_t size)
    {
        alignas(16) static char arena[16 * 4096];
        static std::size_t used = 0;

        used += 2048 + size / 16 * 16;
        return arena + used;
    }
    static void operator delete(void *) {}
};

BasicTask<InArena> in_arena()
{
    co_await Pause{}; // @arena
    co_return 0;
}

Task short_lived()
{
    co_await Pause{}; // @stale
    co_return 0;
}

Task survivor()
{
    co_await Pause{}; // @survivor
    co_return 0;
}

Task impatient(Task &other)
{
    co_return co_await other; // @impatient
}

std::optional<BasicTask<InArena>> kept[2];
void *volatile new_owner;

[[gnu::noinline]] void leave_remains()
{
    std::optional<Task> tasks[100];

    in_arena().handle.resume();
    for (auto &task : tasks)
        task.emplace(short_lived()).handle.resume();
}

// Wipes the handles that the other calls left where the hanging one will have its frames.
[[gnu::noinline]] void wipe_stack()
{
    volatile char bytes[16384];

    for (volatile char &byte : bytes)
        byte = 0;
}

int main()
{
    leave_remains();
    wipe_stack();
    new_owner = malloc(20000);
    for (auto &task : kept)
        task.emplace(in_arena()).handle.resume();

    Task orphan = survivor();

    impatient(orphan).handle.resume();
    hang();
}
