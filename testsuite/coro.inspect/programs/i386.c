/* A 32-bit program that needs no 32-bit libc. */
enum {
    SYSTEM_WRITE = 4,
    SYSTEM_ALARM = 27,
    SYSTEM_PAUSE = 29,
    SYSTEM_PRCTL = 172,
    SET_PTRACER = 0x59616d61,
};

static inline __attribute__((always_inline)) void call(int number, long first, long second,
                                                       long third)
{
    __asm__ volatile("int $0x80" : "+a"(number) : "b"(first), "c"(second), "d"(third) : "memory");
}

void inner(void)
{
    call(SYSTEM_PRCTL, SET_PTRACER, -1, 0);
    call(SYSTEM_ALARM, 600, 0, 0);
    call(SYSTEM_WRITE, 1, (long)"ready\n", 6);
    for (;;)
        call(SYSTEM_PAUSE, 0, 0, 0); // @inner
}

void outer(void)
{
    inner(); // @outer
}

void _start(void)
{
    outer(); // @start
}
