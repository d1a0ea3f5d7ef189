/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Applies the [object] stanzas. A link that points at a polymorphic base can meet any class derived
 * from it, so each vtable in the image that has the stanza's method becomes an object. A vtable has
 * no DWARF of its own: its class is the type of `this` in one of its functions.
 */
#include "finish/describe/stages.h"

#include <string.h>

#include "binary/names.h"
#include "binary/variables.h"
#include "finish/describe/target.h"

#define VTABLE_SYMBOL_PREFIX "_ZTV"
#define VTABLE_NAME_PREFIX "vtable for "

/* The Itanium C++ ABI puts these two words before the slots that a vtable pointer points at. */
enum {
    OFFSET_TO_TOP_WORD = 0,
    TYPEINFO_WORD = 1,
    HEADER_WORDS = 2,
};

static uint64_t word_at(const struct image *image, const struct symbol *vtable, uint64_t index)
{
    uint64_t value;

    return image_pointer_at(image, vtable->address + index * POINTER_SIZE, &value) ? value : 0;
}

static const struct symbol *function_in_slot(const struct image *image, const struct symbol *vtable,
                                             uint64_t index)
{
    const struct symbol *symbol = image_symbol_at(image, word_at(image, vtable, index));

    return symbol && symbol->type == STT_FUNC ? symbol : NULL;
}

static const struct symbol *find_method(const struct image *image, const struct symbol *vtable,
                                        const char *method)
{
    for (uint64_t i = HEADER_WORDS; i < vtable->size / POINTER_SIZE; i++) {
        const struct symbol *function = function_in_slot(image, vtable, i);

        if (!function || !strstr(function->name, method))
            continue;

        char *name = name_readable(function->name);
        const char *last_colon = strrchr(name, ':');
        bool is_it = last_colon && strcmp(last_colon + 1, method) == 0;

        free(name);
        if (is_it)
            return function;
    }
    return NULL;
}

static bool class_of_method(const struct image *image, const struct symbol *method,
                            struct type *type)
{
    Dwarf_Die function;
    Dwarf_Die self;

    if (!dwarf_index_function(image->dwarf_index, method->address, &function) ||
        !variable_find(&function, "this", &self))
        return false;
    *type = (struct type){.die = type_of(&self).die};
    return type_is_class(type);
}

/* Prefers a function of the class itself: `method` may be inherited, or folded with another. */
static bool find_class(const struct image *image, const struct symbol *vtable,
                       const struct symbol *method, struct type *type)
{
    char *title = name_readable(vtable->name);
    const char *class_name = title + strnlen(title, strlen(VTABLE_NAME_PREFIX));
    size_t length = strlen(class_name);
    bool found = false;

    for (uint64_t i = HEADER_WORDS; !found && i < vtable->size / POINTER_SIZE; i++) {
        const struct symbol *function = function_in_slot(image, vtable, i);

        if (!function)
            continue;

        char *name = name_readable(function->name);

        found = strncmp(name, class_name, length) == 0 && name[length] == ':' &&
                class_of_method(image, function, type);
        free(name);
    }
    free(title);
    return found || class_of_method(image, method, type);
}

/* The value of the vtable pointer in the base at `offset`, or 0. */
static uint64_t find_address_point(const struct image *image, const struct symbol *vtable,
                                   uint64_t offset)
{
    uint64_t typeinfo = word_at(image, vtable, TYPEINFO_WORD);

    for (uint64_t i = 0; i + HEADER_WORDS < vtable->size / POINTER_SIZE; i++) {
        if (word_at(image, vtable, i + OFFSET_TO_TOP_WORD) == -offset &&
            word_at(image, vtable, i + TYPEINFO_WORD) == typeinfo)
            return vtable->address + (i + HEADER_WORDS) * POINTER_SIZE;
    }
    return 0;
}

/* A promise is not shown as an object: it leads to its coroutine, which is. */
static uint16_t link_to_own_frame(struct resolver *resolver, struct lvalue *promise)
{
    promise->offset -= (int64_t)type_promise_offset(resolver->types, &promise->type);
    return lvalue_take_address(resolver, promise) ? model_add_link(resolver->model, &promise->link)
                                                  : CORO_NO_LINK;
}

