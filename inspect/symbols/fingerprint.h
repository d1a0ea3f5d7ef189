/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Tells whether a mapped file has been rewritten in place, which its mapping follows. */
#ifndef INSPECT_FINGERPRINT_H
#define INSPECT_FINGERPRINT_H

#include <libelf.h>
#include <stdint.h>

/* A hash of the file's headers and build ID; 0 for NULL, or if the file has been cut short. */
uint32_t fingerprint_of(Elf *elf);

#endif
