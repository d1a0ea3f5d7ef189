/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The plugin for GNU ld and gold. It adds the object that reserves our note, and runs the finisher
 * once the output is written: a plugin never sees the objects that LTO makes, so there is nothing
 * to analyse before then.
 */
#include <elf.h>
#include <libiberty/libiberty.h>
#include <plugin-api.h>
#include <string.h>
#include <unistd.h>

#include "ld-plugin/interruption.h"
#include "ld-plugin/link-steps.h"

/* The linker's hooks take no context. */
static struct {
    ld_plugin_add_input_file add_input_file;
    struct file_watch output;
    word_list finisher_options;
    uint16_t machine;
} link_state;

/* Claims nothing, but learns the architecture from the first ELF input. */
static enum ld_plugin_status look_at_input(const struct ld_plugin_input_file *file, int *claimed)
{
    Elf64_Ehdr header;

    *claimed = false;
    if (link_state.machine == EM_NONE &&
        pread(file->fd, &header, sizeof header, file->offset) == sizeof header &&
        memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_ident[EI_CLASS] == ELFCLASS64 &&
        header.e_ident[EI_DATA] == ELFDATA2LSB)
        link_state.machine = header.e_machine;
    return LDPS_OK;
}

static enum ld_plugin_status reserve_note(void)
{
    /* The linker may keep the path. Without the note, the finisher makes room another way. */
    static char *object;

    object = note_object_path(link_state.machine);
    if (object)
        link_state.add_input_file(object);
    return LDPS_OK;
}

/* This hook also runs after a failed link, and its result is ignored. */
static enum ld_plugin_status finish_output(void)
{
    interruption_defer();

    enum link_outcome outcome =
        link_output_finish(&link_state.output, &link_state.finisher_options);

    link_output_release(&link_state.output);
    if (outcome == LINK_REFUSED)
        _exit(EXIT_FAILURE);
    return LDPS_OK;
}

/* gold would ignore a failure of onload. */
static void add_option(const char *option)
{
    if (!add_plugin_option(&link_state.finisher_options, option)) {
        report_error(NULL,
                     "unknown plugin option '%s'; use anchor=PATTERN, runtime=FILE or "
                     "sframe-version=N",
                     option);
        exit(EXIT_FAILURE);
    }
}

static const struct ld_plugin_tv *find_entry(const struct ld_plugin_tv *entry,
                                             enum ld_plugin_tag tag)
{
    while (entry->tv_tag != LDPT_NULL && entry->tv_tag != tag)
        entry++;
    return entry->tv_tag == tag ? entry : NULL;
}

enum ld_plugin_status onload(struct ld_plugin_tv *entries);

enum ld_plugin_status onload(struct ld_plugin_tv *entries)
{
    const struct ld_plugin_tv *kind = find_entry(entries, LDPT_LINKER_OUTPUT);
    const struct ld_plugin_tv *name = find_entry(entries, LDPT_OUTPUT_NAME);
    const struct ld_plugin_tv *add = find_entry(entries, LDPT_ADD_INPUT_FILE);
    const struct ld_plugin_tv *claim = find_entry(entries, LDPT_REGISTER_CLAIM_FILE_HOOK);
    const struct ld_plugin_tv *read = find_entry(entries, LDPT_REGISTER_ALL_SYMBOLS_READ_HOOK);
    const struct ld_plugin_tv *cleanup = find_entry(entries, LDPT_REGISTER_CLEANUP_HOOK);

    for (const struct ld_plugin_tv *entry = entries; entry->tv_tag != LDPT_NULL; entry++) {
        if (entry->tv_tag == LDPT_OPTION)
            add_option(entry->tv_u.tv_string);
    }
    /* ar and nm load plugins too, and offer less. */
    if (!kind || kind->tv_u.tv_val == LDPO_REL || !name || !add || !claim || !read || !cleanup)
        return LDPS_OK;

    const char *path = name->tv_u.tv_string;
    char *linker = lrealpath("/proc/self/exe");

    link_state.output = file_watch_start(xstrdup(path ? path : "a.out"));
    add_linker_option(&link_state.finisher_options, linker);
    free(linker);
    link_state.add_input_file = add->tv_u.tv_add_input_file;
    claim->tv_u.tv_register_claim_file(look_at_input);
    read->tv_u.tv_register_all_symbols_read(reserve_note);
    return cleanup->tv_u.tv_register_cleanup(finish_output);
}
