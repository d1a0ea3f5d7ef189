# Functions whose CFI has every shape that the decoders know. Nothing here is run.

	.macro function name
	.globl \name
	.type \name, @function
\name:
	.cfi_startproc
	.endm

	.macro end name
	.cfi_endproc
	.size \name, . - \name
	.endm

	.text
function realigned		# as GCC does it, through a register that holds the arguments' address
	leaq 8(%rsp), %r10
	.cfi_def_cfa 10, 0
	andq $-64, %rsp
	pushq -8(%r10)
	pushq %rbp
	movq %rsp, %rbp
	.cfi_escape 0x10, 0x6, 0x2, 0x76, 0
	pushq %r10
	.cfi_escape 0xf, 0x3, 0x76, 0x78, 0x6
	call elsewhere@PLT
	movq -8(%rbp), %r10
	.cfi_def_cfa 10, 0
	leave
	.cfi_restore 6
	leaq -8(%r10), %rsp
	.cfi_def_cfa 7, 8
	ret
end realigned

function outermost
	.cfi_undefined 16
	hlt
end outermost

function trampoline
	.cfi_signal_frame
	nop
	.cfi_def_cfa_offset 16
	ret
end trampoline

function return_address_in_register
	popq %rdi
	.cfi_def_cfa_offset 0
	.cfi_register 16, 5
	syscall
	pushq %rdi
	.cfi_def_cfa_offset 8
	.cfi_restore 16
	ret
end return_address_in_register

function nested_states
	pushq %rbp
	.cfi_def_cfa_offset 16
	.cfi_offset 6, -16
	.cfi_remember_state
	pushq %rbx
	.cfi_def_cfa_offset 24
	.cfi_offset 3, -24
	.cfi_remember_state
	popq %rbx
	.cfi_def_cfa_offset 16
	.cfi_restore 3
	nop
	.cfi_restore_state
	nop
	.cfi_restore_state
	.cfi_remember_state
	popq %rbp
	.cfi_def_cfa_offset 8
	ret
	.cfi_restore_state
	ret
end nested_states

function large			# needs offsets and data words of two and of four bytes
	subq $1000, %rsp
	.cfi_def_cfa_offset 1008
	.skip 300, 0x90
	subq $100000, %rsp
	.cfi_def_cfa_offset 101008
	.skip 70000, 0x90
	addq $101000, %rsp
	.cfi_def_cfa_offset 8
	ret
end large

function saved_stack_pointer	# as OpenSSL does it
	nop
	.cfi_escape 0xf, 0x5, 0x77, 0x18, 0x6, 0x23, 0x8
	nop
	.cfi_escape 0x2e, 0x10
	nop
	.cfi_def_cfa 7, 8
	ret
end saved_stack_pointer

	.section .note.GNU-stack, "", @progbits
