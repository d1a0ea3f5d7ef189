/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Options cannot ride on a compiler's command line, so they live in a directory of the user's,
 * beside links to the installed shims. Its name is a hash of all that it holds: a changed option
 * or description is a changed flag, which makes a build system rebuild.
 *
 * It is state, not cache. A compiler ignores a -B directory that is gone, so a build configured
 * with the flag would lose its tables without a word if a cleaner removed it.
 */
#include "ld-plugin/shim-directory.h"

#include <dirent.h>
#include <errno.h>
#include <libiberty/libiberty.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "finish/describe/descriptions.h"
#include "support/install.h"
#include "support/replace-file.h"
#include "support/shim.h"

enum {
    MAX_DESCRIPTION_SIZE = 1 << 20
};

struct description {
    const char *name; /* without its directory */
    char *text;
    size_t size;
};

struct recipe {
    char *installed; /* the installed shim directory */
    const word_list *anchors;
    unsigned sframe_version;
    VECTOR(struct description) descriptions;
};

static bool needs_no_quoting(const char *path)
{
    static const char plain[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789/._+-";

    return path[0] == '/' && path[strspn(path, plain)] == '\0';
}

/* The file is read once, so that what is checked is what is kept, even from a pipe. */
static bool add_description(struct recipe *recipe, const char *path, struct descriptions *checked,
                            struct problem *problem)
{
    FILE *file = fopen(path, "re");

    if (!file)
        return fail(problem, "%s: %s", path, strerror(errno));

    char *text = xmalloc(MAX_DESCRIPTION_SIZE + 1);
    size_t size = fread(text, 1, MAX_DESCRIPTION_SIZE + 1, file);
    int error = ferror(file) ? errno : 0;

    fclose(file);
    VECTOR_PUSH(&recipe->descriptions, (struct description){lbasename(path), text, size});
    if (error)
        return fail(problem, "%s: %s", path, strerror(error));
    if (size > MAX_DESCRIPTION_SIZE)
        return fail(problem, "%s: it is too large to be a runtime description", path);
    return descriptions_add_text(checked, path, text, size, problem);
}

static bool add_descriptions(struct recipe *recipe, const word_list *paths, struct problem *problem)
{
    struct descriptions *checked = descriptions_new();
    bool ok = true;

    VECTOR_FOR_EACH (path, paths)
        ok = ok && add_description(recipe, *path, checked, problem);
    descriptions_free(checked);
    return ok;
}

/* Two checksums side by side: the directories are private, so only accidents matter. */
struct digest {
    uLong crc;
    uLong adler;
};

static void digest_add(struct digest *digest, const void *bytes, size_t size)
{
    digest->crc = crc32_z(crc32(digest->crc, (const Bytef *)&size, sizeof size), bytes, size);
    digest->adler = adler32_z(digest->adler, bytes, size);
}

static char *name_by_content(const struct recipe *recipe)
{
    struct digest digest = {0};

    digest_add(&digest, recipe->installed, strlen(recipe->installed));
    digest_add(&digest, &recipe->sframe_version, sizeof recipe->sframe_version);
    digest_add(&digest, &recipe->anchors->count, sizeof recipe->anchors->count);
    VECTOR_FOR_EACH (anchor, recipe->anchors)
        digest_add(&digest, *anchor, strlen(*anchor));
    VECTOR_FOR_EACH (description, &recipe->descriptions) {
        digest_add(&digest, description->name, strlen(description->name));
        digest_add(&digest, description->text, description->size);
    }
    return xasprintf(SHIM_DIRECTORY_NAME "-%08lx%08lx", digest.crc, digest.adler);
}

static bool make_directories(char *path, struct problem *problem)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
    return mkdir(path, S_IRWXU) == 0 || errno == EEXIST ||
           fail(problem, "cannot create %s: %s", path, strerror(errno));
}

static bool keep_file(const char *path, const char *text, size_t size, struct problem *problem)
{
    struct file_piece whole = {.bytes = text, .size = size};
    const struct file_contents contents = {.pieces = {&whole, 1, 1}, .size = size};
    struct stat status;

    if (stat(path, &status) == 0 && (size_t)status.st_size == size)
        return true;
    return replace_file(path, &contents, NULL, problem);
}

static bool keep_options(const char *directory, const struct recipe *recipe,
                         struct problem *problem)
{
    char *text = NULL;
    size_t size = 0;
    FILE *options = open_memstream(&text, &size);
    bool ok = true;

