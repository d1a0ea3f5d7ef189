/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Reads /proc/kallsyms, whose lines are "ADDRESS TYPE NAME". A hidden address is 0. */
#include "profile/kernel-symbols.h"

#include <ctype.h>
#include <libiberty/libiberty.h>
#include <stdio.h>
#include <string.h>

#include "profile/sample.h"

static kernel_symbol_list read_functions(size_t limit)
{
    kernel_symbol_list symbols = {0};
    FILE *file = fopen("/proc/kallsyms", "re");
    char *line = NULL;
    size_t capacity = 0;

    while (file && symbols.count < limit && getline(&line, &capacity, file) > 0) {
        char *rest;
        struct sample_frame frame = {.address = strtoull(line, &rest, 16)};

        if (strlen(rest) < sizeof " T " || !strchr("tw", tolower((unsigned char)rest[1])))
            continue;
        rest += strlen(" T ");
        VECTOR_PUSH(&symbols,
                    (struct kernel_symbol){frame.address, xstrndup(rest, strcspn(rest, "\t\n"))});
    }
    free(line);
    if (file)
        fclose(file);
    return symbols;
}

bool kernel_symbols_are_readable(void)
{
    kernel_symbol_list first = read_functions(1);
    bool are_readable = first.count > 0 && first.items[0].address != 0;

    kernel_symbols_free(&first);
    return are_readable;
}

kernel_symbol_list kernel_symbols_read(void)
{
    kernel_symbol_list symbols = read_functions(SIZE_MAX);

    VECTOR_SORT_BY_KEY(&symbols);
    return symbols;
}

void kernel_symbols_free(kernel_symbol_list *symbols)
{
    VECTOR_FOR_EACH (symbol, symbols)
        free(symbol->name);
    VECTOR_FREE(symbols);
}
