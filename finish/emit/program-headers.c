/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The program headers have to stay at the start of the file: older kernels and most strippers
 * assume it. So the sections behind them give way. Small ones slide forward and keep to the first
 * page, where a core dump looks for the build ID. They slide into the spare bytes of our note if
 * the file was linked with it, and otherwise into the place of a symbol look-up table, which
 * becomes unplaced. Where there is neither, as in a static program, the small ones go instead.
 * Where a note that cannot move is in the way, the notes before it go behind it.
 */
#include "finish/emit/program-headers.h"

#include <libiberty/libiberty.h>
#include <sys/param.h>

#include "finish/emit/note.h"

enum {
    SLIDE_ALIGNMENT = 16
};

enum tactic {
    SLIDE_NOTES,
    EVICT_NOTES,
};

/* The loaded sections that follow the program headers in their segment, by offset. */
struct neighbours {
    VECTOR(struct output_section *) list;
    uint64_t segment_end;
};

/* The first `count` neighbours give way. */
struct plan {
    enum tactic tactic;
    size_t count;
    uint64_t distance; /* by which sections slide */
    bool uses_spare;   /* the last is our note, which keeps its end */
};

static bool is_our_note(const struct output_section *section)
{
    return strcmp(section->name, CORO_NOTE_SECTION_NAME) == 0;
}

/* Other notes may hold addresses relative to themselves, or be read by code. */
static bool is_small_and_movable(const struct output_section *section)
{
    static const char *const names[] = {
        ".interp",       CORO_NOTE_SECTION_NAME, ".note.gnu.build-id", ".note.gnu.property",
        ".note.ABI-tag", ".note.package",        ".note.dlopen",       ".note.go.buildid",
    };

    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        if (strcmp(section->name, names[i]) == 0)
            return section->header.sh_addralign <= SLIDE_ALIGNMENT;
    }
    return false;
}

bool section_is_movable(const struct output_section *section)
{
    return is_small_and_movable(section) || section_is_symbol_lookup(section);
}

static bool is_in_place(const struct output_section *section)
{
    return section_is_loaded(section) && !section->is_unplaced && section_file_size(section) > 0;
}

static int compare_offsets(const void *left, const void *right)
{
    uint64_t left_offset = (*(struct output_section *const *)left)->header.sh_offset;
    uint64_t right_offset = (*(struct output_section *const *)right)->header.sh_offset;

    return (left_offset > right_offset) - (left_offset < right_offset);
}

static struct neighbours find_neighbours(const struct elf_editor *editor, const Elf64_Phdr *home)
{
    struct neighbours neighbours = {.segment_end = home->p_offset + home->p_filesz};

    VECTOR_FOR_EACH (section, &editor->sections) {
        uint64_t offset = section->header.sh_offset;

        if (is_in_place(section) && offset >= editor->header.e_phoff && segment_maps(home, offset))
            VECTOR_PUSH(&neighbours.list, section);
    }
    VECTOR_SORT(&neighbours.list, compare_offsets);
    return neighbours;
}

static Elf64_Phdr *note_segment_of(const struct elf_editor *editor,
                                   const struct output_section *section)
{
    VECTOR_FOR_EACH (segment, &editor->segments) {
        if (segment->p_type == PT_NOTE && segment_maps(segment, section->header.sh_offset))
            return segment;
    }
    return NULL;
}

static uint64_t end_of_headers(const struct elf_editor *editor, size_t count)
{
    return editor->header.e_phoff + count * sizeof(Elf64_Phdr);
}

static bool plan_sliding(const struct elf_editor *editor, const struct neighbours *neighbours,
                         size_t header_count, struct plan *plan)
{
    uint64_t frontier = end_of_headers(editor, header_count);

    *plan = (struct plan){.tactic = SLIDE_NOTES};
    VECTOR_FOR_EACH (neighbour, &neighbours->list) {
        const struct output_section *section = *neighbour;
        const Elf64_Shdr *header = &section->header;

        if (header->sh_offset >= frontier)
            return true;
        if (!section_is_movable(section))
            return false;
        plan->count++;
        if (section_is_symbol_lookup(section))
            continue;
        if (plan->distance == 0)
            plan->distance = align_up(frontier - header->sh_offset, SLIDE_ALIGNMENT);
        plan->uses_spare =
            is_our_note(section) && header->sh_size >= plan->distance + sizeof(struct locator_note);
        if (plan->uses_spare)
            return true;
        frontier = header->sh_offset + plan->distance + header->sh_size;
    }
    return frontier <= neighbours->segment_end;
}