/* A [holder] for a derived class overrides the `awaiter` that its base has for all of them. */
static const struct stanza *find_holder(struct resolver *resolver, const struct type *type)
{
    VECTOR_FOR_EACH (stanza, &resolver->descriptions->stanzas) {
        if (stanza->kind == STANZA_HOLDER && resolver_match_class(resolver, stanza, KEY_TYPE, type))
            return stanza;
    }
    return NULL;
}

/* Not every kind of object has an awaiter, so a mismatch is no error. */
static uint16_t link_onward(struct resolver *resolver, const struct stanza *stanza,
                            const struct path_scope *scope)
{
    enum stanza_key key = stanza->kind == STANZA_HOLDER ? KEY_HOLDS : KEY_AWAITER;
    uint16_t link = CORO_NO_LINK;

    if (!stanza_has(stanza, key) || target_resolve(resolver, stanza, key, scope, &link))
        return link;
    model_remark(resolver->model, stanza->is_shipped ? REMARK_FACT : REMARK_GAP,
                 "%s:%u: a chain ends at an object, since %s", stanza->file, stanza->line,
                 resolver->mismatch.cause.text);

    struct link cut = link_not_known();

    return model_add_link(resolver->model, &cut);
}

static void describe_vtable(struct resolver *resolver, struct object_base wanted,
                            const struct symbol *vtable)
{
    const struct image *image = resolver->image;
    const char *method_name = wanted.stanza->settings[KEY_METHOD].items[0].text;
    const struct symbol *method = find_method(image, vtable, method_name);
    struct type type;

    if (!method || !find_class(image, vtable, method, &type))
        return;

    const struct layout *layout = type_layout(resolver->types, &type);
    const struct base *base = layout_base(resolver->types, layout, wanted.name);
    bool is_shown = !layout->is_promise && stanza_flag(wanted.stanza, KEY_SHOW, true);
    struct awaiter_object object = {
        .vtable = base ? find_address_point(image, vtable, base->offset) : 0,
        .pc = is_shown ? method->address + 1 : 0,
    };
    struct path_scope scope = {.self = LVALUE_OF(type)};

    if (!object.vtable)
        return;
    scope.self.offset = -(int64_t)base->offset;

    const struct stanza *holder = find_holder(resolver, &type);
    const struct stanza *onward = holder ? holder : wanted.stanza;

    object.link = layout->is_promise ? link_to_own_frame(resolver, &scope.self)
                                     : link_onward(resolver, onward, &scope);
    VECTOR_PUSH(&resolver->model->objects, object);
}

static void describe_derived_classes(struct resolver *resolver, struct object_base base)
{
    const struct setting *method = &base.stanza->settings[KEY_METHOD].items[0];
    size_t count_before = resolver->model->objects.count;
    uint64_t previous = 0;

    VECTOR_FOR_EACH (symbol, &resolver->image->symbols) {
        if (symbol->address != previous &&
            strncmp(symbol->name, VTABLE_SYMBOL_PREFIX, strlen(VTABLE_SYMBOL_PREFIX)) == 0) {
            describe_vtable(resolver, base, symbol);
            previous = symbol->address;
        }
    }

    size_t count = resolver->model->objects.count - count_before;

    model_remark(resolver->model, count ? REMARK_FACT : REMARK_GAP,
                 "%s:%u: %zu classes derive from " TYPE_NAME " and have a virtual method `%s`%s",
                 base.stanza->file, method->line, count, base.name, method->text,
                 count ? "" : "; check its name");
}

void describe_objects(struct resolver *resolver)
{
    /* An object's own awaiter may add a base. */
    for (size_t i = 0; i < resolver->object_bases.count; i++)
        describe_derived_classes(resolver, resolver->object_bases.items[i]);
    VECTOR_SORT_BY_KEY(&resolver->model->objects);
}
