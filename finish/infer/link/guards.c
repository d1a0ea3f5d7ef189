/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Compilers have many ways to test a status. So the tests of one field are not matched against
 * patterns: they are tried on sample values, and the guard is the simplest step that agrees.
 */
#include "finish/infer/link/guards.h"

#include <string.h>
#include <sys/param.h>

#include "finish/infer/link/route.h"

enum {
    MAX_TESTS = 96,
    LAST_COUNT = 1, /* a count down ends at 0, and may be tested before it is lowered */
    SMALL_SAMPLES = 16,
    VALUE_BITS = 16, /* of a step */
    MAX_SAMPLES = SMALL_SAMPLES + VALUE_BITS + MAX_TESTS,
};

struct field_test {
    const struct event *event;
    struct value load; /* the field, as loaded */
    struct value address;
    uint8_t size;
};

struct samples {
    size_t count;
    uint16_t values[MAX_SAMPLES];
    bool passes[MAX_SAMPLES];
};

/* False unless the event compares one field with a constant. */
static bool read_test(const struct interned *terms, const struct event *event,
                      struct field_test *test)
{
    struct value value = event->left.term == TERM_ZERO ? event->right : event->left;
    struct value other = event->left.term == TERM_ZERO ? event->left : event->right;
    const struct term *term;

    if (event->kind != EVENT_TEST || event->condition == CONDITION_OTHER ||
        (other.term != TERM_ZERO && !value_equal(value, other)) ||
        value_root(terms, value) != TERM_FRAME)
        return false;
    *test = (struct field_test){.event = event, .size = event->size};
    for (; (term = value_term(terms, value)); value = term_operand(term)) {
        bool narrows = term->kind == TERM_LOAD || term->kind == TERM_ZERO_EXTEND;

        if (term->kind == TERM_SHIFT_RIGHT)
            test->size = WORD_SIZE;
        if (narrows && term->constant < test->size)
            test->size = term->constant;
        if (term->kind == TERM_LOAD) {
            test->load = (struct value){value.term, 0};
            test->address = term_operand(term);
            return true;
        }
    }
    return false;
}

static bool passes_test(const struct world *world, const struct field_test *test, uint64_t sample)
{
    struct comparison comparison = event_comparison(test->event);
    struct supposition supposition = {.number = sample, .value = test->load};

    return comparison_decide(world, &comparison, test->event->condition, &supposition) !=
           (test->event->holds ? FAILS : HOLDS);
}

static void add_sample(struct samples *samples, uint64_t value, uint8_t size)
{
    for (size_t i = 0; i < samples->count; i++) {
        if (samples->values[i] == value)
            return;
    }
    if (value <= UINT16_MAX && extend(value, size, false) == value)
        samples->values[samples->count++] = value;
}

/* Tries all those tests that are of the same field as the first. */
static struct samples try_samples(const struct world *world, const struct field_test *tests,
                                  size_t count)
{
    struct samples samples = {0};
    uint64_t largest = extend(UINT16_MAX, tests->size, false);

    /* The small numbers, and then each bit. */
    for (unsigned value = 0; value <= largest; value += value < SMALL_SAMPLES ? 1 : value)
        samples.values[samples.count++] = value;
    for (size_t i = 0; i < count; i++)
        add_sample(&samples, tests[i].event->right.offset - tests[i].event->left.offset,
                   tests->size);
    for (size_t which = 0; which < samples.count; which++) {
        samples.passes[which] = true;
        for (size_t i = 0; i < count; i++) {
            if (value_equal(tests[i].address, tests->address))
                samples.passes[which] &= passes_test(world, &tests[i], samples.values[which]);
        }
    }
    return samples;
}

static bool step_passes(struct coro_step step, uint64_t value)
{
    switch (step.operation) {
    case CORO_STEP_REQUIRE:
        return value == step.value;
    case CORO_STEP_REFUSE:
        return value != step.value;
    case CORO_STEP_REQUIRE_BITS:
        return value & step.value;
    default:
        return !(value & step.value);
    }
}

bool guard_passes(const struct wake_guard *guard, uint64_t value)
{
    return step_passes(guard->test, extend(value, guard->test.size, false));
}

