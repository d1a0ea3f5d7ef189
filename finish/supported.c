/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finish/supported.h"

#include <string.h>

#include "finish/emit/elf-editor.h"

/* It has an entry point and no interpreter, and exports the hook for debuggers. */
static bool is_dynamic_loader(const struct image *image)
{
    static const char hook[] = "_dl_debug_state";
    GElf_Shdr header;
    Elf_Data *names = elf_rawdata(image_section(image, ".dynstr", &header), NULL);

    return image->header.e_entry != 0 && !image_section(image, ".interp", &header) && names &&
           names->d_buf && memmem(names->d_buf, names->d_size, hook, sizeof hook);
}

bool can_have_tables(const struct image *image, struct problem *problem)
{
    GElf_Shdr text;

    if (!image_is_supported(image))
        return fail(problem, "only 64-bit little-endian x86-64 and AArch64 are supported");
    if (image_section(image, ".text", &text) && text.sh_type == SHT_NOBITS)
        return fail(problem, "it holds debug information only; annotate the program itself");
    /* Older kernels clear an interpreter's .bss only if it is in the last segment. */
    if (is_dynamic_loader(image))
        return fail(problem, "it is a dynamic loader, which cannot safely take another segment");
    VECTOR_FOR_EACH (segment, &image->segments) {
        if (segment->p_type == PT_LOAD && segment_maps(segment, image->header.e_phoff))
            return true;
    }
    return fail(problem, "its program headers are not loaded, so no reader could find the tables");
}
