// SPDX-License-Identifier: GPL-3.0-or-later
// Ordinary code for generated coroutines to call and to inline, chosen for what it does to
// registers and to the stack.
#ifndef ORACLE_WORK_H
#define ORACLE_WORK_H

#include <string.h>
#include <unistd.h>

#include "tasks.h"

inline volatile unsigned sink;

// How many more coroutines, exceptions and deaths this round may have.
inline int fuel;
inline int throws_left;
inline int deaths_left;

[[gnu::noinline]] inline unsigned mix(unsigned value)
{
    ORACLE_MARK(ORACLE_WORKS, 0, 0);
    sink = value;
    return (value * 2654435761U + 12345) >> 7;
}

[[gnu::noinline]] inline unsigned mix_many(unsigned a, unsigned b, unsigned c, unsigned d,
                                           unsigned e, unsigned f, unsigned g, unsigned h,
                                           unsigned i)
{
    return mix(a + b + c + d + e + f + g + h + i);
}

[[gnu::noinline]] inline unsigned inspect(const void *bytes)
{
    return mix(*static_cast<const unsigned char *>(bytes));
}

[[gnu::noinline, gnu::cold]] inline unsigned rarely(unsigned value)
{
    return mix(~value);
}

inline void maybe_throw(unsigned value)
{
    if (value % 2 == 0 && throws_left-- > 0)
        throw Failure{2};
}

// True in a copy of the process, which is to end.
[[gnu::noinline]] inline bool is_fated() noexcept
{
    static volatile bool is_copy;

    if (deaths_left-- > 0)
        ORACLE_MARK(ORACLE_FORKS, &is_copy, 0);
    return is_copy;
}

[[noreturn, gnu::noinline]] inline void die(unsigned value) noexcept
{
    sink = value;
    _exit(0);
}

[[noreturn, gnu::noinline, gnu::cold]] inline void die_coldly(unsigned value) noexcept
{
    die(value + 1);
}

[[noreturn, gnu::noinline]] inline void fail(unsigned value)
{
    throw Failure{static_cast<int>(value)};
}

// Needs more callee-saved registers than there are.
[[gnu::always_inline]] inline unsigned crowd_registers(unsigned a)
{
    unsigned b = mix(a);
    unsigned c = mix(b);
    unsigned d = mix(c);
    unsigned e = mix(d);
    unsigned f = mix(e);
    unsigned g = mix(f);
    unsigned h = mix(g);
    unsigned i = mix(h);
    return mix_many(a, b, c, d, e, f, g, h, i) ^ a * b ^ c * d ^ e * f ^ g * h;
}

// Realigns the stack.
[[gnu::always_inline]] inline unsigned use_aligned_buffer(unsigned value)
{
    alignas(64) unsigned char buffer[64];
    buffer[0] = value;
    return inspect(buffer);
}

// Moves the stack pointer by an amount that is not known, which clang refuses in a coroutine.
#ifndef __clang__
[[gnu::always_inline]]
#endif
inline unsigned use_alloca(unsigned value)
{
    auto *buffer = static_cast<unsigned char *>(__builtin_alloca(16 + value % 64));
    buffer[0] = value;
    return inspect(buffer);
}

// Resumes its own coroutine at once, unless `waits`.
struct Hurry : Pause {
    bool waits;

    void await_suspend(Handle self, int line = __builtin_LINE())
    {
        if (waits)
            return Pause::await_suspend(self, line);
        Call::pass(self, self, line);
        sink = 1;
    }
};

// Is cleared and copied by string or vector instructions.
struct Block {
    unsigned words[40] = {};
};

struct Guard {
    unsigned value;

    ~Guard() { mix(value); }
};

#endif
