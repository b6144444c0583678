//! The command: one file for each subcommand, which returns an exit status or an error for this one
//! to report.

mod arguments;
mod check;
mod describe;
mod emit;
mod instruments;
mod loops;
mod options;
mod output;
mod project;
mod run;
mod show;
mod snippet;
mod test;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::{Error, ErrorKind, Result};

/// `check` found an error, or a test failed.
const FOUND_ERRORS: u8 = 1;
/// Wrong usage, a compile error, or a file that could not be analysed.
const CANNOT_PROCEED: u8 = 2;
/// The running code was stopped.
const FAULTED: u8 = 70;

/// Runs, checks and tests C in the Linux kernel's dialect.
#[derive(Parser)]
#[command(name = "kjit", version)]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Arguments),
    Loops(loops::Arguments),
    Test(test::Arguments),
    Emit(emit::Arguments),
    Check(check::Arguments),
    Completions(describe::Completions),
    /// Print the manual page, as roff
    Manual,
}

/// Runs the command that the process's arguments give.
pub fn main() -> ExitCode {
    ExitCode::from(dispatch().unwrap_or_else(|error| report(&error)))
}

fn dispatch() -> Result<u8> {
    let (line, compiler_flags) = arguments::parse::<CommandLine>(std::env::args_os())?;
    match line.command {
        Command::Emit(arguments) => emit::main(arguments, compiler_flags),
        Command::Check(arguments) => check::main(arguments, compiler_flags),
        Command::Loops(arguments) => loops::main(arguments, compiler_flags),
        Command::Test(arguments) => test::main(arguments, compiler_flags),
        Command::Run(arguments) => run::main(arguments, compiler_flags),
        Command::Completions(arguments) => describe::completions(arguments, CommandLine::command()),
        Command::Manual => describe::manual(CommandLine::command()),
    }
}

fn report(error: &Error) -> u8 {
    let status = match error.kind() {
        ErrorKind::Exit(status) => return status as u8,
        ErrorKind::Fault(_) | ErrorKind::Host | ErrorKind::Panic => FAULTED,
        _ => CANNOT_PROCEED,
    };
    output::diagnose(error.diagnostics());
    status
}
