/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The finisher as the plugin and the ld shim run it. It is a process of its own so that nothing it
 * does, not even a crash, can fail the link.
 */
#include <libiberty/libiberty.h>

#include "finish/finish.h"
#include "ld-plugin/link-steps.h"

int main(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"strip-all", 's', NULL, 0, "Afterwards remove symbols and debug information", 0},
        {"strip-debug", 'S', NULL, 0, "Afterwards remove debug information", 0},
        {"keep-tables", 'k', NULL, 0, "Do nothing if the file is already finished", 0},
        {"linker", 'l', "PROGRAM", 0, "The linker that made the file", 0},
        {"name", 'n', "NAME", 0, "What to call the file in messages", 0},
        {0},
    };
    static const struct argp_child children[] = {{.argp = &user_options_parser}, {0}};
    static const struct argp parser = {
        .options = options,
        .parser = parse_finish_option,
        .args_doc = "FILE",
        .doc = "The last step of a link. By hand, use '" PACKAGE_NAME " annotate'.",
        .children = children,
    };
    struct finish_request request = {0};
    struct problem problem;

    argp_program_version = PACKAGE_STRING;
    argp_err_exit_status = LINK_REFUSED;
    xmalloc_set_program_name(PACKAGE_NAME);
    argp_parse(&parser, argc, argv, 0, NULL, &request);

    enum finish_result result = finish_file(&request, &problem);

    user_options_free(&request.user);
    switch (result) {
    case FINISH_NO_SYMBOLS:
        report_warning(request.name, "%s", problem.text);
        return LINK_FINISHED;
    case FINISH_FAILED:
        report_warning(request.name, "no tables were added: %s", problem.text);
        return LINK_LEFT_ALONE;
    case FINISH_UNSUPPORTED:
        return LINK_LEFT_ALONE;
    case FINISH_BAD_DESCRIPTION:
        report_error(request.name, "%s", problem.text);
        return LINK_REFUSED;
    default:
        return LINK_FINISHED;
    }
}
