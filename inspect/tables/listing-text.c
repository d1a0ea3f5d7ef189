/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Prints a listing for people, in the manner of objdump --sframe. */
#include "inspect/tables/listing-text.h"

#include <inttypes.h>
#include <libiberty/libiberty.h>
#include <stdio.h>

#include "binary/dwarf-index.h"
#include "binary/names.h"
#include "inspect/tables/explanation.h"
#include "inspect/tables/notation.h"
#include "libsframe-coro/formats/sframe-format.h"
#include "support/text.h"

#define ADDRESS "    %016" PRIx64 "  "

void print_owned(char *text)
{
    fputs(text_make_printable(text), stdout);
    free(text);
}

void listing_print_summary(const struct listing *listing)
{
    const struct file_tables *tables = &listing->tables;
    const struct sframe_section *sframe = &tables->sframe;
    const char *machine = listing->image.machine->name;

    if (listing->format && strcmp(machine, machine_for(EM_NONE)->name) == 0)
        machine = listing->format;
    printf("%s: %s %s\n", listing->path, machine, listing->is_object ? "object" : "linked file");
    if (tables->has_sframe)
        printf("  .sframe: version %u, %s, %s, %s\n", sframe->version,
               sframe->flags & SF_SORTED ? "sorted" : "unsorted",
               count_phrase(sframe->function_count, "function").text,
               count_phrase(sframe->row_count, "row").text);
    else
        puts("  .sframe: none");
    if (tables->has_coro)
        printf(
            "  .sframe_coro: version %u, %s, %zu bytes%s\n", tables->coro.header->version,
            count_phrase(coro_table_count(&tables->coro, CORO_PART_COROUTINES), "coroutine").text,
            tables->coro_size, tables->age != TABLE_CURRENT ? ", stale" : "");
    else if (!listing->is_object)
        puts("  .sframe_coro: none");
    if (listing->is_object || listing->records.list.count > 0)
        printf("  directives: %zu\n", listing->records.list.count);
}

void listing_print_heading(const struct listing *listing, const struct listed_function *function)
{
    const char *section = listing_section_name(listing, function);
    const struct sframe_function *sframe = &function->sframe;

    fputs("\n  func ", stdout);
    print_owned(function->symbol ? name_demangled(function->symbol) : xstrdup("??"));
    printf(": pc = 0x%" PRIx64, function->start);
    if (section)
        print_owned(concat(" in ", section, NULL));
    printf(", size = %" PRIu64 " bytes", function->size);
    if (function->is_coroutine)
        fputs(", coroutine", stdout);
    if (function->is_anchor)
        fputs(", anchor", stdout);
    if (sframe->rule_flags & RULE_SIGNAL_FRAME)
        fputs(", signal frame", stdout);
    if (sframe->rule_flags & RULE_RA_KEY_B)
        fputs(", key B", stdout);
    if (sframe->is_flexible)
        fputs(", flexible", stdout);
    if (sframe->repeat_size)
        printf(", repeats every %u bytes", sframe->repeat_size);
    putchar('\n');
}

static void print_rows(const struct listing *listing, const struct listed_function *function)
{
    const struct sframe_section *section = &listing->tables.sframe;
    struct sframe_function rows = function->sframe;
    struct sframe_row row;

    printf("    %-18s%-10s%-10s%s\n", rows.repeat_size ? "STARTPC[m]" : "STARTPC", "CFA", "FP",
           "RA");
    while (sfc_sframe_next_row(section, &rows, &row) == FORMAT_OK) {
        struct rule_phrases rule = rule_phrases(section->machine, &row.rule);

        printf(ADDRESS "%-9s %-9s %s\n", listing_row_address(function, &row), rule.cfa.text,
               rule.frame_pointer.text, rule.return_address.text);
    }
}

static void print_spans(const struct listing *listing, const struct listed_function *function)
{
    printf("    %-18s%-7s%-17s%s\n", "STARTPC", "SIZE", "PHASE", "FRAME");
    for (size_t index = 0; index < function->span_count; index++) {
        struct table_span span = listing_span(function, index);
        const struct coro_state *state = span.state;

        printf(ADDRESS "%-6" PRIu64 " %-16s %s", span.start, span.end - span.start,
               phase_name(state->phase), frame_phrase(listing->image.header.e_machine, state).text);
        if (state->anchor != CORO_NO_ANCHOR)
            printf("  anchor %u", state->anchor);
        if (*check_phrase(state).text)
            printf("  %s", check_phrase(state).text);
        putchar('\n');
    }
}

