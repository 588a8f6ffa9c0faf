//! Arrays with a shape and strides: the user's own, and those of libraries.

use super::View;

/// Lets xlang tune loops that index an array type of your own.
///
/// Implementing it states that `array[i]` (for `RANK` 1), or `array[(i, j)]` and `array[[i, j]]`,
/// is the element at `i * strides[0] + j * strides[1]`, that indexing does nothing else, and that it
/// panics only outside the shape. xlang checks the shape and the strides against the slice, so a
/// wrong implementation gives wrong results, but no undefined behaviour.
///
/// ```
/// # use xlang_runtime::views::Strided;
/// struct Image {
///     pixels: Vec<f32>,
///     width: usize,
///     height: usize,
/// }
///
/// impl Strided<2> for Image {
///     type Element = f32;
///
///     fn shape(&self) -> [usize; 2] {
///         [self.height, self.width]
///     }
///
///     fn strides(&self) -> [usize; 2] {
///         [self.width, 1]
///     }
///
///     fn elements(&self) -> &[f32] {
///         &self.pixels
///     }
///
///     fn elements_mut(&mut self) -> Option<&mut [f32]> {
///         Some(&mut self.pixels)
///     }
/// }
/// ```
pub trait Strided<const RANK: usize> {
    type Element;

    /// The length along each axis.
    fn shape(&self) -> [usize; RANK];

    /// How many elements one step along each axis moves by.
    fn strides(&self) -> [usize; RANK];

    fn elements(&self) -> &[Self::Element];

    /// The same elements, for writing. With the default, loops that write run as written.
    fn elements_mut(&mut self) -> Option<&mut [Self::Element]> {
        None
    }
}

/// What gives views with `RANK` axes, for reading or, with `WRITES`, for writing.
pub trait Grid<const RANK: usize, const WRITES: bool> {
    type Element;

    /// Whether `len`, `iter`, `nrows` and so on are known to mean what they say.
    const HAS_METHODS: bool;

    fn view(&self) -> View<Self::Element>;

    #[inline(always)]
    fn view_mut(&mut self) -> View<Self::Element> {
        View::NONE
    }
}

impl<const RANK: usize, const WRITES: bool, A: ?Sized + Strided<RANK>> Grid<RANK, WRITES> for A {
    type Element = A::Element;

    const HAS_METHODS: bool = false;

    #[inline(always)]
    fn view(&self) -> View<A::Element> {
        let (shape, strides, elements) = (self.shape(), self.strides(), self.elements());
        View::within(core::ptr::from_ref(elements).cast_mut(), shape, strides)
    }

    #[inline(always)]
    fn view_mut(&mut self) -> View<A::Element> {
        let (shape, strides) = (self.shape(), self.strides());
        self.elements_mut().map_or(View::NONE, |elements| View::within(elements, shape, strides))
    }
}
