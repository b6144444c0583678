//! Any file is a baseline or an error, with no panic.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, data).unwrap();
    let _ = kjit::fuzzing::read_baseline(file.path());
});
