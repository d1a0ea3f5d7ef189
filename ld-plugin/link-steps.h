/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The two steps that the plugin and the ld shim add to a link: one before it, and one after. */
#ifndef LD_PLUGIN_LINK_STEPS_H
#define LD_PLUGIN_LINK_STEPS_H

#include <stdint.h>

#include "support/file-watch.h"
#include "support/process.h"

/* The object that reserves our note on this machine, to be freed; NULL if there is none. */
char *note_object_path(uint16_t machine);

/* The options that `flags` has left in a shim directory. They are never freed. */
word_list read_finisher_options(const char *shim_directory);

/* Adds the finisher's option for a -plugin-opt value. False if it is not one of ours. */
bool add_plugin_option(word_list *options, const char *value);

/* Names the linker to the finisher, which writes a version of .sframe that suits it. */
void add_linker_option(word_list *options, const char *linker);

/* These are also the exit statuses of finish-link, which has 1 for running out of memory. */
enum link_outcome {
    LINK_FINISHED = 0,
    LINK_REFUSED = EXIT_USAGE, /* the user's options are wrong, and the link has to fail */
    LINK_LEFT_ALONE = 3,       /* the output is as the linker wrote it */
};

/*
 * Runs the finisher with these options, if the linker has written a regular file since the watch
 * on its output began. Whatever went wrong has been reported. With LINK_REFUSED the output is gone,
 * as after any failed link. Call it after interruption_defer.
 */
enum link_outcome link_output_finish(const struct file_watch *output, const word_list *options);

/* As interruption_allow, but an interrupted link first loses what it has written. */
void link_output_release(const struct file_watch *output);

#endif
