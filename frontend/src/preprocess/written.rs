//! A unit's files and headers as their authors wrote them, for a tool that edits or quotes them.

use std::path::{Path, PathBuf};

use kjit_midend::ir::WrittenToken;

use super::headers::{BUILT_IN_FOLDER, Folder};
use super::lexer::Lexer;
use super::text::Text;
use super::{State, Unit};

impl Unit {
    pub fn written_tokens(&self, file: &str) -> Vec<WrittenToken<'_>> {
        let used = self.files.iter().find(|used| *used.shown == *file);
        used.map_or_else(Vec::new, |used| self.tokens_of(&used.source.text))
    }

    /// Those of the file that `#include <name>` would read.
    pub fn header_tokens(&self, name: &str) -> Vec<WrittenToken<'_>> {
        let (options, names) = (&self.options, self.names());
        let given = options.include_dirs.iter().chain(&options.system_dirs);
        let built_in = (!options.nostdinc).then(|| PathBuf::from(BUILT_IN_FOLDER));
        let mut folders = given.map(|folder| options.directory.join(folder)).chain(built_in);
        let find = |folder: &Path| {
            let path = names.intern(&folder.to_string_lossy());
            self.headers.find(Folder { path, shown: path }, names.intern(name)).ok()?
        };
        let header = folders.find_map(|folder| find(&folder));
        header.map_or_else(Vec::new, |header| self.tokens_of(&header.source.text))
    }

    pub fn is_macro(&self, state: &State, name: &str) -> bool {
        state.macros.find(self.names().intern(name)).is_some()
    }

    fn tokens_of(&self, text: &Text) -> Vec<WrittenToken<'_>> {
        let spot = |offset: u32| (text.line(offset), text.column(offset));
        let (mut lexer, mut tokens) = (Lexer::new(text.bytes(), 0, self.names()), Vec::new());
        while !lexer.rest().is_empty() {
            let first = tokens.len();
            while let Some(token) = lexer.next_on_line() {
                tokens.push(WrittenToken {
                    text: self.names().text(token.name()),
                    start: spot(token.origin().0),
                    end: spot(lexer.offset as u32),
                    starts_line: tokens.len() == first,
                });
            }
            lexer.offset = (lexer.offset + 1).min(text.bytes().len());
        }
        tokens
    }
}