    if (recipe->sframe_version)
        fprintf(options, "--sframe-version=%u\n", recipe->sframe_version);
    VECTOR_FOR_EACH (anchor, recipe->anchors)
        writeargv((char *[]){"--anchor", (char *)*anchor, NULL}, options);
    VECTOR_FOR_EACH (description, &recipe->descriptions) {
        long number = description - recipe->descriptions.items + 1;
        char *copy = xasprintf("%s/%ld-%s", directory, number, description->name);

        ok = ok && keep_file(copy, description->text, description->size, problem);
        writeargv((char *[]){"--runtime", copy, NULL}, options);
        free(copy);
    }
    fclose(options);

    char *path = concat(directory, "/" SHIM_OPTIONS_NAME, NULL);

    ok = ok && keep_file(path, text, size, problem);
    free(path);
    free(text);
    return ok;
}

static bool keep_links(const char *directory, const char *installed, struct problem *problem)
{
    DIR *shims = opendir(installed);
    bool ok = true;

    if (!shims)
        return fail(problem, "cannot read %s: %s", installed, strerror(errno));
    for (const struct dirent *entry; ok && (entry = readdir(shims));) {
        if (entry->d_name[0] == '.' || strcmp(entry->d_name, SHIM_OPTIONS_NAME) == 0)
            continue;

        char *target = concat(installed, "/", entry->d_name, NULL);
        char *link = concat(directory, "/", entry->d_name, NULL);

        if (symlink(target, link) != 0 && errno != EEXIST)
            ok = fail(problem, "cannot create %s: %s", link, strerror(errno));
        free(link);
        free(target);
    }
    closedir(shims);
    return ok;
}

/* Compilers run what is in it, so nobody else may be able to write there. */
static bool make_private_directory(char *path, struct problem *problem)
{
    struct stat status;

    if (!needs_no_quoting(path))
        return fail(problem, "%s would need quoting", path);
    if (!make_directories(path, problem))
        return false;
    if (lstat(path, &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid != geteuid() ||
        (status.st_mode & (S_IWGRP | S_IWOTH)))
        return fail(problem, "%s is not a private directory of yours", path);
    return true;
}

/* Makes whatever is missing of it. Each step is atomic, so several can run at once. */
static char *keep_directory(char *parent, const struct recipe *recipe, struct problem *problem)
{
    char *name = name_by_content(recipe);
    char *directory = concat(parent, "/", name, NULL);

    free(name);
    if (make_private_directory(parent, problem) && make_directories(directory, problem) &&
        keep_options(directory, recipe, problem) &&
        keep_links(directory, recipe->installed, problem))
        return directory;
    free(directory);
    return NULL;
}

static char *below_variable(const char *variable, const char *rest)
{
    const char *value = getenv(variable);

    return value && *value ? concat(value, rest, NULL) : NULL;
}

static char *keep_directory_somewhere(const struct recipe *recipe, struct problem *problem)
{
    char *shared_name = xasprintf("/" PACKAGE_NAME "-%u", geteuid());
    char *parents[] = {
        below_variable("XDG_STATE_HOME", "/" PACKAGE_NAME),
        below_variable("HOME", "/.local/state/" PACKAGE_NAME),
        concat("/var/tmp", shared_name, NULL),
        below_variable("TMPDIR", shared_name),
        concat("/tmp", shared_name, NULL),
    };
    char *directory = NULL;
    struct problem last;

    for (size_t i = 0; i < ARRAY_SIZE(parents); i++) {
        if (!directory && parents[i])
            directory = keep_directory(parents[i], recipe, &last);
        free(parents[i]);
    }
    free(shared_name);
    if (!directory)
        fail(problem, "%s; set XDG_STATE_HOME to a writable directory with a plain name",
             last.text);
    return directory;
}

static bool is_installed(const char *directory, struct problem *problem)
{
    char *shim = concat(directory, "/ld", NULL);
    bool found = access(shim, X_OK) == 0 ||
                 fail(problem, "%s: %s; install " PACKAGE_NAME " again", shim, strerror(errno));

    free(shim);
    return found;
}

char *shim_directory_for(const struct user_options *options, struct problem *problem)
{
    struct recipe recipe = {
        .installed = install_path(INSTALL_PKGLIB, SHIM_DIRECTORY_NAME),
        .anchors = &options->anchors,
        .sframe_version = options->sframe_version,
    };
    bool is_plain = !user_options_are_given(options) && !options->sframe_version &&
                    needs_no_quoting(recipe.installed);
    char *directory = NULL;

    if (is_installed(recipe.installed, problem) &&
        add_descriptions(&recipe, &options->runtimes, problem))
        directory =
            is_plain ? xstrdup(recipe.installed) : keep_directory_somewhere(&recipe, problem);
    VECTOR_FOR_EACH (description, &recipe.descriptions)
        free(description->text);
    VECTOR_FREE(&recipe.descriptions);
    free(recipe.installed);
    return directory;
}
