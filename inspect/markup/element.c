/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "inspect/markup/element.h"

#include <errno.h>
#include <libiberty/libiberty.h>
#include <libiberty/safe-ctype.h>
#include <string.h>

#include "support/text.h"

#define OPENING "{{{"
#define CLOSING "}}}"
#define BRACES (sizeof OPENING - 1)

bool element_find(const char *start, const char *end, struct element *element)
{
    for (; (start = memmem(start, end - start, OPENING, BRACES)); start++) {
        const char *body = start + BRACES;
        const char *stop = body;

        while (stop < end && *stop != '{' && *stop != '}' && !ISCNTRL(*stop))
            stop++;
        if ((size_t)(end - stop) < BRACES || memcmp(stop, CLOSING, BRACES) != 0)
            continue;

        char *rest = xstrndup(body, stop - body);

        *element = (struct element){.start = start, .end = stop + BRACES};
        for (size_t i = 0; i < ELEMENT_FIELDS; i++)
            element->fields[i] = rest ? strsep(&rest, ":") : "";
        return true;
    }
    return false;
}

bool field_number(const char *field, uint64_t *number)
{
    char *end;

    errno = 0;
    *number = strtoull(field, &end, 0);
    return ISDIGIT(field[0]) && *end == '\0' && errno == 0;
}

bool field_address(const char *field, uint64_t *address)
{
    return field_number(field, address) && (starts_with(field, "0x") || *address == 0);
}

static bool read_byte(const char *digits, uint8_t *byte)
{
    if (!ISXDIGIT(digits[0]) || !ISXDIGIT(digits[1]))
        return false;
    *byte = hex_value(digits[0]) * 16 + hex_value(digits[1]);
    return true;
}

bool field_build_id(const char *field, struct build_id *id)
{
    for (id->size = 0; *field; field += 2, id->size++) {
        if (id->size == BUILD_ID_LIMIT || !read_byte(field, &id->bytes[id->size]))
            return false;
    }
    return true;
}

char *field_path(const char *field)
{
    char *path = xstrdup(field);
    char *out = path;

    for (; *field; field++) {
        uint8_t byte = *field;

        if (byte == '%' && read_byte(field + 1, &byte))
            field += 2;
        *out++ = (char)byte;
    }
    *out = '\0';
    return path;
}
