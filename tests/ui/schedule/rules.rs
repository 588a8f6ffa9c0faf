xlang::transform! {
    fn skip_first(l) { rewrite(for l in LO..HI { BODY } => for l in LO + 1..HI { BODY }) }
    fn twice(l) { rewrite(for l in LO..HI { BODY } => for l in LO..HI { BODY; BODY }) }
    fn backwards(l) {
        rewrite(for l in LO..HI { BODY } => for l in LO..HI { BODY(l = LO + HI - 1 - l) })
    }
    fn forever(l) { forever!(l) }
}

macro_rules! running_sum {
    ($($(#[$($attribute:tt)*])* $name:ident)*) => {$(
        $(#[$($attribute)*])*
        fn $name(n: usize, a: &mut [f64]) {
            for i in 1..n {
                a[i] += a[i - 1];
            }
        }
    )*};
}

running_sum! {
    #[xlang::schedule(skip_first!(i))] drops_work
    #[xlang::schedule(twice!(i))] repeats_work
    #[xlang::schedule(backwards!(i))] reorders_work
    #[xlang::schedule(repeat(backwards!(i)))] matches_forever
    #[xlang::schedule(forever!(i))] calls_itself
    #[xlang::schedule(backwards!(i, 2))] too_many_arguments
}

fn main() {}
