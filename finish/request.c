/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finish/request.h"

#include <fnmatch.h>

enum {
    OPTION_ANCHOR = 0x100,
    OPTION_RUNTIME,
    OPTION_SFRAME_VERSION,
};

static unsigned parse_sframe_version(const char *argument, const struct argp_state *state)
{
    if (fnmatch("[123]", argument, 0) != 0)
        argp_error(state, "--sframe-version takes 1, 2 or 3, not '%s'", argument);
    return argument[0] - '0';
}

static error_t parse_user_option(int key, char *argument, struct argp_state *state)
{
    struct user_options *options = state->input;

    if (key == OPTION_SFRAME_VERSION) {
        options->sframe_version = parse_sframe_version(argument, state);
        return 0;
    }
    if (key != OPTION_ANCHOR && key != OPTION_RUNTIME)
        return ARGP_ERR_UNKNOWN;
    if (argument[0] == '\0')
        argp_error(state, "--%s needs a value", key == OPTION_ANCHOR ? "anchor" : "runtime");
    VECTOR_PUSH(key == OPTION_ANCHOR ? &options->anchors : &options->runtimes, argument);
    return 0;
}

const struct argp user_options_parser = {
    .options =
        (const struct argp_option[]){
            {"anchor", OPTION_ANCHOR, "PATTERN", 0,
             "Treat as anchors the functions whose qualified names match, such as "
             "'Task<*>::Resume'; may be repeated",
             0},
            {"runtime", OPTION_RUNTIME, "FILE", 0,
             "Use this runtime description beside the shipped ones; may be repeated", 0},
            {"sframe-version", OPTION_SFRAME_VERSION, "N", 0,
             "The version of .sframe: 1, 2 or 3. By default, the newest that the binutils in use "
             "can read",
             0},
            {0},
        },
    .parser = parse_user_option,
};

void user_options_free(struct user_options *options)
{
    VECTOR_FREE(&options->anchors);
    VECTOR_FREE(&options->runtimes);
}

error_t parse_finish_option(int key, char *argument, struct argp_state *state)
{
    struct finish_request *request = state->input;

    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &request->user;
        return 0;
    case 'o':
        request->output = argument;
        return 0;
    case 's':
    case 'S':
        request->strip = key == 's' ? STRIP_ALL : STRIP_DEBUG;
        return 0;
    case 'k':
        request->keeps_tables = true;
        return 0;
    case 'l':
        request->linker = argument;
        return 0;
    case 'n':
        request->name = argument;
        return 0;
    case ARGP_KEY_ARG:
        if (request->input.path)
            argp_error(state, "give one file at a time");
        request->input = file_watch_start(argument);
        request->name = request->name ? request->name : argument;
        return 0;
    case ARGP_KEY_NO_ARGS:
        argp_error(state, "no file given");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}
