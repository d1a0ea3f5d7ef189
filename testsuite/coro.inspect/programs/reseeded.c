// Overwrites the kernel's random bytes at start-up, as glibc does from release 2.44 on.
#include <sys/auxv.h>
#include <sys/random.h>

__attribute__((constructor)) static void reseed(void)
{
    if (getrandom((void *)getauxval(AT_RANDOM), 16, 0) != 16)
        __builtin_trap();
}
