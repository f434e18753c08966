//! Running programs so that an interrupt reaches each exactly once.
//!
//! The binaries stop cleanly on one interrupt and abruptly on two. Each runs in a process group of its own, where a
//! signal to our group does not reach it, and gets its interrupt from us.

use std::fs::File;
use std::io::{self, Seek};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use terragucci_model::Error;
use terragucci_pipeline::last_lines;

use crate::console::{self, io_cause};
use crate::{Exit, Result, host};

struct Children {
    running: Vec<Pid>,
    /// The first signal that this process received.
    signal: Option<i32>,
}

static CHILDREN: Mutex<Children> = Mutex::new(Children { running: Vec::new(), signal: None });

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// From now on a signal stops the children, and no new one starts. The third signal kills them.
pub fn forward_signals() {
    let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGHUP]) else { return };
    std::thread::spawn(move || {
        let mut count = 0;
        let mut last = None::<Instant>;
        for signal in signals.forever() {
            // `timeout` and some runners signal both the process and its group.
            if last.replace(Instant::now()).is_some_and(|last| last.elapsed() < Duration::from_millis(200)) {
                continue;
            }
            count += 1;
            let mut children = locked(&CHILDREN);
            children.signal.get_or_insert(signal);
            let forwarded = if count < 3 { Signal::INT } else { Signal::KILL };
            for group in &children.running {
                _ = kill_process_group(*group, forwarded);
            }
            if count == 1 && !children.running.is_empty() {
                console::warning("interrupted: waiting for the running commands to stop cleanly");
            }
        }
    });
}

/// After a signal, says so and gives the exit code that a shell would.
pub fn interruption(result: &str) -> Option<Exit> {
    let signal = locked(&CHILDREN).signal?;
    console::error(&Error::interrupted(format!("interrupted, so {result}")));
    Some(match signal {
        SIGHUP => Exit::HungUp,
        SIGINT => Exit::Interrupted,
        _ => Exit::Terminated,
    })
}

pub fn stop_if_interrupted() -> Result<()> {
    if locked(&CHILDREN).signal.is_some() { Err(Error::interrupted("interrupted")) } else { Ok(()) }
}

pub struct Ran {
    pub code: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
    pub seconds: f64,
}

impl Ran {
    pub fn is_ok(&self) -> bool {
        self.code == Some(0)
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into_owned()
    }

    /// A message that `what` failed, with the last lines of its standard error. Its standard output is left out, since
    /// that may be a plan or a state.
    pub fn failure(&self, what: &str, lines: usize) -> String {
        let errors = last_lines(&self.stderr, lines);
        let first = errors.lines().find_map(|line| line.strip_prefix("Error: ").or(line.strip_prefix("fatal: ")));
        match (self.code, first) {
            _ if errors.lines().count() == 1 => format!("{what} failed: {}", first.unwrap_or(&errors)),
            (_, Some(first)) => {
                format!("{what} failed: {first}\n{}", errors.replacen(&format!("Error: {first}\n"), "", 1))
            }
            (Some(code), None) => format!("{what} failed with exit code {code}\n{errors}").trim_end().into(),
            (None, None) => format!("{what} was killed\n{errors}").trim_end().into(),
        }
    }

    pub fn or_failure(self, what: &str) -> Result<Self> {
        if self.is_ok() { Ok(self) } else { Err(Error::io(self.failure(what, 40))) }
    }
}

pub fn run(command: &mut Command) -> Ran {
    run_within(command, None)
}

/// A program that cannot start, or outlasts `limit`, ends without a code and says why on `stderr`.
pub fn run_within(command: &mut Command, limit: Option<Duration>) -> Ran {
    let started = Instant::now();
    let ran = capture(command, limit).unwrap_or_else(|error| {
        let program = command.get_program().to_string_lossy();
        let stderr = match error.kind() {
            io::ErrorKind::NotFound => format!("{program} is not on PATH"),
            io::ErrorKind::TimedOut => format!("it took longer than {} s", limit.unwrap_or_default().as_secs()),
            _ => format!("{program} could not run: {}", io_cause(&error).message()),
        };
        Ran { code: None, stdout: Vec::new(), stderr, seconds: 0.0 }
    });
    Ran { seconds: started.elapsed().as_secs_f64(), ..ran }
}

/// Output goes to files without a name. Unlike pipes, those do not keep us waiting for a daemon that a step started.
fn capture(command: &mut Command, limit: Option<Duration>) -> io::Result<Ran> {
    let mut stdout = tempfile::tempfile()?;
    let mut stderr = tempfile::tempfile()?;
    command.stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).process_group(0);
    let mut children = locked(&CHILDREN);
    if children.signal.is_some() {
        return Err(io::ErrorKind::Interrupted.into());
    }
    let mut child = command.spawn()?;
    let group = Pid::from_child(&child);
    children.running.push(group);
    drop(children);

    let (ended, end) = mpsc::channel::<()>();
    let is_late = move |limit| end.recv_timeout(limit) == Err(mpsc::RecvTimeoutError::Timeout);
    let watch = limit
        .map(|limit| std::thread::spawn(move || is_late(limit) && kill_process_group(group, Signal::KILL).is_ok()));
    let status = child.wait();
    drop(ended);
    locked(&CHILDREN).running.retain(|running| *running != group);
    if watch.is_some_and(|watch| watch.join().unwrap_or(false)) {
        return Err(io::ErrorKind::TimedOut.into());
    }
    let contents = |file: &mut File| file.rewind().and_then(|()| host::read_all(file, 0).map_err(io::Error::other));
    let stderr = String::from_utf8_lossy(&contents(&mut stderr)?).into_owned();
    Ok(Ran { code: status?.code(), stdout: contents(&mut stdout)?, stderr, seconds: 0.0 })
}

/// Starts no child while `work` runs.
pub fn without_spawning<T>(work: impl FnOnce() -> T) -> T {
    let _children = locked(&CHILDREN);
    work()
}
