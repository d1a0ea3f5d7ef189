/* SPDX-License-Identifier: MIT */
/* The cursor's reads of variable length: LEB128 numbers and encoded pointers. */
#include "libsframe-coro/formats/bytes.h"

enum {
    LEB128_DIGIT_BITS = 7,
    LEB128_DIGIT_MASK = 0x7f,
    LEB128_SIGN = 0x40,
    LEB128_MORE = 0x80,
    VALUE_BITS = 64,
};

static inline uint64_t read_leb128(struct bytes *bytes, bool is_signed)
{
    uint64_t value = 0;

    for (unsigned shift = 0; shift < VALUE_BITS;) {
        uint8_t digit = bytes_u8(bytes);

        value |= (uint64_t)(digit & LEB128_DIGIT_MASK) << shift;
        shift += LEB128_DIGIT_BITS;
        if (digit & LEB128_MORE)
            continue;
        if (is_signed && (digit & LEB128_SIGN) && shift < VALUE_BITS)
            value |= UINT64_MAX << shift;
        return value;
    }
    bytes_fail(bytes);
    return 0;
}

uint64_t sfc_bytes_uleb128(struct bytes *bytes)
{
    return read_leb128(bytes, false);
}

int64_t sfc_bytes_sleb128(struct bytes *bytes)
{
    return (int64_t)read_leb128(bytes, true);
}

static uint64_t read_form(struct bytes *bytes, uint8_t form)
{
    switch (form) {
    case POINTER_NATIVE:
    case POINTER_UDATA8:
    case POINTER_SDATA8:
        return bytes_u64(bytes);
    case POINTER_UDATA2:
        return bytes_u16(bytes);
    case POINTER_UDATA4:
        return bytes_u32(bytes);
    case POINTER_SDATA2:
        return bytes_signed(bytes, sizeof(int16_t));
    case POINTER_SDATA4:
        return bytes_signed(bytes, sizeof(int32_t));
    case POINTER_ULEB128:
        return sfc_bytes_uleb128(bytes);
    case POINTER_SLEB128:
        return sfc_bytes_sleb128(bytes);
    default:
        bytes_fail(bytes);
        return 0;
    }
}

uint64_t sfc_bytes_pointer(struct bytes *bytes, uint8_t encoding)
{
    if (encoding == POINTER_OMITTED)
        return 0;

    uint64_t field = bytes->address;
    uint64_t value = read_form(bytes, encoding & POINTER_FORM_MASK);
    uint8_t base = encoding & POINTER_BASE_MASK;

    if (base == 0 || value == 0)
        return value;
    if (base == POINTER_PC_RELATIVE)
        return field + value;
    bytes_fail(bytes);
    return 0;
}
