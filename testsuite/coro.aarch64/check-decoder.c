/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Runs on AArch64. Executes instructions one at a time, on random registers and memory, and checks
 * that the decoder's operations foretell every change: to a value, or at least to a place.
 *
 * Usage: check-decoder exact FILE    raw instructions, each of which must be modelled in full
 *        check-decoder sound FILE    as above, but they may be decoded as clobbers
 *        check-decoder random COUNT  random words; those that the processor refuses are skipped
 */
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "finish/decode/decoder.h"

enum {
    SP = 31,
    LINK_REGISTER = 30,
    PAGE = 4096,
    ARENA_SIZE = 2 * PAGE,
    BRANCH_REACH = 1 << 27,
    FLAGS_SHIFT = 28,
    FLAG_V = 1,
    FLAG_C = 2,
    FLAG_Z = 4,
    FLAG_N = 8,
    TRIALS_FOR_LISTED = 24,
    TRIALS_FOR_RANDOM = 2,
};

static const uint32_t breakpoint = 0xd4200000;
static const uint64_t address_mask = (UINT64_C(1) << 48) - 1;

struct state {
    uint64_t registers[REGISTER_COUNT];
    uint64_t pc;
    unsigned flags;
};

struct forecast {
    struct state state;
    uint64_t unknown_registers;
    unsigned unknown_flags;
    bool is_exact;
    uint8_t memory[ARENA_SIZE];
};

static uint32_t *code;
static uint8_t *arena;
static uint8_t pristine[ARENA_SIZE];
static struct state before;
static struct state after;
static struct forecast forecast;
static sigjmp_buf finished;

static uint64_t random_word(void)
{
    return (uint64_t)random() << 42 ^ (uint64_t)random() << 21 ^ random();
}

static uint64_t random_register(void)
{
    switch (random() % 8) {
    case 0:
        return random_word();
    case 1:
        return -(random() % 3);
    case 2:
    case 3:
        return random() % 4;
    default:
        return (uintptr_t)arena + ARENA_SIZE / 2 + 16 * (random() % 8);
    }
}

/* SIGUSR1 starts the instruction. Whatever comes next, a breakpoint or a fault, ends it. */
static void on_signal(int number, siginfo_t *info, void *context)
{
    mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;

    (void)info;
    if (number == SIGUSR1) {
        memcpy(machine->regs, before.registers, sizeof machine->regs);
        machine->sp = before.registers[SP];
        machine->pc = before.pc;
        machine->pstate = (uint64_t)before.flags << FLAGS_SHIFT;
        return;
    }
    memcpy(after.registers, machine->regs, sizeof machine->regs);
    after.registers[SP] = machine->sp;
    after.pc = machine->pc;
    after.flags = machine->pstate >> FLAGS_SHIFT & 0xf;
    siglongjmp(finished, 1);
}

static bool execute(void)
{
    for (int i = 0; i <= SP; i++)
        before.registers[i] = random_register();
    before.flags = random() % 16;
    before.pc = (uintptr_t)code;
    memcpy(arena, pristine, ARENA_SIZE);
    if (!sigsetjmp(finished, 0))
        raise(SIGUSR1);
    return after.pc != before.pc;
}

static uint64_t extend(uint64_t value, unsigned size, bool is_signed)
{
    unsigned spare = 64 - 8 * size;

    return is_signed ? (uint64_t)((int64_t)(value << spare) >> spare) : value << spare >> spare;
}

static uint64_t address_of(struct operand memory)
{
    const uint64_t *registers = forecast.state.registers;

    return memory.constant + (memory.base == NO_REGISTER ? 0 : registers[memory.base]) +
           (memory.index == NO_REGISTER ? 0 : registers[memory.index] << memory.shift);
}

/* Clears *known if the value is not. */
static uint64_t value_of(struct operand operand, bool *known)
{
    uint64_t value = 0;

    if (operand.kind == OPERAND_CONSTANT)
        return operand.constant;
    if (operand.kind == OPERAND_REGISTER && !(forecast.unknown_registers >> operand.base & 1))
        return extend(forecast.state.registers[operand.base], operand.size, operand.is_signed)
               << operand.shift;
    if (operand.kind != OPERAND_MEMORY) {
        *known = false;
        return 0;
    }

    uint64_t address = address_of(operand) & address_mask;
    uint64_t offset = address - (uintptr_t)arena;

    memcpy(&value, offset < ARENA_SIZE ? forecast.memory + offset : (void *)address, operand.size);
    return extend(value, operand.size, operand.is_signed);
}

