/* SPDX-License-Identifier: MIT */
/*
 * Rules come from .eh_frame, since only that says where a coroutine's register was saved; from
 * .sframe for a function that it lacks; and from the code, for a PLT that neither describes. The
 * coroutine table's states are then laid over them, so that the walker searches only once.
 */
#include "bpf/loader/rows.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "bpf/loader/sites.h"
#include "libsframe-coro/formats/eh-frame.h"

struct list {
    void *items;
    size_t count;
    size_t capacity;
};

struct function {
    uint64_t start;
    uint64_t size;
    size_t position; /* its offset in .eh_frame, or its index in .sframe */
    bool is_in_sframe;
};

struct builder {
    struct cells *cells;
    const struct module *module;
    struct eh_frame eh_frame;
    struct sframe_section sframe;
    struct list rows;
    uint64_t covered; /* the address up to which there are rows */
};

static void append(struct builder *builder, struct list *list, const void *item, size_t size)
{
    if (list->count == list->capacity) {
        size_t capacity = 2 * list->capacity + 1024;
        void *items = reallocarray(list->items, capacity, size);

        if (!items) {
            builder->cells->is_full = true;
            return;
        }
        list->items = items;
        list->capacity = capacity;
    }
    memcpy((char *)list->items + list->count++ * size, item, size);
}

static void add_row(struct builder *builder, struct sfc_row row)
{
    const struct sfc_row *rows = builder->rows.items;
    size_t count = builder->rows.count;

    if (count == 0 || rows[count - 1].cell != row.cell)
        append(builder, &builder->rows, &row, sizeof row);
}

/* Gives this cell to the code from where the rows have got to, up to `end`. */
static void cover(struct builder *builder, uint64_t end, uint32_t cell)
{
    const struct module *module = builder->module;

    end = MIN(end, module->start + module->code_start + module->code_size);
    if (end <= builder->covered)
        return;
    add_row(builder, (struct sfc_row){builder->covered - module->start, cell});
    builder->covered = end;
}

static void cover_by_rule(struct builder *builder, uint64_t end, const struct site *decoded)
{
    struct sfc_site site = sfc_site_with_rule(decoded);

    cover(builder, end, sfc_cells_add_site(builder->cells, &site));
}

static void cover_plt_entry(struct builder *builder, uint64_t start)
{
    const struct arch *arch = &sfc_arch_x86_64;
    struct bytes all = place_bytes(builder->module->code);
    struct bytes rest = bytes_from(all, start - all.address);
    uint8_t code[PLT_WINDOW] = {0};

    if (rest.left > 0)
        memcpy(code, rest.at, MIN(rest.left, sizeof code));
    if (arch->pushed_by_plt(code, 0) < 0)
        return;
    cover(builder, start, 0);
    for (unsigned offset = 0; offset < PLT_ALIGNMENT; offset++) {
        struct site site = {.rule = arch->entry_rule, .kept = UINT16_MAX};
        int pushed = arch->pushed_by_plt(code, offset);

        site.rule.cfa.offset += pushed;
        if (pushed >= 0)
            cover_by_rule(builder, start + offset + 1, &site);
        else
            cover(builder, start + offset + 1, 0);
    }
}

static void cover_gap(struct builder *builder, uint64_t end)
{
    const struct module *module = builder->module;

    end = MIN(end, module->start + module->code_start + module->code_size);
    for (uint64_t start = roundup(builder->covered, PLT_ALIGNMENT); start + PLT_ALIGNMENT <= end;
         start += PLT_ALIGNMENT)
        cover_plt_entry(builder, start);
    cover(builder, end, 0);
}

static bool cover_by_eh_row(const struct eh_row *row, void *context)
{
    struct builder *builder = context;
    struct site site = {.rule = row->rule};

    sfc_site_note_saved_registers(&sfc_arch_x86_64, row, &site);
    cover_by_rule(builder, row->end, &site);
    return !builder->cells->is_full;
}

static void cover_by_sframe(struct builder *builder, size_t index)
{
    struct sframe_function function;
    struct sframe_row row;
    struct site site = {.rule.cfa.kind = RULE_UNKNOWN};

    if (sfc_sframe_function(&builder->sframe, index, &function) != FORMAT_OK)
        return;
    while (sfc_sframe_next_row(&builder->sframe, &function, &row) == FORMAT_OK) {
        cover_by_rule(builder, function.start + MIN(row.offset, function.size), &site);
        site.rule = row.rule;
    }
    if (function.rows_left == 0)
        cover_by_rule(builder, function.start + function.size, &site);
}

static int compare_functions(const void *left_item, const void *right_item)
{
    const struct function *left = left_item;
    const struct function *right = right_item;

    if (left->start != right->start)
        return left->start < right->start ? -1 : 1;
    return left->is_in_sframe - right->is_in_sframe;
}

static struct list list_functions(struct builder *builder)
{
    struct list functions = {0};
    struct sframe_function entry;
    enum format_status status;
    struct eh_fde fde;
    size_t position = 0;

