/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Opens object files and their debug files, and remembers every look-up. */
#include "inspect/symbols/symbolizer.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <libiberty/hashtab.h>
#include <libiberty/libiberty.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "binary/debug-file.h"
#include "inspect/symbols/fingerprint.h"
#include "inspect/symbols/source-calls.h"
#include "inspect/symbols/symbol-table.h"
#include "libsframe-coro/formats/coro-format.h"
#include "support/text.h"

struct object_symbols {
    char *root;
    struct debug_search search;
    void *image; /* the bytes of an object that no file holds */
    Elf *debug_elf;
    uint32_t fingerprint; /* of both files, when they were opened */

    bool has_table;
    struct symbol_table table;

    /* From the first look-up on. */
    htab_t places;
    Dwarf *dwarf;
    struct dwarf_index *index;
    Elf *shared_elf; /* what dwz moved out of the debug file */
    Dwarf *shared_dwarf;
};

struct cached_place {
    uint64_t address;
    struct source_place place;
};

struct symbolizer {
    const char *const *debug_directories;
    VECTOR(struct object_file *) files;
};

char *build_id_text(const struct build_id *id)
{
    return text_in_hex(id->bytes, id->size);
}

static struct build_id build_id_of(Elf *elf)
{
    struct build_id id = {0};
    const void *bytes;
    ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;

    if (size > 0 && size <= BUILD_ID_LIMIT) {
        id.size = size;
        memcpy(id.bytes, bytes, size);
    }
    return id;
}

struct symbolizer *symbolizer_new(const char *const *debug_directories)
{
    struct symbolizer *symbolizer = xcalloc(1, sizeof *symbolizer);

    symbolizer->debug_directories = debug_directories;
    return symbolizer;
}

static void close_file(struct object_file *file)
{
    struct object_symbols *symbols = file->symbols;

    if (symbols->places)
        htab_delete(symbols->places);
    dwarf_index_free(symbols->index);
    dwarf_end(symbols->dwarf);
    dwarf_end(symbols->shared_dwarf);
    symbol_table_free(&symbols->table);
    elf_end(symbols->shared_elf);
    elf_end(symbols->debug_elf);
    elf_end(file->elf);
    free(symbols->image);
    free(symbols->root);
    free(symbols);
    free(file->mismatch);
    free(file->problem);
    free(file->path);
    free(file);
}

void symbolizer_free(struct symbolizer *symbolizer)
{
    VECTOR_FOR_EACH (file, &symbolizer->files)
        close_file(*file);
    VECTOR_FREE(&symbolizer->files);
    free(symbolizer);
}

static struct object_file *add_file(struct symbolizer *symbolizer, const char *path,
                                    const char *root)
{
    struct object_file *file = xcalloc(1, sizeof *file);

    file->path = xstrdup(path);
    file->symbols = xcalloc(1, sizeof *file->symbols);
    file->symbols->root = root ? xstrdup(root) : NULL;
    file->symbols->search =
        (struct debug_search){file->symbols->root, symbolizer->debug_directories};
    VECTOR_PUSH(&symbolizer->files, file);
    return file;
}

static char *describe_mismatch(const char *path, Elf *elf, const struct build_id *wanted)
{
    struct build_id found = build_id_of(elf);
    char *found_text = build_id_text(&found);
    char *wanted_text = build_id_text(wanted);
    char *problem = xasprintf("%s has build ID %s, but the process ran %s", path,
                              found.size ? found_text : "none", wanted_text);

    free(found_text);
    free(wanted_text);
    return problem;
}

/* Keeps the first candidate's problem, until one is usable. Returns whether it was an ELF file. */
static bool try_candidate(struct object_file *file, const char *path)
{
    const struct build_id *wanted = &file->build_id;
    Elf *elf = elf_map_file(path);

    if (!elf) {
        if (!file->problem)
            file->problem = xasprintf("cannot read %s: %s", path,
                                      access(path, R_OK) ? strerror(errno) : "not an ELF file");
        return false;
    }
    if (wanted->size && !elf_has_build_id(elf, wanted->bytes, wanted->size)) {
        if (!file->problem)
            file->problem = describe_mismatch(path, elf, wanted);
        elf_end(elf);
        return true;
    }
    free(file->problem);
    file->problem = NULL;
    file->elf = elf;
    file->build_id = build_id_of(elf);
    return true;
}

