//! `#pragma` and `_Pragma`. Those that are not the preprocessor's own go on as `Pragma` tokens.

use super::macros::Meaning;
use super::substitute::spell;
use super::{Preprocessor, Result};
use crate::names::{Name, Names};
use crate::token::{Kind, Origin, Token};
use crate::warning::Warning;

impl Preprocessor<'_> {
    pub(super) fn pragma_operator(&mut self, name: Token, operand: &[Token]) -> Result<()> {
        let content = match *operand {
            [string] if string.kind() == Kind::Quoted => {
                self.text(string).trim_start_matches('L').strip_prefix('"')
            }
            _ => None,
        };
        let content = content.and_then(|content| content.strip_suffix('"'));
        let content =
            content.ok_or_else(|| self.error(name.origin(), "`_Pragma` needs one string"))?;
        let tokens = self.unit.lex(&content.replace("\\\"", "\"").replace("\\\\", "\\"));
        self.pragma(&tokens, name.origin())
    }

    pub(super) fn pragma(&mut self, tokens: &[Token], origin: Origin) -> Result<()> {
        self.drop_recording();
        let words: Vec<&str> = tokens.iter().map(|&token| self.text(token)).collect();
        match words[..] {
            ["once"] => self.mark_once(),
            ["push_macro", "(", name, ")"] => {
                let name = self.names.intern(name.trim_matches('"'));
                self.saved_macros.entry(name).or_default().push(self.state.macros.meaning(name));
            }
            ["pop_macro", "(", name, ")"] => {
                let name = self.names.intern(name.trim_matches('"'));
                let saved: Option<Meaning> = self.saved_macros.get_mut(&name).and_then(Vec::pop);
                saved.into_iter().for_each(|meaning| self.state.macros.set(name, meaning));
            }
            ["GCC", "error", message] => return Err(self.error(origin, message.trim_matches('"'))),
            ["GCC", "warning", message] => {
                self.warn(Warning::Other, origin, message.trim_matches('"'))
            }
            ["GCC", "system_header" | "poison", ..] => {}
            [name @ ("weak" | "redefine_extname" | "scalar_storage_order"), ..] => {
                return Err(self.error(origin, format!("`#pragma {name}` is not supported")));
            }
            _ => {
                let text = self.names.intern(&spell(tokens, self.names));
                self.pending.push(Token::new(Kind::Pragma, text, origin));
            }
        }
        Ok(())
    }
}

/// The state of `#pragma pack`.
#[derive(Clone, Default)]
pub struct Packing {
    /// The most that a member is aligned to.
    pub current: Option<u32>,
    saved: Vec<(Option<String>, Option<u32>)>,
}

impl Packing {
    pub fn starting_at(current: Option<u32>) -> Packing {
        Packing { current, saved: Vec::new() }
    }

    /// Follows a `Pragma` token. Like gcc, ignores a malformed `pack`.
    pub fn apply(&mut self, pragma: Token, names: &Names) {
        let text = names.text(Name(pragma.number()));
        let list = text
            .strip_prefix("pack")
            .and_then(|rest| rest.trim().strip_prefix('(')?.split_once(')'));
        let Some((list, _)) = list else { return };
        let (mut action, mut label, mut alignment) = (None, None, None);
        for word in list.split(',').map(str::trim).filter(|word| !word.is_empty()) {
            match word.parse::<u32>() {
                Ok(bytes @ (0 | 1 | 2 | 4 | 8 | 16)) => alignment = Some(bytes),
                Ok(_) => return,
                Err(_) if action.is_none() => action = Some(word),
                Err(_) => label = Some(word.to_owned()),
            }
        }
        match action {
            None => self.current = None,
            Some("push") => self.saved.push((label, self.current)),
            Some("pop") => {
                if let Some(index) =
                    self.saved.iter().rposition(|saved| label.is_none() || saved.0 == label)
                {
                    self.saved.truncate(index + 1);
                }
                self.current = self.saved.pop().map_or(self.current, |saved| saved.1);
            }
            Some(_) => return,
        }
        if let Some(bytes) = alignment {
            self.current = (bytes != 0).then_some(bytes);
        }
    }
}
