// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cstdint>
#include <random>

// Blocks of 32 to 544 bytes, of which every other word is a pointer and the rest random.
inline void fill_heap(size_t bytes)
{
    static std::mt19937_64 random;
    static uint64_t *previous;

    for (size_t filled = 0; filled < bytes;) {
        size_t words = 4 + random() % 33 * 2;
        auto *block = new uint64_t[words];

        for (size_t i = 0; i < words; i++)
            block[i] = i % 2 ? random() : reinterpret_cast<uint64_t>(previous);
        previous = block;
        filled += words * sizeof *block;
    }
}
