/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Says how much of a program will be traced. The figures come from the table, since that is what a
 * tracer has. The causes of gaps come from analysing the file again, where that is still possible.
 */
#include "inspect/tables/checks.h"

#include <inttypes.h>
#include <libiberty/libiberty.h>
#include <stdio.h>

#include "binary/names.h"
#include "finish/decode/decoder.h"
#include "inspect/tables/notation.h"
#include "support/text.h"

typedef bool coroutine_test(const struct coro_coroutine *coroutine);

static bool is_unlinked(const struct coro_coroutine *coroutine)
{
    return coroutine->link_source == CORO_SOURCE_NONE;
}

static bool is_unconfirmed(const struct coro_coroutine *coroutine)
{
    return coroutine->link_source == CORO_SOURCE_UNCONFIRMED;
}

static bool has_no_point(const struct coro_coroutine *coroutine)
{
    return coroutine->point_count == 0;
}

static void print_links(const struct coro_table *table)
{
    uint32_t by_source[CORO_SOURCE_UNCONFIRMED + 1] = {0};
    uint32_t count = coro_table_count(table, CORO_PART_COROUTINES);
    uint32_t never_awaited = 0;

    for (uint32_t index = 0; index < count; index++) {
        const struct coro_coroutine *coroutine = coro_table_coroutine(table, index);

        if (coroutine->link == CORO_NO_LINK && !is_unlinked(coroutine))
            never_awaited++;
        else
            by_source[coroutine->link_source]++;
    }
    printf("  coroutines:    %" PRIu32 " found, %" PRIu32 " linked, %" PRIu32
           " not linked, %" PRIu32 " never awaited\n",
           count, count - by_source[CORO_SOURCE_NONE] - never_awaited, by_source[CORO_SOURCE_NONE],
           never_awaited);
    printf("  links:         %" PRIu32 " from directives, %" PRIu32 " from descriptions, %" PRIu32
           " from code, %" PRIu32 " unconfirmed\n",
           by_source[CORO_SOURCE_DIRECTIVE], by_source[CORO_SOURCE_DESCRIPTION],
           by_source[CORO_SOURCE_CODE], by_source[CORO_SOURCE_UNCONFIRMED]);
    puts("                 (a link says where a coroutine keeps the one that awaits it)");
}

static unsigned instruction_length(const struct image *image, uint64_t address)
{
    struct instruction instruction;
    size_t available = 0;
    const uint8_t *code = image_bytes_at(image, address, &available);

    if (code && decoder_for(image->machine->number)(code, available, address, &instruction))
        return instruction.length;
    return 1;
}

static void print_frames(const struct file_tables *tables, const struct image *image)
{
    uint64_t address = 0;
    uint64_t running = 0;
    uint64_t located = 0;

    VECTOR_FOR_EACH (span, &tables->spans) {
        const struct coro_state *state = span->state;

        /* A span may start at a call's last byte, so decoding goes on from the span before. */
        if (address < span->start)
            address = span->start;
        for (; address < span->end; address += instruction_length(image, address)) {
            running += phase_has_frame(state->phase);
            located += phase_has_frame(state->phase) &&
                       state->frame.kind != CORO_LOCATION_UNKNOWN &&
                       state->frame.kind != CORO_LOCATION_SEARCH;
        }
    }
    if (running > 0)
        printf("  frame known:   at %.1f%% of %s in coroutines\n", 100.0 * located / running,
               count_phrase(running, "instruction").text);
}

/* The number of functions that are anchors, or have one inlined. */
static size_t count_anchors(const struct file_tables *tables, const struct image *image)
{
    const struct function *last = NULL;
    size_t count = 0;

    VECTOR_FOR_EACH (span, &tables->spans) {
        if (span->state->anchor == CORO_NO_ANCHOR)
            continue;

        /* One span can run over several functions that lie side by side. */
        for (uint64_t address = span->start; address < span->end; address = last->end) {
            const struct function *function = image_function_containing(image, address);

            if (!function)
                break;
            count += function != last;
            last = function;
        }
    }
    return count;
}

