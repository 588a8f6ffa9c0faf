//! Sizes that stand for the calls to come, where the shape is not known.

use super::number::{Number, Sizes};
use crate::ir::{Poly, Sym};
use crate::target::Isa;

#[derive(Clone, Copy)]
pub struct Specimen {
    usual: f32,
    /// A parameter that is small, while the others are not.
    small: Option<Sym>,
    /// Its share in choosing a portfolio.
    pub weight: f32,
    isa: Isa,
}

/// The parameter that a loop's size grows with.
fn driver(size: &Poly) -> Option<Sym> {
    size.terms().iter().find(|(_, coefficient)| *coefficient > 0).map(|(factors, _)| factors[0])
}

impl Specimen {
    pub fn middling(isa: Isa) -> Specimen {
        Specimen { usual: 96.0, small: None, weight: 1.0, isa }
    }

    /// For a nest whose bands' loops have these sizes. The fewer variants, the fewer specimens.
    pub fn spread(bands: &[Vec<Poly>], variants: usize, isa: Isa) -> Vec<Specimen> {
        let open = |sizes: &Vec<Poly>| sizes.iter().filter_map(driver).collect::<Vec<_>>();
        let mut drivers = bands.iter().map(open).max_by_key(Vec::len).unwrap_or_default();
        let even = |usual| Specimen { usual, ..Specimen::middling(isa) };
        let sizes: &[f32] = match (drivers.len(), variants) {
            (0, _) => &[1.0],
            (1, _) => &[2000.0, 1e6, 21.0],
            (2, 1) => &[200.0, 14.0],
            (2, _) => &[200.0, 1500.0, 29.0, 7.0],
            (3, 1) => &[96.0, 14.0],
            (3, _) => &[150.0, 1800.0, 23.0, 13.0, 5.0],
            (_, 1) => &[32.0],
            _ => &[32.0, 120.0, 11.0, 6.0],
        };
        let mut specimens: Vec<_> = sizes.iter().copied().map(even).collect();
        // Large calls take most of most programs' time.
        specimens.iter_mut().take(2).for_each(|specimen| specimen.weight = 2.0);
        drivers.sort_unstable();
        drivers.dedup();
        if (2..=3).contains(&drivers.len()) && variants > 2 {
            specimens.extend(drivers.into_iter().map(|small| Specimen {
                usual: 500.0,
                small: Some(small),
                weight: 0.6,
                isa,
            }));
        }
        specimens
    }
}

impl Sizes for Specimen {
    fn size(&self, poly: &Poly) -> Number {
        Number::Known(match poly.as_constant() {
            Some(constant) => constant.max(1) as f32,
            None if driver(poly) == self.small => 4.0,
            None => self.usual,
        })
    }

    fn cache(&self, level: usize) -> Number {
        Number::Known(1024.0 * self.isa.machine().cache_kib[level])
    }
}
