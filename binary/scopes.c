/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * An entry does not point at its parent, and libdw's search for one reads the whole unit each
 * time. But entries lie in prefix order, so the parent is found by descending from the unit's top
 * through the child that spans the entry's address. Each scope on the way lists its children once.
 */
#include "binary/scopes.h"

#include <libiberty/libiberty.h>
#include <string.h>

#include "support/interned.h"

#define ANONYMOUS_NAMESPACE "(anonymous namespace)"

/* Bounds recursion, which a damaged file could make endless. */
enum {
    DEEPEST_SCOPE = 64
};

struct subtree {
    uint64_t start;
    uint64_t end;
    Dwarf_Die die;
};

struct scope {
    Dwarf_Die die;
    char *name; /* or NULL until asked for */
    bool is_listed;
    VECTOR(struct subtree) subtrees;
};

struct scopes {
    Dwarf *dwarf;
    htab_t by_die;
    bool is_indexed;
    struct interned by_name; /* a die_list for each unqualified name */
};

static void free_scope(void *record)
{
    struct scope *scope = record;

    free(scope->name);
    VECTOR_FREE(&scope->subtrees);
    free(scope);
}

static void clear_namesakes(void *record)
{
    VECTOR_FREE(&((struct die_list *)record)->dies);
}

struct scopes *scopes_new(Dwarf *dwarf)
{
    struct scopes *scopes = XCNEW(struct scopes);

    scopes->dwarf = dwarf;
    scopes->by_name.clear_record = clear_namesakes;
    scopes->by_die = die_table_new(free_scope);
    return scopes;
}

void scopes_free(struct scopes *scopes)
{
    htab_delete(scopes->by_die);
    interned_free(&scopes->by_name);
    free(scopes);
}

static struct scope *scope_of(struct scopes *scopes, const Dwarf_Die *die)
{
    bool is_new;

    return die_table_record(scopes->by_die, die, sizeof(struct scope), &is_new);
}

static void list_subtrees(struct scope *scope)
{
    bool is_open = false;

    DIE_FOR_EACH_CHILD (child, &scope->die) {
        if (is_open)
            VECTOR_LAST(&scope->subtrees)->end = (uintptr_t)child.addr;
        is_open = dwarf_haschildren(&child) > 0;
        if (is_open)
            VECTOR_PUSH(&scope->subtrees,
                        (struct subtree){(uintptr_t)child.addr, UINT64_MAX, child});
    }
    scope->is_listed = true;
}

/* The nearest enclosing entry that has a place in a qualified name. */
static bool find_parent(struct scopes *scopes, Dwarf_Die *die, Dwarf_Die *parent)
{
    uint64_t address = (uintptr_t)die->addr;
    Dwarf_Die outer;
    bool found = false;

    if (!dwarf_diecu(die, &outer, NULL, NULL))
        return false;
    for (;;) {
        struct scope *scope = scope_of(scopes, &outer);

        if (!scope->is_listed)
            list_subtrees(scope);

        const struct subtree *subtree = VECTOR_FLOOR(&scope->subtrees, address);

        if (!subtree || subtree->start == address || subtree->end <= address)
            return found;
        outer = subtree->die;
        if (dwarf_tag(&outer) != DW_TAG_lexical_block) {
            *parent = outer;
            found = true;
        }
    }
}

/* A definition may stand apart from its declaration, and a type unit's stub may have no name. */
static bool is_declared_elsewhere(Dwarf_Die *die, Dwarf_Die *declaration)
{
    Dwarf_Attribute link;

    return (dwarf_attr(die, DW_AT_specification, &link) ||
            dwarf_attr(die, DW_AT_abstract_origin, &link) ||
            (!dwarf_diename(die) && dwarf_attr(die, DW_AT_signature, &link))) &&
           dwarf_formref_die(&link, declaration);
}

