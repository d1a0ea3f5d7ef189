/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * AArch64 loads and stores. Those of general registers are modelled. A vector store, an atomic or
 * a block copy clobbers every register and byte that a member of its class may write.
 */
#include "finish/decode/aarch64.h"

enum {
    TO_THE_TOP = 0, /* as the size of a clobber */
    PAIR_SIZE = 2 * AARCH64_WORD,
};

/* The two bits by which single registers and pairs alike say how the base changes. */
enum indexing {
    INDEXING_NONE = 0,
    INDEXING_AFTER = 1,
    INDEXING_BEFORE = 3,
};

/* The opc field of a transfer of one general register. */
enum transfer {
    TRANSFER_STORE,
    TRANSFER_LOAD,
    TRANSFER_LOAD_SIGNED_64,
    TRANSFER_LOAD_SIGNED_32,
};

static bool is_vector(uint32_t word)
{
    return bit(word, 26);
}

static bool is_load(uint32_t word)
{
    return bit(word, 22);
}

static uint16_t size_field(uint32_t word)
{
    return 1 << bits(word, 31, 30);
}

static uint16_t single_size(uint32_t word)
{
    return is_vector(word) && bit(word, 23) ? PAIR_SIZE : size_field(word);
}

static struct operand at_base(uint32_t word, int64_t offset, uint16_t size)
{
    return memory_operand(field_rn(word), offset, size);
}

static struct operand base_of(uint32_t word)
{
    return register_operand(field_rn(word), AARCH64_WORD);
}

static void write_back(uint32_t word, struct instruction *instruction, enum indexing indexing,
                       int64_t offset)
{
    if (indexing == INDEXING_AFTER || indexing == INDEXING_BEFORE)
        operate(instruction, OP_ADD, base_of(word), base_of(word), constant_operand(offset));
}

static void transfer_general(struct instruction *instruction, enum transfer transfer,
                             uint8_t number, struct operand memory)
{
    uint16_t size = transfer == TRANSFER_LOAD_SIGNED_32 ? AARCH64_WORD / 2 : AARCH64_WORD;

    memory.is_signed = transfer >= TRANSFER_LOAD_SIGNED_64;
    if (transfer == TRANSFER_STORE)
        move(instruction, memory, read_or_zero(number, memory.size));
    else if (!memory.is_signed || memory.size < AARCH64_WORD) /* else it is a prefetch */
        move(instruction, write_or_discard(number, size), memory);
}

static void transfer_single(uint32_t word, struct instruction *instruction, struct operand memory)
{
    if (!is_vector(word))
        transfer_general(instruction, bits(word, 23, 22), field_rd(word), memory);
    else if (!is_load(word))
        clobber(instruction, memory);
}

static void single_scaled(uint32_t word, struct instruction *instruction)
{
    uint16_t size = single_size(word);

    transfer_single(word, instruction, at_base(word, bits(word, 21, 10) * size, size));
}

static void single_unscaled(uint32_t word, struct instruction *instruction)
{
    enum indexing indexing = bits(word, 11, 10);
    int64_t offset = signed_bits(word, 20, 12);

    transfer_single(word, instruction,
                    at_base(word, indexing == INDEXING_AFTER ? 0 : offset, single_size(word)));
    write_back(word, instruction, indexing, offset);
}

static void single_indexed(uint32_t word, struct instruction *instruction)
{
    struct operand memory = at_base(word, 0, single_size(word));
    bool index_is_wide = bit(word, 13);

    memory.shift = bit(word, 12) ? __builtin_ctz(memory.size) : 0;
    if (field_rm(word) == AARCH64_SP) {
        memory.index = NO_REGISTER;
    } else if (index_is_wide) {
        memory.index = field_rm(word);
    } else {
        struct operand narrow = register_operand(field_rm(word), AARCH64_WORD / 2);

        narrow.is_signed = bit(word, 15);
        move(instruction, register_operand(SCRATCH_REGISTER, AARCH64_WORD), narrow);
        memory.index = SCRATCH_REGISTER;
    }
    transfer_single(word, instruction, memory);
}

static void literal(uint32_t word, struct instruction *instruction)
{
    uint64_t address = instruction->address + signed_bits(word, 23, 5) * 4;
    uint16_t size = bit(word, 30) ? AARCH64_WORD : AARCH64_WORD / 2;

    if (!is_vector(word))
        transfer_general(instruction, bit(word, 31) ? TRANSFER_LOAD_SIGNED_64 : TRANSFER_LOAD,
                         field_rd(word), memory_operand(NO_REGISTER, address, size));
}

static void transfer_general_pair(uint32_t word, struct instruction *instruction, int64_t offset,
                                  uint16_t size)
{
    const uint8_t numbers[] = {field_rd(word), field_rt2(word)};
    /* A load into the base register has to come last. */
    unsigned first = is_load(word) && numbers[0] == field_rn(word);
    enum transfer transfer = TRANSFER_STORE;

    if (is_load(word))
        transfer = bit(word, 30) ? TRANSFER_LOAD_SIGNED_64 : TRANSFER_LOAD;
    for (unsigned i = 0; i < 2; i++) {
        unsigned half = i ^ first;

        transfer_general(instruction, transfer, numbers[half],
                         at_base(word, offset + half * size, size));
    }
}

