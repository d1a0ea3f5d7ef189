/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "support/text.h"

#include <libiberty/libiberty.h>
#include <limits.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

char *text_in_hex(const void *bytes, size_t size)
{
    char *text = xcalloc(2 * size + 1, 1);

    for (size_t i = 0; i < size; i++)
        sprintf(text + 2 * i, "%02x", ((const unsigned char *)bytes)[i]);
    return text;
}

/* Asks the C library what is printable, in a UTF-8 locale whatever the user's is. */
char *text_make_printable(char *text)
{
    static locale_t utf8;

    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);

    locale_t previous = uselocale(utf8);

    for (char *at = text; *at;) {
        wchar_t character;
        size_t size = mbrtowc(&character, at, strnlen(at, MB_LEN_MAX), &(mbstate_t){0});

        if (size <= MB_LEN_MAX && iswprint(character))
            at += size;
        else
            *at++ = '?';
    }
    uselocale(previous);
    return text;
}
