//! Each way in which threads divide a nest, as the user writes it and as the planner finds it.

use std::panic::{AssertUnwindSafe, catch_unwind};

nest! {
    product |m, n, x, y, z| {
        for i in 0..m {
            for j in 0..n {
                let mut sum = y[i * n + j];
                for p in 0..m {
                    sum += x[i * m + p] * z[p * n + j];
                }
                y[i * n + j] = sum;
            }
        }
    }
    #[xlang::schedule(parallel(i, cyclic), jam(i, 3), vectorize(j))] cyclic;
    #[xlang::schedule(parallel(j, block_cyclic(B in [5])), vectorize(j))] block_cyclic_lanes;
    #[xlang::schedule(order(i, p, j), parallel(i))] with_a_buffer_for_each_thread;
    #[xlang::schedule(order(p, i, j), parallel(i))] with_a_buffer_that_all_share;
    #[xlang::schedule(pack(z, i), pack(x, j), parallel(i))] with_shared_and_private_packs;
    #[xlang::tune(threads, variants = 4)] planned;
}

nest! {
    triangle |m, n, x, y, z| {
        for i in 0..m {
            for j in 0..=i {
                y[i * m + j] += x[i] * z[j];
            }
        }
    }
    #[xlang::parallel(i)] #[xlang::tune(variants = 2)] rows;
    #[xlang::schedule(jam(i, 2), parallel(j), vectorize(j))] columns_inside_jammed_rows;
}

nest! {
    columns |m, n, x, y, z| {
        for i in 0..m {
            let scale = x[i] * 0.5;
            for j in 0..n {
                y[j] += scale * z[i * n + j];
            }
        }
    }
    #[xlang::schedule(parallel(j), vectorize(j))] with_one_join;
}

nest! {
    sequence |m, n, x, y, z| {
        for t in 0..3 {
            for i in 1..m {
                for j in 0..n {
                    z[i * n + j] = y[(i - 1) * n + j] + y[(i + 1) * n + j];
                }
            }
            for i in 1..m {
                for j in 0..n {
                    y[i * n + j] = z[i * n + j] * x[t];
                }
            }
            for i in 0..m {
                y[i * n] += x[i];
            }
        }
    }
    #[xlang::schedule(parallel(i))] with_joins_where_they_are_needed;
}

nest! {
    temporary |m, n, x, y, z| {
        let mut last = 0.0;
        for i in 0..m {
            last = x[i] * 2.0;
            for j in 0..n {
                z[j] = x[i * n + j] * last;
            }
            for j in 0..n {
                y[i * n + j] = z[j] + z[n - 1 - j];
            }
        }
        y[0] += last;
    }
    #[xlang::schedule(parallel(i))] is_left_as_the_last_iteration_had_it;
}

#[test]
fn the_rows_of_a_sparse_matrix_are_divided() {
    #[xlang::tune(threads, variants = 2)]
    fn product(starts: &[usize], columns: &[usize], x: &[f64], y: &mut [f64]) {
        for i in 0..y.len() {
            for k in starts[i]..starts[i + 1] {
                y[i] += x[columns[k]];
            }
        }
    }
    let starts: Vec<_> = (0..=90).map(|i| i * i / 9).collect();
    let (columns, x): (Vec<_>, _) =
        ((0..900).map(|k| k * 7 % 50).collect(), crate::values(50, 0.3));
    let row = |ends: &[usize]| columns[ends[0]..ends[1]].iter().fold(1.0, |sum, &at| sum + x[at]);
    let runs = crate::on_each_pool(|| {
        let mut y = vec![1.0; 90];
        product(&starts, &columns, &x, &mut y);
        assert!(y.into_iter().eq(starts.windows(2).map(row)));
    });
    assert!(runs.iter().any(crate::is_threaded), "{runs:#?}");

    // One thread finds the stray index, and the loop as written then panics at it.
    let stray = [&columns[..880], &[50; 20]].concat();
    let runs = crate::on_each_pool(|| {
        let mut y = vec![1.0; 90];
        let call = AssertUnwindSafe(|| product(&starts, &stray, &x, &mut y));
        assert!(catch_unwind(call).is_err());
        assert!(y.into_iter().eq(starts.windows(2).take(89).map(row).chain([1.0])));
    });
    assert!(!runs.is_empty() && runs.iter().all(|run| run.variant.is_err()), "{runs:#?}");
}

nest! {
    pivot |m, n, x, y, z| {
        for k in 0..m {
            for i in 0..m {
                for j in 0..m {
                    y[i * m + j] = y[i * m + j].min(y[i * m + k] * y[k * m + j] - 0.3);
                }
            }
        }
    }
    #[xlang::schedule(parallel(i))] is_cut_at_its_row;
}

nest! {
    sweep |m, n, x, y, z| {
        for i in 1..m {
            for j in 1..n {
                y[i * (n + 1) + j] = 0.4 * (y[(i - 1) * (n + 1) + j + 1] + y[i * (n + 1) + j - 1]);
            }
        }
    }
    #[xlang::schedule(skew(j, i, 1), tile(i = 3, j = 5), skew(j, i, 1), interchange(i, j), parallel(i))] wavefront;
    #[xlang::tune(threads, variants = 2)] planned_wavefront;
}

nest! {
    cosines |m, n, x, y, z| {
        for i in 0..m {
            for j in 0..n {
                y[i * n + j] = x[i * n + j] * x[j].cos();
            }
        }
    }
    #[xlang::schedule(memoize(i), parallel(i), vectorize(j))] with_a_table_that_all_share;
}