/* The notes of one segment go together or not at all. */
static bool can_be_evicted(const struct elf_editor *editor, const struct output_section *section)
{
    const Elf64_Phdr *notes = note_segment_of(editor, section);

    VECTOR_FOR_EACH (other, &editor->sections) {
        if (notes && is_in_place(other) && segment_maps(notes, other->header.sh_offset) &&
            !section_is_movable(other))
            return false;
    }
    return section_is_movable(section);
}

/* Notes are evicted from anywhere in the file, since that saves their program headers. */
static bool is_note_to_evict(const struct elf_editor *editor, const struct output_section *section)
{
    return section->header.sh_type == SHT_NOTE && is_in_place(section) &&
           can_be_evicted(editor, section);
}

/* `header_count` includes the PT_NOTE that all unplaced notes will share. */
static bool plan_eviction(const struct elf_editor *editor, const struct neighbours *neighbours,
                          size_t header_count, struct plan *plan)
{
    uint64_t limit = neighbours->segment_end;

    *plan = (struct plan){.tactic = EVICT_NOTES};
    VECTOR_FOR_EACH (section, &editor->sections) {
        const Elf64_Phdr *notes = note_segment_of(editor, section);

        if (notes && notes->p_offset == section->header.sh_offset &&
            is_note_to_evict(editor, section))
            header_count--;
    }
    VECTOR_FOR_EACH (neighbour, &neighbours->list) {
        if (!can_be_evicted(editor, *neighbour)) {
            limit = (*neighbour)->header.sh_offset;
            break;
        }
        plan->count++;
    }
    return end_of_headers(editor, header_count) <= limit;
}

static void evict(struct elf_editor *editor, struct output_section *section)
{
    Elf64_Phdr *notes = note_segment_of(editor, section);

    if (notes)
        editor_remove_segment(editor, notes);
    section->is_unplaced = true;
}

static void shorten_note(struct elf_editor *editor, struct output_section *note, uint64_t distance)
{
    Elf64_Phdr *notes = note_segment_of(editor, note);

    note->header.sh_size -= distance;
    if (notes) {
        notes->p_filesz -= distance;
        notes->p_memsz -= distance;
    }
}

static void carry_out(struct elf_editor *editor, const struct neighbours *neighbours,
                      const struct plan *plan)
{
    /* From the last, so that nothing lands on what has yet to move. */
    for (size_t i = MIN(plan->count, neighbours->list.count); i-- > 0;) {
        struct output_section *section = neighbours->list.items[i];
        const Elf64_Shdr *header = &section->header;

        memset(editor->loaded + header->sh_offset, 0, header->sh_size);
        if (plan->tactic == EVICT_NOTES || section_is_symbol_lookup(section)) {
            evict(editor, section);
            continue;
        }
        if (plan->uses_spare && i == plan->count - 1)
            shorten_note(editor, section, plan->distance);
        editor_move_section(editor, section, header->sh_offset + plan->distance,
                            header->sh_addr + plan->distance);
    }
    VECTOR_FOR_EACH (section, &editor->sections) {
        if (plan->tactic == EVICT_NOTES && is_note_to_evict(editor, section))
            evict(editor, section);
    }
}

static bool is_unplaced_note(const struct output_section *section)
{
    return section->is_unplaced && section->header.sh_type == SHT_NOTE;
}

static bool has_unplaced_note(const struct elf_editor *editor)
{
    VECTOR_FOR_EACH (section, &editor->sections) {
        if (is_unplaced_note(section))
            return true;
    }
    return false;
}