static Elf_Scn *next_section(Elf *elf, Elf_Scn *section, GElf_Shdr *header, const char **name)
{
    size_t names;

    if (!elf || elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    while ((section = elf_nextscn(elf, section))) {
        *name = gelf_getshdr(section, header) ? elf_strptr(elf, names, header->sh_name) : NULL;
        if (*name)
            break;
    }
    return section;
}

static bool has_section(Elf *elf, const char *wanted)
{
    GElf_Shdr header;
    const char *name;

    for (Elf_Scn *section = NULL; (section = next_section(elf, section, &header, &name));) {
        if (strcmp(name, wanted) == 0)
            return true;
    }
    return false;
}

static bool is_same_file(const struct object_file *file, const struct object_request *request)
{
    const struct build_id *id = &request->build_id;

    if (strcmp(file->path, request->path) != 0)
        return false;
    return id->size == 0 || (id->size == file->build_id.size &&
                             memcmp(id->bytes, file->build_id.bytes, id->size) == 0);
}

static uint32_t fingerprint_files(const struct object_file *file)
{
    return fingerprint_of(file->elf) + fingerprint_of(file->symbols->debug_elf);
}

struct object_file *symbolizer_open(struct symbolizer *symbolizer,
                                    const struct object_request *request)
{
    VECTOR_FOR_EACH (known, &symbolizer->files) {
        if (is_same_file(*known, request))
            return *known;
    }

    struct object_file *file = add_file(symbolizer, request->path, request->root);
    struct object_symbols *symbols = file->symbols;
    char *rooted = concat(request->root ? request->root : "", request->path, NULL);

    file->build_id = request->build_id;
    if (request->substitute && try_candidate(file, request->substitute) && !file->elf)
        file->mismatch = xstrdup(file->problem);
    if (!file->elf)
        try_candidate(file, rooted);
    /* The kernel spells the paths of a process in a chroot from our root, not from its own. */
    if (!file->elf && request->root && file->build_id.size)
        try_candidate(file, request->path);
    free(rooted);

    if (!file->elf)
        symbols->debug_elf =
            debug_file_by_build_id(&symbols->search, file->build_id.bytes, file->build_id.size);
    else if (!has_section(file->elf, ".debug_info"))
        symbols->debug_elf = debug_file_find(&symbols->search, file->elf, file->path);
    symbols->fingerprint = fingerprint_files(file);
    return file;
}

void symbolizer_drop_rewritten(struct symbolizer *symbolizer)
{
    VECTOR_FOR_EACH (known, &symbolizer->files) {
        struct object_file *file = *known;
        struct object_symbols *symbols = file->symbols;

        if (symbols->image || symbols->fingerprint == fingerprint_files(file))
            continue;
        symbol_table_free(&symbols->table);
        elf_end(symbols->debug_elf);
        elf_end(file->elf);
        symbols->debug_elf = NULL;
        file->elf = NULL;
        free(file->problem);
        file->problem = xstrdup("it was overwritten after it had run");
    }
}

struct object_file *symbolizer_open_image(struct symbolizer *symbolizer, const char *name,
                                          const void *bytes, size_t size)
{
    VECTOR_FOR_EACH (known, &symbolizer->files) {
        size_t known_size = 0;

        if ((*known)->symbols->image && elf_rawfile((*known)->elf, &known_size) &&
            known_size == size && memcmp((*known)->symbols->image, bytes, size) == 0)
            return *known;
    }

    struct object_file *file = add_file(symbolizer, name, NULL);

    elf_version(EV_CURRENT);
    file->symbols->image = xmemdup(bytes, size, size);
    file->elf = elf_memory(file->symbols->image, size);
    file->build_id = build_id_of(file->elf);
    return file;
}

static const struct symbol_table *table_of(struct object_file *file)
{
    struct object_symbols *symbols = file->symbols;

    if (!symbols->has_table)
        symbol_table_read(&symbols->table, file->elf, symbols->debug_elf);
    symbols->has_table = true;
    return &symbols->table;
}

const char *object_file_symbol_at(struct object_file *file, uint64_t address)
{
    const struct table_symbol *symbol = symbol_table_function_at(table_of(file), address);

    return symbol ? symbol->name : NULL;
}

bool object_file_find_symbol(struct object_file *file, const char *name, uint64_t *address,
                             uint64_t *size)
{
    const struct table_symbol *symbol = symbol_table_find(table_of(file), name);

    if (!symbol)
        return false;
    *address = symbol->address;
    *size = symbol->size;
    return true;
}

bool object_file_has_coro_table(const struct object_file *file)
{
    return has_section(file->elf, CORO_SECTION_NAME);
}

/* libdw inflates every debug section at once; hide, in our private mapping, those for variables. */
static void hide_variable_sections(Elf *elf)
{
    static const char *const unneeded[] = {".debug_loc", ".debug_loclists", ".debug_macro"};
    GElf_Shdr header;
    const char *name;

    for (Elf_Scn *section = NULL; (section = next_section(elf, section, &header, &name));) {
        for (size_t i = 0; i < ARRAY_SIZE(unneeded); i++) {
            if (strcmp(name, unneeded[i]) == 0) {
                header.sh_type = SHT_NOBITS;
                gelf_update_shdr(section, &header);
            }
        }
    }
}

static Dwarf *open_dwarf(Elf *elf)
{
    return elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
}

/* libdw would look for dwz's shared file itself, but not in the user's directories. */
static void open_shared_dwarf(struct object_symbols *symbols)
{
    const char *name;
    const void *id;
    ssize_t size = dwelf_dwarf_gnu_debugaltlink(symbols->dwarf, &name, &id);

    if (size <= 0)
        return;
    symbols->shared_elf = debug_file_by_build_id(&symbols->search, id, size);
    symbols->shared_dwarf = open_dwarf(symbols->shared_elf);
    if (symbols->shared_dwarf)
        dwarf_setalt(symbols->dwarf, symbols->shared_dwarf);
}

static hashval_t hash_place(const void *item)
{
    return (hashval_t)((const struct cached_place *)item)->address;
}

static int is_same_place(const void *left, const void *right)
{
    return vector_compare_keys(left, right) == 0;
}

static void free_place(void *item)
{
    source_place_free(((struct cached_place *)item)->place);
    free(item);
}

static void prepare_lookups(struct object_file *file)
{
    struct object_symbols *symbols = file->symbols;
    Elf *elf = symbols->debug_elf ? symbols->debug_elf : file->elf;

    /* The only variables that are ever asked for are those of coroutines. */
    if (!object_file_has_coro_table(file))
        hide_variable_sections(elf);
    symbols->places = htab_create(0, hash_place, is_same_place, free_place);
    symbols->dwarf = open_dwarf(elf);
    if (symbols->dwarf) {
        open_shared_dwarf(symbols);
        symbols->index = dwarf_index_new(symbols->dwarf);
    }
}

struct source_place object_file_lookup(struct object_file *file, uint64_t address)
{
    struct object_symbols *symbols = file->symbols;
    struct cached_place entry = {.address = address};

    if (!symbols->places)
        prepare_lookups(file);

    void **slot = htab_find_slot(symbols->places, &entry, INSERT);

    if (!*slot) {
        entry.place =
            source_place_new(symbols->index, address, object_file_symbol_at(file, address));
        *slot = xmemdup(&entry, sizeof entry, sizeof entry);
    }
    return ((struct cached_place *)*slot)->place;
}

bool object_file_function(struct object_file *file, uint64_t address, Dwarf_Die *function)
{
    if (!file->symbols->places)
        prepare_lookups(file);
    return file->symbols->index && dwarf_index_function(file->symbols->index, address, function);
}
