//! The `kjit` command.

fn main() -> std::process::ExitCode {
    kjit::command_main()
}
