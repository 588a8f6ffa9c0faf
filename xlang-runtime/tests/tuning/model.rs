//! A stand-in for generated code: `y[i] += x[i]`, in variants that take whatever time a test says.

use std::cell::{Cell, RefCell};
use std::process::{Command, Output};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use xlang_runtime::cpu::Isa;
use xlang_runtime::decision::{Basis, on_decision};
use xlang_runtime::dispatch::*;
use xlang_runtime::settings::{self, Cache, Tune};
use xlang_runtime::testing::with_clock;

thread_local! {
    static NOW: Cell<f64> = const { Cell::new(0.0) };
    /// How many calls of this thread missed the fast path.
    pub static SLOW_CALLS: Cell<u64> = const { Cell::new(0) };
    pub static DECISIONS: RefCell<Vec<(String, Basis)>> = const { RefCell::new(Vec::new()) };
}

/// Nanoseconds on this thread's virtual clock.
pub fn now() -> f64 {
    NOW.get()
}

fn clock() -> Duration {
    Duration::from_secs_f64(now() / 1e9)
}

pub fn wait(nanoseconds: f64) {
    NOW.set(NOW.get() + nanoseconds);
}

/// Puts the settings, which are global, at their defaults and keeps other tests from changing them.
pub fn alone(tune: Tune) -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    settings::set_tune(tune);
    settings::set_variant(None);
    settings::set_isa(Isa::best());
    settings::set_verify(false);
    settings::set_cache(Cache::Off);
    on_decision(|decision| {
        DECISIONS.with_borrow_mut(|all| all.push((decision.to_string(), decision.basis())))
    });
    DECISIONS.take();
    turn
}

pub fn lines() -> Vec<String> {
    DECISIONS.take().into_iter().map(|(line, _)| line).collect()
}

/// Whether this process was started by [`child`].
pub fn is_child() -> bool {
    std::env::var_os("TUNING_TEST_CHILD").is_some()
}

/// A command that runs only the calling test again, in a new process.
pub fn child(variables: &[(&str, &str)]) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args([std::thread::current().name().unwrap(), "--exact", "--nocapture"]);
    command.env_clear().env("TUNING_TEST_CHILD", "1").envs(variables.iter().copied());
    command
}

/// The log of a child that succeeded.
pub fn log(output: std::io::Result<Output>) -> String {
    let output = output.unwrap();
    let log = String::from_utf8(output.stderr).unwrap();
    assert!(
        output.status.success() && String::from_utf8_lossy(&output.stdout).contains("1 passed"),
        "{log}"
    );
    log
}

/// Sees each run of a choice with what it will write, and may return false to decline.
type Hook = Box<dyn Fn(usize, &mut [f64]) -> bool + Sync>;

pub struct Adder {
    pub kernel: &'static Kernel,
    /// The true nanoseconds for an element, of each choice.
    pub times: [f64; 4],
    /// What the caller's own loop takes for an element, beyond the kernel's copy of it.
    pub checks: f64,
    pub hook: Hook,
}

/// The model prefers `a`, then `b`, then `c`.
pub const VARIANTS: [Variant; 4] = [
    Variant::ORIGINAL,
    variant("a", Isa::Scalar, 0, 0, 0),
    variant("b", Isa::Scalar, 0, 0, 0),
    variant("c", Isa::Scalar, 0, 0, 0),
];

/// In truth `b` is fastest.
pub fn adder() -> Adder {
    adder_with(|_| {})
}

