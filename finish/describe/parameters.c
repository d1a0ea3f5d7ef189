/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * When it optimises, clang gives a coroutine's parameters no location in its body. They often have
 * one in the ramp, which copies them into the new frame, or in the destroy function. So those are
 * run symbolically, noting the value of each word of the parameter wherever DWARF locates it. Its
 * slot is the place in the frame that this value is stored to, or was loaded from.
 */
#include "finish/describe/parameters.h"

#include <sys/param.h>

#include "binary/inlined.h"
#include "finish/flow/path.h"

enum {
    MAX_STEPS = 3000,
    MAX_PARAMETER_SIZE = 32 * WORD_SIZE,
    VECTOR_ARGUMENTS = 8,
};

/* These bytes of the parameter, a word's worth at most, have this value. */
struct parameter_word {
    uint64_t start;
    uint64_t size;
    struct value value;
    bool is_cut;     /* they are only part of the value, */
    int64_t skipped; /* and follow this many bytes of it */
};

/* What one function was seen to do. */
struct run {
    struct world world;
    struct variable_pieces located;
    uint64_t parameter_size;
    VECTOR(struct parameter_word) words;
    VECTOR(struct cell) stores;
};

/* A small value is the same however its register is filled up. */
static struct value narrowed(const struct run *run, struct value value, uint64_t size)
{
    return size < WORD_SIZE ? value_without_extension(&run->world.terms, value) : value;
}

static void note_word(struct run *run, struct parameter_word word)
{
    if (!word.is_cut)
        word.value = narrowed(run, word.value, word.size);
    if (word.value.term == TERM_UNKNOWN || word.value.term == TERM_ZERO)
        return;
    VECTOR_FOR_EACH (known, &run->words) {
        if (known->start == word.start && known->size == word.size &&
            known->is_cut == word.is_cut && value_equal(known->value, word.value))
            return;
    }
    VECTOR_PUSH(&run->words, word);
}

static struct value vector_address(unsigned number)
{
    return (struct value){TERM_VECTORS, vector_operand(number, 0, WORD_SIZE).constant};
}

/* Of a vector register, the low word. */
static struct value register_value(const struct machine *machine, const struct state *state,
                                   unsigned dwarf_register)
{
    if (dwarf_register < machine->register_count)
        return state->registers[dwarf_register];
    for (size_t i = 0; dwarf_register >= machine->first_vector && i < state->cell_count; i++) {
        if (value_equal(state->cells[i].address,
                        vector_address(dwarf_register - machine->first_vector)))
            return state->cells[i].value;
    }
    return (struct value){.term = TERM_UNKNOWN};
}

static void note_piece(struct run *run, const struct variable_piece *piece, struct value held)
{
    uint64_t size = MIN(piece->size, run->parameter_size);
    struct value base = value_plus(held, piece->offset);
    bool is_cut = piece->kind == PIECE_CUT_FROM_REGISTER;

    /* The casts may also widen, but not to one byte, and not a member that is cut out. */
    if (is_cut && size < run->parameter_size && (uint64_t)piece->offset + size <= WORD_SIZE)
        note_word(run, (struct parameter_word){piece->start, size, held, true, piece->offset});
    if ((piece->kind == PIECE_IN_REGISTER && size <= WORD_SIZE) ||
        (is_cut && size == 1 && piece->offset == 0))
        note_word(run, (struct parameter_word){.start = piece->start, .size = size, .value = base});
    for (uint64_t at = 0; piece->kind == PIECE_AT_REGISTER && at < size; at += WORD_SIZE) {
        struct parameter_word word = {.start = piece->start + at,
                                      .size = MIN(size - at, WORD_SIZE)};

        word.value =
            value_apply(&run->world.terms, TERM_LOAD, value_plus(base, at), (int64_t)word.size);
        note_word(run, word);
    }
}

static void note_pieces(struct run *run, const struct path *path)
{
    VECTOR_FOR_EACH (piece, &run->located.pieces) {
        if (piece->code.start <= path->address && path->address < piece->code.end)
            note_piece(run, piece,
                       register_value(run->world.machine, &path->state, piece->dwarf_register));
    }
}

static void observe(void *context, const struct path *path, const struct instruction *instruction,
                    const struct effects *effects)
{
    struct run *run = context;

    for (size_t i = 0; i < effects->store_count; i++)
        VECTOR_PUSH(&run->stores, effects->stores[i]);
    if (instruction->control == CONTROL_NEXT)
        note_pieces(run, path);
}

static void run_from(struct run *run, uint64_t entry)
{
    struct explorer explorer = {
        .world = &run->world,
        .steps_for_outermost = MAX_STEPS,
        .observe = observe,
        .context = run,
    };
    struct path path;

    path_enter_ramp(&explorer, &path, entry);
    for (unsigned number = 0; number < VECTOR_ARGUMENTS; number++)
        state_store(&path.state, &run->world,
                    (struct cell){vector_address(number), value_opaque(REGISTER_COUNT + number),
                                  WORD_SIZE});
    note_pieces(run, &path);
    explore_from(&explorer, &path);
    history_free(&explorer.history);
}

/* A ramp stores the resume address in the new frame. One on the stack has no bounds to go by. */
static struct value find_new_frame(const struct run *run, uint64_t resume)
{
    VECTOR_FOR_EACH (store, &run->stores) {
        if (value_equal(store->value, value_constant((int64_t)resume)) &&
            !value_is_on_stack(&run->world.terms, store->address))
            return store->address;
    }
    return (struct value){.term = TERM_UNKNOWN};
}

