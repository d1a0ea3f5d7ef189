/* SPDX-License-Identifier: MIT */
/*
 * The coroutine directives. In a .S file this defines .cfi_coroutine_*, for any assembler. In C and
 * C++ it defines statements that do the same, add no instruction, and need nothing from the
 * assembler. Their arguments are constant expressions. See directives.md in the manual.
 */
#ifndef SFRAME_CORO_ANNOTATE_H
#define SFRAME_CORO_ANNOTATE_H

#ifdef __ASSEMBLER__

/* clang-format off */
#if defined __x86_64__
.set .Lsframe_coro_machine, 62
#elif defined __aarch64__
.set .Lsframe_coro_machine, 183
#endif
#include "sframe-coro-directives.inc"
/* clang-format on */

#else

/* The enclosing function is an anchor, wherever it is inlined. */
#define SFRAME_CORO_ANCHOR() SFRAME_CORO_RECORD_(6, 0, __LINE__, 0)

/* The enclosing function, which must not be inlined, resumes its first argument: a frame. */
#define SFRAME_CORO_FRAME() SFRAME_CORO_RECORD_(1, 0, 0, 0)

/* From here on the frame is in the register with this DWARF number, or stored at an offset. */
#define SFRAME_CORO_FRAME_IN(dwarf_register) SFRAME_CORO_RECORD_(2, dwarf_register, 0, 0)
#define SFRAME_CORO_FRAME_AT(dwarf_register, offset)                                               \
    SFRAME_CORO_RECORD_(3, dwarf_register, offset, 0)

/* The awaiter's frame is the pointer at `offset` in this frame, plus `adjustment`. */
#define SFRAME_CORO_LINK(offset, adjustment) SFRAME_CORO_RECORD_(7, offset, adjustment, 0)

/* After SFRAME_CORO_LINK: that gave only an object, and the way goes on from `offset` in it. */
#define SFRAME_CORO_LINK_THROUGH(offset, adjustment) SFRAME_CORO_RECORD_(8, offset, adjustment, 0)

/* Nothing ever awaits this coroutine. */
#define SFRAME_CORO_NO_LINK() SFRAME_CORO_RECORD_(9, 0, 0, 0)

/* The suspend index is the `size` bytes at `offset` in the frame. */
#define SFRAME_CORO_INDEX(offset, size) SFRAME_CORO_RECORD_(10, size, offset, 0)

/* With this index, the coroutine is shown as waiting at the instruction before here. */
#define SFRAME_CORO_RESUME_POINT(index) SFRAME_CORO_RECORD_(11, 0, index, 1)

/* At the next call the coroutine has suspended or finished, and only passes control on. */
#define SFRAME_CORO_HAND_OVER() SFRAME_CORO_RECORD_(12, 0, 0, 0)

/* The rest is private. It makes the records that sframe-coro-directives.inc makes. */
#if defined __ELF__ && defined __LP64__ && (defined __x86_64__ || defined __aarch64__)

/* GCC takes each line of an asm for an instruction when it decides what to inline. */
#if defined __clang__ || __GNUC__ < 9
#define SFRAME_CORO_ASM_ __asm__ __volatile__
#else
#define SFRAME_CORO_ASM_ __asm__ __volatile__ __inline__
#endif

#define SFRAME_CORO_RECORD_(kind, operand, value, back)                                            \
    SFRAME_CORO_ASM_(".Lsframe_coro_at%=:\n"                                                       \
                     ".pushsection .sframe_coro_records, \"ao?\", @progbits, .Lsframe_coro_at%=\n" \
                     ".balign 4\n"                                                                 \
                     ".Lsframe_coro_data%=:\n"                                                     \
                     ".long .Lsframe_coro_at%= - .\n"                                              \
                     ".byte 1, " #kind ", 0, 0\n"                                                  \
                     ".long %c0, %c1\n"                                                            \
                     ".popsection\n"                                                               \
                     ".reloc .Lsframe_coro_at%= - " #back                                          \
                     ", BFD_RELOC_NONE, .Lsframe_coro_data%=" : : "n"(operand),                    \
                     "n"(value))

#else
#define SFRAME_CORO_RECORD_(kind, operand, value, back) ((void)0)
#endif

#endif
#endif
