//! The speed of kjit's code and of its compiles, on the workloads.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::process::{
    Result, command, geometric_mean, kjit, peak_megabytes, race, succeed, time_running,
};

const GCC_FLAGS: [&str; 2] = ["-O2", "-w"];
const ARM_GCC: &str = "arm-linux-gnueabi-gcc";
pub const SUITES: [&str; 2] = ["tests/cases/workloads", "benches/workloads"];
/// It measures loop interchange, and would swamp a mean.
const INTERCHANGED: &str = "columns.c";

pub struct Workload {
    name: String,
    pub path: PathBuf,
    pub rounds: u32,
    pub result: String,
}

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn driver() -> PathBuf {
    in_repository(SUITES[0]).join("main.c")
}

fn workloads(suite: &str) -> Result<Vec<Workload>> {
    let folder = in_repository(suite);
    let row = |line: &str| match line.split('\t').collect::<Vec<_>>()[..] {
        [name, .., rounds, result] => Ok(Workload {
            name: name.into(),
            path: folder.join(name),
            rounds: rounds.parse()?,
            result: result.into(),
        }),
        _ => Err(format!("{suite}/expected.tsv: a row is too short").into()),
    };
    std::fs::read_to_string(folder.join("expected.tsv"))?.lines().skip(1).map(row).collect()
}

impl Workload {
    pub fn under_kjit(&self, options: &[&str], rounds: u32) -> Command {
        let mut command = kjit(&["run", "-O2"]);
        command.args(options).arg(&self.path).args(["--call", "bench", "--", &rounds.to_string()]);
        command
    }

    fn under_tcc(&self, rounds: u32) -> Command {
        let mut command = command("tcc", &["-w"]);
        command.arg(&self.path).arg("-run").arg(driver()).arg(rounds.to_string());
        command
    }
}

/// Builds a program from the driver and a workload's source or object.
pub fn link(compiler: &str, flags: &[&str], input: &Path, program: PathBuf) -> Result<PathBuf> {
    succeed(
        command(compiler, &GCC_FLAGS).args(flags).arg(input).arg(driver()).arg("-o").arg(&program),
    )?;
    Ok(program)
}

/// Prints each workload's speed as a share of the peer's, with the mean and the worst of each suite.
pub fn compare(
    peer: &str,
    suites: &[&str],
    mut measure: impl FnMut(&Workload) -> Result<(f64, f64, String)>,
) -> Result<()> {
    for suite in suites {
        println!("{suite:<23}{peer:>5} ms  kjit ms  speed");
        let mut speeds = Vec::new();
        for workload in workloads(suite)? {
            let (gcc, kjit, more) = measure(&workload)?;
            println!(
                "  {:<20} {:8.0} {:8.0} {:6.2}{more}",
                workload.name,
                1e3 * gcc,
                1e3 * kjit,
                gcc / kjit
            );
            speeds.extend((workload.name != INTERCHANGED).then_some(gcc / kjit));
        }
        let worst = speeds.iter().copied().fold(f64::INFINITY, f64::min);
        println!("  mean {:.2} of {peer}'s speed, worst {worst:.2}", geometric_mean(&speeds));
    }
    Ok(())
}

/// gcc's time and kjit's, which includes its compile.
fn race_natively(
    workload: &Workload,
    scratch: &Path,
    compiler: &str,
    target: &str,
) -> Result<(f64, f64)> {
    let program = link(compiler, &["-static"], &workload.path, scratch.join("gcc"))?;
    let gcc = command(program, &[&workload.rounds.to_string()]);
    let kjit = workload.under_kjit(&["--target", target], workload.rounds);
    let [gcc, kjit] = race(3, [(gcc, &workload.result), (kjit, &workload.result)])?;
    Ok((gcc.cpu, kjit.cpu))
}

pub fn host(scratch: &Path) -> Result<()> {
    compare("gcc", &SUITES, |workload| {
        let (gcc, kjit) = race_natively(workload, scratch, "gcc", "host")?;
        let [tcc] = race(1, [(workload.under_tcc(workload.rounds), &workload.result)])?;
        Ok((gcc, kjit, format!("   (tcc {:.2})", gcc / tcc.cpu)))
    })
}

