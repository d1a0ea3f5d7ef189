/* SPDX-License-Identifier: MIT */
/*
 * Finds the current exception in the state that the Itanium C++ ABI gives each thread. The layouts
 * are those of libstdc++'s unwind-cxx.h and libc++abi's cxa_exception.h, for 64-bit machines.
 */
#include "hooks/exceptions/current.h"

#include "hooks/loader/module.h"
#include "hooks/loader/next.h"
#include "hooks/stand-in.h"

#include <sframe-coro-hooks.h>
#include <sys/auxv.h>

/* The ABI's __cxa_exception. The object follows it, unless rethrow_exception made it. */
struct exception_header {
    const void *type; /* in a dependent exception of libstdc++, the object */
    const void *unused[9];
    struct _Unwind_Exception unwind;
};

/* libc++abi puts two words before that. */
struct llvm_exception_header {
    const void *reserved;
    const void *object; /* in a dependent exception */
    struct exception_header common;
};

struct thread_globals {
    const void *caught;
};

#define GNU_CLASS 0x474e5543432b2b00  /* "GNUCC++" */
#define LLVM_CLASS 0x434c4e47432b2b00 /* "CLNGC++" */
#define DEPENDENT 1

static struct next_function next_get_globals = {.name = "__cxa_get_globals", .family = "__cxa_"};
static get_globals_function *_Atomic program_runtime;

/* Null if the exception is foreign, as that of pthread_cancel is. */
static const void *object_of(const void *caught)
{
    const struct llvm_exception_header *llvm = caught;
    const struct exception_header *gnu = caught;

    switch (llvm->common.unwind.exception_class) {
    case LLVM_CLASS:
        return llvm + 1;
    case LLVM_CLASS | DEPENDENT:
        return llvm->object;
    default:
        break;
    }
    switch (gnu->unwind.exception_class) {
    case GNU_CLASS:
        return gnu + 1;
    case GNU_CLASS | DEPENDENT:
        return gnu->type;
    default:
        return NULL;
    }
}

static const void *handled_by(get_globals_function *runtime)
{
    const struct thread_globals *globals = runtime ? runtime() : NULL;

    return globals && globals->caught ? object_of(globals->caught) : NULL;
}

struct runtime_search {
    int skipped;
    get_globals_function *found;
};

static int find_runtime(struct dl_phdr_info *info, size_t size, void *data)
{
    struct runtime_search *search = data;
    struct loaded_module module = sfc_loaded_module(info);
    get_globals_function *runtime = sfc_loaded_function(&module, next_get_globals.name);

    (void)size;
    if (runtime && search->skipped-- == 0)
        search->found = runtime;
    return search->found != NULL;
}

/* A process can have several runtimes. Each is called outside the loader's lock, for its TLS. */
static const void *handled_by_any(void)
{
    const void *object = handled_by(program_runtime);

    for (int tried = 0; !object; tried++) {
        struct runtime_search search = {.skipped = tried};

        if (!dl_iterate_phdr(find_runtime, &search))
            return NULL;
        object = handled_by(search.found);
    }
    return object;
}

void sframe_coro_hook_runtime(get_globals_function *runtime)
{
    /* A library's may be unloaded. */
    if (sfc_is_same_module((const void *)getauxval(AT_ENTRY), runtime))
        program_runtime = runtime;
}

bool sfc_current_exception(struct current_exception *exception)
{
    const void *object = handled_by_any();

    if (!object)
        return false;
    *exception = (struct current_exception){
        .object = object,
        .type = ((const struct exception_header *)object - 1)->type,
        .trace = sfc_throw_trace(object),
    };
    return true;
}

int sframe_coro_hook_copy_trace(get_globals_function *runtime, void **pointers, uint64_t *pcs,
                                uint8_t *marks, int max)
{
    const void *object = runtime ? handled_by(runtime) : handled_by_any();
    const struct throw_trace *trace = object ? sfc_throw_trace(object) : NULL;
    int count = 0;

    if (!trace || (!pointers && !pcs))
        return 0;
    for (; count < trace->count && count < max; count++) {
        if (pointers)
            pointers[count] = (void *)trace->pcs[count];
        else
            pcs[count] = trace->pcs[count];
        if (marks)
            marks[count] = trace->marks[count];
    }
    return count;
}

int sframe_coro_exception_trace(void **pcs, int max)
{
    return sframe_coro_hook_copy_trace(sfc_next(&next_get_globals, CALLER), pcs, NULL, NULL, max);
}

int sframe_coro_exception_collect(uint64_t *pcs, uint8_t *marks, int max)
{
    return sframe_coro_hook_copy_trace(sfc_next(&next_get_globals, CALLER), NULL, pcs, marks, max);
}
