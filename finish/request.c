/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finish/request.h"

#include <string.h>

#include "finish/describe/descriptions.h"
#include "finish/emit/coro-table.h"
#include "finish/emit/place.h"
#include "finish/finish.h"
#include "libsframe-coro/formats/coro-table.h"
#include "support/install.h"

enum {
    OPTION_ANCHOR = 0x100,
    OPTION_RUNTIME,
};

static error_t parse_user_option(int key, char *argument, struct argp_state *state)
{
    struct user_options *options = state->input;

    if (key != OPTION_ANCHOR && key != OPTION_RUNTIME)
        return ARGP_ERR_UNKNOWN;
    if (argument[0] == '\0')
        argp_error(state, "--%s needs a value", key == OPTION_ANCHOR ? "anchor" : "runtime");
    VECTOR_PUSH(key == OPTION_ANCHOR ? &options->anchors : &options->runtimes, argument);
    return 0;
}

const struct argp user_options_parser = {
    .options =
        (const struct argp_option[]){
            {"anchor", OPTION_ANCHOR, "PATTERN", 0,
             "Treat as anchors the functions whose qualified names match, such as "
             "'Task<*>::Resume'; may be repeated",
             0},
            {"runtime", OPTION_RUNTIME, "FILE", 0,
             "Use this runtime description beside the shipped ones; may be repeated", 0},
            {0},
        },
    .parser = parse_user_option,
};

void user_options_free(struct user_options *options)
{
    VECTOR_FREE(&options->anchors);
    VECTOR_FREE(&options->runtimes);
}

static enum finish_result load_descriptions(struct descriptions *descriptions,
                                            const word_list *paths, struct problem *problem)
{
    char *directory = install_path(INSTALL_PKGDATA, "runtimes");
    bool has_shipped = descriptions_add_shipped(descriptions, directory, problem);

    free(directory);
    if (!has_shipped)
        return FINISH_FAILED;
    VECTOR_FOR_EACH (path, paths) {
        if (!descriptions_add_file(descriptions, *path, problem))
            return FINISH_MISDESCRIBED;
    }
    return FINISH_DONE;
}

static bool analyse(const struct image *image, const struct user_options *user,
                    const struct descriptions *descriptions, struct model *model,
                    struct problem *problem)
{
    struct finish_options options = {.descriptions = descriptions};

    VECTOR_FOR_EACH (pattern, &user->anchors)
        VECTOR_PUSH(&options.anchor_patterns, *pattern);

    bool fits = finish_analyse(image, &options, model, problem);

    VECTOR_FREE(&options.anchor_patterns);
    return fits;
}

bool finish_examine(const struct image *image, const struct user_options *user, struct model *model,
                    struct problem *problem)
{
    struct descriptions *descriptions = descriptions_new();
    bool fits = load_descriptions(descriptions, &user->runtimes, problem) == FINISH_DONE &&
                analyse(image, user, descriptions, model, problem);

    descriptions_free(descriptions);
    return fits;
}

static enum finish_result add_tables(struct draft *draft, const struct user_options *user,
                                     const struct descriptions *descriptions,
                                     struct problem *problem)
{
    struct model model = {0};
    enum finish_result result = FINISH_MISDESCRIBED;

    if (analyse(draft->image, user, descriptions, &model, problem)) {
        size_t size = 0;
        uint8_t *table = emit_coro_table(draft->image, &model, &size, problem);

        result = table && place_tables(draft, table, size, problem) ? FINISH_DONE : FINISH_FAILED;
        free(table);
    }
    model_free(&model);
    return result;
}

static bool open_current_table(const struct image *image, struct coro_table *table)
{
    const struct module_notes notes = {.build_id = image->build_id,
                                       .build_id_size = image->build_id_size};
    GElf_Shdr header;
    size_t available = 0;

    if (!image_section(image, CORO_SECTION_NAME, &header))
        return false;

    const uint8_t *bytes = image_bytes_at(image, header.sh_addr, &available);

    return bytes && header.sh_size <= available &&
           sfc_coro_open(table, bytes, header.sh_size) == FORMAT_OK &&
           !sfc_coro_is_stale(table, &notes, image_code_size(image));
}

/* A file that is already as it should be is not touched. */
static bool write_result(const struct finish_request *request, const struct image *image,
                         const struct file_contents *contents, struct problem *problem)
{
    if (!request->output && file_contents_match(contents, image->bytes, image->size))
        return true;
    return replace_file(request->output ? request->output : request->input, contents,
                        request->input, problem);
}

