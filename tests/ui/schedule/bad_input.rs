macro_rules! scale {
    ($($(#[$($attribute:tt)*])* $name:ident)*) => {$(
        $(#[$($attribute)*])*
        fn $name(m: usize, n: usize, a: &mut [f64]) {
            'rows: for i in 0..m {
                for j in 0..n {
                    a[i * n + j] *= 2.0;
                }
            }
        }
    )*};
}

scale! {
    #[xlang::unroll(k, 2)] unknown_loop
    #[xlang::schedule(reverse(i), vectorise(j))] unknown_directive
    #[xlang::tile(i = 8, j = 0)] zero_factor
    #[xlang::unroll(U in 3..3)] empty_range
    #[xlang::unroll(j, U in 1..=1_000_000)] huge_range
    #[xlang::schedule(jam(i, A in 1..=30), jam(j, B in 1..=30))] huge_space
    #[xlang::schedule(jam(i, 100), unroll(j, 100))] huge_code
    #[xlang::schedule(U in 1..=3, unroll(j, U), where U > 3)] nothing_left
    #[xlang::schedule(unroll(j, full))] variable_trip_count
}

#[xlang::unroll(i, 2)]
fn unreadable(n: usize) {
    for i in 0..n {
        println!("{i}");
    }
}

fn main() {}
