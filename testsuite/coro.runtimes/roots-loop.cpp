// The loop of roots.h. It keeps the newest root in a thread-local, or else as a macro says.
#include "roots.h"

#include <pthread.h>

namespace rt
{

struct thread_state {
    long resumptions = 0;
    root *current = nullptr;
};

// Keeps the state from the start of the module's thread-locals.
thread_local char padding[40] = {1};

#if defined(GLOBAL)
thread_state state;
#elif defined(HIDDEN)
namespace
{
thread_local thread_state state;
}
#else
thread_local thread_state state;
#endif

#ifdef PTHREAD_KEY
pthread_key_t key;
const int key_error = pthread_key_create(&key, nullptr);
#endif

[[gnu::noinline]] void resume_with_root(node &first)
{
    root here{&first, __builtin_frame_address(0), state.current};
#ifdef PTHREAD_KEY
    pthread_setspecific(key, &state);
#endif
    first.owner = state.current = &here;
    while (here.top) {
        state.resumptions += padding[0];
        std::coroutine_handle<>::from_address(here.top->frame).resume();
    }
    state.current = here.next;
}

} // namespace rt
