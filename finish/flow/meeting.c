/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A path is new if it has, in some register or cell, a value that no earlier path had there. So
 * each value gets through at least once, though not in each combination with the others, and the
 * work grows with the size of the code and not with the number of ways through it.
 */
#include "finish/flow/meeting.h"

#include <libiberty/libiberty.h>
#include <stddef.h>
#include <string.h>

enum {
    /* The rest of the places are for paths that bring a value from the frame. */
    MAX_SURVIVORS_FOR_CONSTANTS = 3
};

static size_t path_size(const struct path *path)
{
    return offsetof(struct path, state) + state_size(&path->state);
}

struct path *path_copy(const struct path *path)
{
    return memcpy(xmalloc(path_size(path)), path, path_size(path));
}

void path_assign(struct path *path, const struct path *source)
{
    memcpy(path, source, path_size(source));
}

void path_record(struct path *path, struct history *history, struct event event)
{
    event.previous = path->event;
    event.joined = NO_EVENT;
    event.stage = path->stage;
    path->event = history->events.count;
    VECTOR_PUSH(&history->events, event);
}

struct meeting *meeting_at(meeting_list *meetings, uint64_t address, uint32_t stage)
{
    const struct meeting *floor = VECTOR_FLOOR(meetings, address);
    size_t position = floor ? floor - meetings->items + 1 : 0;

    for (size_t i = position; i > 0 && meetings->items[i - 1].address == address; i--) {
        if (meetings->items[i - 1].stage == stage)
            return &meetings->items[i - 1];
    }
    VECTOR_RESERVE(meetings, 1);

    struct meeting *meeting = &meetings->items[position];

    memmove(meeting + 1, meeting, (meetings->count++ - position) * sizeof *meeting);
    *meeting = (struct meeting){.address = address, .stage = stage, .capacity = MAX_SURVIVORS};
    return meeting;
}

static const struct cell *find_cell(const struct cell *first, const struct cell *end,
                                    struct value address)
{
    for (const struct cell *cell = first; cell < end; cell++) {
        if (value_equal(cell->address, address))
            return cell;
    }
    return NULL;
}

/* `hint` is where the cell is likely to be. */
static bool has_cell(const struct state *state, const struct cell *wanted, size_t hint)
{
    if (state->cell_count == 0)
        return false;

    const struct cell *likely = &state->cells[hint % state->cell_count];
    const struct cell *cell = find_cell(likely, state->cells + state->cell_count, wanted->address);

    if (!cell)
        cell = find_cell(state->cells, likely, wanted->address);
    return cell && value_equal(cell->value, wanted->value);
}

struct novelty {
    bool is_new;
    unsigned differences[MAX_SURVIVORS];
};

static bool matters(const struct meeting *meeting, const struct world *world, struct value value)
{
    return value.term == TERM_ZERO ? meeting->survivor_count < MAX_SURVIVORS_FOR_CONSTANTS
                                   : value_root(&world->terms, value) == TERM_FRAME;
}

static struct novelty compare_with_survivors(const struct meeting *meeting,
                                             const struct state *state, uint64_t registers,
                                             const struct world *world)
{
    struct novelty novelty = {0};

    for (size_t i = 0; i < REGISTER_COUNT + state->cell_count; i++) {
        const struct cell *cell = i < REGISTER_COUNT ? NULL : &state->cells[i - REGISTER_COUNT];
        struct value value = cell ? cell->value : state->registers[i];
        bool is_known = false;

        if ((!cell && !(registers >> i & 1)) || value.term == TERM_UNKNOWN ||
            value.term >= FIRST_OPAQUE_TERM || value.term == TERM_CFA)
            continue;
        for (unsigned which = 0; which < meeting->survivor_count; which++) {
            const struct state *other = &meeting->survivors[which]->state;
            bool agrees = cell ? has_cell(other, cell, i - REGISTER_COUNT)
                               : value_equal(other->registers[i], value);

            is_known |= agrees;
            novelty.differences[which] += !agrees;
        }
        novelty.is_new |= !is_known && matters(meeting, world, value);
    }
    return novelty;
}

bool meeting_admits(struct meeting *meeting, struct path *path, uint64_t registers,
                    const struct world *world, struct history *history)
{
    struct novelty novelty = {.is_new = true};

    if (meeting->survivor_count > 0)
        novelty = compare_with_survivors(meeting, &path->state, registers, world);
    if (novelty.is_new && meeting->survivor_count < meeting->capacity) {
        path_record(path, history, (struct event){.kind = EVENT_JOIN});
        meeting->survivors[meeting->survivor_count++] = path_copy(path);
        return true;
    }

    unsigned nearest = 0;

    for (unsigned which = 1; which < meeting->survivor_count; which++) {
        if (novelty.differences[which] < novelty.differences[nearest])
            nearest = which;
    }
    path_record(path, history, (struct event){.kind = EVENT_JOIN});

    struct event *join = &history->events.items[meeting->survivors[nearest]->event];

    history->events.items[path->event].joined = join->joined;
    join->joined = path->event;
    return false;
}

void meetings_free(meeting_list *meetings)
{
    VECTOR_FOR_EACH (meeting, meetings) {
        for (unsigned which = 0; which < meeting->survivor_count; which++)
            free(meeting->survivors[which]);
    }
    VECTOR_FREE(meetings);
}
