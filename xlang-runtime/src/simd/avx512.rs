//! AVX-512: 64-byte registers, with masks for every size of lane.

use super::Mask;
use core::arch::x86_64::*;
use core::marker::PhantomData;

register! {
    /// An AVX-512 register.
    Zmm(__m512i) in zmm_reg, "avx512f" {
        #[inline]
        #[target_feature(enable = "avx512f,avx512dq,avx512bw")]
        unsafe fn top_bits(self) -> Mask {
            match size_of::<T>() {
                1 => _mm512_movepi8_mask(self.0),
                2 => _mm512_movepi16_mask(self.0).into(),
                4 => _mm512_movepi32_mask(self.0).into(),
                _ => _mm512_movepi64_mask(self.0).into(),
            }
        }

        #[inline]
        #[target_feature(enable = "avx512f,avx512bw")]
        unsafe fn select(mask: Mask, set: Self, clear: Self) -> Self {
            let bits = match size_of::<T>() {
                1 => _mm512_mask_blend_epi8(mask, clear.0, set.0),
                2 => _mm512_mask_blend_epi16(mask as _, clear.0, set.0),
                4 => _mm512_mask_blend_epi32(mask as _, clear.0, set.0),
                _ => _mm512_mask_blend_epi64(mask as _, clear.0, set.0),
            };
            Self(bits, PhantomData)
        }

        #[inline]
        #[target_feature(enable = "avx512f,avx512bw")]
        unsafe fn load_masked(from: *mut T, mask: Mask) -> Self {
            let bits = match size_of::<T>() {
                1 => _mm512_maskz_loadu_epi8(mask, from as _),
                2 => _mm512_maskz_loadu_epi16(mask as _, from as _),
                4 => _mm512_maskz_loadu_epi32(mask as _, from as _),
                _ => _mm512_maskz_loadu_epi64(mask as _, from as _),
            };
            Self(bits, PhantomData)
        }

        #[inline]
        #[target_feature(enable = "avx512f,avx512bw")]
        unsafe fn store_masked(to: *mut T, mask: Mask, value: Self) {
            match size_of::<T>() {
                1 => _mm512_mask_storeu_epi8(to as _, mask, value.0),
                2 => _mm512_mask_storeu_epi16(to as _, mask as _, value.0),
                4 => _mm512_mask_storeu_epi32(to as _, mask as _, value.0),
                _ => _mm512_mask_storeu_epi64(to as _, mask as _, value.0),
            }
        }
    }
}

floats! {
    Zmm<f32> as __m512, "avx512f,avx512dq", splat = _mm512_set1_ps;
    add(a, b) = _mm512_add_ps(a, b);
    sub(a, b) = _mm512_sub_ps(a, b);
    mul(a, b) = _mm512_mul_ps(a, b);
    div(a, b) = _mm512_div_ps(a, b);
    mul_add(a, b, c) = _mm512_fmadd_ps(a, b, c);
    sqrt(a) = _mm512_sqrt_ps(a);
    neg(a) = _mm512_xor_ps(a, _mm512_set1_ps(-0.0));
    abs(a) = _mm512_abs_ps(a);
    min(a, b) = _mm512_mask_min_ps(b, _mm512_cmpord_ps_mask(a, a), b, a);
    max(a, b) = _mm512_mask_max_ps(b, _mm512_cmpord_ps_mask(a, a), b, a);
    @masks
    eq(a, b) = _mm512_cmp_ps_mask::<_CMP_EQ_OQ>(a, b);
    lt(a, b) = _mm512_cmp_ps_mask::<_CMP_LT_OQ>(a, b);
    le(a, b) = _mm512_cmp_ps_mask::<_CMP_LE_OQ>(a, b);
}

floats! {
    Zmm<f64> as __m512d, "avx512f,avx512dq", splat = _mm512_set1_pd;
    add(a, b) = _mm512_add_pd(a, b);
    sub(a, b) = _mm512_sub_pd(a, b);
    mul(a, b) = _mm512_mul_pd(a, b);
    div(a, b) = _mm512_div_pd(a, b);
    mul_add(a, b, c) = _mm512_fmadd_pd(a, b, c);
    sqrt(a) = _mm512_sqrt_pd(a);
    neg(a) = _mm512_xor_pd(a, _mm512_set1_pd(-0.0));
    abs(a) = _mm512_abs_pd(a);
    min(a, b) = _mm512_mask_min_pd(b, _mm512_cmpord_pd_mask(a, a), b, a);
    max(a, b) = _mm512_mask_max_pd(b, _mm512_cmpord_pd_mask(a, a), b, a);
    @masks
    eq(a, b) = _mm512_cmp_pd_mask::<_CMP_EQ_OQ>(a, b);
    lt(a, b) = _mm512_cmp_pd_mask::<_CMP_LT_OQ>(a, b);
    le(a, b) = _mm512_cmp_pd_mask::<_CMP_LE_OQ>(a, b);
}
