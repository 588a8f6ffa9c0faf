//! The list of workloads. Each module of the library has a module of the same name here.
#![cfg_attr(not(feature = "default"), allow(unused, reason = "some modules are left out"))]

use crate::Job;
use std::hint::black_box;

/// Which build of the library to call. Both come from one source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Build {
    /// With the attributes ignored.
    Plain,
    /// As users get it.
    Tuned,
}

/// How close the tuned build must come to the plain one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Results {
    /// The same bits.
    Exact,
    /// The same but for the rounding of `f64` sums.
    Rounded,
}

/// A way to call one function of the library at any size.
pub struct Workload {
    /// Its path in the library.
    pub name: &'static str,
    /// The sizes to time, from small to large.
    pub sizes: Vec<Vec<usize>>,
    pub results: Results,
    prepare: Box<Prepare>,
}

type Prepare = dyn Fn(Build, &[usize]) -> Box<dyn Job>;

impl Workload {
    /// The data depends on `sizes` alone.
    ///
    /// # Panics
    /// If there are not as many sizes as in each of [`Workload::sizes`].
    pub fn job(&self, build: Build, sizes: &[usize]) -> Box<dyn Job> {
        (self.prepare)(build, sizes)
    }

    fn new<F: Copy + 'static, const N: usize>(
        (name, plain, tuned): (&'static str, F, F),
        sizes: &[[usize; N]],
        prepare: impl Fn(F, [usize; N]) -> Box<dyn Job> + 'static,
    ) -> Workload {
        let prepare = move |build, sizes: &[usize]| {
            let function = if build == Build::Plain { plain } else { tuned };
            let sizes = sizes.try_into().expect("one size for each dimension");
            // Neither build may be inlined, or learn the sizes at compile time.
            prepare(black_box(function), black_box(sizes))
        };
        let sizes = sizes.iter().map(Vec::from).collect();
        Workload { name, sizes, results: Results::Exact, prepare: Box::new(prepare) }
    }

    fn rounded(self) -> Workload {
        Workload { results: Results::Rounded, ..self }
    }
}

/// A function's name, and pointers to its two builds.
macro_rules! kernel {
    ($module:ident::$name:ident) => {{
        let [plain, tuned] = [xlang_kernels_plain::$module::$name, xlang_kernels::$module::$name];
        (concat!(stringify!($module), "::", stringify!($name)), plain, tuned)
    }};
}

#[cfg(feature = "image")]
mod image;
#[cfg(feature = "in_place")]
mod in_place;
#[cfg(feature = "linear")]
mod linear;
#[cfg(feature = "multiply")]
mod multiply;
#[cfg(feature = "products")]
mod products;
#[cfg(feature = "signal")]
mod signal;
#[cfg(feature = "stencil")]
mod stencil;
#[cfg(feature = "tensor")]
mod tensor;

/// Those of the modules whose features are on.
pub fn workloads() -> impl Iterator<Item = Workload> {
    let modules: [fn() -> Vec<Workload>; _] = [
        #[cfg(feature = "multiply")]
        multiply::workloads,
        #[cfg(feature = "products")]
        products::workloads,
        #[cfg(feature = "tensor")]
        tensor::workloads,
        #[cfg(feature = "linear")]
        linear::workloads,
        #[cfg(feature = "in_place")]
        in_place::workloads,
        #[cfg(feature = "stencil")]
        stencil::workloads,
        #[cfg(feature = "image")]
        image::workloads,
        #[cfg(feature = "signal")]
        signal::workloads,
    ];
    modules.into_iter().flat_map(|module| module())
}

/// Sizes as in `10x10x100`.
pub fn show_sizes(sizes: &[usize]) -> String {
    sizes.iter().map(usize::to_string).collect::<Vec<_>>().join("x")
}
