/* SPDX-License-Identifier: GPL-3.0-or-later */
/* sframe-coro flags: prints the one word that a build needs, -B with a directory of shims. */
#include <stdio.h>

#include "finish/request.h"
#include "ld-plugin/shim-directory.h"
#include "tools/commands.h"

int command_flags(int argc, char **argv)
{
    static const struct argp_child children[] = {{.argp = &user_options_parser}, {0}};
    static const struct argp parser = {
        .doc = "Print the flag that adds the tables, for compiling and linking alike."
               "\vIt is one word that needs no quoting. Options, and copies of the descriptions, "
               "are kept under $XDG_STATE_HOME/" PACKAGE_NAME "; editing a description gives "
               "another flag.",
        .children = children,
    };
    struct user_options options = {0};
    struct problem problem;

    argp_parse(&parser, argc, argv, 0, NULL, &options);

    char *directory = shim_directory_for(&options, &problem);

    user_options_free(&options);
    if (!directory) {
        report_error(NULL, "%s", problem.text);
        return EXIT_FAILURE;
    }
    printf("-B%s/\n", directory);
    free(directory);
    return EXIT_SUCCESS;
}
