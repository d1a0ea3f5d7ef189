/* SPDX-License-Identifier: MIT */
/*
 * The cursor through which every untrusted byte is read. A read past the end gives 0 and marks the
 * cursor as failed for good, so a decoder reads a whole record and then checks once.
 */
#ifndef FORMATS_BYTES_H
#define FORMATS_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A cursor stays in registers only if all that touches it is inlined. */
#define BYTES_INLINE static inline __attribute__((always_inline))

struct bytes {
    const uint8_t *at;
    size_t left;
    uint64_t address; /* of `at`, as the bytes' own pointers count: link-time or run-time */
    bool swapped;     /* the byte order is not this machine's */
    bool failed;
};

/* DW_EH_PE_*: how a pointer is stored (the low four bits), and what it is relative to. */
enum pointer_encoding {
    POINTER_NATIVE = 0x00,
    POINTER_ULEB128 = 0x01,
    POINTER_UDATA2 = 0x02,
    POINTER_UDATA4 = 0x03,
    POINTER_UDATA8 = 0x04,
    POINTER_SLEB128 = 0x09,
    POINTER_SDATA2 = 0x0a,
    POINTER_SDATA4 = 0x0b,
    POINTER_SDATA8 = 0x0c,
    POINTER_FORM_MASK = 0x0f,
    POINTER_PC_RELATIVE = 0x10,
    POINTER_DATA_RELATIVE = 0x30,
    POINTER_BASE_MASK = 0x70,
    POINTER_INDIRECT = 0x80,
    POINTER_OMITTED = 0xff,
};

BYTES_INLINE struct bytes bytes_over(const void *data, size_t size, uint64_t address)
{
    return (struct bytes){.at = data, .left = size, .address = address};
}

BYTES_INLINE void bytes_fail(struct bytes *bytes)
{
    bytes->left = 0;
    bytes->failed = true;
}

/* Passes `count` bytes, and returns them; NULL if there are not so many. */
BYTES_INLINE const uint8_t *bytes_skip(struct bytes *bytes, uint64_t count)
{
    const uint8_t *start = bytes->at;

    if (__builtin_expect(count > bytes->left, false)) {
        bytes_fail(bytes);
        return NULL;
    }
    if (count > 0)
        bytes->at += count;
    bytes->left -= count;
    bytes->address += count;
    return start;
}

/* Passes `count` bytes, and returns a cursor over them alone. Both fail if they are not there. */
BYTES_INLINE struct bytes bytes_take(struct bytes *bytes, uint64_t count)
{
    struct bytes taken = *bytes;

    bytes_skip(bytes, count);
    taken.failed = bytes->failed;
    taken.left = bytes->failed ? 0 : count;
    return taken;
}

/* A cursor that starts `offset` bytes further on. */
BYTES_INLINE struct bytes bytes_from(struct bytes bytes, uint64_t offset)
{
    bytes_skip(&bytes, offset);
    return bytes;
}

/* Copies the next bytes as they are, or zeroes. */
BYTES_INLINE void bytes_copy(struct bytes *bytes, void *target, size_t size)
{
    if (__builtin_expect(size <= bytes->left, true))
        __builtin_memcpy(target, bytes->at, size);
    else
        __builtin_memset(target, 0, size);
    bytes_skip(bytes, size);
}

BYTES_INLINE uint8_t bytes_u8(struct bytes *bytes)
{
    uint8_t value;

    bytes_copy(bytes, &value, sizeof value);
    return value;
}

BYTES_INLINE uint16_t bytes_u16(struct bytes *bytes)
{
    uint16_t value;

    bytes_copy(bytes, &value, sizeof value);
    return bytes->swapped ? __builtin_bswap16(value) : value;
}

BYTES_INLINE uint32_t bytes_u32(struct bytes *bytes)
{
    uint32_t value;

    bytes_copy(bytes, &value, sizeof value);
    return bytes->swapped ? __builtin_bswap32(value) : value;
}

BYTES_INLINE uint64_t bytes_u64(struct bytes *bytes)
{
    uint64_t value;

    bytes_copy(bytes, &value, sizeof value);
    return bytes->swapped ? __builtin_bswap64(value) : value;
}

/* An integer of 1, 2, 4 or 8 bytes. */
BYTES_INLINE uint64_t bytes_unsigned(struct bytes *bytes, unsigned size)
{
    if (size == sizeof(uint8_t))
        return bytes_u8(bytes);
    if (size == sizeof(uint16_t))
        return bytes_u16(bytes);
    return size == sizeof(uint32_t) ? bytes_u32(bytes) : bytes_u64(bytes);
}

BYTES_INLINE int64_t bytes_signed(struct bytes *bytes, unsigned size)
{
    if (size == sizeof(int8_t))
        return (int8_t)bytes_u8(bytes);
    if (size == sizeof(int16_t))
        return (int16_t)bytes_u16(bytes);
    return size == sizeof(int32_t) ? (int32_t)bytes_u32(bytes) : (int64_t)bytes_u64(bytes);
}

uint64_t sfc_bytes_uleb128(struct bytes *bytes);
int64_t sfc_bytes_sleb128(struct bytes *bytes);

/*
 * A 64-bit pointer that is absolute or relative to itself; any other base fails. An omitted or a
 * null one gives 0. An indirect one gives the address at which the real pointer is stored.
 */
uint64_t sfc_bytes_pointer(struct bytes *bytes, uint8_t encoding);

#endif
