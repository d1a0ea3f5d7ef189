/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * sframe-coro dump: shows the tables of objects, archives and linked files, and their instructions.
 * It is a program of its own because libbfd and libopcodes change their sonames with each release
 * of binutils, and an upgrade must not break the commands that builds and crash reports run.
 */
#include <stdio.h>

#include "inspect/tables/listing-text.h"
#include "support/process.h"
#include "tools/commands.h"
#include "tools/options.h"

enum {
    OPTION_JSON = 256,
    OPTION_DISASSEMBLE,
    OPTION_DEBUG_DIR,
};

struct dump {
    bool as_json;
    bool shows_code;
    struct function_choice choice;
    word_list debug_directories; /* the last is NULL */
    bool has_printed;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct dump *dump = state->input;

    switch (key) {
    case OPTION_JSON:
        dump->as_json = true;
        return 0;
    case 'd':
    case OPTION_DISASSEMBLE:
        dump->shows_code = true;
        if (argument && dump->choice.pattern.text)
            argp_error(state, "--disassemble takes one pattern");
        if (argument)
            dump->choice.pattern = pattern_new(argument);
        return 0;
    case OPTION_DEBUG_DIR:
        VECTOR_PUSH(&dump->debug_directories, parse_directory(argument, state));
        return 0;
    case ARGP_KEY_NO_ARGS:
        argp_error(state, "no file given");
        return 0;
    case ARGP_KEY_SUCCESS:
        if (dump->as_json && dump->shows_code)
            argp_error(state, "instructions are shown as text only; give -d or --json, not both");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static bool print_listing(struct dump *dump, const struct listing *listing,
                          const struct input_file *file, struct problem *problem)
{
    if (dump->has_printed && !dump->as_json)
        putchar('\n');
    dump->has_printed = true;
    if (listing->records.skipped > 0)
        report_warning(file->name, "%zu directives are of a later version, and are not shown",
                       listing->records.skipped);
    if (dump->shows_code)
        return listing_print_code(listing, file, &dump->choice, problem);
    if (dump->as_json)
        listing_print_json(listing);
    else
        listing_print_text(listing);
    return true;
}

static bool dump_file(const struct input_file *file, void *context, struct problem *problem)
{
    struct dump *dump = context;
    struct listing listing;
    bool is_sound = listing_open(&listing, file, dump->debug_directories.items, problem) &&
                    print_listing(dump, &listing, file, problem);

    listing_close(&listing);
    return is_sound;
}

int main(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {.key = 'd', .doc = "Show the instructions, each beside what the tables say of it"},
        {"disassemble", OPTION_DISASSEMBLE, "PATTERN", OPTION_ARG_OPTIONAL,
         "The same; with a pattern, only for the functions whose names match", 0},
        {"debug-dir", OPTION_DEBUG_DIR, "DIR", 0, "Look here for debug files too; may be repeated",
         0},
        {.name = "json", .key = OPTION_JSON, .doc = "Print one line of JSON for each file"},
        {0},
    };
    static const struct argp parser = {
        .options = options,
        .parser = parse_option,
        .args_doc = "FILE...",
        .doc = "Show the SFrame rows and coroutine entries of objects, archives and linked files.",
    };
    struct dump dump = {0};
    int status = EXIT_SUCCESS;
    int first;

    command_begin();
    argp_parse(&parser, argc, argv, 0, &first, &dump);
    VECTOR_PUSH(&dump.debug_directories, NULL);
    for (int index = first; index < argc; index++) {
        if (!input_files_visit(argv[index], dump_file, &dump))
            status = EXIT_FAILURE;
    }
    if (status == EXIT_SUCCESS && dump.choice.pattern.text && !dump.choice.has_matched) {
        report_error(NULL,
                     "no function matches '%s'; give a qualified name with no parameters, "
                     "and <*> after a template's",
                     dump.choice.pattern.text);
        status = EXIT_FAILURE;
    }
    pattern_free(&dump.choice.pattern);
    VECTOR_FREE(&dump.debug_directories);
    return command_end(status);
}
