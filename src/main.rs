//! The `kjit` command.

#[allow(unsafe_code)]
fn main() -> std::process::ExitCode {
    // SAFETY: this process does nothing else.
    unsafe { kjit::command_main() }
}
