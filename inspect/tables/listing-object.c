/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Finds the functions of a relocatable object. There, the start address of an SFrame entry or an
 * FDE is still a relocation, whose symbol and addend name the place whatever its type.
 */
#include "inspect/tables/listing.h"

#include <inttypes.h>
#include <string.h>

#include "libsframe-coro/formats/eh-frame.h"
#include "libsframe-coro/formats/sframe-format.h"

const char *listing_section_name(const struct listing *listing,
                                 const struct listed_function *function)
{
    const struct image *image = &listing->image;

    return listing->is_object ? image_section_name(image, elf_getscn(image->elf, function->section))
                              : NULL;
}

/* Adds a function whose start is in this field. `ld -r` leaves none for one that it dropped. */
static void add_at_field(struct listing *listing, const relocation_list *targets, uint64_t field,
                         struct listed_function function)
{
    const struct relocation *target = VECTOR_FLOOR(targets, field);

    if (!target || target->address != field || !target->section)
        return;
    function.section = target->section;
    function.start = target->definition + target->addend;
    VECTOR_PUSH(&listing->functions, function);
}

static bool add_sframe(struct listing *listing, struct bytes bytes, const relocation_list *targets,
                       struct problem *problem)
{
    const struct sframe_section *sframe = &listing->tables.sframe;
    struct listed_function function = {.has_rows = true};

    if (!file_tables_open_sframe(&listing->tables, bytes, problem))
        return false;
    for (uint32_t index = 0; sfc_sframe_function(sframe, index, &function.sframe) == FORMAT_OK;
         index++) {
        uint64_t entry = sframe->index.address + (uint64_t)index * sframe->entry_size;

        function.size = function.sframe.size;
        add_at_field(listing, targets, entry - sframe->address, function);
    }
    return true;
}

static void add_fdes(struct listing *listing, struct bytes bytes, const relocation_list *targets)
{
    const size_t start_field = 2 * sizeof(uint32_t); /* after the length and the CIE pointer */
    const struct eh_frame eh_frame = {
        .section = bytes, .machine = listing->image.header.e_machine, .is_unlinked = true};
    enum format_status status;
    struct eh_fde fde;
    size_t position = 0;

    while ((status = sfc_eh_next_fde(&eh_frame, &position, &fde)) != FORMAT_NOT_FOUND) {
        if (status == FORMAT_OK)
            add_at_field(listing, targets, fde.offset + start_field,
                         (struct listed_function){.size = fde.size, .fde = fde});
    }
}

static bool add_relocated(struct listing *listing, Elf_Scn *relocations, struct problem *problem)
{
    const struct image *image = &listing->image;
    Elf_Scn *section = image_relocated_section(image, relocations);
    const char *name = image_section_name(image, section);
    bool is_sframe = strcmp(name, SF_SECTION_NAME) == 0;
    relocation_list targets = {0};
    bool is_sound = true;

    if (!is_sframe && strcmp(name, ".eh_frame") != 0)
        return true;
    image_add_relocations(image, relocations, &targets);
    VECTOR_SORT_BY_KEY(&targets);
    if (is_sframe)
        is_sound = add_sframe(listing, image_section_bytes(image, section), &targets, problem);
    else
        add_fdes(listing, image_section_bytes(image, section), &targets);
    VECTOR_FREE(&targets);
    return is_sound;
}

bool listing_add_object(struct listing *listing, struct problem *problem)
{
    struct image *image = &listing->image;

    /* libelf gives no section at all if their headers, which come last, are cut short. */
    if (!elf_nextscn(image->elf, NULL))
        return fail(problem, "the file is truncated: its section headers are missing");
    image_read_symbols(image);
    VECTOR_FOR_EACH (symbol, &image->symbols) {
        bool is_function = symbol->type == STT_FUNC;

        if (is_function || (symbol->type == STT_NOTYPE && *symbol->name != '.'))
            VECTOR_PUSH(&listing->functions, (struct listed_function){
                                                 .section = symbol->section,
                                                 .start = symbol->address,
                                                 .size = is_function ? symbol->size : 0,
                                                 .symbol = symbol->name,
                                             });
    }
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        if (!add_relocated(listing, section, problem))
            return false;
    }
    return true;
}
