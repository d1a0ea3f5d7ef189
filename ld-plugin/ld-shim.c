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
#include <sys/mman.h>
#include <sys/wait.h>

#include "ld-plugin/interruption.h"
#include "ld-plugin/link-line.h"
#include "ld-plugin/link-steps.h"
#include "support/install.h"
#include "support/shim.h"

struct job {
    char **argv; /* the real linker, with the arguments as they were given */
    struct link_line line;
    struct file_watch output;
    word_list linker; /* the start of its command: the real linker and the note object */
    word_list finisher_options;
};

/* The steps of a link end with a wait status, such as these. */
enum {
    NOT_STARTED = -1,
    SUCCEEDED = W_EXITCODE(EXIT_SUCCESS, 0),
    REFUSED = W_EXITCODE(EXIT_FAILURE, 0),
};

static int run_linker(char *const *argv, const char *errors)
{
    struct problem problem;
    int status;

    if (interruption_is_pending() || !process_run(argv, errors, &status, &problem))
        return NOT_STARTED;
    return status;
}

static int link_and_finish(struct job *job)
{
    words_append(&job->linker, job->argv + 1);

    int status = run_linker(words_as_argv(&job->linker), NULL);

    if (status == SUCCEEDED &&
        link_output_finish(&job->output, &job->finisher_options) == LINK_REFUSED)
        return REFUSED;
    return status;
}

/* A file in memory, which needs no room on a disk and goes with this process, however that ends. */
struct scratch {
    FILE *file; /* or NULL */
    char *path; /* by which other processes open it */
};

static struct scratch scratch_open(void)
{
    int descriptor = memfd_create(PACKAGE_NAME, MFD_CLOEXEC);
    char *process = lrealpath("/proc/self");
    struct scratch scratch = {fdopen(descriptor, "r+"), xasprintf("%s/fd/%d", process, descriptor)};

    free(process);
    return scratch;
}

static void scratch_close(struct scratch *scratch)
{
    if (scratch->file)
        fclose(scratch->file);
    free(scratch->path);
}

/* Too many arguments for one command line can only have come from a response file. */
static int run_linker_unstripped(struct job *job, const char *errors)
{
    struct scratch arguments = scratch_open();
    char *reference = concat("@", arguments.path, NULL);
    int status = NOT_STARTED;

    VECTOR_PUSH(&job->linker, reference);
    if (arguments.file && writeargv(words_as_argv(&job->line.unstripped), arguments.file) == 0 &&
        fflush(arguments.file) == 0)
        status = run_linker(words_as_argv(&job->linker), errors);
    scratch_close(&arguments);
    free(reference);
    return status;
}

static void show_errors(const struct scratch *errors)
{
    for (int byte; errors->file && (byte = getc(errors->file)) != EOF;)
        putc(byte, stderr);
}

static void explain_lost_tables(const struct job *job, int status, const struct scratch *errors)
{
    const char *cause = status == NOT_STARTED ? "it could not be started"
                        : WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
                                              : "its messages follow";

    report_warning(job->output.path,
                   "no tables were added: they need a first link without %s, which failed (%s); "
                   "check that the disk has room for the unstripped file",
                   job->line.strip_option, cause);
    /* On a full disk lld dies of SIGBUS, and asks for a bug report. */
    if (WIFEXITED(status))
        show_errors(errors);
}

/*
 * Links with symbols and debug information, and has the finisher remove them. If either step
 * fails, perhaps over debug sections that -s would have skipped, the link is made as it was asked.
 */
static int link_finish_and_strip(struct job *job)
{
    struct scratch errors = scratch_open();
    int first_status = run_linker_unstripped(job, errors.path);
    enum link_outcome outcome = LINK_LEFT_ALONE;
    int status;

    VECTOR_PUSH(&job->finisher_options, job->line.strip_option);
    if (first_status == SUCCEEDED)
        outcome = link_output_finish(&job->output, &job->finisher_options);
    if (outcome == LINK_LEFT_ALONE) {
        status = run_linker(job->argv, NULL);
        if (status == SUCCEEDED && first_status != SUCCEEDED)
            explain_lost_tables(job, first_status, &errors);
    } else {
        status = outcome == LINK_REFUSED ? REFUSED : SUCCEEDED;
        show_errors(&errors);
    }
    scratch_close(&errors);
    return status;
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
    job.output = file_watch_start(job.line.output);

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
    interruption_defer();

    int status = job.line.strip_option ? link_finish_and_strip(&job) : link_and_finish(&job);

    if (status == SUCCEEDED && job.line.discards_locals)
        report_warning(job.line.output,
                       "its coroutines get no awaiters, because -Wl,-x discards the symbols by "
                       "which they are found; leave it out, and strip with -s or after the link");
    link_output_release(&job.output);
    if (status == NOT_STARTED)
        shim_exec(argv);
    process_end_like(status);
}
