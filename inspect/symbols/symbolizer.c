/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "inspect/symbols/symbolizer.h"

#include <libiberty/libiberty.h>
#include <pthread.h>
#include <string.h>
#include <sys/auxv.h>

#include "binary/clones.h"
#include "hooks/markup/wording.h"
#include "inspect/symbols/awaited.h"
#include "inspect/symbols/instructions.h"
#include "support/interned.h"

struct answer {
    struct source_calls calls;
    struct source_call without_line; /* the outermost */
    bool has_asked_awaited;
    char *awaited;
};

struct lookups {
    pthread_mutex_t lock; /* libdw fills its caches with no lock of its own */
    bool has_symbols;
    bool has_relocations;    /* and clones */
    struct types types;      /* zeroed until the DWARF has been read */
    struct interned answers; /* by address */
    struct interned rounded; /* what object_file_round_up gave, by PC */
    uint64_t last_rounded;
};

struct symbolizer {
    pthread_mutex_t lock;
    const char *const *debug_directories;
    VECTOR(struct object_file *) files;
};

static void clear_answer(void *record)
{
    struct answer *answer = record;

    source_calls_free(answer->calls);
    free(answer->awaited);
}

struct symbolizer *symbolizer_new(const char *const *debug_directories)
{
    struct symbolizer *symbolizer = XNEW(struct symbolizer);

    *symbolizer = (struct symbolizer){PTHREAD_MUTEX_INITIALIZER, debug_directories, {0}};
    return symbolizer;
}

void symbolizer_free(struct symbolizer *symbolizer)
{
    VECTOR_FOR_EACH (file, &symbolizer->files) {
        struct lookups *lookups = (*file)->lookups;

        if (lookups->types.scopes)
            types_free(&lookups->types);
        interned_free(&lookups->answers);
        interned_free(&lookups->rounded);
        free(lookups);
        object_file_close(*file);
    }
    VECTOR_FREE(&symbolizer->files);
    free(symbolizer);
}

static struct object_file *add_file(struct symbolizer *symbolizer, struct object_file *file)
{
    file->lookups = XNEW(struct lookups);
    *file->lookups = (struct lookups){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .answers.clear_record = clear_answer,
    };
    VECTOR_PUSH(&symbolizer->files, file);
    return file;
}

static bool is_same_file(const struct object_file *file, const struct object_request *request)
{
    const struct build_id *id = &request->build_id;

    if (strcmp(file->path, request->path) != 0)
        return false;
    return id->size == 0 || (id->size == file->build_id.size &&
                             memcmp(id->bytes, file->build_id.bytes, id->size) == 0);
}

struct object_file *symbolizer_open(struct symbolizer *symbolizer,
                                    const struct object_request *request)
{
    struct object_file *file = NULL;

    pthread_mutex_lock(&symbolizer->lock);
    VECTOR_FOR_EACH (known, &symbolizer->files) {
        if (!file && is_same_file(*known, request))
            file = *known;
    }
    if (!file)
        file = add_file(symbolizer, object_file_open(request, symbolizer->debug_directories));
    pthread_mutex_unlock(&symbolizer->lock);
    return file;
}

struct object_file *symbolizer_open_image(struct symbolizer *symbolizer, const char *name,
                                          const void *bytes, size_t size)
{
    struct object_file *file = NULL;

    pthread_mutex_lock(&symbolizer->lock);
    VECTOR_FOR_EACH (known, &symbolizer->files) {
        if ((*known)->copy && (*known)->image.size == size &&
            memcmp((*known)->copy, bytes, size) == 0)
            file = *known;
    }
    if (!file)
        file = add_file(symbolizer, object_file_copy(name, bytes, size));
    pthread_mutex_unlock(&symbolizer->lock);
    return file;
}

/* Its section headers come last. */
struct object_file *symbolizer_open_own_vdso(struct symbolizer *symbolizer)
{
    const Elf64_Ehdr *image = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    size_t size = image ? image->e_shoff + image->e_shnum * image->e_shentsize : 0;

    return symbolizer_open_image(symbolizer, VDSO_NAME, image ? (const void *)image : "", size);
}

