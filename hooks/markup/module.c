/* SPDX-License-Identifier: MIT */
#include "hooks/markup/module.h"

#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "hooks/markup/wording.h"
#include "libsframe-coro/linux/loader.h"

static const char *name_of(const struct loaded_object *object)
{
    const struct link_map *map = object->link_map;

    if (object->start == getauxval(AT_SYSINFO_EHDR))
        return VDSO_NAME;
    if (object->is_program)
        return "";
    return map ? map->l_name : "[unknown]";
}

bool sfc_identify_module(uint64_t address, struct module_identity *module)
{
    struct loaded_object object;
    struct module_notes notes = {0};

    if (!sfc_loader_find(address, &object))
        return false;

    struct loaded_image image = {
        .headers = object.headers,
        .header_count = object.header_count,
        .bias = object.bias,
    };

    /* A library's headers are trusted only in its first page, which is sure to be mapped. */
    if (image.headers || sfc_image_find_headers(&image, (const void *)object.start, getpagesize()))
        sfc_image_notes(&image, &notes);
    *module = (struct module_identity){
        .start = object.start,
        .end = object.end,
        .image = image,
        .name = name_of(&object),
        .build_id = notes.build_id ? notes.build_id : (const uint8_t *)"",
        .build_id_size = notes.build_id_size,
    };
    return true;
}

void sfc_module_path(const char *name, char path[PATH_MAX])
{
    size_t size = strnlen(name, PATH_MAX - 1) + 1;

    if (name[0] == '\0') {
        static const char unknown[] = "[program]";
        ssize_t length = readlink("/proc/self/exe", path, PATH_MAX - 1);

        if (length < 0)
            memcpy(path, unknown, sizeof unknown);
        else
            path[length] = '\0';
        return;
    }
    if (name[0] != '/') {
        long directory_size = syscall(SYS_getcwd, path, PATH_MAX - size);

        if (directory_size > 0) {
            path[directory_size - 1] = '/';
            memcpy(path + directory_size, name, size);
            if (access(path, F_OK) == 0)
                return;
        }
    }
    memcpy(path, name, size - 1);
    path[size - 1] = '\0';
}
