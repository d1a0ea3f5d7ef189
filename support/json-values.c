/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "support/json-values.h"

#include <libiberty/libiberty.h>
#include <stdlib.h>

#include "support/text.h"

json_object *owned_string(char *text)
{
    json_object *string = json_object_new_string(text_make_printable(text));

    free(text);
    return string;
}

void add_text(json_object *object, const char *key, const char *text)
{
    json_object_object_add(object, key, text ? owned_string(xstrdup(text)) : NULL);
}

void add_number(json_object *object, const char *key, uint64_t number)
{
    json_object_object_add(object, key, json_object_new_uint64(number));
}

void add_boolean(json_object *object, const char *key, bool value)
{
    json_object_object_add(object, key, json_object_new_boolean(value));
}

json_object *add_array(json_object *object, const char *key)
{
    json_object *array = json_object_new_array();

    json_object_object_add(object, key, array);
    return array;
}

json_object *append_object(json_object *array)
{
    json_object *object = json_object_new_object();

    json_object_array_add(array, object);
    return object;
}
