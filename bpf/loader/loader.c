/* SPDX-License-Identifier: MIT */
/*
 * Finds the files that a process has mapped, and gives the walker their tables.
 *
 * stat does not always tell a file's identity as the walker sees it: overlayfs and btrfs give other
 * numbers. So the loader maps the file too, and has the walker identify that mapping.
 *
 * A file can be opened only while a process has it mapped, and a large file's tables take longer to
 * write than many processes live. So those are written in the background.
 */
#include "bpf/loader/loader.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bpf/loader/background.h"

#define DELETED_SUFFIX " (deleted)"

enum {
    BUILD_ID_MAX = 64,
    FAILURES_KEPT = 64,
    LARGE_EH_FRAME = 512 << 10,
    PENDING_MAX = 16,
    PROC_PATH_MAX = PATH_MAX + 64,
};

struct known_file {
    struct sframe_coro_bpf_file description;
    struct sfc_file tables;       /* only its layout and number, while `load` runs */
    struct background_load *load; /* or NULL */
    uint8_t build_id[BUILD_ID_MAX];
    char path[];
};

/* A file whose tables the walker gets once they are written. */
struct pending_file {
    struct sframe_coro_bpf_identity identity;
    struct known_file *known;
};

/* A file that could not be reached through a process, which is not tried again at each trace. */
struct failure {
    struct sframe_coro_bpf_identity identity;
    uint64_t process;
};

struct sframe_coro_bpf {
    int files_map;
    int probes_map;
    int probe_program;
    sframe_coro_bpf_listener *listener;
    void *listener_data;
    struct cells cells;
    atomic_uint cells_used;
    bool may_defer; /* in the call that is under way */
    unsigned pending_count;
    struct pending_file pending[PENDING_MAX];
    unsigned file_count;
    struct known_file *files[SFRAME_CORO_BPF_FILES_MAX];
    unsigned failure_count;
    struct failure failures[FAILURES_KEPT];
};

/* A file that is open and mapped here. */
struct source {
    const char *path;
    int process;
    int descriptor;
    const void *bytes;
    size_t size;
};

static int identify(const struct sframe_coro_bpf *loader, const void *mapped,
                    struct sframe_coro_bpf_identity *identity)
{
    uint64_t address = (uintptr_t)mapped;
    struct bpf_test_run_opts run = {
        .sz = sizeof run, .ctx_in = &address, .ctx_size_in = sizeof address};
    struct sfc_probe probe;

    if (bpf_prog_test_run_opts(loader->probe_program, &run) != 0 ||
        bpf_map_lookup_elem(loader->probes_map, &(uint32_t){0}, &probe) != 0)
        return -errno;
    *identity = probe.identity;
    return run.retval ? 0 : -EOPNOTSUPP;
}

/* Annotating a file keeps its build ID, but adds a segment. */
static struct known_file *find_copy(const struct sframe_coro_bpf *loader,
                                    const struct elf_file *file)
{
    size_t size = file->notes.build_id_size;

    for (unsigned index = 0; size > 0 && index < loader->file_count; index++) {
        struct known_file *known = loader->files[index];

        if (known->description.build_id_size == size &&
            memcmp(known->build_id, file->notes.build_id, size) == 0 &&
            memcmp(known->tables.segments, file->layout.segments, sizeof file->layout.segments) ==
                0)
            return known;
    }
    return NULL;
}

static void set_tables(struct known_file *known, struct sfc_file tables)
{
    tables.number = known->tables.number;
    known->tables = tables;
    known->load = NULL;
    known->description.is_left_out = tables.is_left_out;
}

static void wait_for_tables(struct known_file *known)
{
    if (known->load)
        set_tables(known, sfc_background_finish(known->load));
}

void sfc_loader_wait(struct sframe_coro_bpf *loader)
{
    for (unsigned index = 0; index < loader->file_count; index++)
        wait_for_tables(loader->files[index]);
}

static bool has_room_to_defer(const struct sframe_coro_bpf *loader)
{
    return loader->may_defer && loader->pending_count < PENDING_MAX;
}

