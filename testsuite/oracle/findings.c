/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Counts the oracle's findings, and prints them for lib/oracle.exp. */
#include <assert.h>
#include <stdio.h>
#include <sys/mman.h>

#include "internal.h"

enum {
    MAX_ENTRIES = 1 << 16
};

struct entry {
    enum finding finding;
    unsigned line;
    const char *text;
    uintptr_t address;
    uintptr_t function;
    unsigned long count;
};

static struct entry *entries;

void findings_begin(void)
{
    entries = mmap(NULL, MAX_ENTRIES * sizeof *entries, PROT_READ | PROT_WRITE,
                   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert(entries != MAP_FAILED);
}

void findings_add(enum finding finding, const char *text, uintptr_t address, uintptr_t function,
                  unsigned line)
{
    static int used;
    struct entry *entry = &entries[first_slot(address + (uintptr_t)text, MAX_ENTRIES)];

    while (entry->count &&
           (entry->finding != finding || entry->text != text || entry->address != address ||
            entry->function != function || entry->line != line))
        entry = entry + 1 < entries + MAX_ENTRIES ? entry + 1 : entries;
    used += entry->count == 0;
    assert(used < MAX_ENTRIES);
    *entry = (struct entry){finding, line, text, address, function, entry->count + 1};
}

static unsigned long as_in_file(const struct oracle_program *program, uintptr_t address)
{
    uintptr_t image = (uintptr_t)program->image;

    return address > image && address <= (uintptr_t)program->code_end ? address - image : address;
}

void findings_print(const struct oracle_program *program)
{
    static const char *const names[] = {
        [FINDING_STEP] = "step",           [FINDING_INSTRUCTION] = "instruction",
        [FINDING_CALL_SITE] = "call-site", [FINDING_AWAIT] = "await",
        [FINDING_WRONG] = "wrong",
    };

    for (const struct entry *entry = entries; entry < entries + MAX_ENTRIES; entry++) {
        if (entry->count > 0)
            printf("%s %s %#lx %#lx %u %lu\n", names[entry->finding], entry->text,
                   as_in_file(program, entry->address), as_in_file(program, entry->function),
                   entry->line, entry->count);
    }
}
