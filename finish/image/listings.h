/* SPDX-License-Identifier: GPL-3.0-or-later */
/* For image_open: fills the image's sorted lists. A damaged entry is left out. */
#ifndef FINISH_IMAGE_LISTINGS_H
#define FINISH_IMAGE_LISTINGS_H

#include "finish/image/image.h"

/* From the sections of this type (SHT_SYMTAB or SHT_DYNSYM) in `elf`; false if it has none. */
bool list_symbols(struct image *image, Elf *elf, uint32_t section_type);
void list_functions(struct image *image);
void list_relocations(struct image *image);

#endif
