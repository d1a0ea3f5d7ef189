/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Strings are read by the layouts that the standard libraries' ABIs fix, since clang's debug
 * information leaves out the members of std::string.
 */
#include <fnmatch.h>
#include <libiberty/libiberty.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "inspect/arguments/values.h"
#include "support/text.h"

enum {
    LONGEST_SHOWN = 200,
    NO_FIELD = -1,
    /* libc++ has the characters in the object, after one byte, unless that byte is odd. */
    LONGEST_SHORT_STRING = 22,
};

static const struct string_abi {
    const char *pattern;
    int data;
    int length;
    bool has_short_form;
} string_abis[] = {
    {"std::__cxx11::basic_string<char, *, std::allocator<char>*", 0, 8, false},
    {"std::__cxx11::basic_string<char, *, std::pmr::polymorphic_allocator<char>*", 8, 16, false},
    {"std::basic_string<char, *, std::allocator<char>*", 0, NO_FIELD, false},
    {"std::basic_string_view<char,*", 8, 0, false},
    {"std::__1::basic_string<char, *", 16, 8, true},
    {"std::__1::basic_string_view<char,*", 0, 8, false},
};

/* `printable` differs from `bytes` where those need an escape. */
static char *quoted(const char *bytes, const char *printable, size_t length, bool is_cut)
{
    char *text = xmalloc(length * strlen("\\x00") + sizeof "\"\"...");
    char *end = stpcpy(text, "\"");

    for (size_t i = 0; i < length; i++) {
        static const char special[] = "\"\\\n\r\t";
        static const char letters[] = "\"\\nrt";
        const char *found = bytes[i] ? strchr(special, bytes[i]) : NULL;

        if (found)
            end += sprintf(end, "\\%c", letters[found - special]);
        else
            end += sprintf(end, bytes[i] != printable[i] ? "\\x%02x" : "%c", (uint8_t)bytes[i]);
    }
    stpcpy(end, is_cut ? "\"..." : "\"");
    return text;
}

static struct shown_value show_bytes(const char *bytes, uint64_t full_length)
{
    size_t length = MIN(full_length, LONGEST_SHOWN);
    bool is_cut = length < full_length;
    char plain[LONGEST_SHOWN + sizeof "..."] = {0};
    struct shown_value shown = {0};

    for (size_t i = 0; i < length; i++)
        plain[i] = (char)(bytes[i] ? bytes[i] : '?');
    shown.text = quoted(bytes, text_make_printable(plain), length, is_cut);
    /* JSON has escapes for control characters, but none for bytes that are not UTF-8. */
    for (size_t i = 0; i < length; i++) {
        if ((uint8_t)bytes[i] < ' ')
            plain[i] = bytes[i];
    }
    if (is_cut)
        length = stpcpy(plain + length, "...") - plain;
    shown.json = json_object_new_string_len(plain, (int)length);
    return shown;
}

struct shown_value show_c_string(const struct value_reader *reader, uint64_t address)
{
    char bytes[LONGEST_SHOWN + 1];
    size_t length = 0;

    for (; length < sizeof bytes; length++) {
        if (!program_read(reader->program, address + length, &bytes[length], 1))
            return (struct shown_value){0};
        if (bytes[length] == '\0')
            break;
    }
    return show_bytes(bytes, length);
}

static struct place field(struct place object, int offset)
{
    object.offset += offset;
    return object;
}

static struct shown_value show_short_form(const struct value_reader *reader, struct place place,
                                          size_t length)
{
    char bytes[LONGEST_SHORT_STRING];
    bool is_read = length <= sizeof bytes;

    for (size_t i = 0; is_read && i < length; i++)
        is_read = read_place(reader, field(place, 1 + (int)i), &bytes[i], 1);
    return is_read ? show_bytes(bytes, length) : (struct shown_value){0};
}

static struct shown_value show_string(const struct value_reader *reader,
                                      const struct string_abi *abi, struct place place)
{
    char bytes[LONGEST_SHOWN];
    uint8_t first = 0;
    uint64_t data;
    uint64_t length;

    if (abi->has_short_form && !read_place(reader, place, &first, sizeof first))
        return (struct shown_value){0};
    if (abi->has_short_form && first % 2 == 0)
        return show_short_form(reader, place, first / 2);
    if (!read_place(reader, field(place, abi->data), &data, sizeof data))
        return (struct shown_value){0};
    if (abi->length == NO_FIELD)
        return show_c_string(reader, data);
    if (!read_place(reader, field(place, abi->length), &length, sizeof length) ||
        !program_read(reader->program, data, bytes, MIN(length, sizeof bytes)))
        return (struct shown_value){0};
    return show_bytes(bytes, length);
}

bool show_string_class(const struct value_reader *reader, const struct type *type,
                       struct place place, struct shown_value *shown)
{
    if (!type_is_instance_of(type, "basic_string") &&
        !type_is_instance_of(type, "basic_string_view"))
        return false;
    for (size_t i = 0; i < ARRAY_SIZE(string_abis); i++) {
        if (fnmatch(string_abis[i].pattern, type_name(reader->types, type), 0) == 0) {
            *shown = show_string(reader, &string_abis[i], place);
            return true;
        }
    }
    return false;
}
