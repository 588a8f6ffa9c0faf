//! Each directive, alone and in company, on imperfect and triangular nests.

nest! {
    labelled |m, n, x, y, z| {
        'rows: for _ in 0..m {
            for _ in 0..n {
                y[0] += z[0];
                z[1] *= x[0];
            }
        }
    }
    #[xlang::schedule(fission('rows), unroll(_.2, 3))] #[deny(unused_labels)] by_label_and_position;
}

nest! {
    imperfect |m, n, x, y, z| {
        for i in 0..m {
            z[i] *= 0.5;
            for j in 0..n {
                let mut sum = z[i];
                for p in 0..m {
                    sum += x[i * m + p] * x[p * n + j];
                }
                y[i * n + j] = sum;
            }
        }
    }
    #[xlang::schedule(identity)] identity;
    #[xlang::schedule(unroll(p, 3), unroll(i, 2))] unroll;
    #[xlang::schedule(jam(i, 3), jam(j, 2))] jam;
    #[xlang::schedule(vectorize(j), jam(j, 2), jam(i, 2))] vectorize_outer;
    #[xlang::schedule(vectorize(i, width = 4, tail = scalar))] vectorize_outermost;
    #[xlang::schedule(order(i, p, j), vectorize(j))] order;
    #[xlang::schedule(permute(i, j, p))] permute;
    #[xlang::schedule(tile(i = 4, j = 8, p = 5), unroll(j_in, full))] tile;
    #[xlang::schedule(fission(j), reverse(j.2), peel(p, -2))] fission;
    #[xlang::schedule(stripmine(j, 16, jj), order(j, i, jj), pack(x, jj), vectorize(jj))] pack;
    #[xlang::schedule(prefetch(x, p, 4), prefetch(y, j, 16))] prefetch;
    #[xlang::schedule(reverse(j), shift(j, -3), skew(j, i, 2), vectorize(j))] reindexed_lanes;
}

nest! {
    triangular |m, n, x, y, z| {
        for i in 0..m {
            for j in 0..=i {
                y[i * m + j] = x[i] * x[j] - y[i * m + j];
                z[j] += y[i * m + j];
            }
            y[i * m + i] += 1.0;
        }
    }
    #[xlang::schedule(interchange(i, j), unroll(i, 2))] interchange;
    #[xlang::schedule(tile(i = 4, j = 3))] tile;
    #[xlang::schedule(jam(i, 3), vectorize(j))] jam_and_vectorize;
    #[xlang::schedule(interchange(i, j), vectorize(j))] lanes_with_different_ranges;
    #[xlang::schedule(peel(j, -1), peel(i, 2), reverse(j))] peel_and_reverse;
    #[xlang::schedule(fission(j), fission(i), coalesce(i, j))] fission_and_coalesce;
    #[xlang::schedule(stripmine(j, 4, jj), unroll(jj, full), skew(j, i, -1))] stripmine;
}

nest! {
    stencil |m, n, x, y, z| {
        for t in 0..m {
            for i in 1..n {
                z[i] = (y[i - 1] + y[i + 1]) * 0.5;
            }
            for k in 1..n {
                y[k] = z[k] * x[t];
            }
        }
    }
    #[xlang::schedule(shift(k, 1), fuse(i, k))] shift_and_fuse;
    #[xlang::schedule(shift(k, 8), fuse(i, k), vectorize(k))] fused_lanes;
    #[xlang::schedule(shift(k, 1), fuse(i, k), skew(i, t, 2), tile(t = 3, i = 8))] tiles_in_time;
}

nest! {
    sweep |m, n, x, y, z| {
        for i in 1..m {
            for j in 1..n {
                y[i * n + j] = 0.5 * (y[(i - 1) * n + j] + y[i * n + j - 1]);
            }
        }
    }
    #[xlang::schedule(skew(j, i, 1), interchange(i, j), vectorize(i))] wavefront;
    #[xlang::schedule(skew(j, i, 1), jam(i, 2))] skewed_jam;
}

nest! {
    sequence |m, n, x, y, z| {
        for i in 0..m {
            for j in 0..n {
                y[i * n + j] += x[i * n + j];
            }
        }
        for i in 2..m + 1 {
            for j in 0..n {
                z[i * n + j] = y[i * n + j] * 3.0;
            }
        }
    }
    #[xlang::schedule(fuse(i.1, i.2), fuse(j.1, j.2), vectorize(j))] fuse;
    #[xlang::schedule(coalesce(i, j), vectorize(j), jam(j, 2))] coalesce;
}

nest! {
    contraction |m, n, x, y, z| {
        for i in 0..3 {
            for j in 0..m {
                for k in 0..n {
                    let mut sum = 0.0;
                    for l in 0..3 {
                        sum += z[i * 3 + l] * x[(l * m + j) * n + k];
                    }
                    y[(i * m + j) * n + k] = sum;
                }
            }
        }
    }
    #[xlang::schedule(coalesce(j, k), vectorize(j), unroll(l, full))] coalesce;
    #[xlang::schedule(coalesce(j, k), tile(j = 16), order(j, i), vectorize(j_in))] coalesce_and_tile;
}

nest! {
    temporary |m, n, x, y, z| {
        for i in 0..m {
            for j in 0..n {
                z[j] = x[i * n + j] * x[j];
            }
            for j in 0..n {
                y[i * n + j] = z[j] + z[n - 1 - j];
            }
        }
    }
    #[xlang::schedule(reverse(i))] is_left_as_the_last_iteration_had_it;
    #[xlang::schedule(jam(i, 2), vectorize(j))] has_a_copy_for_each_jammed_row;
}

nest! {
    temporary_matrix |m, n, x, y, z| {
        for t in 0..3 {
            for i in 0..m {
                for j in 0..n {
                    z[i * n + j] = x[i * n + j] * x[t];
                }
            }
            for i in 0..m {
                for j in 0..n {
                    y[t * m + i] += z[i * n + j];
                }
            }
        }
    }
    #[xlang::schedule(reverse(t))] has_copies_as_long_as_itself;
}

nest! {
    offset |m, n, x, y, z| {
        for i in m..m + n {
            y[i] += y[i - m];
        }
    }
    #[xlang::schedule(vectorize(i))] is_tested_at_run_time;
}
