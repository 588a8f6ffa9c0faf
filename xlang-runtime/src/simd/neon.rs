//! NEON: 16-byte registers, with no masked moves.

// A register in `asm!` is named only in a comment.
#![allow(asm_sub_register)]

use core::arch::aarch64::*;

register! {
    /// A NEON register.
    Neon(uint64x2_t) in vreg, "neon" {
        bits and = vandq_u64;
        bits or = vorrq_u64;
        bits xor = veorq_u64;

        fn riffle(a: Self, b: Self) -> [Self; 2] {
            use core::mem::transmute as cast;
            match size_of::<T>() {
                1 => cast(vzipq_u8(cast(a), cast(b))),
                2 => cast(vzipq_u16(cast(a), cast(b))),
                4 => cast(vzipq_u32(cast(a), cast(b))),
                _ => cast([vzip1q_u64(a.0, b.0), vzip2q_u64(a.0, b.0)]),
            }
        }
    }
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
    cap(a, b) = vminnmq_f32(a, b);
    raise(a, b) = vmaxnmq_f32(a, b);
    eq(a, b) = vceqq_f32(a, b);
    lt(a, b) = vcltq_f32(a, b);
    le(a, b) = vcleq_f32(a, b);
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
    cap(a, b) = vminnmq_f64(a, b);
    raise(a, b) = vmaxnmq_f64(a, b);
    eq(a, b) = vceqq_f64(a, b);
    lt(a, b) = vcltq_f64(a, b);
    le(a, b) = vcleq_f64(a, b);
}

integers! {
    Neon, "neon";
    i8: wrapping_add = vaddq_s8, wrapping_sub = vsubq_s8, wrapping_mul = vmulq_s8, equal = vceqq_s8,
        saturating_add = vqaddq_s8, saturating_sub = vqsubq_s8, least = vminq_s8, most = vmaxq_s8;
    u8: wrapping_add = vaddq_u8, wrapping_sub = vsubq_u8, wrapping_mul = vmulq_u8, equal = vceqq_u8,
        saturating_add = vqaddq_u8, saturating_sub = vqsubq_u8, least = vminq_u8, most = vmaxq_u8;
    i16: wrapping_add = vaddq_s16, wrapping_sub = vsubq_s16, wrapping_mul = vmulq_s16, equal = vceqq_s16,
        saturating_add = vqaddq_s16, saturating_sub = vqsubq_s16, least = vminq_s16, most = vmaxq_s16;
    u16: wrapping_add = vaddq_u16, wrapping_sub = vsubq_u16, wrapping_mul = vmulq_u16, equal = vceqq_u16,
        saturating_add = vqaddq_u16, saturating_sub = vqsubq_u16, least = vminq_u16, most = vmaxq_u16;
    i32: wrapping_add = vaddq_s32, wrapping_sub = vsubq_s32, wrapping_mul = vmulq_s32, equal = vceqq_s32,
        saturating_add = vqaddq_s32, saturating_sub = vqsubq_s32, least = vminq_s32, most = vmaxq_s32;
    u32: wrapping_add = vaddq_u32, wrapping_sub = vsubq_u32, wrapping_mul = vmulq_u32, equal = vceqq_u32,
        saturating_add = vqaddq_u32, saturating_sub = vqsubq_u32, least = vminq_u32, most = vmaxq_u32;
    i64: wrapping_add = vaddq_s64, wrapping_sub = vsubq_s64, equal = vceqq_s64,
        saturating_add = vqaddq_s64, saturating_sub = vqsubq_s64;
    u64: wrapping_add = vaddq_u64, wrapping_sub = vsubq_u64, equal = vceqq_u64,
        saturating_add = vqaddq_u64, saturating_sub = vqsubq_u64;
}

conversions! {
    Neon, "neon";
    u8 => u16: |a| vmovl_u8(vget_low_u8(a));
    u16 => u32: |a| vmovl_u16(vget_low_u16(a));
    u32 => u64: |a| vmovl_u32(vget_low_u32(a));
    i8 => i16: |a| vmovl_s8(vget_low_s8(a));
    i16 => i32: |a| vmovl_s16(vget_low_s16(a));
    i32 => i64: |a| vmovl_s32(vget_low_s32(a));
    u16 => u8: |a| vuzp1q_u8(a, a);
    u32 => u16: |a| vuzp1q_u16(a, a);
    u64 => u32: |a| vuzp1q_u32(a, a);
    i32 => f32: |a| vcvtq_f32_s32(a);
    i32 => f64: |a| vcvtq_f64_s64(vmovl_s32(vget_low_s32(a)));
    f32 => i32: |a| vcvtq_s32_f32(a);
    f32 => f64: |a| vcvt_f64_f32(vget_low_f32(a));
    f64 => i32: |a| vcombine_s32(vmovn_s64(vcvtq_s64_f64(a)), vdup_n_s32(0));
    f64 => f32: |a| vcombine_f32(vcvt_f32_f64(a), vdup_n_f32(0.0));
}
