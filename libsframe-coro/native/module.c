/* SPDX-License-Identifier: MIT */
/* Finds a module's tables through its program headers and notes. */
#include "libsframe-coro/native/module.h"

#include "libsframe-coro/formats/eh-frame.h"
#include "libsframe-coro/formats/sframe-format.h"

struct extent {
    uint64_t start;
    uint64_t end;
};

static void extend(struct extent *extent, const Elf64_Phdr *segment)
{
    if (segment->p_vaddr < extent->start)
        extent->start = segment->p_vaddr;
    if (segment->p_vaddr + segment->p_memsz > extent->end)
        extent->end = segment->p_vaddr + segment->p_memsz;
}

static struct bytes code_at(const void *image, uint64_t address)
{
    return sfc_image_bytes(image, address);
}

/* Sets the module's bounds. */
static struct module_code measure(struct module *module, const struct loaded_image *image)
{
    struct extent all = {UINT64_MAX, 0};
    struct extent code = {UINT64_MAX, 0};
    struct module_code segments = {.bytes_at = code_at, .data = image};

    for (size_t index = 0; index < image->header_count; index++) {
        const Elf64_Phdr *segment = &image->headers[index];

        if (segment->p_type != PT_LOAD)
            continue;
        extend(&all, segment);
        if (segment->p_flags & PF_X) {
            extend(&code, segment);
            segments.size += segment->p_memsz;
            segments.last_segment = segment->p_vaddr; /* they are in order */
        }
    }
    module->bias = image->bias;
    module->start = all.start + image->bias;
    module->size = all.start < all.end ? all.end - all.start : 0;
    module->code_start = code.start - all.start;
    module->code_size = code.start < code.end ? code.end - code.start : 0;
    return segments;
}

static struct table_place locate(const struct loaded_image *image, uint64_t address,
                                 uint64_t size_limit)
{
    struct bytes rest = sfc_image_bytes(image, address);

    return (struct table_place){rest.at, rest.left < size_limit ? rest.left : size_limit, address};
}

static struct table_place locate_segment(const struct loaded_image *image, uint32_t type)
{
    for (size_t index = 0; index < image->header_count; index++) {
        const Elf64_Phdr *segment = &image->headers[index];

        if (segment->p_type == type)
            return locate(image, segment->p_vaddr, segment->p_filesz);
    }
    return (struct table_place){0};
}

/* Returns false if the file was finished, and its tables can no longer be believed. */
static bool open_coro_table(struct module *module, const struct loaded_image *image,
                            const struct module_code *code)
{
    struct module_notes notes;

    module->coro.header = NULL;
    sfc_image_notes(image, &notes);
    if (notes.coro.table_size == 0)
        return true;

    struct bytes rest = sfc_image_bytes(image, notes.coro.table_address);
    struct bytes table = bytes_take(&rest, notes.coro.table_size);

    if (sfc_coro_open(&module->coro, table.at, table.left) == FORMAT_OK &&
        !sfc_coro_is_stale(&module->coro, &notes, code))
        return true;
    module->coro.header = NULL;
    return false;
}

static struct table_place locate_eh_frame(const struct module *module,
                                          const struct loaded_image *image)
{
    const struct coro_header *header = module->coro.header;
    uint64_t address;
    uint64_t size;

    if (sfc_eh_frame_address(place_bytes(module->eh_frame_index), &address) == FORMAT_OK)
        return locate(image, address, UINT64_MAX);
    if (header)
        return locate(image, header->eh_frame_address, header->eh_frame_size);
    /* GCC asks for no .eh_frame_hdr when it links a static program. */
    if (sfc_image_find_eh_frame(image, &address, &size))
        return locate(image, address, size);
    return (struct table_place){0};
}

void sfc_module_open(struct module *module, const struct loaded_image *image)
{
    const struct module_code code = measure(module, image);

    module->code =
        locate(image, module->start - module->bias + module->code_start, module->code_size);
    module->sframe = (struct table_place){0};
    if (open_coro_table(module, image, &code))
        module->sframe = locate_segment(image, SF_SEGMENT_TYPE);
    module->eh_frame_index = locate_segment(image, PT_GNU_EH_FRAME);
    module->eh_frame = locate_eh_frame(module, image);
}

/*
 * Before version 3, gas encodes some rows wrongly instead of leaving them out: a CFA based on
 * another register, or an undefined return address. A finished module's section is ours.
 */
bool sfc_module_open_sframe(const struct module *module, uint16_t machine,
                            struct sframe_section *section)
{
    return module->sframe.size > 0 &&
           sfc_sframe_open(section, place_bytes(module->sframe)) == FORMAT_OK &&
           section->machine == machine && (module->coro.header || section->version >= SF_VERSION_3);
}
