//! Each register's operations against their definitions.

use super::*;

/// Distinct values, exact in every type of lane.
fn numbers<T: From<u8>>() -> Vec<T> {
    (0..=255).map(T::from).collect()
}

unsafe fn lanes<V: Vector>(vector: V) -> Vec<V::Lane> {
    (0..V::LANES).map(|lane| vector.lane(lane)).collect()
}

unsafe fn check_masks<V: Vector<Lane: From<u8> + core::fmt::Debug>>() {
    let mut data = numbers::<V::Lane>();
    let (a, b) = (V::load(data.as_mut_ptr(), 1), V::load(data.as_mut_ptr(), 100));
    for mask in [0, 1, !0, 0x9d5c_e3a1_7b26_48f6, first_lanes(3)] {
        let pick = |set: V, clear: V| -> Vec<_> {
            (0..V::LANES)
                .map(|l| if mask >> l & 1 != 0 { set.lane(l) } else { clear.lane(l) })
                .collect()
        };
        assert_eq!(lanes(V::select(mask, a, b)), pick(a, b));
        assert_eq!(lanes(V::load_masked(data.as_mut_ptr().add(1), mask)), pick(a, V::zero()));
        let mut stored = lanes(b);
        V::store_masked(stored.as_mut_ptr(), mask, a);
        assert_eq!(stored, pick(a, b));
        let test = V::select(mask, V::splat(Lane::ONES), V::zero());
        assert_eq!(lanes(V::blend(test, a, b)), pick(a, b));
        assert_eq!(
            test.top_bits() & first_lanes(V::LANES as i64),
            mask & first_lanes(V::LANES as i64)
        );
    }
}

unsafe fn check_layouts<V: Vector<Lane = f32>>() {
    let mut data = numbers::<f32>();
    let from = data.as_mut_ptr();
    let column = |first: usize, stride: usize| -> Vec<_> {
        (0..V::LANES).map(|l| (first + l * stride) as f32).collect()
    };

    let columns = V::load_transposed::<4>(from, 11);
    assert_eq!(columns.map(|v| lanes(v)), [0, 1, 2, 3].map(|c| column(c, 11)));
    let mut stored = vec![0.0; 256];
    V::store_transposed(stored.as_mut_ptr(), 11, columns);
    assert!(
        (0..256).all(|i| stored[i] == if i % 11 < 4 && i / 11 < V::LANES { i as f32 } else { 0.0 })
    );

    let fields = V::load_interleaved::<3, 0b111>(from);
    assert_eq!(fields.map(|v| lanes(v)), [0, 1, 2].map(|f| column(f, 3)));
    assert_eq!(lanes(V::load_interleaved::<3, 1>(from)[0]), column(0, 3));
    V::store_interleaved(stored.as_mut_ptr(), fields);
    assert_eq!(stored[..3 * V::LANES], data[..3 * V::LANES]);

    let folded = V::load_parts::<2, 1, 2>([from.add(7), from.add(9)]);
    assert_eq!((folded.lane(0), folded.lane(1), folded.lane(V::LANES / 2)), (7.0, 0.0, 9.0));
    assert_eq!(V::load(from, 0).reduce(|a, b| a + b), column(0, 1).iter().sum());
}

unsafe fn check_transposes<V: Vector<Lane: From<u8> + core::fmt::Debug>, const COLUMNS: usize>() {
    let mut data: Vec<V::Lane> = (0..2000).map(|at| V::Lane::from((at % 251) as u8)).collect();
    for (column, vector) in V::load_transposed::<COLUMNS>(data.as_mut_ptr(), 19).iter().enumerate()
    {
        let expected: Vec<_> = (0..V::LANES).map(|row| data[row * 19 + column]).collect();
        assert_eq!(lanes(*vector), expected);
    }
}

unsafe fn check_special_values<V: Floats<Lane = f64>>() {
    let values = [f64::NAN, f64::INFINITY, -1.5, 0.0, 5e-324];
    let same = |vector: V, scalar: f64| {
        vector.lane(1).to_bits() == scalar.to_bits() || scalar.is_nan() && vector.lane(1).is_nan()
    };
    for (x, y) in values.into_iter().flat_map(|x| values.map(|y| (x, y))) {
        let (a, b) = (V::broadcast(x), V::broadcast(y));
        assert!(same(V::min(a, b), x.min(y)) && same(V::max(a, b), x.max(y)), "{x} {y}");
        assert!(y.is_nan() || same(V::cap(a, b), x.min(y)) && same(V::raise(a, b), x.max(y)));
        assert!(same(V::neg(a), -x) && same(V::abs(a), x.abs()), "{x}");
        assert_eq!(
            [V::eq(a, b), V::lt(a, b), V::le(a, b)].map(|test| test.top_bits() & 1 != 0),
            [x == y, x < y, x <= y]
        );
    }
}

