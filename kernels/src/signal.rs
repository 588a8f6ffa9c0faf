//! Filters and analysis of sampled signals.

/// A finite impulse response filter. `x` starts with `taps.len() - 1` samples of history, and then
/// has one for each element of `y`.
///
/// ```
/// let mut y = [0.0; 3];
/// xlang_kernels::signal::fir(&[1.0, 10.0], &[1.0, 2.0, 3.0, 4.0], &mut y);
/// assert_eq!(y, [12.0, 23.0, 34.0]);
/// ```
#[xlang::tune]
pub fn fir(taps: &[f32], x: &[f32], y: &mut [f32]) {
    let order = taps.len();
    for i in 0..y.len() {
        let mut sum = 0.0;
        for t in 0..order {
            sum += taps[t] * x[i + order - 1 - t];
        }
        y[i] = sum;
    }
}

/// An infinite impulse response filter: a cascade of biquads in transposed direct form II.
///
/// Each section has `[b0, b1, b2, a1, a2]` in `sections`, and two values in `state`, which start at
/// zero and carry over to the next call.
///
/// ```
/// let (mut state, mut y) = ([[0.0; 2]], [0.0; 4]);
/// xlang_kernels::signal::iir(&[[1.0, 0.0, 1.0, -0.5, 0.0]], &mut state, &[8.0, 0.0, 0.0, 0.0], &mut y);
/// assert_eq!(y, [8.0, 4.0, 10.0, 5.0]);
/// ```
#[xlang::tune]
pub fn iir(sections: &[[f32; 5]], state: &mut [[f32; 2]], x: &[f32], y: &mut [f32]) {
    for i in 0..x.len() {
        let mut sample = x[i];
        for s in 0..sections.len() {
            let out = sections[s][0] * sample + state[s][0];
            state[s][0] = sections[s][1] * sample - sections[s][3] * out + state[s][1];
            state[s][1] = sections[s][2] * sample - sections[s][4] * out;
            sample = out;
        }
        y[i] = sample;
    }
}

/// A filter that learns by least mean squares. After each output, `weights` move by `rate` towards
/// those that would have given `wanted`. The first weight goes with the oldest sample, and `x` starts
/// with history as in [`fir`].
///
/// ```
/// let (mut weights, mut y) = ([0.0; 2], [0.0; 2]);
/// xlang_kernels::signal::lms_fir(0.5, &mut weights, &[1.0, 2.0, 1.0], &[2.0, 6.0], &mut y);
/// assert_eq!((y, weights), ([0.0, 4.0], [3.0, 3.0]));
/// ```
#[xlang::tune]
pub fn lms_fir(rate: f32, weights: &mut [f32], x: &[f32], wanted: &[f32], y: &mut [f32]) {
    for i in 0..y.len() {
        let mut sum = 0.0;
        for t in 0..weights.len() {
            sum += weights[t] * x[i + t];
        }
        y[i] = sum;
        let step = rate * (wanted[i] - sum);
        for t in 0..weights.len() {
            weights[t] += step * x[i + t];
        }
    }
}

/// Linear predictive coding by the autocorrelation method. Fills `a` so that the sum of
/// `a[t] * x[i - 1 - t]` best predicts `x[i]`, and returns the energy of what it misses.
///
/// A silent `x` has no predictor, and gives NaN.
///
/// ```
/// let mut a = [0.0; 2];
/// let error = xlang_kernels::signal::lpc(&[1.0, 1.0], &mut a);
/// for (found, expected) in [(a[0], 2.0 / 3.0), (a[1], -1.0 / 3.0), (error, 4.0 / 3.0)] {
///     assert!((found - expected).abs() < 1e-6);
/// }
/// ```
#[xlang::tune]
pub fn lpc(x: &[f32], a: &mut [f32]) -> f32 {
    let order = a.len();
    let mut correlation = vec![0.0_f32; order + 1];
    for lag in 0..=order {
        for i in lag..x.len() {
            correlation[lag] += x[i] * x[i - lag];
        }
    }

    // Levinson and Durbin's recursion grows the predictor by one coefficient at a time.
    let mut previous = vec![0.0_f32; order];
    let mut error = correlation[0];
    for m in 0..order {
        let mut missed = correlation[m + 1];
        for t in 0..m {
            missed -= a[t] * correlation[m - t];
            previous[t] = a[t];
        }
        let reflection = missed / error;
        for t in 0..m {
            a[t] -= reflection * previous[m - 1 - t];
        }
        a[m] = reflection;
        error *= 1.0 - reflection * reflection;
    }
    error
}

/// A normalised lattice filter. Each stage turns the signal and its own delayed value through an
/// angle, given as `[cosine, sine]`; the output is the sum of the backward signals, by `weights`.
///
/// `weights` and `state` have one element more than there are stages. `state` starts at zero and
/// carries over to the next call.
///
/// ```
/// // Quarter turns pass nothing forward: the first backward signal is the input itself.
/// let (mut state, mut y) = ([0.0; 2], [0.0; 2]);
/// xlang_kernels::signal::lattice(&[[0.0, 1.0]], &[2.0, 1.0], &mut state, &[3.0, 4.0], &mut y);
/// assert_eq!(y, [6.0, 8.0]);
/// // With no turn, the second backward signal is the input and the first is its delayed copy.
/// xlang_kernels::signal::lattice(&[[1.0, 0.0]], &[2.0, 1.0], &mut state, &[3.0, 4.0], &mut y);
/// assert_eq!(y, [3.0, 10.0]);
/// ```
#[xlang::tune]
pub fn lattice(stages: &[[f32; 2]], weights: &[f32], state: &mut [f32], x: &[f32], y: &mut [f32]) {
    let order = stages.len();
    for i in 0..x.len() {
        let mut forward = x[i];
        for s in 0..order {
            let (cosine, sine, delayed) = (stages[s][0], stages[s][1], state[s + 1]);
            state[s] = sine * forward + cosine * delayed;
            forward = cosine * forward - sine * delayed;
        }
        state[order] = forward;
        let mut sum = 0.0;
        for s in 0..=order {
            sum += weights[s] * state[s];
        }
        y[i] = sum;
    }
}
