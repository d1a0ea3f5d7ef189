/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Stands in for the assembler, and has the real one read the directives' definitions first. They
 * are an input file of their own, so that errors keep the user's file and line.
 */
#include <elf.h>
#include <fcntl.h>
#include <libiberty/libiberty.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "binary/machine.h"
#include "support/install.h"
#include "support/process.h"
#include "support/shim.h"

struct assembly {
    bool has_input;
    bool may_use_directives;
    uint16_t machine; /* or EM_NONE */
};

static bool is_one_of(const char *word, const char *const *list)
{
    while (*list && strcmp(word, *list) != 0)
        list++;
    return *list;
}

static bool mentions(const char *text, size_t size, const char *phrase)
{
    return memmem(text, size, phrase, strlen(phrase));
}

/* What cannot be read without using it up, such as a pipe, may use them. */
static bool may_use_directives(const char *path)
{
    struct stat status;

    if (stat(path, &status) != 0)
        return strcmp(path, "-") == 0;
    if (!S_ISREG(status.st_mode))
        return true;

    int file = open(path, O_RDONLY);
    const char *text = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, file, 0);

    close(file);
    return text != MAP_FAILED && (mentions(text, status.st_size, ".cfi_coroutine_") ||
                                  mentions(text, status.st_size, ".CFI_COROUTINE_") ||
                                  mentions(text, status.st_size, ".include"));
}

static struct assembly read_arguments(char *const *words)
{
    static const char *const with_value[] = {
        "-o",     "-I",     "--defsym", "-defsym", "--MD", "-MD", "--debug-prefix-map",
        "-march", "-mtune", "-mcpu",    NULL,
    };
    struct assembly assembly = {0};

    for (; *words; words++) {
        const char *word = *words;

        FOR_EACH_FINISHED_MACHINE (machine) {
            if (strcmp(word, machine->assembler_option) == 0)
                assembly.machine = machine->number;
        }
        if (is_one_of(word, with_value) && words[1]) {
            words++;
        } else if (word[0] != '-' || word[1] == '\0') {
            assembly.has_input = true;
            assembly.may_use_directives |= may_use_directives(word);
        }
    }
    assembly.may_use_directives |= !assembly.has_input;
    return assembly;
}

int main(int argc, char **argv)
{
    static char **expanded;
    static word_list command;

    argv[0] = shim_real_tool();
    expanded = argv;
    expandargv(&argc, &expanded);

    struct assembly assembly = read_arguments(expanded + 1);
    char *definitions = install_path(INSTALL_PKGLIB, "sframe-coro-directives.inc");

    if (!assembly.may_use_directives || access(definitions, R_OK) != 0)
        shim_exec(argv);
    VECTOR_PUSH(&command, argv[0]);
    VECTOR_PUSH(&command, xasprintf("--defsym=.Lsframe_coro_machine=%d", assembly.machine));
    VECTOR_PUSH(&command, definitions);
    words_append(&command, argv + 1);
    /* With a file named, the assembler no longer reads standard input unasked. */
    if (!assembly.has_input)
        VECTOR_PUSH(&command, "-");
    shim_exec(words_as_argv(&command));
}
