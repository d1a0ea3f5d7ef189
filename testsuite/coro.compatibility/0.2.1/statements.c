/* Every statement of <sframe-coro-annotate.h>. Nothing here is run. */
#include <sframe-coro-annotate.h>

void stated(void (*next)(void))
{
    SFRAME_CORO_FRAME();
    SFRAME_CORO_LINK(16, 0);
    SFRAME_CORO_LINK_THROUGH(8, -4);
    SFRAME_CORO_INDEX(24, 4);
    next();
    SFRAME_CORO_FRAME_IN(3);
    SFRAME_CORO_RESUME_POINT(1);
    next();
    SFRAME_CORO_FRAME_AT(7, 8);
    SFRAME_CORO_HAND_OVER();
    next();
}

void unlinked(void)
{
    SFRAME_CORO_FRAME();
    SFRAME_CORO_NO_LINK();
}

void marked(void (*next)(void))
{
    SFRAME_CORO_ANCHOR();
    next();
}
