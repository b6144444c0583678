//! Any command line gives options or an error, with no panic.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &str| {
    // A response file could be any file on this machine.
    if !data.contains('@') {
        let _ = kjit::fuzzing::read_flags(data);
    }
});
