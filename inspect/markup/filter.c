/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Whatever is not a well-formed element of a known kind is copied, byte for byte. */
#include "inspect/markup/filter.h"

#include <libiberty/libiberty.h>
#include <libiberty/safe-ctype.h>
#include <string.h>
#include <sys/stat.h>

#include "binary/names.h"
#include "hooks/markup/wording.h"
#include "inspect/frame-calls.h"
#include "inspect/markup/quoting.h"
#include "inspect/report/frame-text.h"
#include "support/text.h"

struct filter {
    FILE *out;
    FILE *escaping_out; /* leads to `out` */
    struct layout *layout;
    uint64_t last_number; /* of a frame, in the log */
    unsigned inlined;     /* how many numbers this trace's inlined calls have taken */
    const struct object_file *without_table; /* the first that had a coroutine's frame, or NULL */

    const char *line; /* it ends with a NUL, and may hold others */
    const char *line_end;
    const char *copied; /* what precedes this has been dealt with */
    struct quoting quoting;
    bool is_quoted; /* the element at hand */
};

static bool is_blank(const char *start, const char *end)
{
    while (start < end && ISSPACE(*start))
        start++;
    return start == end;
}

static FILE *replacement_out(const struct filter *filter)
{
    return filter->is_quoted ? filter->escaping_out : filter->out;
}

/* Copies what precedes the element, and passes over the element itself. */
static void consume(struct filter *filter, const struct element *element)
{
    fwrite(filter->copied, 1, element->start - filter->copied, filter->out);
    filter->copied = element->end;
}

/* An element that only gives context takes its line with it, unless that says anything else. */
static void consume_context(struct filter *filter, const struct element *element)
{
    if (filter->copied == filter->line && is_blank(filter->line, element->start) &&
        is_blank(element->end, filter->line_end))
        filter->copied = filter->line_end;
    else
        consume(filter, element);
}

static bool consume_mark(struct filter *filter, const char *mark)
{
    bool is_there = starts_with(filter->copied, mark);

    if (is_there)
        filter->copied += strlen(mark);
    return is_there;
}

static void consume_marks(struct filter *filter, struct sframe_coro_frame *frame)
{
    if (consume_mark(filter, MARK_COROUTINE))
        frame->kind = SFRAME_CORO_KIND_COROUTINE;
    if (consume_mark(filter, MARK_AWAITER)) {
        frame->kind = SFRAME_CORO_KIND_AWAITER;
        /* Only whether it has an address matters. */
        frame->coroutine = !consume_mark(filter, MARK_IN_CALL);
    }
    if (consume_mark(filter, MARK_ANCHOR))
        frame->marks |= SFRAME_CORO_MARK_ANCHOR;
    if (consume_mark(filter, MARK_NO_LINE))
        frame->marks |= SFRAME_CORO_MARK_NO_LINE;
}

/* ADDRESS, then pc, ra or nothing. As in LLVM, nothing means ra in a trace and pc outside one. */
static bool read_location(char *const *fields, const char *usual, struct sframe_coro_frame *frame)
{
    const char *kind = fields[1][0] ? fields[1] : usual;

    frame->marks = strcmp(kind, "pc") == 0 ? SFRAME_CORO_MARK_EXACT_PC : 0;
    return field_address(fields[0], &frame->pc) && (frame->marks || strcmp(kind, "ra") == 0);
}

static struct located_frame locate(struct filter *filter, const struct sframe_coro_frame *frame)
{
    struct located_frame located = {.frame = frame};

    located.file = layout_file_at(filter->layout, frame_lookup_address(frame), &located.bias);
    return located;
}

/*
 * What goes between a frame's calls, once its element and marks have been consumed. Only a frame
 * that ends its line may add lines: they have the same ending, and the same time stamp.
 */
static char *call_separator(const struct filter *filter, size_t prefix_size)
{
    if (filter->is_quoted)
        return xstrdup("\n");
    if (!is_blank(filter->copied, filter->line_end))
        return xstrdup(" ");

    bool is_crlf = filter->line_end[-1] == '\n' && filter->line_end[-2] == '\r';

    return xasprintf("%s%.*s", is_crlf ? "\r\n" : "\n", (int)prefix_size, filter->line);
}

