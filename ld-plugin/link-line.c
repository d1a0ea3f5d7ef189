/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "ld-plugin/link-line.h"

#include <fnmatch.h>
#include <libiberty/libiberty.h>
#include <string.h>

#include "binary/machine.h"

enum meaning {
    MEANS_NOTHING,
    MEANS_OUTPUT,
    MEANS_EMULATION,
    MEANS_LIBRARY,
    MEANS_PLUGIN_OPTION,
    MEANS_STRIP_ALL,
    MEANS_STRIP_DEBUG,
    MEANS_DISCARD_LOCALS,
    MEANS_DYNAMIC,
    MEANS_STATIC_PIE,
    MEANS_OWN_LAYOUT, /* the user decides where sections go, and has no place for our note */
    MEANS_NO_TABLES,
};

/* Linkers take a long option after one dash or two, so the names here have none. */
static const struct option {
    const char *name;
    bool has_value;
    enum meaning meaning;
} options[] = {
    {"output", true, MEANS_OUTPUT},
    {"library", true, MEANS_LIBRARY},
    {"plugin-opt", true, MEANS_PLUGIN_OPTION},
    {"s", false, MEANS_STRIP_ALL},
    {"strip-all", false, MEANS_STRIP_ALL},
    {"S", false, MEANS_STRIP_DEBUG},
    {"strip-debug", false, MEANS_STRIP_DEBUG},
    {"x", false, MEANS_DISCARD_LOCALS},
    {"discard-all", false, MEANS_DISCARD_LOCALS},
    {"shared", false, MEANS_DYNAMIC},
    {"Bshareable", false, MEANS_DYNAMIC},
    {"dynamic-linker", true, MEANS_DYNAMIC},
    {"no-dynamic-linker", false, MEANS_STATIC_PIE},
    {"script", true, MEANS_OWN_LAYOUT},
    {"default-script", true, MEANS_OWN_LAYOUT},
    {"dT", true, MEANS_OWN_LAYOUT},
    {"section-start", true, MEANS_OWN_LAYOUT},
    {"section-order", true, MEANS_OWN_LAYOUT},
    {"orphan-handling", true, MEANS_OWN_LAYOUT},
    {"r", false, MEANS_NO_TABLES},
    {"i", false, MEANS_NO_TABLES},
    {"Ur", false, MEANS_NO_TABLES},
    {"relocatable", false, MEANS_NO_TABLES},
    {"N", false, MEANS_NO_TABLES},
    {"omagic", false, MEANS_NO_TABLES},
    {"n", false, MEANS_NO_TABLES},
    {"nmagic", false, MEANS_NO_TABLES},
    {"EB", false, MEANS_NO_TABLES},
    {"oformat", true, MEANS_NO_TABLES},
    {"incremental", false, MEANS_NO_TABLES},
    {"incremental-full", false, MEANS_NO_TABLES},
    {"incremental-update", false, MEANS_NO_TABLES},
    /* These have values that could be taken for options, or names that look like -m or -o. */
    {"mllvm", true, MEANS_NOTHING},
    {"soname", true, MEANS_NOTHING},
    {"rpath", true, MEANS_NOTHING},
    {"Map", true, MEANS_NOTHING},
    /* A single letter may be joined to its value, so these come last. */
    {"o", true, MEANS_OUTPUT},
    {"m", true, MEANS_EMULATION},
    {"l", true, MEANS_LIBRARY},
    {"T", true, MEANS_OWN_LAYOUT},
};

struct argument {
    enum meaning meaning;
    const char *value;
    int word_count;
};

struct findings {
    const char *emulation;
    bool uses_libc;
    bool is_dynamic;
    bool has_own_layout;
    bool refuses_tables;
};

static struct argument read_argument(char *const *words)
{
    const char *word = words[0];
    bool has_two_dashes = word[0] == '-' && word[1] == '-';

    for (size_t i = 0; word[0] == '-' && i < ARRAY_SIZE(options); i++) {
        const struct option *option = &options[i];
        const char *name = word + 1 + has_two_dashes;
        size_t length = strlen(option->name);

        if (strncmp(name, option->name, length) != 0)
            continue;

        const char *rest = name + length;

        if (*rest == '\0' && option->has_value && words[1])
            return (struct argument){option->meaning, words[1], 2};
        if (*rest == '\0' && !option->has_value)
            return (struct argument){option->meaning, "", 1};
        if (option->has_value && length > 1 && *rest == '=')
            return (struct argument){option->meaning, rest + 1, 1};
        if (option->has_value && length == 1 && *rest && !has_two_dashes)
            return (struct argument){option->meaning, rest, 1};
    }
    return (struct argument){MEANS_NOTHING, word, 1};
}

static bool is_part_of_libc(const char *path)
{
    const char *name = lbasename(path);

    return fnmatch("*crt1.o", name, 0) == 0 || fnmatch("libc.so*", name, 0) == 0 ||
           strcmp(name, "libc.a") == 0;
}

static uint16_t machine_of(const char *emulation)
{
    FOR_EACH_FINISHED_MACHINE (machine) {
        for (size_t i = 0; emulation && i < MAX_EMULATIONS && machine->emulations[i]; i++) {
            if (strcmp(machine->emulations[i], emulation) == 0)
                return machine->number;
        }
    }
    return EM_NONE;
}

static void take_argument(struct argument argument, struct link_line *line, struct findings *found)
{
    switch (argument.meaning) {
    case MEANS_NOTHING:
        found->uses_libc |= is_part_of_libc(argument.value);
        break;
    case MEANS_OUTPUT:
        line->output = argument.value;
        break;
    case MEANS_EMULATION:
        found->emulation = argument.value;
        break;
    case MEANS_LIBRARY:
        found->uses_libc |= strcmp(argument.value, "c") == 0;
        break;
    case MEANS_PLUGIN_OPTION:
        VECTOR_PUSH(&line->plugin_options, argument.value);
        break;
    case MEANS_STRIP_ALL:
        line->strip_option = "-s";
        break;
    case MEANS_STRIP_DEBUG:
        line->strip_option = line->strip_option ? line->strip_option : "-S";
        break;
    case MEANS_DISCARD_LOCALS:
        line->discards_locals = true;
        break;
    case MEANS_DYNAMIC:
        found->is_dynamic = true;
        break;
    case MEANS_STATIC_PIE:
        line->is_static_pie = true;
        break;
    case MEANS_OWN_LAYOUT:
        found->has_own_layout = true;
        break;
    case MEANS_NO_TABLES:
        found->refuses_tables = true;
        break;
    }
}

struct link_line link_line_read(char *const *arguments)
{
    struct link_line line = {.output = "a.out"};
    struct findings found = {0};

    while (*arguments) {
        struct argument argument = read_argument(arguments);
        bool strips = argument.meaning == MEANS_STRIP_ALL || argument.meaning == MEANS_STRIP_DEBUG;

        take_argument(argument, &line, &found);
        for (int i = 0; i < argument.word_count; i++, arguments++) {
            if (!strips)
                VECTOR_PUSH(&line.unstripped, *arguments);
        }
    }
    line.machine = machine_of(found.emulation);

    bool is_foreign = found.emulation && line.machine == EM_NONE;
    bool is_hosted = found.uses_libc || (found.is_dynamic && !found.has_own_layout);

    line.wants_tables = is_hosted && !is_foreign && !found.refuses_tables;
    /* Beside assembly alone, the object's .note.GNU-stack would change how the stack is marked. */
    line.takes_note = found.uses_libc && !found.has_own_layout;
    return line;
}
