//! Runs a command, and reports what it printed and what it cost.

use std::ffi::OsStr;
use std::io::{Read, Seek};
use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    /// User and system seconds, of all its threads and children.
    pub cpu: f64,
    pub wall: f64,
}

/// The command that was built with the benchmark, or the one that `KJIT` names.
pub fn kjit(arguments: &[&str]) -> Command {
    command(std::env::var_os("KJIT").unwrap_or(env!("CARGO_BIN_EXE_kjit").into()), arguments)
}

pub fn command(program: impl AsRef<OsStr>, arguments: &[&str]) -> Command {
    let mut command = Command::new(program);
    // Cargo sets this, and every start would search its folders for the C library.
    command.args(arguments).env_remove("LD_LIBRARY_PATH");
    command
}

pub fn run(command: &mut Command) -> Result<Run> {
    let files = [tempfile::tempfile()?, tempfile::tempfile()?];
    command.stdin(Stdio::null()).stdout(files[0].try_clone()?).stderr(files[1].try_clone()?);
    let start = Instant::now();
    let child = command
        .spawn()
        .map_err(|error| format!("cannot run {:?}: {error}", command.get_program()))?;
    let end = child.wait4()?;
    let wall = start.elapsed().as_secs_f64();
    let [stdout, stderr] = files.map(|mut file| -> Result<String> {
        let mut bytes = Vec::new();
        file.rewind()?;
        file.read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    });
    Ok(Run {
        status: end.status.code(),
        stdout: stdout?,
        stderr: stderr?,
        cpu: (end.rusage.utime + end.rusage.stime).as_secs_f64(),
        wall,
    })
}

/// Runs the command again under GNU time. A child of the benchmark itself would report the
/// benchmark's peak as its own.
pub fn peak_megabytes(measured: &Command) -> Result<f64> {
    let mut time = command("time", &["--format=%M"]);
    time.arg(measured.get_program()).args(measured.get_args());
    time.current_dir(measured.get_current_dir().unwrap_or(".".as_ref()));
    let report = run(&mut time)?.stderr;
    Ok(report.lines().last().unwrap_or_default().parse::<f64>()? / 1024.0)
}

/// The seconds that kjit's `--time` gives for running the code.
pub fn time_running(run: &Run) -> Result<f64> {
    let milliseconds =
        run.stderr.lines().find_map(|line| line.strip_prefix("run ")?.split_whitespace().next());
    Ok(milliseconds.ok_or("--time has no line for the run")?.parse::<f64>()? / 1e3)
}

pub fn succeed(command: &mut Command) -> Result<Run> {
    let run = run(command)?;
    if run.status != Some(0) {
        return Err(format!("{command:?} ended with {:?}:\n{}", run.status, run.stderr).into());
    }
    Ok(run)
}

/// Runs a command that must print this and nothing else.
pub fn expect(command: &mut Command, expected: &str) -> Result<Run> {
    let run = succeed(command)?;
    if run.stdout.trim() != expected {
        return Err(format!("{command:?} printed {:?}, not {expected:?}", run.stdout.trim()).into());
    }
    Ok(run)
}

/// Runs the commands in turn several times, so that a change in the machine's load meets them all,
/// and keeps the cheapest run of each. Each must print its text.
pub fn race<const N: usize>(times: usize, mut entrants: [(Command, &str); N]) -> Result<[Run; N]> {
    let mut best = [const { None::<Run> }; N];
    for _ in 0..times {
        for ((command, expected), best) in entrants.iter_mut().zip(&mut best) {
            let run = expect(command, expected)?;
            if best.as_ref().is_none_or(|best| run.cpu < best.cpu) {
                *best = Some(run);
            }
        }
    }
    Ok(best.map(|run| run.expect("a race has at least one round")))
}

pub fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}
