/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Short ways to build json-c objects. Text may hold any bytes: it is made printable. */
#ifndef SUPPORT_JSON_VALUES_H
#define SUPPORT_JSON_VALUES_H

#include <json.h>
#include <stdbool.h>
#include <stdint.h>

#define JSON_ONE_LINE (JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE)

/* A string from an allocated text, which is freed. */
json_object *owned_string(char *text);

/* A `text` of NULL gives null. */
void add_text(json_object *object, const char *key, const char *text);
void add_number(json_object *object, const char *key, uint64_t number);
void add_boolean(json_object *object, const char *key, bool value);

/* Each returns the new, empty member. */
json_object *add_array(json_object *object, const char *key);
json_object *append_object(json_object *array);

#endif
