// One chain through promises that keep their awaiter in different places.
// expect: leaf aligned inherited private main
// expect: after inherited private main
#include "task.h"

class PrivateLink
{
public:
    std::coroutine_handle<> awaiter() const { return hidden; }
    void attach(std::coroutine_handle<> waiting, std::coroutine_handle<>) { hidden = waiting; }

private:
    [[maybe_unused]] long before[3] = {1, 2, 3};
    std::coroutine_handle<> hidden = std::noop_coroutine();
};

struct Statistics {
    const char *name = "task";
    double seconds = 0;
};

struct InheritedLink : Statistics, PlainLink {
};

// The promise does not follow the frame's two function pointers directly.
struct alignas(32) AlignedLink : PlainLink {
};

// GCC and clang take a frame from the plain operator new, whatever its alignment.
struct AlignedFrames : AlignedLink {
    static void *operator new(size_t size) { return aligned_alloc(32, (size + 31) / 32 * 32); }
    static void operator delete(void *frame) { free(frame); }
};

Task leaf()
{
    co_await Pause{};
    probe(); // @leaf
    co_return 1;
}

BasicTask<AlignedFrames> aligned()
{
    int got = co_await leaf(); // @aligned
    probe();                   // @after
    co_return got + 1;
}

BasicTask<InheritedLink> inherited()
{
    co_return 1 + co_await aligned(); // @inherited
}

BasicTask<PrivateLink> with_private()
{
    co_return 1 + co_await inherited(); // @private
}

int main()
{
    run(with_private(), 4); // @main
    return 0;
}
