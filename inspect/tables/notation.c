/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Turns rules, locations, links and anchors into text. */
#include "inspect/tables/notation.h"

#include <inttypes.h>
#include <libiberty/libiberty.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "binary/machine.h"
#include "inspect/tables/file-tables.h"

static struct phrase PRINTF_LIKE(1, 2) phrase(const char *format, ...)
{
    struct phrase result;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

struct phrase count_phrase(uint64_t count, const char *noun)
{
    return phrase("%" PRIu64 " %s%s", count, noun, count == 1 ? "" : "s");
}

static struct phrase register_phrase(uint16_t machine, uint8_t number)
{
    const char *name = machine_register_name(machine_for(machine), number);

    return name ? phrase("%s", name) : phrase("r%u", number);
}

static struct phrase value_phrase(uint16_t machine, struct value_rule rule)
{
    struct frame_registers numbers = frame_registers_of(machine);
    struct phrase base = register_phrase(machine, rule.dwarf_register);

    if (rule.dwarf_register == numbers.stack_pointer)
        base = phrase("sp");
    else if (rule.dwarf_register == numbers.frame_pointer)
        base = phrase("fp");

    switch (rule.kind) {
    case RULE_SAME:
        return phrase("u");
    case RULE_UNDEFINED:
        return phrase("undefined");
    case RULE_REGISTER:
        return phrase("%s%+d", base.text, rule.offset);
    case RULE_AT_REGISTER:
        return phrase("(%s%+d)", base.text, rule.offset);
    case RULE_AT_REGISTER_PLUS:
        return phrase("(%s%+d)%+d", base.text, rule.offset, rule.addend);
    case RULE_CFA:
        return phrase("cfa%+d", rule.offset);
    case RULE_AT_CFA:
        return phrase("c%+d", rule.offset);
    case RULE_EXPRESSION:
    case RULE_AT_EXPRESSION:
        return phrase("exp");
    default:
        return phrase("?");
    }
}

struct rule_phrases rule_phrases(uint16_t machine, const struct frame_rule *rule)
{
    struct value_rule return_address = rule->return_address;
    struct value_rule in_link_register =
        value_rule_of(RULE_REGISTER, frame_registers_of(machine).return_address, 0);

    if (rule->flags & RULE_OUTERMOST)
        return (struct rule_phrases){phrase("-"), phrase("-"), phrase("undefined")};
    if (value_rule_equal(return_address, in_link_register))
        return_address = (struct value_rule){.kind = RULE_SAME};
    return (struct rule_phrases){
        .cfa = value_phrase(machine, rule->cfa),
        .frame_pointer = value_phrase(machine, rule->frame_pointer),
        .return_address = phrase("%s%s", value_phrase(machine, return_address).text,
                                 rule->flags & RULE_RA_SIGNED ? "[s]" : ""),
    };
}

struct phrase location_phrase(uint16_t machine, struct coro_location location)
{
    bool from_cfa = location.kind == CORO_LOCATION_CFA || location.kind == CORO_LOCATION_AT_CFA;
    struct phrase base =
        from_cfa ? phrase("cfa") : register_phrase(machine, location.dwarf_register);

    switch (location.kind) {
    case CORO_LOCATION_REGISTER:
    case CORO_LOCATION_CFA:
        return location.offset ? phrase("%s%+d", base.text, location.offset) : base;
    case CORO_LOCATION_AT_REGISTER:
    case CORO_LOCATION_AT_CFA:
        return phrase("(%s%+d)", base.text, location.offset);
    case CORO_LOCATION_SEARCH:
        return phrase("search(%#x)", (unsigned)location.offset);
    default:
        return phrase("unknown");
    }
}

struct phrase frame_phrase(uint16_t machine, const struct coro_state *state)
{
    return phase_has_frame(state->phase) ? location_phrase(machine, state->frame) : phrase("-");
}

struct phrase check_phrase(const struct coro_state *state)
{
    const char *resumption = state->flags & CORO_STATE_AFTER_RESUME      ? ", after a resume"
                             : state->flags & CORO_STATE_CALL_MAY_RESUME ? ", may resume"
                             : state->flags & CORO_STATE_BEFORE_RESUME   ? ", before a resume"
                                                                         : "";

    if (state->flags & CORO_STATE_HAS_INDEX)
        return phrase("at point %u%s", state->frame.index_byte, resumption);
    if (state->flags & CORO_STATE_HAS_FINISHED)
        return phrase("done%s", resumption);
    return phrase("%s", resumption + strspn(resumption, ", "));
}

const char *phase_name(enum coro_phase phase)
{
    static const char *const names[] = {
        [CORO_PHASE_NONE] = "none",
        [CORO_PHASE_RUNNING] = "running",
        [CORO_PHASE_SUSPENDING] = "suspending",
        [CORO_PHASE_FINISHING] = "finishing",
        [CORO_PHASE_HANDING_OVER] = "handing-over",
        [CORO_PHASE_RUNNING_IF_EVEN] = "running-if-even",
    };

    return names[phase];
}

const char *link_source_name(enum coro_link_source source)
{
    static const char *const names[] = {
        [CORO_SOURCE_NONE] = "unknown",
        [CORO_SOURCE_DIRECTIVE] = "directive",
        [CORO_SOURCE_DESCRIPTION] = "description",
        [CORO_SOURCE_CODE] = "code",
        [CORO_SOURCE_UNCONFIRMED] = "unconfirmed",
    };

    return names[source];
}

void text_append(char **text, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);

    char *addition = xvasprintf(format, arguments);

