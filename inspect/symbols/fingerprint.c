/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "inspect/symbols/fingerprint.h"

#include <errno.h>
#include <libiberty/hashtab.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

/* Linkers put the build ID straight after the program headers. */
enum {
    HASHED_SIZE = 1024
};

/* A load from a page past the end of its file would raise SIGBUS. */
static bool is_past_end(char *byte)
{
    char *page = byte - (uintptr_t)byte % getpagesize();

    return madvise(page, 1, MADV_POPULATE_READ) != 0 && errno == EFAULT;
}

uint32_t fingerprint_of(Elf *elf)
{
    size_t size = 0;
    char *bytes = elf_rawfile(elf, &size);

    if (!bytes || is_past_end(bytes + size - 1))
        return 0;
    return iterative_hash(bytes, MIN(size, HASHED_SIZE), 0);
}
