//! How gcc, clang and sparse spell their flags, and how response files hold them.

use std::path::Path;

use crate::{Error, Result};

/// Flags whose value may be the next word.
const WITH_VALUE: &[&str] = &[
    "-D",
    "-U",
    "-I",
    "-iquote",
    "-isystem",
    "-idirafter",
    "-isysroot",
    "-include",
    "-imacros",
    "-x",
    "-o",
    "-MF",
    "-MT",
    "-MQ",
    "-mllvm",
    "-meabi",
    "-target",
    "-gcc-base-dir",
    "-multiarch-dir",
    "-Xclang",
    "-Xassembler",
    "-Xlinker",
    "--param",
    "--sysroot",
];

const PREFIXES: &[&str] = &[
    "-O",
    "-W",
    "-M",
    "-f",
    "-m",
    "-g",
    "-std=",
    "-pedantic",
    "-nostd",
    "-enable-",
    "--std=",
    "--arch=",
    "--os=",
    "--target=",
    "--param=",
    "--prefix=",
    "--sysroot=",
    "--gcc-toolchain=",
];

const WHOLE_WORDS: &[&str] = &[
    "-c",
    "-w",
    "-pg",
    "-pipe",
    "-pthread",
    "-ansi",
    "-lm",
    "-Qunused-arguments",
    "-no-integrated-as",
];

const RESPONSE_FILE_DEPTH: usize = 16;

/// Whether the next word is this flag's value.
pub fn takes_value(flag: &str) -> bool {
    WITH_VALUE.contains(&flag)
}

/// Splits `-Iinclude` into its flag and its value.
pub(super) fn joined_value(word: &str) -> Option<(&'static str, &str)> {
    let joinable =
        ["-D", "-U", "-I", "-iquote", "-isystem", "-idirafter", "-isysroot", "-include", "-x"];
    joinable.into_iter().find_map(|flag| Some((flag, word.strip_prefix(flag)?)))
}

/// Whether some compiler would accept the word as a flag.
pub(super) fn is_known(word: &str) -> bool {
    WHOLE_WORDS.contains(&word) || PREFIXES.iter().any(|prefix| word.starts_with(prefix))
}

/// Splits text as a shell would.
pub fn split(text: &str) -> Option<Vec<String>> {
    shlex::split(&text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}

/// Replaces each `@FILE` with the words in that file.
pub(super) fn expand_response_files(words: &[String], directory: &Path) -> Result<Vec<String>> {
    let mut expanded = Vec::with_capacity(words.len());
    expand_into(&mut expanded, words, directory, 0)?;
    Ok(expanded)
}

fn expand_into(
    expanded: &mut Vec<String>,
    words: &[String],
    directory: &Path,
    depth: usize,
) -> Result<()> {
    for word in words {
        let Some(name) = word.strip_prefix('@') else {
            expanded.push(word.clone());
            continue;
        };
        let refuse =
            |reason: &str| Error::usage(format!("cannot use the response file `{name}`: {reason}"));
        if depth == RESPONSE_FILE_DEPTH {
            return Err(refuse(&format!(
                "response files nest more than {RESPONSE_FILE_DEPTH} deep"
            )));
        }
        let text = std::fs::read_to_string(directory.join(name))
            .map_err(|error| refuse(&error.to_string()))?;
        let inner = split(&text).ok_or_else(|| refuse("a quotation is not closed"))?;
        expand_into(expanded, &inner, directory, depth + 1)?;
    }
    Ok(())
}
