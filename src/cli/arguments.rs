//! Parts gcc's flags from kjit's own options, so that either may stand anywhere.

use std::ffi::OsString;

use clap::{Command, Parser};

use crate::{Error, Result, flags};

/// Gives clap the words that it knows, and returns the others, which are the compiler's flags.
///
/// Like any clap parser, it exits after `--help` or a usage error.
pub fn parse<P: Parser>(words: impl Iterator<Item = OsString>) -> Result<(P, Vec<String>)> {
    let words = words.map(|word| {
        word.into_string().map_err(|word| Error::usage(format!("{word:?} is not UTF-8")))
    });
    let words = words.collect::<Result<Vec<String>>>()?;
    let mut command = P::command();
    let (own, compiler_flags) = match words.get(1).and_then(|name| command.find_subcommand(name)) {
        Some(subcommand) => split(words, subcommand),
        None => (words, Vec::new()),
    };
    let parsed =
        command.try_get_matches_from_mut(own).and_then(|matches| P::from_arg_matches(&matches));
    Ok((parsed.unwrap_or_else(|error| error.exit()), compiler_flags))
}

fn split(words: Vec<String>, subcommand: &Command) -> (Vec<String>, Vec<String>) {
    let (mut own, mut compiler_flags) = (Vec::new(), Vec::new());
    // kbuild gives clang a triple that says less than the other flags do, so it must not pass for a
    // choice.
    let from_kbuild = words.iter().any(|word| word.starts_with("--arch="));
    let is_clang_triple = |word: &str| {
        word.strip_prefix("--target=")
            .is_some_and(|name| name.starts_with("arm-") || from_kbuild && name.contains("-linux"))
    };
    let mut words = words.into_iter();
    while let Some(word) = words.next() {
        if word == "--" {
            own.extend([word].into_iter().chain(words.by_ref()));
        } else if word == "--script" {
            own.extend(
                [word].into_iter().chain(words.next()).chain(["--".into()]).chain(words.by_ref()),
            );
        } else if let Some(value_follows) =
            own_word(&word, subcommand).filter(|_| !is_clang_triple(&word))
        {
            own.push(word);
            own.extend(words.by_ref().take(value_follows.into()));
        } else {
            let value_follows = flags::takes_value(&word);
            compiler_flags.push(word);
            compiler_flags.extend(words.by_ref().take(value_follows.into()));
        }
    }
    let pairs = own.windows(2).take_while(|pair| pair[0] != "--");
    let apart = pairs.filter(|pair| pair[0] == "--target").map(|pair| &*pair[1]);
    let joined = own
        .iter()
        .take_while(|word| *word != "--")
        .filter_map(|word| word.strip_prefix("--target="));
    compiler_flags.splice(0..0, apart.chain(joined).filter_map(flags::implied_by_target));
    (own, compiler_flags)
}

/// `None` for a compiler flag; otherwise whether the next word is this one's value.
fn own_word(word: &str, subcommand: &Command) -> Option<bool> {
    if word.starts_with('@') {
        return None;
    }
    if !word.starts_with('-') || matches!(word, "-" | "-h" | "--help") {
        return Some(false);
    }
    // A short option's value may be joined to it, as in `-j4`, unless that could be one of gcc's
    // words, like `-pipe`.
    let is_joined =
        !word.starts_with("--") && word.chars().nth(2).is_some_and(|next| !next.is_alphabetic());
    let name = if is_joined || word.starts_with("-o") {
        word.get(..2)?
    } else {
        word.split('=').next()?
    };
    let option = subcommand.get_arguments().find(|option| match name.strip_prefix("--") {
        Some(long) => option.get_long() == Some(long),
        None => option.get_short().is_some_and(|short| name[1..].chars().eq([short])),
    })?;
    Some(name == word && option.get_action().takes_values())
}
