/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A co_await makes calls that the language names, such as await_suspend, and their parameters give
 * the type of what is awaited. The operation is the call on that line which returns this type.
 */
#include "inspect/symbols/awaited.h"

#include <libiberty/libiberty.h>

#include "binary/clones.h"
#include "binary/frame-layout.h"
#include "binary/lines.h"
#include "binary/names.h"
#include "inspect/symbols/own-calls.h"
#include "support/text.h"

enum {
    LONGEST_EXPRESSION_LINES = 12
};

/* In the order in which the operand passes through them. The first takes it after `this`. */
static const char *const await_steps[] = {
    "await_transform", "operator co_await", "await_suspend", "await_ready", "await_resume",
};

struct await_site {
    struct types *types;
    struct frame_layout frame;
    own_call_list calls;
    int opening_line; /* of the brace; the name may be on an earlier one */
    int line;
    VECTOR(struct type) awaited; /* by await_steps */
    own_call_list makers;        /* the calls that return one of those */
};

/* The name of a template's instance has its arguments. */
static bool is_called(Dwarf_Die *function, const char *name)
{
    const char *own = dwarf_diename(function);

    return own && starts_with(own, name) && strchr("< ", own[strlen(name)]);
}

static bool is_await_step(Dwarf_Die *function)
{
    for (size_t i = 0; i < ARRAY_SIZE(await_steps); i++) {
        if (is_called(function, await_steps[i]))
            return true;
    }
    return false;
}

/* Whether `type` is that class or derives from it, or is a reference to such. */
static bool is_kind_of(struct types *types, struct type type, struct type base)
{
    type.stars = 0;
    return base.die.addr && layout_base(types, type_layout(types, &type), type_name(types, &base));
}

/* What a method of the promise returns; void if it is not described. */
static struct type promise_result(const struct await_site *site, const char *method)
{
    VECTOR_FOR_EACH (base, &type_layout(site->types, &site->frame.promise)->bases) {
        DIE_FOR_EACH_CHILD (member, &base->die) {
            if (is_called(&member, method))
                return type_of(&member);
        }
    }
    return (struct type){0};
}

static struct type operand_of(Dwarf_Die *step)
{
    struct type operand = {0};

    DIE_FOR_EACH_CHILD (parameter, step) {
        if (dwarf_tag(&parameter) != DW_TAG_formal_parameter)
            continue;
        /* A static one has no `this`, and its handle is not what is awaited. */
        if (is_called(step, "await_suspend") &&
            !dwarf_hasattr_integrate(&parameter, DW_AT_artificial))
            break;
        operand.die = type_of(&parameter).die;
        if (!is_called(step, await_steps[0]))
            break;
    }
    return operand;
}

/* In a coroutine of one line, the suspensions before and after the body have that line too. */
static bool is_implicit(const struct await_site *site, struct type operand)
{
    return site->line <= site->opening_line &&
           (is_kind_of(site->types, promise_result(site, "final_suspend"), operand) ||
            is_kind_of(site->types, promise_result(site, AWAITS_START), operand));
}

static void list_awaited_types(struct await_site *site)
{
    for (size_t i = 0; i < ARRAY_SIZE(await_steps); i++) {
        VECTOR_FOR_EACH (call, &site->calls) {
            if (call->line != site->line || !is_called(&call->callee, await_steps[i]))
                continue;

            struct type operand = operand_of(&call->callee);

            if (operand.die.addr && !is_implicit(site, operand))
                VECTOR_PUSH(&site->awaited, operand);
        }
    }
}

static bool is_awaited(const struct await_site *site, struct type type)
{
    VECTOR_FOR_EACH (awaited, &site->awaited) {
        if (is_kind_of(site->types, type, *awaited))
            return true;
    }
    /* The optimiser has left nothing of the steps. */
    return site->awaited.count == 0 && type_layout(site->types, &type)->is_task;
}

/* These return what can be awaited, but are not what the program asks for. */
static bool is_plumbing(Dwarf_Die *function)
{
    return is_await_step(function) || is_called(function, "move") ||
           is_called(function, "forward") || is_called(function, "get_return_object") ||
           is_called(function, AWAITS_START) || is_called(function, "final_suspend");
}

static void add_if_maker(struct await_site *site, struct own_call *call)
{
    if (!is_plumbing(&call->callee) && is_awaited(site, type_of(&call->callee)))
        VECTOR_PUSH(&site->makers, *call);
}

static void list_makers(struct await_site *site, int line)
{
    VECTOR_FOR_EACH (call, &site->calls) {
        if (call->line == line)
            add_if_maker(site, call);
    }
}

static bool may_await_variable(struct await_site *site)
{
    DIE_WALK (walk, &site->frame.function) {
        const char *name = dwarf_diename(walk.die);

        walk.descends = dwarf_tag(walk.die) == DW_TAG_lexical_block;
        if (die_is_variable(walk.die) && name && variable_role(name) == VARIABLE_USERS &&
            is_awaited(site, type_of(walk.die)))
            return true;
    }
    return false;
}

static bool holds_only_temporaries(Dwarf_Die *block)
{
    bool has_one = false;

    DIE_FOR_EACH_CHILD (child, block) {
        const char *name = die_is_variable(&child) ? dwarf_diename(&child) : NULL;

        if (name && variable_role(name) != VARIABLE_COMPILERS)
            return false;
        has_one |= name != NULL;
    }
    return has_one;
}

