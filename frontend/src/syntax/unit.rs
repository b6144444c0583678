//! A translation unit, which parses its declarations when they are asked for, with all that they
//! need.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use cranelift_entity::EntitySet;
use kjit_midend::ir::{Pos, Position, Sources};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Result;
use super::cache::{Cache, Declared};
use super::parser::{Parser, Workspace};
use super::sources::{SourceState, UnitSources, Vocabulary};
use super::split::{Index, Mention, Need};
use super::tokens::Tokens;
use super::tree::{Tree, drop_on_large_stack};
use crate::ast::{At, External, TypeName};
use crate::error::{Diagnostic, Error, Severity, unplaced};
use crate::limits;
use crate::names::{Name, Names};
use crate::options::{Input, Options};
use crate::preprocess::{self, Bodies, Headers, Output, Role, SourceMap};
use crate::token::{Kind, Token};
use crate::words::SEMICOLON;

/// A parsed declaration at file scope.
#[derive(Clone)]
pub struct TopLevel {
    /// The position of its first token, which also tells it from every other declaration of the
    /// unit.
    pub base: u32,
    /// It is written in the main file, or in a `.c` file that is included.
    pub in_main_file: bool,
    pub ast: Arc<Tree>,
    /// Its syntax errors, each of which left something `Broken` in the tree.
    pub errors: Vec<Diagnostic>,
}

impl TopLevel {
    pub fn pos(&self, at: At) -> Pos {
        Pos(self.base + at.0)
    }
}

pub struct TranslationUnit {
    sources: Arc<UnitSources>,
    cache: Arc<Cache>,
    tokens: Tokens,
    index: Index,
    progress: Mutex<Progress>,
}

/// A declaration to parse. They are ordered as they are in the text.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Wanted {
    entry: usize,
    /// Instead of the entry, only the `struct tag;` that it implies with the keyword at this token.
    forward: Option<usize>,
}

#[derive(Default)]
struct Progress {
    workspace: Workspace,
    parsed: FxHashMap<Wanted, Parsed>,
}

struct Parsed {
    declared: Declared,
    numbering: Numbering,
}

/// Positions are handed out in the order of the text, so only when it is known what else is needed.
enum Numbering {
    Waiting(Vec<Token>),
    At(u32),
}

/// Holds back the structs that members point to, until some code names the member. Through such
/// pointers, one of the kernel's structs reaches hundreds.
struct Members {
    all_are_named: bool,
    /// For each member, the tags that wait for it, or `None` once it is named.
    waiting: FxHashMap<Name, Option<SmallVec<[Name; 4]>>>,
}

impl Members {
    fn new(all_are_named: bool) -> Members {
        Members { all_are_named, waiting: FxHashMap::default() }
    }

    /// What is wanted now. The needs that stop waiting go to `released`.
    fn resolve(&mut self, need: Need, released: &mut Vec<Need>) -> Option<Mention> {
        match need {
            Need::Name(mention) => return Some(mention),
            Need::Pointee { tag, member: Some(member) } if !self.all_are_named => {
                match self.waiting.entry(member).or_insert(Some(SmallVec::new())) {
                    Some(tags) => tags.push(tag),
                    None => return Some(Mention::Tag(tag)),
                }
            }
            Need::Pointee { tag, .. } => return Some(Mention::Tag(tag)),
            Need::Member(_) if self.all_are_named => {}
            Need::Member(member) => {
                let tags = self.waiting.insert(member, None).flatten().unwrap_or_default();
                released.extend(tags.into_iter().map(|tag| Need::Name(Mention::Tag(tag))));
            }
        }
        None
    }
}

impl Drop for TranslationUnit {
    fn drop(&mut self) {
        let mut state = self.sources.lock();
        state.preprocessor.finish();
        state.tokens.shrink_to_fit();
    }
}

impl TranslationUnit {
    pub(crate) fn read(
        headers: Arc<Headers>,
        cache: Arc<Cache>,
        input: &Input,
        options: &Options,
        included: &mut preprocess::Included,
    ) -> Result<Self> {
        let bodies = Bodies::Defer(&cache.passages);
        Self::read_with(headers, cache.clone(), input, options, included, bodies)
    }

    fn read_with(
        headers: Arc<Headers>,
        cache: Arc<Cache>,
        input: &Input,
        options: &Options,
        included: &mut preprocess::Included,
        bodies: Bodies,
    ) -> Result<Self> {
        let unit = preprocess::Unit::new(headers.clone(), options);
        let mut state = preprocess::State::default();
        let output = unit.preprocess(&mut state, input, bodies);
        *included = state.included;
        let tokens = match Tokens::new(output?, None, unit.source_map(&state)) {
            // A body's written braces need not match, if a macro has one of them.
            Err(_) if state.has_deferred() => {
                return Self::read_with(headers, cache, input, options, included, Bodies::Expand);
            }
            tokens => tokens?,
        };
        let state = Mutex::new(SourceState { preprocessor: state, tokens: Vec::new() });
        let (sources, index) = (Arc::new(UnitSources { unit, state }), Index::new(&tokens));
        Ok(TranslationUnit { sources, cache, tokens, index, progress: Mutex::default() })
    }

