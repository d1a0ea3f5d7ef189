/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The new segment holds, in order: unplaced notes, other unplaced sections, and the two tables. */
#include "finish/emit/table-segment.h"

#include <sys/param.h>

#include "finish/emit/note.h"
#include "finish/emit/program-headers.h"
#include "finish/emit/sframe-table.h"
#include "libsframe-coro/formats/sframe-format.h"

enum {
    SMALLEST_PAGE = 4096,
    SEGMENT_START_ALIGNMENT = 16,
};

static bool is_table(const struct output_section *section)
{
    return strcmp(section->name, CORO_SECTION_NAME) == 0 ||
           strcmp(section->name, SF_SECTION_NAME) == 0;
}

static bool is_in_segment(const struct output_section *section, const Elf64_Phdr *segment)
{
    return section_is_loaded(section) && section->header.sh_size &&
           section->header.sh_addr - segment->p_vaddr < segment->p_memsz;
}

/* The segment that an earlier run added, unless another tool has since put something there. */
static const Elf64_Phdr *find_earlier_segment(const struct elf_editor *editor)
{
    const struct output_section *table = editor_find_section(editor, CORO_SECTION_NAME);
    const Elf64_Phdr *segment = table ? editor_segment_at(editor, table->header.sh_offset) : NULL;

    if (!segment || segment_maps(segment, editor->header.e_phoff))
        return NULL;
    VECTOR_FOR_EACH (section, &editor->sections) {
        if (is_in_segment(section, segment) && !is_table(section) && !section_is_movable(section))
            return NULL;
    }
    return segment;
}

static void remove_earlier_tables(struct elf_editor *editor)
{
    const Elf64_Phdr *found = find_earlier_segment(editor);
    Elf64_Phdr earlier = found ? *found : (Elf64_Phdr){0};

    VECTOR_FOR_EACH (section, &editor->sections)
        section->is_unplaced = is_in_segment(section, &earlier);
    for (size_t i = editor->segments.count; i-- > 0;) {
        Elf64_Phdr *segment = &editor->segments.items[i];
        bool goes_with_it = (segment->p_type == PT_LOAD || segment->p_type == PT_NOTE) &&
                            segment->p_vaddr - earlier.p_vaddr < earlier.p_memsz;

        if (goes_with_it || segment->p_type == SF_SEGMENT_TYPE)
            editor_remove_segment(editor, segment);
    }
}

static bool need_note(struct elf_editor *editor, struct problem *problem)
{
    struct output_section *note = editor_need_section(editor, CORO_NOTE_SECTION_NAME);

    if (note->is_unplaced) {
        note->header.sh_type = SHT_NOTE;
        note->header.sh_size = sizeof(struct locator_note);
        note->header.sh_addralign = NOTE_ALIGNMENT;
    }
    if (note->header.sh_type != SHT_NOTE || !section_is_loaded(note) ||
        note->header.sh_size < sizeof(struct locator_note))
        return fail(problem, "its " CORO_NOTE_SECTION_NAME " section is damaged; link it again");
    return true;
}

/* An empty segment at the end of the file, on a page above every other. */
static Elf64_Phdr start_segment(const struct elf_editor *editor)
{
    Elf64_Phdr fresh = {
        .p_type = PT_LOAD,
        .p_flags = PF_R,
        .p_offset = align_up(editor->loaded_size, SEGMENT_START_ALIGNMENT),
        .p_align = SMALLEST_PAGE,
    };
    uint64_t end = 0;

    VECTOR_FOR_EACH (segment, &editor->segments) {
        if (segment->p_type == PT_LOAD) {
            end = MAX(end, segment->p_vaddr + segment->p_memsz);
            fresh.p_align = MAX(fresh.p_align, segment->p_align);
        }
    }
    fresh.p_vaddr = align_up(end, fresh.p_align) + fresh.p_offset % fresh.p_align;
    fresh.p_paddr = fresh.p_vaddr;
    return fresh;
}

static uint64_t next_address(const Elf64_Phdr *segment, uint64_t alignment)
{
    return align_up(segment->p_vaddr + segment->p_memsz, alignment);
}

static void append_section(struct elf_editor *editor, Elf64_Phdr *segment,
                           struct output_section *section)
{
    uint64_t address = next_address(segment, section->header.sh_addralign);
    uint64_t distance = address - segment->p_vaddr;

    editor_move_section(editor, section, segment->p_offset + distance, address);
    segment->p_filesz = distance + section->header.sh_size;
    segment->p_memsz = segment->p_filesz;
}

