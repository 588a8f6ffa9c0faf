//! AVX2 with FMA: 32-byte registers, with masked moves for lanes of 4 and 8 bytes.

use super::Mask;
use core::arch::x86_64::*;
use core::marker::PhantomData;

/// Every bit of each lane that is in `mask`.
#[inline]
#[target_feature(enable = "avx2")]
fn spread<T>(mask: Mask) -> __m256i {
    match size_of::<T>() {
        1 => {
            const EACH_BYTE: i64 = 0x0101_0101_0101_0101;
            let source = _mm256_setr_epi64x(0, EACH_BYTE, 2 * EACH_BYTE, 3 * EACH_BYTE);
            let bytes = _mm256_shuffle_epi8(_mm256_set1_epi32(mask as i32), source);
            let bits = _mm256_set1_epi64x(0x8040_2010_0804_0201_u64 as i64);
            _mm256_cmpeq_epi8(_mm256_and_si256(bytes, bits), bits)
        }
        2 => {
            const FOUR: i64 = 0x0008_0004_0002_0001;
            let bits = _mm256_setr_epi64x(FOUR, FOUR << 4, FOUR << 8, FOUR << 12);
            _mm256_cmpeq_epi16(_mm256_and_si256(_mm256_set1_epi16(mask as i16), bits), bits)
        }
        4 => {
            let bits = _mm256_setr_epi32(1, 2, 4, 8, 16, 32, 64, 128);
            _mm256_cmpeq_epi32(_mm256_and_si256(_mm256_set1_epi32(mask as i32), bits), bits)
        }
        _ => {
            let bits = _mm256_setr_epi64x(1, 2, 4, 8);
            _mm256_cmpeq_epi64(_mm256_and_si256(_mm256_set1_epi64x(mask as i64), bits), bits)
        }
    }
}

register! {
    /// An AVX2 register.
    Ymm(__m256i) in ymm_reg, "avx2" {
        bits and = _mm256_and_si256;
        bits or = _mm256_or_si256;
        bits xor = _mm256_xor_si256;

        fn riffle(a: Self, b: Self) -> [Self; 2] {
            let (low, high) = match size_of::<T>() {
                1 => (_mm256_unpacklo_epi8(a.0, b.0), _mm256_unpackhi_epi8(a.0, b.0)),
                2 => (_mm256_unpacklo_epi16(a.0, b.0), _mm256_unpackhi_epi16(a.0, b.0)),
                4 => (_mm256_unpacklo_epi32(a.0, b.0), _mm256_unpackhi_epi32(a.0, b.0)),
                _ => (_mm256_unpacklo_epi64(a.0, b.0), _mm256_unpackhi_epi64(a.0, b.0)),
            };
            [Self(low, PhantomData), Self(high, PhantomData)]
        }

        fn top_bits(self) -> Mask {
            let bits = match size_of::<T>() {
                1 => _mm256_movemask_epi8(self.0),
                2 => {
                    let high = _mm256_extracti128_si256::<1>(self.0);
                    _mm_movemask_epi8(_mm_packs_epi16(_mm256_castsi256_si128(self.0), high))
                }
                4 => _mm256_movemask_ps(_mm256_castsi256_ps(self.0)),
                _ => _mm256_movemask_pd(_mm256_castsi256_pd(self.0)),
            };
            Mask::from(bits as u32)
        }

        fn select(mask: Mask, set: Self, clear: Self) -> Self {
            Self(_mm256_blendv_epi8(clear.0, set.0, spread::<T>(mask)), PhantomData)
        }

        fn load_masked(from: *mut T, mask: Mask) -> Self {
            match size_of::<T>() {
                4 => Self(_mm256_maskload_epi32(from as _, spread::<T>(mask)), PhantomData),
                8 => Self(_mm256_maskload_epi64(from as _, spread::<T>(mask)), PhantomData),
                _ => Self::gather(mask, |lane| from.wrapping_add(lane)),
            }
        }

        fn store_masked(to: *mut T, mask: Mask, value: Self) {
            match size_of::<T>() {
                4 => _mm256_maskstore_epi32(to as _, spread::<T>(mask), value.0),
                8 => _mm256_maskstore_epi64(to as _, spread::<T>(mask), value.0),
                _ => Self::scatter(mask, |lane| to.wrapping_add(lane), value),
            }
        }
    }
}

floats! {
    Ymm<f32> as __m256, "avx2,fma", splat = _mm256_set1_ps;
    add(a, b) = _mm256_add_ps(a, b);
    sub(a, b) = _mm256_sub_ps(a, b);
    mul(a, b) = _mm256_mul_ps(a, b);
    div(a, b) = _mm256_div_ps(a, b);
    mul_add(a, b, c) = _mm256_fmadd_ps(a, b, c);
    sqrt(a) = _mm256_sqrt_ps(a);
    neg(a) = _mm256_xor_ps(a, _mm256_set1_ps(-0.0));
    abs(a) = _mm256_andnot_ps(_mm256_set1_ps(-0.0), a);
    min(a, b) = _mm256_blendv_ps(_mm256_min_ps(b, a), b, _mm256_cmp_ps::<_CMP_UNORD_Q>(a, a));
    max(a, b) = _mm256_blendv_ps(_mm256_max_ps(b, a), b, _mm256_cmp_ps::<_CMP_UNORD_Q>(a, a));
    cap(a, b) = _mm256_min_ps(a, b);
    raise(a, b) = _mm256_max_ps(a, b);
    eq(a, b) = _mm256_cmp_ps::<_CMP_EQ_OQ>(a, b);
    lt(a, b) = _mm256_cmp_ps::<_CMP_LT_OQ>(a, b);
    le(a, b) = _mm256_cmp_ps::<_CMP_LE_OQ>(a, b);
}

