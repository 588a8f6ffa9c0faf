//! Transformations that the tests use from another crate.
#![deny(warnings, missing_docs)]

loops::transform! {
    /// Joins two loops of the same range.
    pub fn fusion(a, b) {
        rewrite {
            for a in LO..HI { FIRST }
            for b in LO..HI { SECOND }
            =>
            for a in LO..HI { FIRST; SECOND(b = a) }
        }
    }

    /// Jams `rows` and puts the lanes along `columns`.
    pub fn register_tile(rows, columns) {
        crate::outer::unroll_and_jam!(rows, R in [2, 3]), vectorize(columns)
    }
}

/// Transformations of outer loops.
pub mod outer {
    loops::transform! {
        /// Runs `U` iterations of `l` in each trip of the loop inside it.
        pub fn unroll_and_jam(l, U) {
            rewrite {
                for l in LO..HI { for J in START..END { BODY } }
                =>
                for l in (LO..HI).step_by(U) {
                    if l + U <= HI {
                        for J in START..END { for copy in 0..U { BODY(l = l + copy) } }
                    } else {
                        for rest in l..HI { for J in START..END { BODY(l = rest) } }
                    }
                }
            },
            unroll(copy, full),
        }
    }
}
