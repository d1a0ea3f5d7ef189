/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Types, and the layouts of classes. Each layout is worked out once. */
#include "binary/types.h"

#include <string.h>

/* These bound the work that a damaged file, or a freak of a type, can cause. */
enum {
    DEEPEST_TYPE = 64,
    MOST_PARTS = 4096,
};

static void free_layout(void *record)
{
    struct layout *layout = record;

    VECTOR_FREE(&layout->bases);
    VECTOR_FREE(&layout->members);
    free(layout);
}

struct types types_new(Dwarf *dwarf)
{
    return (struct types){scopes_new(dwarf), die_table_new(free_layout)};
}

void types_free(struct types *types)
{
    scopes_free(types->scopes);
    htab_delete(types->layouts);
}

struct type type_from(Dwarf_Die *die)
{
    struct type type = {.die = *die};

    for (int depth = 0; depth < DEEPEST_TYPE; depth++) {
        switch (dwarf_tag(&type.die)) {
        case DW_TAG_pointer_type:
        case DW_TAG_reference_type:
        case DW_TAG_rvalue_reference_type:
            type.stars++;
            break;
        case DW_TAG_typedef:
        case DW_TAG_const_type:
        case DW_TAG_volatile_type:
        case DW_TAG_restrict_type:
        case DW_TAG_atomic_type:
            break;
        default:
            if (!dwarf_hasattr(&type.die, DW_AT_signature) ||
                !die_reference(&type.die, DW_AT_signature, &type.die))
                return type;
            continue;
        }
        if (!die_reference(&type.die, DW_AT_type, &type.die))
            break;
    }
    return (struct type){.stars = type.stars};
}

struct type type_of(Dwarf_Die *die)
{
    Dwarf_Die type;

    return die_reference(die, DW_AT_type, &type) ? type_from(&type) : (struct type){0};
}

bool type_is_void(const struct type *type)
{
    return type->stars == 0 && !type->die.addr;
}

bool type_has_tag(const struct type *type, int tag)
{
    Dwarf_Die die = type->die;

    return type->stars == 0 && die.addr && dwarf_tag(&die) == tag;
}

bool type_is_class(const struct type *type)
{
    Dwarf_Die die = type->die;

    return type->stars == 0 && die.addr && die_is_class(&die);
}

bool type_is_instance_of(const struct type *type, const char *template_name)
{
    Dwarf_Die die = type->die;
    const char *name = type_is_class(type) ? dwarf_diename(&die) : NULL;
    size_t length = strlen(template_name);

    return name && strncmp(name, template_name, length) == 0 &&
           (name[length] == '<' || name[length] == '\0');
}

bool type_is_handle(const struct type *type)
{
    return type_is_instance_of(type, "coroutine_handle");
}

const char *type_name(struct types *types, const struct type *type)
{
    Dwarf_Die die = type->die;

    return die.addr ? scopes_name(types->scopes, &die) : "void";
}

/* Compilers leave a class's definition to the unit that has its constructor or its vtable. */
static bool find_definition(struct types *types, Dwarf_Die *die)
{
    Dwarf_Die found;

    if (!dwarf_hasattr(die, DW_AT_declaration))
        return true;
    if (!scopes_find_type(types->scopes, scopes_name(types->scopes, die), &found) ||
        !die_is_class(&found))
        return false;
    *die = found;
    return true;
}

static const struct layout *lay_out(struct types *types, const struct type *type, int depth);

static void absorb(struct layout *layout, const struct layout *part, uint64_t offset, bool is_base)
{
    layout->is_complete &= part->is_complete;
    layout->is_promise |= part->is_promise;
    layout->is_task |= part->is_task;
    if (part == layout || layout->members.count + layout->bases.count > MOST_PARTS)
        return;
    VECTOR_FOR_EACH (member, &part->members) {
        VECTOR_PUSH(&layout->members, *member);
        VECTOR_LAST(&layout->members)->offset += offset;
    }
    VECTOR_FOR_EACH (base, &part->bases) {
        if (is_base)
            VECTOR_PUSH(&layout->bases, (struct base){base->die, base->offset + offset});
    }
}

static bool has_fixed_offset(Dwarf_Die *die, uint64_t *offset)
{
    *offset = 0;
    if (dwarf_hasattr(die, DW_AT_declaration) || dwarf_hasattr(die, DW_AT_external))
        return false;
    return !dwarf_hasattr(die, DW_AT_data_member_location) ||
           die_number(die, DW_AT_data_member_location, offset);
}

static void add_own_part(struct types *types, struct layout *layout, Dwarf_Die *part, int depth)
{
    struct member member = {.name = dwarf_diename(part)};

    if (dwarf_tag(part) != DW_TAG_member) {
        /* clang leaves out a method whose return type is `auto`, so look for several. */
        layout->is_promise |= die_is_named(part, "final_suspend") ||
                              die_is_named(part, "get_return_object") ||
                              die_is_named(part, "unhandled_exception");
        layout->is_task |= die_is_named(part, "promise_type") ||
                           die_is_named(part, "await_resume") ||
                           die_is_named(part, "operator co_await");
    } else if (has_fixed_offset(part, &member.offset)) {
        member.type = type_of(part);
        member.is_bit_field = dwarf_hasattr(part, DW_AT_bit_size);
        if (member.name)
            VECTOR_PUSH(&layout->members, member);
        else
            absorb(layout, lay_out(types, &member.type, depth + 1), member.offset, false);
    }
}

