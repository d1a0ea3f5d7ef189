/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "ld-plugin/link-steps.h"

#include <errno.h>
#include <fnmatch.h>
#include <libiberty/libiberty.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "binary/machine.h"
#include "ld-plugin/interruption.h"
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

/* A linker also succeeds without writing anything, as for --version. */
static bool was_written(const struct file_watch *output)
{
    struct stat now;

    return stat(output->path, &now) == 0 && S_ISREG(now.st_mode) && file_has_changed(output);
}

static enum link_outcome outcome_of(int status, const char *path)
{
    if (interruption_is_pending())
        return LINK_LEFT_ALONE;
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

static enum link_outcome run_finisher(const char *path, const char *name, const word_list *options)
{
    char *finisher = install_path(INSTALL_PKGLIB, "finish-link");
    word_list command = {0};
    enum link_outcome outcome = LINK_LEFT_ALONE;
    struct problem problem;
    int status;

    VECTOR_PUSH(&command, finisher);
    VECTOR_FOR_EACH (option, options)
        VECTOR_PUSH(&command, *option);
    words_append(&command, (char *[]){"--name", (char *)name, "--", (char *)path, NULL});
    if (process_run(words_as_argv(&command), NULL, &status, &problem))
        outcome = outcome_of(status, name);
    else
        report_warning(name, "no tables were added: %s", problem.text);
    VECTOR_FREE(&command);
    free(finisher);
    return outcome;
}

/*
 * The output is finished under another name, so that a link which is killed outright leaves no
 * program that a build would take for up to date. The next link replaces the file of that name.
 */
enum link_outcome link_output_finish(const struct file_watch *output, const word_list *options)
{
    if (interruption_is_pending() || !was_written(output))
        return LINK_LEFT_ALONE;

    char *path = lrealpath(output->path);
    const char *base = lbasename(path);
    char *aside = xasprintf("%.*s.%s.unfinished", (int)(base - path), path, base);
    bool is_aside = rename(path, aside) == 0;
    enum link_outcome outcome = run_finisher(is_aside ? aside : path, output->path, options);

    if (outcome == LINK_REFUSED || interruption_is_pending()) {
        unlink(is_aside ? aside : path);
    } else if (is_aside && rename(aside, path) != 0) {
        report_error(output->path, "cannot rename %s to it: %s", aside, strerror(errno));
        outcome = LINK_REFUSED;
    }
    free(aside);
    free(path);
    return outcome;
}

void link_output_release(const struct file_watch *output)
{
    if (interruption_is_pending() && was_written(output))
        unlink(output->path);
    interruption_allow();
}