static struct known_file *add_file(struct sframe_coro_bpf *loader, const struct source *source,
                                   const struct elf_file *file)
{
    size_t path_size = strlen(source->path) + 1;
    size_t id_size = file->notes.build_id_size <= BUILD_ID_MAX ? file->notes.build_id_size : 0;
    struct known_file *known = loader->file_count < SFRAME_CORO_BPF_FILES_MAX
                                   ? calloc(1, sizeof *known + path_size)
                                   : NULL;

    if (!known)
        return NULL;
    memcpy(known->path, source->path, path_size);
    if (id_size > 0)
        memcpy(known->build_id, file->notes.build_id, id_size);
    known->tables = file->layout;
    known->description = (struct sframe_coro_bpf_file){
        .path = known->path,
        .lowest_address = file->layout.lowest_address,
        .build_id = known->build_id,
        .build_id_size = id_size,
    };
    loader->files[loader->file_count++] = known;
    known->tables.number = loader->file_count;
    if (has_room_to_defer(loader) && file->module.eh_frame.size > LARGE_EH_FRAME)
        known->load = sfc_background_start(&loader->cells, source->descriptor, source->size);
    if (!known->load)
        set_tables(known, sfc_write_tables(&loader->cells, file));
    return known;
}

static struct known_file *find_pending(const struct sframe_coro_bpf *loader,
                                       const struct sframe_coro_bpf_identity *identity)
{
    for (unsigned index = 0; index < loader->pending_count; index++) {
        if (memcmp(&loader->pending[index].identity, identity, sizeof *identity) == 0)
            return loader->pending[index].known;
    }
    return NULL;
}

static int publish_now(const struct sframe_coro_bpf *loader,
                       const struct sframe_coro_bpf_identity *identity, struct known_file *known)
{
    wait_for_tables(known);
    return bpf_map_update_elem(loader->files_map, identity, &known->tables, BPF_ANY);
}

static void publish_finished(struct sframe_coro_bpf *loader)
{
    for (unsigned index = loader->pending_count; index-- > 0;) {
        struct pending_file *file = &loader->pending[index];

        if (file->known->load && !sfc_background_is_done(file->known->load))
            continue;
        publish_now(loader, &file->identity, file->known);
        *file = loader->pending[--loader->pending_count];
    }
}

/* Gives the walker a file's tables, now or once they are written. */
static int publish(struct sframe_coro_bpf *loader, const struct sframe_coro_bpf_identity *identity,
                   struct known_file *known)
{
    if (known->load && has_room_to_defer(loader)) {
        loader->pending[loader->pending_count++] = (struct pending_file){*identity, known};
        return 0;
    }
    return publish_now(loader, identity, known);
}

static int load_mapped(struct sframe_coro_bpf *loader, const struct source *source)
{
    struct sframe_coro_bpf_identity identity;
    struct sfc_file tables = {0}; /* which stands for code in no ELF file */
    struct elf_file file;
    unsigned count_before = loader->file_count;
    int error = identify(loader, source->bytes, &identity);

    if (error || bpf_map_lookup_elem(loader->files_map, &identity, &tables) == 0)
        return error;

    struct known_file *known = find_pending(loader, &identity);

    if (known)
        return loader->may_defer ? 0 : publish_now(loader, &identity, known);
    if (!sfc_elf_file_open(&file, source->bytes, source->size))
        return bpf_map_update_elem(loader->files_map, &identity, &tables, BPF_ANY);
    known = find_copy(loader, &file);
    if (!known)
        known = add_file(loader, source, &file);
    if (!known)
        return -ENOMEM;
    error = publish(loader, &identity, known);
    if (loader->file_count > count_before && loader->listener)
        loader->listener(loader->listener_data, known->tables.number, source->process,
                         source->descriptor, &known->description);
    return error;
}

/* `way` leads to the file that the process knows as `path`. */
static int load_through(struct sframe_coro_bpf *loader, const char *way, const char *path,
                        int process)
{
    struct stat status;

    /* Opening a device may do things. */
    if (stat(way, &status) != 0)
        return -errno;
    if (!S_ISREG(status.st_mode))
        return -ENOEXEC;

    int descriptor = open(way, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

    if (descriptor < 0)
        return -errno;

    void *bytes = fstat(descriptor, &status) == 0
                      ? mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0)
                      : MAP_FAILED;
    struct source source = {path, process, descriptor, bytes, status.st_size};
    int error = bytes == MAP_FAILED ? -errno : load_mapped(loader, &source);

    if (bytes != MAP_FAILED)
        munmap(bytes, status.st_size);
    close(descriptor);
    return error;
}

