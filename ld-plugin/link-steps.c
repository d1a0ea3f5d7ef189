/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "ld-plugin/link-steps.h"

#include <fnmatch.h>
#include <libiberty/libiberty.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "binary/machine.h"
#include "support/install.h"
#include "support/shim.h"

char *note_object_path(uint16_t machine)
{
    const char *name = machine_for(machine)->note_object;
    char *path = name ? install_path(INSTALL_PKGLIB, name) : NULL;

    if (path && access(path, R_OK) == 0)
        return path;
    free(path);
    return NULL;
}

word_list read_finisher_options(const char *shim_directory)
{
    char *reference = concat("@", shim_directory, "/" SHIM_OPTIONS_NAME, NULL);
    char **words = dupargv((char *[]){"", reference, NULL});
    int count = 2;
    word_list options = {0};

    expandargv(&count, &words);
    if (count == 2 && strcmp(words[1], reference) == 0)
        report_warning(reference + 1, "cannot read it, so --anchor and --runtime are lost; "
                                      "run '" PACKAGE_NAME " flags' again to restore it");
    else
        words_append(&options, words + 1);
    free(words);
    free(reference);
    return options;
}

bool add_plugin_option(word_list *options, const char *value)
{
    if (fnmatch("anchor=*", value, 0) != 0 && fnmatch("runtime=*", value, 0) != 0 &&
        fnmatch("sframe-version=*", value, 0) != 0)
        return false;
    VECTOR_PUSH(options, concat("--", value, NULL));
    return true;
}

void add_linker_option(word_list *options, const char *linker)
{
    /* lld is slow to start, only to say that it is not from binutils. */
    if (fnmatch("*lld*", lbasename(linker), 0) != 0)
        VECTOR_PUSH(options, concat("--linker=", linker, NULL));
}

struct link_output link_output_watch(const char *path)
{
    struct link_output output = {.path = path};

    if (stat(path, &output.before) != 0)
        output.before = (struct stat){0};
    return output;
}

/* A linker also succeeds without writing anything, as for --version. */
static bool was_written(const struct link_output *output)
{
    const struct stat *before = &output->before;
    struct stat now;

    if (stat(output->path, &now) != 0 || !S_ISREG(now.st_mode))
        return false;
    return now.st_ino != before->st_ino || now.st_size != before->st_size ||
           now.st_ctim.tv_sec != before->st_ctim.tv_sec ||
           now.st_ctim.tv_nsec != before->st_ctim.tv_nsec;
}

static enum link_outcome outcome_of(int status, const char *path)
{
    if (WIFSIGNALED(status)) {
        report_warning(path, "no tables were added: the finisher died (%s)",
                       strsignal(WTERMSIG(status)));
        return LINK_LEFT_ALONE;
    }

    int code = WEXITSTATUS(status);

    if (code == LINK_FINISHED || code == LINK_REFUSED || code == LINK_LEFT_ALONE)
        return code;
    report_warning(path, "no tables were added: the finisher ended with status %d", code);
    return LINK_LEFT_ALONE;
}

enum link_outcome link_output_finish(const struct link_output *output, const word_list *options)
{
    if (!was_written(output))
        return LINK_LEFT_ALONE;

    char *finisher = install_path(INSTALL_PKGLIB, "finish-link");
    word_list command = {0};
    enum link_outcome outcome = LINK_LEFT_ALONE;
    struct problem problem;
    int status;

    VECTOR_PUSH(&command, finisher);
    VECTOR_FOR_EACH (option, options)
        VECTOR_PUSH(&command, *option);
    VECTOR_PUSH(&command, "--");
    VECTOR_PUSH(&command, output->path);
    if (process_run(words_as_argv(&command), NULL, &status, &problem))
        outcome = outcome_of(status, output->path);
    else
        report_warning(output->path, "no tables were added: %s", problem.text);
    if (outcome == LINK_REFUSED)
        unlink(output->path);
    VECTOR_FREE(&command);
    free(finisher);
    return outcome;
}
