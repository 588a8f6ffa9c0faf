//! The macros in which an instruction set's table is written.
//!
//! In a table, operands have the types that the intrinsics take.

/// Declares a register type, and gives it the same `Vector` items for each type of lane.
macro_rules! register {
    ($(#[$doc:meta])* $name:ident($bits:ty) in $class:ident, $features:literal {
        $(bits $op:ident = $intrinsic:ident;)*
        $(fn $method:ident($($argument:tt)*) $(-> $result:ty)? $body:block)*
    }) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        pub struct $name<T>($bits, core::marker::PhantomData<T>);

        impl<T: super::Lane> super::vector::Register for $name<T> {
            type Lane = T;
            type Whole = Self;
        }

        impl<T: super::Lane> super::Vector for $name<T> {
            #[cfg(not(xlang_emulate_avx512))]
            #[inline]
            #[target_feature(enable = $features)]
            unsafe fn settle(self) {
                core::arch::asm!("/* {} */", in($class) self.0, options(nomem, nostack, preserves_flags));
            }

            $(
                #[inline]
                #[cfg_attr(not(xlang_emulate_avx512), target_feature(enable = $features))]
                unsafe fn $op(a: Self, b: Self) -> Self {
                    Self($intrinsic(a.0, b.0), core::marker::PhantomData)
                }
            )*

            $(
                #[inline]
                #[cfg_attr(not(xlang_emulate_avx512), target_feature(enable = $features))]
                unsafe fn $method($($argument)*) $(-> $result)? $body
            )*
        }
    };
}

/// Implements `Floats` for a register.
macro_rules! floats {
    ($name:ty as $native:ty, $features:literal, splat = $splat:ident;
        $($op:ident($($argument:ident),*) = $value:expr;)*
    ) => {
        impl super::Floats for $name {
            #[inline]
            #[cfg_attr(not(xlang_emulate_avx512), target_feature(enable = $features))]
            unsafe fn broadcast(value: Self::Lane) -> Self {
                core::mem::transmute::<$native, Self>($splat(value))
            }

            $(
                #[inline]
                #[cfg_attr(not(xlang_emulate_avx512), target_feature(enable = $features))]
                unsafe fn $op($($argument: Self),*) -> Self {
                    $(let $argument = core::mem::transmute::<Self, $native>($argument);)*
                    core::mem::transmute::<_, Self>($value)
                }
            )*
        }
    };
}

/// Implements `Integers` for a register. An operation that is not listed runs lane by lane.
macro_rules! integers {
    ($name:ident, $features:literal; $($lane:ty: $($op:ident = $intrinsic:expr),*;)*) => {$(
        impl super::Integers for $name<$lane> {
            $(
                #[inline]
                #[cfg_attr(not(xlang_emulate_avx512), target_feature(enable = $features))]
                unsafe fn $op(a: Self, b: Self) -> Self {
                    use core::mem::transmute;
                    transmute::<_, Self>($intrinsic(transmute::<Self, _>(a), transmute::<Self, _>(b)))
                }
            )*
        }
    )*};
}

/// Implements `Convert` between two types of lane in one register.
macro_rules! conversions {
    ($name:ident, $features:literal; $($from:ty => $to:ty: |$a:ident| $value:expr;)*) => {$(
        impl super::Convert<$name<$from>> for $name<$to> {
            #[inline]
            #[cfg_attr(not(xlang_emulate_avx512), target_feature(enable = $features))]
            unsafe fn step($a: $name<$from>) -> Self {
                let $a = core::mem::transmute::<$name<$from>, _>($a);
                core::mem::transmute::<_, Self>($value)
            }
        }
    )*};
}
