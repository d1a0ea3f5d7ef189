/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "binary/compressed.h"

#include <libiberty/libiberty.h>
#include <zstd.h>

enum {
    COMPRESSION_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which older headers lack */
    /* The densest block repeats one byte, and takes four. */
    BEST_ZSTD_RATIO = ZSTD_BLOCKSIZE_MAX / 4,
};

static const char *decompress_zstd(Elf *elf, Elf_Data *data, const GElf_Chdr *wanted, void **buffer)
{
    size_t prefix = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT);

    if (wanted->ch_size / BEST_ZSTD_RATIO > data->d_size)
        return "its size is wrong";
    *buffer = xmalloc(wanted->ch_size);

    size_t size = ZSTD_decompress(*buffer, wanted->ch_size, (const char *)data->d_buf + prefix,
                                  data->d_size - prefix);

    if (size != wanted->ch_size)
        return ZSTD_isError(size) ? ZSTD_getErrorName(size) : "its size is wrong";
    data->d_buf = *buffer;
    data->d_size = size;
    data->d_type = ELF_T_BYTE;
    return NULL;
}

const char *section_decompress(Elf *elf, Elf_Scn *section, void **buffer)
{
    GElf_Shdr header;
    GElf_Chdr wanted;

    *buffer = NULL;
    if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS ||
        !(header.sh_flags & SHF_COMPRESSED))
        return NULL;
    if (!gelf_getchdr(section, &wanted))
        return elf_errmsg(-1);
    if (wanted.ch_type != COMPRESSION_ZSTD)
        return elf_compress(section, 0, 0) < 0 ? elf_errmsg(-1) : NULL;

    const char *cause = decompress_zstd(elf, elf_getdata(section, NULL), &wanted, buffer);

    if (cause)
        return cause;
    header.sh_flags &= ~SHF_COMPRESSED;
    header.sh_size = wanted.ch_size;
    return gelf_update_shdr(section, &header) ? NULL : elf_errmsg(-1);
}
