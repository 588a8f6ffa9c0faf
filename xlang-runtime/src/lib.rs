//! What generated code calls at run time. It knows nothing of the compiler.
#![cfg_attr(not(feature = "std"), no_std)]

pub mod buffer;
pub mod cpu;
#[cfg(all(feature = "std", target_has_atomic = "64"))]
pub mod decision;
#[cfg(target_has_atomic = "64")]
pub mod dispatch;
pub mod distinct;
pub mod estimate;
#[cfg(all(feature = "selection", target_has_atomic = "64"))]
pub mod selection;
#[cfg(all(feature = "std", target_has_atomic = "64"))]
pub mod settings;
pub mod simd;
#[cfg(all(feature = "std", target_has_atomic = "64"))]
pub mod testing;
#[cfg(feature = "rayon")]
pub mod threads;
#[cfg(all(feature = "std", target_has_atomic = "64"))]
pub mod tuner;
pub mod views;

pub use views::Rows;

/// Stands before a nest in a build that has no variants, so that the log and verification say so.
#[cfg(all(feature = "std", target_has_atomic = "64"))]
#[macro_export]
macro_rules! absent {
    ($function:literal, $nest:literal, $realtime:literal) => {{
        use ::core::sync::atomic::AtomicBool;
        static ANNOUNCED: AtomicBool = AtomicBool::new(false);
        $crate::tuner::absent(
            $crate::dispatch::Name {
                module: ::core::module_path!(),
                function: $function,
                nest: $nest,
            },
            $realtime,
            &ANNOUNCED,
        );
    }};
}

/// Here there is nobody to tell that a build has no variants.
#[cfg(not(all(feature = "std", target_has_atomic = "64")))]
#[macro_export]
macro_rules! absent {
    ($function:literal, $nest:literal, $realtime:literal) => {};
}

/// The folder of the package that is being compiled, where winners are recorded.
#[cfg(feature = "selection")]
#[macro_export]
macro_rules! package {
    () => {
        match ::core::option_env!("CARGO_MANIFEST_DIR") {
            ::core::option::Option::Some(folder) => folder,
            ::core::option::Option::None => "",
        }
    };
}

/// Empty, so that an ordinary binary does not depend on where it was built.
#[cfg(not(feature = "selection"))]
#[macro_export]
macro_rules! package {
    () => {
        ""
    };
}