void listing_print_links(const struct listing *listing, struct types *types,
                         const struct coro_coroutine *coroutine)
{
    static const char *const sources[] = {
        [CORO_SOURCE_DIRECTIVE] = "from a directive",
        [CORO_SOURCE_DESCRIPTION] = "from a description",
        [CORO_SOURCE_CODE] = "from the code",
        [CORO_SOURCE_UNCONFIRMED] = "unconfirmed",
    };
    const struct coro_table *table = &listing->tables.coro;
    struct frame_layout frame = {0};

    if (!dwarf_index_function(listing->image.dwarf_index,
                              coro_table_address(table, coroutine->resume), &frame.function) ||
        !frame_layout_read(types, COMPILER_NONE, &frame))
        frame = (struct frame_layout){0};
    fputs("    awaiter: ", stdout);
    if (coroutine->link_source == CORO_SOURCE_NONE) {
        puts("not known");
    } else {
        print_owned(name_link_members(table, coroutine->link, types, &frame));
        fputs(" (", stdout);
        if (coroutine->link != CORO_NO_LINK)
            printf("link %u, ", coroutine->link);
        printf("%s)\n", sources[coroutine->link_source]);
    }
    if (coroutine->child_link != CORO_NO_LINK) {
        fputs("    awaits: ", stdout);
        print_owned(name_link_members(table, coroutine->child_link, types, &frame));
        printf(" (link %u)\n", coroutine->child_link);
    }
}

void listing_print_line(const struct listed_point *point)
{
    if (point->file)
        print_owned(xasprintf(", %s:%d%s", point->file, point->line,
                              point->is_approximate ? " (approximate)" : ""));
    putchar('\n');
}

static void print_points(const struct listing *listing, const struct coro_coroutine *coroutine)
{
    if (coroutine->index_size)
        printf("    the number of its resume point: %s at offset %" PRIu32 " of the frame\n",
               count_phrase(coroutine->index_size, "byte").text, coroutine->index_offset);
    for (unsigned number = 0; number < coroutine->point_count; number++) {
        struct listed_point point =
            listing_point(listing, coro_table_point(&listing->tables.coro, coroutine, number));

        printf("    resume point %" PRIu32 ": pc = 0x%" PRIx64, point.index, point.pc);
        listing_print_line(&point);
    }
}

static void print_records(const struct listed_function *function)
{
    printf("    %-18s%s\n", "PC", "DIRECTIVE");
    for (size_t index = 0; index < function->record_count; index++) {
        printf(ADDRESS, function->records[index].address);
        print_owned(record_text(&function->records[index]));
        putchar('\n');
    }
}

void listing_print_shared_parts(const struct listing *listing)
{
    const struct coro_table *table = &listing->tables.coro;

    if (!listing->tables.has_coro)
        return;
    for (const struct shared_part *part = shared_parts; part->noun; part++) {
        for (uint32_t index = 0; index < coro_table_count(table, part->kind); index++) {
            printf("%s  %s %" PRIu32 ": ", index == 0 ? "\n" : "", part->noun, index);
            print_owned(part->kind == CORO_PART_LINKS     ? explain_link(table, index)
                        : part->kind == CORO_PART_ANCHORS ? explain_anchor(table, index)
                                                          : part->text(table, index));
            putchar('\n');
        }
    }
}

void listing_print_text(const struct listing *listing)
{
    struct types types = types_new(listing->image.dwarf);

    listing_print_summary(listing);
    VECTOR_FOR_EACH (function, &listing->functions) {
        if (function->has_rows || function->is_coroutine || function->is_anchor)
            listing_print_heading(listing, function);
        if (function->has_rows)
            print_rows(listing, function);
        if (function->record_count > 0)
            print_records(function);
        if (function->span_count > 0 && (function->is_coroutine || function->is_anchor))
            print_spans(listing, function);
        if (function->resumes) {
            listing_print_links(listing, &types, function->resumes);
            print_points(listing, function->resumes);
        }
    }
    listing_print_shared_parts(listing);
    types_free(&types);
}
