/* SPDX-License-Identifier: GPL-3.0-or-later */
/* One function for each kind of step in a path. */
#include "finish/describe/lvalue.h"

#include <libiberty/libiberty.h>
#include <string.h>

enum {
    MOST_WRAPPED_MEMBERS = 256,
    LONGEST_MEMBER_LIST = 600,
};

static const char *name_of(struct resolver *resolver, const struct lvalue *lvalue)
{
    return type_name(resolver->types, &lvalue->type);
}

static bool append(struct resolver *resolver, struct lvalue *lvalue, uint8_t operation,
                   int32_t offset)
{
    return link_append(&lvalue->link,
                       (struct coro_step){.operation = operation, .offset = offset}) ||
           mismatch(resolver, MISMATCH_WRONG, "the path takes more than %d steps", CORO_MAX_STEPS);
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

bool lvalue_offset(struct resolver *resolver, const struct lvalue *lvalue, uint64_t size,
                   int32_t *offset)
{
    int64_t wide = lvalue->offset;

    if (lvalue->is_loaded ||
        (lvalue->variable && !offset_in_frame(lvalue->variable, wide, size, &wide)))
        return mismatch(resolver, MISMATCH_UNKNOWN,
                        "the debug information does not say where the variable is kept; "
                        "use a member instead, or optimise less");
    *offset = (int32_t)wide;
    return *offset == wide || mismatch(resolver, MISMATCH_WRONG, "the offset is past 2 GiB");
}

static void restart(struct lvalue *lvalue)
{
    *lvalue = (struct lvalue){.link = lvalue->link, .type = lvalue->type};
}

bool lvalue_load(struct resolver *resolver, struct lvalue *lvalue)
{
    int32_t offset = 0;

    if (!lvalue->is_loaded || lvalue->offset != 0) {
        if (!lvalue_offset(resolver, lvalue, POINTER_SIZE, &offset) ||
            !append(resolver, lvalue, CORO_STEP_LOAD, offset))
            return false;
    }
    if (lvalue->cleared_bits &&
        !append(resolver, lvalue, CORO_STEP_MASK, ~(int32_t)lvalue->cleared_bits))
        return false;
    restart(lvalue);
    return true;
}

bool lvalue_take_address(struct resolver *resolver, struct lvalue *lvalue)
{
    int32_t offset = 0;

    if (!lvalue_offset(resolver, lvalue, 1, &offset) ||
        !append(resolver, lvalue, CORO_STEP_ADD, offset))
        return false;
    restart(lvalue);
    return true;
}

struct pointer_search {
    struct type argument; /* of the wrapper's template */
    int count;
    bool is_exact; /* `found` points at the argument */
    struct member found;
};

static bool note_pointer(void *context, const struct nested_member *nested)
{
    struct pointer_search *search = context;
    const struct type *type = &nested->member->type;

    if (search->is_exact || nested->member->is_in_union)
        return false;
    if (!type->stars && !type_is_handle(type))
        return true;
    search->count++;
    search->found = (struct member){.type = *type, .offset = nested->offset};
    search->is_exact = type->stars == search->argument.stars + 1 && type->die.addr &&
                       type->die.addr == search->argument.die.addr;
    return false;
}

/* A wrapper is a template, with a pointer to its first argument or else with just one pointer. */
bool lvalue_unwrap(struct resolver *resolver, struct lvalue *lvalue)
{
    struct pointer_search search = {0};
    const char *name = type_is_class(&lvalue->type) ? dwarf_diename(&lvalue->type.die) : NULL;

    if (!type_first_argument(resolver->types, &lvalue->type, &search.argument) &&
        !(name && strchr(name, '<')))
        return false;

    bool is_whole = type_walk_members(resolver->types, &lvalue->type, MOST_WRAPPED_MEMBERS,
                                      note_pointer, &search);

    if (!search.is_exact && (search.count != 1 || !is_whole))
        return false;
    lvalue->offset += (int64_t)search.found.offset;
    lvalue->type = search.found.type;
    return true;
}

static bool check_complete(struct resolver *resolver, const struct lvalue *lvalue)
{
    return type_layout(resolver->types, &lvalue->type)->is_complete ||
           mismatch(resolver, MISMATCH_UNKNOWN,
                    "the debug information only declares " TYPE_NAME " or a base of it; build "
                    "with -fstandalone-debug (clang) or -femit-class-debug-always (GCC)",
                    name_of(resolver, lvalue));
}

static bool enter_promise(struct resolver *resolver, struct lvalue *lvalue)
{
    struct type promise;

    if (!type_first_argument(resolver->types, &lvalue->type, &promise) || !type_is_class(&promise))
        return mismatch(resolver, MISMATCH_WRONG,
                        TYPE_NAME " does not name its promise type; "
                                  "add .as(std::coroutine_handle<PROMISE>)",
                        name_of(resolver, lvalue));
    if (!lvalue_load(resolver, lvalue))
        return false;
    lvalue->type = promise;
    lvalue->offset = (int64_t)type_promise_offset(resolver->types, &promise);
    return true;
}

bool lvalue_dereference(struct resolver *resolver, struct lvalue *lvalue)
{
    if (!lvalue->type.stars && !type_is_handle(&lvalue->type) && !lvalue_unwrap(resolver, lvalue))
        return check_complete(resolver, lvalue) &&
               mismatch(resolver, MISMATCH_WRONG,
                        TYPE_NAME " is not a pointer; use `.`, or .as(TYPE *)",
                        name_of(resolver, lvalue));
    if (type_is_handle(&lvalue->type))
        return enter_promise(resolver, lvalue);
    lvalue->type.stars--;
    return lvalue_load(resolver, lvalue);
}

static bool report_missing_member(struct resolver *resolver, const struct lvalue *lvalue,
                                  const char *name)
{
    const struct layout *layout = type_layout(resolver->types, &lvalue->type);
    char *list = xstrdup("");

    VECTOR_FOR_EACH (member, &layout->members) {
        bool is_cut = strlen(list) > LONGEST_MEMBER_LIST;

        list = reconcat(list, list, *list ? ", " : "", is_cut ? "..." : member->name, NULL);
        if (is_cut)
            break;
    }
    mismatch(resolver, MISMATCH_WRONG, "%s " TYPE_NAME " has no member `%s`; it has: %s",
             layout->is_promise ? "promise type" : "type", name_of(resolver, lvalue), name,
             *list ? list : "none");
    free(list);
    return false;
}

static const struct member *find_member_or_capture(const struct layout *layout, const char *name)
{
    const struct member *member = layout_member(layout, name);

    if (member)
        return member;

    char *capture = concat(GCC_CAPTURE_PREFIX, name, NULL);

    member = layout_member(layout, capture);
    free(capture);
    return member;
}

bool lvalue_enter_member(struct resolver *resolver, struct lvalue *lvalue, const char *name)
{
    /* References look like pointers here, so `.` follows one. */
    if (lvalue->type.stars == 1 && !lvalue_dereference(resolver, lvalue))
        return false;

    const struct member *member =
        find_member_or_capture(type_layout(resolver->types, &lvalue->type), name);

    if (type_is_void(&lvalue->type))
        return mismatch(resolver, MISMATCH_WRONG,
                        "what comes before `%s` has no type; add .as(TYPE)", name);
    if (!member)
        return check_complete(resolver, lvalue) && report_missing_member(resolver, lvalue, name);
    if (member->is_bit_field)
        return mismatch(resolver, MISMATCH_WRONG, "`%s` is a bit-field, which a path cannot read",
                        name);
    lvalue->offset += (int64_t)member->offset;
    lvalue->type = member->type;
    return true;
}

static bool enter_element(struct resolver *resolver, struct lvalue *lvalue, uint32_t index)
{
    uint64_t size = 0;

    if (type_has_tag(&lvalue->type, DW_TAG_array_type))
        lvalue->type = type_of(&lvalue->type.die);
    else if (!lvalue_dereference(resolver, lvalue))
        return false;
    if (index > 0 && !type_size(resolver->types, &lvalue->type, &size))
        return mismatch(resolver, MISMATCH_WRONG,
                        TYPE_NAME " has no known size, so only [0] is allowed",
                        name_of(resolver, lvalue));
    lvalue->offset += (int64_t)(index * size);
    return true;
}

static bool cast(struct resolver *resolver, struct lvalue *lvalue, const struct path_step *step)
{
    Dwarf_Die die;

    if (strcmp(step->name, "void") == 0)
        lvalue->type = (struct type){0};
    else if (scopes_find_type(resolver->types->scopes, step->name, &die))
        lvalue->type = type_from(&die);
    else
        return mismatch(resolver, MISMATCH_UNKNOWN,
                        "the debug information defines no type `%s`; check the name, and build "
                        "with -g",
                        step->name);
    lvalue->type.stars += step->number;
    return true;
}

/* This names a type that depends on a template's arguments. */
static bool cast_to_result(struct resolver *resolver, const struct type *self, const char *method,
                           struct lvalue *lvalue)
{
    VECTOR_FOR_EACH (base, &type_layout(resolver->types, self)->bases) {
        DIE_FOR_EACH_CHILD (part, &base->die) {
            if (dwarf_tag(&part) == DW_TAG_subprogram && die_is_named(&part, method)) {
                lvalue->type = (struct type){.die = type_of(&part).die};
                return true;
            }
        }
    }
    return mismatch(resolver, MISMATCH_WRONG, "type " TYPE_NAME " has no method `%s`",
                    type_name(resolver->types, self), method);
}

static bool take_step(struct resolver *resolver, const struct path_scope *scope,
                      struct lvalue *lvalue, const struct path_step *step)
{
    switch (step->kind) {
    case PATH_NAME:
        return lvalue_enter_member(resolver, lvalue, step->name);
    case PATH_DEREFERENCE:
        return lvalue_dereference(resolver, lvalue);
    case PATH_INDEX:
        return enter_element(resolver, lvalue, step->number);
    case PATH_CAST:
        return cast(resolver, lvalue, step);
    case PATH_CAST_TO_RESULT:
        return cast_to_result(resolver, &scope->self.type, step->name, lvalue);
    case PATH_CLEAR_BITS:
        lvalue->cleared_bits |= step->number;
        return true;
    case PATH_PTHREAD_KEY:
        break;
    }
    return mismatch(resolver, MISMATCH_WRONG,
                    "only an anchor's first path can start at a pthread key");
}

bool lvalue_of_path(struct resolver *resolver, const struct path_scope *scope,
                    const struct path *path, struct lvalue *lvalue)
{
    const struct path_step *steps = path->steps.items;

    *lvalue = scope->self;
    if (!(scope->look_up ? scope->look_up(resolver, scope, steps, lvalue)
                         : take_step(resolver, scope, lvalue, steps)))
        return false;
    for (size_t i = 1; i < path->steps.count; i++) {
        if (!take_step(resolver, scope, lvalue, &steps[i]))
            return false;
    }
    return true;
}
