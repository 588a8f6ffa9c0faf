//! The places where an attribute may stand, and the names that it must not disturb.
#![deny(warnings, clippy::pedantic)]
#![allow(
    clippy::needless_range_loop,
    clippy::float_cmp,
    clippy::unnecessary_cast,
    clippy::useless_conversion
)]

use crate::harness::data;
use std::task::{Context, Poll, Waker};
use xlang::testing::{for_each_variant, try_each_variant};

/// Checks a function that doubles a slice.
fn doubles(function: impl Fn(&mut [f64])) {
    for_each_variant(|| {
        let mut x = data::<f64>(21, 1);
        let wanted: Vec<_> = x.iter().map(|v| v * 2.0).collect();
        function(&mut x);
        assert_eq!(x, wanted);
    });
}

struct Scaler {
    by: f64,
}

trait Scale {
    fn scale(&self, x: &mut [f64]);

    #[xlang::tune(variants = 1)]
    fn double(x: &mut [f64]) {
        for v in x {
            *v *= 2.0;
        }
    }
}

#[xlang::tune(variants = 1)]
impl Scale for Scaler {
    fn scale(&self, x: &mut [f64]) {
        for v in x {
            *v *= self.by;
        }
    }
}

#[test]
fn methods_and_traits() {
    doubles(|x| Scaler { by: 2.0 }.scale(x));
    doubles(Scaler::double);
}

#[test]
fn async_functions_with_patterns_and_impl_trait() {
    #[xlang::tune(variants = 1)]
    async fn scale((x, _): (&mut [f64], u8), by: impl Into<f64>) {
        let by = std::future::ready(by.into()).await;
        for i in 0..x.len() {
            x[i] *= by;
        }
    }
    fn run(future: impl Future<Output = ()> + Send) -> Poll<()> {
        std::pin::pin!(future).poll(&mut Context::from_waker(Waker::noop()))
    }
    doubles(|x| assert!(run(scale((x, 0), 2.0f32)).is_ready()));
}

#[test]
fn const_functions_stay_const() {
    #[xlang::tune]
    #[allow(deprecated)]
    const fn sum(x: &[u32]) -> u32 {
        let (mut total, mut i) = (0, 0);
        while i < x.len() {
            total += x[i];
            i += 1;
        }
        total
    }
    assert_eq!(const { sum(&[1, 2, 3]) }, 6);
}

#[test]
fn the_users_names_are_theirs() {
    #[allow(dead_code, non_camel_case_types, non_upper_case_globals)]
    mod hostile {
        pub enum Option {
            Some,
            None,
        }
        pub use Option::{None, Some};
        pub struct i64;
        pub struct bool;
        mod core {}
        mod std {}
        mod rt {}
        fn min() {}
        const key: u8 = 0;

        #[xlang::tune(variants = 1)]
        pub fn double(xlang_ran: &mut [f64], tag: f64, r#in: usize) {
            let _ = (Some, None);
            for x_v1 in r#in..xlang_ran.len() {
                xlang_ran[x_v1] *= tag;
            }
        }
    }
    doubles(|x| hostile::double(x, 2.0, 0));
}

#[test]
fn a_type_that_is_not_what_it_is_called() {
    #[allow(non_camel_case_types)]
    type f32 = f64;
    #[xlang::tune(variants = 1)]
    fn count(x: &mut [f64]) {
        for i in 0..x.len() {
            x[i] += f64::from(0.1 as f32);
        }
    }
    let runs = try_each_variant(|| {
        let mut x = [0.0; 9];
        count(&mut x);
        assert_eq!(x, [0.1; 9]);
    });
    assert!(runs.is_empty());
}

pub use xlang as renamed;

#[test]
fn renamed_and_conditional() {
    #[cfg_attr(test, renamed::tune(crate = crate::expansion::renamed, variants = 1))]
    #[cfg_attr(not(test), nothing::here)]
    fn double(x: &mut [f64]) {
        #[cfg_attr(test, renamed::unroll(2), allow(unused_variables))]
        for v in x {
            let unused = 0;
            *v *= 2.0;
        }
    }
    doubles(double);
}

#[test]
fn a_relative_path_to_xlang() {
    #[renamed::tune(crate = renamed, variants = 1)]
    fn by_name(x: &mut [f64]) {
        #[unroll(2)]
        for v in x {
            *v *= 2.0;
        }
    }
    #[renamed::tune(crate = super::expansion::renamed, variants = 1)]
    fn by_parent(x: &mut [f64]) {
        for v in x {
            *v *= 2.0;
        }
    }
    doubles(by_name);
    doubles(by_parent);
}

#[test]
#[rustfmt::skip]
fn a_block_on_one_line_from_a_macro() {
    macro_rules! define {
        ($x:ident $body:block) => {
            #[xlang::tune(variants = 1)]
            fn double($x: &mut [f64]) { $body }
        };
    }
    define!(x { for v in x { *v *= 2.0; } });
    doubles(double);
}

mod imports {
    use xlang::{specialize, tune, unroll};

    #[tune(variants = 1)]
    #[specialize(x.len() in [3, 21])]
    pub fn double(x: &mut [f64]) {
        #[unroll(2)]
        #[vectorize]
        for v in x {
            *v *= 2.0;
        }
    }
}

#[test]
fn consumed_attributes_use_their_imports() {
    doubles(imports::double);
}

