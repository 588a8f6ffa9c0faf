//! Iterators and the methods of slices.

use super::*;

impl Generator<'_> {
    pub(super) fn zip(&mut self) -> Option<Item> {
        let size = pick(self.rng, &[Int::Number(2), Int::Number(3), Int::Name("k")]);
        let (mut target, mut source) = (self.walk(WRITTEN)?, self.walk(READ)?);
        if self.chance(30) {
            target.pieces =
                Some((pick(self.rng, &[Pieces::Chunks, Pieces::ExactChunks]), size.clone()));
        }
        if self.chance(40) {
            let all = [Pieces::Chunks, Pieces::ExactChunks, Pieces::Windows];
            source.pieces = Some((pick(self.rng, &all), size));
        }
        if self.chance(40) {
            source.len = None;
        }
        let idiom = pick(self.rng, &[ZipIdiom::For, ZipIdiom::ForEach, ZipIdiom::Enumerated]);
        let (update, adapters) = (self.update(), self.adapters());
        Some(Item::Zip(Box::new(Zip { target, update, source, adapters, idiom })))
    }

    fn walk(&mut self, among: std::ops::Range<usize>) -> Option<Walk> {
        let (first, len) = (self.start(among)?, Int::Name(pick(self.rng, &SIZES)));
        Some(Walk { first, len: Some(len), pieces: None, adapters: self.adapters() })
    }

    /// An element at which a long slice may start.
    fn start(&mut self, among: std::ops::Range<usize>) -> Option<Place> {
        Some(self.element(among)).filter(|place| !["rgb", "pairs"].contains(&place.name))
    }

    fn adapters(&mut self) -> Vec<Adapter> {
        let count = pick(self.rng, &[0, 0, 0, 0, 1, 1, 2, 3]);
        let adapter = |_| {
            let number = pick(self.rng, &[Int::Number(2), Int::Number(3), Int::Name("d")]);
            match self.rng.u8(..4) {
                0 => Adapter::Skip(number),
                1 => Adapter::Take(Int::Name(pick(self.rng, &SIZES))),
                2 => Adapter::StepBy(number),
                _ => Adapter::Rev,
            }
        };
        (0..count).map(adapter).collect()
    }

    pub(super) fn bulk(&mut self) -> Option<Item> {
        let (first, len) = (self.start(WRITTEN)?, Int::Name(pick(self.rng, &SIZES)));
        let method = match self.rng.u8(..4) {
            0 => Bulk::Fill,
            1 => Bulk::CopyFrom(self.start(READ).filter(|source| source.ty == first.ty)?),
            2 => Bulk::Swap,
            _ => Bulk::Split(self.update()),
        };
        Some(Item::Bulk(first, len, method))
    }
}
