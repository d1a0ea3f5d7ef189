/* SPDX-License-Identifier: GPL-3.0-or-later */
/* sframe-coro record: a profile in which a coroutine's time is charged to its awaiters. */
#include <argp.h>
#include <libiberty/libiberty.h>
#include <limits.h>
#include <string.h>

#include "profile/session/session.h"
#include "tools/commands.h"
#include "tools/filter-options.h"

enum {
    /* Prime, so that it keeps step with no timer of the program's. */
    DEFAULT_RATE = 997,
    HIGHEST_RATE = 10000,
    DEFAULT_TABLE_MIB = 64,
    LARGEST_TABLE_MIB = 2047,
    MIB = 1 << 20,
    LONGEST_DURATION = 1000 * 1000 * 1000,
};

enum {
    OPTION_NATIVE = 256,
    OPTION_WAIT,
    OPTION_SAMPLER,
    OPTION_TABLE_MEMORY,
    OPTION_ROOT,
    OPTION_DEBUG_DIR,
    OPTION_RUNTIME,
};

static const struct argp_option options[] = {
    {"output", 'o', "OUT", 0, "Write the profile to OUT, which ends in " OUTPUT_EXTENSIONS, 0},
    {"frequency", 'F', "HZ", 0,
     "Take HZ samples for each second of CPU time, or with --wait up to so many a second (default "
     "997)",
     0},
    {"pid", 'p', "PID", 0, "Sample a running process from outside, until Ctrl-C", 0},
    {"all", 'a', NULL, 0, "Sample every process with BPF, until Ctrl-C or the end of a COMMAND", 0},
    {"duration", 'd', "SECONDS", 0, "Stop sampling after so long; a COMMAND runs on", 0},
    {"sampler", OPTION_SAMPLER, "auto|bpf|signal|ptrace", 0,
     "How to sample CPU time; the default, auto, takes BPF where that is allowed", 0},
    {"table-memory", OPTION_TABLE_MEMORY, "MIB", 0,
     "The kernel memory for the BPF sampler's tables (default 64)", 0},
    {"wait", OPTION_WAIT, NULL, 0, "Profile the time that tasks spend suspended, not CPU time", 0},
    {"native", OPTION_NATIVE, NULL, 0, "Show no awaiters, as other profilers do", 0},
    {"root", OPTION_ROOT, "task|thread", 0,
     "Start each stack at its outermost coroutine (the default for .svg) or where its thread did",
     0},
    {"debug-dir", OPTION_DEBUG_DIR, "DIR", 0, "Look for separate debug files in DIR too", 0},
    {"runtime", OPTION_RUNTIME, "FILE", 0,
     "Do not label pprof's samples with the wrappers that this description names", 0},
    {0},
};

static long parse_count(struct argp_state *state, const char *text, const char *what, long highest)
{
    char *end;
    long value = strtol(text, &end, 10);

    if (*end != '\0' || value < 1 || value > highest)
        argp_error(state, "%s must be a whole number from 1 to %ld, not '%s'", what, highest, text);
    return value;
}

static double parse_duration(struct argp_state *state, const char *text)
{
    char *end;
    double seconds = strtod(text, &end);
    bool has_known_unit = *end == '\0' || strcmp(end, "s") == 0;

    if (!has_known_unit || !(seconds > 0 && seconds <= LONGEST_DURATION))
        argp_error(state, "the duration must be a number of seconds above 0, not '%s'", text);
    return seconds;
}

static enum stack_root parse_root(struct argp_state *state, const char *text)
{
    if (strcasecmp(text, "task") == 0)
        return ROOT_TASK;
    if (strcasecmp(text, "thread") != 0)
        argp_error(state, "the root must be 'task' or 'thread', not '%s'", text);
    return ROOT_THREAD;
}

static enum sampler_kind parse_sampler(struct argp_state *state, const char *text)
{
    static const char *const names[] = {
        [SAMPLER_AUTO] = "auto",
        [SAMPLER_BPF] = "bpf",
        [SAMPLER_SIGNAL] = "signal",
        [SAMPLER_PTRACE] = "ptrace",
    };

