/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The sframe-coro program: picks the command and hands it the remaining arguments. */
#include <argp.h>
#include <errno.h>
#include <libiberty/libiberty.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/diagnostic.h"
#include "support/install.h"
#include "tools/commands.h"

/* tools/dump.c says why that is a program of its own. */
static int command_dump(int argc, char **argv)
{
    char *program = install_path(INSTALL_PKGLIB, "dump");

    (void)argc;
    execv(program, argv);
    report_error(program, "%s; install sframe-coro again", strerror(errno));
    free(program);
    return EXIT_FAILURE;
}

static const struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} commands[] = {
    {"flags", command_flags, "Print the flag for compiling and linking"},
    {"annotate", command_annotate, "Add the tables to a file that is already linked"},
    {"dump", command_dump, "Show SFrame rows and coroutine entries"},
    {"verify", command_verify, "Check the tables, and say what will not be traced"},
    {"stack", command_stack, "Print the stacks of a process or a core"},
    {"record", command_record, "Profile, charging time to the coroutines that await"},
    {"run", command_run, "Run a command, and report its crash or uncaught exception"},
    {"symbolize", command_symbolize, "Turn the raw traces in a log into frames"},
    {0},
};

struct choice {
    const struct command *command;
    int position;
};

static error_t parse_command(int key, char *argument, struct argp_state *state)
{
    struct choice *choice = state->input;

    if (key == ARGP_KEY_NO_ARGS)
        argp_error(state, "no command given");
    if (key != ARGP_KEY_ARG)
        return ARGP_ERR_UNKNOWN;
    for (const struct command *command = commands; command->name; command++) {
        if (strcmp(command->name, argument) == 0)
            choice->command = command;
    }
    if (!choice->command)
        argp_error(state, "unknown command '%s'", argument);
    choice->position = state->next - 1;
    state->next = state->argc;
    return 0;
}

static struct choice choose_command(int argc, char **argv)
{
    struct argp_option help[ARRAY_SIZE(commands) + 2] = {{.doc = "Commands:"}};
    struct argp_option *line = help + 1;
    struct choice choice = {0};

    for (const struct command *command = commands; command->name; command++) {
        *line++ = (struct argp_option){
            .name = command->name,
            .flags = OPTION_DOC | OPTION_NO_USAGE,
            .doc = command->summary,
        };
    }
    *line = (struct argp_option){.doc = "Options:", .group = -1};

    const struct argp parser = {
        .options = help,
        .parser = parse_command,
        .args_doc = "COMMAND [ARGUMENT...]",
        .doc = "Stack traces that show who awaits a C++ coroutine."
               "\vEach command has its own --help.",
    };
    argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &choice);
    return choice;
}

int main(int argc, char **argv)
{
    command_begin();

    struct choice choice = choose_command(argc, argv);
    static char title[64];

    snprintf(title, sizeof title, PACKAGE_NAME " %s", choice.command->name);
    argv[choice.position] = title;
    return command_end(choice.command->run(argc - choice.position, argv + choice.position));
}
