/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Prints instructions as objdump -d does, each beside what the tables say of it. */
#include "inspect/tables/listing-text.h"

#include <inttypes.h>
#include <libiberty/libiberty.h>
#include <sys/param.h>

#include "binary/names.h"
#include "finish/analyse.h"
#include "inspect/tables/disassembler.h"
#include "inspect/tables/notation.h"

#define RULE_COLUMNS "%-9s %-6s %-8s "
#define COROUTINE_COLUMNS "%-15s %-9s "
#define ANCHOR_COLUMN "%-6s "

struct code_row {
    uint64_t offset; /* from the start of the function, or of the repeated block */
    struct frame_rule rule;
};

enum note_kind {
    NOTE_CONTINUES,
    NOTE_SUSPENDS,
    NOTE_SHOWN,
};

/* What an instruction has to do with a resume point, which may be another function's. */
struct point_note {
    uint64_t address; /* of any of its bytes */
    enum note_kind kind;
    const struct coro_coroutine *coroutine;
    const struct coro_point *point;
};

struct printer {
    const struct listing *listing;
    struct function_choice *choice;
    struct disassembler disassembler;
    struct types types;
    VECTOR(struct point_note) notes; /* sorted */
    const char *unannounced_section;
    int address_width;
    bool is_shown;

    /* The function that is being printed, or NULL. */
    const struct listed_function *function;
    uint64_t start; /* its address, as libbfd has it */
    VECTOR(struct code_row) rows;
    size_t records_shown;
};

static int compare_notes(const void *left_item, const void *right_item)
{
    const struct point_note *left = left_item;
    const struct point_note *right = right_item;

    if (left->address != right->address)
        return vector_compare_keys(left, right);
    if (left->kind != right->kind)
        return left->kind < right->kind ? -1 : 1;
    return (left->point > right->point) - (left->point < right->point);
}

static void note_awaits(struct printer *printer, const struct coroutine *analysed)
{
    const struct coro_table *table = &printer->listing->tables.coro;
    const struct coro_coroutine *coroutine = sfc_coro_find_coroutine(table, analysed->resume);

    VECTOR_FOR_EACH (mark, &analysed->await_marks) {
        const struct coro_point *point =
            coroutine ? sfc_coro_find_point(table, coroutine, mark->index) : NULL;

        if (point)
            VECTOR_PUSH(&printer->notes,
                        (struct point_note){mark->address,
                                            mark->continues ? NOTE_CONTINUES : NOTE_SUSPENDS,
                                            coroutine, point});
    }
}

/* No tracer needs to know where a coroutine suspends, so that comes from the code, not the table.
 */
static void list_notes(struct printer *printer)
{
    const struct listing *listing = printer->listing;
    const struct coro_table *table = &listing->tables.coro;
    const struct coro_coroutine *coroutine;
    struct model model;

    if (!listing->tables.has_coro)
        return;
    for (uint32_t index = 0; (coroutine = coro_table_coroutine(table, index)); index++) {
        const struct coro_point *point;

        for (unsigned number = 0; (point = coro_table_point(table, coroutine, number)); number++)
            VECTOR_PUSH(&printer->notes,
                        (struct point_note){coro_table_address(table, point->pc) - 1, NOTE_SHOWN,
                                            coroutine, point});
    }
    if (listing->tables.age == TABLE_CURRENT && image_is_supported(&listing->image)) {
        analyse_code(&listing->image, &model);
        VECTOR_FOR_EACH (analysed, &model.coroutines)
            note_awaits(printer, analysed);
        model_free(&model);
    }
    VECTOR_SORT(&printer->notes, compare_notes);
}

static bool add_eh_row(const struct eh_row *row, void *context)
{
    struct printer *printer = context;

    VECTOR_PUSH(&printer->rows,
                (struct code_row){row->start - printer->function->fde.start, row->rule});
    return true;
}

static void list_rows(struct printer *printer)
{
    const struct listed_function *function = printer->function;
    struct sframe_function rows = function->sframe;
    struct sframe_row row;

    printer->rows.count = 0;
    if (function->has_rows) {
        while (sfc_sframe_next_row(&printer->listing->tables.sframe, &rows, &row) == FORMAT_OK)
            VECTOR_PUSH(&printer->rows, (struct code_row){row.offset, row.rule});
    } else if (function->fde.size > 0 && image_is_supported(&printer->listing->image) &&
               sfc_eh_visit_rows(&function->fde, add_eh_row, printer) != FORMAT_OK) {
        printer->rows.count = 0;
    }
}

