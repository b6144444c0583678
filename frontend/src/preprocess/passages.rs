//! Preprocesses each passage of a library header once for the files of a session.
//!
//! A passage is a run of whole declarations and directives with no `#include` among them. What it
//! does follows from its text and from the macros that it looks up. So that is recorded, and a
//! later file in which those names mean the same takes the result. Whatever depends on more, such
//! as `__COUNTER__`, a pragma or a macro that the checks wrap, drops the recording.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, PoisonError, RwLock};

use kjit_midend::checks::Checks;
use rustc_hash::FxHashMap;

use super::Preprocessor;
use super::defer::Deferred;
use super::file::SourceFile;
use super::include::Role;
use super::macros::{Journal, Macro, Meaning, Moment};
use super::source_map::{Expansion, FIRST_EXPANDED};
use crate::limits;
use crate::names::Name;
use crate::token::{Kind, Origin, Token};

const SHARDS: usize = 32;

/// A header that means something else to each file would be tried in vain ever longer.
const MOST_RECORDINGS: usize = 6;

/// What a place costs in its table.
const BYTES_PER_PLACE: usize = 96;

/// The address of a header, and the index of one of its tokens.
type Place = (usize, usize);

struct Recordings {
    /// Keeps the address from being another's.
    _header: Arc<SourceFile>,
    list: Vec<Passage>,
}

#[derive(Default)]
pub struct Passages {
    shards: [RwLock<FxHashMap<Place, Recordings>>; SHARDS],
    bytes: AtomicUsize,
}

impl Passages {
    /// About how much memory it holds.
    pub fn bytes(&self) -> usize {
        self.bytes.load(Ordering::Relaxed)
    }

    fn shard(&self, place: Place) -> &RwLock<FxHashMap<Place, Recordings>> {
        &self.shards[(place.0 >> 8) % SHARDS]
    }
}

/// How far a unit has got, in all that a passage adds to.
#[derive(Clone, Copy)]
pub struct Progress {
    place: usize,
    base: u32,
    output: usize,
    moment: Moment,
    expansions: usize,
    expanded_origins: u32,
    deferred: usize,
    set_aside: usize,
    tokens_made: u64,
    bytes_made: usize,
}

/// Its lists are as they were in the unit that recorded it, but that a definition is numbered by
/// its place in `macros`, followed by `changes`.
struct Passage {
    start: Progress,
    end: Progress,
    is_gnu: bool,
    checks: Checks,
    /// The names that it looked up, by what they meant at its start.
    plain_names: Box<[Name]>,
    macros: Box<[(Name, Arc<Macro>)]>,
    /// Each `#define` with its directive, and each `#undef`.
    changes: Box<[(Name, Option<u32>)]>,
    output: Box<[Token]>,
    expansions: Box<[Expansion]>,
    deferred: Box<[Deferred]>,
    set_aside: Box<[Token]>,
}

impl Passage {
    fn bytes(&self) -> usize {
        size_of::<Passage>()
            + size_of_val(&*self.plain_names)
            + size_of_val(&*self.macros)
            + size_of_val(&*self.changes)
            + size_of_val(&*self.output)
            + size_of_val(&*self.expansions)
            + size_of_val(&*self.deferred)
            + size_of_val(&*self.set_aside)
    }
}

