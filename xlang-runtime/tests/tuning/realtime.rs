//! A `realtime` call never allocates, not even the first of a process.

use crate::model::*;
use crate::strict::without_allocating;
use xlang_runtime::tuner::warm_up;

#[test]
fn calls_neither_allocate_nor_tune_outside_warm_up() {
    if !is_child() {
        let folder = concat!(env!("CARGO_TARGET_TMPDIR"), "/realtime-cache");
        let log =
            log(child(&[("XLANG_TUNE", "eager"), ("XLANG_LOG", "1"), ("XLANG_CACHE", folder)])
                .output());
        std::fs::remove_dir_all(folder).unwrap();
        return assert_eq!(log.matches("tuned").count(), 1, "{log}");
    }
    let adder = adder_with(|kernel| kernel.realtime = true);
    let strictly = |n: usize, len: usize| {
        let call = |_| adder.add(&[1.0; 30][..n], &mut [0.0; 30][..len], 0);
        without_allocating(|| (0..11_000).map(call).max().unwrap())
    };
    assert_eq!((strictly(20, 20), strictly(20, 19)), (1, 0));
    warm_up(|| {
        adder.call(20);
        std::thread::scope(|scope| scope.spawn(|| assert_eq!(strictly(30, 30), 1)).join().unwrap());
    });
    assert_eq!((strictly(20, 20), strictly(30, 30)), (2, 1));
}