/* GCC puts a statement that awaits a temporary in a block, and may give its calls any line. */
static void list_makers_in_block(struct await_site *site)
{
    VECTOR_FOR_EACH (step, &site->calls) {
        if (step->line != site->line || !is_called(&step->callee, "await_suspend") ||
            (!holds_only_temporaries(&step->block) && may_await_variable(site)))
            continue;
        VECTOR_FOR_EACH (call, &site->calls) {
            if (call->block.addr == step->block.addr)
                add_if_maker(site, call);
        }
    }
}

static bool has_await(const struct await_site *site, int line)
{
    VECTOR_FOR_EACH (call, &site->calls) {
        if (call->line == line && is_called(&call->callee, "await_suspend"))
            return true;
    }
    return false;
}

/* clang gives a co_await the line of its keyword. */
static void list_makers_on_later_lines(struct await_site *site)
{
    if (site->awaited.count == 0 || may_await_variable(site))
        return;
    for (int i = 1; i < LONGEST_EXPRESSION_LINES && site->makers.count == 0; i++) {
        if (has_await(site, site->line + i))
            break;
        list_makers(site, site->line + i);
    }
}

static char *short_name(struct types *types, Dwarf_Die *die)
{
    return name_without_arguments(scopes_name(types->scopes, die));
}

static bool takes(struct types *types, Dwarf_Die *function, struct type argument)
{
    DIE_WALK (walk, function) {
        walk.descends = dwarf_tag(walk.die) == DW_TAG_GNU_formal_parameter_pack;
        if (dwarf_tag(walk.die) == DW_TAG_formal_parameter &&
            is_kind_of(types, argument, type_of(walk.die)))
            return true;
    }
    return false;
}

/* As `read` is in `with_timeout(read())`. */
static bool is_passed_on(const struct await_site *site, struct own_call *maker)
{
    VECTOR_FOR_EACH (other, &site->makers) {
        if (takes(site->types, &other->callee, type_of(&maker->callee)) &&
            !takes(site->types, &maker->callee, type_of(&other->callee)))
            return true;
    }
    return false;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* Several remain where one line has several co_awaits, or chooses what to await. */
static char *name_makers(const struct await_site *site)
{
    VECTOR(char *) names = {0};
    char *text = NULL;

    VECTOR_FOR_EACH (maker, &site->makers) {
        if (!is_passed_on(site, maker))
            VECTOR_PUSH(&names, short_name(site->types, &maker->callee));
    }
    VECTOR_SORT(&names, compare_names);
    VECTOR_FOR_EACH (name, &names) {
        if (name == names.items)
            text = xstrdup(*name);
        else if (compare_names(name, name - 1) != 0)
            text = reconcat(text, text, " or ", *name, NULL);
    }
    VECTOR_FOR_EACH (name, &names)
        free(*name);
    VECTOR_FREE(&names);
    return text;
}

/* clang may leave the start of a co_await in the ramp, and its end in the resume function. */
static void add_calls_of_ramp(const struct image *image, uint64_t resume, own_call_list *calls)
{
    uint64_t address = image_ramp_of(image, resume);
    Dwarf_Die ramp;

    if (address && dwarf_index_function(image->dwarf_index, address, &ramp))
        list_own_calls(image, &ramp, calls);
}

static bool is_at_start(const struct await_site *site)
{
    struct type initial = promise_result(site, AWAITS_START);

    return site->line <= site->opening_line && !type_is_instance_of(&initial, "suspend_never");
}

static bool has_later_call(const struct await_site *site)
{
    VECTOR_FOR_EACH (call, &site->calls) {
        if (call->line > site->opening_line)
            return true;
    }
    return false;
}

/* A lambda, or a class that await_transform makes for itself, says nothing of the operation. */
static char *name_type(struct types *types, struct type type)
{
    char *name = short_name(types, &type.die);

    if (dwarf_diename(&type.die) && !strstr(name, await_steps[0]))
        return name;
    free(name);
    return xstrdup(AWAITS_UNNAMED);
}

static char *name_operation(struct await_site *site, enum compiler compiler)
{
    if (is_at_start(site) && has_later_call(site))
        return xstrdup(AWAITS_START);
    list_awaited_types(site);
    if (compiler == COMPILER_GCC)
        list_makers_in_block(site);
    if (site->makers.count == 0)
        list_makers(site, site->line);
    if (site->makers.count == 0 && compiler == COMPILER_CLANG)
        list_makers_on_later_lines(site);

    char *name = name_makers(site);

    return name || site->awaited.count == 0 ? name : name_type(site->types, site->awaited.items[0]);
}

char *awaited_operation(const struct image *image, struct types *types, uint64_t address, int line)
{
    struct await_site site = {.types = types, .line = line};
    Dwarf_Die *function = &site.frame.function;
    struct code_cursor first = {0};
    Dwarf_Die variable;

    if (!dwarf_index_function(image->dwarf_index, address, function) ||
        !die_next_code(function, &first))
        return NULL;

    enum compiler compiler =
        variable_find(function, gcc_variables.frame, &variable) ? COMPILER_GCC : COMPILER_CLANG;

    frame_layout_read(types, compiler, &site.frame);
    list_own_calls(image, function, &site.calls);
    add_calls_of_ramp(image, first.code.start, &site.calls);
    site.opening_line = image_line_at(image, first.code.start).number;

    char *name = name_operation(&site, compiler);

    VECTOR_FREE(&site.calls);
    VECTOR_FREE(&site.awaited);
    VECTOR_FREE(&site.makers);
    return name;
}
