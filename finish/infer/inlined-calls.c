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

enum {
    LINE_FILTER_SIZE = 4096
};

struct search {
    struct world world;
    struct model *model;
    struct interned stems;
    VECTOR(const struct coroutine *) coroutines; /* that may have copies, by their stems' numbers */
    struct interned await_lines;
    bool may_await[LINE_FILTER_SIZE]; /* by number; it spares most rows the look-up */
    struct interned units;
    struct interned hosts;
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
           line_of_row(dwarf_getsrc_die(&unit, address)).number == 0;
}

/* Returns whether the code has any call that may resume a coroutine. */
static bool add_calls(struct search *search, const struct coroutine *coroutine, struct extent code)
{
    struct instruction call;
    bool has_any = false;

    for (uint64_t at = code.start; at < code.end && decode_at(&search->world, at, &call);) {
        at += call.length;
        if (call.control != CONTROL_CALL || !may_resume_coroutine(&search->world, &call))
            continue;
        has_any = true;
        if (!has_lost_its_line(search->world.image, call.address))
            VECTOR_PUSH(&search->model->inlined_calls,
                        (struct coroutine_call){at, coroutine->resume});
    }
    return has_any;
}

/* All of clang's clones have the stem as their name in DWARF. GCC's body has its own. */
static const struct coroutine *coroutine_of_copy(struct search *search, Dwarf_Die *copy)
{
    const char *name = die_text(copy, DW_AT_linkage_name);
    struct stem stem;

    if (!name)
        return NULL;
    if (compiler_of_body(name, &stem) == COMPILER_NONE)
        stem = (struct stem){name, strlen(name)};
    if (!interned_has(&search->stems, stem.text, stem.length))
        return NULL;
    return search->coroutines.items[interned_index(&search->stems, stem.text, stem.length)];
}

static void search_function(struct search *search, const Dwarf_Die *host)
{
    DIE_WALK (walk, host) {
        bool is_copy = dwarf_tag(walk.die) == DW_TAG_inlined_subroutine;
        const struct coroutine *coroutine = is_copy ? coroutine_of_copy(search, walk.die) : NULL;

        for (struct code_cursor at = {0}; coroutine && die_next_code(walk.die, &at);)
            add_calls(search, coroutine, at.code);
        walk.descends = die_is_scope(walk.die);
    }
}

static bool is_new(struct interned *set, const void *pointer)
{
    size_t count = interned_count(set);

    return interned_index(set, (const void *)&pointer, sizeof pointer) == count;
}

/* The key is the line's number, and a hash of the name of its file. */
static uint64_t line_key(const char *file, int number)
{
    return (uint64_t)htab_hash_string(file ? lbasename(file) : "") << 32 | (unsigned)number;
}

static bool is_await_line(const struct search *search, Dwarf_Line *row)
{
    int number;

    if (dwarf_lineno(row, &number) != 0 || !search->may_await[(unsigned)number % LINE_FILTER_SIZE])
        return false;

    uint64_t key = line_key(dwarf_linesrc(row, NULL, NULL), number);

    return interned_has(&search->await_lines, &key, sizeof key);
}

static void search_unit(struct search *search, Dwarf_Die *unit)
{
    Dwarf_Lines *rows;
    size_t count;

    if (!is_new(&search->units, unit->addr) || dwarf_getsrclines(unit, &rows, &count) != 0)
        return;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *row = dwarf_onesrcline(rows, i);
        Dwarf_Addr address;
        Dwarf_Die host;

        if (is_await_line(search, row) && dwarf_lineaddr(row, &address) == 0 &&
            dwarf_index_function(search->world.image->dwarf_index, address, &host) &&
            is_new(&search->hosts, host.addr))
            search_function(search, &host);
    }
}

static void add_await_lines(struct search *search, const struct coroutine *coroutine)
{
    struct function_lines lines;

    if (!function_lines_open(&lines, search->world.image, coroutine->resume))
        return;
    VECTOR_FOR_EACH (point, &coroutine->points) {
        struct source_line line = function_lines_place(&lines, point->pc - 1).line;
        uint64_t key = line_key(line.file, line.number);

        interned_index(&search->await_lines, &key, sizeof key);
        search->may_await[(unsigned)line.number % LINE_FILTER_SIZE] |= line.number != 0;
    }
    function_lines_free(&lines);
}

static void add_coroutine(struct search *search, const struct coroutine *coroutine)
{
    const struct image *image = search->world.image;
    const struct function *ramp = image_function_containing(image, coroutine->ramp);
    /* Where every call of the ramp was inlined, there is no telling. */
    bool may_be_eager = ramp ? add_calls(search, coroutine, (struct extent){ramp->start, ramp->end})
                             : coroutine->compiler == COMPILER_CLANG;
    struct stem stem;
    Dwarf_Die body;

    if (coroutine->compiler == COMPILER_NONE ||
        !dwarf_index_function(image->dwarf_index, coroutine->resume, &body) ||
        !(may_be_eager || dwarf_hasattr(&body, DW_AT_abstract_origin)))
        return;
    compiler_of_body(coroutine->symbol, &stem);
    if (interned_index(&search->stems, stem.text, stem.length) == search->coroutines.count)
        VECTOR_PUSH(&search->coroutines, coroutine);
    add_await_lines(search, coroutine);
}

void find_inlined_calls(const struct image *image, struct model *model)
{
    struct search search = {.world = {image, image->machine, {0}}, .model = model};
    Dwarf_Die unit;

    VECTOR_FOR_EACH (coroutine, &model->coroutines)
        add_coroutine(&search, coroutine);
    VECTOR_FOR_EACH (coroutine, &search.coroutines) {
        if (dwarf_index_unit(image->dwarf_index, (*coroutine)->resume, &unit))
            search_unit(&search, &unit);
    }
    VECTOR_SORT_BY_KEY(&model->inlined_calls);
    VECTOR_FREE(&search.coroutines);
    interned_free(&search.stems);
    interned_free(&search.await_lines);
    interned_free(&search.units);
    interned_free(&search.hosts);
    interned_free(&search.world.terms);
}
