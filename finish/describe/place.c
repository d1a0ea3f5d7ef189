/* SPDX-License-Identifier: GPL-3.0-or-later */
/* One function for each kind of step in a path. */
#include "finish/describe/place.h"

#include <libiberty/libiberty.h>
#include <string.h>

enum {
    DEEPEST_WRAPPER = 8,
    MOST_WRAPPED_MEMBERS = 256,
    LONGEST_MEMBER_LIST = 600,
};

static const char *name_of(struct resolver *resolver, const struct place *place)
{
    return type_name(resolver->types, &place->type);
}

static bool append(struct resolver *resolver, struct place *place, uint8_t operation,
                   int32_t offset)
{
    return link_append(&place->link,
                       (struct coro_step){.operation = operation, .offset = offset}) ||
           misfit(resolver, MISFIT_WRONG, "the path takes more than %d steps", CORO_MAX_STEPS);
}

static bool offset_in_frame(const struct frame_variable *variable, uint64_t start, uint64_t size,
                            int64_t *offset)
{
    VECTOR_FOR_EACH (slot, &variable->slots) {
        if (start >= slot->start && start - slot->start + size <= slot->size) {
            *offset = (int64_t)(slot->frame_offset + start - slot->start);
            return true;
        }
    }
    return false;
}

bool place_offset(struct resolver *resolver, const struct place *place, uint64_t size,
                  int32_t *offset)
{
    int64_t wide = place->offset;

    if (place->is_loaded ||
        (place->variable && !offset_in_frame(place->variable, wide, size, &wide)))
        return misfit(resolver, MISFIT_UNKNOWN,
                      "the debug information does not say where the variable is kept; "
                      "use a member instead, or optimise less");
    *offset = (int32_t)wide;
    return *offset == wide || misfit(resolver, MISFIT_WRONG, "the offset is past 2 GiB");
}

static void restart(struct place *place)
{
    *place = (struct place){.link = place->link, .type = place->type};
}

bool place_load(struct resolver *resolver, struct place *place)
{
    int32_t offset = 0;

    if (!place->is_loaded || place->offset != 0) {
        if (!place_offset(resolver, place, POINTER_SIZE, &offset) ||
            !append(resolver, place, CORO_STEP_LOAD, offset))
            return false;
    }
    if (place->cleared_bits &&
        !append(resolver, place, CORO_STEP_MASK, ~(int32_t)place->cleared_bits))
        return false;
    restart(place);
    return true;
}

bool place_take_address(struct resolver *resolver, struct place *place)
{
    int32_t offset = 0;

    if (!place_offset(resolver, place, 1, &offset) ||
        !append(resolver, place, CORO_STEP_ADD, offset))
        return false;
    restart(place);
    return true;
}

struct pointer_search {
    struct types *types;
    struct type argument; /* of the wrapper's template */
    int budget;
    int count;
    bool is_exact; /* `found` points at the argument */
    struct member found;
};

static void search_pointers(struct pointer_search *search, const struct type *type, uint64_t offset,
                            int depth)
{
    const struct layout *layout = type_layout(search->types, type);

    VECTOR_FOR_EACH (member, &layout->members) {
        if (search->is_exact || member->is_in_union || --search->budget < 0)
            continue;
        if (member->type.stars || type_is_handle(&member->type)) {
            search->count++;
            search->found = *member;
            search->found.offset += offset;
            search->is_exact = member->type.stars == search->argument.stars + 1 &&
                               member->type.die.addr &&
                               member->type.die.addr == search->argument.die.addr;
        } else if (depth < DEEPEST_WRAPPER) {
            search_pointers(search, &member->type, offset + member->offset, depth + 1);
        }
    }
}

/* A wrapper is a template, with a pointer to its first argument or else with just one pointer. */
bool place_unwrap(struct resolver *resolver, struct place *place)
{
    struct pointer_search search = {.types = resolver->types, .budget = MOST_WRAPPED_MEMBERS};
    const char *name = type_is_class(&place->type) ? dwarf_diename(&place->type.die) : NULL;

    if (!type_first_argument(resolver->types, &place->type, &search.argument) &&
        !(name && strchr(name, '<')))
        return false;
    search_pointers(&search, &place->type, 0, 0);
    if (!search.is_exact && (search.count != 1 || search.budget < 0))
        return false;
    place->offset += (int64_t)search.found.offset;
    place->type = search.found.type;
    return true;
}

static bool check_complete(struct resolver *resolver, const struct place *place)
{
    return type_layout(resolver->types, &place->type)->is_complete ||
           misfit(resolver, MISFIT_UNKNOWN,
                  "the debug information only declares " TYPE_NAME " or a base of it; build "
                  "with -fstandalone-debug (clang) or -femit-class-debug-always (GCC)",
                  name_of(resolver, place));
}