/* bt:NUMBER:LOCATION */
static void replace_frame(struct filter *filter, const struct element *element)
{
    struct sframe_coro_frame frame = {0};
    uint64_t number;

    if (!field_number(element->fields[1], &number) ||
        !read_location(element->fields + 2, "ra", &frame))
        return;
    if (number <= filter->last_number)
        filter->inlined = 0;
    filter->last_number = number;

    struct located_frame located = locate(filter, &frame);
    size_t prefix_size = filter->copied == filter->line ? element->start - filter->line : 0;

    if (!filter->without_table && frame_lacks_table(located))
        filter->without_table = located.file;
    consume(filter, element);
    consume_marks(filter, &frame);

    char *separator = call_separator(filter, prefix_size);

    filter->inlined +=
        print_frame(replacement_out(filter), number + filter->inlined, &located, separator) - 1;
    free(separator);
}

/* pc:LOCATION */
static void replace_location(struct filter *filter, const struct element *element)
{
    struct sframe_coro_frame frame = {0};

    if (!read_location(element->fields + 1, "pc", &frame))
        return;

    struct located_frame located = locate(filter, &frame);

    consume(filter, element);
    print_call(replacement_out(filter), &located, frame_calls(located).items);
}

/* symbol:NAME. The symbol of a type's name stands for the type. */
static void replace_symbol(struct filter *filter, const struct element *element)
{
    static const char type_name[] = "typeinfo name for ";

    if (element->fields[1][0] == '\0')
        return;

    char *name = text_make_printable(name_demangled(element->fields[1]));

    consume(filter, element);
    fputs(starts_with(name, type_name) ? name + strlen(type_name) : name, replacement_out(filter));
    free(name);
}

static bool take_context(struct layout *layout, const struct element *element)
{
    const char *tag = element->fields[0];

    if (strcmp(tag, "module") == 0)
        return layout_add_module(layout, element);
    if (strcmp(tag, "mmap") == 0)
        return layout_add_mmap(layout, element);
    if (strcmp(tag, "reset") != 0)
        return false;
    layout_reset(layout);
    return true;
}

static void filter_line(struct filter *filter, const char *line, size_t size)
{
    struct element element;

    filter->line = line;
    filter->line_end = line + size;
    filter->copied = line;
    filter->quoting = quoting_start(line, filter->line_end);
    for (; element_find(line, filter->line_end, &element); line = element.end) {
        const char *tag = element.fields[0];

        filter->is_quoted = quoting_covers(&filter->quoting, element.start);
        if (filter->is_quoted && strcmp(tag, "module") == 0 && element.fields[2][0])
            quoting_unescape(element.fields[2]);
        if (strcmp(tag, "bt") == 0)
            replace_frame(filter, &element);
        else if (strcmp(tag, "pc") == 0)
            replace_location(filter, &element);
        else if (strcmp(tag, "symbol") == 0)
            replace_symbol(filter, &element);
        else if (take_context(filter->layout, &element))
            consume_context(filter, &element);
        free(element.fields[0]);
    }
    fwrite(filter->copied, 1, filter->line_end - filter->copied, filter->out);
}

void markup_filter(FILE *in, FILE *out, struct layout *layout)
{
    struct filter filter = {.out = out, .escaping_out = quoting_open(out), .layout = layout};
    struct stat input;
    char *line = NULL;
    size_t capacity = 0;

    /* Someone may be watching a log as it grows. */
    if (fstat(fileno(in), &input) != 0 || !S_ISREG(input.st_mode))
        setvbuf(out, NULL, _IOLBF, 0);
    layout_reset(layout);
    for (ssize_t size; !ferror(out) && (size = getline(&line, &capacity, in)) > 0;)
        filter_line(&filter, line, size);
    fclose(filter.escaping_out);
    if (filter.without_table) {
        char *path = text_make_printable(xstrdup(filter.without_table->path));

        /* In a crash report, both streams are one. */
        fflush(out);
        report_warning(NULL,
                       "%s has coroutines but no .sframe_coro table, so their awaiters are "
                       "missing; build it with $(" PACKAGE_NAME " flags)",
                       path);
        free(path);
    }
    free(line);
}