int sframe_coro_bpf_load_file(struct sframe_coro_bpf *loader, const char *path)
{
    char real_path[PATH_MAX];

    return realpath(path, real_path) ? load_through(loader, real_path, real_path, getpid())
                                     : -errno;
}

static bool drop_deleted_suffix(char *path)
{
    size_t length = strlen(path);
    size_t suffix_length = strlen(DELETED_SUFFIX);

    if (length < suffix_length || strcmp(path + length - suffix_length, DELETED_SUFFIX) != 0)
        return false;
    path[length - suffix_length] = '\0';
    return true;
}

static bool is_executable_of(int process, const char *path)
{
    char link[PROC_PATH_MAX];
    char target[PROC_PATH_MAX] = {0};

    snprintf(link, sizeof link, "/proc/%d/exe", process);
    return readlink(link, target, sizeof target - 1) > 0 && strcmp(target, path) == 0;
}

/* Takes a line of /proc/PID/maps. Its map_files reach any file, but only for the privileged. */
static void load_mapping(struct sframe_coro_bpf *loader, int process, char *line)
{
    char way[PROC_PATH_MAX];
    unsigned long start;
    unsigned long end;
    char rights[5];
    int path_position = 0;

    line[strcspn(line, "\n")] = '\0';
    if (sscanf(line, "%lx-%lx %4s %*s %*s %*s %n", &start, &end, rights, &path_position) != 3 ||
        !strchr(rights, 'x') || line[path_position] != '/')
        return;

    char *path = line + path_position;
    bool is_executable = is_executable_of(process, path);
    bool is_deleted = drop_deleted_suffix(path);

    snprintf(way, sizeof way, "/proc/%d/map_files/%lx-%lx", process, start, end);
    if (load_through(loader, way, path, process) == 0 || (is_deleted && !is_executable))
        return;
    if (is_executable)
        snprintf(way, sizeof way, "/proc/%d/exe", process);
    else
        snprintf(way, sizeof way, "/proc/%d/root%s", process, path);
    /* The kernel spells the paths of a process in a chroot from our root, not from its own. */
    if (load_through(loader, way, path, process) != 0 && !is_deleted)
        load_through(loader, path, path, process);
}

int sframe_coro_bpf_load_process(struct sframe_coro_bpf *loader, int process)
{
    char path[PROC_PATH_MAX];
    char *line = NULL;
    size_t capacity = 0;

    snprintf(path, sizeof path, "/proc/%d/maps", process);

    FILE *maps = fopen(path, "re");

    if (!maps)
        return -errno;
    while (getline(&line, &capacity, maps) > 0)
        load_mapping(loader, process, line);
    free(line);
    fclose(maps);
    return 0;
}

static bool look_up(const struct sframe_coro_bpf *loader,
                    const struct sframe_coro_bpf_identity *identity, struct sfc_file *tables)
{
    const struct known_file *known = find_pending(loader, identity);

    if (known)
        *tables = known->tables;
    return known || bpf_map_lookup_elem(loader->files_map, identity, tables) == 0;
}

static bool find_lacking(struct sframe_coro_bpf *loader, const struct sframe_coro_bpf_trace *trace,
                         struct sfc_file *tables)
{
    struct failure failure = {trace->lacking, trace->pid};

    if (look_up(loader, &trace->lacking, tables))
        return true;
    for (unsigned index = 0; index < FAILURES_KEPT; index++) {
        if (memcmp(&loader->failures[index], &failure, sizeof failure) == 0)
            return false;
    }
    loader->may_defer = true;
    /* The first thread may have ended before this one, and then shows no mappings. */
    if (sframe_coro_bpf_load_process(loader, (int)trace->tid) != 0)
        sframe_coro_bpf_load_process(loader, (int)trace->pid);
    loader->may_defer = false;
    if (look_up(loader, &trace->lacking, tables))
        return true;
    loader->failures[loader->failure_count++ % FAILURES_KEPT] = failure;
    return false;
}

