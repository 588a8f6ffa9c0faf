//! AVX-512: 64-byte registers, with masks for every size of lane.

use super::Mask;
#[cfg(xlang_emulate_avx512)]
use super::emulated::*;
#[cfg(not(xlang_emulate_avx512))]
use core::arch::x86_64::*;
use core::marker::PhantomData;

register! {
    /// An AVX-512 register.
    Zmm(__m512i) in zmm_reg, "avx512f,avx512dq,avx512bw" {
        bits and = _mm512_and_si512;
        bits or = _mm512_or_si512;
        bits xor = _mm512_xor_si512;

        fn blend(test: Self, set: Self, clear: Self) -> Self {
            Self::select(test.top_bits(), set, clear)
        }

        fn riffle(a: Self, b: Self) -> [Self; 2] {
            let (low, high) = match size_of::<T>() {
                1 => (_mm512_unpacklo_epi8(a.0, b.0), _mm512_unpackhi_epi8(a.0, b.0)),
                2 => (_mm512_unpacklo_epi16(a.0, b.0), _mm512_unpackhi_epi16(a.0, b.0)),
                4 => (_mm512_unpacklo_epi32(a.0, b.0), _mm512_unpackhi_epi32(a.0, b.0)),
                _ => (_mm512_unpacklo_epi64(a.0, b.0), _mm512_unpackhi_epi64(a.0, b.0)),
            };
            [Self(low, PhantomData), Self(high, PhantomData)]
        }

        fn swap_blocks(a: Self, b: Self) -> [Self; 2] {
            let even = _mm512_permutex2var_epi64(a.0, _mm512_setr_epi64(0, 1, 8, 9, 4, 5, 12, 13), b.0);
            let odd = _mm512_permutex2var_epi64(a.0, _mm512_setr_epi64(2, 3, 10, 11, 6, 7, 14, 15), b.0);
            [Self(even, PhantomData), Self(odd, PhantomData)]
        }

        fn top_bits(self) -> Mask {
            match size_of::<T>() {
                1 => _mm512_movepi8_mask(self.0),
                2 => _mm512_movepi16_mask(self.0).into(),
                4 => _mm512_movepi32_mask(self.0).into(),
                _ => _mm512_movepi64_mask(self.0).into(),
            }
        }

        fn select(mask: Mask, set: Self, clear: Self) -> Self {
            let bits = match size_of::<T>() {
                1 => _mm512_mask_blend_epi8(mask, clear.0, set.0),
                2 => _mm512_mask_blend_epi16(mask as _, clear.0, set.0),
                4 => _mm512_mask_blend_epi32(mask as _, clear.0, set.0),
                _ => _mm512_mask_blend_epi64(mask as _, clear.0, set.0),
            };
            Self(bits, PhantomData)
        }

        fn load_masked(from: *mut T, mask: Mask) -> Self {
            let bits = match size_of::<T>() {
                1 => _mm512_maskz_loadu_epi8(mask, from as _),
                2 => _mm512_maskz_loadu_epi16(mask as _, from as _),
                4 => _mm512_maskz_loadu_epi32(mask as _, from as _),
                _ => _mm512_maskz_loadu_epi64(mask as _, from as _),
            };
            Self(bits, PhantomData)
        }

        fn store_masked(to: *mut T, mask: Mask, value: Self) {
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
    cap(a, b) = _mm512_min_ps(a, b);
    raise(a, b) = _mm512_max_ps(a, b);
    eq(a, b) = _mm512_movm_epi32(_mm512_cmp_ps_mask::<_CMP_EQ_OQ>(a, b));
    lt(a, b) = _mm512_movm_epi32(_mm512_cmp_ps_mask::<_CMP_LT_OQ>(a, b));
    le(a, b) = _mm512_movm_epi32(_mm512_cmp_ps_mask::<_CMP_LE_OQ>(a, b));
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
    cap(a, b) = _mm512_min_pd(a, b);
    raise(a, b) = _mm512_max_pd(a, b);
    eq(a, b) = _mm512_movm_epi64(_mm512_cmp_pd_mask::<_CMP_EQ_OQ>(a, b));
    lt(a, b) = _mm512_movm_epi64(_mm512_cmp_pd_mask::<_CMP_LT_OQ>(a, b));
    le(a, b) = _mm512_movm_epi64(_mm512_cmp_pd_mask::<_CMP_LE_OQ>(a, b));
}

integers! {
    Zmm, "avx512f,avx512dq,avx512bw";
    i8: wrapping_add = _mm512_add_epi8, wrapping_sub = _mm512_sub_epi8,
        saturating_add = _mm512_adds_epi8, saturating_sub = _mm512_subs_epi8,
        least = _mm512_min_epi8, most = _mm512_max_epi8,
        equal = |a, b| _mm512_movm_epi8(_mm512_cmpeq_epi8_mask(a, b));
    u8: wrapping_add = _mm512_add_epi8, wrapping_sub = _mm512_sub_epi8,
        saturating_add = _mm512_adds_epu8, saturating_sub = _mm512_subs_epu8,
        least = _mm512_min_epu8, most = _mm512_max_epu8,
        equal = |a, b| _mm512_movm_epi8(_mm512_cmpeq_epi8_mask(a, b));
    i16: wrapping_add = _mm512_add_epi16, wrapping_sub = _mm512_sub_epi16,
        wrapping_mul = _mm512_mullo_epi16, saturating_add = _mm512_adds_epi16,
        saturating_sub = _mm512_subs_epi16, least = _mm512_min_epi16, most = _mm512_max_epi16,
        equal = |a, b| _mm512_movm_epi16(_mm512_cmpeq_epi16_mask(a, b));
    u16: wrapping_add = _mm512_add_epi16, wrapping_sub = _mm512_sub_epi16,
        wrapping_mul = _mm512_mullo_epi16, saturating_add = _mm512_adds_epu16,
        saturating_sub = _mm512_subs_epu16, least = _mm512_min_epu16, most = _mm512_max_epu16,
        equal = |a, b| _mm512_movm_epi16(_mm512_cmpeq_epi16_mask(a, b));
    i32: wrapping_add = _mm512_add_epi32, wrapping_sub = _mm512_sub_epi32,
        wrapping_mul = _mm512_mullo_epi32, least = _mm512_min_epi32, most = _mm512_max_epi32,
        equal = |a, b| _mm512_movm_epi32(_mm512_cmpeq_epi32_mask(a, b));
    u32: wrapping_add = _mm512_add_epi32, wrapping_sub = _mm512_sub_epi32,
        wrapping_mul = _mm512_mullo_epi32, least = _mm512_min_epu32, most = _mm512_max_epu32,
        equal = |a, b| _mm512_movm_epi32(_mm512_cmpeq_epi32_mask(a, b));
    i64: wrapping_add = _mm512_add_epi64, wrapping_sub = _mm512_sub_epi64,
        wrapping_mul = _mm512_mullo_epi64, least = _mm512_min_epi64, most = _mm512_max_epi64,
        equal = |a, b| _mm512_movm_epi64(_mm512_cmpeq_epi64_mask(a, b));
    u64: wrapping_add = _mm512_add_epi64, wrapping_sub = _mm512_sub_epi64,
        wrapping_mul = _mm512_mullo_epi64, least = _mm512_min_epu64, most = _mm512_max_epu64,
        equal = |a, b| _mm512_movm_epi64(_mm512_cmpeq_epi64_mask(a, b));
}

conversions! {
    Zmm, "avx512f,avx512bw";
    u8 => u16: |a| _mm512_cvtepu8_epi16(_mm512_castsi512_si256(a));
    u16 => u32: |a| _mm512_cvtepu16_epi32(_mm512_castsi512_si256(a));
    u32 => u64: |a| _mm512_cvtepu32_epi64(_mm512_castsi512_si256(a));
    i8 => i16: |a| _mm512_cvtepi8_epi16(_mm512_castsi512_si256(a));
    i16 => i32: |a| _mm512_cvtepi16_epi32(_mm512_castsi512_si256(a));
    i32 => i64: |a| _mm512_cvtepi32_epi64(_mm512_castsi512_si256(a));
    u16 => u8: |a| _mm512_zextsi256_si512(_mm512_cvtepi16_epi8(a));
    u32 => u16: |a| _mm512_zextsi256_si512(_mm512_cvtepi32_epi16(a));
    u64 => u32: |a| _mm512_zextsi256_si512(_mm512_cvtepi64_epi32(a));
    i32 => f32: |a| _mm512_cvtepi32_ps(a);
    i32 => f64: |a| _mm512_cvtepi32_pd(_mm512_castsi512_si256(a));
    f32 => i32: |a| _mm512_cvttps_epi32(a);
    f32 => f64: |a| _mm512_cvtps_pd(_mm512_castps512_ps256(a));
    f64 => i32: |a| _mm512_zextsi256_si512(_mm512_cvttpd_epi32(a));
    f64 => f32: |a| _mm512_zextps256_ps512(_mm512_cvtpd_ps(a));
}
