//! How gcc, clang and sparse spell their flags, and how response files hold them.

use std::path::Path;

use super::table::longest_match;
use crate::{Error, Result};

/// Flags whose value may be joined to them, or be the next word.
const JOINABLE: &[&str] =
    &["-D", "-U", "-I", "-iquote", "-isystem", "-idirafter", "-include", "-imacros", "-x", "-o"];

/// Flags whose value may be the next word.
const WITH_VALUE: &str = "-mllvm --param -target -Xclang -Xpreprocessor -iprefix -iwithprefix \
    -iwithprefixbefore -A";

/// The same, where no value changes anything.
const WITH_HARMLESS_VALUE: &str = "-MF -MT -MQ -MJ -G -B -L -l -T -u -z -meabi -isysroot \
    --sysroot -imultiarch -imultilib -gcc-base-dir -multiarch-dir -resource-dir -include-pch \
    -Xassembler -Xlinker -aux-info -dumpbase -dumpbase-ext -dumpdir -mthread-model \
    -serialize-diagnostics";

const RESPONSE_FILE_DEPTH: usize = 16;

/// Whether the next word is this flag's value.
pub fn takes_value(flag: &str) -> bool {
    JOINABLE.contains(&flag)
        || has_harmless_value(flag)
        || longest_match(WITH_VALUE, flag).is_some()
}

pub(super) fn has_harmless_value(flag: &str) -> bool {
    longest_match(WITH_HARMLESS_VALUE, flag).is_some()
}

/// Splits `-Iinclude` into its flag and its value.
pub(super) fn joined_value(word: &str) -> Option<(&'static str, &str)> {
    let others = ["-mllvm=", "--param=", "-Xclang="];
    let mut flags = JOINABLE.iter().chain(&others).filter(|_| word != "-I-");
    flags.find_map(|flag| Some((flag.trim_end_matches('='), word.strip_prefix(flag)?)))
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
