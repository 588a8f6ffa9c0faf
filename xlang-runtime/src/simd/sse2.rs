//! SSE2: 16-byte registers, with no masked moves and no fused multiply-add.

use super::Mask;
use core::arch::x86_64::*;
use core::marker::PhantomData;

register! {
    /// An SSE2 register.
    Xmm(__m128i) in xmm_reg, "sse2" {
        bits and = _mm_and_si128;
        bits or = _mm_or_si128;
        bits xor = _mm_xor_si128;

        fn riffle(a: Self, b: Self) -> [Self; 2] {
            let (low, high) = match size_of::<T>() {
                1 => (_mm_unpacklo_epi8(a.0, b.0), _mm_unpackhi_epi8(a.0, b.0)),
                2 => (_mm_unpacklo_epi16(a.0, b.0), _mm_unpackhi_epi16(a.0, b.0)),
                4 => (_mm_unpacklo_epi32(a.0, b.0), _mm_unpackhi_epi32(a.0, b.0)),
                _ => (_mm_unpacklo_epi64(a.0, b.0), _mm_unpackhi_epi64(a.0, b.0)),
            };
            [Self(low, PhantomData), Self(high, PhantomData)]
        }

        fn top_bits(self) -> Mask {
            let bits = match size_of::<T>() {
                1 => _mm_movemask_epi8(self.0),
                2 => _mm_movemask_epi8(_mm_packs_epi16(self.0, _mm_setzero_si128())),
                4 => _mm_movemask_ps(_mm_castsi128_ps(self.0)),
                _ => _mm_movemask_pd(_mm_castsi128_pd(self.0)),
            };
            bits as Mask
        }
    }
}

floats! {
    Xmm<f32> as __m128, "sse2", splat = _mm_set1_ps;
    add(a, b) = _mm_add_ps(a, b);
    sub(a, b) = _mm_sub_ps(a, b);
    mul(a, b) = _mm_mul_ps(a, b);
    div(a, b) = _mm_div_ps(a, b);
    sqrt(a) = _mm_sqrt_ps(a);
    neg(a) = _mm_xor_ps(a, _mm_set1_ps(-0.0));
    abs(a) = _mm_andnot_ps(_mm_set1_ps(-0.0), a);
    min(a, b) = blend_ps(_mm_cmpunord_ps(a, a), b, _mm_min_ps(b, a));
    max(a, b) = blend_ps(_mm_cmpunord_ps(a, a), b, _mm_max_ps(b, a));
    cap(a, b) = _mm_min_ps(a, b);
    raise(a, b) = _mm_max_ps(a, b);
    eq(a, b) = _mm_cmpeq_ps(a, b);
    lt(a, b) = _mm_cmplt_ps(a, b);
    le(a, b) = _mm_cmple_ps(a, b);
}

#[inline(always)]
unsafe fn blend_ps(mask: __m128, set: __m128, clear: __m128) -> __m128 {
    _mm_or_ps(_mm_and_ps(mask, set), _mm_andnot_ps(mask, clear))
}

floats! {
    Xmm<f64> as __m128d, "sse2", splat = _mm_set1_pd;
    add(a, b) = _mm_add_pd(a, b);
    sub(a, b) = _mm_sub_pd(a, b);
    mul(a, b) = _mm_mul_pd(a, b);
    div(a, b) = _mm_div_pd(a, b);
    sqrt(a) = _mm_sqrt_pd(a);
    neg(a) = _mm_xor_pd(a, _mm_set1_pd(-0.0));
    abs(a) = _mm_andnot_pd(_mm_set1_pd(-0.0), a);
    min(a, b) = blend_pd(_mm_cmpunord_pd(a, a), b, _mm_min_pd(b, a));
    max(a, b) = blend_pd(_mm_cmpunord_pd(a, a), b, _mm_max_pd(b, a));
    cap(a, b) = _mm_min_pd(a, b);
    raise(a, b) = _mm_max_pd(a, b);
    eq(a, b) = _mm_cmpeq_pd(a, b);
    lt(a, b) = _mm_cmplt_pd(a, b);
    le(a, b) = _mm_cmple_pd(a, b);
}

#[inline(always)]
unsafe fn blend_pd(mask: __m128d, set: __m128d, clear: __m128d) -> __m128d {
    _mm_or_pd(_mm_and_pd(mask, set), _mm_andnot_pd(mask, clear))
}

integers! {
    Xmm, "sse2";
    i8: wrapping_add = _mm_add_epi8, wrapping_sub = _mm_sub_epi8, saturating_add = _mm_adds_epi8,
        saturating_sub = _mm_subs_epi8, equal = _mm_cmpeq_epi8;
    u8: wrapping_add = _mm_add_epi8, wrapping_sub = _mm_sub_epi8, saturating_add = _mm_adds_epu8,
        saturating_sub = _mm_subs_epu8, least = _mm_min_epu8, most = _mm_max_epu8,
        equal = _mm_cmpeq_epi8;
    i16: wrapping_add = _mm_add_epi16, wrapping_sub = _mm_sub_epi16, wrapping_mul = _mm_mullo_epi16,
        saturating_add = _mm_adds_epi16, saturating_sub = _mm_subs_epi16, least = _mm_min_epi16,
        most = _mm_max_epi16, equal = _mm_cmpeq_epi16;
    u16: wrapping_add = _mm_add_epi16, wrapping_sub = _mm_sub_epi16, wrapping_mul = _mm_mullo_epi16,
        saturating_add = _mm_adds_epu16, saturating_sub = _mm_subs_epu16, equal = _mm_cmpeq_epi16;
    i32: wrapping_add = _mm_add_epi32, wrapping_sub = _mm_sub_epi32, equal = _mm_cmpeq_epi32;
    u32: wrapping_add = _mm_add_epi32, wrapping_sub = _mm_sub_epi32, equal = _mm_cmpeq_epi32;
    i64: wrapping_add = _mm_add_epi64, wrapping_sub = _mm_sub_epi64;
    u64: wrapping_add = _mm_add_epi64, wrapping_sub = _mm_sub_epi64;
}

conversions! {
    Xmm, "sse2";
    u8 => u16: |a| _mm_unpacklo_epi8(a, _mm_setzero_si128());
    u16 => u32: |a| _mm_unpacklo_epi16(a, _mm_setzero_si128());
    u32 => u64: |a| _mm_unpacklo_epi32(a, _mm_setzero_si128());
    i8 => i16: |a| _mm_srai_epi16::<8>(_mm_unpacklo_epi8(a, a));
    i16 => i32: |a| _mm_srai_epi32::<16>(_mm_unpacklo_epi16(a, a));
    i32 => i64: |a| _mm_unpacklo_epi32(a, _mm_srai_epi32::<31>(a));
    u16 => u8: |a| _mm_packus_epi16(_mm_and_si128(a, _mm_set1_epi16(0xff)), a);
    u32 => u16: |a| _mm_packs_epi32(_mm_srai_epi32::<16>(_mm_slli_epi32::<16>(a)), a);
    u64 => u32: |a| _mm_shuffle_epi32::<0b1000>(a);
    i32 => f32: |a| _mm_cvtepi32_ps(a);
    i32 => f64: |a| _mm_cvtepi32_pd(a);
    f32 => i32: |a| _mm_cvttps_epi32(a);
    f32 => f64: |a| _mm_cvtps_pd(a);
    f64 => i32: |a| _mm_cvttpd_epi32(a);
    f64 => f32: |a| _mm_cvtpd_ps(a);
}