static bool shows_coroutine(const struct listed_function *function)
{
    return function->span_count > 0 && function->is_coroutine;
}

static bool shows_anchor(const struct listed_function *function)
{
    return function->span_count > 0 && function->is_anchor;
}

/* Decides whether the code from this label on is shown. */
static void choose(struct printer *printer, const char *symbol)
{
    struct function_choice *choice = printer->choice;

    printer->is_shown =
        !choice->pattern.text || (symbol && (strcmp(symbol, choice->pattern.text) == 0 ||
                                             pattern_matches_symbol(&choice->pattern, symbol)));
    choice->has_matched |= printer->is_shown;
    if (printer->is_shown && printer->unannounced_section) {
        fputs("\nDisassembly of section ", stdout);
        print_owned(xstrdup(printer->unannounced_section));
        puts(":");
        printer->unannounced_section = NULL;
    }
}

static void start_function(struct printer *printer, const struct label *label)
{
    struct listed_function named = *label->function;

    printer->function = label->function;
    printer->start = label->address;
    printer->records_shown = 0;
    list_rows(printer);
    named.symbol = label->symbol;
    listing_print_heading(printer->listing, &named);
    if (named.resumes)
        listing_print_links(printer->listing, &printer->types, named.resumes);
    if (!named.has_rows && printer->rows.count > 0)
        puts("    rules from .eh_frame");
    printf("    %*s  ", printer->address_width, "PC");
    if (printer->rows.count > 0)
        printf(RULE_COLUMNS, "CFA", "FP", "RA");
    if (shows_coroutine(&named))
        printf(COROUTINE_COLUMNS, "PHASE", "FRAME");
    if (shows_anchor(&named))
        printf(ANCHOR_COLUMN, "ANCHOR");
    puts("INSTRUCTION");
}

static void pass_label(struct printer *printer, const struct label *label)
{
    const struct listed_function *function = printer->function;
    bool is_inside =
        !label->function && function && label->address - printer->start < function->size;

    if (!is_inside) {
        printer->function = NULL;
        choose(printer, label->symbol);
    }
    if (!printer->is_shown)
        return;
    if (label->function) {
        start_function(printer, label);
    } else if (label->symbol) {
        fputs(is_inside ? "  <" : "\n  <", stdout);
        print_owned(label_name(label));
        puts(">:");
    }
}

/* This and print_state return how many characters they printed. */
static int print_rule(const struct printer *printer, uint64_t offset)
{
    const struct listed_function *function = printer->function;
    uint8_t repeat_size = function->sframe.repeat_size;
    const struct code_row *row =
        VECTOR_FLOOR(&printer->rows, repeat_size ? offset % repeat_size : offset);

    if (!row || offset >= function->size)
        return printer->rows.count > 0 ? printf(RULE_COLUMNS, "", "", "") : 0;

    struct rule_phrases rule = rule_phrases(printer->listing->image.header.e_machine, &row->rule);

    return printf(RULE_COLUMNS, rule.cfa.text, rule.frame_pointer.text, rule.return_address.text);
}

static const struct coro_state *state_at(const struct printer *printer, uint64_t address)
{
    static const struct coro_state none = {.phase = CORO_PHASE_NONE, .anchor = CORO_NO_ANCHOR};
    const struct coro_state *state =
        printer->function->span_count > 0
            ? sfc_coro_find_state(&printer->listing->tables.coro, address, NULL)
            : NULL;

    return state ? state : &none;
}

static int print_state(const struct printer *printer, const struct coro_state *state)
{
    const struct listing *listing = printer->listing;
    int width = 0;

    if (shows_coroutine(printer->function))
        width += printf(COROUTINE_COLUMNS, phase_name(state->phase),
                        frame_phrase(listing->image.header.e_machine, state).text);
    if (shows_anchor(printer->function)) {
        char *number =
            state->anchor == CORO_NO_ANCHOR ? xstrdup("-") : xasprintf("%u", state->anchor);

        width += printf(ANCHOR_COLUMN, number);
        free(number);
    }
    return width;
}

/* Those up to an offset in the function. They stand between the instructions, as in the source. */
static void print_directives(struct printer *printer, uint64_t offset)
{
    const struct listed_function *function = printer->function;

    for (; printer->records_shown < function->record_count; printer->records_shown++) {
        const struct record *record = &function->records[printer->records_shown];

        if (record->address - function->start > offset)
            break;
        printf("    %*s  ", printer->address_width, "");
        print_owned(record_text(record));
        putchar('\n');
    }
}

