/* SPDX-License-Identifier: MIT */
/*
 * Finds the definition that the loader would have chosen had this library not come first.
 *
 * Usually that is the next one among the modules that the program started with. But a C program may
 * load C++ plugins, each with a runtime and an unwinder that only it can see. A throw must then go
 * to the runtime that will catch it, so the caller's other bindings decide.
 */
#include "hooks/loader/next.h"

#include "hooks/loader/module.h"

#include <stdint.h>

/* From worst to best. Among equals, the module that was loaded first wins. */
enum fit {
    FIT_NONE,
    FIT_LOADED,
    FIT_NEEDED_BY_CALLER,
    FIT_BOUND_TO_CALLER,
    FIT_GLOBAL
};

struct search {
    const struct next_function *function;
    struct loaded_module caller;
    size_t global_count;
    size_t index;
    bool is_past_hooks;
    enum fit fit;
    void *found;
};

/* How many modules the program started with, or 0 if dlopen brought this library. */
#define NOT_COUNTED SIZE_MAX
static _Atomic size_t global_count = NOT_COUNTED;

struct user_search {
    struct loaded_module library;
    size_t candidates; /* so many of the first modules */
    bool is_needed;
};

static int check_user(struct dl_phdr_info *info, size_t size, void *data)
{
    struct user_search *search = data;
    struct loaded_module user = sfc_loaded_module(info);

    (void)size;
    search->is_needed = sfc_loaded_needs(&user, &search->library);
    return search->is_needed || --search->candidates == 0;
}

struct start_up {
    size_t seen;
    size_t count;
    size_t hooks_index;
};

/* They come first: the program, what was preloaded, and all that those need. */
static int extend_start_up(struct dl_phdr_info *info, size_t size, void *data)
{
    struct start_up *start_up = data;
    struct user_search search = {sfc_loaded_module(info), start_up->count, false};

    (void)size;
    if (sfc_loaded_holds(&search.library, &global_count))
        start_up->hooks_index = start_up->seen;
    start_up->seen++;
    dl_iterate_phdr(check_user, &search);
    if (search.is_needed)
        start_up->count = start_up->seen;
    return 0;
}

static size_t count_global_modules(void)
{
    struct start_up start_up = {.count = 1};

    if (global_count == NOT_COUNTED) {
        dl_iterate_phdr(extend_start_up, &start_up);
        global_count = start_up.hooks_index < start_up.count ? start_up.count : 0;
    }
    return global_count;
}

struct holder_search {
    const void *address;
    struct loaded_module module;
};

static int check_holder(struct dl_phdr_info *info, size_t size, void *data)
{
    struct holder_search *search = data;
    struct loaded_module module = sfc_loaded_module(info);

    (void)size;
    if (!sfc_loaded_holds(&module, search->address))
        return 0;
    search->module = module;
    return 1;
}

/* All zero if no module holds the address. */
static struct loaded_module holder_of(const void *address)
{
    struct holder_search search = {.address = address};

    dl_iterate_phdr(check_holder, &search);
    return search.module;
}

bool sfc_is_same_module(const void *first, const void *second)
{
    struct loaded_module module = holder_of(first);

    return sfc_loaded_holds(&module, second);
}

static enum fit fit_of(const struct search *search, const struct loaded_module *module)
{
    const char *family = search->function->family;

    /* One that comes before the hooks stands in as they do, and has already had its turn. */
    if (search->index < search->global_count)
        return search->is_past_hooks ? FIT_GLOBAL : FIT_NONE;
    if (family && sfc_loaded_is_bound(&search->caller, module, family))
        return FIT_BOUND_TO_CALLER;
    if (module->segments == search->caller.segments || sfc_loaded_needs(&search->caller, module))
        return FIT_NEEDED_BY_CALLER;
    return FIT_LOADED;
}

static int consider(struct dl_phdr_info *info, size_t size, void *data)
{
    struct search *search = data;
    struct loaded_module module = sfc_loaded_module(info);
    void *definition = sfc_loaded_function(&module, search->function->name);

    (void)size;
    if (sfc_loaded_holds(&module, &global_count)) {
        search->is_past_hooks = true;
    } else if (definition) {
        enum fit fit = fit_of(search, &module);

        if (fit > search->fit) {
            search->fit = fit;
            search->found = definition;
        }
    }
    search->index++;
    return search->fit == FIT_GLOBAL;
}

static int count_loads(struct dl_phdr_info *info, size_t size, void *count)
{
    (void)size;
    *(uint64_t *)count = info->dlpi_adds + info->dlpi_subs;
    return 1;
}

/* Stands for one question, until a module is loaded or unloaded. */
static uint64_t key_of(const struct next_function *function, const void *caller)
{
    const uint64_t multiplier = 0x9e3779b97f4a7c15;
    uint64_t key = 0;

    dl_iterate_phdr(count_loads, &key);
    key = (key * multiplier ^ (uintptr_t)function) * multiplier;
    return (key ^ key >> 32 ^ (uintptr_t)caller) * multiplier;
}

/* Answers for plugins. An entry that two threads wrote at once fails its check, so needs no lock.
 */
enum {
    CACHE_BITS = 9
};
static struct answer {
    _Atomic uintptr_t found;
    _Atomic uint64_t key_xor_found;
} cache[1 << CACHE_BITS];

void *sfc_search_next(struct next_function *function, const void *caller)
{
    uint64_t key = key_of(function, caller);
    struct answer *answer = &cache[key >> (64 - CACHE_BITS)];
    uintptr_t cached = answer->found;

    if ((answer->key_xor_found ^ cached) == key)
        return (void *)cached;

    struct search search = {
        .function = function,
        .caller = holder_of(caller),
        .global_count = count_global_modules(),
    };

    dl_iterate_phdr(consider, &search);
    if (search.fit == FIT_GLOBAL) {
        function->for_all_callers = search.found;
    } else {
        answer->found = (uintptr_t)search.found;
        answer->key_xor_found = key ^ (uintptr_t)search.found;
    }
    return search.found;
}
