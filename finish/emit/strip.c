/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finish/emit/strip.h"

#include <fnmatch.h>
#include <libiberty/libiberty.h>

#include "finish/emit/elf-editor.h"

static bool is_debug_information(const char *name)
{
    static const char *const patterns[] = {
        ".debug*",       ".zdebug*", ".gnu.debuglto_*", ".rela.debug*",
        ".rela.zdebug*", ".stab*",   ".line",           ".gdb_index",
    };

    for (size_t i = 0; i < ARRAY_SIZE(patterns); i++) {
        if (fnmatch(patterns[i], name, 0) == 0)
            return true;
    }
    return false;
}

static bool belongs_to_symbol_table(const struct elf_editor *editor,
                                    const struct output_section *section)
{
    uint32_t type = section->header.sh_type;
    bool names_sections = section == &editor->sections.items[editor->header.e_shstrndx];

    return type == SHT_SYMTAB || type == SHT_SYMTAB_SHNDX || type == SHT_RELA ||
           (type == SHT_STRTAB && !names_sections);
}

void strip_sections(struct elf_editor *editor, enum strip_level level)
{
    VECTOR_FOR_EACH (section, &editor->sections) {
        if (section_is_loaded(section))
            continue;
        if ((level >= STRIP_DEBUG && is_debug_information(section->name)) ||
            (level == STRIP_ALL && belongs_to_symbol_table(editor, section)))
            section->is_dropped = true;
    }
}
