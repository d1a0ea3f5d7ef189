/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The commands. Each takes its own arguments, for argp, and returns the exit status. */
#ifndef TOOLS_COMMANDS_H
#define TOOLS_COMMANDS_H

int command_flags(int argc, char **argv);
int command_annotate(int argc, char **argv);
int command_verify(int argc, char **argv);
int command_stack(int argc, char **argv);
int command_record(int argc, char **argv);
int command_run(int argc, char **argv);
int command_symbolize(int argc, char **argv);

/* For main. command_end gives the exit status, which is a failure if output was lost. */
void command_begin(void);
int command_end(int status);

#endif
