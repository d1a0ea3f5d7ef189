/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Reads description files into stanzas. inih parses the lines. They are handed to it one by one,
 * because it tells its handler neither the line number nor where a section starts.
 */
#include "finish/describe/descriptions.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <ini.h>
#include <libiberty/libiberty.h>
#include <libiberty/safe-ctype.h>
#include <string.h>

#include "finish/describe/stanza.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

enum {
    LARGEST_FILE = 1 << 20
};

struct loader {
    const char *file;
    bool is_shipped;
    const char *next; /* the text that is still to be read */
    const char *end;
    unsigned line;
    struct descriptions loaded;
    unsigned failed_line; /* or 0 */
    struct problem problem;
};

static void trim(const char **start, const char **end)
{
    while (*start < *end && ISSPACE(**start))
        (*start)++;
    while (*end > *start && ISSPACE((*end)[-1]))
        (*end)--;
}

static bool note_outcome(struct loader *loader, bool succeeded, unsigned line)
{
    if (!succeeded)
        loader->failed_line = line;
    return succeeded;
}

static bool start_stanza(struct loader *loader, const char *start, const char *end)
{
    struct stanza stanza = {.line = loader->line, .is_shipped = loader->is_shipped};

    if (end[-1] != ']')
        return fail(&loader->problem, "expected `]` at the end of the line");
    start++;
    end--;
    trim(&start, &end);

    char *section = xstrndup(start, end - start);
    bool is_known = stanza_kind_named(section, &stanza.kind, &loader->problem);

    free(section);
    if (is_known) {
        stanza.file = xstrdup(loader->file);
        VECTOR_PUSH(&loader->loaded.stanzas, stanza);
    }
    return is_known;
}

/* Takes the next line, less its comment and indentation: inih would join an indented line on. */
static void take_line(struct loader *loader, const char **start, const char **end)
{
    const char *at = loader->next;

    *start = at;
    *end = NULL;
    for (; at < loader->end && *at != '\n' && *at != '\r'; at++) {
        if (!*end && (*at == '#' || *at == ';') && (at == *start || ISSPACE(at[-1])))
            *end = at;
    }
    if (!*end)
        *end = at;
    if (at < loader->end && *at == '\r')
        at++;
    if (at < loader->end && *at == '\n')
        at++;
    loader->next = at;
    loader->line++;
    trim(start, end);
}

static char *read_line(char *buffer, int size, void *context)
{
    struct loader *loader = context;
    const char *start;
    const char *end;
    bool is_sound = true;

    if (loader->failed_line || loader->next == loader->end)
        return NULL;
    take_line(loader, &start, &end);
    if (end - start >= size - 1)
        is_sound = fail(&loader->problem, "the line is longer than %d characters", size - 2);
    else if (start < end && *start == '[')
        is_sound = start_stanza(loader, start, end);
    if (!note_outcome(loader, is_sound, loader->line))
        return NULL;
    memcpy(buffer, start, end - start);
    buffer[end - start] = '\0';
    return buffer;
}

static int handle_setting(void *context, const char *section, const char *key, const char *value)
{
    struct loader *loader = context;
    size_t length = strlen(value);
    bool is_quoted = length > 1 && strchr("\"'", *value) && value[length - 1] == *value;
    char *bare = is_quoted ? xstrndup(value + 1, length - 2) : xstrdup(value);
    bool is_sound;

    (void)section;
    if (loader->loaded.stanzas.count == 0)
        is_sound = fail(&loader->problem, "`%s` is outside a section such as [coroutine]", key);
    else
        is_sound = stanza_add_setting(VECTOR_LAST(&loader->loaded.stanzas), key, bare, loader->line,
                                      &loader->problem);
    free(bare);
    return note_outcome(loader, is_sound, loader->line);
}

/* For what editors and web pages put in a text, and nobody sees. */
static void blank_out(char *text, const char *invisible)
{
    while ((text = strstr(text, invisible)))
        memset(text, ' ', strlen(invisible));
}

static bool parse(struct loader *loader, struct problem *problem)
{
    int bad_line = ini_parse_stream(read_line, loader, handle_setting, loader);

    if (bad_line && (!loader->failed_line || (unsigned)bad_line < loader->failed_line))
        return fail(problem, "%s:%d: expected `key = value` or `[section]`", loader->file,
                    bad_line);
    VECTOR_FOR_EACH (stanza, &loader->loaded.stanzas) {
        if (!loader->failed_line)
            note_outcome(loader, stanza_check_complete(stanza, &loader->problem), stanza->line);
    }
    if (loader->failed_line)
        return fail(problem, "%s:%u: %s", loader->file, loader->failed_line, loader->problem.text);
    if (loader->loaded.stanzas.count == 0)
        return fail(problem, "%s: describes nothing; start with a section such as [coroutine]",
                    loader->file);
    return true;
}

