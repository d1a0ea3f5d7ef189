/* An allocator that traces each call, and aborts if tracing calls it in turn. */
#include <stdlib.h>
#include <unwind.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);

static _Unwind_Reason_Code go_on(struct _Unwind_Context *context, void *unused)
{
    (void)context, (void)unused;
    return _URC_NO_REASON;
}

static void trace(void)
{
    static _Thread_local __attribute__((tls_model("initial-exec"))) volatile int depth;

    if (depth++ > 0 || _Unwind_Backtrace(go_on, NULL) != _URC_END_OF_STACK)
        abort();
    depth--;
}

void *malloc(size_t size)
{
    trace();
    return __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    trace();
    return __libc_calloc(count, size);
}
