/* SPDX-License-Identifier: MIT */
/* An exception's type and what(), from the run-time type information of the Itanium C++ ABI. */
#include "hooks/exceptions/current.h"

#include <string.h>

struct type_info {
    /* The word before a virtual table points to the type_info of the class that it is for. */
    const struct type_info *const *virtual_table;
    const char *name;
};

struct single_base_type_info {
    struct type_info type;
    const struct type_info *base;
};

struct base_class {
    const struct type_info *type;
    long offset_and_flags;
};

struct many_bases_type_info {
    struct type_info type;
    unsigned flags;
    unsigned base_count;
    struct base_class bases[];
};

#define SINGLE_BASE_KIND "N10__cxxabiv120__si_class_type_infoE"
#define MANY_BASES_KIND "N10__cxxabiv121__vmi_class_type_infoE"

enum {
    BASE_IS_VIRTUAL = 1,
    BASE_IS_PUBLIC = 2,
    BASE_OFFSET_SHIFT = 8
};

struct standard_exception {
    const struct {
        const void *destructors[2];
        const char *(*what)(const struct standard_exception *self);
    } *virtual_table;
};

static bool is_named(const struct type_info *type, const char *name)
{
    return type && strcmp(type->name, name) == 0;
}

static const struct type_info *only_base(const struct type_info *type)
{
    return ((const struct single_base_type_info *)type)->base;
}

/* A runtime may derive a kind of its own, as libstdc++ does for std::ios_base::failure. */
static bool is_or_extends(const struct type_info *kind, const char *name)
{
    if (!kind || is_named(kind, name))
        return kind != NULL;
    if (is_named(kind->virtual_table[-1], SINGLE_BASE_KIND))
        return is_or_extends(only_base(kind), name);
    return is_named(kind->virtual_table[-1], MANY_BASES_KIND) &&
           is_or_extends(((const struct many_bases_type_info *)kind)->bases[0].type, name);
}

static const char *base_within(const char *object, const struct base_class *base)
{
    long offset = base->offset_and_flags >> BASE_OFFSET_SHIFT;

    /* Then it is where the virtual table keeps the real offset. */
    if (base->offset_and_flags & BASE_IS_VIRTUAL)
        offset = *(const long *)(*(const char *const *)object + offset);
    return object + offset;
}

static const struct standard_exception *find_standard(const struct type_info *type,
                                                      const char *object)
{
    const struct type_info *kind = type->virtual_table[-1];

    if (is_named(type, "St9exception"))
        return (const void *)object;
    if (is_or_extends(kind, SINGLE_BASE_KIND))
        return find_standard(only_base(type), object);
    if (!is_or_extends(kind, MANY_BASES_KIND))
        return NULL;

    const struct many_bases_type_info *many = (const void *)type;
    const struct standard_exception *found = NULL;

    for (unsigned index = 0; !found && index < many->base_count; index++) {
        const struct base_class *base = &many->bases[index];

        if (base->offset_and_flags & BASE_IS_PUBLIC)
            found = find_standard(base->type, base_within(object, base));
    }
    return found;
}

const char *sfc_exception_type_name(const struct current_exception *exception)
{
    const char *name = exception->type->name;

    /* GCC marks the types that are local to one file. */
    return name + (name[0] == '*');
}

const char *sfc_exception_what(const struct current_exception *exception)
{
    const struct standard_exception *standard = find_standard(exception->type, exception->object);

    return standard ? standard->virtual_table->what(standard) : NULL;
}