void coverage_print(const struct file_tables *tables, const struct image *image)
{
    print_links(&tables->coro);
    printf("  resume points: %s where a coroutine can be suspended\n",
           count_phrase(coro_table_count(&tables->coro, CORO_PART_POINTS), "place").text);
    print_frames(tables, image);
    printf("  anchors:       in %s (an anchor resumes coroutines, as an event loop does)\n",
           count_phrase(count_anchors(tables, image), "function").text);
}

/* `first` gets the resume function of the first, if there is one. */
static uint32_t count_coroutines(const struct coro_table *table, coroutine_test *has_gap,
                                 uint64_t *first)
{
    uint32_t count = 0;

    for (uint32_t index = 0; index < coro_table_count(table, CORO_PART_COROUTINES); index++) {
        const struct coro_coroutine *coroutine = coro_table_coroutine(table, index);

        if (has_gap(coroutine) && count++ == 0)
            *first = coro_table_address(table, coroutine->resume);
    }
    return count;
}

/* One warning for all the coroutines that have a gap, naming the first. */
static void report_gap(const struct coro_table *table, const struct image *image,
                       coroutine_test *has_gap, const char *gap, const char *advice)
{
    uint64_t first = 0;
    uint32_t count = count_coroutines(table, has_gap, &first);

    if (count == 0)
        return;

    const struct symbol *symbol = image_symbol_at(image, first);
    char *name = symbol ? name_readable(symbol->name) : xasprintf("the one at %#" PRIx64, first);

    report_warning(image->path, "%s for %s, such as %s: %s", gap,
                   count_phrase(count, "coroutine").text, text_make_printable(name), advice);
    free(name);
}

static void report_table_gaps(const struct coro_table *table, const struct image *image)
{
    report_gap(table, image, is_unlinked, "no link",
               "a trace shows no awaiter beyond it; build with -g, or describe its promise type "
               "with --runtime");
    report_gap(table, image, is_unconfirmed, "an unconfirmed link",
               "it is the promise's only candidate; build with optimisation, or describe the "
               "promise type with --runtime");
    report_gap(table, image, has_no_point, "no resume point",
               "as an awaiter it has no line; state its points with directives");
}

/* Whether the analysis found what the table holds, so that its remarks are true of the table. */
static bool model_fits_table(const struct model *model, const struct coro_table *table)
{
    if (model->coroutines.count != coro_table_count(table, CORO_PART_COROUTINES))
        return false;
    VECTOR_FOR_EACH (analysed, &model->coroutines) {
        const struct coro_coroutine *stored = sfc_coro_find_coroutine(table, analysed->resume);

        if (!stored || stored->link_source != analysed->link_source)
            return false;
    }
    return true;
}

/* Returns whether there are any. */
static bool report_remarks(const struct model *model, enum remark_kind kind, const char *path)
{
    bool has_any = false;

    VECTOR_FOR_EACH (remark, &model->remarks) {
        if (remark->kind != kind)
            continue;
        has_any = true;
        if (kind == REMARK_GAP)
            report_warning(path, "%s", remark->text);
        else
            printf("  note: %s\n", remark->text);
    }
    return has_any;
}

bool coverage_report_gaps(const struct file_tables *tables, const struct image *image,
                          const struct model *model, bool has_options)
{
    uint64_t first;
    bool lacks_link = count_coroutines(&tables->coro, is_unlinked, &first) > 0;

    if (!image->has_symbol_table) {
        puts("  note: the file has no symbols, so only what the table says is reported");
        report_table_gaps(&tables->coro, image);
        return lacks_link;
    }
    if (!model_fits_table(model, &tables->coro)) {
        printf("  note: the table was made with other options or other debug information; %s\n",
               has_options ? "what follows is what annotating with these options would give"
                           : "give verify the build's --runtime options to learn more");
        if (!has_options) {
            report_table_gaps(&tables->coro, image);
            return lacks_link;
        }
    }
    report_remarks(model, REMARK_FACT, image->path);
    return report_remarks(model, REMARK_GAP, image->path) || lacks_link;
}
