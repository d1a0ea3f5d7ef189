/* SPDX-License-Identifier: MIT */
/* Adds awaiters to a trace that libunwind takes. Link with -lunwind. */
#define UNW_LOCAL_ONLY
#include <inttypes.h>
#include <libunwind.h>
#include <sframe-coro.h>
#include <stdio.h>

/* libunwind numbers the general registers as DWARF does. */
static struct sframe_coro_registers registers_of(unw_cursor_t *native)
{
    struct sframe_coro_registers registers = {.size = sizeof registers};
    unw_word_t value;

    unw_get_reg(native, UNW_REG_IP, &value);
    registers.pc = value;
    if (unw_is_signal_frame(native) > 0)
        registers.marks = SFRAME_CORO_MARK_EXACT_PC;
    for (int number = 0; number < 32; number++) {
        if (unw_get_reg(native, number, &value) == 0) {
            registers.value[number] = value;
            registers.known |= 1U << number;
        }
    }
    return registers;
}

void print_trace(void)
{
    unw_context_t context;
    unw_cursor_t native;
    struct sframe_coro_cursor cursor;
    struct sframe_coro_frame frame = {.size = sizeof frame};

    unw_getcontext(&context);
    unw_init_local(&native, &context);
    sframe_coro_start_splice(&cursor, NULL);
    while (unw_step(&native) > 0) {
        struct sframe_coro_registers registers = registers_of(&native);

        sframe_coro_splice(&cursor, &registers);
        while (sframe_coro_next(&cursor, &frame))
            printf("%#" PRIx64 " %s\n", frame.pc, sframe_coro_kind_name(frame.kind));
    }
}
