/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Checks .sframe against .eh_frame. The SFrame rows are laid out as sorted stretches of code, and
 * each .eh_frame row is compared with every stretch that it overlaps, so no address is missed.
 */
#include "inspect/tables/checks.h"

#include <inttypes.h>
#include <sys/param.h>

#include "inspect/tables/notation.h"
#include "libsframe-coro/formats/eh-frame.h"
#include "libsframe-coro/formats/sframe-format.h"

struct stretch {
    uint64_t start;
    uint64_t end;
    struct frame_rule rule;
};

struct comparison {
    const struct sframe_section *section;
    VECTOR(struct stretch) stretches;
    size_t rows_compared;
    uint64_t bytes_compared; /* in the present function */
    bool differs;
    struct problem *problem;
};

/* Adds a function's rows for the code from `start` to `end`: all of it, or one repeated block. */
static bool add_block(struct comparison *comparison, struct sframe_function function,
                      uint64_t start, uint64_t end)
{
    struct sframe_row row;
    uint32_t last_offset = 0;
    bool has_row = false;

    while (sfc_sframe_next_row(comparison->section, &function, &row) == FORMAT_OK) {
        if (row.offset < last_offset)
            return false;
        last_offset = row.offset;
        /* gas makes a row for CFI that follows a function's last instruction. */
        if (row.offset >= end - start)
            continue;
        if (has_row)
            VECTOR_LAST(&comparison->stretches)->end = start + row.offset;
        VECTOR_PUSH(&comparison->stretches, (struct stretch){start + row.offset, end, row.rule});
        has_row = true;
    }
    return true;
}

/* Returns what is wrong with the function, or NULL. */
static const char *add_function(struct comparison *comparison, const struct image *image,
                                const struct sframe_function *function, uint64_t previous_end)
{
    uint64_t block_size = function->repeat_size ? function->repeat_size : function->size;
    uint64_t end = function->start + function->size;

    if (function->start < previous_end)
        return "is out of order";
    if (!image_maps(image, function->start, function->size, PF_X))
        return "is not in the code";
    if (function->repeat_size && function->rows_left > function->repeat_size)
        return "has more rows than bytes";
    for (uint64_t start = function->start; start < end; start += block_size) {
        if (!add_block(comparison, *function, start,
                       block_size < end - start ? start + block_size : end))
            return "has rows out of order";
    }
    return NULL;
}

static bool lay_out(struct comparison *comparison, const struct image *image)
{
    struct sframe_function function;
    uint64_t previous_end = 0;
    uint64_t row_count = 0;

    if (comparison->section->machine != image->header.e_machine)
        return fail(comparison->problem, "it is for another machine");
    if (!(comparison->section->flags & SF_SORTED))
        return fail(comparison->problem, "it is not sorted");
    for (uint32_t index = 0;
         sfc_sframe_function(comparison->section, index, &function) == FORMAT_OK; index++) {
        const char *fault = add_function(comparison, image, &function, previous_end);

        if (fault)
            return fail(comparison->problem, "the function at %#" PRIx64 " %s", function.start,
                        fault);
        previous_end = function.start + function.size;
        row_count += function.rows_left;
    }
    return row_count == comparison->section->row_count ||
           fail(comparison->problem, "its header miscounts the rows");
}

static bool rules_agree(const struct frame_rule *sframe, const struct frame_rule *eh_frame)
{
    if (sframe->flags & eh_frame->flags & RULE_OUTERMOST)
        return true;
    return frame_rule_equal(sframe, eh_frame);
}

static void note_difference(struct comparison *comparison, const struct stretch *stretch,
                            const struct eh_row *row)
{
    struct rule_phrases ours = rule_phrases(comparison->section->machine, &stretch->rule);
    struct rule_phrases theirs = rule_phrases(comparison->section->machine, &row->rule);

    comparison->differs = true;
    fail(comparison->problem,
         "at %#" PRIx64 " it has CFA %s, FP %s, RA %s%s, but .eh_frame has CFA %s, FP %s, RA %s%s",
         MAX(stretch->start, row->start), ours.cfa.text, ours.frame_pointer.text,
         ours.return_address.text,
         stretch->rule.flags & RULE_SIGNAL_FRAME ? " in a signal frame" : "", theirs.cfa.text,
         theirs.frame_pointer.text, theirs.return_address.text,
         row->rule.flags & RULE_SIGNAL_FRAME ? " in a signal frame" : "");
}

static bool compare_row(const struct eh_row *row, void *context)
{
    struct comparison *comparison = context;
    const struct stretch *floor = VECTOR_FLOOR(&comparison->stretches, row->start);

    for (size_t index = floor ? floor - comparison->stretches.items : 0;
         index < comparison->stretches.count; index++) {
        const struct stretch *stretch = &comparison->stretches.items[index];

        if (stretch->start >= row->end)
            break;
        if (stretch->end <= row->start || stretch->end == stretch->start)
            continue;
        comparison->rows_compared++;
        comparison->bytes_compared += MIN(stretch->end, row->end) - MAX(stretch->start, row->start);
        if (!rules_agree(&stretch->rule, &row->rule)) {
            note_difference(comparison, stretch, row);
            return false;
        }
    }
    return true;
}

static void compare_functions(struct comparison *comparison, const struct image *image,
                              struct sframe_coverage *coverage)
{
    const struct eh_frame eh_frame = image_eh_frame(image);
    uint64_t previous_end = 0;

    VECTOR_FOR_EACH (function, &image->functions) {
        struct eh_fde fde;

        /* Folding identical code leaves several FDEs for one function. */
        if (function->start < previous_end || comparison->differs)
            continue;
        previous_end = function->end;
        comparison->bytes_compared = 0;
        if (sfc_eh_fde_at(&eh_frame, function->fde_offset, &fde) == FORMAT_OK)
            sfc_eh_visit_rows(&fde, compare_row, comparison);
        if (comparison->bytes_compared == 0) {
            coverage->functions_left_out++;
        } else if (!comparison->differs &&
                   comparison->bytes_compared < function->end - function->start) {
            comparison->differs = true;
            fail(comparison->problem, "it covers only part of the function at %#" PRIx64,
                 function->start);
        }
    }
    coverage->rows_compared = comparison->rows_compared;
}

bool sframe_matches_file(const struct sframe_section *section, const struct image *image,
                         struct sframe_coverage *coverage, struct problem *problem)
{
    struct comparison comparison = {.section = section, .problem = problem};
    bool is_searchable = lay_out(&comparison, image);

    *coverage = (struct sframe_coverage){0};
    if (is_searchable)
        compare_functions(&comparison, image, coverage);
    VECTOR_FREE(&comparison.stretches);
    return is_searchable && !comparison.differs;
}
