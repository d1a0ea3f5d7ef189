/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The aim is to tell one request from another in a line, so only what is short is shown: scalars,
 * strings, and such members of a class. A class with one member, such as a duration, is that
 * member.
 */
#include "inspect/arguments/values.h"

#include <inttypes.h>
#include <libiberty/libiberty.h>
#include <math.h>
#include <string.h>

#include "finish/flow/value.h"
#include "support/text.h"

enum {
    MOST_MEMBERS_SHOWN = 6,
    DEEPEST_WRAPPER = 8,
};

bool read_place(const struct value_reader *reader, struct place place, void *bytes, size_t size)
{
    if (!place.variable)
        return program_read(reader->program, place.address + place.offset, bytes, size);
    VECTOR_FOR_EACH (slot, &place.variable->slots) {
        uint64_t within = place.offset - slot->start;

        if (place.offset >= slot->start && within + size <= slot->size)
            return program_read(reader->program, place.address + slot->frame_offset + within, bytes,
                                size);
    }
    return false;
}

void add_shown_member(struct shown_value *object, const char *name, struct shown_value member)
{
    object->is_opaque = member.is_opaque && (!object->text || object->is_opaque);
    object->text = reconcat(object->text, object->text ? object->text : "",
                            object->text ? ", " : "", name, "=", member.text, NULL);
    json_object_object_add(object->json, name, member.json);
    free(member.text);
}

static struct shown_value shown_as_text(char *text)
{
    return (struct shown_value){text, .json = json_object_new_string(text)};
}

static struct shown_value show_integer(uint64_t number, bool is_signed)
{
    if (is_signed)
        return (struct shown_value){xasprintf("%" PRId64, (int64_t)number),
                                    .json = json_object_new_int64((int64_t)number)};
    return (struct shown_value){xasprintf("%" PRIu64, number),
                                .json = json_object_new_uint64(number)};
}

static struct shown_value show_float(uint64_t bits, uint64_t size)
{
    float narrow;
    double number;

    memcpy(&narrow, &bits, sizeof narrow);
    memcpy(&number, &bits, sizeof number);
    if (size == sizeof narrow)
        number = narrow;

    char *text = xasprintf(size == sizeof narrow ? "%.7g" : "%.15g", number);

    /* JSON has no infinity. */
    return isfinite(number)
               ? (struct shown_value){text, .json = json_object_new_double_s(number, text)}
               : shown_as_text(text);
}

static struct shown_value show_enumerator(Dwarf_Die *type, uint64_t bits, uint64_t size)
{
    DIE_FOR_EACH_CHILD (enumerator, type) {
        uint64_t number;

        if (dwarf_diename(&enumerator) && die_number(&enumerator, DW_AT_const_value, &number) &&
            extend(number, size, false) == bits)
            return shown_as_text(xstrdup(dwarf_diename(&enumerator)));
    }
    return (struct shown_value){0};
}

static struct shown_value show_scalar(const struct value_reader *reader, struct type type,
                                      struct place place)
{
    bool is_enum = type_has_tag(&type, DW_TAG_enumeration_type);
    struct type base = is_enum ? type_of(&type.die) : type;
    uint64_t encoding = 0;
    uint64_t bits = 0;
    uint64_t size;

    if (!type_size(reader->types, &type, &size) || size == 0 || size > sizeof bits ||
        !read_place(reader, place, &bits, size))
        return (struct shown_value){0};
    if (base.die.addr)
        die_number(&base.die, DW_AT_encoding, &encoding);

    struct shown_value named =
        is_enum ? show_enumerator(&type.die, bits, size) : (struct shown_value){0};
    bool is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;

    if (named.text || encoding == DW_ATE_complex_float)
        return named;
    if (encoding == DW_ATE_boolean)
        return (struct shown_value){xstrdup(bits ? "true" : "false"),
                                    .json = json_object_new_boolean(bits != 0)};
    if (encoding == DW_ATE_float)
        return show_float(bits, size);
    return show_integer(extend(bits, size, is_signed), is_signed);
}

static struct shown_value show_address(const char *mark, uint64_t address)
{
    struct shown_value shown = shown_as_text(xasprintf("%s0x%" PRIx64, mark, address));

    shown.is_opaque = true;
    return shown;
}

