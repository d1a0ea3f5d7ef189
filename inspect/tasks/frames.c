/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A coroutine frame starts with a resume pointer that a table lists, and a destroy pointer. */

#include "binary/lowering.h"
#include "inspect/heap/scan.h"
#include "inspect/tasks/tasks.h"
#include "libsframe-coro/formats/coro-table.h"

struct known_coroutine {
    uint64_t resume;
    uint64_t destroy; /* or 0 */
    const struct module *module;
    const struct coro_coroutine *entry;
    bool has_even_indexes;
};

struct frame_search {
    struct program *program;
    VECTOR(struct known_coroutine) coroutines;
    task_list found;
};

static bool add_coroutines(struct frame_search *search, const struct module *module)
{
    const struct coro_coroutine *coroutine;
    struct coro_table table;

    if (!module_open_table(module, &table))
        return false;
    for (uint32_t i = 0; (coroutine = coro_table_coroutine(&table, i)); i++) {
        struct known_coroutine known = {
            .resume = module->bias + coro_table_address(&table, coroutine->resume),
            .module = module,
            .entry = coroutine,
            .has_even_indexes = !sfc_coro_find_point(&table, coroutine, 1),
        };

        if (coroutine->destroy != CORO_NO_ADDRESS)
            known.destroy = module->bias + coro_table_address(&table, coroutine->destroy);
        VECTOR_PUSH(&search->coroutines, known);
    }
    return true;
}

/* The table's destroy function is not the only one: clang has another for a frame it elided. */
static bool is_destroy(const struct known_coroutine *coroutine, uint64_t address)
{
    const struct module *module = coroutine->module;

    if (address == coroutine->destroy)
        return true;
    if (address < module->start || address >= module->end)
        return false;

    const char *symbol = object_file_symbol_at(module->file, address - module->bias);

    return !symbol || is_cleanup_name(symbol) || coroutine->destroy == 0;
}

/* GCC makes the index odd to destroy a frame, which tells even where a pool keeps the memory. */
static bool was_destroyed(struct program *program, const struct known_coroutine *coroutine,
                          uint64_t frame)
{
    uint16_t index;

    return coroutine->entry->index_size == sizeof index && coroutine->has_even_indexes &&
           program_read(program, frame + coroutine->entry->index_offset, &index, sizeof index) &&
           index % 2 == 1;
}

static void consider(struct frame_search *search, struct words words, size_t index)
{
    const struct known_coroutine *coroutine = VECTOR_FLOOR(&search->coroutines, words.items[index]);
    uint64_t frame = word_address(words, index);

    if (coroutine->resume != words.items[index])
        return;

    uint64_t second = index + 1 < words.count
                          ? words.items[index + 1]
                          : program_word(search->program, word_address(words, index + 1));
    struct task task = {
        .frame = frame,
        .resume = coroutine->resume,
        .is_elided = second != coroutine->destroy,
    };

    if (is_destroy(coroutine, second) && !was_destroyed(search->program, coroutine, frame))
        VECTOR_PUSH(&search->found, task);
}

static void search_words(void *context, struct words words)
{
    struct frame_search *search = context;
    uint64_t lowest = search->coroutines.items[0].resume;
    uint64_t span = VECTOR_LAST(&search->coroutines)->resume - lowest;

    for (size_t i = 0; i < words.count; i++) {
        if (words.items[i] - lowest <= span)
            consider(search, words, i);
    }
}

task_list scan_for_frames(const struct snapshot *snapshot)
{
    struct frame_search search = {.program = snapshot->program};
    bool has_table = false;

    VECTOR_FOR_EACH (module, &search.program->modules)
        has_table |= add_coroutines(&search, module);
    if (!has_table)
        program_warn(search.program, "no module has a .sframe_coro table, so no task can be found; "
                                     "build with $(sframe-coro flags)");
    VECTOR_SORT_BY_KEY(&search.coroutines);
    if (search.coroutines.count > 0)
        scan_live_memory(snapshot, search_words, &search);
    VECTOR_FREE(&search.coroutines);
    return search.found;
}
