/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finish/finish.h"

#include <malloc.h>

#include "finish/analyse.h"
#include "finish/code-stretches.h"
#include "finish/emit/coro-table.h"
#include "finish/emit/table-segment.h"
#include "finish/input-guard.h"
#include "finish/supported.h"
#include "libsframe-coro/formats/coro-table.h"
#include "support/install.h"

enum finish_result finish_load_descriptions(struct descriptions *descriptions,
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
    bool fits = finish_load_descriptions(descriptions, &user->runtimes, problem) == FINISH_DONE &&
                analyse_image(image, descriptions, &user->anchors, model, problem);

    descriptions_free(descriptions);
    return fits;
}

static struct bytes coro_section_bytes(const struct image *image)
{
    GElf_Shdr header;

    return image_section_bytes(image, image_section(image, CORO_SECTION_NAME, &header));
}

static bool open_current_table(const struct image *image, struct coro_table *table)
{
    struct bytes bytes = coro_section_bytes(image);

    return sfc_coro_open(table, bytes.at, bytes.left) == FORMAT_OK &&
           table_age_in(table, image) == TABLE_CURRENT;
}

/* A file that is already as it should be is not touched. */
static bool write_result(const struct finish_request *request, const struct image *image,
                         const struct file_contents *contents, struct problem *problem)
{
    if (!request->output && file_contents_match(contents, image->bytes, image->size))
        return !file_has_changed(&request->input);
    return replace_file(request->output ? request->output : request->input.path, contents,
                        &request->input, problem);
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

/* Writes the file with this .sframe_coro, and a new .sframe. */
static bool write_with_tables(const struct finish_request *request, const struct image *image,
                              const uint8_t *table, size_t size, struct problem *problem)
{
    const struct sframe_choice choice = {request->user.sframe_version, request->linker};
    struct elf_editor editor;
    struct file_contents contents = {0};
    bool is_done = editor_open(&editor, image, problem) &&
                   add_table_segment(&editor, table, size, choice, problem);

    if (is_done) {
        strip_sections(&editor, request->strip);
        editor_lay_out(&editor, &contents);
        is_done = write_result(request, image, &contents, problem);
    }
    VECTOR_FREE(&contents.pieces);
    editor_free(&editor);
    return is_done;
}

/* .sframe needs no symbols, so it can still be written in another version. */
static bool write_with_kept_table(const struct finish_request *request, const struct image *image,
                                  struct problem *problem)
{
    struct file_piece whole = {.bytes = image->bytes, .size = image->size};
    const struct file_contents contents = {.pieces = {&whole, 1, 1}, .size = image->size};
    unsigned version = request->user.sframe_version;
    struct bytes table = coro_section_bytes(image);

    if (request->keeps_tables || version == 0 || version == sframe_version_present(image))
        return write_result(request, image, &contents, problem);
    return write_with_tables(request, image, table.at, table.left, problem);
}

static enum finish_result keep_tables(const struct finish_request *request,
                                      const struct image *image, struct problem *problem)
{
    if (!write_with_kept_table(request, image, problem))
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
    struct model model = {0};
    enum finish_result result = FINISH_BAD_DESCRIPTION;

    if (analyse_image(image, descriptions, &request->user.anchors, &model, problem)) {
        size_t size = 0;
        uint8_t *table = emit_coro_table(image, &model, &size, problem);

        result = table && write_with_tables(request, image, table, size, problem) ? FINISH_DONE
                                                                                  : FINISH_FAILED;
        free(table);
        if (model.warning)
            report_warning(image->path, "%s", model.warning);
    }
    model_free(&model);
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
    bool is_open = image_open(&image, request->input.path, problem);

    image.path = request->name;
    if (!is_open || !can_have_tables(&image, problem))
        result = FINISH_UNSUPPORTED;
    else if (should_keep_tables(request, &image))
        result = keep_tables(request, &image, problem);
    else
        result = rewrite(request, &image, descriptions, problem);
    image_close(&image);
    return result;
}

/*
 * Each coroutine's analysis frees all that it took, and libdw takes and frees a block for each row
 * of a line table. By default glibc would return the pages, fault them in again, and merge the
 * small blocks only once they have left the cache.
 */
static void tune_allocator(void)
{
    enum {
        MEBIBYTE = 1 << 20
    };

    mallopt(M_MXFAST, 0);
    mallopt(M_TOP_PAD, 4 * MEBIBYTE);
    mallopt(M_MMAP_THRESHOLD, 4 * MEBIBYTE);
    mallopt(M_TRIM_THRESHOLD, 64 * MEBIBYTE);
}

enum finish_result finish_file(const struct finish_request *request, struct problem *problem)
{
    tune_allocator();

    struct descriptions *descriptions = descriptions_new();
    enum finish_result result =
        finish_load_descriptions(descriptions, &request->user.runtimes, problem);

    input_guard_start(&request->input, request->name);
    if (result == FINISH_DONE)
        result = finish_image(request, descriptions, problem);
    input_guard_stop();
    descriptions_free(descriptions);
    if (result == FINISH_DONE || result == FINISH_NO_SYMBOLS || !file_has_changed(&request->input))
        return result;
    fail(problem, INPUT_HAS_CHANGED);
    return FINISH_FAILED;
}
