/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * DWARF finds a coroutine's variables from its frame, and the frame in a register or a stack slot.
 * A suspended coroutine has neither, so the script makes up registers from which gdb's own
 * evaluation arrives at the frame.
 */
#include "inspect/debugger/frames.h"

#include <string.h>
#include <sys/param.h>

#include "binary/dies.h"
#include "binary/lowering.h"
#include "binary/symbols.h"
#include "binary/variables.h"
#include "inspect/frame-calls.h"
#include "libsframe-coro/formats/coro-table.h"

enum {
    /* How far into a neighbouring frame a handle is looked for. */
    NEAR_BYTES = 4096,
    /* A search of all memory takes as long as the heap is large. */
    MAX_FULL_SEARCHES = 8,
    SEARCH_WORDS = 8192,
};

static void add_signed(json_object *object, const char *key, int64_t number)
{
    json_object_object_add(object, key, json_object_new_int64(number));
}

static json_object *add_object(json_object *object, const char *key)
{
    json_object *member = json_object_new_object();

    json_object_object_add(object, key, member);
    return member;
}

/* False for a rule other than "unchanged" and "saved at the CFA plus a constant". */
static bool add_saved_register(json_object *registers, struct program *program, Dwarf_Frame *rules,
                               unsigned number, uint64_t cfa)
{
    Dwarf_Op storage[3];
    Dwarf_Op *rule;
    size_t count;

    if (dwarf_frame_register(rules, (int)number, storage, &rule, &count) != 0)
        return false;
    if (count == 0)
        return true;
    if (count != 2 || rule[0].atom != DW_OP_call_frame_cfa || rule[1].atom != DW_OP_plus_uconst)
        return false;
    add_number(registers, machine_register_name(program->machine, number),
               program_word(program, cfa + rule[1].number));
    return true;
}

void add_caller(json_object *object, struct program *program, const struct sframe_coro_frame *frame,
                const struct sframe_coro_frame *caller)
{
    const struct machine *machine = program->machine;
    uint64_t address = frame_lookup_address(frame);
    const struct module *module = program_module_at(program, address);
    Dwarf_CFI *cfi = module ? dwarf_getcfi_elf(module->image->elf) : NULL;
    Dwarf_Frame *rules = NULL;
    json_object *registers = add_object(object, "caller");
    bool is_known = cfi && dwarf_cfi_addrframe(cfi, address - module->bias, &rules) == 0;

    for (unsigned number = 0; is_known && machine_register_name(machine, number); number++) {
        if (machine->callee_saved >> number & 1 && number != machine->stack_pointer)
            is_known = add_saved_register(registers, program, rules, number, caller->sp);
    }
    add_number(registers, "pc", caller->pc);
    add_number(registers, "sp", caller->sp);
    if (!is_known)
        json_object_object_del(object, "caller");
    free(rules);
    dwarf_cfi_end(cfi);
}

uint64_t bridge_pc(const struct image *image)
{
    GElf_Shdr header;

    return image_section(image, CORO_SECTION_NAME, &header) ? header.sh_addr + 1 : 0;
}

struct site {
    const struct machine *machine;
    Dwarf_Die function;
    uint64_t address; /* that gdb looks up */
    json_object *answer;
    json_object *registers;
};

/* NULL for the CFA. */
static const char *register_in(const struct site *site, const Dwarf_Op *operation)
{
    if (operation->atom >= DW_OP_reg0 && operation->atom <= DW_OP_reg31)
        return machine_register_name(site->machine, operation->atom - DW_OP_reg0);
    if (operation->atom >= DW_OP_breg0 && operation->atom <= DW_OP_breg31)
        return machine_register_name(site->machine, operation->atom - DW_OP_breg0);
    return NULL;
}

/* The expression that holds at the site, or NULL. */
static const Dwarf_Op *expression_of(const struct site *site, Dwarf_Die *die, unsigned name,
                                     size_t *count)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *operations;

    if (!dwarf_attr(die, name, &attribute) ||
        dwarf_getlocation_addr(&attribute, site->address, &operations, count, 1) != 1)
        return NULL;
    return *count ? operations : NULL;
}

static void add_slot(struct site *site, const Dwarf_Op *place)
{
    const Dwarf_Op *base = place;
    size_t count = 1;

    if (place->atom == DW_OP_fbreg)
        base = expression_of(site, &site->function, DW_AT_frame_base, &count);
    if (!base || count != 1 || (!register_in(site, base) && base->atom != DW_OP_call_frame_cfa))
        return;

    json_object *slot = add_object(site->answer, "slot");

    add_text(slot, "register", register_in(site, base));
    add_signed(slot, "offset", (int64_t)place->number);
}

/* GCC's parameter is the pointer itself. The promise is at an offset from it. */
static void add_what_variable_needs(struct site *site, Dwarf_Die *variable)
{
    const char *name = dwarf_diename(variable);
    enum variable_role role = name ? variable_role(name) : VARIABLE_USERS;
    size_t count;
    const Dwarf_Op *location = expression_of(site, variable, DW_AT_location, &count);

    if (!location)
        return;
    if (role == VARIABLE_FRAME_PARAMETER && count == 1) {
        if (location->atom <= DW_OP_reg31 && register_in(site, location))
            add_signed(site->registers, register_in(site, location), 0);
        else
            add_slot(site, location);
    } else if (role == VARIABLE_PROMISE && count > 2 && location[1].atom == DW_OP_deref &&
               (location->atom == DW_OP_fbreg || !json_object_object_length(site->registers))) {
        add_slot(site, location);
    }
}

static void add_register_from_table(struct site *site, const struct coro_table *table)
{
    const struct coro_state *state = sfc_coro_find_state(table, site->address, NULL);

    if (!state || state->frame.kind != CORO_LOCATION_REGISTER)
        return;

    const char *name = machine_register_name(site->machine, state->frame.dwarf_register);

    if (name)
        add_signed(site->registers, name, -(int64_t)state->frame.offset);
}

/* GCC may split a coroutine's body and inline it in itself again. */
static bool is_inlined_body(const struct site *site, Dwarf_Die *die)
{
    Dwarf_Die frame;

    return die_is_scope(die) && dwarf_haspc(die, site->address) > 0 &&
           variable_find(die, gcc_variables.frame, &frame);
}

void add_site(json_object *object, const struct program *program, uint64_t pc)
{
    const struct module *module = program_module_at(program, pc - 1);
    struct site site = {.machine = program->machine, .answer = object};
    struct coro_table table;

    if (!module || !module_open_table(module, &table))
        return;

    uint64_t end = object_file_round_up(module->file, pc - module->bias);

    site.address = end - 1;
    if (!end || !object_file_function(module->file, site.address, &site.function))
        return;
    add_number(object, "pc", end + module->bias);
    add_number(object, "bridge", bridge_pc(module->image) + module->bias);
    site.registers = add_object(object, "registers");
    add_register_from_table(&site, &table);

    DIE_WALK (walk, &site.function) {
        walk.descends =
            dwarf_tag(walk.die) == DW_TAG_lexical_block || is_inlined_body(&site, walk.die);
        if (die_is_variable(walk.die))
            add_what_variable_needs(&site, walk.die);
    }
}

static uint64_t find_near(struct program *program, const uint64_t *places, size_t count,
                          uint64_t value)
{
    for (uint64_t offset = 0; offset < NEAR_BYTES; offset += POINTER_SIZE) {
        for (size_t i = 0; i < count; i++) {
            if (places[i] && program_word(program, places[i] + offset) == value)
                return places[i] + offset;
        }
    }
    return 0;
}

static uint64_t find_in_range(struct program *program, struct address_range range, uint64_t value)
{
    uint64_t words[SEARCH_WORDS];

    for (uint64_t start = range.start; start < range.end; start += sizeof words) {
        size_t size = program->source->read(program->source_data, start, words,
                                            MIN(sizeof words, range.end - start));

        for (size_t i = 0; i < size / POINTER_SIZE; i++) {
            if (words[i] == value)
                return start + i * POINTER_SIZE;
        }
    }
    return 0;
}

static uint64_t find_anywhere(struct program *program, uint64_t value)
{
    VECTOR_FOR_EACH (mapping, &program->mappings) {
        struct address_range range = {mapping->start, mapping->end};

        while (mapping->is_writable && !mapping->is_shared && range.start < range.end &&
               program->source->next_used(program->source_data, &range)) {
            uint64_t found = find_in_range(program, range, value);

            if (found)
                return found;
            range = (struct address_range){range.end, mapping->end};
        }
    }
    return 0;
}

static uint64_t number_at(json_object *array, size_t index)
{
    return json_object_get_uint64(json_object_array_get_idx(array, index));
}

void append_holders(json_object *holders, struct program *program, json_object *chain)
{
    int searches = 0;

    for (size_t i = 0; i < json_object_array_length(chain); i++) {
        uint64_t coroutine = number_at(chain, i);
        uint64_t places[] = {i ? number_at(chain, i - 1) : 0, coroutine, number_at(chain, i + 1)};
        uint64_t holder = find_near(program, places, sizeof places / sizeof *places, coroutine);

        if (!holder && searches++ < MAX_FULL_SEARCHES)
            holder = find_anywhere(program, coroutine);
        json_object_array_add(holders, json_object_new_uint64(holder));
    }
}
