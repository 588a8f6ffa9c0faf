//! NEON: 16-byte registers, with no masked moves.

use core::arch::aarch64::*;

register! {
    /// A NEON register.
    Neon(uint64x2_t) in vreg, "neon" {}
}

floats! {
    Neon<f32> as float32x4_t, "neon", splat = vdupq_n_f32;
    add(a, b) = vaddq_f32(a, b);
    sub(a, b) = vsubq_f32(a, b);
    mul(a, b) = vmulq_f32(a, b);
    div(a, b) = vdivq_f32(a, b);
    mul_add(a, b, c) = vfmaq_f32(c, a, b);
    sqrt(a) = vsqrtq_f32(a);
    neg(a) = vnegq_f32(a);
    abs(a) = vabsq_f32(a);
    min(a, b) = vminnmq_f32(a, b);
    max(a, b) = vmaxnmq_f32(a, b);
    @masks
    eq(a, b) = bits_u32(vceqq_f32(a, b));
    lt(a, b) = bits_u32(vcltq_f32(a, b));
    le(a, b) = bits_u32(vcleq_f32(a, b));
}

#[inline(always)]
unsafe fn bits_u32(lanes: uint32x4_t) -> u32 {
    vaddvq_u32(vandq_u32(lanes, vld1q_u32([1, 2, 4, 8].as_ptr())))
}

floats! {
    Neon<f64> as float64x2_t, "neon", splat = vdupq_n_f64;
    add(a, b) = vaddq_f64(a, b);
    sub(a, b) = vsubq_f64(a, b);
    mul(a, b) = vmulq_f64(a, b);
    div(a, b) = vdivq_f64(a, b);
    mul_add(a, b, c) = vfmaq_f64(c, a, b);
    sqrt(a) = vsqrtq_f64(a);
    neg(a) = vnegq_f64(a);
    abs(a) = vabsq_f64(a);
    min(a, b) = vminnmq_f64(a, b);
    max(a, b) = vmaxnmq_f64(a, b);
    @masks
    eq(a, b) = bits_u64(vceqq_f64(a, b));
    lt(a, b) = bits_u64(vcltq_f64(a, b));
    le(a, b) = bits_u64(vcleq_f64(a, b));
}

#[inline(always)]
unsafe fn bits_u64(lanes: uint64x2_t) -> u64 {
    vaddvq_u64(vandq_u64(lanes, vld1q_u64([1, 2].as_ptr())))
}
