// Frames come from a pool, so an inlined ramp computes the address of its frame from an index.
// expect: leaf middle outer main
#include "../cases/task.h"

struct Pooled : PlainLink {
    static constexpr size_t slot_size = 208;
    static inline char *pool = static_cast<char *>(malloc(8 * slot_size));
    static inline size_t used;

    static void *operator new(size_t) { return &pool[used++ * slot_size]; }
    static void operator delete(void *) {}
};

static BasicTask<Pooled> leaf()
{
    co_await Pause{};
    probe(); // @leaf
    co_return 1;
}

static BasicTask<Pooled> middle()
{
    co_return 1 + co_await leaf(); // @middle
}

static BasicTask<Pooled> outer()
{
    co_return 1 + co_await middle(); // @outer
}

int main()
{
    run(outer(), 3); // @main
    return 0;
}
