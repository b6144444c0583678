//! The `kjit` command.

#[global_allocator]
static ALLOCATOR: kjit_jit::Allocator = kjit_jit::Allocator;

#[allow(unsafe_code)]
fn main() -> std::process::ExitCode {
    // SAFETY: this process does nothing else.
    unsafe { kjit::command_main() }
}
