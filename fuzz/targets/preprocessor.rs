//! Any bytes are preprocessed or refused, with no panic.

#![no_main]

use kjit_frontend::Session;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    if let Some((input, options)) = kjit_fuzz::c_file(data)
        && let Err(error) = Session::new().preprocess(&input, &options)
    {
        assert!(error[0].to_string().contains("error: "));
    }
});