    va_end(arguments);
    *text = reconcat(*text, *text ? *text : "", addition, NULL);
    free(addition);
}

void append_link_number(char **text, const char *role, uint16_t index)
{
    if (index != CORO_NO_LINK)
        text_append(text, "; %s link %u", role, index);
}

static char *step_text(const struct coro_step *step)
{
    switch (step->operation) {
    case CORO_STEP_ADD:
        return xasprintf("add %+d", step->offset);
    case CORO_STEP_LOAD:
        return step->value ? xasprintf("load %+d above %u", step->offset, step->value)
                           : xasprintf("load %+d", step->offset);
    case CORO_STEP_MASK:
        return xasprintf("mask %d", step->offset);
    case CORO_STEP_REQUIRE_BITS:
    case CORO_STEP_REFUSE_BITS:
        return xasprintf("require u%u at %+d & %#x %s 0", step->size * 8U, step->offset,
                         step->value, step->operation == CORO_STEP_REQUIRE_BITS ? "!=" : "==");
    case CORO_STEP_CHECK:
        return xasprintf("%s waits %#x", step->value ? "require" : "check", (unsigned)step->offset);
    case CORO_STEP_RESTART:
        return xstrdup("restart");
    case CORO_STEP_REQUIRE_WORD:
        return xasprintf("require == u64 at first%+d + %u", step->offset, step->value);
    default:
        return xasprintf("require u%u at %+d %s %u", step->size * 8U, step->offset,
                         step->operation == CORO_STEP_REQUIRE ? "==" : "!=", step->value);
    }
}

static char *link_text(const struct coro_table *table, uint32_t index)
{
    const struct coro_link *link = coro_table_link(table, index);
    char *text = NULL;

    if (!link)
        return xstrdup("none");
    for (unsigned number = 0; number < link->step_count; number++) {
        char *step = step_text(coro_table_step(table, link, number));

        text_append(&text, "%s%s", text ? ", " : "", step);
        free(step);
    }
    text_append(&text, "%s -> ", text ? "" : "itself");
    if (link->target == CORO_TARGET_NODE)
        text_append(&text, "node with its pc at %+d", link->pc_offset);
    else
        text_append(&text, "%s", link->target == CORO_TARGET_OBJECT ? "object" : "coroutine");
    if (link->flags & CORO_LINK_SKIP_LAST_NODE)
        text_append(&text, ", unless it is the last");
    append_link_number(&text, "onward by", link->next);
    append_link_number(&text, "otherwise", link->otherwise);
    return text;
}

char *origin_text(uint16_t machine, const struct coro_anchor *anchor)
{
    switch (anchor->origin) {
    case CORO_ORIGIN_LOCATION:
        return xasprintf("from %s", location_phrase(machine, anchor->location).text);
    case CORO_ORIGIN_GLOBAL:
        return xasprintf("from the global at %#" PRIx64, anchor->address);
    case CORO_ORIGIN_TLS_FIXED:
        return xasprintf("from the thread pointer %+d", anchor->tls_offset);
    case CORO_ORIGIN_TLS_SLOT:
        return xasprintf("from the thread-local whose offset is at %#" PRIx64 ", %+d",
                         anchor->address, anchor->tls_offset);
    case CORO_ORIGIN_TLS_MODULE:
        return xasprintf("from the thread-local whose tls_index is at %#" PRIx64 ", %+d",
                         anchor->address, anchor->tls_offset);
    case CORO_ORIGIN_PTHREAD_KEY:
        return xasprintf("from the pthread key at %#" PRIx64, anchor->address);
    default:
        return xstrdup("only bounds a splice");
    }
}

static char *anchor_text(const struct coro_table *table, uint32_t index)
{
    const struct coro_anchor *anchor = coro_table_entry(table, CORO_PART_ANCHORS, index);
    char *text = origin_text(table->header->machine, anchor);

    append_link_number(&text, "root by", anchor->root_link);
    append_link_number(&text, "older root by", anchor->next_root_link);
    append_link_number(&text, "task by", anchor->task_link);
    if (anchor->flags & CORO_ANCHOR_DESCENDS)
        text_append(&text, "; then down child links");
    if (anchor->flags & CORO_ANCHOR_HAS_STOP_FRAME)
        text_append(&text, "; stop frame at %+d", anchor->stop_frame_offset);
    return text;
}

static char *object_text(const struct coro_table *table, uint32_t index)
{
    const struct coro_object *object = coro_table_entry(table, CORO_PART_OBJECTS, index);
    char *text = xasprintf("vtable %#" PRIx64, coro_table_address(table, object->vtable));

    if (object->pc != CORO_NO_ADDRESS)
        text_append(&text, "; shown as pc %#" PRIx64, coro_table_address(table, object->pc));
    append_link_number(&text, "onward by", object->link);
    return text;
}

static char *inlined_call_text(const struct coro_table *table, uint32_t index)
{
    const struct coro_inlined_call *call = coro_table_entry(table, CORO_PART_INLINED_CALLS, index);

    return xasprintf("returns to %#" PRIx64 "; made by the coroutine at %#" PRIx64,
                     coro_table_address(table, call->pc), coro_table_address(table, call->resume));
}

const struct shared_part shared_parts[] = {
    {CORO_PART_LINKS, "link", "links", link_text},
    {CORO_PART_ANCHORS, "anchor", "anchors", anchor_text},
    {CORO_PART_OBJECTS, "object", "objects", object_text},
    {CORO_PART_INLINED_CALLS, "inlined call", "inlined_calls", inlined_call_text},
    {0},
};
