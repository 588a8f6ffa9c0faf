//! One call of a kernel with its data, ready to repeat.

use std::hint::black_box;
use std::ops::{Deref, DerefMut};
use std::time::{Duration, Instant};

/// A call and the array that it writes.
pub trait Job {
    /// Makes the call `calls` times.
    fn time(&mut self, calls: u64) -> Duration;

    /// What the calls so far have left, converted exactly.
    fn output(&self) -> Vec<f64>;
}

/// An element of an array.
pub trait Element: Copy + Default + Into<f64> + 'static {
    /// Floats lie between -1 and 1.
    fn random(source: &mut fastrand::Rng) -> Self;
}

impl Element for f64 {
    fn random(source: &mut fastrand::Rng) -> f64 {
        2.0 * source.f64() - 1.0
    }
}

impl Element for f32 {
    fn random(source: &mut fastrand::Rng) -> f32 {
        2.0 * source.f32() - 1.0
    }
}

impl Element for u8 {
    fn random(source: &mut fastrand::Rng) -> u8 {
        source.u8(..)
    }
}

/// A slice that starts on a cache line, so that times do not depend on the allocator's luck.
pub struct Array<T> {
    storage: Vec<T>,
    start: usize,
}

impl<T: Element> Array<T> {
    const LINE: usize = 64;

    /// The same `seed` gives the same elements.
    pub fn random(seed: u64, len: usize) -> Array<T> {
        let mut storage = Vec::<T>::with_capacity(len + Self::LINE);
        let start = storage.as_ptr().addr().wrapping_neg() % Self::LINE / size_of::<T>();
        let mut source = fastrand::Rng::with_seed(seed);
        storage.resize(start, T::default());
        storage.resize_with(start + len, || T::random(&mut source));
        Array { storage, start }
    }
}

impl<T> Deref for Array<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.storage[self.start..]
    }
}

impl<T> DerefMut for Array<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.storage[self.start..]
    }
}

struct Call<T, F> {
    output: Array<T>,
    call: F,
}

impl<T: Element, F: FnMut(&mut [T])> Job for Call<T, F> {
    fn time(&mut self, calls: u64) -> Duration {
        let (output, start) = (&mut *self.output, Instant::now());
        for _ in 0..calls {
            (self.call)(black_box(output));
        }
        start.elapsed()
    }

    fn output(&self) -> Vec<f64> {
        self.output.iter().map(|&element| element.into()).collect()
    }
}

/// A job whose output starts as `len` random elements, and carries over from call to call.
pub fn job<T: Element>(len: usize, call: impl FnMut(&mut [T]) + 'static) -> Box<dyn Job> {
    Box::new(Call { output: Array::random(0, len), call })
}

/// A job that copies `input` to its output before each call, for a kernel that consumes it.
/// The copy is part of the time.
pub fn job_in_place<T: Element>(
    input: Array<T>,
    mut call: impl FnMut(&mut [T]) + 'static,
) -> Box<dyn Job> {
    job(input.len(), move |output| {
        output.copy_from_slice(&input);
        call(output);
    })
}

/// A job for a function of `m` by `k` and `k` by `n` matrices, which writes an `m` by `n` one.
pub fn product<T: Element>(
    multiply: impl Fn(usize, usize, usize, &[T], &[T], &mut [T]) + 'static,
    [m, k, n]: [usize; 3],
) -> Box<dyn Job> {
    let (a, b) = (Array::random(1, m * k), Array::random(2, k * n));
    job(m * n, move |c| multiply(m, k, n, &a, &b, c))
}
