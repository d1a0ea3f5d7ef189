/* SPDX-License-Identifier: GPL-3.0-or-later */
/* sframe-coro symbolize: copies a log, with its raw traces turned into frames. */
#include <errno.h>
#include <libiberty/libiberty.h>
#include <string.h>
#include <unistd.h>

#include "hooks/markup/wording.h"
#include "inspect/markup/filter.h"
#include "tools/commands.h"
#include "tools/options.h"

enum {
    OPTION_DEBUG_DIR = 256,
    OPTION_SYSROOT,
};

struct symbolize_request {
    const char *log; /* or NULL */
    const char *sysroot;
    word_list executables;
    word_list debug_directories;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct symbolize_request *request = state->input;

    switch (key) {
    case 'e':
        /* Not fatal, since the hooks name a file in /proc, which may not be mounted. */
        if (access(argument, F_OK) != 0 && errno == ENOENT)
            report_warning(argument, "there is no such file, so --exe has no effect");
        VECTOR_PUSH(&request->executables, argument);
        return 0;
    case OPTION_DEBUG_DIR:
        VECTOR_PUSH(&request->debug_directories, parse_directory(argument, state));
        return 0;
    case OPTION_SYSROOT:
        request->sysroot = parse_directory(argument, state);
        return 0;
    case ARGP_KEY_ARG:
        if (state->arg_num > 0)
            argp_error(state, "give one log at a time");
        request->log = strcmp(argument, "-") == 0 ? NULL : argument;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static bool symbolize(const struct symbolize_request *request)
{
    const char *name = request->log ? request->log : "standard input";
    FILE *log = request->log ? fopen(request->log, "re") : stdin;
    struct layout layout = {
        .symbolizer = symbolizer_new(request->debug_directories.items),
        .sysroot = request->sysroot,
        .executables = &request->executables,
    };

    if (log)
        markup_filter(log, stdout, &layout);

    bool is_read = log && !ferror(log);
    bool is_whole = is_read && layout.refused.count == 0;

    if (!is_read)
        report_error(name, "%s", strerror(errno));
    if (log)
        fclose(log);
    layout_free(&layout);
    symbolizer_free(layout.symbolizer);
    return is_whole;
}

int command_symbolize(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"exe", 'e', "FILE", 0, "Use FILE for the module that has its build ID; may be repeated",
         0},
        {"debug-dir", OPTION_DEBUG_DIR, "DIR", 0, "Look here for debug files too; may be repeated",
         0},
        {"sysroot", OPTION_SYSROOT, "DIR", 0, "Find the program's files under this root", 0},
        {0},
    };
    static const struct argp parser = {
        .options = options,
        .parser = parse_option,
        .args_doc = "[FILE]",
        .doc = "Copy a log to standard output, with its raw traces turned into frames."
               "\vWith no FILE, read standard input. The exit status is 1 if a program or library "
               "is missing, or has another build ID.",
    };
    struct symbolize_request request = {0};
    const char *inherited = getenv(DEBUG_DIRECTORIES_VARIABLE);
    char *directories = xstrdup(inherited ? inherited : "");

    argp_parse(&parser, argc, argv, 0, NULL, &request);
    for (char *each = strtok(directories, ":"); each; each = strtok(NULL, ":"))
        VECTOR_PUSH(&request.debug_directories, each);
    VECTOR_PUSH(&request.debug_directories, NULL);

    bool is_whole = symbolize(&request);

    VECTOR_FREE(&request.debug_directories);
    VECTOR_FREE(&request.executables);
    free(directories);
    return is_whole ? EXIT_SUCCESS : EXIT_FAILURE;
}