static void pair(uint32_t word, struct instruction *instruction)
{
    enum indexing indexing = bits(word, 24, 23);
    uint16_t size = is_vector(word) ? 4 * size_field(word) : data_size(word);
    int64_t step = signed_bits(word, 21, 15) * size;
    int64_t offset = indexing == INDEXING_AFTER ? 0 : step;

    if (!is_vector(word))
        transfer_general_pair(word, instruction, offset, size);
    else if (!is_load(word))
        clobber(instruction, at_base(word, offset, 2 * size));
    write_back(word, instruction, indexing, step);
}

static void load_acquire(uint32_t word, struct instruction *instruction)
{
    transfer_general(instruction, TRANSFER_LOAD, field_rd(word),
                     at_base(word, 0, size_field(word)));
}

static void store_release(uint32_t word, struct instruction *instruction)
{
    transfer_general(instruction, TRANSFER_STORE, field_rd(word),
                     at_base(word, 0, size_field(word)));
}

static void exclusive(uint32_t word, struct instruction *instruction)
{
    bool is_pair = bit(word, 21);

    if (!is_load(word)) {
        clobber(instruction, at_base(word, 0, size_field(word) << is_pair));
        clobber_register(instruction, field_rm(word));
    } else if (is_pair) {
        clobber_register(instruction, field_rd(word));
        clobber_register(instruction, field_rt2(word));
    } else {
        load_acquire(word, instruction);
    }
}

static void compare_and_swap(uint32_t word, struct instruction *instruction)
{
    bool is_pair = !bit(word, 23);

    clobber(instruction, at_base(word, 0, is_pair ? PAIR_SIZE : size_field(word)));
    clobber_register(instruction, field_rm(word));
    if (is_pair)
        clobber_register(instruction, field_rm(word) | 1);
}

static void swap(uint32_t word, struct instruction *instruction)
{
    struct operand memory = at_base(word, 0, size_field(word));
    struct operand scratch = register_operand(SCRATCH_REGISTER, AARCH64_WORD);

    move(instruction, scratch, memory);
    move(instruction, memory, read_or_zero(field_rm(word), memory.size));
    move(instruction, write_or_discard(field_rd(word), AARCH64_WORD), scratch);
}

static void atomic_update(uint32_t word, struct instruction *instruction)
{
    clobber(instruction, at_base(word, 0, size_field(word)));
    clobber_register(instruction, field_rd(word));
}

static void authenticated_load(uint32_t word, struct instruction *instruction)
{
    bool writes_back = bit(word, 11);

    clobber_register(instruction, field_rd(word));
    if (writes_back)
        clobber(instruction, base_of(word));
}

static void vector_structures(uint32_t word, struct instruction *instruction)
{
    enum {
        FOUR_VECTORS = 64
    };
    bool writes_back = bit(word, 23);

    if (!is_load(word))
        clobber(instruction, at_base(word, 0, FOUR_VECTORS));
    if (writes_back)
        clobber(instruction, base_of(word));
}

static void clobber_three_registers(uint32_t word, struct instruction *instruction)
{
    clobber_register(instruction, field_rd(word));
    clobber_register(instruction, field_rm(word));
    clobber(instruction, base_of(word));
}

static void copy_or_set(uint32_t word, struct instruction *instruction)
{
    instruction->clobbers_flags = true;
    clobber(instruction, memory_operand(field_rd(word), 0, TO_THE_TOP));
    clobber_three_registers(word, instruction);
}

/* Tag stores, 128-bit atomics and ordered pairs: none reaches further below its base than this. */
static void other_access(uint32_t word, struct instruction *instruction)
{
    enum {
        LOWEST_OFFSET = -4096
    };

    clobber(instruction, at_base(word, LOWEST_OFFSET, TO_THE_TOP));
    clobber_three_registers(word, instruction);
}

static void scalable_store(uint32_t word, struct instruction *instruction)
{
    enum {
        LOWEST_OFFSET = -256 * 256 /* so many vectors of the greatest length */
    };

    clobber(instruction, at_base(word, LOWEST_OFFSET, TO_THE_TOP));
}

static void scalable_load(uint32_t word, struct instruction *instruction)
{
    (void)word;
    (void)instruction;
}

const struct encoding aarch64_memory_encodings[] = {
    {0x3b000000, 0x39000000, single_scaled},
    {0x3b200000, 0x38000000, single_unscaled},
    {0x3b200c00, 0x38200800, single_indexed},
    {0x3f200c00, 0x19000000, single_unscaled}, /* ldapur, stlur */
    {0x3b000000, 0x18000000, literal},
    {0xfe400000, 0x68000000, other_access}, /* stgp */
    {0x3a000000, 0x28000000, pair},

    {0x3fe00000, 0x08c00000, load_acquire},
    {0x3fe00000, 0x08800000, store_release},
    {0x3fa00000, 0x08a00000, compare_and_swap},
    {0xbfa00000, 0x08200000, compare_and_swap}, /* casp */
    {0x3f800000, 0x08000000, exclusive},
    {0x3ffffc00, 0x38bfc000, load_acquire}, /* ldapr */
    {0x3f20fc00, 0x38208000, swap},
    {0x3f208c00, 0x38200000, atomic_update},
    {0xff200400, 0xf8200400, authenticated_load},

    {0xbe000000, 0x0c000000, vector_structures},
    {0x3b200c00, 0x19000400, copy_or_set},
    {0x3b000000, 0x19000000, other_access},
    {0xfe000000, 0xe4000000, scalable_store},
    {0x9e000000, 0x84000000, scalable_load},
    {0},
};
