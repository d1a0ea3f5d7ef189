/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Memory is in the PT_LOAD segments; threads and mapped files are in the notes. The file is read
 * and not mapped, so that scanning a large heap takes little memory.
 */
#include "inspect/core.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <inttypes.h>
#include <libiberty/libiberty.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "binary/debug-file.h"
#include "inspect/registers.h"
#include "libsframe-coro/formats/bytes.h"

struct segment {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    uint64_t stored_size; /* what the file really has, from `start` on */
    bool is_writable;
};

struct core {
    int descriptor;
    uint64_t file_size;
    char *executable;
    char command[THREAD_NAME_SIZE];
    VECTOR(struct segment) segments;
};

/* Offsets in the kernel's elf_prstatus and elf_prpsinfo. */
struct note_layout {
    unsigned word_size;
    unsigned signal;
    unsigned thread_id;
    unsigned registers;
    unsigned process_id;
    unsigned command;
};

static const struct note_layout layout_64 = {8, 12, 32, 112, 24, 40};
static const struct note_layout layout_32 = {4, 12, 24, 72, 12, 28};

static size_t read_memory(void *data, uint64_t address, void *buffer, size_t size)
{
    const struct core *core = data;
    const struct segment *segment = VECTOR_FLOOR(&core->segments, address);

    if (!segment || address - segment->start >= segment->stored_size)
        return 0;

    uint64_t skipped = address - segment->start;
    ssize_t count = pread(core->descriptor, buffer, MIN(size, segment->stored_size - skipped),
                          (off_t)(segment->offset + skipped));

    return count > 0 ? count : 0;
}

/* The kernel leaves a hole in the file for each page that was never touched. */
static bool next_used(void *data, struct address_range *range)
{
    const struct core *core = data;
    const struct segment *segment = VECTOR_FLOOR(&core->segments, range->start);

    if (!segment)
        return false;

    uint64_t to_address = segment->start - segment->offset;
    off_t first = lseek(core->descriptor, (off_t)(range->start - to_address), SEEK_DATA);

    if (first < 0)
        return false;

    uint64_t last = lseek(core->descriptor, first, SEEK_HOLE);

    /* gcore does not align segments in the file. */
    range->start = MAX(range->start, (first + to_address) / PAGE_BYTES * PAGE_BYTES);
    range->end = MIN(range->end, roundup(last + to_address, PAGE_BYTES));
    range->end = MIN(range->end, segment->start + segment->stored_size);
    return range->start < range->end;
}

static char *substitute(void *data, const struct mapping *mapping, bool is_executable)
{
    const struct core *core = data;

    (void)mapping;
    return is_executable && core->executable ? xstrdup(core->executable) : NULL;
}

static void close_core(void *data)
{
    struct core *core = data;

    if (core->descriptor >= 0)
        close(core->descriptor);
    VECTOR_FREE(&core->segments);
    free(core->executable);
    free(core);
}

static const struct program_source core_source = {read_memory, next_used, substitute, close_core};

static void add_thread(struct program *program, const struct note_layout *layout, struct bytes note)
{
    struct bytes id = bytes_from(note, layout->thread_id);
    struct bytes signal = bytes_from(note, layout->signal);
    struct bytes registers = bytes_from(note, layout->registers);
    struct thread thread = {.id = (pid_t)bytes_u32(&id)};

    /* Every thread's note has the signal, but it was the first that took it. */
    if (program->threads.count == 0)
        thread.signal = bytes_u16(&signal);
    if (thread_set_registers(&thread, program->machine, registers.at, registers.left))
        VECTOR_PUSH(&program->threads, thread);
}

static void read_process_note(struct program *program, const struct note_layout *layout,
                              struct bytes note)
{
    struct core *core = program->source_data;
    struct bytes id = bytes_from(note, layout->process_id);
    struct bytes command = bytes_from(note, layout->command);

    program->pid = (pid_t)bytes_u32(&id);
    bytes_copy(&command, core->command, sizeof core->command - 1);
}