/* The step that refuses most of the samples that fail, and none that passes. */
static bool choose_step(const struct samples *samples, uint8_t size, bool only_bits,
                        struct coro_step *best)
{
    size_t most_refused = 0;
    size_t failing = 0;

    for (size_t i = 0; i < samples->count; i++)
        failing += !samples->passes[i];
    /* The tests contradict each other, or want a value that is no sample. */
    if (failing == samples->count)
        return false;
    for (unsigned operation = only_bits ? CORO_STEP_REQUIRE_BITS : CORO_STEP_REQUIRE;
         operation <= CORO_STEP_REFUSE_BITS; operation++) {
        for (size_t which = 0; which < samples->count && most_refused < failing; which++) {
            struct coro_step step = {operation, size, samples->values[which], 0};
            bool is_sound =
                operation < CORO_STEP_REQUIRE_BITS || __builtin_popcount(step.value) == 1;
            size_t refused = 0;

            for (size_t i = 0; i < samples->count && is_sound; i++) {
                bool refuses = !step_passes(step, samples->values[i]);

                refused += refuses;
                is_sound = !(refuses && samples->passes[i]);
            }
            if (is_sound && refused > most_refused && refused < samples->count) {
                most_refused = refused;
                *best = step;
            }
        }
    }
    return most_refused > 0;
}

/* Where the handle's own word doubles as a status, the lowest values are no handles. */
static uint16_t floor_of(const struct samples *samples)
{
    uint16_t count = 0;

    while (count < SMALL_SAMPLES && !samples->passes[count])
        count++;
    return count > 0 && count < SMALL_SAMPLES ? count - 1 : 0;
}

static bool tests_order(const struct event *event)
{
    return event->condition != CONDITION_EQUAL && event->condition != CONDITION_NOT_EQUAL &&
           !event->is_test;
}

/* False if the field counts arrivals: until the last has come, it says nothing of who waits. */
static bool note_updates(const struct interned *terms, const event_list *ending,
                         const struct field_test *test, struct wake_guard *guard)
{
    VECTOR_FOR_EACH (entry, ending) {
        const struct event *store = *entry;

        if (store->kind != EVENT_STORE || !value_equal(store->left, test->address))
            continue;

        struct value value = value_without_extension(terms, store->right);
        bool is_first =
            guard->test.operation == CORO_STEP_REQUIRE &&
            ((int8_t)value.offset > 0 ? guard->test.value == 0 : guard->test.value > LAST_COUNT);

        if (value.term == test->load.term && value.offset != 0) {
            if (!is_first)
                return false;
            guard->picks_first = true;
        }
        /* What an exclusive store writes is not followed, but flags are not tested by order. */
        if (value.term >= FIRST_OPAQUE_TERM && tests_order(test->event))
            return false;
        /* A spin lock is taken and released again. */
        if (value_equal(value, value_constant(0)) && guard_passes(guard, 0))
            return false;
        guard->is_overwritten |= !value_equal(value, test->load);
    }
    return true;
}

/* A step has room for only the low bytes of a constant such as -1. */
static bool choose_partial_step(const struct field_test *test, struct coro_step *step)
{
    const struct event *event = test->event;
    struct value field = event->left.term == TERM_ZERO ? event->right : event->left;
    struct value constant = event->left.term == TERM_ZERO ? event->left : event->right;

    *step = (struct coro_step){CORO_STEP_REQUIRE, MIN(test->size, sizeof step->value),
                               (uint16_t)constant.offset, 0};
    return event_requires_equality(event) && constant.term == TERM_ZERO && constant.offset < 0 &&
           field.offset == 0 && test->size > 1;
}

static bool is_load_of(const struct term *load, struct value address)
{
    return load && value_equal(term_operand(load), address);
}

/*
 * Whether the event compares a shared count with another variable, as only the first to finish may
 * find them equal. A count that goes up to its total singles out the last instead.
 */
