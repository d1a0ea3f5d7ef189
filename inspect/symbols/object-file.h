/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A file that a process has loaded: finds it on disk, and checks that it is still that file. */
#ifndef INSPECT_SYMBOLS_OBJECT_FILE_H
#define INSPECT_SYMBOLS_OBJECT_FILE_H

#include "binary/image.h"

enum {
    BUILD_ID_LIMIT = 64
};

struct build_id {
    size_t size; /* 0: there is none, or it is not known */
    uint8_t bytes[BUILD_ID_LIMIT];
};

struct object_file {
    char *path;               /* as the process knows it */
    char *root;               /* what that is relative to, or NULL */
    struct build_id build_id; /* the one asked for, else the file's own */
    struct image image;       /* its `elf` is NULL if there is a problem */
    char *problem;            /* why the file cannot be used, or NULL */
    char *caveat;             /* why it is not the substitute, or what it lacks, or NULL */
    void *copy;               /* the bytes of an object that no file holds */
    uint32_t fingerprint;     /* of it and its debug file, when they were opened */
    struct lookups *lookups;  /* the symbolizer's */
};

struct object_request {
    const char *path;
    const char *root;         /* what `path` is relative to, or NULL */
    const char *substitute;   /* tried before `path`, or NULL: /proc/PID/exe, the user's EXE */
    struct build_id build_id; /* if known, a file with another one is refused */
};

/* Never NULL. It only maps the file and its debug file, so it is cheap and outlasts the process. */
struct object_file *object_file_open(const struct object_request *request,
                                     const char *const *debug_directories);
struct object_file *object_file_copy(const char *name, const void *bytes, size_t size);
void object_file_close(struct object_file *file);

/* Whether it has been rewritten in place since it was opened, which its mapping follows. */
bool object_file_was_rewritten(const struct object_file *file);

/* Whether it has a .sframe_coro section. */
bool object_file_has_coro_table(const struct object_file *file);

/* It is empty if `size` is beyond the limit. */
struct build_id build_id_from(const void *bytes, size_t size);

/* Lower-case hexadecimal. The caller frees it. */
char *build_id_text(const struct build_id *id);

#endif
