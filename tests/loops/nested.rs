//! Containers inside containers, at indices that are fixed before a nest.

#[derive(Clone, Debug)]
pub struct Layer {
    pub weights: Vec<Vec<f64>>,
    pub outputs: Vec<f64>,
}

differential! { layers: Mixed;
    [xlang::tune(variants = 2)] fn f(layers: &mut [Layer], l: usize, back: usize, x: &[f64]) {
        for i in 0..layers[l].outputs.len() {
            let mut s = 0.0;
            for k in 0..x.len() {
                s += layers[l].weights[i][k] * if l == 0 { x[k] } else { layers[l - back].outputs[k] };
            }
            layers[l].outputs[i] = s;
        }
    }
    |n| [(0, 1), (1, 1), (1, 0), (2, 1)].map(|(l, back)| {
        let mut layers = [1, 2].map(|seed| Layer { weights: rows(n, n, seed), outputs: data(n, seed) });
        (outcome(|| f(&mut layers, l, back, &data(n, 3))), layers)
    })
}

differential! { three_deep: Tuned;
    [xlang::tune(variants = 2)] fn f(w: &mut Vec<Vec<Vec<f32>>>, n: usize) {
        for l in 1..w.len() {
            for i in 0..3 { for j in 0..n { w[l][i][j] += 0.5 * w[l - 1][i][j]; } }
        }
    }
    |n| { let mut w = (1..4).map(|seed| rows(3, n, seed)).collect(); f(&mut w, n); w }
}

differential! { two_rows_that_may_be_one: Mixed;
    [xlang::tune(variants = 2)] fn f(a: &mut [Vec<f64>], to: usize, from: usize) {
        for j in 1..a[to].len() { a[to][j] -= a[from][j - 1]; }
    }
    |n| [(0, 1), (1, 1), (2, 0)].map(|(to, from)| { let mut a = rows(2, n, 1); (outcome(|| f(&mut a, to, from)), a) })
}

differential! { a_row_among_those_that_are_run_over: Tuned;
    [xlang::tune(variants = 2)] fn f(a: &mut [Vec<f64>], n: usize, pivot: usize, mut row: usize) {
        for i in 0..a.len() { for j in 0..n { a[i][j] -= 0.5 * a[pivot][j]; } }
        a.reverse();
        while row < a.len() { for j in 0..n { a[row][j] += 1.0; } row += 1; }
    }
    |n| { let mut a = rows(5, n, 1); f(&mut a, n, 2, 1); a }
}