#[test]
fn options_of_a_block_reach_conditional_functions() {
    #[xlang::tune(variants = 1)]
    mod block {
        #[cfg_attr(not(test), xlang::tune(fp = fast))]
        pub fn sum(x: &[f64]) -> f64 {
            x.iter().sum()
        }
    }
    let x = [1e16, 1.0, -1e16, 1.0].repeat(20);
    for_each_variant(|| assert_eq!(block::sum(&x), 1.0));
}

macro_rules! templated {
    ($name:ident, $i:ident, $scale:expr, $index:expr, $after:expr) => {
        #[xlang::tune(variants = 1)]
        fn $name(x: &[f64], y: &mut [f64]) -> f64 {
            for $i in 0..y.len() {
                for i in 0..2 {
                    y[$i] += x[$index * 2 + i] * ($scale * 2.0);
                }
            }
            $after * 2.0
        }
    };
}

#[test]
fn macro_fragments_keep_their_groups_and_their_hygiene() {
    templated!(pairs, i, 1.0 + 2.0, i + 1, 3.0 - 1.0);
    let x: Vec<_> = (0..24).map(f64::from).collect();
    let check = || {
        let mut y = [0.0; 11];
        assert_eq!(pairs(&x, &mut y), 4.0);
        assert_eq!(y[..3], [30.0, 54.0, 78.0]);
    };
    for_each_variant(check);
    xlang::testing::pinned(xlang::Pin::Original, xlang::Isa::Scalar, check);
}

#[test]
fn guards_and_variables_with_no_value() {
    struct Pair {
        a: Vec<f64>,
        b: Vec<f64>,
    }
    #[xlang::tune(variants = 1)]
    fn copy(cell: &std::cell::RefCell<Pair>) {
        let mut g = cell.borrow_mut();
        for i in 0..g.b.len() {
            g.a[i] = g.b[i];
        }
    }
    #[xlang::tune(variants = 1)]
    fn double(x: &mut [f64]) {
        let mut t;
        for v in x {
            t = *v;
            *v += t;
        }
    }
    doubles(double);
    let cell = std::cell::RefCell::new(Pair { a: vec![0.0; 3], b: vec![1.0; 3] });
    copy(&cell);
    assert_eq!(cell.borrow().a, [1.0; 3]);
}

#[test]
fn a_borrow_that_ends_in_the_head_of_the_loop() {
    #[xlang::tune(variants = 1)]
    fn double(x: &mut [f64]) {
        let view = &*x;
        for i in 0..view.len() {
            x[i] *= 2.0;
        }
    }
    doubles(double);
}

#[test]
fn packed_structs() {
    #[repr(C, packed)]
    struct Packed {
        _tag: u8,
        by: f64,
    }
    #[xlang::tune(variants = 1)]
    fn scale(packed: &Packed, x: &mut [f64]) {
        for v in x {
            *v *= packed.by;
        }
    }
    doubles(|x| scale(&Packed { _tag: 0, by: 2.0 }, x));
}

#[test]
fn a_nest_ten_deep() {
    macro_rules! nest {
        ($x:ident, $n:ident, $($counter:ident)*) => { nest!(@ $x, $n, [$($counter)*], { for v in $x.iter_mut() { *v *= 2.0; } }); };
        (@ $x:ident, $n:ident, [$first:ident $($rest:ident)*], $body:block) => { nest!(@ $x, $n, [$($rest)*], { for $first in 0..$n $body }); };
        (@ $x:ident, $n:ident, [], $body:block) => {
            #[xlang::tune(variants = 1)]
            fn double($x: &mut [f64], $n: usize) $body
        };
    }
    nest!(x, n, _a _b _c _d _e _f _g _h _i);
    doubles(|x| double(x, 1));
}

/// An intrinsic is a function of its own only where its caller has lost the target features. Those on
/// integers are left out, since the debug information of `std` names some.
#[test]
fn intrinsics_are_inlined() {
    let program = std::fs::read(std::env::current_exe().unwrap()).unwrap();
    let program = String::from_utf8_lossy(&program);
    let symbols =
        program.split('\0').filter(|text| text.starts_with("_ZN") || text.starts_with("_R"));
    let [module, prefix] = [["core", "_arch"], ["_mm", "512_"]].map(|parts| parts.concat());
    let is_wide = |name: &&str| {
        name.contains(&module)
            && (name.contains(&prefix) || name.contains(&prefix.replace("512", "256")))
    };
    assert_eq!(
        symbols
            .filter(is_wide)
            .filter(|name| name.contains("_ps") || name.contains("_pd"))
            .collect::<Vec<_>>(),
        [""; 0]
    );
}

#[test]
fn the_log_says_what_stands_in_the_way() {
    #[xlang::tune(variants = 1)]
    fn grow<T: Copy + std::ops::AddAssign>(x: &mut [T]) {
        for step in 0..2 {
            std::hint::black_box(step);
            for v in x.iter_mut() {
                *v += *v;
            }
        }
    }
    if std::env::var_os("XLANG_LOG").is_some() {
        return grow(&mut [1u8; 9]);
    }
    let mut test = std::process::Command::new(std::env::current_exe().unwrap());
    let output = test.args(["the_log_says", "--nocapture"]).env("XLANG_LOG", "1").output().unwrap();
    let log = String::from_utf8(output.stderr).unwrap();
    for reason in ["cannot see what `black_box` does", "its types, containers or layout"] {
        assert_eq!(
            log.lines()
                .filter(|line| line.contains("::grow line ") && line.contains(reason))
                .count(),
            1,
            "{log}"
        );
    }
}
