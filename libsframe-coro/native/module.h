/* SPDX-License-Identifier: MIT */
/* The unwind and coroutine tables of one ELF file. */
#ifndef NATIVE_MODULE_H
#define NATIVE_MODULE_H

#include "libsframe-coro/formats/sframe-section.h"
#include "libsframe-coro/native/image.h"

/* What struct bytes holds, in less room: a module is part of every walk. */
struct table_place {
    const uint8_t *data;
    size_t size;
    uint64_t address; /* at link time */
};

struct module {
    uint64_t start;
    uint64_t size;
    uint64_t bias;
    uint64_t code_start; /* from `start` */
    uint64_t code_size;
    struct table_place code; /* its first executable segment, if that is readable */
    struct table_place sframe;
    struct table_place eh_frame;
    struct table_place eh_frame_index;
    struct coro_table coro; /* its header is NULL if there is none, or it is stale */
};

/* Leaves out each table that is missing, damaged or stale. */
void sfc_module_open(struct module *module, const struct loaded_image *image);

/* False if it has no .sframe for this machine that can be trusted. */
bool sfc_module_open_sframe(const struct module *module, uint16_t machine,
                            struct sframe_section *section);

static inline bool module_holds(const struct module *module, uint64_t address)
{
    return address - module->start < module->size;
}

static inline bool module_holds_code(const struct module *module, uint64_t address)
{
    return address - module->start - module->code_start < module->code_size;
}

/* With link-time addresses. */
static inline struct bytes place_bytes(struct table_place place)
{
    return bytes_over(place.data, place.size, place.address);
}

/* The run-time address for a field of the coroutine table that counts from base. */
static inline uint64_t module_coro_address(const struct module *module, uint32_t from_base)
{
    return module->bias + coro_table_address(&module->coro, from_base);
}

#endif