/* What gives way to the headers, and to the notes that then go behind the rest of their segment. */
struct rotation {
    Elf64_Phdr *notes;
    size_t displaced;   /* the neighbours before this one are in the way of the headers */
    size_t first_table; /* from this one to the one before `end`, they are in that of the notes */
    size_t end;
};

static bool fits_any_note_segment(const struct output_section *section)
{
    return section->header.sh_addralign <= NOTE_ALIGNMENT &&
           section->header.sh_size % NOTE_ALIGNMENT == 0;
}

/* This needs no header for unplaced notes, since they join the same segment. */
static bool plan_rotation(const struct elf_editor *editor, const struct neighbours *neighbours,
                          size_t header_count, struct rotation *plan)
{
    struct output_section *const *list = neighbours->list.items;
    size_t count = neighbours->list.count;
    size_t at = 0;

    while (at < count && list[at]->header.sh_offset < end_of_headers(editor, header_count))
        at++;
    *plan =
        (struct rotation){at < count ? note_segment_of(editor, list[at]) : NULL, .displaced = at};
    if (!plan->notes || plan->notes->p_align > NOTE_ALIGNMENT ||
        plan->notes->p_filesz % NOTE_ALIGNMENT)
        return false;

    uint64_t new_end = plan->notes->p_offset + plan->notes->p_filesz;

    for (size_t i = 0; i < plan->displaced; i++) {
        bool is_note = list[i]->header.sh_type == SHT_NOTE;

        if (!section_is_movable(list[i]) ||
            (is_note &&
             (note_segment_of(editor, list[i]) != plan->notes || !fits_any_note_segment(list[i]))))
            return false;
        new_end += is_note ? list[i]->header.sh_size : 0;
    }
    VECTOR_FOR_EACH (section, &editor->sections) {
        if (!is_unplaced_note(section))
            continue;
        if (!fits_any_note_segment(section))
            return false;
        new_end += section->header.sh_size;
    }
    while (at < count && segment_maps(plan->notes, list[at]->header.sh_offset))
        at++;
    for (plan->first_table = at; at < count && list[at]->header.sh_offset < new_end; at++) {
        if (!section_is_symbol_lookup(list[at]))
            return false;
    }
    plan->end = at;
    return new_end <= neighbours->segment_end;
}

static void vacate(struct elf_editor *editor, struct output_section *section)
{
    memset(editor->loaded + section->header.sh_offset, 0, section->header.sh_size);
    section->is_unplaced = true;
}

static void rotate(struct elf_editor *editor, const struct neighbours *neighbours,
                   const struct rotation *plan)
{
    Elf64_Phdr *notes = plan->notes;
    uint64_t cut = neighbours->list.items[plan->displaced]->header.sh_offset - notes->p_offset;

    for (size_t i = 0; i < plan->end; i++) {
        if (i < plan->displaced || i >= plan->first_table)
            vacate(editor, neighbours->list.items[i]);
    }
    notes->p_offset += cut;
    notes->p_vaddr += cut;
    notes->p_paddr += cut;
    notes->p_filesz -= cut;
    VECTOR_FOR_EACH (section, &editor->sections) {
        if (!is_unplaced_note(section))
            continue;
        editor_move_section(editor, section, notes->p_offset + notes->p_filesz,
                            notes->p_vaddr + notes->p_filesz);
        notes->p_filesz += section->header.sh_size;
    }
    notes->p_memsz = notes->p_filesz;
}

bool grow_program_headers(struct elf_editor *editor, unsigned added)
{
    const Elf64_Phdr *home = editor_segment_at(editor, editor->header.e_phoff);

    if (!home)
        return false;

    struct neighbours neighbours = find_neighbours(editor, home);
    size_t count = editor->segments.count + added;
    struct plan plan;
    struct rotation rotation;
    bool found = plan_sliding(editor, &neighbours, count + has_unplaced_note(editor), &plan) ||
                 plan_eviction(editor, &neighbours, count + 1, &plan);

    if (found) {
        carry_out(editor, &neighbours, &plan);
    } else if (plan_rotation(editor, &neighbours, count, &rotation)) {
        rotate(editor, &neighbours, &rotation);
        found = true;
    }
    VECTOR_FREE(&neighbours.list);
    return found;
}
