/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Keeps open the program that gdb is debugging. gdb has it stopped already, so it is read and
 * never traced, and its threads' registers come from gdb.
 */
#include <libiberty/libiberty.h>
#include <string.h>

#include "inspect/core.h"
#include "inspect/debugger/queries.h"
#include "inspect/debugger/stand-in.h"
#include "inspect/process.h"
#include "libsframe-coro/formats/coro-table.h"

typedef VECTOR(const char *) text_list;

static struct session {
    json_object *identity; /* {"pid", "core", "executable", "sysroot", "debug_directories"} */
    text_list debug_directories;
    struct symbolizer *symbolizer;
    struct program *program;
    struct parameter_finder finder;
    char *answer;
} session;

static const char *text_member(json_object *object, const char *key)
{
    return json_object_get_string(json_object_object_get(object, key));
}

/* It ends with NULL, and borrows from the object. */
static text_list debug_directories_in(json_object *object)
{
    json_object *directories = json_object_object_get(object, "debug_directories");
    text_list list = {0};

    for (size_t i = 0; i < json_object_array_length(directories); i++)
        VECTOR_PUSH(&list, json_object_get_string(json_object_array_get_idx(directories, i)));
    VECTOR_PUSH(&list, NULL);
    return list;
}

static void close_session(void)
{
    parameter_finder_close(&session.finder);
    if (session.program)
        program_close(session.program);
    if (session.symbolizer)
        symbolizer_free(session.symbolizer);
    VECTOR_FREE(&session.debug_directories);
    json_object_put(session.identity);
    session = (struct session){.answer = session.answer};
}

static bool open_session(json_object *identity, struct problem *problem)
{
    pid_t pid = json_object_get_int(json_object_object_get(identity, "pid"));
    const char *core = text_member(identity, "core");
    const char *sysroot = text_member(identity, "sysroot");

    close_session();
    session.identity = json_object_get(identity);
    session.debug_directories = debug_directories_in(identity);
    session.symbolizer = symbolizer_new(session.debug_directories.items);
    if (core)
        session.program = core_open(core, text_member(identity, "executable"), sysroot,
                                    session.symbolizer, problem);
    else
        session.program = process_open(pid, sysroot, session.symbolizer, problem);
    session.finder = parameter_finder_open(session.program);
    return session.program != NULL;
}

static bool catch_up(struct program *process, json_object *threads, struct problem *problem)
{
    if (!process_refresh(process))
        return fail(problem, "the process has exited");
    program_forget_memory(process);
    program_clear_warnings(process);
    process->threads.count = 0;
    for (size_t i = 0; threads && i < json_object_array_length(threads); i++)
        VECTOR_PUSH(&process->threads,
                    thread_from_json(process->machine, json_object_array_get_idx(threads, i)));
    return true;
}

static bool has_coroutines(struct object_file *file)
{
    struct coro_table table;

    return object_file_has_coro_table(file) &&
           module_open_table(&(struct module){.file = file, .image = object_file_symbols(file)},
                             &table) &&
           coro_table_count(&table, CORO_PART_COROUTINES) > 0;
}

/*
 * The one query that needs no program: a "path" -> whether it "has_coroutines". If so, its stand-in
 * is written to "output".
 */
static bool serve_file(FILE *out, json_object *request, struct problem *problem)
{
    text_list directories = debug_directories_in(request);
    struct symbolizer *symbolizer = symbolizer_new(directories.items);
    struct object_file *file =
        symbolizer_open(symbolizer, &(struct object_request){.path = text_member(request, "path")});
    bool is_wanted = has_coroutines(file);
    bool succeeded = !is_wanted || stand_in_write(file, text_member(request, "output"), problem);

    if (succeeded)
        fprintf(out, "{\"has_coroutines\":%s}", is_wanted ? "true" : "false");
    symbolizer_free(symbolizer);
    VECTOR_FREE(&directories);
    return succeeded;
}

static bool serve(FILE *out, json_object *request, struct problem *problem)
{
    json_object *identity = json_object_object_get(request, "program");

    if (!identity)
        return serve_file(out, request, problem);

    bool is_open = session.program && json_object_equal(identity, session.identity);

    if (!is_open && !open_session(identity, problem))
        return false;
    if (!text_member(identity, "core") &&
        !catch_up(session.program, json_object_object_get(request, "threads"), problem))
        return false;
    return answer_query(out, session.program, &session.finder, request, problem);
}

const char *sframe_coro_debugger_query(const char *request_text)
{
    json_object *request = json_tokener_parse(request_text);
    struct problem problem;
    size_t size;

    free(session.answer);

    FILE *out = open_memstream(&session.answer, &size);

    if (!out)
        xmalloc_failed(BUFSIZ);
    if (!serve(out, request, &problem)) {
        json_object *failure = json_object_new_object();

        add_text(failure, "error", problem.text);
        fputs(json_object_to_json_string(failure), out);
        json_object_put(failure);
    }
    fclose(out);
    json_object_put(request);
    return session.answer;
}
