//! The preprocessor: C11 with GNU's extensions, from files to tokens that remember where they came
//! from.
//!
//! What does not depend on macros is done once a session (`text`, `lexer`, `file`, `headers`). The
//! rest is one `Preprocessor`, which `output` drives, and whose work on headers `passages` shares.

mod condition;
mod defer;
mod directives;
mod dynamic;
mod expand;
mod features;
mod file;
mod headers;
mod include;
mod lexer;
mod macros;
mod output;
mod passages;
mod pragma;
mod predefined;
mod print;
mod provided;
mod source_map;
mod substitute;
mod text;
mod written;

use std::collections::BTreeMap;

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use headers::{FileFilter, Headers, built_in_header};
pub use include::Role;
pub use output::{Bodies, Output};
pub use passages::Passages;
pub use pragma::Packing;
pub use print::{Preprocessed, to_text};
pub use provided::Included;
pub use source_map::SourceMap;

use crate::append_only::AppendOnly;
use crate::error::{Diagnostic, Error, Severity};
use crate::names::{Name, Names};
use crate::options::Options;
use crate::token::{Origin, Token};
use crate::warning::Warning;
use include::{Frame, Search};
use macros::{MacroTable, Meaning};
use source_map::{Expansion, LineMark, UsedFile};

use crate::error::Result;

/// The files of one translation unit. They stay borrowed while its `State` changes.
pub struct Unit {
    headers: Arc<Headers>,
    pub options: Options,
    /// The main file is the first.
    files: AppendOnly<UsedFile>,
}

/// What preprocessing one translation unit has done so far.
#[derive(Default)]
pub struct State {
    macros: MacroTable,
    file_bases: Vec<u32>,
    expansions: Vec<Expansion>,
    /// How many origins the expansions have taken.
    expanded_origins: u32,
    line_marks: BTreeMap<u32, LineMark>,
    deferred: Vec<defer::Deferred>,
    /// For each deferred stretch of a macro's result, `Preprocessor::pending` as it is to start.
    set_aside: Vec<Token>,
    counter: u32,
    /// The tokens handled, and the bytes that `#` and `##` made, for the limits.
    tokens_made: u64,
    bytes_made: usize,
    pub warnings: Vec<Diagnostic>,
    pub included: Included,
}

impl State {
    /// Once nothing more will be expanded, keeps only what messages need.
    pub fn finish(&mut self) {
        (self.deferred, self.set_aside) = Default::default();
        self.expansions.shrink_to_fit();
        self.macros.definitions.shrink_to_fit();
    }
}

impl Unit {
    pub fn new(headers: Arc<Headers>, options: &Options) -> Unit {
        Unit { headers, options: options.clone(), files: AppendOnly::default() }
    }

    pub fn names(&self) -> &Names {
        &self.headers.names
    }

    pub fn source_map<'a>(&'a self, state: &'a State) -> SourceMap<'a> {
        SourceMap { unit: self, state }
    }

    /// The tokens of some text that is in no file.
    pub fn lex(&self, text: &str) -> Vec<Token> {
        let line = text.replace(['\n', '\r'], " ") + "\n";
        let mut lexer = lexer::Lexer::new(line.as_bytes(), 0, self.names());
        std::iter::from_fn(|| lexer.next_on_line()).map(|token| token.at(Origin(0))).collect()
    }

    pub fn macro_text(&self, state: &State, name: &str) -> Option<String> {
        let (_, _, definition) =
            self.written_macro(state.macros.meaning(self.names().intern(name)))?;
        definition.parameters.is_none().then(|| substitute::spell(&definition.body, self.names()))
    }

    /// The files that came from disk, in the order in which they were first read.
    pub fn paths(&self) -> Vec<Arc<Path>> {
        self.files.iter().filter_map(|file| file.source.path.clone()).collect()
    }
}

/// One run over some text. Its methods are spread over this module's files, by subject.
struct Preprocessor<'a> {
    unit: &'a Unit,
    names: &'a Names,
    state: &'a mut State,
    /// What is left of the current file, and the origin of that file's first byte.
    input: &'a [Token],
    base: u32,
    /// The files being read, the current one last.
    frames: Vec<Frame<'a>>,
    search: Search,
    /// Tokens that come before `input`, the next one last.
    pending: Vec<Token>,
    /// A stack of the arguments and partial results of the macros being expanded.
    scratch: Vec<Token>,
    spelling: Vec<u8>,
    /// How many arguments and directives' operands are being expanded, one inside another.
    depth: usize,
    /// Where the outermost macro that is being expanded was used, and `State::tokens_made` at that
    /// time.
    outermost: (Token, u64),
    /// `#pragma push_macro`.
    saved_macros: FxHashMap<Name, Vec<Meaning>>,
    /// An `#include` has been met, or a file has ended, since the last token of the output.
    changed_file: bool,
    /// The start of the passage that `MacroTable::journal` is for.
    recorded_from: Option<passages::Progress>,
}

impl<'a> Preprocessor<'a> {
    fn new(unit: &'a Unit, state: &'a mut State) -> Preprocessor<'a> {
        Preprocessor {
            unit,
            names: unit.names(),
            outermost: (expand::end_at(Origin(0)), state.tokens_made),
            state,
            input: &[],
            base: 0,
            frames: Vec::new(),
            search: Search::default(),
            pending: Vec::new(),
            scratch: Vec::new(),
            spelling: Vec::new(),
            depth: 0,
            saved_macros: FxHashMap::default(),
            changed_file: false,
            recorded_from: None,
        }
    }

    fn source_map(&self) -> SourceMap<'_> {
        self.unit.source_map(self.state)
    }

    #[cold]
    fn error(&self, origin: Origin, message: impl Into<String>) -> Error {
        self.source_map().diagnostic(Severity::Error, origin, message)
    }

    #[cold]
    fn warn(&mut self, kind: Warning, origin: Origin, message: impl Into<String>) {
        self.drop_recording();
        if let Some(severity) = kind.severity(&self.unit.options)
            && crate::limits::has_room(&self.state.warnings, severity)
        {
            let warning = self.source_map().diagnostic(severity, origin, message);
            self.state.warnings.push(*warning);
        }
    }

    /// The current passage does something that its text and its macros do not settle.
    fn drop_recording(&mut self) {
        self.state.macros.journal = None;
    }

    /// Gives a token of the current file its origin in the translation unit.
    #[inline]
    fn located(&self, token: Token) -> Token {
        token.moved(self.base)
    }

    fn text(&self, token: Token) -> &'a str {
        self.names.text(token.name())
    }
}