floats! {
    Ymm<f64> as __m256d, "avx2,fma", splat = _mm256_set1_pd;
    add(a, b) = _mm256_add_pd(a, b);
    sub(a, b) = _mm256_sub_pd(a, b);
    mul(a, b) = _mm256_mul_pd(a, b);
    div(a, b) = _mm256_div_pd(a, b);
    mul_add(a, b, c) = _mm256_fmadd_pd(a, b, c);
    sqrt(a) = _mm256_sqrt_pd(a);
    neg(a) = _mm256_xor_pd(a, _mm256_set1_pd(-0.0));
    abs(a) = _mm256_andnot_pd(_mm256_set1_pd(-0.0), a);
    min(a, b) = _mm256_blendv_pd(_mm256_min_pd(b, a), b, _mm256_cmp_pd::<_CMP_UNORD_Q>(a, a));
    max(a, b) = _mm256_blendv_pd(_mm256_max_pd(b, a), b, _mm256_cmp_pd::<_CMP_UNORD_Q>(a, a));
    cap(a, b) = _mm256_min_pd(a, b);
    raise(a, b) = _mm256_max_pd(a, b);
    eq(a, b) = _mm256_cmp_pd::<_CMP_EQ_OQ>(a, b);
    lt(a, b) = _mm256_cmp_pd::<_CMP_LT_OQ>(a, b);
    le(a, b) = _mm256_cmp_pd::<_CMP_LE_OQ>(a, b);
}

integers! {
    Ymm, "avx2";
    i8: wrapping_add = _mm256_add_epi8, wrapping_sub = _mm256_sub_epi8,
        saturating_add = _mm256_adds_epi8, saturating_sub = _mm256_subs_epi8,
        least = _mm256_min_epi8, most = _mm256_max_epi8, equal = _mm256_cmpeq_epi8;
    u8: wrapping_add = _mm256_add_epi8, wrapping_sub = _mm256_sub_epi8,
        saturating_add = _mm256_adds_epu8, saturating_sub = _mm256_subs_epu8,
        least = _mm256_min_epu8, most = _mm256_max_epu8, equal = _mm256_cmpeq_epi8;
    i16: wrapping_add = _mm256_add_epi16, wrapping_sub = _mm256_sub_epi16,
        wrapping_mul = _mm256_mullo_epi16, saturating_add = _mm256_adds_epi16,
        saturating_sub = _mm256_subs_epi16, least = _mm256_min_epi16, most = _mm256_max_epi16,
        equal = _mm256_cmpeq_epi16;
    u16: wrapping_add = _mm256_add_epi16, wrapping_sub = _mm256_sub_epi16,
        wrapping_mul = _mm256_mullo_epi16, saturating_add = _mm256_adds_epu16,
        saturating_sub = _mm256_subs_epu16, least = _mm256_min_epu16, most = _mm256_max_epu16,
        equal = _mm256_cmpeq_epi16;
    i32: wrapping_add = _mm256_add_epi32, wrapping_sub = _mm256_sub_epi32,
        wrapping_mul = _mm256_mullo_epi32, least = _mm256_min_epi32, most = _mm256_max_epi32,
        equal = _mm256_cmpeq_epi32;
    u32: wrapping_add = _mm256_add_epi32, wrapping_sub = _mm256_sub_epi32,
        wrapping_mul = _mm256_mullo_epi32, least = _mm256_min_epu32, most = _mm256_max_epu32,
        equal = _mm256_cmpeq_epi32;
    i64: wrapping_add = _mm256_add_epi64, wrapping_sub = _mm256_sub_epi64,
        equal = _mm256_cmpeq_epi64;
    u64: wrapping_add = _mm256_add_epi64, wrapping_sub = _mm256_sub_epi64,
        equal = _mm256_cmpeq_epi64;
}

/// The bytes of each half that `picks` names, side by side in the low half.
#[inline]
#[target_feature(enable = "avx2")]
fn pick_bytes(a: __m256i, picks: i64) -> __m256i {
    _mm256_permute4x64_epi64::<0b1000>(_mm256_shuffle_epi8(a, _mm256_set1_epi64x(picks)))
}

conversions! {
    Ymm, "avx2";
    u8 => u16: |a| _mm256_cvtepu8_epi16(_mm256_castsi256_si128(a));
    u16 => u32: |a| _mm256_cvtepu16_epi32(_mm256_castsi256_si128(a));
    u32 => u64: |a| _mm256_cvtepu32_epi64(_mm256_castsi256_si128(a));
    i8 => i16: |a| _mm256_cvtepi8_epi16(_mm256_castsi256_si128(a));
    i16 => i32: |a| _mm256_cvtepi16_epi32(_mm256_castsi256_si128(a));
    i32 => i64: |a| _mm256_cvtepi32_epi64(_mm256_castsi256_si128(a));
    u16 => u8: |a| pick_bytes(a, 0x0e0c_0a08_0604_0200);
    u32 => u16: |a| pick_bytes(a, 0x0d0c_0908_0504_0100);
    u64 => u32: |a| pick_bytes(a, 0x0b0a_0908_0302_0100);
    i32 => f32: |a| _mm256_cvtepi32_ps(a);
    i32 => f64: |a| _mm256_cvtepi32_pd(_mm256_castsi256_si128(a));
    f32 => i32: |a| _mm256_cvttps_epi32(a);
    f32 => f64: |a| _mm256_cvtps_pd(_mm256_castps256_ps128(a));
    f64 => i32: |a| _mm256_zextsi128_si256(_mm256_cvttpd_epi32(a));
    f64 => f32: |a| _mm256_zextps128_ps256(_mm256_cvtpd_ps(a));
}
