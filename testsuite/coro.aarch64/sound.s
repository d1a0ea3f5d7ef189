// Instructions that are not modelled, for which every place that they write must be named.
    mul x19, x1, x2; madd w0, w1, w2, w3; udiv x0, x1, x2; asr x0, x1, #3; ror w0, w1, #3
    lsl x0, x1, x2; bfi x0, x1, #4, #4; clz x0, x1; rev w0, w1; adcs x0, x1, x2; adds x0, x1, x2
    ccmp x0, #0, #4, ne; ccmn w0, w1, #0, eq; csel x0, x1, x2, mi; b.vs .+8; crc32x w0, w1, x2
    mrs x19, tpidr_el0; mrs x0, nzcv; msr nzcv, xzr; cfinv; dc zva, x0
    paciasp; autiasp; pacibsp; xpaclri; pacia1716; pacia x19, x1; xpaci x0; pacga x0, x1, x2

    fmov x19, d0; fcvtzs w19, d0; fcvtzu x19, s0, #4; fjcvtzs w19, d0; umov x19, v0.d[1]
    smov w19, v0.b[3]; fcmp d0, d1; fccmpe s0, s1, #0, eq
    str q0, [x19]; stur d0, [x29, #-8]; stp q0, q1, [sp, #-64]!; str s0, [x0, x1, lsl #2]
    st1 {v0.16b-v3.16b}, [x0], #64; st2 {v0.s, v1.s}[1], [x0], x1; ld1r {v0.2d}, [x0], #8

    stlxr w19, x0, [x1]; ldxp x0, x19, [x1]; stxp w2, x0, x1, [x3]
    casal x19, x0, [x1]; casb w19, w0, [x1]; casp x20, x21, x0, x1, [x2]
    ldaddal x0, x19, [x1]; stadd w0, [x1]; ldseth w0, w19, [x1]

    ptrue p0.b; whilelo p0.d, x0, x1; cntd x19; incb x19; addvl sp, sp, #-1; rdvl x19, #1
    cntp x19, p0, p1.b; lastb x19, p0, z0.d; add z19.d, z0.d, z1.d
    str z0, [x0, #-2, mul vl]; str p0, [sp, #1, mul vl]; st1d z0.d, p0, [x0, x1, lsl #3]
