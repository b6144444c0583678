//! Any bytes are refused, or become IR that verifies.

#![no_main]

use std::sync::LazyLock;

use kjit_frontend::Session;

static SESSION: LazyLock<Session> = LazyLock::new(Session::new);

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((input, options)) = kjit_fuzz::c_file(data) else { return };
    match SESSION.compile(&input, &options) {
        Ok(compiled) => kjit_midend::ir::verify(&compiled.module).unwrap(),
        Err(error) => assert!(!error[0].message.starts_with("internal error"), "{error:?}"),
    }
});
