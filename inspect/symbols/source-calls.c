/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The line table has the innermost call's line; each DW_TAG_inlined_subroutine has the line from
 * which it was called. Functions that only a compiler's lowering of coroutines made are folded
 * into the coroutine, so that it shows once.
 */
#include "inspect/symbols/source-calls.h"

#include <dwarf.h>
#include <libiberty/libiberty.h>
#include <string.h>

#include "binary/names.h"
#include "support/vector.h"

#define CLANG_AWAIT_WRAPPER ".__await_suspend_wrapper__"
#define GCC_FRAME_PARAMETER "frame_ptr"

/* Bounds the chains of references between DIEs, which a damaged file can close into loops. */
enum {
    MAX_DIE_HOPS = 16
};

typedef VECTOR(Dwarf_Die) die_list;
typedef VECTOR(struct source_call) call_list;

static const char *string_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;

    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value;

    return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) == 0 ? value : 0;
}

static Dwarf_Die declaration_of(Dwarf_Die die)
{
    Dwarf_Attribute attribute;

    for (int hops = 0; hops < MAX_DIE_HOPS; hops++) {
        if (!dwarf_attr(&die, DW_AT_abstract_origin, &attribute) &&
            !dwarf_attr(&die, DW_AT_specification, &attribute))
            break;
        if (!dwarf_formref_die(&attribute, &die))
            break;
    }
    return die;
}

/* DIEs are stored in prefix order, so it is the last child that starts at or before `target`. */
static bool step_toward(Dwarf_Die *scope, Dwarf_Die *target)
{
    Dwarf_Die child;

    if (dwarf_child(scope, &child) != 0)
        return false;
    do
        *scope = child;
    while (dwarf_siblingof(scope, &child) == 0 && child.addr <= target->addr);
    return scope->addr < target->addr;
}

static const char *scope_name(Dwarf_Die *scope, const char *member)
{
    const char *name = dwarf_diename(scope);

    if (name)
        return name;
    if (dwarf_tag(scope) == DW_TAG_namespace)
        return "(anonymous namespace)";
    return strstr(member, "operator()") ? "{lambda}" : "{unnamed type}";
}

/* For a function that has no linkage name, as GCC's static functions and lambdas do not. */
static char *qualified_name(Dwarf_Die *function)
{
    const char *name = dwarf_diename(function);
    Dwarf_Die declaration = declaration_of(*function);
    Dwarf_Die scope;

    if (!name || !dwarf_diecu(&declaration, &scope, NULL, NULL))
        return NULL;

    char *prefix = xstrdup("");

    while (step_toward(&scope, &declaration)) {
        if (dwarf_tag(&scope) != DW_TAG_lexical_block)
            prefix = reconcat(prefix, prefix, scope_name(&scope, name), "::", NULL);
    }
    return reconcat(prefix, prefix, name, NULL);
}

static void name_call(struct source_call *call, Dwarf_Die *function)
{
    if (!call->symbol && function)
        call->symbol = string_attribute(function, DW_AT_linkage_name);
    if (!call->symbol && function)
        call->symbol = string_attribute(function, DW_AT_MIPS_linkage_name);
    if (call->symbol)
        call->function = name_readable(call->symbol);

    /* A new compiler's mangling may be beyond the demangler. */
    bool is_readable = call->function && strncmp(call->function, "_Z", 2) != 0;
    char *qualified = function && !is_readable ? qualified_name(function) : NULL;

    if (qualified) {
        free((char *)call->function);
        call->function = qualified;
    }
}

static char *full_path(Dwarf_Die *line_unit, const char *file)
{
    const char *directory = string_attribute(line_unit, DW_AT_comp_dir);

    if (!file)
        return NULL;
    if (file[0] == '/' || !directory || directory[0] != '/')
        return xstrdup(file);
    return concat(directory, "/", strncmp(file, "./", 2) == 0 ? file + 2 : file, NULL);
}

static struct source_call call_at_line(Dwarf_Die *line_unit, uint64_t address)
{
    Dwarf_Line *row = dwarf_getsrc_die(line_unit, address);
    struct source_call call = {0};

