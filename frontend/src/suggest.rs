//! Guesses what the user meant by a name that nothing declares.

use crate::error::Error;
use crate::names::{Name, Names};

/// Names that people use without including their header.
const STANDARD: [(&str, &str); 5] = [
    ("stdbool.h", "bool true false"),
    ("stddef.h", "NULL size_t ptrdiff_t offsetof"),
    ("stdint.h", "int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t uintptr_t"),
    ("stdio.h", "FILE EOF stdin stdout stderr"),
    ("errno.h", "errno"),
];

/// Adds help that names the standard header for `wrong`, or else the nearest name that `fits`.
pub fn declared(
    mut error: Error,
    names: &Names,
    wrong: Name,
    fits: impl Fn(Name) -> bool,
) -> Error {
    let text = names.text(wrong);
    let Some((header, _)) =
        STANDARD.iter().find(|(_, list)| list.split(' ').any(|name| name == text))
    else {
        return nearest(error, names, wrong, fits);
    };
    error.help = Some(format!("<{header}> declares `{text}`"));
    error
}

/// Adds help that names the nearest name that `fits`, if at most a third of the letters differ.
pub fn nearest(mut error: Error, names: &Names, wrong: Name, fits: impl Fn(Name) -> bool) -> Error {
    let text = names.text(wrong);
    // Comparing takes time in the square of the length, and nobody mistypes such a name by hand.
    let most = if text.len() > 100 { 0 } else { text.len() / 3 };
    let distance = |name| {
        let other = names.text(name);
        let distance = match other.len().abs_diff(text.len()) {
            0 if other.eq_ignore_ascii_case(text) => 0,
            gap if gap > most || most == 0 => return None,
            _ => strsim::osa_distance(text, other),
        };
        (distance <= most && name != wrong && fits(name)).then_some((distance, other))
    };
    // The text breaks ties, since the numbers of names depend on the order of threads.
    let near = (0..names.len() as u32).map(Name).filter_map(distance).min();
    error.help = near.map(|(_, other)| format!("did you mean `{other}`?"));
    error
}
