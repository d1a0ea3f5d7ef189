/* SPDX-License-Identifier: MIT */
/*
 * Finds loaded objects with _dl_find_object, which takes no lock. Where the C library is too old
 * to have it, dl_iterate_phdr stands in, and a trace may then wait for the loader's lock.
 */
#include "libsframe-coro/linux/loader.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>

struct search {
    uint64_t address;
    struct loaded_object *object;
    bool is_first;
};

static int search_object(struct dl_phdr_info *info, size_t size, void *data)
{
    struct search *search = data;
    struct loaded_object object = {
        .start = UINT64_MAX,
        .bias = info->dlpi_addr,
        .headers = info->dlpi_phdr,
        .header_count = info->dlpi_phnum,
        .is_program = search->is_first,
    };

    (void)size;
    search->is_first = false;
    for (size_t index = 0; index < object.header_count; index++) {
        const Elf64_Phdr *segment = &object.headers[index];
        uint64_t start = object.bias + segment->p_vaddr;

        if (segment->p_type == PT_LOAD && start < object.start)
            object.start = start;
        if (segment->p_type == PT_LOAD && start + segment->p_memsz > object.end)
            object.end = start + segment->p_memsz;
    }
    *search->object = object;
    return search->address >= object.start && search->address < object.end;
}

static bool find_by_iterating(uint64_t address, struct loaded_object *object)
{
    struct search search = {address, object, true};

    return dl_iterate_phdr(search_object, &search) != 0;
}

#ifdef DLFO_STRUCT_HAS_EH_DBASE
/* So that a program can be linked against an older C library than this one was. */
#pragma weak _dl_find_object

static _Atomic uint64_t program_headers;
static _Atomic size_t program_header_count;

/* Early, since the auxiliary vector is on the stack, where an overrun can reach it. */
__attribute__((constructor)) static void find_program_headers(void)
{
    program_header_count = getauxval(AT_PHNUM);
    program_headers = getauxval(AT_PHDR);
}

bool sfc_loader_find(uint64_t address, struct loaded_object *object)
{
    struct dl_find_object found;

    if (!_dl_find_object)
        return find_by_iterating(address, object);
    if (_dl_find_object((void *)address, &found) != 0 || !found.dlfo_link_map)
        return false;

    const struct link_map *map = found.dlfo_link_map;

    *object = (struct loaded_object){
        .start = (uint64_t)found.dlfo_map_start,
        .end = (uint64_t)found.dlfo_map_end,
        .bias = map->l_addr,
        .is_program = !map->l_prev && (!map->l_name || map->l_name[0] == '\0'),
        .link_map = map,
    };
    /* The program may be reported a segment at a time, so `start` need not be its ELF header. */
    if (object->is_program) {
        if (program_headers == 0)
            find_program_headers();
        object->headers = (const Elf64_Phdr *)program_headers;
        object->header_count = program_header_count;
    }
    return true;
}

/*
 * dlopen adds to the end of the loader's list, so all that precedes the loader's own entry was
 * loaded at start-up. That part of the list never changes, and can be read without the lock.
 */
bool sfc_loader_is_permanent(const struct loaded_object *object)
{
    if (object->is_program)
        return true;
    if (!object->link_map || _r_debug.r_ldbase == 0)
        return false;
    for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next) {
        if (map == object->link_map)
            return true;
        if (map->l_addr == _r_debug.r_ldbase)
            break;
    }
    return false;
}
#else
bool sfc_loader_find(uint64_t address, struct loaded_object *object)
{
    return find_by_iterating(address, object);
}

bool sfc_loader_is_permanent(const struct loaded_object *object)
{
    return object->is_program;
}
#endif
