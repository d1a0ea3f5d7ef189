/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A release of binutils refuses later versions of SFrame, and most refuse earlier ones too. */
#include "finish/emit/sframe-version.h"

#include <regex.h>
#include <sys/param.h>

#include "libsframe-coro/formats/sframe-format.h"
#include "libsframe-coro/formats/sframe-section.h"
#include "support/process.h"

enum {
    FIRST_RELEASE_WITH_VERSION_2 = 41,
    FIRST_RELEASE_WITH_VERSION_3 = 46,
};

/*
 * The N of binutils 2.N, or 0 if the program is not from binutils. Packagers put words and numbers
 * of their own before it, and gold has its own version after it:
 *
 *     GNU ld (GNU Binutils for Debian) 2.40
 *     GNU gold (version 2.41-37.fc40) 1.16
 */
static unsigned binutils_release(const char *program)
{
    char *text = process_output(program, (char *[]){(char *)program, "--version", NULL});
    regex_t pattern;
    regmatch_t groups[2];
    unsigned release = 0;

    if (text && regcomp(&pattern, "^GNU .*[ (]2\\.([0-9]+)", REG_EXTENDED | REG_NEWLINE) == 0) {
        if (regexec(&pattern, text, 2, groups, 0) == 0)
            release = strtoul(text + groups[1].rm_so, NULL, 10);
        regfree(&pattern);
    }
    free(text);
    return release;
}

/* The binutils in use are the linker's or, under lld and mold, those of the readelf on PATH. */
static unsigned newest_readable(const char *linker)
{
    unsigned release = linker ? binutils_release(linker) : 0;

    if (release == 0)
        release = binutils_release("readelf");
    if (release == 0 || release >= FIRST_RELEASE_WITH_VERSION_3)
        return SF_VERSION_3;
    return release >= FIRST_RELEASE_WITH_VERSION_2 ? SF_VERSION_2 : SF_VERSION_1;
}

unsigned sframe_version_present(const struct image *image)
{
    GElf_Shdr header;
    struct bytes bytes = image_section_bytes(image, image_section(image, SF_SECTION_NAME, &header));
    struct sframe_section section;

    return sfc_sframe_open(&section, bytes) == FORMAT_OK ? section.version : 0;
}

/* Before version 3, a function's start is a 32-bit distance from the table, which is above it. */
static bool needs_version_3(const struct image *image, uint64_t address)
{
    return image->functions.count > 0 && address - image->functions.items[0].start > INT32_MAX;
}

unsigned sframe_version_choose(const struct image *image, struct sframe_choice choice,
                               uint64_t address)
{
    if (needs_version_3(image, address)) {
        if (choice.version == 0 || choice.version >= SF_VERSION_3)
            return SF_VERSION_3;
        report_warning(image->path,
                       "SFrame version %u cannot describe code that is more than 2 GiB from the "
                       "table, so tracers will use .eh_frame; give --sframe-version=3",
                       choice.version);
    }
    if (choice.version)
        return choice.version;

    unsigned readable = newest_readable(choice.linker);
    unsigned present = sframe_version_present(image);

    return MAX(readable, present);
}
