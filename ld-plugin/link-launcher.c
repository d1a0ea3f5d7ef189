/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Runs a compiler's link command for the CMake package. If the command has the flag but got round
 * the ld shim, as with --ld-path or under `mold -run`, this finishes the output afterwards.
 */
#include <libiberty/libiberty.h>
#include <string.h>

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

    struct link_output output = link_output_watch(path ? path : "a.out");
    struct problem problem;
    int status;

    if (!shim_directory || !process_run(argv + 1, NULL, &status, &problem))
        shim_exec(argv + 1);
    if (status != 0)
        process_end_like(status);
    options = read_finisher_options(shim_directory);
    VECTOR_PUSH(&options, "--keep-tables");
    return link_output_finish(&output, &options) == LINK_REFUSED ? EXIT_FAILURE : EXIT_SUCCESS;
}
