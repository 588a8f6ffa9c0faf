//! The calling thread, and the jobs on its pool that help it.
//!
//! Each member has a seat, and starts on the share of that number, so that it returns to the data
//! that it wrote in the loop before. It then takes what others have not begun. The caller waits only
//! for pieces that are being run, never for a job to start: on a busy pool it does all the work, and
//! it runs no other job meanwhile. A helper stays for a moment after a loop, in case another follows.

use std::any::Any;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

/// Runs a piece: `task(share, round, seat)`.
type Task<'a> = dyn Fn(usize, usize, usize) + 'a;

/// One loop. It lives on the caller's stack.
struct Assignment<'a> {
    task: &'a Task<'a>,
    rounds: usize,
}

/// In cache lines of its own, since each is mostly one thread's.
#[derive(Default)]
#[repr(align(128))]
struct Seat {
    /// The pieces of its share that nobody has begun.
    waiting: AtomicUsize,
    /// Whether a job for it is queued or running.
    is_taken: AtomicBool,
    /// Whether that job has not started.
    is_queued: AtomicBool,
}

#[derive(Default)]
struct Ending {
    is_caller_asleep: bool,
    panic: Option<Box<dyn Any + Send>>,
}

pub struct Crew {
    caller: ThreadId,
    /// The first is the caller's.
    seats: Box<[Seat]>,
    /// Valid while `unfinished` is not zero.
    assignment: AtomicPtr<Assignment<'static>>,
    unfinished: AtomicUsize,
    /// The jobs that have not started.
    queued: AtomicUsize,
    /// How many loops there have been.
    loops: AtomicUsize,
    ending: Mutex<Ending>,
    ended: Condvar,
}

thread_local! {
    /// Kept between calls, so that a thread has at most one queued job for each seat.
    static CREW: Cell<Option<Arc<Crew>>> = const { Cell::new(None) };
}

impl Crew {
    /// Runs `rounds` pieces of each share. There are at most as many shares as threads.
    ///
    /// # Safety
    /// `task` may be called from several threads at once, for different pieces and seats.
    pub unsafe fn run(threads: usize, shares: usize, rounds: usize, task: &Task) {
        let kept = CREW.try_with(Cell::take).ok().flatten();
        let crew =
            kept.filter(|crew| crew.seats.len() == threads).unwrap_or_else(|| Crew::new(threads));
        let panic = crew.lead(shares, &Assignment { task, rounds });
        // While its thread ends there is nowhere to keep it.
        let _ = CREW.try_with(|kept| kept.set(Some(crew)));
        if let Some(panic) = panic {
            resume_unwind(panic);
        }
    }

    fn new(threads: usize) -> Arc<Crew> {
        Arc::new(Crew {
            caller: thread::current().id(),
            seats: (0..threads).map(|_| Seat::default()).collect(),
            assignment: AtomicPtr::default(),
            unfinished: AtomicUsize::new(0),
            queued: AtomicUsize::new(0),
            loops: AtomicUsize::new(0),
            ending: Mutex::default(),
            ended: Condvar::new(),
        })
    }

    /// Returns once every piece has run, with the first panic among them.
    fn lead(
        self: &Arc<Crew>,
        shares: usize,
        assignment: &Assignment,
    ) -> Option<Box<dyn Any + Send>> {
        let seats = &self.seats[..shares];
        self.assignment.store(std::ptr::from_ref(assignment).cast_mut().cast(), Relaxed);
        self.unfinished.store(shares * assignment.rounds, Relaxed);
        seats.iter().for_each(|seat| seat.waiting.store(assignment.rounds, Release));
        let this_loop = self.loops.fetch_add(1, SeqCst).wrapping_add(1);
        for (number, seat) in seats.iter().enumerate().skip(1) {
            if !seat.is_taken.load(SeqCst) && !seat.is_taken.swap(true, SeqCst) {
                let crew = Arc::clone(self);
                self.queued.fetch_add(1, Relaxed);
                seat.is_queued.store(true, Relaxed);
                rayon_core::spawn(move || crew.help(number));
            }
        }
        self.work(0, this_loop);
        let is_over = || self.unfinished.load(Acquire) == 0;
        holds_soon(is_over);
        let mut ending = self.ending();
        while !is_over() {
            ending.is_caller_asleep = true;
            ending = self.ended.wait(ending).unwrap_or_else(PoisonError::into_inner);
        }
        std::mem::take(&mut *ending).panic
    }

    fn help(&self, seat: usize) {
        let Seat { is_taken, is_queued, .. } = &self.seats[seat];
        is_queued.store(false, Relaxed);
        self.queued.fetch_sub(1, Relaxed);
        // Nobody had time for this job, and the pool has handed it back.
        if thread::current().id() == self.caller {
            return is_taken.store(false, SeqCst);
        }
        loop {
            let seen = self.loops.load(SeqCst);
            self.work(seat, seen);
            // The pool's other jobs get a turn, unless that could put this thread in a second seat.
            if self.queued.load(Relaxed) == 0 {
                rayon_core::yield_now();
            }
            let has_news = || self.loops.load(SeqCst) != seen;
            if !holds_soon(has_news) {
                is_taken.store(false, SeqCst);
                // A loop that began just now has found the seat taken, and sent for nobody.
                if !has_news() || is_taken.swap(true, SeqCst) {
                    return;
                }
            }
        }
    }

    /// Runs the seat's own share, and then those of others. Taking a piece moves its data to another
    /// cache, so a thread that is at work gets some time to finish by itself.
    fn work(&self, seat: usize, this_loop: usize) {
        let others = || (seat + 1..self.seats.len()).chain(0..seat);
        self.take(seat, seat);
        if self.queued.load(Relaxed) > 0 {
            let absent = others().filter(|&share| self.seats[share].is_queued.load(Relaxed));
            absent.for_each(|share| self.take(share, seat));
        }
        if !holds_soon(|| {
            self.unfinished.load(Relaxed) == 0 || self.loops.load(Relaxed) != this_loop
        }) {
            others().for_each(|share| self.take(share, seat));
        }
    }

    /// Runs pieces of a share until none is waiting.
    fn take(&self, share: usize, seat: usize) {
        let (waiting, mut done) = (&self.seats[share].waiting, 0);
        while let Ok(left) = waiting.fetch_update(Acquire, Relaxed, |left| left.checked_sub(1)) {
            // SAFETY: the caller stored this before it offered the piece, and does not return
            // until the piece is counted below.
            let Assignment { task, rounds } = unsafe { &*self.assignment.load(Relaxed) };
            if let Err(panic) = catch_unwind(AssertUnwindSafe(|| task(share, rounds - left, seat)))
            {
                // Dropping a later one would run the user's code, which may panic in turn.
                let first = &mut self.ending().panic;
                if first.is_none() { *first = Some(panic) } else { std::mem::forget(panic) }
            }
            done += 1;
        }
        let is_last = done > 0 && self.unfinished.fetch_sub(done, AcqRel) == done;
        if is_last && seat > 0 && self.ending().is_caller_asleep {
            self.ended.notify_one();
        }
    }

    fn ending(&self) -> MutexGuard<'_, Ending> {
        self.ending.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Polls for some tens of microseconds, which is about what it costs to sleep and be woken.
fn holds_soon(condition: impl Fn() -> bool) -> bool {
    (1..=2048).any(|poll| {
        if poll % 64 == 0 {
            thread::yield_now()
        } else {
            std::hint::spin_loop()
        }
        condition()
    })
}
