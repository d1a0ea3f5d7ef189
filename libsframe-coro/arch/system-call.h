/* SPDX-License-Identifier: MIT */
/*
 * A system call with no function around it: the first return after such a call is mispredicted, and
 * can cost half as much as the call. It gives the result or minus the error, and keeps errno.
 */
#ifndef ARCH_SYSTEM_CALL_H
#define ARCH_SYSTEM_CALL_H

#ifdef __x86_64__
static inline long host_system_call(long number, long first, const void *second, void *third,
                                    long fourth)
{
    register long r10 __asm__("r10") = fourth;

    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third), "r"(r10)
                     : "rcx", "r11", "memory");
    return number;
}
#else
static inline long host_system_call(long number, long first, const void *second, void *third,
                                    long fourth)
{
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = first;
    register const void *x1 __asm__("x1") = second;
    register void *x2 __asm__("x2") = third;
    register long x3 __asm__("x3") = fourth;

    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3) : "memory");
    return x0;
}
#endif

#endif
