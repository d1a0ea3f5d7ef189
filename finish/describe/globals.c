/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A tracer cannot call __tls_get_addr, which allocates. But the image's own code reaches a
 * thread-local through a word that the dynamic loader fills, and the tracer can read that word.
 * A relocation that names the variable is preferred: another module may interpose its definition.
 */
#include "finish/describe/globals.h"

#include <string.h>

#include "binary/names.h"
#include "binary/types.h"

static bool is_named(const char *symbol, const char *name)
{
    const char *last_colon = strrchr(name, ':');

    if (!symbol || !strstr(symbol, last_colon ? last_colon + 1 : name))
        return false;

    char *readable = name_readable(symbol);
    bool is_same = scopes_spells(name, readable);

    free(readable);
    return is_same;
}

static const struct symbol *find_only(const struct symbol *symbols, size_t count, uint8_t type,
                                      const char *name)
{
    const struct symbol *found = NULL;

    for (size_t i = 0; i < count; i++) {
        if (symbols[i].type != type || !is_named(symbols[i].name, name))
            continue;
        if (found && found->address != symbols[i].address)
            return NULL;
        found = &symbols[i];
    }
    return found;
}

const struct symbol *global_definition(const struct image *image, const char *name)
{
    return find_only(image->symbols.items, image->symbols.count, STT_OBJECT, name);
}

/* `offset` is from the relocation's symbol, or from the start of the block if it has none. */
static bool access_through(const struct image *image, const struct relocation *relocation,
                           uint64_t offset, struct global_access *access)
{
    uint64_t second_word = relocation->address + POINTER_SIZE;
    uint64_t included = relocation->addend;

    *access = (struct global_access){CORO_ORIGIN_TLS_SLOT, relocation->address, 0, false};
    if (relocation->type == image->machine->relocations.tls_module) {
        access->origin = CORO_ORIGIN_TLS_MODULE;
        if (!relocation->symbol && !image_pointer_at(image, second_word, &included))
            return false;
    } else if (relocation->type == image->machine->relocations.tls_descriptor) {
        /* In a module that was loaded at start-up, a descriptor's argument is such an offset. */
        access->address = second_word;
    } else if (relocation->type != image->machine->relocations.tls_offset) {
        return false;
    }
    access->tls_offset = (int32_t)(offset - included);
    return true;
}

static const GElf_Phdr *find_segment(const struct image *image, uint32_t type)
{
    VECTOR_FOR_EACH (segment, &image->segments) {
        if (segment->p_type == type)
            return segment;
    }
    return NULL;
}

static bool is_executable(const struct image *image)
{
    GElf_Shdr header;
    Elf_Data *data = elf_getdata(image_section(image, ".dynamic", &header), NULL);
    GElf_Dyn entry;

    for (int i = 0; data && gelf_getdyn(data, i, &entry); i++) {
        if (entry.d_tag == DT_FLAGS_1 && (entry.d_un.d_val & DF_1_PIE))
            return true;
    }
    return image->header.e_type == ET_EXEC;
}

/* Where the executable's block is from the thread pointer: as near as its alignment allows. */
static uint64_t block_offset(const struct machine *machine, const GElf_Phdr *block)
{
    uint64_t mask = block->p_align ? block->p_align - 1 : 0;

    if (machine->tls_control_block_size)
        return machine->tls_control_block_size +
               ((block->p_vaddr - machine->tls_control_block_size) & mask);
    return -(block->p_memsz + (-(block->p_vaddr + block->p_memsz) & mask));
}

static bool find_own_thread_local(const struct image *image, const char *name,
                                  struct global_access *access)
{
    const GElf_Phdr *block = find_segment(image, PT_TLS);
    const struct symbol *symbol =
        find_only(image->tls_symbols.items, image->tls_symbols.count, STT_TLS, name);

    if (!symbol || !block)
        return false;
    if (is_executable(image)) {
        *access = (struct global_access){
            .origin = CORO_ORIGIN_TLS_FIXED,
            .tls_offset = (int32_t)(block_offset(image->machine, block) + symbol->address),
        };
        return true;
    }
    VECTOR_FOR_EACH (relocation, &image->relocations) {
        if (!relocation->symbol && access_through(image, relocation, symbol->address, access))
            return true;
    }
    return false;
}

static bool find_relocated(const struct image *image, const char *name,
                           struct global_access *access)
{
    VECTOR_FOR_EACH (relocation, &image->relocations) {
        if (!is_named(relocation->symbol, name))
            continue;
        if (relocation->type == image->machine->relocations.address) {
            *access = (struct global_access){CORO_ORIGIN_GLOBAL, relocation->address, 0, true};
            return true;
        }
        if (access_through(image, relocation, 0, access))
            return true;
    }
    return false;
}

bool global_find(const struct image *image, const char *name, struct global_access *access)
{
    if (find_relocated(image, name, access) || find_own_thread_local(image, name, access))
        return true;

    const struct symbol *symbol = global_definition(image, name);

    if (symbol)
        *access = (struct global_access){.origin = CORO_ORIGIN_GLOBAL, .address = symbol->address};
    return symbol;
}
