//! Files as people save them.

use kjit_frontend::{Input, Session};

use crate::{folder, host, refusal, run};

const CLEAN: &str = "/* caf~ */\n#define SUM(a, b) \\\n  (a + b)\n#if 1\nint main(void) { return \
    SUM(__LINE__, 'a'); } // ~\n#endif\n";

#[test]
fn a_file_means_the_same_however_it_is_saved() {
    let latin1 = CLEAN.bytes().map(|byte| if byte == b'~' { 0xe9 } else { byte }).collect();
    let variants = [
        CLEAN.into(),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace("\\\n", "\\ \t\r\n"),
        CLEAN.replace("#if", "\u{c}#\u{b}if"),
        CLEAN.trim_end().into(),
        format!("{CLEAN}\\\n"),
    ];
    for variant in variants.map(String::into_bytes).into_iter().chain([latin1]) {
        assert_eq!(run(&variant, &host()), 5 + 97, "{}", variant.escape_ascii());
    }
}

#[test]
fn a_narrow_string_keeps_the_files_bytes() {
    assert_eq!(
        run(
            b"int main(void) { return sizeof \"\xe9\" * 1000 + (unsigned char)*\"\xe9\"; }",
            &host()
        ),
        2233
    );
}

#[test]
fn utf16_is_named() {
    let with_mark = format!("\u{feff}{CLEAN}");
    for text in [CLEAN, &with_mark] {
        for order in [u16::to_le_bytes, u16::to_be_bytes] {
            let bytes: Vec<u8> = text.encode_utf16().flat_map(order).collect();
            assert_eq!(
                refusal(bytes, &host()),
                "error: cannot read `main.c`: it is in UTF-16; save it as UTF-8"
            );
        }
    }
}

#[test]
fn paths_may_have_spaces_and_the_files_read_are_listed() {
    let (folder, options) = folder(&[
        ("my dir/a b.c", "#include \"c d.h\"\n#include <stddef.h>"),
        ("my dir/c d.h", ""),
    ]);
    let files =
        Session::new().compile(&Input::Path("my dir/a b.c".into()), &options).unwrap().files;
    assert_eq!(files, ["my dir/a b.c", "my dir/c d.h"].map(|name| folder.path().join(name).into()));
}
