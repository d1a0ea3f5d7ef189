/* SPDX-License-Identifier: GPL-3.0-or-later */
/* sframe-coro dump: shows the SFrame rows and coroutine entries of objects and linked files. */
#include <argp.h>
#include <stdio.h>

#include "inspect/tables/listing.h"
#include "tools/commands.h"

enum {
    OPTION_JSON = 256
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    bool *as_json = state->input;

    (void)argument;
    if (key == ARGP_KEY_NO_ARGS)
        argp_error(state, "no file given");
    if (key != OPTION_JSON)
        return ARGP_ERR_UNKNOWN;
    *as_json = true;
    return 0;
}

static bool dump_file(const char *path, bool as_json)
{
    struct listing listing;
    struct problem problem;
    bool is_open = listing_open(&listing, path, &problem);

    if (!is_open)
        report_error(path, "%s", problem.text);
    else if (as_json)
        listing_print_json(&listing);
    else
        listing_print_text(&listing);
    if (is_open && listing.records.skipped > 0)
        report_warning(path, "%zu directives are of a later version, and are not shown",
                       listing.records.skipped);
    listing_close(&listing);
    return is_open;
}

int command_dump(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {.name = "json", .key = OPTION_JSON, .doc = "Print one line of JSON for each file"},
        {0},
    };
    static const struct argp parser = {
        .options = options,
        .parser = parse_option,
        .args_doc = "FILE...",
        .doc = "Show the SFrame rows and coroutine entries of objects and linked files.",
    };
    bool as_json = false;
    int status = EXIT_SUCCESS;
    int first;

    argp_parse(&parser, argc, argv, 0, &first, &as_json);
    for (int index = first; index < argc; index++) {
        if (index > first && !as_json)
            putchar('\n');
        if (!dump_file(argv[index], as_json))
            status = EXIT_FAILURE;
    }
    return status;
}
