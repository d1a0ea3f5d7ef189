/* SPDX-License-Identifier: MIT */
/*
 * The format is that of llvm/docs/SymbolizerMarkupFormat.rst. A segment is described just before
 * its first frame. What the format has no field for follows a frame as plain words.
 */
#include "hooks/markup/trace.h"

#include <string.h>
#include <sys/mman.h>

#include "hooks/markup/module.h"
#include "hooks/markup/wording.h"

enum {
    /* A trace through more segments than this starts its context again. */
    MAX_SEGMENTS = 24
};

struct writer {
    struct buffer *buffer;
    size_t frame_number;
    size_t segment_count;
    const Elf64_Phdr *segments[MAX_SEGMENTS]; /* those that have been described */
};

static struct writer start_trace(struct buffer *buffer)
{
    sfc_put(buffer, "{{{reset}}}\n");
    return (struct writer){.buffer = buffer};
}

/* A field cannot hold a colon or a brace, so those are written as in a URL. */
static void put_path(struct buffer *buffer, const char *path)
{
    for (; *path; path++) {
        if ((uint8_t)*path < ' ' || strchr(":{}%", *path)) {
            sfc_put_char(buffer, '%');
            sfc_put_byte(buffer, *path);
        } else {
            sfc_put_char(buffer, *path);
        }
    }
}

static void put_module(struct buffer *buffer, size_t id, const struct module_identity *module)
{
    /* It would not fit on a small signal stack. */
    char *path = mmap(NULL, PATH_MAX, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    sfc_put(buffer, "{{{module:");
    sfc_put_decimal(buffer, id);
    sfc_put(buffer, ":");
    if (path == MAP_FAILED) {
        put_path(buffer, module->name);
    } else {
        sfc_module_path(module->name, path);
        put_path(buffer, path);
        munmap(path, PATH_MAX);
    }
    sfc_put(buffer, ":elf:");
    for (size_t i = 0; i < module->build_id_size; i++)
        sfc_put_byte(buffer, module->build_id[i]);
    sfc_put(buffer, "}}}\n");
}

static void put_segment(struct buffer *buffer, size_t id, const Elf64_Phdr *segment, uint64_t bias)
{
    sfc_put(buffer, "{{{mmap:");
    sfc_put_address(buffer, bias + segment->p_vaddr);
    sfc_put(buffer, ":");
    sfc_put_address(buffer, segment->p_memsz);
    sfc_put(buffer, ":load:");
    sfc_put_decimal(buffer, id);
    sfc_put(buffer, segment->p_flags & PF_W ? ":rw" : ":r");
    sfc_put(buffer, segment->p_flags & PF_X ? "x:" : ":");
    sfc_put_address(buffer, segment->p_vaddr);
    sfc_put(buffer, "}}}\n");
}

static const Elf64_Phdr *segment_at(const struct loaded_image *image, uint64_t address)
{
    for (size_t i = 0; i < image->header_count; i++) {
        const Elf64_Phdr *segment = &image->headers[i];

        if (segment->p_type == PT_LOAD &&
            address - image->bias - segment->p_vaddr < segment->p_memsz)
            return segment;
    }
    return NULL;
}

/* A file nearly always has its code in one segment, so each segment gets a module of its own. */
static void describe_segment_at(struct writer *writer, uint64_t address)
{
    struct module_identity module;
    const Elf64_Phdr *segment =
        sfc_identify_module(address, &module) ? segment_at(&module.image, address) : NULL;

    if (!segment)
        return;
    for (size_t i = 0; i < writer->segment_count; i++) {
        if (writer->segments[i] == segment)
            return;
    }
    if (writer->segment_count == MAX_SEGMENTS) {
        start_trace(writer->buffer);
        writer->segment_count = 0;
    }
    put_module(writer->buffer, writer->segment_count, &module);
    put_segment(writer->buffer, writer->segment_count, segment, module.image.bias);
    writer->segments[writer->segment_count++] = segment;
}

static void put_frame(struct writer *writer, uint64_t pc, uint32_t marks, const char *kind)
{
    struct buffer *buffer = writer->buffer;
    bool is_exact = marks & SFRAME_CORO_MARK_EXACT_PC;

    describe_segment_at(writer, is_exact ? pc : pc - 1);
    sfc_put(buffer, "{{{bt:");
    sfc_put_decimal(buffer, writer->frame_number++);
    sfc_put(buffer, ":");
    sfc_put_address(buffer, pc);
    sfc_put(buffer, is_exact ? ":pc}}}" : ":ra}}}");
    sfc_put(buffer, kind);
    sfc_put(buffer, marks & SFRAME_CORO_MARK_ANCHOR ? MARK_ANCHOR : "");
    sfc_put(buffer, marks & SFRAME_CORO_MARK_NO_LINE ? MARK_NO_LINE : "");
    sfc_put(buffer, "\n");
}

void sfc_put_loss(struct buffer *buffer, const char *what, uint32_t end)
{
    if (!sframe_coro_end_is_loss(end))
        return;
    sfc_put(buffer, what);
    sfc_put(buffer, loss_reason(end));
    sfc_put(buffer, ")\n");
}

static const char *kind_of(const struct sframe_coro_frame *frame)
{
    if (frame->kind == SFRAME_CORO_KIND_AWAITER)
        return frame->coroutine ? MARK_AWAITER : MARK_AWAITER MARK_IN_CALL;
    return frame->kind == SFRAME_CORO_KIND_COROUTINE ? MARK_COROUTINE : "";
}

static void omit_frames(struct writer *writer, struct sframe_coro_cursor *cursor,
                        struct sframe_coro_frame *next, size_t count)
{
    for (size_t i = 0; i < count; i++)
        sframe_coro_next(cursor, next);
    writer->frame_number += count;
    sfc_put(writer->buffer, "    (");
    sfc_put_decimal(writer->buffer, count);
    sfc_put(writer->buffer, " frames are left out)\n");
}

void sfc_put_walk(struct buffer *buffer, struct sframe_coro_cursor *cursor, size_t head,
                  size_t omitted)
{
    struct writer writer = start_trace(buffer);
    struct sframe_coro_frame next = {.size = sizeof next};

    for (bool has_next = sframe_coro_next(cursor, &next); has_next;) {
        struct sframe_coro_frame frame = next;

        has_next = sframe_coro_next(cursor, &next);
        if (has_next && is_signal_trampoline(&frame, &next))
            frame.marks |= SFRAME_CORO_MARK_EXACT_PC;
        put_frame(&writer, frame.pc, frame.marks, kind_of(&frame));
        sfc_put_loss(buffer, SPLICE_LOSS, frame.splice_end);
        if (omitted > 0 && writer.frame_number == head)
            omit_frames(&writer, cursor, &next, omitted);
    }
    sfc_put_loss(buffer, TRACE_LOSS, sframe_coro_trace_end(cursor));
}

void sfc_put_frames(struct buffer *buffer, const uint64_t *pcs, const uint8_t *marks, int count)
{
    struct writer writer = start_trace(buffer);

    for (int i = 0; i < count; i++) {
        uint32_t mark = marks ? marks[i] : 0;

        put_frame(&writer, pcs[i], mark, mark & SFRAME_CORO_MARK_AWAITER ? MARK_AWAITER : "");
    }
}