static void print_notes(const struct printer *printer, uint64_t address, uint64_t size, int indent)
{
    static const char *const verbs[] = {
        [NOTE_CONTINUES] = "continues after",
        [NOTE_SUSPENDS] = "suspends at",
        [NOTE_SHOWN] = "stands in traces for",
    };
    const struct point_note *end = printer->notes.items + printer->notes.count;
    const struct point_note *note = address ? VECTOR_FLOOR(&printer->notes, address - 1) : NULL;

    for (note = note ? note + 1 : printer->notes.items;
         note < end && note->address - address < size; note++) {
        struct listed_point point = listing_point(printer->listing, note->point);

        printf("%*s^ %s resume point %" PRIu32, indent, "", verbs[note->kind], point.index);
        if (!printer->function->is_coroutine)
            printf(" of the coroutine at %#" PRIx64,
                   coro_table_address(&printer->listing->tables.coro, note->coroutine->resume));
        listing_print_line(&point);
    }
}

/* A call's last byte may have a state of its own, which holds while the callee runs. */
static void print_call_state(const struct printer *printer, uint64_t address, uint64_t size)
{
    const struct coro_state *state = state_at(printer, address + size - 1);

    if (state == state_at(printer, address))
        return;
    printf("    %*s  ", printer->address_width, "");
    if (printer->rows.count > 0)
        printf(RULE_COLUMNS, "", "", "");
    print_state(printer, state);
    puts("^ during the call");
}

static uint64_t print_instruction(struct printer *printer, uint64_t address, uint64_t end)
{
    uint64_t size = disassembler_decode(&printer->disassembler, address, end);
    uint64_t offset = address - printer->start;

    if (!printer->function) {
        printf("    %*" PRIx64 ": %s\n", printer->address_width, address,
               printer->disassembler.text);
        return size;
    }
    print_directives(printer, offset);

    int indent = printf("    %*" PRIx64 ": ", printer->address_width, address);

    indent += print_rule(printer, offset);
    indent += print_state(printer, state_at(printer, address));
    puts(printer->disassembler.text);
    print_call_state(printer, address, size);
    print_notes(printer, address, size, indent);
    print_directives(printer, offset + size);
    return size;
}

static void print_section(struct printer *printer, const asection *section)
{
    const label_vector *labels = &printer->disassembler.sections[section->index].labels;
    uint64_t end = section->vma + section->size;
    size_t passed = 0;

    printer->unannounced_section = section->name;
    printer->address_width = MAX(snprintf(NULL, 0, "%" PRIx64, end), (int)strlen("PC"));
    printer->function = NULL;
    choose(printer, NULL);
    for (uint64_t address = section->vma; address < end && !ferror(stdout);) {
        for (; passed < labels->count && labels->items[passed].address <= address; passed++)
            pass_label(printer, &labels->items[passed]);

        uint64_t stop = passed < labels->count ? MIN(labels->items[passed].address, end) : end;

        address += printer->is_shown ? print_instruction(printer, address, stop) : stop - address;
    }
}

static bool print_sections(struct printer *printer, struct problem *problem)
{
    const flagword code_flags = SEC_CODE | SEC_HAS_CONTENTS;
    struct disassembler *disassembler = &printer->disassembler;

    if (!disassembler->file->sections && !printer->listing->is_object)
        return fail(problem, "it has no section headers to tell its code from its data; "
                             "leave out -d to see its tables");
    for (asection *section = disassembler->file->sections; section; section = section->next) {
        if ((section->flags & code_flags) != code_flags || section->size == 0)
            continue;
        if (!disassembler_enter(disassembler, section, problem))
            return false;
        print_section(printer, section);
    }
    return true;
}

bool listing_print_code(const struct listing *listing, const struct input_file *file,
                        struct function_choice *choice, struct problem *problem)
{
    struct printer printer = {
        .listing = listing, .choice = choice, .types = types_new(listing->image.dwarf)};

    listing_print_summary(listing);
    list_notes(&printer);

    bool is_sound = disassembler_open(&printer.disassembler, file, listing, problem) &&
                    print_sections(&printer, problem);

    if (is_sound && !choice->pattern.text)
        listing_print_shared_parts(listing);
    disassembler_close(&printer.disassembler);
    types_free(&printer.types);
    VECTOR_FREE(&printer.notes);
    VECTOR_FREE(&printer.rows);
    return is_sound;
}
