/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A record is about one address, and belongs to the function whose FDE covers it. A frame directive
 * makes that function a coroutine. The others only add to one: the compiler may copy a statement
 * from final_suspend into functions that are not.
 */
#include "finish/infer/directives.h"

#include <inttypes.h>

#include "binary/lowering.h"
#include "finish/infer/marked-scope.h"
#include "finish/records.h"
#include "libsframe-coro/formats/rule.h"

/* The records of one function. */
struct statement {
    const struct function *function;
    const struct record *first;
    const struct record *end;
};

/* A resume point is like a return address, and may be the very end of its function. */
static const struct function *function_of(const struct image *image, const struct record *record)
{
    return image_function_containing(image,
                                     record->address - (record->kind == RECORD_RESUME_POINT));
}

static const char *symbol_of(const struct image *image, const struct function *function)
{
    const struct symbol *symbol = image_symbol_at(image, function->start);

    return symbol ? symbol->name : "";
}

static bool is_about_frame(const struct record *record)
{
    return record->kind >= RECORD_ENTRY && record->kind <= RECORD_FRAME_UNKNOWN;
}

static void add_stated_coroutines(const struct image *image, const struct records *records,
                                  struct model *model)
{
    VECTOR(struct coroutine) stated = {0};
    const struct function *last = NULL;

    VECTOR_FOR_EACH (record, &records->list) {
        const struct function *function = function_of(image, record);
        size_t available;

        if (!is_about_frame(record) || !function || function == last)
            continue;
        last = function;

        const char *symbol = symbol_of(image, function);

        if (!model_coroutine_at(model, function->start) && !is_cold_part_name(symbol) &&
            image_bytes_at(image, function->start, &available) &&
            function->end - function->start <= available)
            VECTOR_PUSH(&stated,
                        coroutine_new((struct extent){function->start, function->end}, symbol));
    }
    VECTOR_FOR_EACH (coroutine, &stated)
        VECTOR_PUSH(&model->coroutines, *coroutine);
    VECTOR_SORT_BY_KEY(&model->coroutines);
    VECTOR_FREE(&stated);
}

static void state_location(const struct image *image, const struct record *record,
                           struct coroutine *coroutine)
{
    struct coro_location location = {.kind = CORO_LOCATION_UNKNOWN};

    if (record->kind != RECORD_FRAME_UNKNOWN &&
        (uint32_t)record->operand < image->machine->register_count) {
        location.kind = record->kind == RECORD_FRAME_STORED ? CORO_LOCATION_AT_REGISTER
                                                            : CORO_LOCATION_REGISTER;
        location.dwarf_register = record->operand;
        location.offset = record->value;
    }
    /* Of two directives at one address, the later holds. */
    if (coroutine->stated_locations.count > 0 &&
        VECTOR_LAST(&coroutine->stated_locations)->address == record->address)
        coroutine->stated_locations.count--;
    VECTOR_PUSH(&coroutine->stated_locations, (struct stated_location){record->address, location});
}

static void state_index(const struct record *record, struct coroutine *coroutine)
{
    int32_t size = record->operand;

    if (record->value < 0 || (size != 1 && size != 2 && size != 4))
        return;
    coroutine->index_is_stated = true;
    coroutine->index_offset = record->value;
    coroutine->index_size = size;
}

static int compare_points(const void *left_item, const void *right_item)
{
    const struct resume_point *left = left_item;
    const struct resume_point *right = right_item;

    if (left->index != right->index)
        return left->index < right->index ? -1 : 1;
    return (left->pc > right->pc) - (left->pc < right->pc);
}

/* A compiler may have duplicated the code around a directive; the first copy stands for all. */
static void keep_distinct_points(struct coroutine *coroutine)
{
    size_t kept = 0;

    VECTOR_SORT(&coroutine->points, compare_points);
    VECTOR_FOR_EACH (point, &coroutine->points) {
        if (kept == 0 || coroutine->points.items[kept - 1].index != point->index)
            coroutine->points.items[kept++] = *point;
    }
    coroutine->points.count = kept;
}

static bool append_hop(struct link *link, const struct record *record)
{
    return link_append(link, (struct coro_step){CORO_STEP_LOAD, .offset = record->operand}) &&
           link_append(link, (struct coro_step){CORO_STEP_ADD, .offset = record->value});
}

/* Reads the link that starts at `record`. With .cfi_coroutine_link none it has no steps. */
static bool read_link(const struct statement *statement, const struct record *record,
                      struct link *link)
{
    *link = EMPTY_LINK;
    if (record->kind == RECORD_LINK_NONE)
        return true;
    if (!append_hop(link, record))
        return false;
    for (record++; record < statement->end && record->kind != RECORD_LINK; record++) {
        if (record->kind == RECORD_LINK_THROUGH && !append_hop(link, record))
            return false;
    }
    return true;
}

