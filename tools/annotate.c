/* SPDX-License-Identifier: GPL-3.0-or-later */
/* sframe-coro annotate: runs the finisher on a file that is already linked. */
#include "finish/finish.h"
#include "tools/commands.h"

int command_annotate(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"output", 'o', "OUT", 0, "Write to OUT, and leave FILE as it is", 0},
        {0},
    };
    static const struct argp_child children[] = {{.argp = &user_options_parser}, {0}};
    static const struct argp parser = {
        .options = options,
        .parser = parse_finish_option,
        .args_doc = "FILE",
        .doc = "Add .sframe and .sframe_coro to an executable or shared library."
               "\vA stripped file needs its debug file, which is found by build ID or debuglink.",
        .children = children,
    };
    struct finish_request request = {0};
    struct problem problem;

    argp_parse(&parser, argc, argv, 0, NULL, &request);

    enum finish_result result = finish_file(&request, &problem);

    user_options_free(&request.user);
    if (result == FINISH_NO_SYMBOLS)
        report_warning(request.name, "%s", problem.text);
    if (result == FINISH_DONE || result == FINISH_NO_SYMBOLS)
        return EXIT_SUCCESS;
    report_error(request.name, "%s", problem.text);
    return EXIT_FAILURE;
}