static void assign(struct operand place, uint64_t value, bool known)
{
    forecast.is_exact &= known;
    if (place.kind == OPERAND_REGISTER) {
        forecast.state.registers[place.base] = extend(value, place.size, false);
        forecast.unknown_registers &= ~(UINT64_C(1) << place.base);
        forecast.unknown_registers |= (uint64_t)!known << place.base;
        return;
    }

    /* Bytes that may have any value are given the one that they really took. */
    int64_t start = (int64_t)(address_of(place) - (uintptr_t)arena) << 8 >> 8;
    int64_t end =
        place.size == 0 || start + place.size > ARENA_SIZE ? ARENA_SIZE : start + place.size;

    for (int64_t i = start < 0 ? 0 : start; i < end; i++)
        forecast.memory[i] = known ? value >> 8 * (i - start) : arena[i];
}

static unsigned flags_of_comparison(uint64_t left, uint64_t right, unsigned size)
{
    int64_t difference = extend(left - right, size, true);
    bool is_less = (int64_t)extend(left, size, true) < (int64_t)extend(right, size, true);

    return (difference < 0 ? FLAG_N : 0) | (difference == 0 ? FLAG_Z : 0) |
           (extend(left, size, false) >= extend(right, size, false) ? FLAG_C : 0) |
           (is_less != (difference < 0) ? FLAG_V : 0);
}

static bool holds(enum condition condition, unsigned flags)
{
    bool equal = flags & FLAG_Z;
    bool below = !(flags & FLAG_C);
    bool less = !(flags & FLAG_N) != !(flags & FLAG_V);
    const bool outcomes[] = {
        [CONDITION_EQUAL] = equal,
        [CONDITION_NOT_EQUAL] = !equal,
        [CONDITION_BELOW] = below,
        [CONDITION_BELOW_OR_EQUAL] = below || equal,
        [CONDITION_ABOVE] = !below && !equal,
        [CONDITION_ABOVE_OR_EQUAL] = !below,
        [CONDITION_LESS] = less,
        [CONDITION_LESS_OR_EQUAL] = less || equal,
        [CONDITION_GREATER] = !less && !equal,
        [CONDITION_GREATER_OR_EQUAL] = !less,
    };

    return outcomes[condition];
}

static void carry_out(const struct operation *operation, enum condition condition)
{
    enum opcode opcode = operation->opcode;
    bool known = opcode != OP_CLOBBER && (opcode != OP_SELECT || condition != CONDITION_OTHER);
    uint64_t left = value_of(operation->left, &known);
    uint64_t right = opcode == OP_MOVE ? 0 : value_of(operation->right, &known);
    const uint64_t results[OP_TEST + 1] = {
        [OP_MOVE] = left,
        [OP_ADD] = left + right,
        [OP_SUBTRACT] = left - right,
        [OP_AND] = left & right,
        [OP_OR] = left | right,
        [OP_XOR] = left ^ right,
        [OP_SHIFT_LEFT] = left << right % 64,
        [OP_SHIFT_RIGHT] = left >> right % 64,
        [OP_SELECT] = holds(condition, forecast.state.flags) ? left : right,
    };

    if (opcode == OP_COMPARE) {
        forecast.state.flags = flags_of_comparison(left, right, operation->left.size);
    } else if (opcode == OP_TEST) {
        /* tst clears the carry, which is why no compiler puts an unsigned condition after it. */
        forecast.state.flags = flags_of_comparison(left & right, 0, operation->left.size) & ~FLAG_C;
    } else {
        assign(operation->destination, results[opcode], known);
        return;
    }
    forecast.unknown_flags = known ? 0 : 0xf;
    forecast.is_exact &= known;
}

static void foretell_control(const struct instruction *instruction)
{
    bool known = true;
    uint64_t next = before.pc + instruction->length;

    forecast.state.pc = next;
    if (instruction->control == CONTROL_RETURN) {
        forecast.state.pc = after.pc == next ? 0 : after.pc;
    } else if (instruction->control == CONTROL_BRANCH) {
        bool taken = instruction->condition == CONDITION_OTHER
                         ? after.pc != next
                         : holds(instruction->condition, forecast.state.flags);

        forecast.is_exact &= instruction->condition != CONDITION_OTHER;
        if (taken)
            forecast.state.pc = value_of(instruction->target, &known);
    } else if (instruction->control != CONTROL_NEXT) {
        forecast.state.pc = value_of(instruction->target, &known);
    }
    if (instruction->control == CONTROL_CALL)
        forecast.state.registers[LINK_REGISTER] = next;
    if (instruction->compares_privately)
        forecast.state.flags = before.flags;
}