    for (size_t kind = 0; kind < ARRAY_SIZE(names); kind++) {
        if (strcasecmp(text, names[kind]) == 0)
            return kind;
    }
    argp_error(state, "the sampler must be 'auto', 'bpf', 'signal' or 'ptrace', not '%s'", text);
    return SAMPLER_AUTO;
}

static void check_sampler(struct argp_state *state, const struct record_request *request)
{
    if (request->is_of_waits && (request->is_of_all || request->sampler != SAMPLER_AUTO))
        argp_error(state, "-a and --sampler are for CPU time; leave them out with --wait");
    if (request->is_of_all && request->sampler != SAMPLER_AUTO && request->sampler != SAMPLER_BPF)
        argp_error(state, "only BPF can sample every process; leave out -a or --sampler");
    if (request->process && request->sampler == SAMPLER_SIGNAL)
        argp_error(state,
                   "the signal sampler has to start the program; with -p, use bpf or ptrace");
}

static void check_request(struct argp_state *state, const struct record_request *request)
{
    if (!request->output)
        argp_error(state, "no output given; add -o OUT, ending in " OUTPUT_EXTENSIONS);
    else if (!output_has_known_extension(request->output))
        argp_error(state, "unknown extension in '%s'; use " OUTPUT_EXTENSIONS, request->output);
    if (request->is_of_all && request->process)
        argp_error(state, "give either -a or -p PID");
    if (!request->is_of_all && !request->process == !request->command)
        argp_error(state, "give either -p PID or a command, or -a for every process");
    check_sampler(state, request);
    if (request->is_of_waits && request->is_native)
        argp_error(state, "a suspended task has no native stack; give either --wait or --native");
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct record_request *request = state->input;

    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &request->filter;
        return 0;
    case 'o':
        request->output = argument;
        return 0;
    case 'F':
        request->rate = parse_count(state, argument, "the frequency", HIGHEST_RATE);
        return 0;
    case 'p':
        request->process = parse_count(state, argument, "the process ID", INT_MAX);
        return 0;
    case 'a':
        request->is_of_all = true;
        return 0;
    case OPTION_SAMPLER:
        request->sampler = parse_sampler(state, argument);
        return 0;
    case OPTION_TABLE_MEMORY:
        request->table_bytes = MIB * parse_count(state, argument, "the memory", LARGEST_TABLE_MIB);
        return 0;
    case 'd':
        request->duration = parse_duration(state, argument);
        return 0;
    case OPTION_NATIVE:
        request->is_native = true;
        return 0;
    case OPTION_WAIT:
        request->is_of_waits = true;
        return 0;
    case OPTION_ROOT:
        request->root = parse_root(state, argument);
        return 0;
    case OPTION_DEBUG_DIR:
        VECTOR_PUSH(&request->debug_directories, argument);
        return 0;
    case OPTION_RUNTIME:
        VECTOR_PUSH(&request->runtimes, argument);
        return 0;
    case ARGP_KEY_ARGS:
        request->command = state->argv + state->next;
        return 0;
    case ARGP_KEY_END:
        check_request(state, request);
        if (request->root == ROOT_UNCHOSEN)
            request->root = request->is_native ? ROOT_THREAD : output_usual_root(request->output);
        VECTOR_PUSH(&request->debug_directories, NULL);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

int command_record(int argc, char **argv)
{
    static const struct argp parser = {
        .options = options,
        .parser = parse_option,
        .children = filter_options,
        .args_doc = "-o OUT -- COMMAND [ARGUMENT...]\n-o OUT -p PID\n-o OUT -a",
        .doc = "Profile CPU time or waiting time, charging each coroutine's to those that await it."
               "\vOUT.folded gets folded stacks, OUT.pb.gz a pprof profile and OUT.svg a flame "
               "graph. With a COMMAND, the exit status is the command's.",
    };
    struct record_request request = {.rate = DEFAULT_RATE, .table_bytes = DEFAULT_TABLE_MIB * MIB};

    argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &request);

    int status = session_run(&request);

    filter_free(&request.filter);
    VECTOR_FREE(&request.runtimes);
    VECTOR_FREE(&request.debug_directories);
    return status;
}
