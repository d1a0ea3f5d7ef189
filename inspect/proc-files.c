/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "inspect/proc-files.h"

#include <fcntl.h>
#include <libiberty/libiberty.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "support/vector.h"

enum {
    FIRST_READ_SIZE = 4096
};

int proc_open(pid_t id, const char *name, int flags)
{
    char path[64];

    snprintf(path, sizeof path, "/proc/%d/%s", id, name);
    return open(path, flags | O_CLOEXEC);
}

char *proc_read(pid_t id, const char *name, size_t *size)
{
    int descriptor = proc_open(id, name, O_RDONLY);
    VECTOR(char) text = {.items = xmalloc(FIRST_READ_SIZE), .capacity = FIRST_READ_SIZE};
    ssize_t count = -1;

    while (descriptor >= 0 &&
           (count = read(descriptor, text.items + text.count, text.capacity - text.count)) > 0) {
        text.count += count;
        if (text.count == text.capacity)
            text.items = vector_grow(text.items, &text.capacity, 1);
    }
    if (descriptor >= 0)
        close(descriptor);
    if (count < 0) {
        free(text.items);
        return NULL;
    }
    text.items[text.count] = '\0';
    if (size)
        *size = text.count;
    return text.items;
}

long proc_status_number(pid_t id, const char *field)
{
    char *status = proc_read(id, "status", NULL);
    char *label = concat("\n", field, ":", NULL);
    const char *found = status ? strstr(status, label) : NULL;
    long number = found ? strtol(found + strlen(label), NULL, 10) : 0;

    free(label);
    free(status);
    return number;
}
