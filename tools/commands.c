/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What every command does first and last. */
#include "tools/commands.h"

#include <argp.h>
#include <errno.h>
#include <libiberty/libiberty.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "binary/read-failure.h"
#include "support/diagnostic.h"

const char *argp_program_version = PACKAGE_STRING;

void command_begin(void)
{
    argp_err_exit_status = EXIT_USAGE;
    xmalloc_set_program_name(PACKAGE_NAME);
}

int command_end(int status)
{
    char *warning = read_failure_take();

    if (warning)
        report_warning(NULL, "%s", warning);
    free(warning);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    if (errno != EPIPE)
        report_error("standard output", "%s", strerror(errno));
    return EXIT_FAILURE;
}
