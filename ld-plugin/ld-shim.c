/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Stands in for the linker: runs the real one with the object that reserves our note, and then the
 * finisher. These are the plugin's two steps. Taking them here works with lld and mold as well,
 * and here the linker's exit status is known, and stripping can wait until the analysis is over.
 */
#include <libgen.h>
#include <libiberty/libiberty.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "ld-plugin/link-line.h"
#include "ld-plugin/link-steps.h"
#include "support/install.h"
#include "support/shim.h"

struct job {
    char **argv; /* the real linker, with the arguments as they were given */
    struct link_line line;
    struct link_output output;
    word_list linker; /* the start of its command: the real linker and the note object */
    word_list finisher_options;
};

/* Its wait status, or -1 if it could not be started. */
static int run_linker(word_list *command, const char *errors)
{
    struct problem problem;
    int status;

    return process_run(words_as_argv(command), errors, &status, &problem) ? status : -1;
}

static int link_and_finish(struct job *job)
{
    words_append(&job->linker, job->argv + 1);

    int status = run_linker(&job->linker, NULL);

    if (status == -1)
        shim_exec(job->argv);
    if (status != 0)
        process_end_like(status);
    if (link_output_finish(&job->output, &job->finisher_options) == LINK_REFUSED)
        return EXIT_FAILURE;
    return EXIT_SUCCESS;
}

static void show_file(const char *path)
{
    FILE *file = fopen(path, "re");

    if (!file)
        return;
    for (int byte; (byte = getc(file)) != EOF;)
        putc(byte, stderr);
    fclose(file);
}

/* Too many arguments for one command line can only have come from a response file. */
static int run_linker_unstripped(struct job *job, const char *errors)
{
    char *path = make_temp_file(".rsp");
    char *reference = concat("@", path, NULL);
    FILE *file = fopen(path, "we");
    bool written = file && writeargv(words_as_argv(&job->line.unstripped), file) == 0;
    int status = -1;

    VECTOR_PUSH(&job->linker, reference);
    if (file && fclose(file) == 0 && written)
        status = run_linker(&job->linker, errors);
    unlink(path);
    free(reference);
    free(path);
    return status;
}

/*
 * Links with symbols and debug information, and has the finisher remove them. If either step
 * fails, perhaps over debug sections that -s would have skipped, the link is made as it was asked.
 */
static int link_finish_and_strip(struct job *job)
{
    char *errors = make_temp_file(".err");
    enum link_outcome outcome = LINK_LEFT_ALONE;

    VECTOR_PUSH(&job->finisher_options, job->line.strip_option);
    if (run_linker_unstripped(job, errors) == 0)
        outcome = link_output_finish(&job->output, &job->finisher_options);
    if (outcome != LINK_LEFT_ALONE)
        show_file(errors);
    unlink(errors);
    free(errors);
    if (outcome == LINK_LEFT_ALONE)
        shim_exec(job->argv);
    return outcome == LINK_REFUSED ? EXIT_FAILURE : EXIT_SUCCESS;
}

static bool is_reader_directory(const char *path)
{
    char *libdir = install_path(INSTALL_PKGLIB, "..");
    char *ours = lrealpath(libdir);
    char *named = lrealpath(path);
    bool same = strcmp(ours, named) == 0;

    free(named);
    free(ours);
    free(libdir);
    return same;
}

/* glibc's static PIE crashes at start if it has a run path, and our pkg-config file gives one. */
static void drop_reader_run_path(char **argv)
{
    char **kept = argv;

    for (char **word = argv; *word; word++) {
        if (strcmp(word[0], "-rpath") == 0 && word[1] && is_reader_directory(word[1]))
            word++;
        else
            *kept++ = *word;
    }
    *kept = NULL;
}

int main(int argc, char **argv)
{
    static struct job job;
    static char **expanded;

    argv[0] = shim_real_tool();
    expanded = argv;
    expandargv(&argc, &expanded);
    job.argv = argv;
    job.line = link_line_read(expanded + 1);
    job.output = link_output_watch(job.line.output);

    mode_t old_mode = job.output.before.st_mode;

    if (!job.line.wants_tables || (old_mode && !S_ISREG(old_mode)))
        shim_exec(argv);
    if (job.line.is_static_pie) {
        drop_reader_run_path(argv);
        drop_reader_run_path(expanded);
        VECTOR_FREE(&job.line.unstripped);
        VECTOR_FREE(&job.line.plugin_options);
        job.line = link_line_read(expanded + 1);
    }

    /* As the first input, the note comes before any that the finisher could not slide. */
    char *note_object = job.line.takes_note ? note_object_path(job.line.machine) : NULL;

    VECTOR_PUSH(&job.linker, argv[0]);
    if (note_object)
        VECTOR_PUSH(&job.linker, note_object);
    job.finisher_options = read_finisher_options(dirname(xstrdup(shim_path())));
    add_linker_option(&job.finisher_options, argv[0]);
    /* If the user has loaded the plugin too, these tables will replace its own. */
    VECTOR_FOR_EACH (value, &job.line.plugin_options)
        add_plugin_option(&job.finisher_options, *value);
    return job.line.strip_option ? link_finish_and_strip(&job) : link_and_finish(&job);
}
