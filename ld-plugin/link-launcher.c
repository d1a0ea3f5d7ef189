/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Runs a compiler's link command for the CMake package. If the command has the flag but got round
 * the ld shim, as with --ld-path or under `mold -run`, this finishes the output afterwards.
 */
#include <libiberty/libiberty.h>
#include <string.h>
#include <sys/wait.h>

#include "ld-plugin/interruption.h"
#include "ld-plugin/link-steps.h"
#include "support/shim.h"

int main(int argc, char **argv)
{
    static char **words;
    static word_list options;
    const char *shim_directory = NULL;
    const char *path = NULL;

    if (argc < 2) {
        report_error(NULL, "usage: %s COMPILER ARGUMENT...", argv[0]);
        return EXIT_USAGE;
    }
    words = argv;
    expandargv(&argc, &words);
    for (int i = 2; i < argc; i++) {
        if (strcmp(words[i], "-o") == 0)
            path = words[++i];
        else if (!shim_directory && strncmp(words[i], "-B", 2) == 0 &&
                 is_shim_directory(words[i] + 2))
            shim_directory = words[i] + 2;
    }

    if (!shim_directory)
        shim_exec(argv + 1);

    struct file_watch output = file_watch_start(path ? path : "a.out");
    struct problem problem;
    int status;

    interruption_defer();

    bool has_run = process_run(argv + 1, NULL, &status, &problem);

    if (has_run && status == 0) {
        options = read_finisher_options(shim_directory);
        VECTOR_PUSH(&options, "--keep-tables");
        if (link_output_finish(&output, &options) == LINK_REFUSED)
            status = W_EXITCODE(EXIT_FAILURE, 0);
    }
    link_output_release(&output);
    if (!has_run)
        shim_exec(argv + 1);
    process_end_like(status);
}
