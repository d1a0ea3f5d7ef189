/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "inspect/markup/layout.h"

#include <libiberty/libiberty.h>
#include <string.h>

#include "binary/debug-file.h"
#include "hooks/markup/wording.h"
#include "support/text.h"

struct logged_module {
    struct build_id build_id;
    struct object_file *file; /* once it is needed */
    char path[];
};

struct logged_segment {
    uint64_t module;
    uint64_t size;
    uint64_t link_address;
};

static splay_tree new_tree(void)
{
    return splay_tree_new(splay_tree_compare_pointers, NULL, splay_tree_delete_pointers);
}

static void forget(struct layout *layout)
{
    if (!layout->modules)
        return;
    splay_tree_delete(layout->modules);
    splay_tree_delete(layout->segments);
}

void layout_reset(struct layout *layout)
{
    forget(layout);
    layout->modules = new_tree();
    layout->segments = new_tree();
}

void layout_free(struct layout *layout)
{
    forget(layout);
    VECTOR_FREE(&layout->refused);
}

/* module:ID:NAME:elf:BUILD-ID */
bool layout_add_module(struct layout *layout, const struct element *element)
{
    struct build_id build_id;
    uint64_t id;

    if (!field_number(element->fields[1], &id) || strcmp(element->fields[3], "elf") != 0 ||
        !field_build_id(element->fields[4], &build_id))
        return false;
    /* A new process, or the loss of a reset: the old segments must not come to mean this file. */
    if (splay_tree_lookup(layout->modules, id))
        layout_reset(layout);

    char *path = field_path(element->fields[2]);
    size_t size = strlen(path) + 1;
    struct logged_module *module = xcalloc(1, sizeof *module + size);

    module->build_id = build_id;
    memcpy(module->path, path, size);
    free(path);
    splay_tree_insert(layout->modules, id, (splay_tree_value)module);
    return true;
}

/* mmap:ADDRESS:SIZE:load:ID:MODE:LINK-ADDRESS */
bool layout_add_mmap(struct layout *layout, const struct element *element)
{
    struct logged_segment segment;
    uint64_t start;

    if (!field_address(element->fields[1], &start) ||
        !field_number(element->fields[2], &segment.size) ||
        strcmp(element->fields[3], "load") != 0 ||
        !field_number(element->fields[4], &segment.module) ||
        !field_address(element->fields[6], &segment.link_address) ||
        !splay_tree_lookup(layout->modules, segment.module))
        return false;
    splay_tree_insert(layout->segments, start,
                      (splay_tree_value)xmemdup(&segment, sizeof segment, sizeof segment));
    return true;
}

static const char *executable_with(const struct layout *layout, const struct build_id *id)
{
    VECTOR_FOR_EACH (path, layout->executables) {
        Elf *elf = id->size > 0 ? elf_map_file(*path) : NULL;
        bool has_id = elf && elf_has_build_id(elf, id->bytes, id->size);

        elf_end(elf);
        if (has_id)
            return *path;
    }
    return NULL;
}

static struct object_file *open_module(const struct layout *layout,
                                       const struct logged_module *module)
{
    const struct build_id *id = &module->build_id;
    struct object_request request = {
        .path = module->path,
        .root = layout->sysroot,
        .substitute = executable_with(layout, id),
        .build_id = *id,
    };

    if (strcmp(module->path, VDSO_NAME) == 0) {
        struct object_file *own = symbolizer_open_own_vdso(layout->symbolizer);

        if (own->image.elf && elf_has_build_id(own->image.elf, id->bytes, id->size))
            return own;
    }
    return symbolizer_open(layout->symbolizer, &request);
}

/* With no build ID, only the size of its code can show that a file has been rebuilt. */
static bool has_segment(const struct object_file *file, const struct logged_segment *logged)
{
    VECTOR_FOR_EACH (segment, &file->image.segments) {
        if (segment->p_vaddr == logged->link_address && segment->p_memsz == logged->size)
            return true;
    }
    return false;
}

static void refuse(struct layout *layout, struct object_file *file, const char *reason)
{
    VECTOR_FOR_EACH (known, &layout->refused) {
        if (*known == file)
            return;
    }
    VECTOR_PUSH(&layout->refused, file);

    char *text = text_make_printable(xstrdup(reason));

    report_warning(NULL, "%s; give the right file with --exe, --debug-dir or --sysroot", text);
    free(text);
}

struct object_file *layout_file_at(struct layout *layout, uint64_t address, uint64_t *bias)
{
    splay_tree_node node = splay_tree_predecessor(layout->segments, address + 1);
    const struct logged_segment *segment = node ? (void *)node->value : NULL;

    if (!segment || address - node->key >= segment->size)
        return NULL;
    *bias = node->key - segment->link_address;

    struct logged_module *module =
        (void *)splay_tree_lookup(layout->modules, segment->module)->value;

    if (!module->file)
        module->file = open_module(layout, module);
    /* A debug file that has the build ID does as well as the file itself. */
    if (module->file->problem && !module->file->image.debug_elf) {
        refuse(layout, module->file, module->file->problem);
    } else if (module->build_id.size == 0 && !has_segment(module->file, segment)) {
        char *reason = xasprintf("%s has no build ID, and its code has changed", module->path);

        refuse(layout, module->file, reason);
        free(reason);
        return NULL;
    }
    return module->file;
}