static const struct layout *lay_out(struct types *types, const struct type *type, int depth)
{
    static const struct layout no_class = {.is_complete = true};
    VECTOR(struct base) direct_bases = {0};
    Dwarf_Die die = type->die;
    bool is_new;

    if (!type_is_class(type) || depth > DEEPEST_TYPE)
        return &no_class;

    struct layout *layout = die_table_record(types->layouts, &die, sizeof *layout, &is_new);

    if (!is_new)
        return layout;
    layout->is_complete = find_definition(types, &die);
    VECTOR_PUSH(&layout->bases, (struct base){die, 0});
    DIE_FOR_EACH_CHILD (part, &die) {
        uint64_t offset;

        if (dwarf_tag(&part) != DW_TAG_inheritance)
            add_own_part(types, layout, &part, depth);
        else if (has_fixed_offset(&part, &offset))
            VECTOR_PUSH(&direct_bases, (struct base){type_of(&part).die, offset});
    }
    VECTOR_FOR_EACH (member, &layout->members)
        member->is_in_union |= dwarf_tag(&die) == DW_TAG_union_type;
    VECTOR_FOR_EACH (base, &direct_bases)
        absorb(layout, lay_out(types, &(struct type){.die = base->die}, depth + 1), base->offset,
               true);
    VECTOR_FREE(&direct_bases);
    return layout;
}

const struct layout *type_layout(struct types *types, const struct type *type)
{
    return lay_out(types, type, 0);
}

const struct member *layout_member(const struct layout *layout, const char *name)
{
    VECTOR_FOR_EACH (member, &layout->members) {
        if (strcmp(member->name, name) == 0)
            return member;
    }
    return NULL;
}

const struct base *layout_base(struct types *types, const struct layout *layout, const char *name)
{
    VECTOR_FOR_EACH (base, &layout->bases) {
        if (strcmp(scopes_name(types->scopes, &base->die), name) == 0)
            return base;
    }
    return NULL;
}

struct member_walk {
    struct types *types;
    member_visitor *visit;
    void *context;
    int budget;
};

static void walk_members(struct member_walk *walk, const struct type *type,
                         const struct nested_member *outer)
{
    const struct layout *layout = type_layout(walk->types, type);

    VECTOR_FOR_EACH (member, &layout->members) {
        struct nested_member nested = {member, outer, member->offset + (outer ? outer->offset : 0),
                                       outer ? outer->depth + 1 : 1};

        if (--walk->budget < 0)
            return;
        if (walk->visit(walk->context, &nested) && nested.depth < DEEPEST_MEMBER)
            walk_members(walk, &member->type, &nested);
    }
}

bool type_walk_members(struct types *types, const struct type *type, int limit,
                       member_visitor *visit, void *context)
{
    struct member_walk walk = {types, visit, context, limit};

    walk_members(&walk, type, NULL);
    return walk.budget >= 0;
}

bool type_size(struct types *types, const struct type *type, uint64_t *size)
{
    Dwarf_Die die = type->die;

    if (type->stars) {
        *size = POINTER_SIZE;
        return true;
    }
    return die.addr && (!die_is_class(&die) || find_definition(types, &die)) &&
           dwarf_aggregate_size(&die, size) == 0;
}

bool type_first_argument(struct types *types, const struct type *type, struct type *argument)
{
    Dwarf_Die die = type->die;

    if (!type_is_class(type) || !find_definition(types, &die))
        return false;
    DIE_FOR_EACH_CHILD (child, &die) {
        if (dwarf_tag(&child) == DW_TAG_template_type_parameter) {
            *argument = type_of(&child);
            return true;
        }
    }
    return false;
}

size_t type_pack_size(struct types *types, const struct type *type)
{
    Dwarf_Die die = type->die;
    size_t size = 0;

    if (!type_is_class(type) || !find_definition(types, &die))
        return 0;
    DIE_FOR_EACH_CHILD (child, &die) {
        if (dwarf_tag(&child) == DW_TAG_GNU_template_parameter_pack) {
            DIE_FOR_EACH_CHILD (argument, &child)
                size++;
        }
    }
    return size;
}

/* Exact only above FRAME_HEADER_SIZE, which takes `alignas` or a vector type somewhere within. */
static uint64_t large_alignment(Dwarf_Die *die, int *budget)
{
    int tag = dwarf_tag(die);
    uint64_t alignment = 0;
    uint64_t size = 0;
    Dwarf_Die inner;

    die_number(die, DW_AT_alignment, &alignment);
    if (--*budget < 0 || tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
        (die_number(die, DW_AT_byte_size, &size) && size % (2 * FRAME_HEADER_SIZE) != 0))
        return alignment;
    if (dwarf_hasattr(die, DW_AT_GNU_vector) && dwarf_aggregate_size(die, &size) == 0)
        return size;
    if (die_reference(die, DW_AT_signature, &inner) || die_reference(die, DW_AT_type, &inner)) {
        uint64_t inner_alignment = large_alignment(&inner, budget);

        return inner_alignment > alignment ? inner_alignment : alignment;
    }
    DIE_FOR_EACH_CHILD (part, die) {
        bool is_data = dwarf_tag(&part) == DW_TAG_member || dwarf_tag(&part) == DW_TAG_inheritance;
        uint64_t part_alignment =
            is_data && has_fixed_offset(&part, &size) ? large_alignment(&part, budget) : 0;

        if (part_alignment > alignment)
            alignment = part_alignment;
    }
    return alignment;
}

uint64_t type_promise_offset(struct types *types, const struct type *promise)
{
    Dwarf_Die die = promise->die;
    int budget = MOST_PARTS;
    uint64_t alignment = 0;

    if (type_is_class(promise) && find_definition(types, &die))
        alignment = large_alignment(&die, &budget);
    return alignment > FRAME_HEADER_SIZE ? alignment : FRAME_HEADER_SIZE;
}
