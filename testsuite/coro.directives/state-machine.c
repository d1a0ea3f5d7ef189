// A coroutine made by hand in C, and an anchor that is inlined.
// expect: leaf waits resume main
#include <sframe-coro-annotate.h>
#include <stddef.h>

void probe(void);

struct frame {
    void (*resume)(struct frame *);
    void (*destroy)(struct frame *);
    struct frame *awaiter;
    struct frame *child;
    int state;
};

static volatile int steps;

static void leaf(struct frame *frame)
{
    SFRAME_CORO_FRAME();
    SFRAME_CORO_LINK(offsetof(struct frame, awaiter), 0);
    probe(); // @leaf
    frame->state = 1;
}

static void parent(struct frame *frame)
{
    SFRAME_CORO_FRAME();
    SFRAME_CORO_NO_LINK();
    SFRAME_CORO_INDEX(offsetof(struct frame, state), sizeof frame->state);
    frame->child->awaiter = frame;
    *(volatile int *)&frame->state = 7; // @waits
    SFRAME_CORO_RESUME_POINT(7);
}

static inline __attribute__((always_inline)) void resume(struct frame *frame)
{
    SFRAME_CORO_ANCHOR();
    frame->resume(frame); // @resume
    steps++;
}

static __attribute__((noinline)) void prepare(struct frame *frame)
{
    frame->resume(frame);
}

struct frame inner = {.resume = leaf, .destroy = leaf};
struct frame outer = {.resume = parent, .destroy = parent, .child = &inner};

int main(void)
{
    prepare(&outer);
    resume(&inner); // @main
    prepare(&outer);
    return 0;
}
