/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Steps through a line program, as section 6.2 of DWARF 5 has it, only to find its addresses. */
#include "binary/discarded-lines.h"

#include <pthread.h>
#include <sys/param.h>

#include "binary/debug-file.h"
#include "binary/dies.h"
#include "libsframe-coro/formats/bytes.h"

enum {
    HIGHEST_BIT_OF_BYTE = 0x80
};

struct line_program {
    struct bytes code;
    uint8_t first_special_opcode;
    const uint8_t *operand_counts; /* of the standard opcodes, from 1 */
};

struct line_section line_section_of(Elf *elf)
{
    const char *identification = elf_getident(elf, NULL);
    struct line_section lines = {
        .is_big_endian = identification && identification[EI_DATA] == ELFDATA2MSB,
        .code_start = UINT64_MAX,
    };
    GElf_Shdr header;
    Elf_Scn *section = elf_section_named(elf, ".debug_line", &header);

    lines.data =
        elf_getdata(section ? section : elf_section_named(elf, ".zdebug_line", &header), NULL);
    for (section = NULL; (section = elf_nextscn(elf, section));) {
        if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_EXECINSTR))
            lines.code_start = MIN(lines.code_start, header.sh_addr);
    }
    return lines;
}

/* If the header is damaged, the code is empty. */
static struct line_program read_header(struct bytes rest)
{
    uint32_t length = bytes_u32(&rest);
    bool is_64_bit = length == DWARF3_LENGTH_64_BIT;
    struct bytes unit = bytes_take(&rest, is_64_bit ? bytes_u64(&rest) : length);
    uint16_t version = bytes_u16(&unit);

    if (version >= 5)
        bytes_u16(&unit); /* the sizes of an address and of a segment selector */

    struct bytes header = bytes_take(&unit, is_64_bit ? bytes_u64(&unit) : bytes_u32(&unit));
    struct line_program program = {.code = unit};

    if (version >= 4)
        bytes_u8(&header); /* the operations in an instruction */
    bytes_u32(&header);    /* the least length of one, is_stmt, and the base and range of lines */
    program.first_special_opcode = bytes_u8(&header);
    program.operand_counts = bytes_skip(&header, program.first_special_opcode - 1);
    if (header.failed)
        bytes_fail(&program.code);
    return program;
}

/* The next extended opcode with its operands, or a failed cursor at the end. */
static struct bytes next_extended(struct line_program *program)
{
    struct bytes *code = &program->code;

    for (uint8_t opcode; (opcode = bytes_u8(code)) != 0;) {
        if (opcode >= program->first_special_opcode)
            continue;
        if (opcode == DW_LNS_fixed_advance_pc) {
            bytes_u16(code);
            continue;
        }
        /* The operands are LEB128 numbers, and only their last bytes lack the highest bit. */
        for (unsigned left = program->operand_counts[opcode - 1]; left > 0;)
            left -= !(bytes_u8(code) & HIGHEST_BIT_OF_BYTE);
    }
    return bytes_take(code, sfc_bytes_uleb128(code));
}

static void move_sequences(const struct line_section *section, struct line_program program)
{
    bool is_first_address = true;
    bool is_discarded = false;

    while (program.code.left > 0) {
        struct bytes operation = next_extended(&program);
        uint8_t opcode = bytes_u8(&operation);
        size_t size = operation.left;

        is_first_address |= opcode == DW_LNE_end_sequence;
        if (opcode != DW_LNE_set_address || (size != sizeof(uint32_t) && size != sizeof(uint64_t)))
            continue;

        uint8_t *highest_byte = (uint8_t *)operation.at + (section->is_big_endian ? 0 : size - 1);

        /* gold makes a later address an offset in the discarded section, which may look real. */
        if (is_first_address)
            is_discarded = bytes_unsigned(&operation, size) < section->code_start;
        is_first_address = false;
        if (is_discarded)
            *highest_byte |= HIGHEST_BIT_OF_BYTE;
    }
}

void move_discarded_lines(const struct line_section *section, Dwarf_Die *unit)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    uint64_t offset;

    if (!section->data || !section->data->d_buf || !die_number(unit, DW_AT_stmt_list, &offset))
        return;

    struct bytes all = bytes_over(section->data->d_buf, section->data->d_size, 0);

    all.swapped = section->is_big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    pthread_mutex_lock(&lock);
    move_sequences(section, read_header(bytes_from(all, offset)));
    pthread_mutex_unlock(&lock);
}
