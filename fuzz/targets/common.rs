//! What the targets that read C share.

use kjit_frontend::{Input, Options};
use kjit_midend::target::Target;

/// The data as a main file, unless it might include a file from elsewhere on this machine.
pub fn c_file(data: &[u8]) -> Option<(Input, Options)> {
    let has = |part: &[u8]| data.windows(part.len()).any(|window| window == part);
    if has(b"include") && (has(b"\"/") || has(b"</") || has(b"./")) {
        return None;
    }
    let options = Options {
        directory: "seeds".into(),
        ..Options::new(Target::ALL[data.len() % Target::ALL.len()])
    };
    Some((Input::Text { name: "fuzz.c".into(), text: data.into() }, options))
}
