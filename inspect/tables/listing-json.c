/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Prints a listing as one JSON object on one line. Functions are written one by one, because a
 * large library's rows would take gigabytes as a tree. doc/dump.md lists the keys.
 */
#include "inspect/tables/listing.h"

#include <libiberty/libiberty.h>
#include <stdio.h>

#include "binary/names.h"
#include "inspect/tables/notation.h"
#include "support/json-values.h"

static void add_rows(json_object *object, const struct listing *listing,
                     const struct listed_function *function)
{
    const struct sframe_section *section = &listing->tables.sframe;
    json_object *array = add_array(object, "rows");
    struct sframe_function rows = function->sframe;
    struct sframe_row row;

    while (sfc_sframe_next_row(section, &rows, &row) == FORMAT_OK) {
        struct rule_phrases rule = rule_phrases(section->machine, &row.rule);
        json_object *item = append_object(array);

        add_number(item, "pc", listing_row_address(function, &row));
        add_text(item, "cfa", rule.cfa.text);
        add_text(item, "fp", rule.frame_pointer.text);
        add_text(item, "ra", rule.return_address.text);
    }
}

static void add_spans(json_object *object, const struct listing *listing,
                      const struct listed_function *function)
{
    json_object *array = add_array(object, "states");

    for (size_t index = 0; index < function->span_count; index++) {
        struct table_span span = listing_span(function, index);
        json_object *item = append_object(array);

        add_number(item, "pc", span.start);
        add_number(item, "size", span.end - span.start);
        add_text(item, "phase", phase_name(span.state->phase));
        add_text(item, "frame",
                 location_phrase(listing->image.header.e_machine, span.state->frame).text);
        if (span.state->anchor != CORO_NO_ANCHOR)
            add_number(item, "anchor", span.state->anchor);
        if (*check_phrase(span.state).text)
            add_text(item, "check", check_phrase(span.state).text);
    }
}

static void add_coroutine(json_object *object, const struct listing *listing,
                          const struct coro_coroutine *coroutine)
{
    json_object *array = add_array(object, "resume_points");

    for (unsigned number = 0; number < coroutine->point_count; number++) {
        struct listed_point point =
            listing_point(listing, coro_table_point(&listing->tables.coro, coroutine, number));
        json_object *item = append_object(array);

        add_number(item, "index", point.index);
        add_number(item, "pc", point.pc);
        if (point.file) {
            add_text(item, "file", point.file);
            add_number(item, "line", point.line);
            add_boolean(item, "approximate", point.is_approximate);
        }
    }
    add_text(object, "link_source", link_source_name(coroutine->link_source));
    if (coroutine->link != CORO_NO_LINK)
        add_number(object, "link", coroutine->link);
    if (coroutine->child_link != CORO_NO_LINK)
        add_number(object, "child_link", coroutine->child_link);
}

static void add_records(json_object *object, const struct listed_function *function)
{
    json_object *array = add_array(object, "directives");

    for (size_t index = 0; index < function->record_count; index++) {
        json_object *item = append_object(array);

        add_number(item, "pc", function->records[index].address);
        json_object_object_add(item, "text", owned_string(record_text(&function->records[index])));
    }
}

static json_object *function_object(const struct listing *listing,
                                    const struct listed_function *function)
{
    const char *symbol = function->symbol ? function->symbol : "";
    json_object *object = json_object_new_object();

    json_object_object_add(object, "name", owned_string(name_demangled(symbol)));
    add_text(object, "symbol", symbol);
    if (listing->is_object)
        add_text(object, "section", listing_section_name(listing, function));
    add_number(object, "start", function->start);
    add_number(object, "size", function->size);
    add_boolean(object, "coroutine", function->is_coroutine);
    add_boolean(object, "anchor", function->is_anchor);
    if (function->sframe.rule_flags & RULE_SIGNAL_FRAME)
        add_boolean(object, "signal_frame", true);
    if (function->sframe.repeat_size)
        add_number(object, "repeat_size", function->sframe.repeat_size);
    add_rows(object, listing, function);
    if (function->record_count > 0)
        add_records(object, function);
    if (function->span_count > 0)
        add_spans(object, listing, function);
    if (function->resumes)
        add_coroutine(object, listing, function->resumes);
    return object;
}

static json_object *sframe_object(const struct file_tables *tables)
{
    if (!tables->has_sframe)
        return NULL;

    json_object *object = json_object_new_object();

    add_number(object, "version", tables->sframe.version);
    return object;
}

static json_object *coro_object(const struct file_tables *tables)
{
    const struct coro_table *table = &tables->coro;

    if (!tables->has_coro)
        return NULL;

    json_object *object = json_object_new_object();

    add_number(object, "version", table->header->version);
    add_number(object, "size", tables->coro_size);
    add_boolean(object, "stale", tables->age != TABLE_CURRENT);
    for (const struct shared_part *part = shared_parts; part->noun; part++) {
        json_object *array = add_array(object, part->plural);

        for (uint32_t index = 0; index < coro_table_count(table, part->kind); index++)
            json_object_array_add(array, owned_string(part->text(table, index)));
    }
    return object;
}

/* Prints a value after some punctuation, and releases it. */
static void print_value(const char *before, json_object *value)
{
    const int style = JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE;

    printf("%s%s", before, json_object_to_json_string_ext(value, style));
    json_object_put(value);
}

void listing_print_json(const struct listing *listing)
{
    print_value("{\"file\":", owned_string(xstrdup(listing->path)));
    print_value(",\"machine\":", json_object_new_string(listing->image.machine->name));
    print_value(",\"format\":", listing->format ? json_object_new_string(listing->format) : NULL);
    print_value(",\"sframe\":", sframe_object(&listing->tables));
    print_value(",\"sframe_coro\":", coro_object(&listing->tables));
    fputs(",\"functions\":[", stdout);
    VECTOR_FOR_EACH (function, &listing->functions) {
        print_value(function == listing->functions.items ? "" : ",",
                    function_object(listing, function));
    }
    puts("]}");
}