/// Vectors of values from all over the type's range, with its extremes.
unsafe fn samples<V: Vector>() -> Vec<V> {
    let patterns = [0, !0, 1, 1 << 63, !(1 << 63), 0x8000_7fff_8000_0000, 0x0380_7f01_fe81_0005];
    let words = |round: usize| -> [u64; 8] {
        core::array::from_fn(|at| patterns[(round + at * (round / 7 + 1)) % 7])
    };
    (0..21).map(|round| V::load(words(round).as_mut_ptr().cast(), 0)).collect()
}

unsafe fn check_integers<V: Integers<Lane: core::fmt::Debug>>() {
    for (a, b) in
        samples::<V>().into_iter().flat_map(|a| samples().into_iter().map(move |b| (a, b)))
    {
        macro_rules! agree {
            ($($op:ident),*) => {$(
                assert_eq!(lanes(V::$op(a, b)), lanes(V::zip(a, b, Integer::$op)), stringify!($op));
            )*};
        }
        agree!(
            wrapping_add,
            wrapping_sub,
            wrapping_mul,
            saturating_add,
            saturating_sub,
            least,
            most
        );
        let holds = |test: fn(&V::Lane, &V::Lane) -> bool| {
            lanes(V::zip(a, b, |a, b| if test(&a, &b) { Lane::ONES } else { Lane::ZERO }))
        };
        assert_eq!(lanes(V::equal(a, b)), holds(PartialEq::eq));
        assert_eq!(lanes(V::at_most(a, b)), holds(PartialOrd::le));
        assert_eq!(lanes(V::below(a, b)), holds(PartialOrd::lt));
    }
}

macro_rules! check_conversions {
    ($register:ident: $($from:ident => $to:ident),*) => {$(
        for sample in samples::<$register<$from>>() {
            let converted = lanes($register::<$to>::convert(sample));
            for (from, to) in lanes(sample).into_iter().zip(converted) {
                let is_defined = (from as f64).abs() < 2e9 || $from::MIN as f64 > -1e20;
                assert!(!is_defined || to == from as $to, "{from} as {}", stringify!($to));
            }
        }
    )*};
}

macro_rules! check {
    ($register:ident) => {
        // SAFETY: the caller has checked the CPU, and every access is within `numbers`.
        unsafe {
            check_masks::<$register<u8>>();
            check_masks::<$register<i16>>();
            check_masks::<$register<f32>>();
            check_masks::<$register<u64>>();
            check_masks::<Low<$register<u8>, 2>>();
            check_integers::<$register<i8>>();
            check_integers::<$register<u8>>();
            check_integers::<$register<i16>>();
            check_integers::<$register<u16>>();
            check_integers::<$register<i32>>();
            check_integers::<$register<u32>>();
            check_integers::<$register<i64>>();
            check_integers::<$register<u64>>();
            check_conversions!($register: u8 => u16, u16 => u32, u32 => u64, u16 => u8, u32 => u16);
            check_conversions!($register: i8 => i16, i16 => i32, i32 => i64, u64 => u32);
            check_conversions!($register: i32 => f32, i32 => f64, f32 => i32, f64 => i32);
            check_conversions!($register: f32 => f64, f64 => f32);
            check_transposes::<$register<u8>, 16>();
            check_transposes::<$register<i16>, 8>();
            check_transposes::<$register<f32>, 2>();
            check_transposes::<$register<f64>, 2>();
            check_layouts::<$register<f32>>();
            check_special_values::<$register<f64>>();
        }
    };
}

#[test]
#[cfg(target_arch = "x86_64")]
fn registers_match_their_definitions() {
    check!(Xmm);
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
        check!(Ymm);
    }
    if crate::cpu::Isa::best() == crate::cpu::Isa::Avx512 {
        check!(Zmm);
        // SAFETY: as in `check`.
        unsafe {
            check_transposes::<Zmm<f32>, 8>();
            check_transposes::<Zmm<f64>, 4>();
        }
    }
}

#[test]
#[cfg(target_arch = "aarch64")]
fn registers_match_their_definitions() {
    check!(Neon);
}
