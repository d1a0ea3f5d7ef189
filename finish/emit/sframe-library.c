/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Encodes a draft through libsframe. Each release writes one version, with an API of its own. */
#include <libiberty/libiberty.h>
#include <sframe-api.h>
#include <string.h>

#include "finish/emit/sframe-draft.h"

#if SFRAME_VERSION >= 3
#define ROW_WORDS fre_datawords
#else
#define ROW_WORDS fre_offsets
#endif

static int add_entry(sframe_encoder_ctx *encoder, const struct draft_function *function)
{
#if SFRAME_VERSION >= 3
    return sframe_encoder_add_funcdesc_v3(encoder, function->start, function->size, function->info,
                                          function->type, 0, 0);
#elif SFRAME_VERSION == 2
    return sframe_encoder_add_funcdesc_v2(encoder, (int32_t)function->start, function->size,
                                          function->info, 0, 0);
#else
    return sframe_encoder_add_funcdesc(encoder, (int32_t)function->start, function->size,
                                       function->info, 0);
#endif
}

static const char *serialize(sframe_encoder_ctx *encoder, size_t *size)
{
    int error = 0;

#if SFRAME_VERSION >= 3
    return sframe_encoder_write(encoder, size, true, &error);
#else
    return sframe_encoder_write(encoder, size, &error);
#endif
}

static bool add_function(sframe_encoder_ctx *encoder, const struct sframe_draft *draft,
                         unsigned index)
{
    const struct draft_function *function = &draft->functions.items[index];

    if (add_entry(encoder, function) != 0)
        return false;
    for (unsigned number = 0; number < function->row_count; number++) {
        const struct draft_row *row = &draft->rows.items[function->first_row + number];
        sframe_frame_row_entry entry = {.fre_start_addr = row->offset, .fre_info = row->info};

        memcpy(entry.ROW_WORDS, row->words, row->words_size);
        if (sframe_encoder_add_fre(encoder, index, &entry) != 0)
            return false;
    }
    return true;
}

uint8_t *sframe_draft_encode_by_library(const struct sframe_draft *draft, size_t *size)
{
    if (draft->version != SFRAME_VERSION)
        return NULL;

    int error = 0;
    sframe_encoder_ctx *encoder =
        sframe_encode(draft->version, draft->flags, draft->abi, SFRAME_CFA_FIXED_FP_INVALID,
                      draft->fixed_ra_offset, &error);
    bool is_sound = encoder != NULL;

    for (unsigned index = 0; is_sound && index < draft->functions.count; index++)
        is_sound = add_function(encoder, draft, index);

    const char *bytes = is_sound ? serialize(encoder, size) : NULL;
    uint8_t *table = bytes ? xmemdup(bytes, *size, *size) : NULL;

    sframe_encoder_free(&encoder);
    return table;
}
