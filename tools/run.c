/* SPDX-License-Identifier: GPL-3.0-or-later */
/* sframe-coro run: becomes a command, with the hooks loaded and crash reports on. */
#include <errno.h>
#include <libiberty/libiberty.h>
#include <string.h>
#include <unistd.h>

#include "hooks/markup/wording.h"
#include "inspect/preload.h"
#include "support/process.h"
#include "tools/commands.h"
#include "tools/options.h"

enum {
    OPTION_DEBUG_DIR = 256,
    OPTION_RAW,
};

static void add_debug_directory(const char *argument, const struct argp_state *state)
{
    char *path = lrealpath(parse_directory(argument, state));

    if (strchr(path, ':'))
        argp_error(state, "'%s' has a colon in its name; move it", path);
    environment_append(DEBUG_DIRECTORIES_VARIABLE, path);
    free(path);
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    char ***command = state->input;

    switch (key) {
    case OPTION_DEBUG_DIR:
        add_debug_directory(argument, state);
        return 0;
    case OPTION_RAW:
        setenv(SYMBOLIZER_VARIABLE, "", true);
        return 0;
    case ARGP_KEY_ARGS:
        *command = state->argv + state->next;
        return 0;
    case ARGP_KEY_NO_ARGS:
        argp_error(state, "no command given");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

int command_run(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"debug-dir", OPTION_DEBUG_DIR, "DIR", 0, "Look here for debug files too; may be repeated",
         0},
        {"raw", OPTION_RAW, NULL, 0, "Leave the frames for '" PACKAGE_NAME " symbolize' to name",
         0},
        {0},
    };
    static const struct argp parser = {
        .options = options,
        .parser = parse_option,
        .args_doc = "[--] COMMAND [ARGUMENT...]",
        .doc = "Run a command, and report its crash or uncaught exception on standard error."
               "\vThe command takes this process's place, so its exit status, signals, input and "
               "terminal are its own. The programs that it starts report their crashes too.",
    };
    char **command = NULL;
    struct problem problem;

    argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &command);
    if (!preload_crash_reports(&problem)) {
        report_error(NULL, "%s", problem.text);
        return EXIT_FAILURE;
    }

    const char *obstacle = preload_obstacle(command[0]);

    if (obstacle)
        report_warning(command[0],
                       "%s, so the hooks cannot be loaded into it; for a crash report, "
                       "link them and call sframe_coro_report_crashes()",
                       obstacle);
    execvp(command[0], command);

    int error = errno;

    report_error(command[0], "cannot run it: %s", strerror(error));
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}
