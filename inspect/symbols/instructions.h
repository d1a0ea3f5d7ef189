/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A file's code, one instruction at a time, on any machine that has a decoder. */
#ifndef INSPECT_SYMBOLS_INSTRUCTIONS_H
#define INSPECT_SYMBOLS_INSTRUCTIONS_H

#include "binary/image.h"
#include "finish/decode/decoder.h"

/* Addresses are link-time addresses. False if there is no instruction at this one. */
bool image_instruction_at(const struct image *image, uint64_t address,
                          struct instruction *instruction);

/*
 * The first address from `pc` on at which an instruction ends, or 0 if there is no telling. `known`
 * is another such address, or 0. It spares decoding a long function from its start every time.
 */
uint64_t image_next_boundary(const struct image *image, uint64_t pc, uint64_t known);

/* Where a call goes: to `address`, or if that is 0 to what the pointer at `slot` holds. */
struct call_destination {
    uint64_t address;
    uint64_t slot; /* or 0, if it goes through a register */
};

/* A PLT entry is passed through, to its slot. */
struct call_destination image_call_destination(const struct image *image,
                                               const struct instruction *call);

#endif