static void state_link(const struct statement *statement, struct coroutine *coroutine,
                       struct model *model)
{
    struct link first = EMPTY_LINK;
    bool is_stated = false;
    bool is_sound = true;

    for (const struct record *record = statement->first; record < statement->end; record++) {
        struct link link;

        if (record->kind != RECORD_LINK && record->kind != RECORD_LINK_NONE)
            continue;
        is_sound &=
            read_link(statement, record, &link) && (!is_stated || link_equal(&link, &first));
        first = link;
        is_stated = true;
    }
    if (!is_stated)
        return;
    if (!is_sound) {
        model_remark(model, REMARK_GAP,
                     "the link directives of the coroutine at %#" PRIx64
                     " disagree or are too many, and were ignored: state one link",
                     coroutine->resume);
        return;
    }
    if (first.step_count > 0)
        coroutine->link = model_add_link(model, &first);
    if (first.step_count == 0 || coroutine->link != CORO_NO_LINK)
        coroutine->link_source = CORO_SOURCE_DIRECTIVE;
}

static void state_coroutine(const struct image *image, const struct statement *statement,
                            struct coroutine *coroutine, struct model *model)
{
    for (const struct record *record = statement->first; record < statement->end; record++) {
        if (is_about_frame(record) && record->kind != RECORD_ENTRY)
            state_location(image, record, coroutine);
        else if (record->kind == RECORD_INDEX)
            state_index(record, coroutine);
        else if (record->kind == RECORD_HAND_OVER)
            VECTOR_PUSH(&coroutine->stated_hand_overs, record->address);
        else if (record->kind == RECORD_RESUME_POINT)
            VECTOR_PUSH(&coroutine->points, (struct resume_point){.index = (uint32_t)record->value,
                                                                  .pc = record->address});
    }
    keep_distinct_points(coroutine);
    state_link(statement, coroutine, model);
}

static void state_anchors(const struct image *image, const struct statement *statement,
                          struct model *model)
{
    const struct function *function = statement->function;

    for (const struct record *record = statement->first; record < statement->end; record++) {
        bool is_scoped = record->kind == RECORD_ANCHOR_SCOPE;

        if (is_scoped && add_marked_scope(image, record->address, record->value, model))
            continue;
        if (is_scoped || record->kind == RECORD_ANCHOR) {
            VECTOR_PUSH(&model->anchors,
                        (struct anchor_span){function->start, function->end, BOUNDING_ANCHOR});
        }
    }
}

static void apply_statement(const struct image *image, const struct statement *statement,
                            struct model *model)
{
    if (!statement->function) {
        model_remark(model, REMARK_GAP,
                     "some directives are in code that has no unwind information, and were "
                     "ignored: build it with -fasynchronous-unwind-tables");
        return;
    }

    struct coroutine *coroutine = model_coroutine_at(model, statement->function->start);

    if (coroutine)
        state_coroutine(image, statement, coroutine, model);
    state_anchors(image, statement, model);
}

/* A function's last resume point shares its address with the next function's first record. */
static int compare_by_code(const void *left_item, const void *right_item)
{
    const struct record *left = left_item;
    const struct record *right = right_item;

    if (left->address != right->address)
        return left->address < right->address ? -1 : 1;
    if ((left->kind == RECORD_RESUME_POINT) != (right->kind == RECORD_RESUME_POINT))
        return left->kind == RECORD_RESUME_POINT ? -1 : 1;
    return (left->order > right->order) - (left->order < right->order);
}

static void apply_records(const struct image *image, struct records *records, struct model *model)
{
    const struct record *end = records->list.items + records->list.count;

    VECTOR_SORT(&records->list, compare_by_code);
    add_stated_coroutines(image, records, model);
    for (const struct record *record = records->list.items; record < end;) {
        struct statement statement = {function_of(image, record), record, record};

        while (statement.end < end && function_of(image, statement.end) == statement.function)
            statement.end++;
        apply_statement(image, &statement, model);
        record = statement.end;
    }
}

void apply_directives(const struct image *image, struct model *model)
{
    struct records records;
    struct problem problem;

    if (!records_read(image, &records, &problem))
        model_remark(model, REMARK_GAP, "its directives were ignored: %s", problem.text);
    else if (records.list.count > 0)
        apply_records(image, &records, model);
    if (records.skipped > 0) {
        model_remark(model, REMARK_GAP,
                     "some directives are of a later version, and were ignored: finish the file "
                     "with a newer " PACKAGE_NAME);
    }
    VECTOR_FREE(&records.list);
}
