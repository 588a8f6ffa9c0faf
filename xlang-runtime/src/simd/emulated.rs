//! The AVX-512 intrinsics that the table uses, lane by lane as Intel defines them.
//!
//! `--cfg xlang_emulate_avx512` puts them in place of the real ones, so that the table and the plans
//! for AVX-512 can be tested on a processor without it. See `docs/fuzzing.md`.

pub use core::arch::x86_64::{
    __m256, __m256i, __m512, __m512d, __m512i, _CMP_EQ_OQ, _CMP_LE_OQ, _CMP_LT_OQ,
};

/// The first lanes of a register, from an iterator. The others are zero.
fn register<R, T>(lanes: impl Iterator<Item = T>) -> R {
    // SAFETY: `R` is a vector type, so any bytes are one, and no more lanes are written than fit.
    unsafe {
        let mut register: R = core::mem::zeroed();
        for (at, lane) in lanes.take(size_of::<R>() / size_of::<T>()).enumerate() {
            (&raw mut register).cast::<T>().add(at).write(lane);
        }
        register
    }
}

fn lanes<T>(register: impl Copy) -> impl Iterator<Item = T> {
    // SAFETY: the register is a vector type, `T` is a number, and the lane lies within it.
    let lane = move |at| unsafe { (&raw const register).cast::<T>().add(at).read() };
    (0..size_of_val(&register) / size_of::<T>()).map(lane)
}

fn mask(lanes: impl Iterator<Item = bool>) -> u64 {
    lanes.enumerate().map(|(at, lane)| u64::from(lane) << at).sum()
}

fn bits(mask: impl Into<u64>) -> impl Iterator<Item = bool> {
    let mask = mask.into();
    (0..64).map(move |at| mask >> at & 1 != 0)
}

/// Each lane of the result comes from that lane of the operands.
macro_rules! lanewise {
    ($($name:ident: $from:ident as $lane:ty => $to:ident, |$($a:ident),*| $value:expr;)*) => {$(
        pub fn $name($($a: $from),*) -> $to {
            $(let mut $a = lanes::<$lane>($a);)*
            register(core::iter::from_fn(|| {
                $(let $a = $a.next()?;)*
                Some($value)
            }))
        }
    )*};
}

/// Integer operations that are methods of their lanes.
macro_rules! methods {
    ($($method:ident: $($name:ident $lane:ty),*;)*) => {
        lanewise! { $($($name: __m512i as $lane => __m512i, |a, b| a.$method(b);)*)* }
    };
}

methods! {
    wrapping_add: _mm512_add_epi8 i8, _mm512_add_epi16 i16, _mm512_add_epi32 i32, _mm512_add_epi64 i64;
    wrapping_sub: _mm512_sub_epi8 i8, _mm512_sub_epi16 i16, _mm512_sub_epi32 i32, _mm512_sub_epi64 i64;
    wrapping_mul: _mm512_mullo_epi16 i16, _mm512_mullo_epi32 i32, _mm512_mullo_epi64 i64;
    saturating_add: _mm512_adds_epi8 i8, _mm512_adds_epi16 i16, _mm512_adds_epu8 u8, _mm512_adds_epu16 u16;
    saturating_sub: _mm512_subs_epi8 i8, _mm512_subs_epi16 i16, _mm512_subs_epu8 u8, _mm512_subs_epu16 u16;
    min: _mm512_min_epi8 i8, _mm512_min_epi16 i16, _mm512_min_epi32 i32, _mm512_min_epi64 i64;
    min: _mm512_min_epu8 u8, _mm512_min_epu16 u16, _mm512_min_epu32 u32, _mm512_min_epu64 u64;
    max: _mm512_max_epi8 i8, _mm512_max_epi16 i16, _mm512_max_epi32 i32, _mm512_max_epi64 i64;
    max: _mm512_max_epu8 u8, _mm512_max_epu16 u16, _mm512_max_epu32 u32, _mm512_max_epu64 u64;
}