static struct shown_value show_pointer(const struct value_reader *reader, struct type type,
                                       struct place place)
{
    uint64_t address;

    if (!read_place(reader, place, &address, sizeof address))
        return (struct shown_value){0};

    bool is_text = type.stars == 1 && type.die.addr && die_is_named(&type.die, "char");
    struct shown_value text = is_text ? show_c_string(reader, address) : (struct shown_value){0};

    return text.text ? text : show_address("", address);
}

static bool holds_data(struct types *types, const struct member *member)
{
    const struct layout *layout = type_layout(types, &member->type);

    return !type_is_class(&member->type) || !layout->is_complete || layout->members.count > 0;
}

/* NULL unless the class has one member that is not empty. */
static const struct member *only_member(struct types *types, const struct type *type)
{
    const struct member *only = NULL;

    VECTOR_FOR_EACH (member, &type_layout(types, type)->members) {
        if (only && holds_data(types, member))
            return NULL;
        if (holds_data(types, member))
            only = member;
    }
    return only && !only->is_bit_field ? only : NULL;
}

/* Nothing for a class of several members, unless it is a string. */
static struct shown_value show_simple(const struct value_reader *reader, struct type type,
                                      struct place place)
{
    struct shown_value shown = {0};

    for (int depth = 0; type_is_class(&type) && depth < DEEPEST_WRAPPER; depth++) {
        if (show_string_class(reader, &type, place, &shown))
            return shown;

        const struct member *only = only_member(reader->types, &type);

        if (!only)
            return shown;
        type = only->type;
        place.offset += only->offset;
    }
    if (type.stars)
        return show_pointer(reader, type, place);
    if (type_has_tag(&type, DW_TAG_base_type) || type_has_tag(&type, DW_TAG_enumeration_type))
        return show_scalar(reader, type, place);
    return shown;
}

static struct shown_value show_members(const struct value_reader *reader, struct type type,
                                       struct place place)
{
    const struct layout *layout = type_layout(reader->types, &type);
    struct shown_value object = {.json = json_object_new_object()};
    size_t count = 0;

    VECTOR_FOR_EACH (member, &layout->members) {
        struct place inner = {place.address, place.variable, place.offset + member->offset};

        if (count == MOST_MEMBERS_SHOWN || member->is_bit_field || member->is_in_union ||
            starts_with(member->name, VTABLE_MEMBER_PREFIX))
            continue;

        struct shown_value shown = show_simple(reader, member->type, inner);

        if (shown.text)
            add_shown_member(&object, member->name, shown);
        count += shown.text != NULL;
    }
    if (count == 0) {
        json_object_put(object.json);
        return (struct shown_value){0};
    }
    object.text = reconcat(object.text, "{", object.text,
                           count < layout->members.count ? ", ...}" : "}", NULL);
    return object;
}

static struct shown_value show_object(const struct value_reader *reader, struct type type,
                                      struct place place)
{
    struct shown_value shown = show_simple(reader, type, place);

    if (shown.text || !type_is_class(&type) || show_string_class(reader, &type, place, &shown))
        return shown;
    return show_members(reader, type, place);
}

static bool is_reference(Dwarf_Die *variable)
{
    Dwarf_Die type;

    return die_reference(variable, DW_AT_type, &type) && dwarf_peel_type(&type, &type) == 0 &&
           (dwarf_tag(&type) == DW_TAG_reference_type ||
            dwarf_tag(&type) == DW_TAG_rvalue_reference_type);
}

struct shown_value show_parameter(const struct value_reader *reader, Dwarf_Die *parameter,
                                  struct place place)
{
    struct type type = type_of(parameter);
    struct shown_value shown;
    uint64_t referent;

    if (is_reference(parameter) && read_place(reader, place, &referent, sizeof referent)) {
        type.stars--;
        shown = show_object(reader, type, (struct place){.address = referent});
        return shown.text ? shown : show_address("@", referent);
    }
    shown = show_object(reader, type, place);
    if (shown.text)
        return shown;
    if (place.variable->slots.count == 0)
        return (struct shown_value){xstrdup("<optimized out>"), .is_opaque = true};
    return (struct shown_value){xstrdup("{...}"), json_object_new_object(), .is_opaque = true};
}