static bool has_options(const struct user_options *user)
{
    return user->anchors.count > 0 || user->runtimes.count > 0;
}

/* Tables that were made before the file was stripped know more than new ones could. */
static bool should_keep_tables(const struct finish_request *request, const struct image *image)
{
    struct coro_table table;

    if (!open_current_table(image, &table))
        return false;
    if (request->keeps_tables || !image->has_symbol_table)
        return true;
    return !image->dwarf && coro_table_count(&table, CORO_PART_COROUTINES) > 0 &&
           !has_options(&request->user) && request->strip == STRIP_NOTHING;
}

static enum finish_result keep_tables(const struct finish_request *request,
                                      const struct image *image, struct problem *problem)
{
    struct file_piece whole = {.bytes = image->bytes, .size = image->size};
    const struct file_contents contents = {.pieces = {&whole, 1, 1}, .size = image->size};

    if (!write_result(request, image, &contents, problem))
        return FINISH_FAILED;
    if (request->keeps_tables || !has_options(&request->user))
        return FINISH_DONE;
    fail(problem, "it has been stripped, so its tables were kept and the options have no effect; "
                  "annotate it before stripping, or install its debug file");
    return FINISH_DONE_BLIND;
}

static enum finish_result rewrite(const struct finish_request *request, const struct image *image,
                                  const struct descriptions *descriptions, struct problem *problem)
{
    struct draft draft;
    struct file_contents contents = {0};
    enum finish_result result = FINISH_FAILED;

    if (draft_open(&draft, image, problem))
        result = add_tables(&draft, &request->user, descriptions, problem);
    if (result == FINISH_DONE) {
        strip_draft(&draft, request->strip);
        draft_lay_out(&draft, &contents);
        if (!write_result(request, image, &contents, problem))
            result = FINISH_FAILED;
    }
    VECTOR_FREE(&contents.pieces);
    draft_free(&draft);
    if (result != FINISH_DONE || image->has_symbol_table)
        return result;
    fail(problem, "it has no symbol table, so compiled coroutines cannot be found; "
                  "finish it before it is stripped, or install its debug file");
    return FINISH_DONE_BLIND;
}

/* It has an entry point and no interpreter, and exports the hook for debuggers. */
static bool is_dynamic_loader(const struct image *image)
{
    static const char hook[] = "_dl_debug_state";
    GElf_Shdr header;
    Elf_Data *names = elf_rawdata(image_section(image, ".dynstr", &header), NULL);

    return image->header.e_entry != 0 && !image_section(image, ".interp", &header) && names &&
           names->d_buf && memmem(names->d_buf, names->d_size, hook, sizeof hook);
}

static bool can_have_tables(const struct image *image, struct problem *problem)
{
    GElf_Shdr text;

    if (!image_is_supported(image))
        return fail(problem, "only 64-bit little-endian x86-64 and AArch64 are supported");
    if (image_section(image, ".text", &text) && text.sh_type == SHT_NOBITS)
        return fail(problem, "it holds debug information only; annotate the program itself");
    /* Older kernels clear an interpreter's .bss only if it is in the last segment. */
    if (is_dynamic_loader(image))
        return fail(problem, "it is a dynamic loader, which cannot safely take another segment");
    VECTOR_FOR_EACH (segment, &image->segments) {
        if (segment->p_type == PT_LOAD && segment_maps(segment, image->header.e_phoff))
            return true;
    }
    return fail(problem, "its program headers are not loaded, so no reader could find the tables");
}

static enum finish_result finish_image(const struct finish_request *request,
                                       const struct descriptions *descriptions,
                                       struct problem *problem)
{
    struct image image;
    enum finish_result result;

    if (!image_open(&image, request->input, problem) || !can_have_tables(&image, problem))
        result = FINISH_UNSUPPORTED;
    else if (should_keep_tables(request, &image))
        result = keep_tables(request, &image, problem);
    else
        result = rewrite(request, &image, descriptions, problem);
    image_close(&image);
    return result;
}

enum finish_result finish_file(const struct finish_request *request, struct problem *problem)
{
    struct descriptions *descriptions = descriptions_new();
    enum finish_result result = load_descriptions(descriptions, &request->user.runtimes, problem);

    if (result == FINISH_DONE)
        result = finish_image(request, descriptions, problem);
    descriptions_free(descriptions);
    return result;
}
