//! The attributes of xlang: tokens in, tokens and diagnostics out.
//!
//! The first of them on an item takes the others off and expands them all.

mod transform;

use proc_macro::TokenStream;
use proc_macro2::{Ident, Span};
use transform::Pending;
use xlang_compiler::environment::Features;

const FEATURES: Features = Features {
    std: cfg!(feature = "std"),
    frozen: cfg!(feature = "frozen"),
    rayon: cfg!(feature = "rayon"),
};

fn expand(name: &str, arguments: TokenStream, item: TokenStream) -> TokenStream {
    Pending::new(Ident::new(name, Span::call_site()), arguments.into(), item.into()).expand().into()
}

#[doc(hidden)]
#[proc_macro]
pub fn __define(input: TokenStream) -> TokenStream {
    transform::define(input.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

#[doc(hidden)]
#[proc_macro]
pub fn __resume(input: TokenStream) -> TokenStream {
    syn::parse_macro_input!(input as Pending).expand().into()
}

macro_rules! attributes {
    ($($(#[$doc:meta])* $name:ident)*) => {$(
        $(#[$doc])*
        #[proc_macro_attribute]
        pub fn $name(arguments: TokenStream, item: TokenStream) -> TokenStream {
            expand(stringify!($name), arguments, item)
        }
    )*};
}

attributes! {
    /// Compiles the loop nests of a function into SIMD variants, and runs the fastest for each shape.
    ///
    /// On a `mod { }` or an `impl` block it applies to each function there, and sees the block's
    /// types and helpers.
    ///
    /// | option | meaning |
    /// |---|---|
    /// | `fp = exact`, `fused` or `fast` | The bits of the plain loop (the default); `a * b + c` may round once; sums may also be reordered. |
    /// | `types(T = [f32, f64])` | The types of a type name or a place, where the usual guesses miss. |
    /// | `pure(f, g)` | These outside functions have no side effects. |
    /// | `threads` | Variants may use the caller's rayon pool. It needs the feature `rayon`. |
    /// | `realtime` | A call never allocates, locks or times. |
    /// | `variants = 16` | The most general variants for a nest. |
    /// | `crate = path` | Where xlang is, if it is renamed or re-exported. |
    tune

    /// Adds variants in which some values are constants: `specialize(m = 10, n in [4, 8])`.
    ///
    /// A name is a parameter, a local, a field (`self.cols`) or a length (`x.len()`). A value is an
    /// integer or a `bool`. Other values take the general variants.
    specialize

    /// Says exactly which schedules to try: parameters, directives in order, and `where` constraints.
    ///
    /// With `tune` beside it, the planner completes them. It takes the options of `tune` too.
    schedule

    /// Unrolls a loop: `unroll(j, 4)`, `unroll(j, full)`, or `unroll(U in 1..=3)` for the innermost.
    unroll

    /// Swaps two loops: `interchange(i, j)`.
    interchange

    /// Splits loops into blocks: `tile(i = 32, j = 64)`.
    tile

    /// Runs SIMD lanes along a loop: `vectorize(j)`, `vectorize(j, width = 4, tail = fold)`.
    vectorize

    /// Divides a loop among the threads of the caller's rayon pool: `parallel(i)`, `parallel(i, cyclic)`
    /// or `parallel(i, block_cyclic(16))`. It needs the feature `rayon`.
    parallel
}