pub fn adder_with(edit: impl FnOnce(&mut Kernel)) -> Adder {
    let mut kernel = Kernel {
        name: Name { module: "app", function: "add", nest: 0 },
        sizes: &["n"],
        arrays: &[
            Array { name: "x", element: Element::F64, usage: Usage::Read, length: None },
            Array { name: "y", element: Element::F64, usage: Usage::Update, length: Some(1) },
        ],
        variants: &VARIANTS,
        slots: &[],
        table: Box::leak(Box::new([const { Entry::new() }; 2048])),
        objection: |parameters| (parameters[1] < parameters[0]).then_some("y is shorter than n"),
        cost: |choice, parameters| [30.0, 3.0, 4.0, 5.0][choice] * parameters[0] as f32,
        fp: Fp::Exact,
        realtime: false,
        data_dependent: false,
        locked: &[],
        origin: Origin { source: 1, code: 1, types: "f64", file: "", package: "", supersedes: &[] },
        link: Box::leak(Box::default()),
    };
    edit(&mut kernel);
    Adder {
        kernel: Box::leak(Box::new(kernel)),
        times: [10.0, 1.5, 1.0, 1.2],
        checks: 2.0,
        hook: Box::new(|_, _| true),
    }
}

impl Adder {
    /// Adds `n` halves into zeros, checks that this happened once, and tells which choice did it.
    pub fn call(&self, n: usize) -> usize {
        let mut y = vec![0.0; n];
        let choice = self.add(&vec![0.5; n], &mut y, 0);
        assert!(y.iter().all(|&sum| sum == 0.5));
        choice
    }

    /// Dispatches as generated code does.
    pub fn add(&self, x: &[f64], y: &mut [f64], conditions: u8) -> usize {
        let (kernel, n, own) = (self.kernel, x.len(), y.as_mut_ptr());
        let ran = Cell::new(ORIGINAL);
        let invoke = |choice: usize, operands: &[Operand], repeats: u32| {
            // SAFETY: the guard holds, so both operands have `n` elements.
            let (x, y) = unsafe {
                (
                    std::slice::from_raw_parts(operands[0].as_flat::<f64>(), n),
                    std::slice::from_raw_parts_mut(operands[1].as_flat::<f64>(), n),
                )
            };
            (0..repeats).all(|_| {
                wait(self.times[choice] * n as f64);
                let accepted = (self.hook)(choice, y);
                if accepted {
                    y.iter_mut().zip(x).for_each(|(y, x)| *y += x);
                    ran.set(if y.as_mut_ptr() == own { choice } else { ran.get() });
                }
                accepted
            })
        };
        let parameters = &[n as i64, y.len() as i64];
        let operands =
            &[Operand::flat(x.as_ptr().cast_mut(), n as i64), Operand::flat(own, parameters[1])];
        let key = Key::new(0, conditions, &[n as i64]);
        let choices = kernel.unchecked() as u64 + 1;
        let found = Some(lookup(kernel.table, key, choices)).filter(|&choice| choice < choices);
        let done = match found
            .filter(|_| (kernel.objection)(parameters).is_none())
            .map(|choice| choice as usize)
        {
            Some(choice) => choice != ORIGINAL && invoke(choice % kernel.unchecked(), operands, 1),
            None => {
                SLOW_CALLS.set(SLOW_CALLS.get() + 1);
                let call = Call { kernel, key, parameters, operands, invoke: &invoke };
                // SAFETY: the operands are the two slices.
                with_clock(clock, || unsafe { decide(&call) })
            }
        };
        if !done {
            with_clock(clock, || {
                let _watch = kernel.link.watch();
                wait((self.times[ORIGINAL] + self.checks) * n as f64);
                y.iter_mut().zip(x).for_each(|(y, x)| *y += x);
            });
        }
        ran.get()
    }

    /// Whether a call of this size takes the fast path.
    pub fn is_fast(&self, n: usize) -> bool {
        let before = SLOW_CALLS.get();
        self.call(n);
        SLOW_CALLS.get() == before
    }

    /// Calls until the fast path is taken. Gives the winner and the longest call.
    pub fn settle(&self, n: usize) -> (usize, f64) {
        let mut longest = 0f64;
        for _ in 0..20_000 {
            let start = now();
            if self.is_fast(n) {
                return (self.call(n), longest);
            }
            longest = longest.max(now() - start);
        }
        panic!("size {n} was never tuned");
    }
}
