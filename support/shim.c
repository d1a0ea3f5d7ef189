/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Only the compiler knows which tool it would have run: that depends on its target, its version,
 * where it is installed, and the other -B options. So it is asked, with the flag taken away.
 */
#include "support/shim.h"

#include <errno.h>
#include <fnmatch.h>
#include <libgen.h>
#include <libiberty/libiberty.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/process.h"

const char *shim_path(void)
{
    return (const char *)getauxval(AT_EXECFN);
}

bool is_shim_directory(const char *directory)
{
    char *marker = concat(directory, "/" SHIM_OPTIONS_NAME, NULL);
    bool found = access(marker, F_OK) == 0;

    free(marker);
    return found;
}

/* A program that is neither this shim nor that of another installation. */
static bool is_real_tool(const char *path)
{
    struct stat tool;
    struct stat self;

    if (stat(path, &tool) != 0 || !S_ISREG(tool.st_mode) || access(path, X_OK) != 0)
        return false;
    if (stat(shim_path(), &self) == 0 && self.st_dev == tool.st_dev && self.st_ino == tool.st_ino)
        return false;

    char *copy = xstrdup(path);
    bool is_shim = is_shim_directory(dirname(copy));

    free(copy);
    return !is_shim;
}

static char *search_path(const char *name)
{
    char *list = xstrdup(getenv("PATH") ? getenv("PATH") : "/usr/bin:/bin");
    char *found = NULL;

    for (char *rest = list, *directory; !found && (directory = strsep(&rest, ":"));) {
        found = concat(*directory ? directory : ".", "/", name, NULL);
        if (!is_real_tool(found)) {
            free(found);
            found = NULL;
        }
    }
    free(list);
    return found;
}

/* GCC exports its -B directories in COMPILER_PATH, and both compilers search that. */
static void hide_shims_in_environment(const char *compiler_path)
{
    char *list = xstrdup(compiler_path);
    char *kept = NULL;

    for (char *rest = list, *directory; (directory = strsep(&rest, ":"));) {
        if (!is_shim_directory(directory))
            kept = kept ? reconcat(kept, kept, ":", directory, NULL) : xstrdup(directory);
    }
    if (kept)
        setenv("COMPILER_PATH", kept, true);
    else
        unsetenv("COMPILER_PATH");
    free(kept);
    free(list);
}

/* A path, a bare name that stands for a search of PATH, or NULL. */
static char *ask_compiler(const char *program, word_list *command, const char *name)
{
    char *question = concat("-print-prog-name=", name, NULL);
    char *compiler_path = getenv("COMPILER_PATH") ? xstrdup(getenv("COMPILER_PATH")) : NULL;

    VECTOR_PUSH(command, question);
    if (compiler_path)
        hide_shims_in_environment(compiler_path);

    char *answer = process_output(program, words_as_argv(command));

    if (compiler_path)
        setenv("COMPILER_PATH", compiler_path, true);
    free(compiler_path);
    free(question);
    VECTOR_FREE(command);
    return answer;
}

/* Whether this option, joined to its value or followed by it, is one that moves the search. */
static bool steers_search(const char *word, const char *next, const char **value)
{
    static const char *const options[] = {
        "-B",
        "--prefix",
        "-target",
        "--target",
        "--gcc-toolchain",
        "--sysroot",
        "--config",
        "--gcc-install-dir",
        "--gcc-triple",
        "--config-user-dir",
        "--config-system-dir",
        "-ccc-install-dir",
    };

    for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
        size_t length = strlen(options[i]);

        if (strncmp(word, options[i], length) != 0)
            continue;
        if (word[length] == '\0' && next) {
            *value = next;
            return true;
        }
        if (word[length] == '=' || strcmp(options[i], "-B") == 0) {
            *value = word + length + (word[length] == '=');
            return true;
        }
    }
    return false;
}

static bool selects_toolchain(const char *word)
{
    static const char *const options[] = {
        "-m32", "-mx32", "-m64", "-no-canonical-prefixes", "--no-default-config",
    };

    for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
        if (strcmp(word, options[i]) == 0)
            return true;
    }
    return false;
}