static bool load(struct loader *loader, struct problem *problem)
{
    size_t size = loader->end - loader->next;

    if (size > LARGEST_FILE)
        return fail(problem, "%s: too large for a runtime description (over 1 MiB)", loader->file);
    if (memchr(loader->next, '\0', size))
        return fail(problem, "%s: not a text file; save a runtime description as UTF-8",
                    loader->file);

    char *text = xmemdup(loader->next, size, size + 1);

    blank_out(text, BYTE_ORDER_MARK);
    blank_out(text, NO_BREAK_SPACE);
    loader->next = text;
    loader->end = text + size;

    bool is_sound = parse(loader, problem);

    free(text);
    return is_sound;
}

static void free_stanzas(struct descriptions *descriptions)
{
    VECTOR_FOR_EACH (stanza, &descriptions->stanzas)
        stanza_free(stanza);
    VECTOR_FREE(&descriptions->stanzas);
}

static void move_stanzas(struct descriptions *from, bool shipped, struct descriptions *to)
{
    VECTOR_FOR_EACH (stanza, &from->stanzas) {
        if (stanza->is_shipped == shipped)
            VECTOR_PUSH(&to->stanzas, *stanza);
    }
}

static bool add_text(struct descriptions *descriptions, struct loader loader,
                     struct problem *problem)
{
    struct descriptions merged = {0};

    if (!load(&loader, problem)) {
        free_stanzas(&loader.loaded);
        return false;
    }
    move_stanzas(descriptions, false, &merged);
    move_stanzas(&loader.loaded, false, &merged);
    move_stanzas(descriptions, true, &merged);
    move_stanzas(&loader.loaded, true, &merged);
    VECTOR_FREE(&loader.loaded.stanzas);
    VECTOR_FREE(&descriptions->stanzas);
    *descriptions = merged;
    return true;
}

static bool add_file(struct descriptions *descriptions, const char *path, struct loader loader,
                     struct problem *problem)
{
    FILE *file = fopen(path, "rb");

    if (!file)
        return fail(problem, "%s: %s", path, strerror(errno));

    char *text = xmalloc(LARGEST_FILE + 1);

    loader.next = text;
    loader.end = text + fread(text, 1, LARGEST_FILE + 1, file);

    bool added = ferror(file) ? fail(problem, "%s: %s", path, strerror(errno))
                              : add_text(descriptions, loader, problem);

    free(text);
    fclose(file);
    return added;
}

bool descriptions_add_text(struct descriptions *descriptions, const char *name, const char *text,
                           size_t size, struct problem *problem)
{
    return add_text(descriptions, (struct loader){.file = name, .next = text, .end = text + size},
                    problem);
}

bool descriptions_add_file(struct descriptions *descriptions, const char *path,
                           struct problem *problem)
{
    return add_file(descriptions, path, (struct loader){.file = path}, problem);
}

static int is_description(const struct dirent *entry)
{
    return fnmatch("*.ini", entry->d_name, FNM_PERIOD) == 0;
}

bool descriptions_add_shipped(struct descriptions *descriptions, const char *directory,
                              struct problem *problem)
{
    struct dirent **entries;
    int count = scandir(directory, &entries, is_description, versionsort);
    bool added = true;

    if (count < 0)
        return fail(problem, "%s: %s", directory, strerror(errno));
    for (int i = 0; i < count; i++) {
        char *path = concat(directory, "/", entries[i]->d_name, NULL);
        struct loader loader = {.file = entries[i]->d_name, .is_shipped = true};

        added = added && add_file(descriptions, path, loader, problem);
        free(path);
        free(entries[i]);
    }
    free(entries);
    return added;
}

bool descriptions_have_wrapper(const struct descriptions *descriptions, const char *function)
{
    VECTOR_FOR_EACH (stanza, &descriptions->stanzas) {
        if (stanza->kind == STANZA_WRAPPER && stanza_matches(stanza, KEY_FUNCTION, function))
            return true;
    }
    return false;
}

struct descriptions *descriptions_new(void)
{
    return XCNEW(struct descriptions);
}

void descriptions_free(struct descriptions *descriptions)
{
    if (descriptions)
        free_stanzas(descriptions);
    free(descriptions);
}