    pub fn names(&self) -> &Names {
        self.sources.unit.names()
    }

    pub fn sources(&self) -> Arc<dyn Sources> {
        self.sources.clone()
    }

    /// With more names, such as those that are declared in blocks.
    pub(crate) fn vocabulary(&self, more: impl Iterator<Item = Name>) -> Vocabulary {
        let mut declared = EntitySet::new();
        declared.extend(self.index.names().chain(more));
        Vocabulary { sources: self.sources.clone(), declared }
    }

    pub(crate) fn files(&self) -> Vec<Arc<Path>> {
        self.sources.unit.paths()
    }

    pub(crate) fn warnings(&self) -> Vec<Diagnostic> {
        self.sources.lock().preprocessor.warnings.clone()
    }

    /// What an object-like macro is defined as at the end of the unit.
    pub fn macro_text(&self, name: &str) -> Option<String> {
        self.sources.unit.macro_text(&self.sources.lock().preprocessor, name)
    }

    /// Whether the name is a macro or is declared at file scope, pruned or not.
    pub fn knows(&self, name: Name) -> bool {
        self.index.declaring(Mention::Ordinary(name)).next().is_some()
            || self.macro_text(self.names().text(name)).is_some()
    }

    pub fn position(&self, pos: Pos) -> Option<Position> {
        self.sources.position(pos)
    }

    pub fn error(&self, pos: Pos, message: impl Into<String>) -> Error {
        self.diagnostic(Severity::Error, pos, message.into())
    }

    pub fn diagnostic(&self, severity: Severity, pos: Pos, message: String) -> Error {
        let placed =
            self.sources.with_origin(pos, |map, origin| map.diagnostic(severity, origin, &message));
        placed.unwrap_or_else(|| Diagnostic::new(severity, message, None).into())
    }

    /// What the user wrote, what defines a symbol, `Options::roots`, and all that those need, in
    /// source order.
    pub fn declarations(&self) -> Result<Vec<TopLevel>> {
        let roots = self
            .index
            .entries
            .iter()
            .enumerate()
            .filter(|(_, entry)| entry.is_root)
            .map(|(entry, _)| entry);
        let named = self
            .sources
            .unit
            .options
            .roots
            .iter()
            .map(|name| Need::Name(Mention::Ordinary(self.names().intern(name))));
        self.closure(roots.collect(), named.collect())
    }

    /// The declarations of a name or a tag and all that they need, in source order, given out
    /// before or not.
    pub fn declarations_of(&self, name: &str) -> Result<Vec<TopLevel>> {
        let name = self.names().intern(name);
        self.closure(
            Vec::new(),
            [Mention::Ordinary(name), Mention::Tag(name)].map(Need::Name).into(),
        )
    }

    /// Parses a type such as `struct page *` as if at the end of the unit, and gives the
    /// declarations that it needs.
    pub fn type_name(&self, text: &str) -> Result<(Vec<TopLevel>, TypeName)> {
        let mut workspace = Workspace::default();
        let parsed = {
            let state = self.sources.lock();
            let map = self.sources.unit.source_map(&state.preprocessor);
            Tokens::new(Output::from(self.sources.unit.lex(text)), None, map).and_then(|tokens| {
                self.parser(&tokens, 0, self.index.entries.len(), map, &mut workspace)
                    .type_name(0..tokens.list.len())
            })
        };
        let ty =
            parsed.map_err(|error| unplaced(format!("in the type `{text}`: {}", error.message)))?;
        Ok((self.closure(Vec::new(), workspace.needs)?, ty))
    }

    /// Drops something that nests as deeply as the unit's syntax, whatever stack is left.
    pub fn dispose_of(&self, value: impl Sized) {
        let progress = self.progress.lock().unwrap_or_else(PoisonError::into_inner);
        if progress.parsed.values().any(|parsed| parsed.declared.ast.is_deep()) {
            drop_on_large_stack(value);
        }
    }

    fn closure(&self, mut entries: Vec<usize>, mut needs: Vec<Need>) -> Result<Vec<TopLevel>> {
        let mut progress = self.progress.lock().unwrap_or_else(PoisonError::into_inner);
        let mut state = self.sources.lock();
        let mut kept: FxHashSet<usize> = entries.iter().copied().collect();
        let (mut followed, mut first_uses) = (FxHashSet::default(), Vec::new());
        let mut members = Members::new(self.sources.unit.options.keeps_pointees);
        // A worklist: parsing an entry gives its needs, and each need the entries that meet it.
        let mut done = 0;
        loop {
            while let Some(need) = needs.pop() {
                let mention = members.resolve(need, &mut needs);
                let Some(mention) = mention.filter(|&it| followed.insert(it)) else { continue };
                entries.extend(self.index.declaring(mention).filter(|&entry| kept.insert(entry)));
                if let Mention::Tag(tag) = mention {
                    first_uses.extend(self.index.first_use(tag));
                }
            }
            let Some(&entry) = entries.get(done) else { break };
            done += 1;
            let parsed = self.parsed(Wanted { entry, forward: None }, &mut progress, &mut state)?;
            needs.extend(parsed.declared.needs.iter().rev());
        }
        // Without its first use, a tag in a prototype or a block would name a type of its own.
        let forwards = first_uses
            .iter()
            .map(|&token| Wanted { entry: self.index.entry_at(token), forward: Some(token) });
        let mut wanted: Vec<Wanted> =
            forwards.filter(|forward| !kept.contains(&forward.entry)).collect();
        wanted.extend(entries.iter().map(|&entry| Wanted { entry, forward: None }));
        wanted.sort_unstable();
        wanted.into_iter().map(|wanted| self.top_level(wanted, &mut progress, &mut state)).collect()
    }

