/* SPDX-License-Identifier: MIT */
/* Reads the tables that the loader itself has just used, so they are trusted. */
#include "hooks/loader/module.h"

#include <string.h>

enum {
    VERSION_IS_HIDDEN = 0x8000
};

struct gnu_hash_header {
    uint32_t bucket_count;
    uint32_t first_symbol;
    uint32_t filter_words;
    uint32_t filter_shift;
};

struct sysv_hash_header {
    uint32_t bucket_count;
    uint32_t symbol_count;
};

struct symbol_table {
    const ElfW(Sym) * symbols;
    const char *names;
    const ElfW(Half) * versions; /* may be null */
};

struct loaded_module sfc_loaded_module(const struct dl_phdr_info *info)
{
    struct loaded_module module = {
        .path = info->dlpi_name,
        .bias = info->dlpi_addr,
        .segments = info->dlpi_phdr,
        .segment_count = info->dlpi_phnum,
    };

    for (size_t index = 0; index < module.segment_count; index++) {
        if (module.segments[index].p_type == PT_DYNAMIC)
            module.dynamic = (const void *)(module.bias + module.segments[index].p_vaddr);
    }
    return module;
}

bool sfc_loaded_holds(const struct loaded_module *module, const void *address)
{
    for (size_t index = 0; index < module->segment_count; index++) {
        const ElfW(Phdr) *segment = &module->segments[index];

        if (segment->p_type == PT_LOAD &&
            (uintptr_t)address - module->bias - segment->p_vaddr < segment->p_memsz)
            return true;
    }
    return false;
}

static uintptr_t dynamic_value(const struct loaded_module *module, ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = module->dynamic; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    }
    return 0;
}

/* glibc adds the bias to these entries where it can write to them. musl never does. */
static const void *dynamic_pointer(const struct loaded_module *module, ElfW(Sxword) tag)
{
    uintptr_t value = dynamic_value(module, tag);

    if (value == 0 || sfc_loaded_holds(module, (const void *)value))
        return (const void *)value;
    return (const void *)(module->bias + value);
}

static struct symbol_table symbol_table_of(const struct loaded_module *module)
{
    return (struct symbol_table){
        .symbols = dynamic_pointer(module, DT_SYMTAB),
        .names = dynamic_pointer(module, DT_STRTAB),
        .versions = dynamic_pointer(module, DT_VERSYM),
    };
}

static bool defines(const struct symbol_table *table, uint32_t index, const char *name)
{
    const ElfW(Sym) *symbol = &table->symbols[index];

    return symbol->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC &&
           !(table->versions && table->versions[index] & VERSION_IS_HIDDEN) &&
           strcmp(table->names + symbol->st_name, name) == 0;
}

static uint32_t find_by_gnu_hash(const struct symbol_table *table,
                                 const struct gnu_hash_header *header, const char *name)
{
    const uint32_t *buckets =
        (const void *)((const uintptr_t *)(header + 1) + header->filter_words);
    const uint32_t *chains = buckets + header->bucket_count;
    uint32_t hash = 5381;

    if (header->bucket_count == 0)
        return STN_UNDEF;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (unsigned char)*letter;
    for (uint32_t index = buckets[hash % header->bucket_count]; index != STN_UNDEF; index++) {
        if (defines(table, index, name))
            return index;
        /* The low bit marks a chain's last symbol. */
        if (chains[index - header->first_symbol] & 1)
            break;
    }
    return STN_UNDEF;
}

/* Modules with the older hash table alone are rare, and it does give the number of symbols. */
static uint32_t find_by_scan(const struct symbol_table *table,
                             const struct sysv_hash_header *header, const char *name)
{
    for (uint32_t index = 1; header && index < header->symbol_count; index++) {
        if (defines(table, index, name))
            return index;
    }
    return STN_UNDEF;
}

void *sfc_loaded_function(const struct loaded_module *module, const char *name)
{
    struct symbol_table table = symbol_table_of(module);
    const struct gnu_hash_header *gnu_hash = dynamic_pointer(module, DT_GNU_HASH);

    if (!table.symbols || !table.names)
        return NULL;

    uint32_t index = gnu_hash ? find_by_gnu_hash(&table, gnu_hash, name)
                              : find_by_scan(&table, dynamic_pointer(module, DT_HASH), name);

    return index == STN_UNDEF ? NULL : (void *)(module->bias + table.symbols[index].st_value);
}

static const char *last_part(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

static const char *name_of(const struct loaded_module *library)
{
    const char *names = dynamic_pointer(library, DT_STRTAB);
    uintptr_t soname = dynamic_value(library, DT_SONAME);

    return names && soname ? names + soname : last_part(library->path);
}

bool sfc_loaded_needs(const struct loaded_module *user, const struct loaded_module *library)
{
    const char *names = dynamic_pointer(user, DT_STRTAB);
    const char *wanted = name_of(library);

    for (const ElfW(Dyn) *entry = user->dynamic; names && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_NEEDED && strcmp(last_part(names + entry->d_un.d_val), wanted) == 0)
            return true;
    }
    return false;
}

static bool has_binding(const struct loaded_module *user, const struct loaded_module *library,
                        const char *prefix, ElfW(Sxword) table_tag, ElfW(Sxword) size_tag)
{
    struct symbol_table table = symbol_table_of(user);
    const ElfW(Rela) *relocations = dynamic_pointer(user, table_tag);
    size_t count = dynamic_value(user, size_tag) / sizeof *relocations;
    size_t prefix_length = strlen(prefix);

    if (!relocations || !table.symbols || !table.names)
        return false;
    for (size_t index = 0; index < count; index++) {
        const ElfW(Sym) *symbol = &table.symbols[ELF64_R_SYM(relocations[index].r_info)];
        const char *name = table.names + symbol->st_name;
        void *bound;

        if (strncmp(name, prefix, prefix_length) != 0)
            continue;
        memcpy(&bound, (const void *)(user->bias + relocations[index].r_offset), sizeof bound);
        if (bound && bound == sfc_loaded_function(library, name))
            return true;
    }
    return false;
}

bool sfc_loaded_is_bound(const struct loaded_module *user, const struct loaded_module *library,
                         const char *prefix)
{
    return has_binding(user, library, prefix, DT_JMPREL, DT_PLTRELSZ) ||
           has_binding(user, library, prefix, DT_RELA, DT_RELASZ);
}
