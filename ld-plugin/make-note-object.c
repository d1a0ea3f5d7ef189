/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Run while building: writes the object that reserves our note, for the architecture that its
 * argument names. No cross assembler is needed. An installed object, unlike a temporary one, can
 * safely appear in a link map or a dependency file.
 */
#include <libiberty/libiberty.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

#include "binary/machine.h"
#include "finish/emit/note.h"

enum {
    SECTION_NOTE = 1,
    SECTION_PROPERTIES,
    SECTION_STACK,
    SECTION_SYMBOLS,
    SECTION_NAMES,
    SECTION_COUNT,
    NAME_SIZE = 32,
};

struct object {
    Elf64_Ehdr header;
    Elf64_Shdr sections[SECTION_COUNT];
    Elf64_Sym symbols[1];
    struct property_note {
        Elf64_Nhdr header;
        char name[sizeof ELF_NOTE_GNU];
        struct property {
            uint32_t type;
            uint32_t size;
            uint32_t value;
            uint32_t padding;
        } list[MAX_PROPERTIES];
    } properties;
    uint8_t note[sizeof(struct locator_note) + NOTE_SPARE_SIZE];
    char names[SECTION_COUNT][NAME_SIZE];
};

static Elf64_Shdr *add_section(struct object *object, unsigned index, const char *name,
                               uint32_t type, const void *contents, size_t size)
{
    snprintf(object->names[index], NAME_SIZE, "%s", name);
    object->sections[index] = (Elf64_Shdr){
        .sh_name = index * NAME_SIZE,
        .sh_type = type,
        .sh_flags = type == SHT_NOTE ? SHF_ALLOC : 0,
        .sh_offset = (const char *)contents - (const char *)object,
        .sh_size = size,
        .sh_addralign = 1,
    };
    return &object->sections[index];
}

static void add_properties(struct object *object, const struct machine *machine)
{
    struct property_note *note = &object->properties;

    *note = (struct property_note){
        .header = {.n_namesz = sizeof note->name, .n_type = NT_GNU_PROPERTY_TYPE_0},
        .name = ELF_NOTE_GNU,
    };
    for (size_t i = 0; i < MAX_PROPERTIES && machine->properties[i].type; i++) {
        note->list[i] = (struct property){
            .type = machine->properties[i].type,
            .size = sizeof(uint32_t),
            .value = machine->properties[i].value,
        };
        note->header.n_descsz += sizeof(struct property);
    }
    add_section(object, SECTION_PROPERTIES, NOTE_GNU_PROPERTY_SECTION_NAME, SHT_NOTE, note,
                offsetof(struct property_note, list) + note->header.n_descsz)
        ->sh_addralign = sizeof(uint64_t);
}

static void fill_object(struct object *object, const struct machine *machine)
{
    object->header = (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_REL,
        .e_machine = machine->number,
        .e_version = EV_CURRENT,
        .e_shoff = offsetof(struct object, sections),
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = SECTION_COUNT,
        .e_shstrndx = SECTION_NAMES,
    };
    note_write(object->note, sizeof object->note, (struct coro_note){0});
    add_section(object, SECTION_NOTE, CORO_NOTE_SECTION_NAME, SHT_NOTE, object->note,
                sizeof object->note)
        ->sh_addralign = NOTE_ALIGNMENT;
    add_properties(object, machine);
    /* Without this, the linker would make the stack executable. */
    add_section(object, SECTION_STACK, ".note.GNU-stack", SHT_PROGBITS, object->names, 0);
    add_section(object, SECTION_NAMES, ".strtab", SHT_STRTAB, object->names, sizeof object->names);

    Elf64_Shdr *symbols = add_section(object, SECTION_SYMBOLS, ".symtab", SHT_SYMTAB,
                                      object->symbols, sizeof object->symbols);

    symbols->sh_link = SECTION_NAMES;
    symbols->sh_info = ARRAY_SIZE(object->symbols);
    symbols->sh_entsize = sizeof(Elf64_Sym);
    symbols->sh_addralign = sizeof(uint64_t);
}

int main(int argc, char **argv)
{
    static struct object object;

    FOR_EACH_FINISHED_MACHINE (machine) {
        if (argc == 2 && strcmp(machine->note_object, argv[1]) == 0) {
            fill_object(&object, machine);
            fwrite(&object, sizeof object, 1, stdout);
            return fclose(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
        }
    }
    fprintf(stderr, "usage: %s note-ARCHITECTURE.o >FILE\n", argv[0]);
    return EXIT_FAILURE;
}