    fn top_level(
        &self,
        wanted: Wanted,
        progress: &mut Progress,
        state: &mut SourceState,
    ) -> Result<TopLevel> {
        let parsed = self.parsed(wanted, progress, state)?;
        let base = match &mut parsed.numbering {
            Numbering::At(base) => *base,
            Numbering::Waiting(tokens) => {
                let base = state.tokens.len() as u32;
                state.tokens.append(tokens);
                base
            }
        };
        parsed.numbering = Numbering::At(base);
        Ok(TopLevel {
            base,
            in_main_file: self.is_in_main_file(wanted),
            ast: parsed.declared.ast.clone(),
            errors: parsed.declared.errors.clone(),
        })
    }

    fn is_in_main_file(&self, wanted: Wanted) -> bool {
        self.tokens.role(self.index.entries[wanted.entry].tokens.start as usize) == Role::Main
    }

    fn parsed<'p>(
        &self,
        wanted: Wanted,
        progress: &'p mut Progress,
        state: &mut SourceState,
    ) -> Result<&'p mut Parsed> {
        use std::collections::hash_map::Entry;
        Ok(match progress.parsed.entry(wanted) {
            Entry::Occupied(parsed) => parsed.into_mut(),
            Entry::Vacant(slot) => {
                slot.insert(self.parse(wanted, &mut progress.workspace, &mut state.preprocessor)?)
            }
        })
    }

    fn parse(
        &self,
        wanted: Wanted,
        workspace: &mut Workspace,
        state: &mut preprocess::State,
    ) -> Result<Parsed> {
        // No more errors would be shown, and wording them takes time.
        if workspace.errors_so_far >= limits::ERRORS && self.is_in_main_file(wanted) {
            let ast = Tree::new(External::Broken(Vec::new()), 0).into();
            let declared = Declared { ast, needs: [].into(), errors: Vec::new() };
            return Ok(Parsed { declared, numbering: Numbering::Waiting(Vec::new()) });
        }
        let range = &self.index.entries[wanted.entry].tokens;
        let span = range.start as usize..range.end as usize;
        let own = self.own_tokens(wanted, &self.tokens.list[span.clone()], state)?;
        let map = self.sources.unit.source_map(state);
        let own = own
            .map(|list| Tokens::new(list.into(), self.tokens.pack(span.start), map))
            .transpose()?;
        let (tokens, span) =
            own.as_ref().map_or((&self.tokens, span), |own| (own, 0..own.list.len()));
        let waiting = tokens.list[span.clone()].to_vec();
        let mut parser = self.parser(tokens, span.start, wanted.entry, map, workspace);
        parser.in_main_file = self.is_in_main_file(wanted);
        let declared = if parser.in_main_file {
            parser.parse_top_level(span)
        } else {
            self.cache.parse(&mut parser, span)
        };
        workspace.errors_so_far += declared.errors.len();
        Ok(Parsed { declared, numbering: Numbering::Waiting(waiting) })
    }

    /// The tokens to parse, if they are not those `written` in the unit.
    fn own_tokens(
        &self,
        wanted: Wanted,
        written: &[Token],
        state: &mut preprocess::State,
    ) -> Result<Option<Vec<Token>>> {
        if let Some(keyword) = wanted.forward {
            let tag = self.tokens.list[self.tokens.after_attributes(keyword + 1)];
            return Ok(Some(vec![
                self.tokens.list[keyword],
                tag,
                Token::new(Kind::Punctuator, SEMICOLON, tag.origin()),
            ]));
        }
        // A library's function is expanded only now that something needs it.
        if written.iter().all(|token| token.kind() != Kind::Deferred) {
            return Ok(None);
        }
        let mut list = Vec::with_capacity(4 * written.len());
        for &token in written {
            match token.kind() {
                Kind::Deferred => self.sources.unit.expand_deferred(state, token, &mut list)?,
                _ => list.push(token),
            }
        }
        Ok(Some(list))
    }

    fn parser<'a>(
        &'a self,
        tokens: &'a Tokens,
        start: usize,
        entry: usize,
        map: SourceMap<'a>,
        workspace: &'a mut Workspace,
    ) -> Parser<'a> {
        Parser {
            tokens,
            start,
            entry,
            index: &self.index,
            shapes: &self.cache.shapes,
            map,
            workspace,
            in_main_file: false,
            depth: 0,
            deepest: 0,
        }
    }
}
