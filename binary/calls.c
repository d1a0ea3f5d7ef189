/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The line table has the innermost call's line; each DW_TAG_inlined_subroutine has the line from
 * which it was called. Functions that only a compiler's lowering of coroutines made are folded
 * into the coroutine, so that it shows once.
 */
#include "binary/calls.h"

#include <libiberty/libiberty.h>

#include "binary/lines.h"
#include "binary/lowering.h"
#include "binary/names.h"
#include "binary/variables.h"
#include "support/text.h"

struct lookup {
    struct scopes *scopes;
    Dwarf_Die unit;
    struct source_line line; /* that the next call is at */
    VECTOR(struct source_call) calls;
};

/* For a function that has no linkage name, as GCC's static functions and lambdas do not. */
static char *qualified_name(struct scopes *scopes, Dwarf_Die *function)
{
    const char *stand_in =
        strstr(dwarf_diename(function), "operator()") ? "{lambda}" : "{unnamed type}";
    char *name = xstrdup(scopes_name(scopes, function));

    for (char *unnamed; (unnamed = strstr(name, UNNAMED_SCOPE));) {
        *unnamed = '\0';
        name = reconcat(name, name, stand_in, unnamed + strlen(UNNAMED_SCOPE), NULL);
    }
    return name;
}

static char *full_path(Dwarf_Die *unit, const char *file)
{
    const char *directory = die_text(unit, DW_AT_comp_dir);

    if (file[0] == '/' || !directory || directory[0] != '/')
        return xstrdup(file);
    return concat(directory, "/", starts_with(file, "./") ? file + 2 : file, NULL);
}

static const char *linkage_name(Dwarf_Die *function)
{
    const char *name = die_text(function, DW_AT_linkage_name);

    return name ? name : die_text(function, DW_AT_MIPS_linkage_name);
}

/* `function` and `symbol` may each be NULL. */
static void add_call(struct lookup *lookup, Dwarf_Die *function, const char *symbol)
{
    char *name = symbol ? name_readable(symbol) : NULL;
    char *file = lookup->line.file ? full_path(&lookup->unit, lookup->line.file) : NULL;

    /* A new compiler's mangling may be beyond the demangler. */
    if ((!name || starts_with(name, "_Z")) && function && dwarf_diename(function)) {
        free(name);
        name = qualified_name(lookup->scopes, function);
    }
    VECTOR_PUSH(&lookup->calls, (struct source_call){name, symbol, file, lookup->line.number});
}

/* The ramp of a template has arguments that the body lacks. */
bool is_body_in_ramp(Dwarf_Die *call, Dwarf_Die *caller)
{
    const char *name = dwarf_diename(call);
    const char *caller_name = dwarf_diename(caller);
    Dwarf_Die frame;

    return name && caller_name && starts_with(caller_name, name) &&
           variable_find(call, gcc_variables.frame, &frame);
}

static bool find_inlined(const Dwarf_Die *caller, uint64_t address, Dwarf_Die *call)
{
    DIE_WALK (walk, caller) {
        *call = *walk.die;
        if (dwarf_tag(call) == DW_TAG_inlined_subroutine && dwarf_haspc(call, address) > 0)
            return true;
        /* A block need not state its addresses, so each is searched. */
        walk.descends = dwarf_tag(call) == DW_TAG_lexical_block;
    }
    return false;
}

static void add_inlined_calls(struct lookup *lookup, const Dwarf_Die *function, uint64_t address)
{
    VECTOR(Dwarf_Die) nest = {0};
    Dwarf_Die inner = *function;

    do
        VECTOR_PUSH(&nest, inner);
    while (find_inlined(VECTOR_LAST(&nest), address, &inner));
    for (Dwarf_Die *call = VECTOR_LAST(&nest); call > nest.items; call--) {
        const char *symbol = linkage_name(call);

        if (is_body_in_ramp(call, call - 1))
            continue;
        if (!symbol || !is_await_wrapper_name(symbol))
            add_call(lookup, call, symbol);
        lookup->line = line_of_call(&lookup->unit, call);
    }
    VECTOR_FREE(&nest);
}

struct source_calls image_calls_at(const struct image *image, struct scopes *scopes,
                                   uint64_t address)
{
    const struct symbol *symbol = image_symbol_containing(image, address);
    struct lookup lookup = {.scopes = scopes};
    Dwarf_Die function;

    if (dwarf_index_unit(image->dwarf_index, address, &lookup.unit))
        lookup.line = unit_line_at(&lookup.unit, address);
    if (dwarf_index_function(image->dwarf_index, address, &function)) {
        add_inlined_calls(&lookup, &function, address);
        add_call(&lookup, &function, symbol ? symbol->name : linkage_name(&function));
    } else {
        add_call(&lookup, NULL, symbol ? symbol->name : NULL);
    }
    return (struct source_calls){lookup.calls.count, lookup.calls.items};
}

void source_calls_free(struct source_calls calls)
{
    for (size_t i = 0; i < calls.count; i++) {
        free((char *)calls.items[i].function);
        free((char *)calls.items[i].file);
    }
    free((struct source_call *)calls.items);
}