void symbolizer_drop_rewritten(struct symbolizer *symbolizer)
{
    VECTOR_FOR_EACH (known, &symbolizer->files) {
        struct object_file *file = *known;

        if (!object_file_was_rewritten(file))
            continue;
        image_close(&file->image);
        image_init(&file->image, NULL, file->path);
        free(file->problem);
        file->problem = xstrdup("it was overwritten after it had run");
    }
}

const struct image *object_file_symbols(struct object_file *file)
{
    struct lookups *lookups = file->lookups;

    pthread_mutex_lock(&lookups->lock);
    if (!lookups->has_symbols)
        image_read_symbols(&file->image);
    lookups->has_symbols = true;
    pthread_mutex_unlock(&lookups->lock);
    return &file->image;
}

const char *object_file_symbol_at(struct object_file *file, uint64_t address)
{
    const struct symbol *symbol = image_symbol_containing(object_file_symbols(file), address);

    return symbol ? symbol->name : NULL;
}

uint64_t object_file_round_up(struct object_file *file, uint64_t pc)
{
    const struct image *image = object_file_symbols(file);
    struct lookups *lookups = file->lookups;

    pthread_mutex_lock(&lookups->lock);

    uint64_t *kept = interned_record(&lookups->rounded, &pc, sizeof pc, sizeof *kept);

    if (!*kept)
        *kept = lookups->last_rounded = image_next_boundary(image, pc, lookups->last_rounded);

    uint64_t rounded = *kept;

    pthread_mutex_unlock(&lookups->lock);
    return rounded;
}

static void read_dwarf_once(struct object_file *file)
{
    if (file->lookups->types.scopes)
        return;
    /* The only variables that are ever asked for are those of coroutines. */
    image_read_dwarf(&file->image, object_file_has_coro_table(file));
    file->lookups->types = types_new(file->image.dwarf);
}

bool object_file_function(struct object_file *file, uint64_t address, Dwarf_Die *function)
{
    read_dwarf_once(file);
    return dwarf_index_function(file->image.dwarf_index, address, function);
}

static struct types *read_types_once(struct object_file *file)
{
    read_dwarf_once(file);
    if (!file->lookups->has_relocations) {
        image_read_relocations(&file->image);
        image_read_clones(&file->image);
    }
    file->lookups->has_relocations = true;
    return &file->lookups->types;
}

static struct answer *answer_for(struct object_file *file, uint64_t address)
{
    const struct image *image = object_file_symbols(file);
    struct lookups *lookups = file->lookups;

    pthread_mutex_lock(&lookups->lock);

    struct answer *answer =
        interned_record(&lookups->answers, &address, sizeof address, sizeof *answer);

    if (answer->calls.count == 0) {
        read_dwarf_once(file);
        answer->calls = image_calls_at(image, lookups->types.scopes, address);
        answer->without_line = answer->calls.items[answer->calls.count - 1];
        answer->without_line.line = 0;
    }
    pthread_mutex_unlock(&lookups->lock);
    return answer;
}

struct source_calls object_file_calls(struct object_file *file, struct frame_site site)
{
    const struct answer *answer = answer_for(file, site.address);

    if (site.has_no_line)
        return (struct source_calls){1, &answer->without_line};
    /* A suspended coroutine is in no call, whatever was inlined at the PC that stands for it. */
    if (site.is_suspended)
        return (struct source_calls){1, &answer->calls.items[answer->calls.count - 1]};
    return answer->calls;
}

const char *object_file_awaited(struct object_file *file, uint64_t address)
{
    struct answer *answer = answer_for(file, address);
    int line = answer->calls.items[answer->calls.count - 1].line;

    pthread_mutex_lock(&file->lookups->lock);
    if (!answer->has_asked_awaited && line > 0)
        answer->awaited = awaited_operation(&file->image, read_types_once(file), address, line);
    answer->has_asked_awaited = true;
    pthread_mutex_unlock(&file->lookups->lock);
    return answer->awaited;
}

struct types *object_file_types(struct object_file *file)
{
    object_file_symbols(file);
    return read_types_once(file);
}
