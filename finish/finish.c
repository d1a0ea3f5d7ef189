/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finish/finish.h"

#include "finish/analyse.h"
#include "finish/emit/coro-table.h"
#include "finish/emit/table-segment.h"
#include "finish/supported.h"
#include "libsframe-coro/formats/coro-table.h"
#include "support/install.h"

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
            return FINISH_BAD_DESCRIPTION;
    }
    return FINISH_DONE;
}

bool finish_examine(const struct image *image, const struct user_options *user, struct model *model,
                    struct problem *problem)
{
    struct descriptions *descriptions = descriptions_new();
    bool fits = load_descriptions(descriptions, &user->runtimes, problem) == FINISH_DONE &&
                analyse_image(image, descriptions, &user->anchors, model, problem);

    descriptions_free(descriptions);
    return fits;
}

static enum finish_result add_tables(struct elf_editor *editor, const struct user_options *user,
                                     const struct descriptions *descriptions,
                                     struct problem *problem)
{
    struct model model = {0};
    enum finish_result result = FINISH_BAD_DESCRIPTION;

    if (analyse_image(editor->image, descriptions, &user->anchors, &model, problem)) {
        size_t size = 0;
        uint8_t *table = emit_coro_table(editor->image, &model, &size, problem);

        result =
            table && add_table_segment(editor, table, size, problem) ? FINISH_DONE : FINISH_FAILED;
        free(table);
        if (model.warning)
            report_warning(editor->image->path, "%s", model.warning);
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

/* Tables that were made before the file was stripped know more than new ones could. */
static bool should_keep_tables(const struct finish_request *request, const struct image *image)
{
    struct coro_table table;

    if (!open_current_table(image, &table))
        return false;
    if (request->keeps_tables || !image->has_symbol_table)
        return true;
    return !image->dwarf && coro_table_count(&table, CORO_PART_COROUTINES) > 0 &&
           !user_options_are_given(&request->user) && request->strip == STRIP_NOTHING;
}

static enum finish_result keep_tables(const struct finish_request *request,
                                      const struct image *image, struct problem *problem)
{
    struct file_piece whole = {.bytes = image->bytes, .size = image->size};
    const struct file_contents contents = {.pieces = {&whole, 1, 1}, .size = image->size};

    if (!write_result(request, image, &contents, problem))
        return FINISH_FAILED;
    if (request->keeps_tables || !user_options_are_given(&request->user))
        return FINISH_DONE;
    fail(problem, "it has been stripped, so its tables were kept and the options have no effect; "
                  "annotate it before stripping, or install its debug file");
    return FINISH_NO_SYMBOLS;
}

static enum finish_result rewrite(const struct finish_request *request, const struct image *image,
                                  const struct descriptions *descriptions, struct problem *problem)
{
    struct elf_editor editor;
    struct file_contents contents = {0};
    enum finish_result result = FINISH_FAILED;

    if (editor_open(&editor, image, problem))
        result = add_tables(&editor, &request->user, descriptions, problem);
    if (result == FINISH_DONE) {
        strip_sections(&editor, request->strip);
        editor_lay_out(&editor, &contents);
        if (!write_result(request, image, &contents, problem))
            result = FINISH_FAILED;
    }
    VECTOR_FREE(&contents.pieces);
    editor_free(&editor);
    if (result != FINISH_DONE || image->has_symbol_table)
        return result;
    fail(problem, "it has no symbol table, so compiled coroutines cannot be found; "
                  "finish it before it is stripped, or install its debug file");
    return FINISH_NO_SYMBOLS;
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
