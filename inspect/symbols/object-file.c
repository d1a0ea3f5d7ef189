/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "inspect/symbols/object-file.h"

#include <errno.h>
#include <libiberty/hashtab.h>
#include <libiberty/libiberty.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "libsframe-coro/formats/coro-format.h"
#include "support/text.h"

/* Linkers put the build ID straight after the program headers. */
enum {
    HASHED_SIZE = 1024
};

/* A load from a page past the end of its file would raise SIGBUS. */
static bool is_past_end(char *byte)
{
    char *page = byte - (uintptr_t)byte % getpagesize();

    return madvise(page, 1, MADV_POPULATE_READ) != 0 && errno == EFAULT;
}

/* A hash of the headers and the build ID; 0 for NULL, or if the file has been cut short. */
static uint32_t fingerprint_of(Elf *elf)
{
    size_t size = 0;
    char *bytes = elf_rawfile(elf, &size);

    if (!bytes || is_past_end(bytes + size - 1))
        return 0;
    return iterative_hash(bytes, MIN(size, HASHED_SIZE), 0);
}

static uint32_t fingerprint_files(const struct image *image)
{
    return fingerprint_of(image->elf) + fingerprint_of(image->debug_elf);
}

struct build_id build_id_from(const void *bytes, size_t size)
{
    struct build_id id = {.size = size <= BUILD_ID_LIMIT ? size : 0};

    if (id.size)
        memcpy(id.bytes, bytes, id.size);
    return id;
}

char *build_id_text(const struct build_id *id)
{
    return text_in_hex(id->bytes, id->size);
}

static void adopt(struct object_file *file, Elf *elf)
{
    image_init(&file->image, elf, file->path);
    file->build_id = build_id_from(file->image.build_id, file->image.build_id_size);
}

static char *describe_mismatch(const char *path, Elf *elf, const struct build_id *wanted)
{
    const uint8_t *found;
    size_t found_size = elf_build_id(elf, &found);
    char *found_text = text_in_hex(found, found_size);
    char *wanted_text = build_id_text(wanted);
    char *problem = xasprintf("%s has build ID %s, but the process ran %s", path,
                              found_size ? found_text : "none", wanted_text);

    free(found_text);
    free(wanted_text);
    return problem;
}

typedef bool completeness_test(const struct image *image);

/* Why the file at a path will not do, or NULL. */
static char *objection_to(const struct image *image, const struct build_id *wanted,
                          completeness_test *is_complete)
{
    const char *path = image->path;

    if (!image->elf)
        return xasprintf("cannot read %s: %s", path,
                         access(path, R_OK) ? strerror(errno) : "it is empty, or not an ELF file");
    if (!is_complete(image))
        return xasprintf("%s is truncated or damaged", path);
    if (wanted->size && !elf_has_build_id(image->elf, wanted->bytes, wanted->size))
        return describe_mismatch(path, image->elf, wanted);
    return NULL;
}

/* Takes the file at `path`, which may be NULL, if none is taken yet. Keeps the first objection. */
static void try_candidate(struct object_file *file, const char *path,
                          completeness_test *is_complete)
{
    struct image candidate;

    if (!path || file->image.elf)
        return;
    image_init(&candidate, elf_map_file(path), path);

    char *objection = objection_to(&candidate, &file->build_id, is_complete);

    if (!objection) {
        adopt(file, candidate.elf);
        candidate.elf = NULL;
    }
    if (file->problem)
        free(objection);
    else
        file->problem = objection;
    image_close(&candidate);
}

/* A file that has lost only what is not loaded is the last resort, as it is enough to unwind by. */
static void find_on_disk(struct object_file *file, const struct object_request *request)
{
    const char *substitute = request->substitute;
    char *rooted = concat(request->root ? request->root : "", request->path, NULL);
    /* The kernel spells the paths of a process in a chroot from our root, not from its own. */
    const char *unrooted = request->root && file->build_id.size ? request->path : NULL;
    const char *const paths[] = {substitute, rooted, unrooted};

    for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
        try_candidate(file, paths[i], image_is_whole);
    if (file->image.elf && file->problem && substitute && access(substitute, R_OK) == 0)
        file->caveat = xasprintf("%s; %s is used instead", file->problem, file->path);
    for (size_t i = 0; i < ARRAY_SIZE(paths) && !file->image.elf; i++) {
        try_candidate(file, paths[i], image_has_its_segments);
        if (file->image.elf)
            file->caveat = xasprintf("%s is truncated or damaged, so its frames may lack names "
                                     "and lines; give the whole file",
                                     paths[i]);
    }
    if (file->image.elf) {
        free(file->problem);
        file->problem = NULL;
    }
    free(rooted);
}

static struct object_file *new_file(const char *path)
{
    struct object_file *file = XCNEW(struct object_file);

    file->path = xstrdup(path);
    image_init(&file->image, NULL, file->path);
    return file;
}

struct object_file *object_file_open(const struct object_request *request,
                                     const char *const *debug_directories)
{
    struct object_file *file = new_file(request->path);
    struct image *image = &file->image;

    file->root = request->root ? xstrdup(request->root) : NULL;
    file->build_id = request->build_id;
    find_on_disk(file, request);
    image->search = (struct debug_search){file->root, debug_directories};
    if (image->elf)
        image_find_debug_file(image);
    else
        image->debug_elf =
            debug_file_by_build_id(&image->search, file->build_id.bytes, file->build_id.size);
    file->fingerprint = fingerprint_files(image);
    return file;
}

struct object_file *object_file_copy(const char *name, const void *bytes, size_t size)
{
    struct object_file *file = new_file(name);

    elf_version(EV_CURRENT);
    file->copy = xmemdup(bytes, size, size);
    adopt(file, elf_memory(file->copy, size));
    return file;
}

void object_file_close(struct object_file *file)
{
    image_close(&file->image);
    free(file->copy);
    free(file->caveat);
    free(file->problem);
    free(file->root);
    free(file->path);
    free(file);
}

bool object_file_was_rewritten(const struct object_file *file)
{
    return !file->copy && file->fingerprint != fingerprint_files(&file->image);
}

bool object_file_has_coro_table(const struct object_file *file)
{
    GElf_Shdr header;

    return image_section(&file->image, CORO_SECTION_NAME, &header);
}
