/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The input is a runtime description. It loads, or is refused with a message that names it. */
#include <string.h>

#include "finish/describe/descriptions.h"
#include "testsuite/fuzz/harness.h"

#define FILE_NAME "input.ini"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct descriptions *descriptions = descriptions_new();
    struct problem problem = {0};

    if (!descriptions_add_text(descriptions, FILE_NAME, (const char *)data, size, &problem))
        assert(strncmp(problem.text, FILE_NAME ":", strlen(FILE_NAME ":")) == 0);
    descriptions_free(descriptions);
    return 0;
}
