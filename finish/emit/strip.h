/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Does what the linker's -S and -s would have done, once the analysis no longer needs symbols. */
#ifndef FINISH_EMIT_STRIP_H
#define FINISH_EMIT_STRIP_H

enum strip_level {
    STRIP_NOTHING,
    STRIP_DEBUG,
    STRIP_ALL,
};

struct elf_editor;
void strip_sections(struct elf_editor *editor, enum strip_level level);

#endif