lanewise! {
    _mm512_and_si512: __m512i as u64 => __m512i, |a, b| a & b;
    _mm512_or_si512: __m512i as u64 => __m512i, |a, b| a | b;
    _mm512_xor_si512: __m512i as u64 => __m512i, |a, b| a ^ b;
    _mm512_castsi512_si256: __m512i as u64 => __m256i, |a| a;
    _mm512_castps512_ps256: __m512 as u64 => __m256, |a| a;
    _mm512_zextsi256_si512: __m256i as u64 => __m512i, |a| a;
    _mm512_zextps256_ps512: __m256 as u64 => __m512, |a| a;
    _mm512_cvtepu8_epi16: __m256i as u8 => __m512i, |a| u16::from(a);
    _mm512_cvtepu16_epi32: __m256i as u16 => __m512i, |a| u32::from(a);
    _mm512_cvtepu32_epi64: __m256i as u32 => __m512i, |a| u64::from(a);
    _mm512_cvtepi8_epi16: __m256i as i8 => __m512i, |a| i16::from(a);
    _mm512_cvtepi16_epi32: __m256i as i16 => __m512i, |a| i32::from(a);
    _mm512_cvtepi32_epi64: __m256i as i32 => __m512i, |a| i64::from(a);
    _mm512_cvtepi16_epi8: __m512i as i16 => __m256i, |a| a as i8;
    _mm512_cvtepi32_epi16: __m512i as i32 => __m256i, |a| a as i16;
    _mm512_cvtepi64_epi32: __m512i as i64 => __m256i, |a| a as i32;
    _mm512_cvtepi32_ps: __m512i as i32 => __m512, |a| a as f32;
    _mm512_cvtepi32_pd: __m256i as i32 => __m512d, |a| f64::from(a);
    _mm512_cvtps_pd: __m256 as f32 => __m512d, |a| f64::from(a);
    _mm512_cvtpd_ps: __m512d as f64 => __m256, |a| a as f32;
    _mm512_cvttps_epi32: __m512 as f32 => __m512i, |a| truncate(a.into());
    _mm512_cvttpd_epi32: __m512d as f64 => __m256i, |a| truncate(a);
}

/// What does not fit, NaN included, is the least integer.
fn truncate(value: f64) -> i32 {
    if value < 2_147_483_648.0 { value as i32 } else { i32::MIN }
}

macro_rules! floats {
    ($ty:ident as $lane:ident, $bits:ty, $mask:ty: $set:ident $add:ident $sub:ident $mul:ident
     $div:ident $fused:ident $sqrt:ident $xor:ident $abs:ident $min:ident $max:ident
     $mask_min:ident $mask_max:ident $compare:ident $ordered:ident) => {
        lanewise! {
            $add: $ty as $lane => $ty, |a, b| a + b;
            $sub: $ty as $lane => $ty, |a, b| a - b;
            $mul: $ty as $lane => $ty, |a, b| a * b;
            $div: $ty as $lane => $ty, |a, b| a / b;
            $fused: $ty as $lane => $ty, |a, b, c| a.mul_add(b, c);
            $sqrt: $ty as $lane => $ty, |a| a.sqrt();
            $xor: $ty as $bits => $ty, |a, b| a ^ b;
            $abs: $ty as $lane => $ty, |a| a.abs();
            $min: $ty as $lane => $ty, |a, b| if a < b { a } else { b };
            $max: $ty as $lane => $ty, |a, b| if a > b { a } else { b };
        }

        pub fn $set(value: $lane) -> $ty {
            register(core::iter::repeat(value))
        }

        pub fn $mask_min(others: $ty, mask: $mask, a: $ty, b: $ty) -> $ty {
            blend::<_, $lane>(mask, others, $min(a, b))
        }

        pub fn $mask_max(others: $ty, mask: $mask, a: $ty, b: $ty) -> $ty {
            blend::<_, $lane>(mask, others, $max(a, b))
        }

        pub fn $compare<const TEST: i32>(a: $ty, b: $ty) -> $mask {
            mask(lanes::<$lane>(a).zip(lanes(b)).map(|(a, b)| match TEST {
                _CMP_EQ_OQ => a == b,
                _CMP_LT_OQ => a < b,
                _CMP_LE_OQ => a <= b,
                _ => unreachable!("no other predicate is exported"),
            })) as $mask
        }

        pub fn $ordered(a: $ty, b: $ty) -> $mask {
            mask(lanes::<$lane>(a).zip(lanes(b)).map(|(a, b)| a.partial_cmp(&b).is_some())) as $mask
        }
    };
}

floats!(__m512 as f32, u32, u16: _mm512_set1_ps _mm512_add_ps _mm512_sub_ps _mm512_mul_ps
    _mm512_div_ps _mm512_fmadd_ps _mm512_sqrt_ps _mm512_xor_ps _mm512_abs_ps _mm512_min_ps
    _mm512_max_ps _mm512_mask_min_ps _mm512_mask_max_ps _mm512_cmp_ps_mask _mm512_cmpord_ps_mask);
floats!(__m512d as f64, u64, u8: _mm512_set1_pd _mm512_add_pd _mm512_sub_pd _mm512_mul_pd
    _mm512_div_pd _mm512_fmadd_pd _mm512_sqrt_pd _mm512_xor_pd _mm512_abs_pd _mm512_min_pd
    _mm512_max_pd _mm512_mask_min_pd _mm512_mask_max_pd _mm512_cmp_pd_mask _mm512_cmpord_pd_mask);