static bool enter_promise(struct resolver *resolver, struct place *place)
{
    struct type promise;

    if (!type_first_argument(resolver->types, &place->type, &promise) || !type_is_class(&promise))
        return misfit(resolver, MISFIT_WRONG,
                      TYPE_NAME " does not name its promise type; "
                                "add .as(std::coroutine_handle<PROMISE>)",
                      name_of(resolver, place));
    if (!place_load(resolver, place))
        return false;
    place->type = promise;
    place->offset = (int64_t)type_promise_offset(resolver->types, &promise);
    return true;
}

bool place_dereference(struct resolver *resolver, struct place *place)
{
    if (!place->type.stars && !type_is_handle(&place->type) && !place_unwrap(resolver, place))
        return check_complete(resolver, place) &&
               misfit(resolver, MISFIT_WRONG,
                      TYPE_NAME " is not a pointer; use `.`, or .as(TYPE *)",
                      name_of(resolver, place));
    if (type_is_handle(&place->type))
        return enter_promise(resolver, place);
    place->type.stars--;
    return place_load(resolver, place);
}

static bool report_missing_member(struct resolver *resolver, const struct place *place,
                                  const char *name)
{
    const struct layout *layout = type_layout(resolver->types, &place->type);
    char *list = xstrdup("");

    VECTOR_FOR_EACH (member, &layout->members) {
        bool is_cut = strlen(list) > LONGEST_MEMBER_LIST;

        list = reconcat(list, list, *list ? ", " : "", is_cut ? "..." : member->name, NULL);
        if (is_cut)
            break;
    }
    misfit(resolver, MISFIT_WRONG, "%s " TYPE_NAME " has no member `%s`; it has: %s",
           layout->is_promise ? "promise type" : "type", name_of(resolver, place), name,
           *list ? list : "none");
    free(list);
    return false;
}

bool place_enter_member(struct resolver *resolver, struct place *place, const char *name)
{
    /* References look like pointers here, so `.` follows one. */
    if (place->type.stars == 1 && !place_dereference(resolver, place))
        return false;

    const struct member *member = layout_member(type_layout(resolver->types, &place->type), name);

    if (type_is_void(&place->type))
        return misfit(resolver, MISFIT_WRONG, "what comes before `%s` has no type; add .as(TYPE)",
                      name);
    if (!member)
        return check_complete(resolver, place) && report_missing_member(resolver, place, name);
    if (member->is_bit_field)
        return misfit(resolver, MISFIT_WRONG, "`%s` is a bit-field, which a path cannot read",
                      name);
    place->offset += (int64_t)member->offset;
    place->type = member->type;
    return true;
}

static bool enter_element(struct resolver *resolver, struct place *place, uint32_t index)
{
    uint64_t size = 0;

    if (type_has_tag(&place->type, DW_TAG_array_type))
        place->type = type_of(&place->type.die);
    else if (!place_dereference(resolver, place))
        return false;
    if (index > 0 && !type_size(resolver->types, &place->type, &size))
        return misfit(resolver, MISFIT_WRONG,
                      TYPE_NAME " has no known size, so only [0] is allowed",
                      name_of(resolver, place));
    place->offset += (int64_t)(index * size);
    return true;
}

static bool cast(struct resolver *resolver, struct place *place, const struct path_step *step)
{
    Dwarf_Die die;

    if (strcmp(step->name, "void") == 0)
        place->type = (struct type){0};
    else if (scopes_find_type(resolver->types->scopes, step->name, &die))
        place->type = type_from(&die);
    else
        return misfit(resolver, MISFIT_UNKNOWN,
                      "the debug information defines no type `%s`; check the name, and build "
                      "with -g",
                      step->name);
    place->type.stars += step->number;
    return true;
}

static bool take_step(struct resolver *resolver, struct place *place, const struct path_step *step)
{
    switch (step->kind) {
    case PATH_NAME:
        return place_enter_member(resolver, place, step->name);
    case PATH_DEREFERENCE:
        return place_dereference(resolver, place);
    case PATH_INDEX:
        return enter_element(resolver, place, step->number);
    case PATH_CAST:
        return cast(resolver, place, step);
    case PATH_CLEAR_BITS:
        place->cleared_bits |= step->number;
        return true;
    case PATH_PTHREAD_KEY:
        break;
    }
    return misfit(resolver, MISFIT_WRONG, "only an anchor's first path can start at a pthread key");
}

bool place_of_path(struct resolver *resolver, const struct path_scope *scope,
                   const struct path *path, struct place *place)
{
    const struct path_step *steps = path->steps.items;

    *place = scope->self;
    if (!(scope->look_up ? scope->look_up(resolver, scope, steps, place)
                         : take_step(resolver, place, steps)))
        return false;
    for (size_t i = 1; i < path->steps.count; i++) {
        if (!take_step(resolver, place, &steps[i]))
            return false;
    }
    return true;
}