/* NT_FILE: a count, the page size, {start, end, offset in pages} for each, then their names. */
static void add_files(struct program *program, unsigned word_size, struct bytes note)
{
    uint64_t count = bytes_unsigned(&note, word_size);
    uint64_t page_size = bytes_unsigned(&note, word_size);
    struct bytes entries = bytes_take(&note, MIN(count, note.left) * 3 * word_size);

    while (entries.left > 0 && note.left > 0 && memchr(note.at, '\0', note.left)) {
        const char *name = (const char *)note.at;
        struct mapping mapping = {.start = bytes_unsigned(&entries, word_size)};

        mapping.end = bytes_unsigned(&entries, word_size);
        mapping.file_offset = bytes_unsigned(&entries, word_size) * page_size;
        bytes_skip(&note, strlen(name) + 1);
        if (mapping.start >= mapping.end)
            continue;
        mapping_set_path(&mapping, name);
        VECTOR_PUSH(&program->mappings, mapping);
    }
}

static void read_note(struct program *program, unsigned type, struct bytes note)
{
    const struct note_layout *layout = program->machine->word_size == 4 ? &layout_32 : &layout_64;

    if (type == NT_PRSTATUS)
        add_thread(program, layout, note);
    else if (type == NT_PRPSINFO)
        read_process_note(program, layout, note);
    else if (type == NT_AUXV)
        program_read_auxiliary_vector(program, note.at, note.left);
    else if (type == NT_FILE)
        add_files(program, layout->word_size, note);
    else if (type && type == program->machine->signature_note)
        program_set_signature_mask(program, note.at, note.left);
    else if (type && type == program->machine->thread_pointer_note && program->threads.count > 0)
        VECTOR_LAST(&program->threads)->thread_pointer = bytes_u64(&note);
}

static void read_notes(struct program *program, Elf *elf, uint64_t offset, uint64_t size)
{
    Elf_Data *data = size ? elf_getdata_rawchunk(elf, (int64_t)offset, size, ELF_T_NHDR) : NULL;
    size_t position = 0;
    size_t name, contents;
    GElf_Nhdr header;

    while (data && (position = gelf_getnote(data, position, &header, &name, &contents))) {
        const char *bytes = data->d_buf;

        if (strncmp(bytes + name, "CORE", header.n_namesz) == 0 ||
            strncmp(bytes + name, "LINUX", header.n_namesz) == 0)
            read_note(program, header.n_type, bytes_over(bytes + contents, header.n_descsz, 0));
    }
}

/* Returns the size that the file should have. */
static uint64_t read_segments(struct program *program, Elf *elf)
{
    struct core *core = program->source_data;
    uint64_t full_size = 0;
    GElf_Phdr header;

    for (int i = 0; gelf_getphdr(elf, i, &header); i++) {
        uint64_t left = core->file_size - MIN(header.p_offset, core->file_size);
        struct segment segment = {
            .start = header.p_vaddr,
            .end = header.p_vaddr + header.p_memsz,
            .offset = header.p_offset,
            .stored_size = MIN(header.p_filesz, left),
            .is_writable = header.p_flags & PF_W,
        };

        if (header.p_filesz)
            full_size = MAX(full_size, header.p_offset + header.p_filesz);
        if (header.p_type == PT_NOTE)
            read_notes(program, elf, segment.offset, segment.stored_size);
        if (header.p_type == PT_LOAD && segment.start < segment.end)
            VECTOR_PUSH(&core->segments, segment);
    }
    VECTOR_SORT_BY_KEY(&core->segments);
    return full_size;
}

/* qemu-user writes no NT_FILE. The executable can still be placed, by its entry point. */
static void add_executable(struct program *program, const char *path)
{
    Elf *elf = elf_map_file(path);
    GElf_Ehdr header;
    GElf_Phdr segment;

    for (int i = 0; gelf_getehdr(elf, &header) && gelf_getphdr(elf, i, &segment); i++) {
        uint64_t start = program->entry - header.e_entry + segment.p_vaddr;
        struct mapping mapping = {
            .start = start - start % PAGE_BYTES,
            .end = roundup(start + segment.p_filesz, PAGE_BYTES),
            .file_offset = segment.p_offset - start % PAGE_BYTES,
        };

        if (segment.p_type == PT_LOAD) {
            mapping_set_path(&mapping, path);
            VECTOR_PUSH(&program->mappings, mapping);
        }
    }
    elf_end(elf);
}

