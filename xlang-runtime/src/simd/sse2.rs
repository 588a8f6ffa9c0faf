//! SSE2: 16-byte registers, with no masked moves and no fused multiply-add.

use super::Mask;
use core::arch::x86_64::*;

register! {
    /// An SSE2 register.
    Xmm(__m128i) in xmm_reg, "sse2" {
        #[inline(always)]
        unsafe fn top_bits(self) -> Mask {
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
    @masks
    eq(a, b) = _mm_movemask_ps(_mm_cmpeq_ps(a, b));
    lt(a, b) = _mm_movemask_ps(_mm_cmplt_ps(a, b));
    le(a, b) = _mm_movemask_ps(_mm_cmple_ps(a, b));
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
    @masks
    eq(a, b) = _mm_movemask_pd(_mm_cmpeq_pd(a, b));
    lt(a, b) = _mm_movemask_pd(_mm_cmplt_pd(a, b));
    le(a, b) = _mm_movemask_pd(_mm_cmple_pd(a, b));
}

#[inline(always)]
unsafe fn blend_pd(mask: __m128d, set: __m128d, clear: __m128d) -> __m128d {
    _mm_or_pd(_mm_and_pd(mask, set), _mm_andnot_pd(mask, clear))
}
