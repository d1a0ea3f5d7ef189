/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finish/decode/decoder.h"

#include <elf.h>

instruction_decoder *decoder_for(uint16_t machine)
{
    static instruction_decoder *const decoders[EM_NUM] = {
        [EM_X86_64] = decode_x86_64,
        [EM_AARCH64] = decode_aarch64,
    };

    return decoders[machine];
}