    while ((status = sfc_eh_next_fde(&builder->eh_frame, &position, &fde)) != FORMAT_NOT_FOUND) {
        if (status == FORMAT_OK)
            append(builder, &functions, &(struct function){fde.start, fde.size, fde.offset, false},
                   sizeof(struct function));
    }
    if (!sfc_module_open_sframe(builder->module, EM_X86_64, &builder->sframe))
        builder->sframe.function_count = 0;
    for (uint32_t index = 0; index < builder->sframe.function_count; index++) {
        if (sfc_sframe_function(&builder->sframe, index, &entry) == FORMAT_OK && !entry.repeat_size)
            append(builder, &functions, &(struct function){entry.start, entry.size, index, true},
                   sizeof(struct function));
    }
    if (functions.count > 0)
        qsort(functions.items, functions.count, sizeof(struct function), compare_functions);
    return functions;
}

/* Returns whether any function has a rule. */
static bool cover_code(struct builder *builder)
{
    struct list functions = list_functions(builder);

    for (size_t index = 0; index < functions.count && !builder->cells->is_full; index++) {
        const struct function *function = (const struct function *)functions.items + index;
        struct eh_fde fde;

        if (function->start + function->size <= builder->covered)
            continue;
        cover_gap(builder, function->start);
        if (function->is_in_sframe)
            cover_by_sframe(builder, function->position);
        else if (sfc_eh_fde_at(&builder->eh_frame, function->position, &fde) == FORMAT_OK)
            sfc_eh_visit_rows(&fde, cover_by_eh_row, builder);
    }
    cover_gap(builder, UINT64_MAX);
    free(functions.items);
    return functions.count > 0;
}

/* Goes through the addresses at which the coroutine table's state may change. */
struct state_cursor {
    uint32_t range;
    uint32_t row;
};

static uint64_t next_state_change(const struct coro_table *table, struct state_cursor *cursor)
{
    const struct coro_range *range = coro_table_entry(table, CORO_PART_RANGES, cursor->range);

    if (!range)
        return UINT64_MAX;

    uint64_t start = coro_table_address(table, range->start);
    const struct coro_row *row =
        coro_table_entry(table, CORO_PART_ROWS, (uint64_t)range->first_row + cursor->row);

    if (row && cursor->row++ < range->row_count)
        return start + row->offset;
    *cursor = (struct state_cursor){.range = cursor->range + 1};
    return start + range->size;
}

static void lay_states_over_rules(struct builder *builder)
{
    const struct module *module = builder->module;
    struct list by_rule = builder->rows;
    const struct sfc_row *rules = by_rule.items;
    uint64_t code_end = builder->covered;
    struct state_cursor cursor = {0};
    uint64_t change = 0;

    builder->rows = (struct list){0};
    builder->covered = module->start + module->code_start;
    for (size_t index = 0; index < by_rule.count; index++) {
        uint64_t end =
            index + 1 < by_rule.count ? module->start + rules[index + 1].address : code_end;

        while (builder->covered < end) {
            uint32_t cell = rules[index].cell;
            struct sfc_site site = builder->cells->memory[cell];

            while (change <= builder->covered)
                change = next_state_change(&module->coro, &cursor);
            if (sfc_site_add_state(&site, &module->coro, builder->covered))
                cell = sfc_cells_add_site(builder->cells, &site);
            cover(builder, MIN(end, change), cell);
        }
    }
    free(by_rule.items);
}

static void store(struct builder *builder, struct sfc_file *file)
{
    const struct sfc_row *rows = builder->rows.items;
    size_t count = builder->rows.count;
    size_t stretches = (file->code_size >> SFC_INDEX_SHIFT) + 2;
    void *stored = sfc_cells_take(builder->cells, &file->parts[SFC_ROWS], count, sizeof *rows);
    uint32_t *index =
        sfc_cells_take(builder->cells, &file->parts[SFC_INDEX], stretches, sizeof *index);
    size_t row = 0;

    if (!stored || !index)
        return;
    memcpy(stored, rows, count * sizeof *rows);
    for (size_t stretch = 0; stretch < stretches; stretch++) {
        uint64_t start = file->code_start + (stretch << SFC_INDEX_SHIFT);

        while (row + 1 < count && rows[row + 1].address <= start)
            row++;
        index[stretch] = row;
    }
}

void sfc_write_rows(struct cells *cells, const struct module *module, struct sfc_file *file)
{
    struct builder builder = {
        .cells = cells,
        .module = module,
        .eh_frame = {.section = place_bytes(module->eh_frame), .machine = EM_X86_64},
        .covered = module->start + module->code_start,
    };

    file->has_rules = cover_code(&builder);
    if (module->coro.header && !cells->is_full)
        lay_states_over_rules(&builder);
    if (builder.rows.count > 0)
        store(&builder, file);
    free(builder.rows.items);
}