/* Copies those of a compiler's arguments that bear on where it finds tools, but for the flag. */
static void append_search_options(word_list *command, char *const *words)
{
    for (; *words; words++) {
        const char *value;

        if (selects_toolchain(*words))
            VECTOR_PUSH(command, *words);
        if (!steers_search(words[0], words[1], &value))
            continue;
        if (!is_shim_directory(value)) {
            VECTOR_PUSH(command, words[0]);
            if (value == words[1])
                VECTOR_PUSH(command, value);
        }
        words += value == words[1];
    }
}

/* The parent's arguments, with response files expanded, or NULL. */
static char **parent_arguments(void)
{
    char *path = xasprintf("/proc/%d/cmdline", getppid());
    FILE *file = fopen(path, "re");
    word_list words = {0};
    char *word = NULL;
    size_t capacity = 0;

    free(path);
    if (!file)
        return NULL;
    while (getdelim(&word, &capacity, '\0', file) > 0)
        VECTOR_PUSH(&words, xstrdup(word));
    free(word);
    fclose(file);

    int count = (int)words.count;
    char **arguments = dupargv(words_as_argv(&words));

    VECTOR_FOR_EACH (copied, &words)
        free((char *)*copied);
    VECTOR_FREE(&words);
    expandargv(&count, &arguments);
    return arguments;
}

/* clang exports nothing, but it is the shim's parent. Its own name can select a target. */
static char *ask_clang(const char *name)
{
    char *link = xasprintf("/proc/%d/exe", getppid());
    char *program = lrealpath(link);
    bool is_clang = fnmatch("*[cf]lang*", lbasename(program), 0) == 0 ||
                    strcmp(lbasename(program), "llvm") == 0;
    char **arguments = is_clang ? parent_arguments() : NULL;
    char *answer = NULL;

    if (arguments && arguments[0]) {
        word_list command = {0};

        VECTOR_PUSH(&command, arguments[0]);
        append_search_options(&command, arguments + 1);
        answer = ask_compiler(program, &command, name);
    }
    freeargv(arguments);
    free(program);
    free(link);
    return answer;
}

/* A cross GCC that has no linker in its own directories looks on PATH for TARGET-NAME. */
static char *add_cross_prefix(char *gcc, char *name)
{
    char *specs = process_output(gcc, (char *[]){gcc, "-dumpspecs", NULL});
    bool is_cross = specs && strstr(specs, "*cross_compile:\n1");
    char *target = is_cross ? process_output(gcc, (char *[]){gcc, "-dumpmachine", NULL}) : NULL;

    if (target)
        name = reconcat(name, target, "-", name, NULL);
    free(target);
    free(specs);
    return name;
}

static char *ask_gcc(const char *name)
{
    if (!getenv("COLLECT_GCC") || !getenv("COLLECT_GCC_OPTIONS"))
        return NULL;

    char *gcc = xstrdup(getenv("COLLECT_GCC"));
    char **arguments = buildargv(getenv("COLLECT_GCC_OPTIONS"));
    word_list command = {0};

    VECTOR_PUSH(&command, gcc);
    append_search_options(&command, arguments);

    char *answer = ask_compiler(gcc, &command, name);

    freeargv(arguments);
    if (answer && !strchr(answer, '/') && strcmp(name, "as") != 0)
        answer = add_cross_prefix(gcc, answer);
    free(gcc);
    return answer;
}

char *shim_real_tool(void)
{
    const char *name = lbasename(shim_path());
    char *answer = ask_clang(name);

    if (!answer)
        answer = ask_gcc(name);
    if (answer && strchr(answer, '/') && is_real_tool(answer))
        return answer;
    if (answer && !strchr(answer, '/'))
        name = answer;

    char *tool = search_path(name);

    if (!tool) {
        report_error(NULL, "cannot find '%s'; install it, or add its directory to PATH", name);
        exit(EXIT_FAILURE);
    }
    free(answer);
    return tool;
}

void shim_exec(char *const *argv)
{
    execvp(argv[0], argv);
    report_error(argv[0], "cannot run it: %s", strerror(errno));
    exit(EXIT_FAILURE);
}