/* Returns the PT_NOTE for them. The more strictly aligned go first, so that there is no gap. */
static Elf64_Phdr append_notes(struct elf_editor *editor, Elf64_Phdr *segment)
{
    for (int strict = 1; strict >= 0; strict--) {
        VECTOR_FOR_EACH (section, &editor->sections) {
            if (section->is_unplaced && section->header.sh_type == SHT_NOTE &&
                (section->header.sh_addralign > NOTE_ALIGNMENT) == strict)
                append_section(editor, segment, section);
        }
    }

    Elf64_Phdr notes = *segment;

    notes.p_type = PT_NOTE;
    notes.p_align = NOTE_ALIGNMENT;
    return notes;
}

static const Elf64_Shdr *append_table(struct elf_editor *editor, Elf64_Phdr *segment,
                                      const char *name, uint32_t type, const uint8_t *bytes,
                                      size_t size)
{
    struct output_section *section = editor_need_section(editor, name);

    section->header = (Elf64_Shdr){
        .sh_type = type,
        .sh_flags = SHF_ALLOC,
        .sh_size = size,
        .sh_addralign = CORO_ALIGNMENT,
    };
    section->contents = bytes;
    append_section(editor, segment, section);
    section->contents = NULL;
    return &section->header;
}

static void append_coro_table(struct elf_editor *editor, Elf64_Phdr *segment, const uint8_t *table,
                              size_t size)
{
    const Elf64_Shdr *placed =
        append_table(editor, segment, CORO_SECTION_NAME, SHT_PROGBITS, table, size);
    const Elf64_Shdr *note = &editor_find_section(editor, CORO_NOTE_SECTION_NAME)->header;

    note_write(editor->loaded + note->sh_offset, note->sh_size,
               (struct coro_note){.table_address = placed->sh_addr, .table_size = size});
}

/* Returns the PT_GNU_SFRAME for it, which is empty if there is no table. */
static Elf64_Phdr append_sframe_table(struct elf_editor *editor, Elf64_Phdr *segment,
                                      struct sframe_choice choice)
{
    uint64_t address = next_address(segment, CORO_ALIGNMENT);
    unsigned version = sframe_version_choose(editor->image, choice, address);
    size_t size = 0;
    uint8_t *table = emit_sframe_table(editor->image, version, address, &size);

    if (!table) {
        struct output_section *earlier = editor_find_section(editor, SF_SECTION_NAME);

        if (earlier && earlier->is_unplaced)
            earlier->is_dropped = true;
        return (Elf64_Phdr){0};
    }

    const Elf64_Shdr *placed =
        append_table(editor, segment, SF_SECTION_NAME, sframe_section_type(version), table, size);

    free(table);
    return (Elf64_Phdr){
        .p_type = SF_SEGMENT_TYPE,
        .p_flags = PF_R,
        .p_offset = placed->sh_offset,
        .p_vaddr = placed->sh_addr,
        .p_paddr = placed->sh_addr,
        .p_filesz = size,
        .p_memsz = size,
        .p_align = CORO_ALIGNMENT,
    };
}

/* PT_LOADs are in order of address. */
static void insert_load(struct elf_editor *editor, Elf64_Phdr load)
{
    VECTOR_PUSH(&editor->segments, load);
    for (Elf64_Phdr *slot = VECTOR_LAST(&editor->segments);
         slot > editor->segments.items && slot[-1].p_type != PT_LOAD; slot--) {
        slot[0] = slot[-1];
        slot[-1] = load;
    }
}

static void resize_header_segment(struct elf_editor *editor)
{
    VECTOR_FOR_EACH (segment, &editor->segments) {
        if (segment->p_type == PT_PHDR) {
            segment->p_filesz = editor->segments.count * sizeof(Elf64_Phdr);
            segment->p_memsz = segment->p_filesz;
        }
    }
}

bool add_table_segment(struct elf_editor *editor, const uint8_t *coro_table, size_t coro_size,
                       struct sframe_choice choice, struct problem *problem)
{
    remove_earlier_tables(editor);
    editor_load(editor);
    if (!need_note(editor, problem))
        return false;

    /* At a pinch, do without PT_GNU_SFRAME: our reader then unwinds by .eh_frame. */
    bool has_sframe_header = grow_program_headers(editor, 2);

    if (!has_sframe_header && !grow_program_headers(editor, 1))
        return fail(problem,
                    "there is no room for another program header; "
                    "link it with $(" PACKAGE_NAME " flags) and the default linker script");

    Elf64_Phdr load = start_segment(editor);
    Elf64_Phdr notes = append_notes(editor, &load);

    VECTOR_FOR_EACH (section, &editor->sections) {
        if (section->is_unplaced && !is_table(section))
            append_section(editor, &load, section);
    }
    append_coro_table(editor, &load, coro_table, coro_size);

    Elf64_Phdr sframe = append_sframe_table(editor, &load, choice);

    insert_load(editor, load);
    if (notes.p_filesz)
        VECTOR_PUSH(&editor->segments, notes);
    if (sframe.p_filesz && has_sframe_header)
        VECTOR_PUSH(&editor->segments, sframe);
    resize_header_segment(editor);
    return true;
}
