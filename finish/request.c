/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finish/request.h"

enum {
    OPTION_ANCHOR = 0x100,
    OPTION_RUNTIME,
};

static error_t parse_user_option(int key, char *argument, struct argp_state *state)
{
    struct user_options *options = state->input;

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
    case ARGP_KEY_ARG:
        if (request->input)
            argp_error(state, "give one file at a time");
        request->input = argument;
        return 0;
    case ARGP_KEY_NO_ARGS:
        argp_error(state, "no file given");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}