    if (row && dwarf_lineno(row, &call.line) == 0)
        call.file = full_path(line_unit, dwarf_linesrc(row, NULL, NULL));
    return call;
}

static struct source_call call_around(Dwarf_Die *line_unit, Dwarf_Die *inlined)
{
    struct source_call call = {.line = (int)number_attribute(inlined, DW_AT_call_line)};
    Dwarf_Word number = number_attribute(inlined, DW_AT_call_file);
    Dwarf_Files *files;

    if (dwarf_getsrcfiles(line_unit, &files, NULL) == 0)
        call.file = full_path(line_unit, dwarf_filesrc(files, number, NULL, NULL));
    return call;
}

/* Appends the inlined calls under `scope` that hold the address, outermost first. */
static bool find_inlined(Dwarf_Die *scope, uint64_t address, die_list *found)
{
    Dwarf_Die child;

    for (int more = dwarf_child(scope, &child); more == 0; more = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);

        if (tag == DW_TAG_inlined_subroutine && dwarf_haspc(&child, address) > 0) {
            VECTOR_PUSH(found, child);
            find_inlined(&child, address, found);
            return true;
        }
        /* A block need not state its addresses, so each is searched. */
        if (tag == DW_TAG_lexical_block && find_inlined(&child, address, found))
            return true;
    }
    return false;
}

static bool is_gcc_coroutine_body(Dwarf_Die *function)
{
    Dwarf_Die declaration = declaration_of(*function);
    Dwarf_Die child;

    for (int more = dwarf_child(&declaration, &child); more == 0;
         more = dwarf_siblingof(&child, &child)) {
        if (dwarf_tag(&child) == DW_TAG_formal_parameter) {
            const char *name = dwarf_diename(&child);

            return name && strcmp(name, GCC_FRAME_PARAMETER) == 0;
        }
    }
    return false;
}

static bool have_one_name(Dwarf_Die *left, Dwarf_Die *right)
{
    const char *left_name = dwarf_diename(left);
    const char *right_name = dwarf_diename(right);

    /* The ramp of a template has arguments that its body lacks. */
    return left_name && right_name && strncmp(left_name, right_name, strlen(left_name)) == 0;
}

/* `scopes` holds the function, then what is inlined in it. Leaves `call` for the function. */
static void add_inlined_calls(call_list *calls, struct source_call *call, die_list *scopes,
                              Dwarf_Die *line_unit)
{
    for (Dwarf_Die *scope = VECTOR_LAST(scopes); scope > scopes->items; scope--) {
        /* A body inlined in its own ramp: the line stays, and the ramp gives the name. */
        if (is_gcc_coroutine_body(scope) && have_one_name(scope, scope - 1))
            continue;
        call->is_inlined = true;
        name_call(call, scope);
        if (call->symbol && strstr(call->symbol, CLANG_AWAIT_WRAPPER)) {
            free((char *)call->function);
            free((char *)call->file);
        } else {
            VECTOR_PUSH(calls, *call);
        }
        *call = call_around(line_unit, scope);
    }
}

struct source_place source_place_new(struct dwarf_index *index, uint64_t address,
                                     const char *symbol)
{
    call_list calls = {0};
    die_list scopes = {0};
    struct source_call call = {0};
    Dwarf_Die line_unit, function;

    if (index && dwarf_index_unit(index, address, &line_unit)) {
        call = call_at_line(&line_unit, address);
        if (dwarf_index_function(index, address, &function)) {
            VECTOR_PUSH(&scopes, function);
            find_inlined(&function, address, &scopes);
            add_inlined_calls(&calls, &call, &scopes, &line_unit);
        }
    }
    call.symbol = symbol;
    name_call(&call, scopes.items);
    VECTOR_PUSH(&calls, call);
    VECTOR_FREE(&scopes);
    return (struct source_place){calls.count, calls.items};
}

void source_place_free(struct source_place place)
{
    for (size_t i = 0; i < place.count; i++) {
        free((char *)place.calls[i].function);
        free((char *)place.calls[i].file);
    }
    free((struct source_call *)place.calls);
}