void sframe_coro_bpf_complete(struct sframe_coro_bpf *loader, struct sframe_coro_bpf_trace *trace)
{
    struct sfc_file tables;

    publish_finished(loader);
    if (!trace->lacks_tables)
        return;

    bool is_found = find_lacking(loader, trace, &tables);

    for (uint32_t index = 0; index < trace->depth; index++) {
        struct sframe_coro_bpf_frame *frame = &trace->frames[index];

        if (frame->file != SFRAME_CORO_BPF_NOT_LOADED)
            continue;
        /* The native walk ends in the file that was met first. An awaiter may be in another. */
        frame->file = is_found && frame->kind != SFRAME_CORO_KIND_AWAITER &&
                              sfc_address_at_offset(&tables, frame->offset, &frame->offset)
                          ? tables.number
                          : SFRAME_CORO_BPF_NO_FILE;
    }
}

const struct sframe_coro_bpf_file *sframe_coro_bpf_file(const struct sframe_coro_bpf *loader,
                                                        unsigned number)
{
    return number - 1 < loader->file_count ? &loader->files[number - 1]->description : NULL;
}

int sframe_coro_bpf_reserve(struct bpf_object *object, size_t bytes)
{
    struct bpf_map *cells = bpf_object__find_map_by_name(object, "sfc_cells");

    if (!cells || bytes < SFC_CELL_SIZE || bytes > INT32_MAX)
        return -EINVAL;
    return bpf_map__set_max_entries(cells, bytes / SFC_CELL_SIZE);
}

static int connect_to_walker(struct sframe_coro_bpf *loader, struct bpf_object *object)
{
    const struct bpf_map *cells = bpf_object__find_map_by_name(object, "sfc_cells");
    const struct bpf_program *probe = bpf_object__find_program_by_name(object, "sfc_probe");

    if (!cells || !probe)
        return -EINVAL;
    loader->files_map = bpf_object__find_map_fd_by_name(object, "sfc_files");
    loader->probes_map = bpf_object__find_map_fd_by_name(object, "sfc_probes");
    loader->probe_program = bpf_program__fd(probe);

    uint32_t count = bpf_map__max_entries(cells);
    void *memory = mmap(NULL, (size_t)count * SFC_CELL_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED,
                        bpf_map__fd(cells), 0);

    if (memory == MAP_FAILED)
        return -errno;
    loader->cells.memory = memory;
    loader->cells.count = count;
    loader->cells.used = &loader->cells_used;
    loader->cells_used = 1;
    return 0;
}

/* Every process has this one's. Its section headers come last. */
static int load_vdso(struct sframe_coro_bpf *loader)
{
    const Elf64_Ehdr *image = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    struct sframe_coro_bpf_identity identity;

    if (!image)
        return identify(loader, "", &identity);

    size_t size = image->e_shoff + image->e_shnum * image->e_shentsize;

    return load_mapped(loader, &(struct source){"[vdso]", getpid(), -1, image, size});
}

struct sframe_coro_bpf *sframe_coro_bpf_new(struct bpf_object *object,
                                            sframe_coro_bpf_listener *listener, void *data)
{
    struct sframe_coro_bpf *loader = calloc(1, sizeof *loader);

    if (!loader)
        return NULL;
    loader->listener = listener;
    loader->listener_data = data;

    int error = connect_to_walker(loader, object);

    if (!error)
        error = load_vdso(loader);
    if (!error)
        return loader;
    sframe_coro_bpf_free(loader);
    errno = -error;
    return NULL;
}

void sframe_coro_bpf_free(struct sframe_coro_bpf *loader)
{
    if (!loader)
        return;
    sfc_loader_wait(loader);
    for (unsigned index = 0; index < loader->file_count; index++)
        free(loader->files[index]);
    if (loader->cells.memory)
        munmap(loader->cells.memory, (size_t)loader->cells.count * SFC_CELL_SIZE);
    free(loader);
}
