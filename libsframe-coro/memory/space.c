/* SPDX-License-Identifier: MIT */
/* Sends each question about memory, modules and threads to this process or to the target. */
#include "libsframe-coro/memory/space.h"

#define DEFAULT_SIGNATURE_MASK (~UINT64_C(0) << 48)

static bool open_target(struct space *space, const struct sframe_coro_target *target)
{
    static const struct arch *const arches[] = {&sfc_arch_x86_64, &sfc_arch_aarch64,
                                                &sfc_arch_i386};

    if (target->size < offsetof(struct sframe_coro_target, next_writable) || !target->read)
        return false;
    for (size_t index = 0; index < sizeof arches / sizeof arches[0]; index++) {
        if (arches[index]->machine != target->machine)
            continue;
        space->target = target;
        space->arch = arches[index];
        space->signature_mask = 0;
        if (space->arch->signs_return_addresses)
            space->signature_mask =
                target->signature_mask ? target->signature_mask : DEFAULT_SIGNATURE_MASK;
        return true;
    }
    return false;
}

bool sfc_space_open(struct space *space, const struct sframe_coro_options *options)
{
    space->target = NULL;
    space->arch = &HOST_ARCH;
    space->signature_mask = host_signature_mask();
    space->methods = HOST_ARCH.methods;
    space->trusts_links = false;
    space->stack = (struct stack_range){0};
    space->guard = GUARD_OFF;
    space->snapshot.blocks = NULL;
    space->view = CACHE_PERMANENT_VIEW;
    space->module.size = 0;
    if (!options)
        return true;
    if (options->size < sizeof *options ||
        (options->target && !open_target(space, options->target)))
        return false;
    space->methods = space->arch->methods & (options->methods ? options->methods : UINT8_MAX);
    space->trusts_links = !space->target && (options->flags & SFRAME_CORO_TRUST_LINKS);
    return true;
}

static bool read_bytes(struct space *space, uint64_t address, void *buffer, size_t size,
                       uint64_t next)
{
    if (space->target)
        return space->target->read(space->target->data, address, buffer, size);
    return sfc_snapshot_read(&space->snapshot, address, buffer, size, next);
}

bool sfc_space_read(struct space *space, uint64_t address, size_t size, uint64_t next,
                    uint64_t *value)
{
    *value = 0;
    if (size == 0 || size > sizeof *value)
        return false;
    if (stack_range_holds(space->stack, address)) {
        *value = load_integer(address, size);
        return true;
    }
    return (space_check_guard(space) && read_guarded(address, size, value)) ||
           read_bytes(space, address, value, size, next);
}

bool sfc_space_read_code(struct space *space, uint64_t address, size_t size, uint64_t *value)
{
    const struct module *module = sfc_space_module(space, address);

    if (module) {
        struct bytes code =
            bytes_from(place_bytes(module->code), address - module->start - module->code_start);
        const uint8_t *start = bytes_skip(&code, size);

        if (start) {
            *value = load_integer((uint64_t)start, size);
            return true;
        }
    }
    return sfc_space_read(space, address, size, 0, value);
}

bool sfc_space_matches(struct space *space, uint64_t address, const uint8_t *code, size_t size)
{
    uint8_t found[ARCH_MAX_SIGRETURN_SIZE];

    if (size == 0 || !read_bytes(space, address, found, size, 0))
        return false;
    for (size_t index = 0; index < size; index++) {
        if (found[index] != code[index])
            return false;
    }
    return true;
}

static bool open_target_module(struct space *space, uint64_t address)
{
    const struct sframe_coro_target *target = space->target;
    struct sframe_coro_module found = {.size = sizeof found};

    if (!target->find_module || !target->find_module(target->data, address, &found))
        return false;

    struct loaded_image image = {
        .bias = found.bias, .file = found.file, .file_size = found.file_size};
    bool has_file = found.file && sfc_image_find_headers(&image, found.file, found.file_size);
    struct module *module = &space->module;

    sfc_module_open(module, &image);
    if (!has_file) {
        /* It has no tables, and any part of it may be code. */
        module->start = found.start;
        module->size = found.end - found.start;
        module->code_start = 0;
        module->code_size = module->size;
    }
    return true;
}

static bool open_own_module(struct space *space, uint64_t address)
{
    struct loaded_image image;

    if (!sfc_self_find_image(address, &image))
        return false;
    sfc_module_open(&space->module, &image);
    return true;
}

const struct module *sfc_space_module(struct space *space, uint64_t address)
{
    if (module_holds(&space->module, address))
        return &space->module;

    bool found =
        space->target ? open_target_module(space, address) : open_own_module(space, address);

    return found && module_holds(&space->module, address) ? &space->module : NULL;
}

bool sfc_space_find_unloadable_fact(struct space *space, uint64_t address, enum cache_kind kind,
                                    struct fact *fact)
{
    return space_select_view(space, address) && !cache_view_is_permanent(&space->view) &&
           cache_find(&space->view, address, kind, fact);
}

bool sfc_space_thread_pointer(struct space *space, uint64_t *pointer)
{
    const struct sframe_coro_target *target = space->target;

    if (target)
        return target->thread_pointer && target->thread_pointer(target->data, pointer);
    *pointer = sfc_self_thread_pointer();
    return true;
}

bool sfc_space_thread_specific(struct space *space, uint32_t key, uint64_t *value)
{
    const struct sframe_coro_target *target = space->target;

    if (target)
        return target->thread_specific && target->thread_specific(target->data, key, value);
    *value = sfc_self_thread_specific(key);
    return true;
}
