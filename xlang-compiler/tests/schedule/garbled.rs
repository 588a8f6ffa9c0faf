//! Schedules with tokens dropped, doubled or swapped give an answer, and never a panic.

use crate::example::Context;

const FUNCTION: &str = "fn f(n: usize, a: &[f64], b: &mut [f64]) {
    'rows: for i in 0..n {
        b[i] = 0.0;
        for j in 0..i { b[i] += a[i * n + j]; }
        for j in 0..n { for k in 0..3 { b[n + 3 * j + k] += a[3 * j + k]; } }
    }
}";

const DIRECTIVES: [&str; 14] = [
    "unroll( j . 2 , U in 1 ..= 2 ) , where U > 1",
    "jam( i , [ 2 , 3 ] )",
    "stripmine( j , 4 , jj )",
    "tile( 'rows = 2 , j = 1048576 )",
    "permute( i , j )",
    "reverse( j ) , shift( k , - 1 )",
    "skew( j , i , 2 )",
    "peel( j , - 2 )",
    "fuse( j , j )",
    "fission( i )",
    "coalesce( j , k )",
    "vectorize( j , width = 2 , tail = fold )",
    "pack( a , j ) , prefetch( a , i , 2 )",
    "rewrite( for j in L .. H { B } => for j in ( L .. H ) . step_by( 2 ) { B ; if j + 1 < H { B( j = j + 1 ) } } )",
];

#[test]
fn garbled_schedules_never_panic() {
    let mut random = fastrand::Rng::with_seed(3);
    let vocabulary: Vec<_> = DIRECTIVES.iter().flat_map(|text| text.split(' ')).collect();
    let (mut accepted, mut refused) = (0, 0);
    for _ in 0..1500 {
        let chosen: Vec<_> =
            (0..random.usize(1..4)).filter_map(|_| random.choice(DIRECTIVES)).collect();
        let text = chosen.join(" , ");
        let mut words: Vec<_> = text.split(' ').collect();
        let (at, other) =
            (random.usize(..words.len()), vocabulary[random.usize(..vocabulary.len())]);
        match random.u8(..4) {
            0 => drop(words.remove(at)),
            1 => words.insert(at, other),
            2 => words[at] = other,
            _ => {}
        }
        let source = format!("#[schedule({})] {FUNCTION}", words.join(" "));
        if syn::parse_str::<syn::ItemFn>(&source).is_ok() {
            let outcome =
                std::panic::catch_unwind(|| Context::default().run(&source)).expect(&source);
            *(if outcome.starts_with("error") { &mut refused } else { &mut accepted }) += 1;
        }
    }
    assert!(accepted > 100 && refused > 100, "{accepted} accepted, {refused} refused");
}
