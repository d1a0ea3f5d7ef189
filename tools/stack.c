/* SPDX-License-Identifier: GPL-3.0-or-later */
/* sframe-coro stack: prints the logical stacks of a live process or a core file. */
#include <argp.h>
#include <limits.h>
#include <stdio.h>

#include "inspect/arguments/arguments.h"
#include "inspect/capture.h"
#include "inspect/filter.h"
#include "inspect/report/report.h"
#include "support/text.h"
#include "tools/commands.h"
#include "tools/filter-options.h"
#include "tools/options.h"

enum {
    OPTION_PID = 'p',
    OPTION_CORE = 256,
    OPTION_TASKS,
    OPTION_TREE,
    OPTION_ARGS,
    OPTION_FIBERS,
    OPTION_JSON,
    OPTION_DEBUG_DIR,
    OPTION_SYSROOT,
};

struct stack_request {
    struct capture_source source;
    VECTOR(const char *) debug_directories;
    struct stack_filter filter;
    unsigned parts;
    bool with_arguments;
    bool as_json;
};

static const struct argp_option options[] = {
    {"pid", OPTION_PID, "PID", 0, "Look at a running process", 0},
    {"core", OPTION_CORE, "CORE", 0, "Look at a core file", 0},
    {"tasks", OPTION_TASKS, NULL, 0, "Add the suspended coroutines", 0},
    {"tree", OPTION_TREE, NULL, 0, "Add the suspended coroutines as trees of who awaits whom", 0},
    {"args", OPTION_ARGS, NULL, 0, "Add the suspended coroutines, with their arguments", 0},
    {"fibers", OPTION_FIBERS, NULL, 0, "Add the parked green threads", 0},
    {"json", OPTION_JSON, NULL, 0, "Print one JSON object", 0},
    {"debug-dir", OPTION_DEBUG_DIR, "DIR", 0, "Look here for debug files too; may be repeated", 0},
    {"sysroot", OPTION_SYSROOT, "DIR", 0, "Find the program's files under this root", 0},
    {0},
};

static pid_t parse_pid(const char *text, const struct argp_state *state)
{
    char *end;
    long pid = strtol(text, &end, 10);

    if (*end != '\0' || pid <= 0 || pid > INT_MAX)
        argp_error(state, "'%s' is not a process ID", text);
    return (pid_t)pid;
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct stack_request *request = state->input;

    if ((key == OPTION_PID || key == OPTION_CORE) && (request->source.pid || request->source.core))
        argp_error(state, "give one process or one core");
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &request->filter;
        return 0;
    case OPTION_PID:
        request->source.pid = parse_pid(argument, state);
        return 0;
    case OPTION_CORE:
        request->source.core = argument;
        return 0;
    case OPTION_TASKS:
    case OPTION_FIBERS:
        request->parts |= key == OPTION_TASKS ? SNAPSHOT_TASKS : SNAPSHOT_FIBERS;
        return 0;
    case OPTION_TREE:
        request->parts |= SNAPSHOT_TASKS | SNAPSHOT_TREE;
        return 0;
    case OPTION_ARGS:
        request->parts |= SNAPSHOT_TASKS;
        request->with_arguments = true;
        return 0;
    case OPTION_JSON:
        request->as_json = true;
        return 0;
    case OPTION_DEBUG_DIR:
        VECTOR_PUSH(&request->debug_directories, parse_directory(argument, state));
        return 0;
    case OPTION_SYSROOT:
        request->source.sysroot = parse_directory(argument, state);
        return 0;
    case ARGP_KEY_ARG:
        if (!request->source.core || request->source.executable)
            argp_error(state, "unexpected argument '%s'; give -p PID, or --core CORE [EXE]",
                       argument);
        request->source.executable = argument;
        return 0;
    case ARGP_KEY_END:
        if (!request->source.pid && !request->source.core)
            argp_error(state, "give -p PID, or --core CORE");
        VECTOR_PUSH(&request->debug_directories, NULL);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

/* Returns whether everything could be read. */
static bool print_snapshot(const struct snapshot *snapshot, const char *subject, bool as_json)
{
    snapshot_check_files(snapshot);
    if (as_json)
        report_json(stdout, snapshot);
    else
        report_text(stdout, snapshot);
    VECTOR_FOR_EACH (warning, &snapshot->program->warnings)
        report_warning(subject, "%s", text_make_printable(*warning));
    return snapshot->program->warnings.count == 0;
}

int command_stack(int argc, char **argv)
{
    static const struct argp parser = {
        .options = options,
        .parser = parse_option,
        .children = filter_options,
        .args_doc = "-p PID\n--core CORE [EXE]",
        .doc = "Print every thread's stack, with the awaiters of each running coroutine.",
    };
    struct stack_request request = {0};

    argp_parse(&parser, argc, argv, 0, NULL, &request);

    struct symbolizer *symbolizer = symbolizer_new(request.debug_directories.items);
    struct snapshot snapshot = {
        .parts = request.parts,
        .read_arguments = request.with_arguments ? read_arguments : NULL,
    };
    struct problem problem;
    char process[32];
    const char *subject = request.source.core ? request.source.core : process;
    bool succeeded = capture(&request.source, symbolizer, &snapshot, &problem);

    snprintf(process, sizeof process, "process %d", request.source.pid);
    if (succeeded && filter_snapshot(&request.filter, &snapshot))
        report_warning(subject, "--focus and --ignore leave no stack to show");
    if (succeeded)
        succeeded = print_snapshot(&snapshot, subject, request.as_json);
    else
        report_error(subject, "%s", problem.text);
    snapshot_free(&snapshot);
    if (snapshot.program)
        program_close(snapshot.program);
    symbolizer_free(symbolizer);
    filter_free(&request.filter);
    VECTOR_FREE(&request.debug_directories);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
