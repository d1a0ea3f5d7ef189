/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A coroutine frame starts with a resume pointer that a table lists, and a destroy pointer. */
#include "inspect/tasks/frames.h"

#include <libiberty/libiberty.h>

#include "binary/lowering.h"
#include "libsframe-coro/formats/coro-table.h"

enum {
    FILTER_SIZE = 1 << 16
};

/* GCC makes it odd to destroy a frame, which tells even where a pool keeps the memory. */
typedef uint16_t gcc_index;

struct known_coroutine {
    uint64_t resume;
    uint64_t destroy; /* or 0 */
    const struct module *module;
    const struct coro_coroutine *entry;
    bool shows_destruction;
};

static bool add_coroutines(struct frame_finder *finder, const struct module *module)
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
            .shows_destruction = coroutine->index_size == sizeof(gcc_index) &&
                                 !sfc_coro_find_point(&table, coroutine, 1),
        };

        if (coroutine->destroy != CORO_NO_ADDRESS)
            known.destroy = module->bias + coro_table_address(&table, coroutine->destroy);
        VECTOR_PUSH(&finder->coroutines, known);
        VECTOR_PUSH(&finder->functions, known.resume);
        if (known.destroy)
            VECTOR_PUSH(&finder->functions, known.destroy);
    }
    return true;
}

struct frame_finder frame_finder_open(struct program *program)
{
    struct frame_finder finder = {.program = program,
                                  .function_filter = XCNEWVEC(bool, FILTER_SIZE)};

    VECTOR_FOR_EACH (module, &program->modules)
        finder.has_table |= add_coroutines(&finder, module);
    VECTOR_SORT_BY_KEY(&finder.coroutines);
    VECTOR_SORT_BY_KEY(&finder.functions);
    VECTOR_FOR_EACH (function, &finder.functions)
        finder.function_filter[*function % FILTER_SIZE] = true;
    return finder;
}

void frame_finder_close(struct frame_finder *finder)
{
    VECTOR_FREE(&finder->coroutines);
    VECTOR_FREE(&finder->functions);
    free(finder->function_filter);
    finder->function_filter = NULL;
}

size_t frame_finder_next_pointer(const struct frame_finder *finder, struct words words,
                                 size_t first)
{
    if (finder->functions.count == 0)
        return words.count;

    uint64_t lowest = finder->functions.items[0];
    uint64_t span = *VECTOR_LAST(&finder->functions) - lowest;

    for (size_t i = first; i < words.count; i++) {
        uint64_t word = words.items[i];

        if (word - lowest <= span && finder->function_filter[word % FILTER_SIZE] &&
            *VECTOR_FLOOR(&finder->functions, word) == word)
            return i;
    }
    return words.count;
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

static bool was_destroyed(struct program *program, const struct known_coroutine *coroutine,
                          uint64_t frame)
{
    gcc_index index;

    return coroutine->shows_destruction &&
           program_read(program, frame + coroutine->entry->index_offset, &index, sizeof index) &&
           index % 2 == 1;
}

bool frame_finder_read(const struct frame_finder *finder, uint64_t address, struct task *task)
{
    struct {
        uint64_t resume;
        uint64_t destroy;
    } start;

    if (!program_read(finder->program, address, &start, sizeof start))
        return false;

    const struct known_coroutine *coroutine = VECTOR_FLOOR(&finder->coroutines, start.resume);

    if (!coroutine || coroutine->resume != start.resume)
        return false;
    *task = (struct task){
        .frame = address,
        .resume = start.resume,
        .is_elided = start.destroy != coroutine->destroy,
        .shows_destruction = coroutine->shows_destruction,
    };
    return is_destroy(coroutine, start.destroy) &&
           !was_destroyed(finder->program, coroutine, address);
}

void frame_finder_search(const struct frame_finder *finder, struct words words, task_list *found)
{
    for (size_t i = 0; (i = frame_finder_next_pointer(finder, words, i)) < words.count; i++) {
        struct task task;

        if (frame_finder_read(finder, word_address(words, i), &task))
            VECTOR_PUSH(found, task);
    }
}
