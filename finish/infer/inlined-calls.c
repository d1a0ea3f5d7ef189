/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * An eager coroutine runs its first stretch in its ramp, and compilers inline ramps and bodies into
 * other functions. There, the transfer to the coroutine that it awaits cannot be a tail call. So a
 * native frame stays behind with the line of that co_await, and a splice must not repeat it.
 *
 * Reading every function's DWARF for copies would take too long. So the line table picks the
 * functions to read: those that have the line of one of the coroutine's resume points.
 */
#include "finish/infer/inlined-calls.h"

#include <libiberty/libiberty.h>
#include <string.h>

#include "binary/lines.h"
#include "finish/flow/callee.h"
#include "support/parallel.h"

enum {
    LINE_FILTER_SIZE = 4096
};

/* What the threads find out about one coroutine. */
struct findings {
    bool may_have_copies;
    bool has_named_copies; /* if it has any: a copy is known only by its linkage name */
    uint64_t unit;         /* the offset of its entry */
    bool is_first_in_unit;
    VECTOR(struct coroutine_call) calls; /* in its ramp; for the first, in its whole unit too */
};

/* The threads change nothing here but the findings. */
struct search {
    const struct image *views;
    const struct model *model;
    struct findings *findings;   /* for each coroutine */
    struct interned stems;       /* of those that may have copies, each with its first coroutine */
    struct interned await_lines; /* by source_line_key */
    bool may_await[LINE_FILTER_SIZE]; /* by number; it spares most rows the look-up */
};

/* One thread's work for one coroutine. */
struct job {
    const struct search *search;
    struct world world;
    struct findings *findings;
    htab_t origins;
};

/* What an inlined call is a copy of. */
struct origin {
    Dwarf_Die die;
    const struct coroutine *coroutine; /* or NULL */
};

static bool may_resume_coroutine(struct world *world, const struct instruction *call)
{
    if (call->target.kind != OPERAND_CONSTANT)
        return true;

    const char *name = callee_of(world, value_constant(call->target.constant)).name;

    /* clang's wrappers of await_suspend may have no symbol. */
    return !*name || is_body_name(name) || strstr(name, "await_suspend");
}

/* clang gives a call that several paths share no line, so it cannot stand for an awaiter. */
static bool has_lost_its_line(const struct image *image, uint64_t address)
{
    Dwarf_Die unit;

    return dwarf_index_unit(image->dwarf_index, address, &unit) &&
           unit_line_at(&unit, address).number == 0;
}

/* Returns whether the code has any call that may resume a coroutine. */
static bool add_calls(struct job *job, const struct coroutine *coroutine, struct extent code)
{
    struct instruction call;
    bool has_any = false;

    for (uint64_t at = code.start; at < code.end && decode_at(&job->world, at, &call);) {
        at += call.length;
        if (call.control != CONTROL_CALL || !may_resume_coroutine(&job->world, &call))
            continue;
        has_any = true;
        if (!has_lost_its_line(job->world.image, call.address))
            VECTOR_PUSH(&job->findings->calls, (struct coroutine_call){at, coroutine->resume});
    }
    return has_any;
}

/* All of clang's clones have the stem as their name in DWARF. GCC's body has its own. */
static const struct coroutine *coroutine_named_by(const struct search *search, Dwarf_Die *copy)
{
    const char *name = die_text(copy, DW_AT_linkage_name);
    struct stem stem;

    if (!name)
        return NULL;
    if (compiler_of_body(name, &stem) == COMPILER_NONE)
        stem = (struct stem){name, strlen(name)};

    const struct coroutine **named = interned_find_record(&search->stems, stem.text, stem.length);

    return named ? *named : NULL;
}

static const struct coroutine *coroutine_of_copy(struct job *job, Dwarf_Die *copy)
{
    Dwarf_Die die;
    bool is_new;

    if (!die_reference(copy, DW_AT_abstract_origin, &die))
        return NULL;

    struct origin *origin = die_table_record(job->origins, &die, sizeof *origin, &is_new);

    if (is_new)
        origin->coroutine = coroutine_named_by(job->search, &die);
    return origin->coroutine;
}

static void search_function(struct job *job, const Dwarf_Die *host)
{
    DIE_WALK (walk, host) {
        bool is_copy = dwarf_tag(walk.die) == DW_TAG_inlined_subroutine;
        const struct coroutine *coroutine = is_copy ? coroutine_of_copy(job, walk.die) : NULL;

        for (struct code_cursor at = {0}; coroutine && die_next_code(walk.die, &at);)
            add_calls(job, coroutine, at.code);
        walk.descends = die_is_scope(walk.die);
    }
}

static bool add_if_new(struct interned *set, const void *key, size_t size)
{
    size_t count = interned_count(set);

    return interned_index(set, key, size) == count;
}

static bool is_await_line(const struct search *search, Dwarf_Line *row)
{
    int number;
    bool is_past_code;

    if (dwarf_lineno(row, &number) != 0 ||
        !search->may_await[(unsigned)number % LINE_FILTER_SIZE] ||
        dwarf_lineendsequence(row, &is_past_code) != 0 || is_past_code)
        return false;

    uint64_t key = source_line_key(line_of_row(row));

    return interned_has(&search->await_lines, &key, sizeof key);
}

/* A row can lie just past its function, and a vain look-up reads all of the unit's entries. */
static bool is_padding(const struct image *image, uint64_t address)
{
    return !image_function_containing(image, address) && !image_symbol_containing(image, address);
}

