/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The short texts by which dump and verify show what tables hold. doc/dump.md explains them. */
#ifndef INSPECT_TABLES_NOTATION_H
#define INSPECT_TABLES_NOTATION_H

#include "libsframe-coro/formats/coro-table.h"
#include "support/diagnostic.h"

/* Returned by value, so that it can stand in a call to printf. */
struct phrase {
    char text[48];
};

struct rule_phrases {
    struct phrase cfa;
    struct phrase frame_pointer;
    struct phrase return_address;
};

/* As objdump --sframe writes them: "sp+16", "c-16", "u". */
struct rule_phrases rule_phrases(uint16_t machine, const struct frame_rule *rule);

/* "rbx", "(cfa-40)" or "unknown". */
struct phrase location_phrase(uint16_t machine, struct coro_location location);

/* The place of the frame, or "-" in a phase that needs none. */
struct phrase frame_phrase(uint16_t machine, const struct coro_state *state);

/* What tells a reader that the coroutine has moved on during await_suspend; "" if nothing does. */
struct phrase check_phrase(const struct coro_state *state);

/* "1 link", "2 links". */
struct phrase count_phrase(uint64_t count, const char *noun);

/* Adds to an allocated text, which may be NULL. */
void PRINTF_LIKE(2, 3) text_append(char **text, const char *format, ...);

/* The rest are for a table that coro_structure_check has passed. */
const char *phase_name(enum coro_phase phase);
const char *link_source_name(enum coro_link_source source);

/* Adds "; ROLE link 3", unless there is no such link. */
void append_link_number(char **text, const char *role, uint16_t index);

/* "from the global at 0x4010". To be freed. */
char *origin_text(uint16_t machine, const struct coro_anchor *anchor);

/* The parts whose entries belong to no one function. The list ends with a NULL noun. */
extern const struct shared_part {
    enum coro_part_kind kind;
    const char *noun;
    const char *plural;
    char *(*text)(const struct coro_table *table, uint32_t index); /* as the JSON has it */
} shared_parts[];

#endif
