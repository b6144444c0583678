//! What outlives a translation unit: the place of each token that was parsed, and the names that it
//! declares.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cranelift_entity::EntitySet;
use kjit_midend::ir::{MacroUse, Pos, Position, Sources, WrittenToken};

use crate::names::Name;
use crate::preprocess::{self, SourceMap};
use crate::token::{Kind, Origin, Token};

/// What a module keeps of its unit, for messages.
pub(super) struct UnitSources {
    pub unit: preprocess::Unit,
    pub state: Mutex<SourceState>,
}

pub(super) struct SourceState {
    pub preprocessor: preprocess::State,
    /// For each `Pos`.
    pub tokens: Vec<Token>,
}

impl UnitSources {
    pub fn lock(&self) -> MutexGuard<'_, SourceState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn with_origin<T>(
        &self,
        pos: Pos,
        look_up: impl FnOnce(SourceMap, Origin) -> T,
    ) -> Option<T> {
        let state = self.lock();
        state
            .tokens
            .get(pos.0 as usize)
            .map(|token| look_up(self.unit.source_map(&state.preprocessor), token.origin()))
    }
}

impl Sources for UnitSources {
    fn position(&self, pos: Pos) -> Option<Position> {
        self.with_origin(pos, |map, origin| map.position(origin))
    }

    fn macros(&self, pos: Pos) -> Vec<MacroUse> {
        self.with_origin(pos, |map, origin| map.macros(origin)).unwrap_or_default()
    }

    fn line_text(&self, file: &str, line: u32) -> Option<String> {
        self.unit.source_map(&self.lock().preprocessor).line_text(file, line)
    }

    fn spellings(&self) -> Vec<&str> {
        let text = |token: &Token| match token.kind() {
            Kind::Pragma => "",
            _ => self.unit.names().text(token.name()),
        };
        self.lock().tokens.iter().map(text).collect()
    }

    fn written_tokens(&self, file: &str) -> Vec<WrittenToken<'_>> {
        self.unit.written_tokens(file)
    }

    fn header_tokens(&self, name: &str) -> Vec<WrittenToken<'_>> {
        self.unit.header_tokens(name)
    }

    fn is_macro(&self, name: &str) -> bool {
        self.unit.is_macro(&self.lock().preprocessor, name)
    }
}

/// The names that a unit declares, in a small part of the memory that its declarations take.
pub struct Vocabulary {
    pub(super) sources: Arc<UnitSources>,
    pub(super) declared: EntitySet<Name>,
}

impl Vocabulary {
    /// Whether each word of a name or a type name, but for keywords, means something in the unit.
    pub fn covers(&self, text: &str) -> bool {
        let words = self.sources.unit.lex(text).into_iter().filter(|token| token.is_identifier());
        words.map(Token::name).all(|word| word.is_reserved() || self.declared.contains(word))
    }
}
