/*
 * An s390x object with a .sframe of version VERSION, spelt out from the specification because no
 * packaged assembler writes one. binutils' readelf is the judge of what it means.
 */
	.text
	.globl stacked, leaf
	.type stacked, @function
stacked:
	.skip 32
	.size stacked, 32
	.type leaf, @function
leaf:
	.skip 16
	.size leaf, 16

	/* A row: its offset, whether the CFA is from SP, the words' size code, and the words. */
	.macro row offset, from_sp, size_code, count, words:vararg
	.byte \offset, \from_sp | \count << 1 | \size_code << 5
	.if \size_code == 0
	.byte \words
	.else
	.short \words
	.endif
	.endm

	.macro entry function, size, rows, count
#if VERSION == 2
	.long \function - ., \size, \rows - .Lrows, \count
	.byte 0, 0, 0, 0
#else
	.quad \function - .
	.long \size, \rows - .Lrows
#endif
	.endm

	.macro attributes count, type
#if VERSION == 3
	.short \count
	.byte 0, \type, 0
#endif
	.endm

	.section .sframe, "a", @progbits
	.short 0xdee2
	.byte VERSION, 4		/* starts count from their own field */
	.byte 4, 0, 0, 0		/* s390x; no fixed offset; no auxiliary header */
	.long 2, 8, .Lend - .Lrows, 0, .Lrows - .Lindex
.Lindex:
	entry stacked, 32, .Lstacked, 5
	entry leaf, 16, .Lleaf, 3
.Lrows:
.Lstacked:
	attributes 5, 0
	row 0, 1, 0, 1, 0
	row 2, 1, 0, 3, 0, 0, -72	/* FP is saved, and RA is not */
	row 6, 1, 0, 3, 0, -48, -72
	row 12, 1, 1, 3, 520, -48, -72
	row 16, 0, 1, 3, 520, -48, -72
.Lleaf:
	attributes 3, 1
#if VERSION == 2
	row 0, 1, 0, 1, 0
	row 4, 1, 0, 2, 0, 16 << 1 | 1
	row 8, 1, 0, 3, 20, 16 << 1 | 1, 17 << 1 | 1
#else
	row 0, 1, 0, 2, 15 << 3 | 1, 0
	row 4, 1, 1, 4, 15 << 3 | 1, 0, 16 << 3 | 1, 0
	row 8, 1, 1, 5, 15 << 3 | 1, 20, 0, 17 << 3 | 1, 0
#endif
.Lend:
