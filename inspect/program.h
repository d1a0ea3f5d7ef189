/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A program seen from outside: its memory, modules and threads. A live process (process.h) and a
 * core file (core.h) fill one in, and look alike from there on.
 */
#ifndef INSPECT_PROGRAM_H
#define INSPECT_PROGRAM_H

#include <sframe-coro.h>
#include <sys/types.h>

#include "hooks/markup/wording.h"
#include "inspect/excerpt.h"
#include "inspect/symbols/symbolizer.h"
#include "support/diagnostic.h"
#include "support/vector.h"

enum {
    THREAD_NAME_SIZE = 16
};

struct mapping {
    uint64_t start;
    uint64_t end;
    uint64_t file_offset;
    char *path;      /* a file or VDSO_NAME; NULL for anonymous memory */
    bool is_deleted; /* the file is no longer at `path` */
    bool is_writable;
    bool is_shared;
};

/* A loaded ELF file. Refreshing a process moves its modules; their files stay. */
struct module {
    uint64_t start;
    uint64_t end;
    uint64_t bias;             /* run-time address less link-time address */
    struct object_file *file;  /* never NULL */
    const struct image *image; /* the file's, or a copy from memory; empty if there is neither */
};

struct thread {
    pid_t id;
    char name[THREAD_NAME_SIZE];
    int signal;                             /* the one that dumped the core, or 0 */
    struct sframe_coro_registers registers; /* `known` is 0 if they could not be read */
    uint64_t thread_pointer;                /* or 0 */
};

/* What tells a process from a core. */
struct program_source {
    /* Returns how many bytes it read, from the first on. */
    size_t (*read)(void *data, uint64_t address, void *buffer, size_t size);
    /* Narrows `range` to its first stretch that may hold more than zeroes, if it has one. */
    bool (*next_used)(void *data, struct address_range *range);
    /* Another path to a mapping's file, or NULL. The caller frees it. */
    char *(*substitute)(void *data, const struct mapping *mapping, bool is_executable);
    void (*close)(void *data);
};

struct program {
    const struct program_source *source;
    void *source_data;
    struct symbolizer *symbolizer; /* borrowed */
    char *root;                    /* what the mappings' paths are relative to, or NULL */

    pid_t pid;
    const struct machine *machine;
    uint64_t entry;          /* AT_ENTRY */
    uint64_t random_bytes;   /* AT_RANDOM */
    uint64_t vdso;           /* AT_SYSINFO_EHDR */
    uint64_t signature_mask; /* the bits of a return address that its signature takes, or 0 */
    bool is_truncated;       /* a core that lacks some of the memory that was to be dumped */

    VECTOR(struct mapping) mappings; /* by address */
    VECTOR(struct module) modules;   /* by address */
    VECTOR(struct thread) threads;
    VECTOR(char *) warnings; /* each tells of something that could not be read */

    struct page_cache *cache;
    /* Each is borrowed, or NULL. */
    struct excerpt *excerpt;   /* stands in for the memory that it has */
    struct read_log *read_log; /* gets what program_read is asked for */
};

/* For process.c and core.c. */
struct program *program_new(const struct program_source *source, void *data,
                            struct symbolizer *symbolizer);
void program_read_auxiliary_vector(struct program *program, const void *bytes, size_t size);
void mapping_set_path(struct mapping *mapping, const char *kernel_name);
void program_clear_mappings(struct program *program);
void program_find_modules(struct program *program);

void program_close(struct program *program);

/* The same text is kept once. */
void program_warn(struct program *program, const char *format, ...) PRINTF_LIKE(2, 3);
void program_clear_warnings(struct program *program);

/* Small reads, cached by the page. What a core leaves out comes from the module's file. */
bool program_read(struct program *program, uint64_t address, void *buffer, size_t size);
/* The 64 bits at `address`, or 0 if they are unreadable. */
uint64_t program_word(struct program *program, uint64_t address);
/* Empties the cache, in constant time. */
void program_forget_memory(struct program *program);
/* Never 0. It changes whenever the cache is emptied. */
uint64_t program_generation(const struct program *program);

/* Each returns NULL where there is none. */
const struct mapping *program_mapping_at(const struct program *program, uint64_t address);
const struct module *program_module_at(const struct program *program, uint64_t address);

/* The executable's file name, without its directory. */
const char *program_name(const struct program *program);

/* The first module that defines a symbol. `address`, if not NULL, gets its run-time address. */
const struct module *program_find_symbol(const struct program *program, const char *name,
                                         uint64_t *address);

/* The bytes of a module's file that are loaded at `address`, and how many follow. */
const uint8_t *module_bytes_at(const struct module *module, uint64_t address, size_t *available);

struct coro_table;
bool module_open_table(const struct module *module, struct coro_table *table);

/* Whether its table cannot be read, or there is no telling if it had one. */
bool module_may_have_lost_table(const struct module *module);

#endif