/* What the decoder got wrong about the instruction that has just run, or NULL. */
static const char *fault_of(const struct instruction *instruction)
{
    forecast.state = before;
    forecast.unknown_registers = UINT64_C(1) << SCRATCH_REGISTER;
    forecast.unknown_flags = instruction->clobbers_flags ? 0xf : 0;
    forecast.is_exact = !instruction->clobbers_flags;
    memcpy(forecast.memory, pristine, ARENA_SIZE);
    for (int i = 0; i < instruction->operation_count; i++)
        carry_out(&instruction->operations[i], instruction->condition);
    foretell_control(instruction);

    for (int i = 0; i <= SP; i++) {
        if (!(forecast.unknown_registers >> i & 1) &&
            forecast.state.registers[i] != after.registers[i])
            return "a register";
    }
    if ((forecast.state.flags ^ after.flags) & ~forecast.unknown_flags)
        return "the flags";
    if (instruction->control == CONTROL_TRAP || (forecast.state.pc ^ after.pc) & address_mask)
        return "the next instruction";
    return memcmp(forecast.memory, arena, ARENA_SIZE) != 0 ? "memory" : NULL;
}

static int failures;

static void complain(uint32_t word, const char *complaint)
{
    printf("%08x: %s\n", word, complaint);
    failures++;
}

/* The architecture leaves open what comes of such a load. */
static bool loads_a_register_twice(const struct instruction *instruction)
{
    uint64_t loaded = 0;

    for (int i = 0; i < instruction->operation_count; i++) {
        const struct operation *operation = &instruction->operations[i];

        if (operation->destination.kind != OPERAND_REGISTER)
            continue;
        if (loaded >> operation->destination.base & 1)
            return true;
        if (operation->left.kind == OPERAND_MEMORY)
            loaded |= UINT64_C(1) << operation->destination.base;
    }
    return false;
}

static bool jumps_to_itself(const struct instruction *instruction)
{
    return instruction->target.kind == OPERAND_CONSTANT &&
           (uint64_t)instruction->target.constant == instruction->address;
}

/* Returns whether the instruction ran in any of the trials. */
static bool check(uint32_t word, int trials, bool must_be_exact)
{
    struct instruction instruction;
    bool has_run = false;

    if (!decode_aarch64((uint8_t *)&word, sizeof word, (uintptr_t)code, &instruction))
        return false;
    if (jumps_to_itself(&instruction) || loads_a_register_twice(&instruction))
        return false;
    *code = word;
    __builtin___clear_cache((char *)code, (char *)(code + 1));
    while (trials-- > 0) {
        if (!execute())
            continue;

        const char *fault = fault_of(&instruction);

        if (fault || (must_be_exact && !forecast.is_exact)) {
            complain(word, fault ? fault : "not modelled in full");
            return true;
        }
        has_run = true;
    }
    return has_run || instruction.control == CONTROL_TRAP;
}

static int check_listed(const char *path, bool must_be_exact)
{
    FILE *file = fopen(path, "rb");
    int count = 0;

    for (uint32_t word; file && fread(&word, sizeof word, 1, file) == 1; count++) {
        if (!check(word, TRIALS_FOR_LISTED, must_be_exact))
            complain(word, "not decoded, or it never ran");
    }
    return count;
}

static bool is_safe_to_try(uint32_t word)
{
    /* System calls and writes to system registers would upset this program. */
    bool is_system = (word & 0xfe000000) == 0xd4000000;
    /* qemu 7.2 aborts on some unallocated half-precision encodings. */
    bool is_half_precision = (word & 0x8f7e0c00) == 0x0e780800;
    /* No operand can name the bytes of a scatter store, which has a vector of addresses. */
    bool scatters = (word & 0xfe006000) == 0xe4002000 || (word & 0xfe00a000) == 0xe4008000;

    return !is_system && !is_half_precision && !scatters;
}

static int check_random(long attempts)
{
    int count = 0;

    while (attempts-- > 0) {
        uint32_t word = random_word();

        if (is_safe_to_try(word))
            count += check(word, TRIALS_FOR_RANDOM, false);
    }
    return count;
}

/* Code and data have nothing mapped around them, so stray branches and stores fault. */
static void set_up(void)
{
    static char signal_stack[1 << 17];
    static const int signals[] = {SIGUSR1, SIGTRAP, SIGSEGV, SIGBUS, SIGILL};
    const struct sigaction action = {.sa_sigaction = on_signal,
                                     .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
    uint8_t *space = mmap(NULL, 4L * BRANCH_REACH, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    code = (uint32_t *)(space + BRANCH_REACH + PAGE / 2);
    arena = space + 3L * BRANCH_REACH;
    mprotect(space + BRANCH_REACH, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC);
    mprotect(arena, ARENA_SIZE, PROT_READ | PROT_WRITE);
    for (int i = -PAGE / 8; i < PAGE / 8; i++)
        code[i] = breakpoint;
    for (int i = 0; i < ARENA_SIZE; i++)
        pristine[i] = random();
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
    for (size_t i = 0; i < sizeof signals / sizeof signals[0]; i++)
        sigaction(signals[i], &action, NULL);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    set_up();

    int count = strcmp(argv[1], "random") == 0
                    ? check_random(strtol(argv[2], NULL, 10))
                    : check_listed(argv[2], strcmp(argv[1], "exact") == 0);

    printf("%d checked, %d wrong\n", count, failures);
    return failures > 0;
}