/* NT_FILE has no rights and no anonymous memory, and gcore has no segment for some files. */
static void merge_segments(struct program *program)
{
    const struct core *core = program->source_data;
    size_t file_count = program->mappings.count;

    VECTOR_SORT_BY_KEY(&program->mappings);
    VECTOR_FOR_EACH (segment, &core->segments) {
        struct mapping *file =
            vector_floor(program->mappings.items, file_count, sizeof *file, segment->start);
        struct mapping anonymous = {
            .start = segment->start,
            .end = segment->end,
            .is_writable = segment->is_writable,
        };

        if (file && segment->start < file->end) {
            file->is_writable = segment->is_writable;
            continue;
        }
        if (segment->start == program->vdso)
            mapping_set_path(&anonymous, VDSO_NAME);
        VECTOR_PUSH(&program->mappings, anonymous);
    }
    VECTOR_SORT_BY_KEY(&program->mappings);
}

static bool check_header(struct program *program, Elf *elf, struct problem *problem)
{
    GElf_Ehdr header;

    if (!gelf_getehdr(elf, &header))
        return fail(problem, "not a core file; if it is compressed, unpack it first");
    if (header.e_type != ET_CORE)
        return fail(problem, "an ELF file, but not a core; the core comes before the executable");
    program->machine = machine_for(header.e_machine);
    if (!program->machine->registers || header.e_ident[EI_DATA] != ELFDATA2LSB ||
        (header.e_ident[EI_CLASS] == ELFCLASS32) != (program->machine->word_size == 4))
        return fail(problem, "the core is not of x86-64, i386 or AArch64");
    return true;
}

static bool read_core(struct program *program, Elf *elf, struct problem *problem)
{
    const struct core *core = program->source_data;
    uint64_t full_size = read_segments(program, elf);

    if (program->threads.count == 0 && (full_size == 0 || full_size > core->file_size))
        return fail(problem, "the core is truncated before its list of threads; "
                             "check the free space and `ulimit -c`, and dump it again");
    if (program->threads.count == 0)
        return fail(problem, "the core lists no thread");
    program->is_truncated = full_size > core->file_size;
    if (program->is_truncated)
        program_warn(program,
                     "the core is truncated to %" PRIu64 " of %" PRIu64 " bytes, so traces may "
                     "end early; check the free space and `ulimit -c`",
                     core->file_size, full_size);
    VECTOR_FOR_EACH (thread, &program->threads) {
        if (thread->id == program->pid)
            memcpy(thread->name, core->command, sizeof thread->name);
    }
    if (program->mappings.count == 0 && core->executable)
        add_executable(program, core->executable);
    merge_segments(program);
    program_find_modules(program);
    return true;
}

static bool open_core(struct program *program, const char *path, struct problem *problem)
{
    struct core *core = program->source_data;
    struct stat status;

    core->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (core->descriptor < 0 || fstat(core->descriptor, &status) != 0)
        return fail(problem, "%s", strerror(errno));
    if (!S_ISREG(status.st_mode))
        return fail(problem, "not a regular file; save the core to one first");
    if (core->executable && access(core->executable, R_OK) != 0)
        return fail(problem, "cannot read %s: %s", core->executable, strerror(errno));
    core->file_size = status.st_size;
    elf_version(EV_CURRENT);

    Elf *elf = elf_begin(core->descriptor, ELF_C_READ, NULL);
    bool succeeded = check_header(program, elf, problem) && read_core(program, elf, problem);

    elf_end(elf);
    return succeeded;
}

struct program *core_open(const char *path, const char *executable, const char *sysroot,
                          struct symbolizer *symbolizer, struct problem *problem)
{
    struct core *core = xcalloc(1, sizeof *core);
    struct program *program = program_new(&core_source, core, symbolizer);

    core->executable = executable ? xstrdup(executable) : NULL;
    program->root = sysroot ? xstrdup(sysroot) : NULL;
    if (open_core(program, path, problem))
        return program;
    program_close(program);
    return NULL;
}
