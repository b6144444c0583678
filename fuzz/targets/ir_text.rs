//! Any text is refused, or is IR whose printed form reads back as itself.

#![no_main]

use kjit_midend::ir::{text, verify};

libfuzzer_sys::fuzz_target!(|data: &str| {
    if let Ok(module) = text::parse(data)
        && verify(&module).is_ok()
    {
        let printed = text::print(&module);
        assert_eq!(text::print(&text::parse(&printed).unwrap()), printed);
    }
});
