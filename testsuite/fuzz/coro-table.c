/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The input is read as notes, and as a .sframe_coro table in which every index is followed. */
#include "libsframe-coro/formats/coro-table.h"
#include "testsuite/fuzz/harness.h"

/* Reads a whole entry, so that the sanitizers see its bounds and its alignment. */
#define TOUCH(entry)                                                                               \
    do {                                                                                           \
        const __typeof__(*(entry)) *touched = (entry);                                             \
        if (touched) {                                                                             \
            volatile __typeof__(*touched) copy = *touched;                                         \
            (void)copy;                                                                            \
        }                                                                                          \
    } while (0)

static void follow_link(const struct coro_table *table, uint16_t index)
{
    const struct coro_link *link = coro_table_link(table, index);

    TOUCH(link);
    for (unsigned number = 0; link && number < link->step_count; number++)
        TOUCH(coro_table_step(table, link, number));
}

static void look_up_state(const struct coro_table *table, uint64_t address)
{
    const struct coro_range *range;
    const struct coro_state *state = sfc_coro_find_state(table, address, &range);

    if (!state)
        return;
    assert(address - coro_table_address(table, range->start) < range->size);
    TOUCH(state);
    TOUCH(coro_table_anchor(table, state->anchor));
    TOUCH(coro_table_coroutine(table, range->coroutine));
}

static void look_up_coroutine(const struct coro_table *table, uint32_t resume, uint32_t index)
{
    const struct coro_coroutine *coroutine =
        sfc_coro_find_coroutine(table, coro_table_address(table, resume));

    if (!coroutine)
        return;
    assert(coroutine->resume == resume);
    TOUCH(sfc_coro_find_point(table, coroutine, index));
    TOUCH(sfc_coro_find_point(table, coroutine, UINT64_MAX));
    follow_link(table, coroutine->link);
    follow_link(table, coroutine->child_link);
}

static struct bytes code_at(const void *input, uint64_t address)
{
    return bytes_from(*(const struct bytes *)input, address);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct module_notes notes = {0};
    struct coro_table table;

    sfc_read_notes(bytes_over(data, size, LOAD_ADDRESS), &notes);
    if (notes.build_id)
        TOUCH(&notes.build_id[notes.build_id_size - 1]);
    if (sfc_coro_open(&table, data, size) != FORMAT_OK)
        return 0;
    notes.build_id = data;
    notes.build_id_size = data[size - 1] % size;

    const struct bytes input = bytes_over(data, size, 0);

    sfc_coro_is_stale(&table, &notes, &(struct module_code){size, 0, code_at, &input});
    for (uint32_t index = 0; index < MAX_LOOK_UPS; index++) {
        const struct coro_range *range = coro_table_entry(&table, CORO_PART_RANGES, index);
        const struct coro_object *object = coro_table_entry(&table, CORO_PART_OBJECTS, index);
        const struct coro_coroutine *coroutine = coro_table_coroutine(&table, index);

        if (range)
            look_up_state(&table, coro_table_address(&table, range->start) + range->size / 2);
        if (coroutine)
            look_up_coroutine(&table, coroutine->resume, index);
        if (object)
            TOUCH(sfc_coro_find_object(&table, coro_table_address(&table, object->vtable)));
    }
    return 0;
}