static const char *qualified_name(struct scopes *scopes, Dwarf_Die *die, int depth)
{
    struct scope *scope = scope_of(scopes, die);
    Dwarf_Die other;
    char *name;

    if (scope->name)
        return scope->name;

    const char *own = dwarf_diename(die);

    if (!own)
        own = dwarf_tag(die) == DW_TAG_namespace ? ANONYMOUS_NAMESPACE : UNNAMED_SCOPE;
    if (depth < DEEPEST_SCOPE && is_declared_elsewhere(die, &other))
        name = xstrdup(qualified_name(scopes, &other, depth + 1));
    else if (depth < DEEPEST_SCOPE && find_parent(scopes, die, &other))
        name = concat(qualified_name(scopes, &other, depth + 1), "::", own, NULL);
    else
        name = xstrdup(own);
    free(scope->name); /* set meanwhile only if the entries form a cycle */
    scope->name = name;
    return name;
}

const char *scopes_name(struct scopes *scopes, Dwarf_Die *die)
{
    return qualified_name(scopes, die, 0);
}

static void index_entry(struct scopes *scopes, Dwarf_Die *die)
{
    const char *name = dwarf_diename(die);

    if (name) {
        struct die_list *namesakes =
            interned_record(&scopes->by_name, name, strlen(name), sizeof *namesakes);

        VECTOR_PUSH(&namesakes->dies, *die);
    }
}

static void index_scope(struct scopes *scopes, Dwarf_Die *scope, int depth)
{
    DIE_FOR_EACH_CHILD (child, scope) {
        int tag = dwarf_tag(&child);
        bool is_class = die_is_class(&child);

        /* The typedefs of classes are most of the entries, and are of no use here. */
        if (tag == DW_TAG_variable || tag == DW_TAG_base_type ||
            (tag == DW_TAG_typedef && !die_is_class(scope)) ||
            (is_class && !dwarf_hasattr(&child, DW_AT_declaration)))
            index_entry(scopes, &child);
        if ((is_class || tag == DW_TAG_namespace) && depth < DEEPEST_SCOPE)
            index_scope(scopes, &child, depth + 1);
    }
}

static const char *unqualified(const char *name)
{
    const char *last = name;
    int depth = 0;

    for (const char *at = name; *at; at++) {
        depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
        if (depth == 0 && at[0] == ':' && at[1] == ':')
            last = at + 2;
    }
    return last;
}

bool scopes_spells(const char *typed, const char *name)
{
    static const char hidden[] = ANONYMOUS_NAMESPACE "::";

    for (;; typed++, name++) {
        while (strncmp(name, hidden, strlen(hidden)) == 0)
            name += strlen(hidden);
        if (*typed != *name || *typed == '\0')
            return *typed == *name;
    }
}

static bool find_entry(struct scopes *scopes, const char *name, bool is_variable, Dwarf_Die *found)
{
    if (!scopes->is_indexed) {
        struct die_list units = die_list_units(scopes->dwarf);

        VECTOR_FOR_EACH (unit, &units.dies)
            index_scope(scopes, unit, 0);
        VECTOR_FREE(&units.dies);
        scopes->is_indexed = true;
    }

    const char *key = unqualified(name);
    struct die_list *namesakes = interned_find_record(&scopes->by_name, key, strlen(key));

    if (!namesakes)
        return false;
    VECTOR_FOR_EACH (die, &namesakes->dies) {
        if ((dwarf_tag(die) == DW_TAG_variable) != is_variable)
            continue;

        const char *candidate = scopes_name(scopes, die);

        if (is_variable ? scopes_spells(name, candidate) : strcmp(name, candidate) == 0) {
            *found = *die;
            return true;
        }
    }
    return false;
}

bool scopes_find_type(struct scopes *scopes, const char *name, Dwarf_Die *type)
{
    return find_entry(scopes, name, false, type);
}

bool scopes_find_variable(struct scopes *scopes, const char *name, Dwarf_Die *variable)
{
    return find_entry(scopes, name, true, variable);
}