static void search_rows(struct job *job, Dwarf_Lines *rows, size_t count)
{
    struct interned hosts = {0};
    struct extent searched = {0};

    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *row = dwarf_onesrcline(rows, i);
        Dwarf_Addr address;
        Dwarf_Die host;

        if (dwarf_lineaddr(row, &address) != 0 ||
            (address >= searched.start && address < searched.end) ||
            !is_await_line(job->search, row) || is_padding(job->world.image, address) ||
            !dwarf_index_function(job->world.image->dwarf_index, address, &host))
            continue;
        if (add_if_new(&hosts, (const void *)&host.addr, sizeof host.addr))
            search_function(job, &host);

        const struct function *function = image_function_containing(job->world.image, address);

        if (function)
            searched = (struct extent){function->start, function->end};
    }
    interned_free(&hosts);
}

static struct job job_for(const struct search *search, size_t position)
{
    const struct image *image = &search->views[parallel_thread()];

    return (struct job){search, {image, image->machine, {0}}, &search->findings[position], NULL};
}

/* It is called for every coroutine, so that a unit goes to the thread that has its line table. */
static void search_unit(size_t position, void *context)
{
    const struct search *search = context;
    struct job job = job_for(search, position);
    uint64_t address = search->model->coroutines.items[position].resume;
    Dwarf_Die unit;
    Dwarf_Lines *rows;
    size_t count;

    if (!job.findings->is_first_in_unit ||
        !dwarf_index_unit(job.world.image->dwarf_index, address, &unit))
        return;
    count = unit_rows(&unit, &rows);
    job.origins = die_table_new(free);
    search_rows(&job, rows, count);
    htab_delete(job.origins);
    interned_free(&job.world.terms);
}

static void examine_coroutine(size_t position, void *context)
{
    const struct search *search = context;
    const struct coroutine *coroutine = &search->model->coroutines.items[position];
    struct job job = job_for(search, position);
    const struct image *image = job.world.image;
    const struct function *ramp = image_function_containing(image, coroutine->ramp);
    /* Where every call of the ramp was inlined, there is no telling. */
    bool may_be_eager = ramp ? add_calls(&job, coroutine, (struct extent){ramp->start, ramp->end})
                             : coroutine->compiler == COMPILER_CLANG;
    Dwarf_Die body;
    Dwarf_Die unit;

    job.findings->may_have_copies =
        coroutine->compiler != COMPILER_NONE &&
        dwarf_index_function(image->dwarf_index, coroutine->resume, &body) &&
        (may_be_eager || dwarf_hasattr(&body, DW_AT_abstract_origin));
    job.findings->has_named_copies =
        job.findings->may_have_copies && (coroutine->compiler == COMPILER_CLANG ||
                                          coroutine->ramp || die_text(&body, DW_AT_linkage_name));
    if (dwarf_index_unit(image->dwarf_index, coroutine->resume, &unit))
        job.findings->unit = dwarf_dieoffset(&unit);
    interned_free(&job.world.terms);
}

static void add_wanted(struct search *search, const struct coroutine *coroutine)
{
    struct stem stem;

    compiler_of_body(coroutine->symbol, &stem);

    const struct coroutine **named =
        interned_record(&search->stems, stem.text, stem.length, sizeof coroutine);

    if (!*named)
        *named = coroutine;
    VECTOR_FOR_EACH (point, &coroutine->points) {
        uint64_t key = point->line ? point->line
                                   : source_line_key(image_line_at(search->views, point->pc - 1));

        interned_index(&search->await_lines, &key, sizeof key);
        search->may_await[(uint32_t)key % LINE_FILTER_SIZE] |= key != 0;
    }
}

static bool may_find_copies(const struct search *search)
{
    for (size_t i = 0; i < search->model->coroutines.count; i++) {
        if (search->findings[i].has_named_copies)
            return true;
    }
    return false;
}

static void list_wanted(struct search *search)
{
    struct interned units = {0};

    for (size_t i = 0; i < search->model->coroutines.count; i++) {
        struct findings *findings = &search->findings[i];

        if (!findings->may_have_copies)
            continue;
        add_wanted(search, &search->model->coroutines.items[i]);
        findings->is_first_in_unit = add_if_new(&units, &findings->unit, sizeof findings->unit);
    }
    interned_free(&units);
}

/* The line tables of several units can lead to the one copy of an inline function. */
static void take_calls(struct findings *all, struct model *model)
{
    struct interned taken = {0};

    for (struct findings *findings = all; findings < all + model->coroutines.count; findings++) {
        VECTOR_FOR_EACH (call, &findings->calls) {
            if (add_if_new(&taken, call, sizeof *call))
                VECTOR_PUSH(&model->inlined_calls, *call);
        }
        VECTOR_FREE(&findings->calls);
    }
    VECTOR_SORT_BY_KEY(&model->inlined_calls);
    interned_free(&taken);
}

void find_inlined_calls(const struct image *views, struct model *model)
{
    size_t count = model->coroutines.count;
    struct search search = {
        .views = views, .model = model, .findings = XCNEWVEC(struct findings, count)};

    parallel_for(count, examine_coroutine, &search);
    if (may_find_copies(&search)) {
        list_wanted(&search);
        parallel_for(count, search_unit, &search);
    }
    take_calls(search.findings, model);
    free(search.findings);
    interned_free(&search.stems);
    interned_free(&search.await_lines);
}
