//! Runs a process that must end by a deadline.

use anyhow::{Context, Result};
use std::io::Read;
use std::process::{Command, Output, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

#[derive(Clone, Copy, Debug)]
pub struct Deadline(Option<Instant>);

impl Deadline {
    pub const NEVER: Deadline = Deadline(None);

    pub fn after(time: Duration) -> Deadline {
        Deadline(Instant::now().checked_add(time))
    }

    pub fn left(self) -> Duration {
        self.0.map_or(Duration::MAX, |end| end.saturating_duration_since(Instant::now()))
    }

    pub fn has_passed(self) -> bool {
        self.left().is_zero()
    }

    pub fn earlier_by(self, time: Duration) -> Deadline {
        Deadline::after(self.left().saturating_sub(time))
    }
}

/// `None` if it was stopped at the deadline. This thread sleeps meanwhile, so it disturbs no timing.
pub fn run(mut command: Command, deadline: Deadline) -> Result<Option<Output>> {
    if deadline.has_passed() {
        return Ok(None);
    }
    let child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child =
        child.with_context(|| format!("cannot run {}", command.get_program().display()))?;
    let (stdout, stderr) = child.stdout.take().zip(child.stderr.take()).context("no pipes")?;
    let [stdout, stderr] =
        [drain(stdout), drain(stderr)].map(|bytes| bytes.recv_timeout(deadline.left()));
    if [&stdout, &stderr].contains(&&Err(RecvTimeoutError::Timeout)) {
        child.kill()?;
        child.wait()?;
        return Ok(None);
    }
    Ok(Some(Output { status: child.wait()?, stdout: stdout?, stderr: stderr? }))
}

fn drain(mut pipe: impl Read + Send + 'static) -> mpsc::Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut bytes = Vec::new();
        _ = pipe.read_to_end(&mut bytes);
        _ = sender.send(bytes);
    });
    receiver
}
