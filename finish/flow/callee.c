/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finish/flow/callee.h"

#include <libiberty/libiberty.h>
#include <string.h>

#include "support/text.h"

enum {
    /* AArch64 with BTI and pointer authentication has the longest: bti, adrp, ldr, add, aut, br. */
    MAX_PLT_INSTRUCTIONS = 6,
    MAX_SCANNED_INSTRUCTIONS = 1024,
};

bool decode_at(const struct world *world, uint64_t address, struct instruction *instruction)
{
    size_t available;
    const uint8_t *bytes = image_bytes_at(world->image, address, &available);

    return bytes && decoder_for(world->machine->number)(bytes, available, address, instruction);
}

static struct callee callee_in_slot(const struct world *world, struct value target)
{
    struct value slot;

    if (!value_is_word_at(&world->terms, target, &slot) || slot.term != TERM_ZERO)
        return (struct callee){.name = ""};

    const struct relocation *relocation = image_relocation_at(world->image, slot.offset);

    if (!relocation || !relocation->symbol)
        return (struct callee){.name = ""};
    return (struct callee){relocation->symbol, relocation->definition};
}

/* Linkers lay their PLTs out in many ways, so run the entry and see which slot it jumps through. */
static struct callee callee_behind_stub(struct world *world, uint64_t address)
{
    struct state state;
    struct instruction instruction;
    struct effects effects;

    state_enter(&state, world);
    for (int i = 0; i < MAX_PLT_INSTRUCTIONS && decode_at(world, address, &instruction); i++) {
        state_step(&state, world, &instruction, 0, UNDECIDED, &effects);
        if (instruction.control == CONTROL_JUMP)
            return callee_in_slot(world, effects.target);
        if (instruction.control != CONTROL_NEXT)
            break;
        address += instruction.length;
    }
    return (struct callee){.name = ""};
}

struct callee callee_of(struct world *world, struct value target)
{
    if (target.term != TERM_ZERO)
        return callee_in_slot(world, target);

    const struct symbol *symbol = image_symbol_at(world->image, target.offset);

    /* mold names its PLT entries, as NAME$plt. */
    if (symbol && !(strchr(symbol->name, '$') && strstr(symbol->name, "$plt")))
        return (struct callee){symbol->name, symbol->address};

    struct callee callee = callee_behind_stub(world, target.offset);

    /* clang gives its await_suspend wrappers no symbol. */
    return *callee.name ? callee : (struct callee){"", target.offset};
}

/* Those of `registers` that a function, and the functions that it calls, never write. */
static uint64_t unwritten_by(const struct world *world, uint64_t entry, uint64_t registers,
                             int *budget)
{
    const struct function *function = image_function_containing(world->image, entry);
    struct instruction instruction;

    if (!function || function->start != entry)
        return 0;
    for (uint64_t at = entry; at < function->end && registers; at += instruction.length) {
        if (--*budget < 0 || !decode_at(world, at, &instruction))
            return 0;
        for (unsigned i = 0; i < instruction.operation_count; i++) {
            const struct operand *destination = &instruction.operations[i].destination;

            if (destination->kind == OPERAND_REGISTER)
                registers &= ~(UINT64_C(1) << destination->base);
        }
        if (instruction.control != CONTROL_CALL && instruction.control != CONTROL_JUMP &&
            instruction.control != CONTROL_BRANCH)
            continue;

        uint64_t target = instruction.target.constant;

        if (instruction.target.kind != OPERAND_CONSTANT)
            return 0;
        if (target < entry || target >= function->end)
            registers = unwritten_by(world, target, registers, budget);
    }
    return registers;
}

uint64_t callee_spares(const struct world *world, const struct state *state, struct value target)
{
    const struct machine *machine = world->machine;
    int budget = MAX_SCANNED_INSTRUCTIONS;
    uint64_t holders = 0;
    uint64_t constants = 0;

    for (unsigned number = 0; number < machine->register_count; number++) {
        if (value_equal(state->registers[number], (struct value){TERM_FRAME, 0}))
            holders |= UINT64_C(1) << number;
        else if (state->registers[number].term == TERM_ZERO)
            constants |= UINT64_C(1) << number;
    }
    /* A callee-saved copy of the frame is the one that the code goes on with. */
    if (holders & machine->callee_saved)
        holders = 0;

    uint64_t wanted = (holders | constants) & ~(uint64_t)machine->callee_saved;

    if (wanted == 0 || target.term != TERM_ZERO)
        return 0;
    return unwritten_by(world, target.offset, wanted, &budget);
}

