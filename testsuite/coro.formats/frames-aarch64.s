// Functions that sign their return address, with each key. Nothing here is run.

	.macro signing name, sign, authenticate, key:vararg
	.globl \name
	.type \name, %function
\name:
	.cfi_startproc
	\key
	\sign
	.cfi_negate_ra_state
	stp x29, x30, [sp, -32]!
	.cfi_def_cfa_offset 32
	.cfi_offset 29, -32
	.cfi_offset 30, -24
	mov x29, sp
	.cfi_def_cfa_register 29
	bl elsewhere
	ldp x29, x30, [sp], 32
	.cfi_restore 30
	.cfi_restore 29
	.cfi_def_cfa 31, 0
	\authenticate
	.cfi_negate_ra_state
	ret
	.cfi_endproc
	.size \name, . - \name
	.endm

	.arch armv8.3-a
	.text
	signing with_key_a, paciasp, autiasp
	signing with_key_b, pacibsp, autibsp, .cfi_b_key_frame

	.section .note.GNU-stack, "", %progbits
