/* SPDX-License-Identifier: MIT */
/* The registers that a splice needs from another unwinder, by their DWARF numbers. */
#ifndef HOOKS_TRACERS_REGISTERS_H
#define HOOKS_TRACERS_REGISTERS_H

#ifdef __x86_64__
#define SP_REGISTER 7
#define CALLEE_SAVED_REGISTERS (1U << 3 | 1U << 6 | 0xfU << 12) /* rbx, rbp, r12 to r15 */
#else
#define SP_REGISTER 31
#define CALLEE_SAVED_REGISTERS (0x7ffU << 19) /* x19 to x29 */
#endif

#endif