static bool tests_for_first(const struct interned *terms, const event_list *ending,
                            const struct event *event)
{
    if (!event_requires_equality(event) || event->left.term == TERM_ZERO ||
        event->right.term == TERM_ZERO)
        return false;

    const struct term *left = value_last_load(terms, event->left);
    const struct term *right = value_last_load(terms, event->right);

    VECTOR_FOR_EACH (entry, ending) {
        const struct event *store = *entry;

        if (store->kind != EVENT_STORE || store->left.term == TERM_FRAME ||
            !(is_load_of(left, store->left) || is_load_of(right, store->left)))
            continue;

        struct value value = value_without_extension(terms, store->right);
        bool is_count = is_load_of(value_last_load(terms, value), store->left)
                            ? (int32_t)value.offset == -1
                            : value_is_computed(value);

        if (is_count)
            return true;
    }
    return false;
}

static void add_guard(struct world *world, const event_list *ending, const struct field_test *tests,
                      size_t count, struct wake *wake)
{
    struct wake_guard guard = {.is_early = tests->event->stage == STAGE_RUNNING};

    if (!route_from_frame(&world->terms, tests->address, &guard.field))
        return;

    const struct load_path *route = &wake->route;
    struct samples samples = try_samples(world, tests, count);
    int level = guard.field.count;
    bool is_on_route = level < route->count && route_starts_with(route, &guard.field) &&
                       guard.field.addend == route->loads[level].offset;

    if (is_on_route && level + 1 == route->count)
        wake->floor = floor_of(&samples);
    if (!choose_step(&samples, tests->size, is_on_route, &guard.test) &&
        (is_on_route || !choose_partial_step(tests, &guard.test)))
        return;
    if ((is_on_route && guard.test.value >= WORD_SIZE) ||
        !note_updates(&world->terms, ending, tests, &guard))
        return;
    /*
     * A count that wakes the awaiter as it leaves 2 may pick the first of two operands, or the last
     * of many with one more for the joiner. Either way the awaiter waits until it is lower.
     */
    if (guard.picks_first && guard.test.value == LAST_COUNT + 1)
        guard.test = (struct coro_step){CORO_STEP_REQUIRE_BITS, guard.test.size,
                                        UINT16_MAX & ~LAST_COUNT, 0};
    /* Behind another pointer, only a flag can say that the awaiter has gone. */
    if (!route_starts_with(route, &guard.field) && !guard.is_overwritten &&
        (guard.is_early || !guard_passes(&guard, 0)))
        return;
    /* The tests come last first, and it is the first that decide whether to wake anybody. */
    memmove(wake->guards + 1, wake->guards, (MAX_GUARDS - 1) * sizeof guard);
    wake->guards[0] = guard;
    wake->guard_count += wake->guard_count < MAX_GUARDS;
}

void guards_find(struct world *world, struct history *history, const event_list *ending,
                 const struct event *event, struct wake *wake)
{
    struct field_test tests[MAX_TESTS];
    size_t count = 0;

    for (const struct event *earlier = event; earlier && count < MAX_TESTS;
         earlier = event_before(history, earlier)) {
        if (earlier->stage == event->stage && read_test(&world->terms, earlier, &tests[count]) &&
            history_requires(history, event, earlier))
            count++;
        else if (!wake->lacks_guard && tests_for_first(&world->terms, ending, earlier))
            wake->lacks_guard = history_requires(history, event, earlier);
    }
    for (size_t i = 0; i < count; i++) {
        size_t first = 0;

        while (!value_equal(tests[first].address, tests[i].address))
            first++;
        if (first == i)
            add_guard(world, ending, &tests[i], count - i, wake);
    }
}

void guards_intersect(struct wake *wake, const struct wake *other)
{
    struct wake_guard common[MAX_GUARDS] = {0};
    uint8_t count = 0;

    for (size_t i = 0; i < wake->guard_count; i++) {
        for (size_t j = 0; j < other->guard_count; j++) {
            if (memcmp(&wake->guards[i], &other->guards[j], sizeof *common) == 0)
                common[count++] = wake->guards[i];
        }
    }
    memcpy(wake->guards, common, sizeof common);
    wake->guard_count = count;
    wake->lacks_guard &= other->lacks_guard;
    if (other->floor < wake->floor)
        wake->floor = other->floor;
}
