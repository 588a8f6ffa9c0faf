//! Values whose types only the user's own code fixes: a nest's result, and pure functions.

use super::{Tag, View, exclusive};
use core::mem::{ManuallyDrop, transmute_copy};

/// Gives a value the type that its type id has shown it to have.
#[inline(always)]
fn same<From, To>(value: From) -> To {
    assert!(Tag::<From>::NEW.is::<To>());
    // SAFETY: the types differ at most in lifetimes, and callers use it only for types with none.
    unsafe { transmute_copy(&ManuallyDrop::new(value)) }
}

type SetLen<R> = unsafe fn(&mut R, usize);

/// Holds the value of a nest that is an expression. The loop as written decides what `R` is.
pub struct Outcome<R> {
    value: Option<R>,
    /// For a `Vec`: how many elements the kernel writes, and how to set its length.
    finish: Option<(usize, SetLen<R>)>,
}

impl<R> Default for Outcome<R> {
    #[inline(always)]
    fn default() -> Self {
        Outcome { value: None, finish: None }
    }
}

impl<R> Outcome<R> {
    #[inline(always)]
    pub fn new() -> Self {
        Outcome::default()
    }

    /// The place for a result of the primitive type `N`.
    #[inline(always)]
    pub fn scalar<N: Copy + Default + 'static>(&mut self) -> View<N> {
        if !Tag::<R>::NEW.is::<N>() {
            return View::NONE;
        }
        exclusive(core::ptr::from_mut(self.value.insert(same(N::default()))).cast())
    }

    /// The uninitialised elements of a result that is a `Vec<N>`.
    #[inline(always)]
    pub fn collect<N: Copy + 'static>(&mut self, len: i64) -> View<N> {
        #[cfg(feature = "std")]
        if let (true, Ok(len)) = (Tag::<R>::NEW.is::<Vec<N>>(), usize::try_from(len)) {
            let mut elements = Vec::<N>::new();
            if elements.try_reserve_exact(len).is_ok() {
                let first = elements.as_mut_ptr();
                self.value = Some(same(elements));
                // SAFETY: `R` is `Vec<N>`, and `take` is told that the elements are written.
                self.finish = Some((len, |vec, len| unsafe {
                    (*core::ptr::from_mut(vec).cast::<Vec<N>>()).set_len(len)
                }));
                return View::strided(first, [len], [1]);
            }
        }
        let _ = len;
        View::NONE
    }

    /// # Safety
    /// A kernel has written all of the last view that this gave.
    #[inline(always)]
    pub unsafe fn take(self) -> R {
        let Some(mut value) = self.value else { super::never() };
        if let Some((len, set_len)) = self.finish {
            // SAFETY: the caller's promise.
            unsafe { set_len(&mut value, len) };
        }
        value
    }
}

macro_rules! callees {
    ($($name:ident($($argument:ident: $actual:ident as $guessed:ident),*);)*) => {$(
        /// A pointer to a function, if it has the guessed signature.
        #[inline(always)]
        pub fn $name<$($guessed: 'static,)* Guessed: 'static, $($actual,)* Actual, F>(_: F) -> Option<fn($($guessed),*) -> Guessed>
        where
            F: Fn($($actual),*) -> Actual + Copy,
        {
            let is_right = $(Tag::<$actual>::NEW.is::<$guessed>() &&)* Tag::<Actual>::NEW.is::<Guessed>();
            let pointer: fn($($guessed),*) -> Guessed = |$($argument),*| {
                // SAFETY: `F` has no size and is `Copy`, and this was given a value of it.
                let function: F = unsafe { core::ptr::NonNull::dangling().read() };
                same(function($(same($argument)),*))
            };
            (is_right && size_of::<F>() == 0).then_some(pointer)
        }
    )*};
}

callees! {
    callee1(a: A as W);
    callee2(a: A as W, b: B as X);
    callee3(a: A as W, b: B as X, c: C as Y);
    callee4(a: A as W, b: B as X, c: C as Y, d: D as Z);
}
