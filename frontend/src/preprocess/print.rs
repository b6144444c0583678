//! Writes a preprocessed translation unit as text that a C compiler reads back as the same tokens.

use std::sync::Arc;

use super::substitute::push_escaped;
use super::{Bodies, Headers, Result, State, Unit};
use crate::error::Diagnostic;
use crate::names::Name;
use crate::options::{Input, Options};
use crate::token::{Kind, Token};
use crate::words::*;

/// A longer gap gets a line marker.
const MOST_BLANK_LINES: u32 = 8;

pub struct Preprocessed {
    /// With gcc's line markers.
    pub text: Vec<u8>,
    pub warnings: Vec<Diagnostic>,
}

pub fn to_text(
    headers: Arc<Headers>,
    input: &Input,
    options: &Options,
    included: &mut super::Included,
) -> Result<Preprocessed> {
    let unit = Unit::new(headers, options);
    let mut state = State::default();
    let output = unit.preprocess(&mut state, input, Bodies::Expand);
    *included = state.included;
    let tokens = output?.tokens;
    let map = unit.source_map(&state);
    let mut text = Vec::new();
    let (mut file, mut line) = (None, 0);
    let mut previous = None;
    for token in tokens {
        let (its_file, its_line) = map.file_and_line(token.origin());
        let is_pragma = token.kind() == Kind::Pragma;
        // A macro's body comes back to the line of its name after an argument from a later line.
        let gap = its_line.saturating_sub(line);
        let goes_back = its_line.saturating_add(MOST_BLANK_LINES) < line;
        if file != Some(its_file) || gap > MOST_BLANK_LINES || goes_back || is_pragma {
            text.extend(
                format!("{}# {its_line} \"", if previous.is_some() { "\n" } else { "" }).bytes(),
            );
            push_escaped(&mut text, its_file.as_bytes());
            text.extend(b"\"\n");
            (file, line) = (Some(its_file), its_line);
        } else if gap > 0 {
            text.extend((0..gap).map(|_| b'\n'));
            line = its_line;
        } else if previous.is_some_and(|previous| token.is_spaced() || could_join(previous, token))
        {
            text.push(b' ');
        }
        if is_pragma {
            text.extend(b"#pragma ");
            file = None;
        }
        text.extend_from_slice(unit.names().bytes(Name(token.number())));
        previous = Some(token);
    }
    text.push(b'\n');
    Ok(Preprocessed { text, warnings: state.warnings })
}

/// Whether two tokens might be read as others if nothing stood between them.
fn could_join(left: Token, right: Token) -> bool {
    let stands_alone = |token: Token| token.name().is_between(L_PAREN, SEMICOLON);
    match (left.kind(), right.kind()) {
        _ if stands_alone(left) || stands_alone(right) => false,
        (Kind::Punctuator, Kind::Punctuator) => true,
        (Kind::Punctuator, Kind::Number) => left.is(DOT),
        (Kind::Number, Kind::Punctuator) => matches!(
            right.name(),
            DOT | ELLIPSIS
                | PLUS
                | MINUS
                | PLUS_PLUS
                | MINUS_MINUS
                | ARROW
                | PLUS_ASSIGN
                | MINUS_ASSIGN
        ),
        (Kind::Punctuator, _) | (_, Kind::Punctuator) => false,
        _ => true,
    }
}
