/* SPDX-License-Identifier: GPL-3.0-or-later */
/* sframe-coro verify: checks a linked file's tables, and says what will not be traced, and why. */
#include <stdio.h>

#include "finish/finish.h"
#include "inspect/tables/checks.h"
#include "inspect/tables/notation.h"
#include "tools/commands.h"
#include "tools/options.h"

enum {
    OPTION_STRICT = 0x200,
    OPTION_DEBUG_DIR,
};

struct verify_options {
    struct user_options build;
    word_list debug_directories; /* the last is NULL */
    bool is_strict;
};

static void report_missing_table(const struct file_tables *tables, const struct image *image)
{
    if (!image_is_supported(image)) {
        report_error(image->path, "no .sframe_coro table: only 64-bit little-endian x86-64 and "
                                  "AArch64 files can have one");
    } else if (tables->notes.has_coro_note) {
        report_error(image->path, "no .sframe_coro table: the file was linked with the flag, but "
                                  "not finished; see the link's warning, or " RUN_ANNOTATE);
    } else {
        report_error(image->path,
                     "no .sframe_coro table: link with $(sframe-coro flags), or " RUN_ANNOTATE);
        fputs("  A build bypasses the flag, without a word, if:\n"
              "  - the flag is given when compiling but not when linking;\n"
              "  - clang is given --ld-path, or -fuse-ld with an absolute path;\n"
              "  - the build runs under 'mold -run', or runs the linker itself;\n"
              "  - an earlier -B option names a directory that holds an ld;\n"
              "  - libtool links a shared library: write -Wc,$(sframe-coro flags).\n",
              stderr);
    }
}

/* Whether the reader will find the tables, and use them. */
static bool tables_are_used(const struct file_tables *tables, const struct image *image)
{
    const char *path = image->path;

    if (!tables->has_coro || !image_is_supported(image))
        report_missing_table(tables, image);
    else if (!tables->coro_is_loaded)
        report_error(path,
                     "no note leads to .sframe_coro, so the reader cannot find it; " RUN_ANNOTATE);
    else if (tables->age == TABLE_STALE)
        report_error(path, "the tables are stale, and the reader ignores them: the code was "
                           "rewritten after they were made, as BOLT does; " RUN_ANNOTATE);
    else if (tables->age == TABLE_PATCHED)
        report_error(path, "the tables may be stale: the code was patched after they were made, "
                           "and the reader cannot tell; " RUN_ANNOTATE);
    else
        return true;
    return false;
}

static void report_sframe(const struct file_tables *tables, const struct sframe_coverage *coverage,
                          const char *path)
{
    const struct sframe_section *sframe = &tables->sframe;

    if (!tables->has_sframe) {
        report_warning(path, "no .sframe, as no function has CFI that it can express; "
                             "build with -fasynchronous-unwind-tables");
        return;
    }
    printf("  .sframe:       version %u, %s, %s\n", sframe->version,
           count_phrase(sframe->function_count, "function").text,
           count_phrase(sframe->row_count, "row").text);
    printf("  .eh_frame:     agrees in %s, and alone describes %s\n",
           count_phrase(coverage->rows_compared, "row").text,
           count_phrase(coverage->functions_left_out, "function").text);
    if (!tables->sframe_is_loaded)
        report_warning(path, "no PT_GNU_SFRAME leads to .sframe, so tracers use .eh_frame; "
                             "link with $(sframe-coro flags), which makes room for it");
}

static bool check_tables(const struct file_tables *tables, const struct image *image)
{
    struct sframe_coverage coverage = {0};
    struct problem problem;

    if (!coro_matches_file(tables, image, &problem)) {
        report_error(image->path, ".sframe_coro is damaged: %s; " RUN_ANNOTATE, problem.text);
        return false;
    }
    if (tables->has_sframe && !sframe_matches_file(&tables->sframe, image, &coverage, &problem)) {
        report_error(image->path, ".sframe is wrong: %s; " RUN_ANNOTATE, problem.text);
        return false;
    }
    printf("%s: the tables are sound\n", image->path);
    report_sframe(tables, &coverage, image->path);
    return true;
}

static bool has_version(const struct file_tables *tables, unsigned version, const char *path)
{
    if (version == 0 || !tables->has_sframe || tables->sframe.version == version)
        return true;
    report_error(path,
                 ".sframe is of version %u, not %u; " RUN_ANNOTATE " with --sframe-version=%u",
                 tables->sframe.version, version, version);
    return false;
}

static bool report_coverage(const struct file_tables *tables, const struct image *image,
                            const struct verify_options *options)
{
    struct model model = {0};
    struct problem problem;
    bool passes = finish_examine(image, &options->build, &model, &problem);

    coverage_print(tables, image);
    if (!passes) {
        report_error(image->path, "%s", problem.text);
    } else if (coverage_report_gaps(tables, image, &model,
                                    user_options_are_given(&options->build)) &&
               options->is_strict) {
        report_error(image->path, "some awaiters may not be traced, which --strict does not allow");
        passes = false;
    }
    model_free(&model);
    return passes;
}

static bool verify_file(const char *path, const struct verify_options *options)
{
    struct file_tables tables = {0};
    struct image image;
    struct problem problem;
    bool is_sound = false;

    if (!image_open_with(&image, path, options->debug_directories.items, &problem) ||
        !file_tables_find(&tables, &image, &problem))
        report_error(path, "%s", problem.text);
    else
        is_sound = tables_are_used(&tables, &image) &&
                   has_version(&tables, options->build.sframe_version, path) &&
                   check_tables(&tables, &image) && report_coverage(&tables, &image, options);
    file_tables_free(&tables);
    image_close(&image);
    return is_sound;
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct verify_options *options = state->input;

    switch (key) {
    case OPTION_STRICT:
        options->is_strict = true;
        return 0;
    case OPTION_DEBUG_DIR:
        VECTOR_PUSH(&options->debug_directories, parse_directory(argument, state));
        return 0;
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &options->build;
        return 0;
    case ARGP_KEY_NO_ARGS:
        argp_error(state, "no file given");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

int command_verify(int argc, char **argv)
{
    static const struct argp_option known[] = {
        {"debug-dir", OPTION_DEBUG_DIR, "DIR", 0, "Look here for debug files too; may be repeated",
         0},
        {"strict", OPTION_STRICT,
         .doc = "Give exit status 1 also if some awaiter may not be traced"},
        {0},
    };
    static const struct argp_child children[] = {{.argp = &user_options_parser}, {0}};
    static const struct argp parser = {
        .options = known,
        .parser = parse_option,
        .args_doc = "FILE...",
        .doc = "Check the tables of linked files, and say what will not be traced, and why."
               "\vGive the options that the build had, to see what they resolved to. A gap is a "
               "warning; a damaged, stale or missing table gives exit status 1.",
        .children = children,
    };
    struct verify_options options = {0};
    int status = EXIT_SUCCESS;
    int first;

    argp_parse(&parser, argc, argv, 0, &first, &options);
    VECTOR_PUSH(&options.debug_directories, NULL);
    for (int index = first; index < argc; index++) {
        if (!verify_file(argv[index], &options))
            status = EXIT_FAILURE;
    }
    user_options_free(&options.build);
    VECTOR_FREE(&options.debug_directories);
    return status;
}
