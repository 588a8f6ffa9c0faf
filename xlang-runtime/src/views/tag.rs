//! Questions about a type, asked without a value of it.

use core::marker::PhantomData;
use core::ops::Deref;
#[cfg(feature = "std")]
use std::{rc::Rc, sync::Arc};

/// Stands for a type.
pub struct Tag<T: ?Sized>(PhantomData<fn() -> *const T>);

impl<T: ?Sized> Clone for Tag<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Tag<T> {}

#[inline(always)]
pub fn tag<T: ?Sized>(_: *const T) -> Tag<T> {
    Tag::NEW
}

/// Starts code that is type-checked but never runs.
pub fn never() -> ! {
    unreachable!("a witness was evaluated")
}

/// A value for code that never runs.
pub fn any<T>() -> T {
    never()
}

/// The result of a method that is called only if no trait of the user's takes the call.
pub struct Decoy;

impl<T: ?Sized> Tag<T> {
    pub const NEW: Tag<T> = Tag(PhantomData);

    /// Whether the type is `U`, but for lifetimes.
    #[inline(always)]
    pub fn is<U: ?Sized>(self) -> bool {
        typeid::of::<T>() == typeid::of::<U>()
    }

    /// Whether it is a signed integer of 32 bits or more.
    #[inline(always)]
    pub fn is_offset(self) -> bool {
        self.is::<i32>() || self.is::<i64>() || (self.is::<isize>() && isize::BITS >= 32)
    }

    /// Whether it is any integer of 32 bits or more.
    #[inline(always)]
    pub fn is_count(self) -> bool {
        self.is_offset()
            || self.is::<u32>()
            || self.is::<u64>()
            || (self.is::<usize>() && usize::BITS >= 32)
    }

    /// By name, so that it holds for every version of that crate and needs none of them.
    #[inline(always)]
    pub fn is_complex(self) -> bool {
        core::any::type_name::<T>().starts_with("num_complex::Complex<")
    }

    #[inline(always)]
    fn is_type_of<U>(self, _: U) -> bool {
        self.is::<U>()
    }

    pub fn value(self) -> T
    where
        T: Sized,
    {
        never()
    }

    pub fn exclusive<'a>(self) -> &'a mut T {
        never()
    }

    pub fn reference<'a>(self) -> &'a T {
        never()
    }
}

macro_rules! integers {
    ($($ty:ident)*) => {
        impl<T: ?Sized> Tag<T> {
            /// Whether it is the type of the function `core::cmp::min`, for some integer.
            #[inline(always)]
            pub fn is_min(self) -> bool {
                $(self.is_type_of(core::cmp::min::<$ty>))||*
            }

            #[inline(always)]
            pub fn is_max(self) -> bool {
                $(self.is_type_of(core::cmp::max::<$ty>))||*
            }
        }

        $(impl Primitive for $ty {})*
    };
}

integers!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize);

/// A type whose own methods are chosen before those of any trait.
pub trait Primitive {}

impl Primitive for f32 {}
impl Primitive for f64 {}
impl Primitive for bool {}

/// A pointer whose `Deref` does nothing else, and gives the same place each time. Guards such as
/// `RefMut` are left out, because a second borrow through them ends the first.
pub trait Pointer {
    type Target: ?Sized;
}

/// What holds a number that is used as if it stood there itself.
pub trait Holder {
    type Number;
}

/// What has no fields, so that a `Deref` to it takes no part in finding one.
pub trait Fieldless {}

macro_rules! wrappers {
    ($trait:ident::$inner:ident, [$($bound:tt)*]: $first:ty $(, $rest:ty)*) => {
        impl<T: $($bound)*> $trait for $first {
            type $inner = T;
        }
        wrappers!($trait::$inner, [$($bound)*]: $($rest),*);
    };
    ($trait:ident::$inner:ident, [$($bound:tt)*]:) => {};
}

wrappers!(Pointer::Target, [?Sized]: &T, &mut T, core::cell::Ref<'_, T>);
#[cfg(feature = "std")]
wrappers!(Pointer::Target, [?Sized]: Box<T>, Rc<T>, Arc<T>);
wrappers!(Holder::Number, [Sized]: &T, &mut T, Option<T>);

impl<T> Fieldless for [T] {}
impl<T, const N: usize> Fieldless for [T; N] {}
#[cfg(feature = "std")]
impl<T> Fieldless for Vec<T> {}

/// Gives each question an inherent answer under a bound, and another for all other types.
macro_rules! questions {
    ($($(#[$($attribute:tt)*])* $name:ident: [$($bound:tt)*] => $known:literal, else $unknown:expr;)*) => {
        $(
            $(#[$($attribute)*])*
            impl<T: ?Sized + $($bound)*> Tag<T> {
                #[inline(always)]
                pub fn $name(self) -> bool {
                    $known
                }
            }
        )*

        /// The answers for a type of which nothing is known.
        pub trait Untagged: Copy {
            $(
                #[inline(always)]
                #[allow(clippy::wrong_self_convention)]
                fn $name(self) -> bool {
                    $unknown
                }
            )*

            #[inline(always)]
            fn peel(self) -> Self {
                self
            }

            #[inline(always)]
            fn xlang_is_owner(&self) -> bool {
                false
            }

            #[inline(always)]
            fn container(self) -> Tag<Decoy> {
                Tag::NEW
            }

            #[inline(always)]
            fn number(self) -> Self {
                self
            }
        }
    };
}

questions! {
    is_primitive: [Primitive] => true, else false;
    is_ord: [Ord] => true, else false;
    #[cfg(feature = "std")]
    is_float: [num_traits::Float] => true, else false;
    #[cfg(feature = "std")]
    is_num_cast: [num_traits::NumCast] => true, else false;
    #[cfg(feature = "std")]
    is_from_primitive: [num_traits::FromPrimitive] => true, else false;
    is_pointer: [Pointer] => true, else false;
    lacks_deref: [Deref] => false, else true;
    derefs_to_slice: [Deref<Target: Fieldless>] => true, else false;
}

impl<T: ?Sized> Untagged for Tag<T> {}

impl<T: ?Sized + Pointer> Tag<T> {
    #[inline(always)]
    pub fn peel(self) -> Tag<T::Target> {
        Tag::NEW
    }
}

impl<T: super::container::Container> Tag<T> {
    /// Itself, if it is a known container other than a slice.
    #[inline(always)]
    pub fn container(self) -> Tag<T> {
        self
    }
}

impl<T: Holder> Tag<T> {
    #[inline(always)]
    pub fn number(self) -> Tag<T::Number> {
        Tag::NEW
    }
}

impl<T: ?Sized> Tag<T> {
    #[inline(always)]
    pub fn needs_drop(self) -> bool {
        core::mem::needs_drop::<T>()
    }
}