/* Returns false if the address is a second place in the frame, so that neither is certain. */
static bool note_place(struct value frame, struct value address, int64_t *offset)
{
    int64_t distance = address.offset - frame.offset;

    if (address.term != frame.term || distance < FRAME_HEADER_SIZE)
        return true;
    if (*offset == 0)
        *offset = distance;
    return *offset == distance;
}

static bool is_store_of(const struct run *run, const struct cell *store,
                        const struct parameter_word *word)
{
    if (word->is_cut)
        return store->size == WORD_SIZE && value_equal(store->value, word->value);
    return store->size == word->size &&
           value_equal(narrowed(run, store->value, store->size), word->value);
}

static bool find_slot(const struct run *run, struct value frame, struct frame_slot *slot)
{
    bool is_certain = true;

    VECTOR_FOR_EACH (word, &run->words) {
        struct value address;

        if (word->start != slot->start || word->size != slot->size)
            continue;
        /* Where the frame is part of its caller's, the caller's variables would pass for slots. */
        if (frame.offset == 0 && !word->is_cut &&
            value_is_word_at(&run->world.terms, word->value, &address))
            is_certain &= note_place(frame, address, &slot->frame_offset);
        VECTOR_FOR_EACH (store, &run->stores) {
            if (is_store_of(run, store, word))
                is_certain &= note_place(frame, value_plus(store->address, word->skipped),
                                         &slot->frame_offset);
        }
    }
    return is_certain && slot->frame_offset != 0;
}

static bool has_slot_at(const struct frame_variable *variable, uint64_t start)
{
    VECTOR_FOR_EACH (slot, &variable->slots) {
        if (slot->start == start)
            return true;
    }
    return false;
}

struct search {
    const struct image *image;
    const struct coroutine *coroutine;
    const char *name;
    struct frame_variable *variable;
};

/* Returns whether the function locates the parameter, and deals with this coroutine's frame. */
static bool add_slots_from(const struct search *search, struct function_copy function)
{
    struct type type = search->variable->type;
    struct run run = {.world = {.image = search->image, .machine = search->image->machine}};
    Dwarf_Die parameter;
    Dwarf_Addr base;
    struct extent code;

    if (!variable_find(&function.copy, search->name, &parameter) ||
        dwarf_tag(&parameter) != DW_TAG_formal_parameter ||
        !dwarf_hasattr(&parameter, DW_AT_location) ||
        dwarf_ranges(&function.copy, 0, &base, &code.start, &code.end) <= 0)
        return false;
    if (type.stars || dwarf_aggregate_size(&type.die, &run.parameter_size) != 0)
        run.parameter_size = WORD_SIZE;
    run.parameter_size = MIN(run.parameter_size, MAX_PARAMETER_SIZE);
    run.located = variable_locate(&parameter, &function.host);
    run_from(&run, code.start);

    struct value frame = code.start == search->coroutine->destroy
                             ? value_opaque(run.world.machine->first_argument)
                             : find_new_frame(&run, search->coroutine->resume);

    VECTOR_FOR_EACH (word, &run.words) {
        struct frame_slot slot = {.start = word->start, .size = word->size};

        if (frame.term != TERM_UNKNOWN && !has_slot_at(search->variable, slot.start) &&
            find_slot(&run, frame, &slot))
            VECTOR_PUSH(&search->variable->slots, slot);
    }
    interned_free(&run.world.terms);
    VECTOR_FREE(&run.located.pieces);
    VECTOR_FREE(&run.words);
    VECTOR_FREE(&run.stores);
    return frame.term != TERM_UNKNOWN;
}

static bool add_slots_from_function_at(const struct search *search, uint64_t address)
{
    Dwarf_Die function;

    return address && dwarf_index_function(search->image->dwarf_index, address, &function) &&
           add_slots_from(search, (struct function_copy){function, function});
}

static const void *select_ramp(void *context, Dwarf_Die *function)
{
    Dwarf_Die promise;

    return variable_find(function, clang_variables.promise, &promise) ? context : NULL;
}

static void list_ramp(void *context, const void *selected, Dwarf_Die *copy, Dwarf_Die *host)
{
    struct inlined_ramps *ramps = context;

    (void)selected;
    VECTOR_PUSH(&ramps->copies, (struct function_copy){*copy, *host});
}

static void add_slots_from_inlined_ramp(const struct search *search, struct inlined_ramps *ramps,
                                        const char *function_name)
{
    if (!ramps->is_listed)
        inlined_visit(search->image, &(struct inlined_visitor){select_ramp, list_ramp, ramps});
    ramps->is_listed = true;
    VECTOR_FOR_EACH (ramp, &ramps->copies) {
        if (die_is_named(&ramp->copy, function_name) && add_slots_from(search, *ramp))
            return;
    }
}

bool parameter_add_slots(const struct image *image, struct inlined_ramps *ramps,
                         const struct coroutine *coroutine, Dwarf_Die body, const char *name,
                         struct frame_variable *variable)
{
    const struct search search = {image, coroutine, name, variable};
    const char *function_name = dwarf_diename(&body);
    Dwarf_Die parameter;

    if (!add_slots_from_function_at(&search, coroutine->ramp) && function_name)
        add_slots_from_inlined_ramp(&search, ramps, function_name);
    add_slots_from_function_at(&search, coroutine->destroy);

    /* The body has a location for a parameter only once it has given that a new value. */
    return variable_find(&body, name, &parameter) && dwarf_hasattr(&parameter, DW_AT_location);
}
