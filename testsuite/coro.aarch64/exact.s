// Instructions whose every effect on general registers, flags and memory must be modelled.
start:
    mov x19, x0; mov w1, w2; mov x29, sp; mov sp, x29; mov x3, xzr; mvn x1, x2; neg w1, w2
    mov w0, #4; mov x0, #-1; mov w0, #-2; mov x0, #0x10000; mov x0, #0x5555555555555555
    movk x0, #0x1234, lsl #32; movk w0, #7
    adr x1, start; adr x1, .+3; adrp x2, .
    add x0, x19, #16; sub sp, sp, #1, lsl #12; add w1, w1, #1; subs w8, w8, #1; adds x1, x2, #4
    add x0, x1, x2; add x10, x10, x11, lsl #2; sub x0, x1, x2, lsr #3; sub sp, sp, x12
    add x1, x0, w1, sxtb #2; add x1, x0, w1, sxth #2; add x1, x0, w1, uxtw
    cmp w0, #6; cmp x0, x1; cmp w0, w1, uxth; cmn w0, #1; cmp xzr, x3; tst w0, #1; tst x0, x1
    and w0, w0, #0xffff; and sp, x9, #-32; ands w1, w0, #1; orr w1, w0, #1; eor x0, x1, x2
    bic x0, x1, x2; orn w0, w1, w2
    lsl x0, x1, #3; lsl w0, w1, #2; lsr x0, x1, #1; lsr w0, w1, #4; ubfx x0, x1, #1, #15
    ubfiz x0, x1, #2, #6; sbfiz x0, x1, #3, #32; uxtb w0, w1; uxth w0, w1; sxtb w0, w1; sxtw x0, w1
    csel x0, x1, x2, eq; csel w0, wzr, w2, hi; csel x0, x1, x0, lt; cset w0, ne; csetm x0, ls
    cinc x0, x1, ge; csneg w0, w1, w2, gt; csinv x0, x1, x2, le

    ldr x0, [x19, #32]; ldr w0, [sp, #12]; ldrh w0, [x0, #40]; ldrb w8, [x0, #57]; ldr x1, start
    ldrsb w0, [x1]; ldrsh x0, [x1, #2]; ldrsw x9, [x8, #4]; ldur x0, [x29, #-8]
    ldr x0, [x1], #8; ldr x30, [sp, #-16]!; ldr x0, [x1, x2, lsl #3]; ldrb w1, [x1, w0, uxtw]
    ldrh w1, [x1, w0, uxtw #1]; ldrsw x11, [x9, x8, lsl #2]; ldr x0, [x1, w2, sxtw #3]
    str x0, [sp, #24]; str xzr, [x19]; strh w1, [x19, #40]; strb wzr, [x0, #1]; stur x0, [x29, #-8]
    str x19, [sp, #-32]!; str w0, [x1], #4; str x0, [x1, x2]
    stp x29, x30, [sp, #-48]!; stp x19, x20, [sp, #16]; stp wzr, w1, [x0, #4]; stp x0, x1, [x2], #16
    ldp x29, x30, [sp], #48; ldp x0, x1, [x0]; ldp x1, x0, [x0, #8]; ldpsw x0, x1, [x2]
    ldar x0, [x1]; ldarb w0, [x1]; ldapr x0, [x1]; stlr x0, [x1]; ldaxr x0, [x1]; swpal x0, x0, [x1]
    ldapur x0, [x1, #-8]; stlur w0, [x1, #4]; prfm pldl1keep, [x0, #64]
    ldr q0, [x19]; ldp d8, d9, [sp], #16; ld1 {v19.16b}, [x0]; ld1d z19.d, p0/z, [x0]

    b .+8; b .-4096; bl .+400; br x1; blr x8; blr x30; ret; b.eq .+8; b.ne .-8; b.hi .+8; b.ls .+8
    b.lo .+8; b.hs .+8; b.lt .+8; b.le .+8; b.gt .+8; b.ge .+8
    cbz x0, .+16; cbnz w1, .-16; tbz w0, #0, .+8; tbnz x0, #63, .+8
    braa x1, x2; blraaz x3; retaa; retab
    nop; bti c; bti j; dmb ish; isb; brk #1000; udf #0

    fmov d19, x0; scvtf d19, x0; dup v19.2d, x0; mov v19.d[1], x0; fadd d19, d0, d1; movi v19.4s, #0