/* Nearly all names differ in their first letters, so this beats a call of strcmp. */
static size_t common_length(const char *name, const char *other)
{
    size_t length = 0;

    while (other[length] != '\0' && name[length] == other[length])
        length++;
    return length;
}

static bool is_among(const char *name, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count && *name != '\0'; i++) {
        size_t length = common_length(name, names[i]);

        if (name[length] == names[i][length])
            return true;
    }
    return false;
}

static bool has_prefix_among(const char *name, const char *const *prefixes, size_t count)
{
    for (size_t i = 0; i < count && *name != '\0'; i++) {
        if (prefixes[i][common_length(name, prefixes[i])] == '\0')
            return true;
    }
    return false;
}

bool callee_goes_on_elsewhere(const char *name)
{
    static const char *const names[] = {"_Unwind_Resume", "__longjmp_chk", "_longjmp",
                                        "longjmp",        "pthread_exit",  "siglongjmp"};

    return is_among(name, names, ARRAY_SIZE(names));
}

bool callee_aborts(const char *name)
{
    static const char *const names[] = {
        "_Exit",
        "_ZSt9terminatev",
        "_ZSt21__glibcxx_assert_failPKciS0_S0_",
        "__assert_fail",
        "__assert_perror_fail",
        "__clang_call_terminate",
        "__cxa_call_terminate",
        "__stack_chk_fail",
        "_exit",
        "abort",
    };

    return is_among(name, names, ARRAY_SIZE(names)) ||
           (starts_with(name, "__asan_report_") && !strstr(name, "_noabort"));
}

bool callee_never_returns(const char *name)
{
    static const char *const names[] = {
        "_ZSt17rethrow_exceptionNSt15__exception_ptr13exception_ptrE",
        "__cxa_bad_cast",
        "__cxa_bad_typeid",
        "__cxa_call_unexpected",
        "__cxa_rethrow",
        "__cxa_throw",
        "__cxa_throw_bad_array_new_length",
        "exit",
        "quick_exit",
    };

    if (is_among(name, names, ARRAY_SIZE(names)) || callee_aborts(name) ||
        callee_goes_on_elsewhere(name))
        return true;
    /* libstdc++'s std::__throw_length_error and its kin. */
    if (starts_with(name, "_ZSt")) {
        const char *length = name + strlen("_ZSt");

        return starts_with(length + strspn(length, "0123456789"), "__throw_");
    }
    return false;
}

bool callee_frees(const char *name)
{
    /* The global operator delete, and a class's. */
    return starts_with(name, "_ZdlPv") || (starts_with(name, "_ZN") && strstr(name, "dlEPv")) ||
           strcmp(name, "free") == 0;
}

bool callee_allocates(const char *name)
{
    /* The placement form only returns its argument. */
    return (starts_with(name, "_Znwm") && strcmp(name, "_ZnwmPv") != 0) ||
           starts_with(name, "_Znam") || strcmp(name, "malloc") == 0;
}

bool callee_is_bystander(const char *name)
{
    static const char *const prefixes[] = {
        "pthread_cond_",
        "pthread_mutex_",
        "pthread_rwlock_",
        "pthread_spin_",
        "memcpy",
        "memmove",
        "memset",
        "__tls_get_addr",
        "_ZdaPv",
        "__cxa_guard_",
        "_ZNSt18condition_variable",
        "_ZNSt15__exception_ptr",
    };

    return has_prefix_among(name, prefixes, ARRAY_SIZE(prefixes)) || callee_allocates(name) ||
           callee_frees(name) || callee_is_instrumentation(name);
}

bool callee_is_retpoline(const struct machine *machine, const char *name, unsigned *number)
{
    static const char *const prefixes[] = {"__llvm_retpoline_", "__x86_indirect_thunk_"};

    if (!has_prefix_among(name, prefixes, ARRAY_SIZE(prefixes)))
        return false;
    for (*number = 0; *number < machine->register_count; ++*number) {
        if (strcmp(strrchr(name, '_') + 1, machine_register_name(machine, *number)) == 0)
            return true;
    }
    return false;
}

bool callee_is_instrumentation(const char *name)
{
    static const char *const prefixes[] = {
        "__asan_",      "__cyg_profile_", "__fentry__", "__gcov_",  "__hwasan_", "__msan_",
        "__sanitizer_", "__stack_chk_",   "__tsan_",    "__ubsan_", "_mcount",   "mcount",
    };

    return has_prefix_among(name, prefixes, ARRAY_SIZE(prefixes));
}