impl Preprocessor<'_> {
    fn progress(&self, output: &[Token]) -> Progress {
        let state = &*self.state;
        Progress {
            place: self.place_in_file(),
            base: self.base,
            output: output.len(),
            moment: state.macros.now(),
            expansions: state.expansions.len(),
            expanded_origins: state.expanded_origins,
            deferred: state.deferred.len(),
            set_aside: state.set_aside.len(),
            tokens_made: state.tokens_made,
            bytes_made: state.bytes_made,
        }
    }

    fn place_of(&self, token: usize) -> Place {
        (std::ptr::from_ref(self.frame().source).addr(), token)
    }

    /// Says whether it has taken the passage that starts here.
    pub(super) fn replay_or_record(
        &mut self,
        passages: &Passages,
        output: &mut Vec<Token>,
    ) -> bool {
        // The outermost files are the unit's own.
        if self.frames.len() == 1 || self.frame().role != Role::Library {
            return false;
        }
        let place = self.place_of(self.place_in_file());
        let shard = passages.shard(place).read().unwrap_or_else(PoisonError::into_inner);
        let Some(Recordings { list, .. }) = shard.get(&place) else {
            // Recording starts at the second sighting, which spares a session of one file.
            drop(shard);
            let _header = self.unit.files.get(self.frame().file).source.clone();
            let mut shard = passages.shard(place).write().unwrap_or_else(PoisonError::into_inner);
            shard.entry(place).or_insert(Recordings { _header, list: Vec::new() });
            passages.bytes.fetch_add(BYTES_PER_PLACE, Ordering::Relaxed);
            return false;
        };
        let mut definitions = Vec::new();
        if let Some(passage) = list.iter().find(|passage| self.suits(passage, &mut definitions)) {
            self.replay(passage, &definitions, output);
            return true;
        }
        if list.len() < MOST_RECORDINGS {
            self.recorded_from = Some(self.progress(output));
            self.state.macros.journal = Some(Journal::default());
        }
        false
    }

    /// Whether the passage would go as it did. `definitions` gets those of its `macros` here.
    fn suits(&self, passage: &Passage, definitions: &mut Vec<u32>) -> bool {
        let (state, Passage { start, end, .. }) = (&*self.state, passage);
        let options = &self.unit.options;
        let is_same = |(name, then): &(Name, Arc<Macro>)| {
            let index = state.macros.find(*name).unwrap_or(0);
            definitions.push(index);
            let now = self.unit.written_macro(state.macros.definitions[index as usize].meaning);
            now.is_some_and(|(.., now)| Arc::ptr_eq(now, then) || now.is_same_as(then))
        };
        let is_wrapped = |(name, _): &(Name, _)| state.macros.wrappers.contains_key(name);
        let suits = (passage.is_gnu, passage.checks) == (options.gnu, options.checks)
            && state.tokens_made + end.tokens_made - start.tokens_made
                <= limits::TOKENS_OF_ALL_MACROS
            && state.bytes_made + end.bytes_made - start.bytes_made <= limits::MADE_TEXT_BYTES
            && passage.macros.iter().all(is_same)
            && passage.plain_names.iter().all(|&name| state.macros.find(name).is_none())
            && (state.macros.wrappers.is_empty() || !passage.changes.iter().any(is_wrapped));
        if !suits {
            definitions.clear();
        }
        suits
    }

    fn replay(&mut self, passage: &Passage, definitions: &[u32], output: &mut Vec<Token>) {
        let (then, now, file) = (passage.start, self.progress(output), self.frame().file);
        let in_file = now.base.wrapping_sub(then.base);
        let in_macros = now.expanded_origins.wrapping_sub(then.expanded_origins);
        let distance = |origin: Origin| if origin.0 < FIRST_EXPANDED { in_file } else { in_macros };
        let definition = |number: u32| match number.checked_sub(definitions.len() as u32) {
            Some(change) => now.moment.0 + 1 + change,
            None => definitions[number as usize],
        };
        let shift = |number: u32, then: usize, now: usize| number - then as u32 + now as u32;
        let moved = |token: Token| token.moved(distance(token.origin()));

        let deferred_since = (now.deferred as u32).wrapping_sub(then.deferred as u32);
        output.extend(passage.output.iter().map(|&token| {
            let by = if token.kind() == Kind::Deferred { deferred_since } else { 0 };
            moved(token).renumbered(token.number().wrapping_add(by))
        }));
        let state = &mut *self.state;
        state.set_aside.extend(passage.set_aside.iter().map(|&token| match token.kind() {
            Kind::EndOfMacro => moved(token).renumbered(definition(token.number())),
            _ => moved(token),
        }));
        state.deferred.extend(passage.deferred.iter().map(|deferred| {
            let (from, to) = deferred.file.map_or((then.set_aside, now.set_aside), |_| (0, 0));
            Deferred {
                file: deferred.file.map(|_| file),
                tokens: shift(deferred.tokens.start, from, to)
                    ..shift(deferred.tokens.end, from, to),
                moment: Moment(deferred.moment.0 - then.moment.0 + now.moment.0),
                is_continued: deferred.is_continued,
            }
        }));
        state.expansions.extend(passage.expansions.iter().map(|expansion| Expansion {
            base: expansion.base.wrapping_add(in_macros),
            definition: definition(expansion.definition),
            used_at: Origin(expansion.used_at.0.wrapping_add(distance(expansion.used_at))),
        }));
        for &(name, directive) in &passage.changes {
            let written = |directive| Meaning::Written { file, directive };
            state.macros.set(name, directive.map_or(Meaning::Undefined, written));
        }
        state.expanded_origins += passage.end.expanded_origins - then.expanded_origins;
        state.tokens_made += passage.end.tokens_made - then.tokens_made;
        state.bytes_made += passage.end.bytes_made - then.bytes_made;
        self.outermost.1 = state.tokens_made;
        self.input = &self.frame().source.tokens[passage.end.place..];
    }

    pub(super) fn finish_recording(&mut self, passages: &Passages, output: &[Token]) {
        let (Some(start), Some(journal)) =
            (self.recorded_from.take(), self.state.macros.journal.take())
        else {
            return;
        };
        let Some(passage) = self.passage_since(start, journal, output) else { return };
        passages.bytes.fetch_add(passage.bytes(), Ordering::Relaxed);
        let place = self.place_of(start.place);
        let mut shard = passages.shard(place).write().unwrap_or_else(PoisonError::into_inner);
        shard.entry(place).and_modify(|recordings| recordings.list.push(passage));
    }

    /// `None` if it looked up a macro that has no body, such as `__has_builtin`.
    fn passage_since(
        &self,
        start: Progress,
        journal: Journal,
        output: &[Token],
    ) -> Option<Passage> {
        let state = &*self.state;
        let meaning = |index: u32| state.macros.definitions[index as usize].meaning;
        let mut names = journal.looked_up.into_inner();
        names.sort_unstable_by_key(|name| name.0);
        names.dedup();
        let (mut plain_names, mut macros, mut numbers) =
            (Vec::new(), Vec::new(), FxHashMap::default());
        for name in names {
            let Some(index) = state.macros.find_at(name, start.moment) else {
                plain_names.push(name);
                continue;
            };
            numbers.insert(index, macros.len() as u32);
            macros.push((name, self.unit.written_macro(meaning(index))?.2.clone()));
        }
        let number = |index: u32| match index.checked_sub(start.moment.0 + 1) {
            Some(change) => macros.len() as u32 + change,
            None => numbers[&index],
        };
        let change = |(index, name)| match meaning(index) {
            Meaning::Written { directive, .. } => (name, Some(directive)),
            _ => (name, None),
        };
        let expansion = |it: &Expansion| Expansion { definition: number(it.definition), ..*it };
        let set_aside = |&token: &Token| match token.kind() {
            Kind::EndOfMacro => token.renumbered(number(token.number())),
            _ => token,
        };
        Some(Passage {
            start,
            end: self.progress(output),
            is_gnu: self.unit.options.gnu,
            checks: self.unit.options.checks,
            plain_names: plain_names.into(),
            changes: (start.moment.0 + 1..).zip(journal.changed).map(change).collect(),
            output: output[start.output..].into(),
            expansions: state.expansions[start.expansions..].iter().map(expansion).collect(),
            deferred: state.deferred[start.deferred..].into(),
            set_aside: state.set_aside[start.set_aside..].iter().map(set_aside).collect(),
            macros: macros.into(),
        })
    }
}