/// Beside gcc with all of the host's instructions, but the same width. The runs are short, so kjit's
/// compile is taken off.
pub fn vectors(scratch: &Path) -> Result<()> {
    const FLAGS: [&str; 4] = ["-static", "-O3", "-march=native", "-mprefer-vector-width=128"];
    compare("gcc", &["tests/cases/vectors", "benches/vectors"], |workload| {
        let program = link("gcc", &FLAGS, &workload.path, scratch.join("gcc"))?;
        let gcc = command(program, &[&workload.rounds.to_string()]);
        let kjit = workload.under_kjit(&["--time"], workload.rounds);
        let [gcc, kjit] = race(7, [(gcc, &workload.result), (kjit, &workload.result)])?;
        Ok((gcc.wall, time_running(&kjit)?, String::new()))
    })
}

pub fn i686(scratch: &Path) -> Result<()> {
    compare("gcc", &SUITES, |workload| {
        let (gcc, kjit) = race_natively(workload, scratch, "i686-linux-gnu-gcc", "i686")?;
        Ok((gcc, kjit, String::new()))
    })
}

fn arm_object(workload: &Workload, scratch: &Path) -> Result<PathBuf> {
    let (object, mut emit) =
        (scratch.join("kjit.o"), kjit(&["emit", "obj", "-O2", "--target", "armv7"]));
    succeed(emit.arg(&workload.path).arg("-o").arg(&object)).map(|_| object)
}

fn under_qemu(input: &Path, program: PathBuf, rounds: u32) -> Result<Command> {
    let mut qemu = Command::new("qemu-arm");
    qemu.arg(link(ARM_GCC, &["-static", "-march=armv7-a", "-marm"], input, program)?)
        .arg(rounds.to_string());
    Ok(qemu)
}

/// A quarter of the rounds, for which gcc's program gives the expected result.
pub fn armv7(scratch: &Path) -> Result<()> {
    compare("gcc", &SUITES, |workload| {
        let emulate =
            |input: &Path, name| under_qemu(input, scratch.join(name), workload.rounds / 4);
        let gcc = succeed(&mut emulate(&workload.path, "gcc")?)?;
        let ours = emulate(&arm_object(workload, scratch)?, "kjit")?;
        let [kjit] = race(1, [(ours, gcc.stdout.trim())])?;
        Ok((gcc.cpu, kjit.cpu, String::new()))
    })
}

/// kjit's own ARM code, run by kjit and by qemu-user. kjit's time includes its compile.
pub fn interpreter(scratch: &Path) -> Result<()> {
    compare("qemu", &SUITES, |workload| {
        let object = arm_object(workload, scratch)?;
        let qemu = under_qemu(&object, scratch.join("kjit"), workload.rounds)?;
        let kjit = workload.under_kjit(&["--target", "armv7"], workload.rounds);
        let [qemu, kjit] = race(1, [(qemu, &workload.result), (kjit, &workload.result)])?;
        Ok((qemu.cpu, kjit.cpu, String::new()))
    })
}

/// The whole process, for a call that does no rounds. That call still fills the workload's tables,
/// which is no compiling.
pub fn compile_time(scratch: &Path) -> Result<()> {
    for suite in SUITES {
        println!("{suite:<24} gcc ms  kjit ms  call ms  speed  with call  (tcc)  kjit MB");
        let mut rows = Vec::new();
        for workload in workloads(suite)? {
            let mut gcc = command("gcc", &GCC_FLAGS);
            gcc.arg("-c").arg(&workload.path).arg("-o").arg(scratch.join("gcc.o"));
            let result = succeed(&mut workload.under_tcc(0))?.stdout;
            let runs = [
                (gcc, ""),
                (workload.under_kjit(&[], 0), result.trim()),
                (workload.under_tcc(0), result.trim()),
            ];
            let [gcc, kjit, tcc] = race(15, runs)?;
            let [timed] = race(15, [(workload.under_kjit(&["--time"], 0), result.trim())])?;
            let call = time_running(&timed)?;
            let row @ [speed, whole, tcc] =
                [kjit.cpu - call, kjit.cpu, tcc.cpu].map(|time| gcc.cpu / time);
            let times = format!("{:8.1} {:8.1} {:8.1}", 1e3 * gcc.cpu, 1e3 * kjit.cpu, 1e3 * call);
            let megabytes = peak_megabytes(&workload.under_kjit(&[], 0))?;
            println!(
                "  {:<20} {times} {speed:6.1} {whole:10.1} {tcc:6.1} {megabytes:8.1}",
                workload.name
            );
            rows.push(row);
        }
        let [speed, whole, tcc] =
            [0, 1, 2].map(|at| geometric_mean(&rows.iter().map(|row| row[at]).collect::<Vec<_>>()));
        println!(
            "  mean {speed:.1} times as fast as gcc to the first call, {whole:.1} with that call (tcc {tcc:.1})"
        );
    }
    Ok(())
}