/// Takes lanes of `a` and `b` by turns, from one half of each 16 bytes.
fn unpack<T>(half: usize, a: __m512i, b: __m512i) -> __m512i {
    let pairs = lanes::<T>(a).zip(lanes(b)).enumerate();
    let taken = pairs.filter(|(at, _)| at * size_of::<T>() / 8 % 2 == half);
    register(taken.flat_map(|(_, (a, b))| [a, b]))
}

macro_rules! unpacks {
    ($($lane:ty: $($name:ident $half:literal),*;)*) => {$($(
        pub fn $name(a: __m512i, b: __m512i) -> __m512i {
            unpack::<$lane>($half, a, b)
        }
    )*)*};
}

unpacks! {
    i8: _mm512_unpacklo_epi8 0, _mm512_unpackhi_epi8 1;
    i16: _mm512_unpacklo_epi16 0, _mm512_unpackhi_epi16 1;
    i32: _mm512_unpacklo_epi32 0, _mm512_unpackhi_epi32 1;
    i64: _mm512_unpacklo_epi64 0, _mm512_unpackhi_epi64 1;
}

#[allow(clippy::too_many_arguments)]
pub fn _mm512_setr_epi64(
    a: i64,
    b: i64,
    c: i64,
    d: i64,
    e: i64,
    f: i64,
    g: i64,
    h: i64,
) -> __m512i {
    register([a, b, c, d, e, f, g, h].into_iter())
}

pub fn _mm512_permutex2var_epi64(a: __m512i, indices: __m512i, b: __m512i) -> __m512i {
    let lane = |index: usize| lanes::<i64>(a).chain(lanes(b)).nth(index % 16);
    register(lanes(indices).filter_map(lane))
}

fn blend<R: Copy, T>(mask: impl Into<u64>, clear: R, set: R) -> R {
    let pairs = lanes::<T>(clear).zip(lanes(set));
    register(pairs.zip(bits(mask)).map(|((clear, set), bit)| if bit { set } else { clear }))
}

macro_rules! masks {
    ($($lane:ty, $mask:ty: $signs:ident $spread:ident $equal:ident $blend:ident $load:ident $store:ident;)*) => {$(
        pub fn $signs(a: __m512i) -> $mask {
            mask(lanes::<$lane>(a).map(|a| a < 0)) as $mask
        }

        pub fn $spread(mask: $mask) -> __m512i {
            register(bits(mask).map(|bit| -<$lane>::from(bit)))
        }

        pub fn $equal(a: __m512i, b: __m512i) -> $mask {
            mask(lanes::<$lane>(a).zip(lanes(b)).map(|(a, b): (_, $lane)| a == b)) as $mask
        }

        pub fn $blend(mask: $mask, clear: __m512i, set: __m512i) -> __m512i {
            blend::<_, $lane>(mask, clear, set)
        }

        pub unsafe fn $load(mask: $mask, from: *const $lane) -> __m512i {
            let lane = |(at, bit)| if bit { from.wrapping_add(at).read_unaligned() } else { 0 };
            register(bits(mask).enumerate().map(lane))
        }

        pub unsafe fn $store(to: *mut $lane, mask: $mask, value: __m512i) {
            for (at, (lane, bit)) in lanes(value).zip(bits(mask)).enumerate() {
                if bit {
                    to.wrapping_add(at).write_unaligned(lane);
                }
            }
        }
    )*};
}

masks! {
    i8, u64: _mm512_movepi8_mask _mm512_movm_epi8 _mm512_cmpeq_epi8_mask _mm512_mask_blend_epi8
        _mm512_maskz_loadu_epi8 _mm512_mask_storeu_epi8;
    i16, u32: _mm512_movepi16_mask _mm512_movm_epi16 _mm512_cmpeq_epi16_mask _mm512_mask_blend_epi16
        _mm512_maskz_loadu_epi16 _mm512_mask_storeu_epi16;
    i32, u16: _mm512_movepi32_mask _mm512_movm_epi32 _mm512_cmpeq_epi32_mask _mm512_mask_blend_epi32
        _mm512_maskz_loadu_epi32 _mm512_mask_storeu_epi32;
    i64, u8: _mm512_movepi64_mask _mm512_movm_epi64 _mm512_cmpeq_epi64_mask _mm512_mask_blend_epi64
        _mm512_maskz_loadu_epi64 _mm512_mask_storeu_epi64;
}
