/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "inspect/report/frame-text.h"

#include <inttypes.h>
#include <libiberty/libiberty.h>

#include "binary/names.h"
#include "hooks/markup/wording.h"
#include "support/text.h"

void print_text(FILE *out, const char *before, const char *text)
{
    char *printable = text_make_printable(xstrdup(text));

    fprintf(out, "%s%s", before, printable);
    free(printable);
}

void print_place(FILE *out, const struct located_frame *located, const struct source_call *call)
{
    char *function = name_abbreviated(call->function ? call->function : "??");

    print_text(out, "", function);
    free(function);
    if (call->file) {
        print_text(out, " at ", call->file);
        if (call->line)
            fprintf(out, ":%d", call->line);
    } else if (located->file) {
        print_text(out, " in ", located->file->path);
        fprintf(out, "+%#" PRIx64, frame_shown_pc(*located) - located->bias);
    }
}

void print_call(FILE *out, const struct located_frame *located, const struct source_call *call)
{
    fprintf(out, "0x%0*" PRIx64 " ", located->is_32_bit ? 8 : 12, frame_shown_pc(*located));
    print_place(out, located, call);
}

static void print_marks(FILE *out, const struct sframe_coro_frame *frame)
{
    if (frame->kind != SFRAME_CORO_KIND_NATIVE)
        fputs(frame->kind == SFRAME_CORO_KIND_AWAITER ? MARK_AWAITER : MARK_COROUTINE, out);
    if (frame->marks & SFRAME_CORO_MARK_ANCHOR)
        fputs(MARK_ANCHOR, out);
}

size_t print_frame(FILE *out, uint64_t number, const struct located_frame *located,
                   const char *separator)
{
    struct source_calls calls = frame_calls(*located);

    for (size_t i = 0; i < calls.count; i++) {
        fprintf(out, "#%-2" PRIu64 " ", number + i);
        print_call(out, located, &calls.items[i]);
        if (i + 1 < calls.count)
            fprintf(out, " [inlined]%s", separator);
    }
    print_marks(out, located->frame);
    return calls.count;
}
