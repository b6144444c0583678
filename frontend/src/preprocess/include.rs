//! Finds headers in gcc's order, and keeps the stack of files being read.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::file::SourceFile;
use super::headers::{BUILT_IN_FOLDER, Folder, Header};
use super::source_map::UsedFile;
use super::substitute::spell;
use super::{Preprocessor, Result};
use crate::error::unplaced;
use crate::limits;
use crate::names::Name;
use crate::options::Input;
use crate::token::{Kind, Origin, Token};
use crate::words::{GT, LT};

/// Whose text a file is, which decides what may be pruned from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// Any other header.
    Library,
    /// A header that `#include "..."` found beside one of the user's files.
    Local,
    /// The main file, or a `.c` file that is included.
    Main,
}

/// A file that is being read.
pub struct Frame<'a> {
    pub file: u32,
    pub source: &'a SourceFile,
    pub role: Role,
    /// Where `#include_next` goes on.
    next_folder: Option<usize>,
    /// What is left of the file that included it.
    resume: &'a [Token],
}

#[derive(Clone, Copy)]
pub struct Found {
    file: u32,
    /// The index in `Search::folders`, or `None` if it was beside the file that named it.
    folder: Option<usize>,
}

#[derive(Default)]
pub struct Search {
    folders: Vec<Folder>,
    /// Those before this one are for `#include "..."` only.
    first_angled: usize,
    /// No flag names this one or those after it.
    first_provided: usize,
    /// By the path, and the folder where the search started.
    found: FxHashMap<(Name, usize), Option<Found>>,
    /// The unit's number for each file, by its address.
    numbers: FxHashMap<*const SourceFile, u32>,
    /// The files that said `#pragma once`, by their length.
    once: FxHashMap<usize, Vec<u32>>,
    inclusions: u32,
}

impl<'a> Preprocessor<'a> {
    pub(super) fn frame(&self) -> &Frame<'a> {
        self.frames.last().expect("directives come from a file")
    }

    pub(super) fn set_up_search(&mut self) {
        let options = &self.unit.options;
        // gcc ignores an `-I` that repeats an earlier one or a system folder.
        let plain =
            options.include_dirs.iter().filter(|folder| !options.system_dirs.contains(folder));
        let mut angled: Vec<&PathBuf> = Vec::new();
        for folder in plain.chain(&options.system_dirs) {
            if !angled.contains(&folder) {
                angled.push(folder);
            }
        }
        self.search.first_angled = options.quote_dirs.len();
        self.search.folders =
            options.quote_dirs.iter().chain(angled).map(|folder| self.folder(folder)).collect();
        self.search.first_provided = self.search.folders.len();
        for folder in super::provided::folders(options) {
            self.search.folders.push(self.folder(folder));
        }
    }

    fn folder(&self, shown: &Path) -> Folder {
        let intern = |path: &Path| self.names.intern(&path.to_string_lossy());
        let built_in = shown.starts_with(BUILT_IN_FOLDER);
        let path =
            if built_in { intern(shown) } else { intern(&self.unit.options.directory.join(shown)) };
        Folder { path, shown: intern(shown) }
    }

    /// Reads the main file, which becomes file 0.
    pub(super) fn add_main_file(&mut self, input: &Input) -> Result<u32> {
        let (shown, source) = match input {
            Input::Path(path) => (
                path.to_string_lossy(),
                self.unit.headers.read(self.unit.options.directory.join(path)),
            ),
            Input::Text { name, text } => (name.into(), self.unit.headers.lex(None, text.clone())),
        };
        let source = source.map_err(|error| unplaced(format!("cannot read `{shown}`: {error}")))?;
        self.add_file(Arc::new(source), shown.into(), None)
    }

    pub(super) fn add_file(
        &mut self,
        source: Arc<SourceFile>,
        shown: Arc<str>,
        included_at: Option<Origin>,
    ) -> Result<u32> {
        let last = self.unit.files.len().checked_sub(1).map(|last| self.unit.files.get(last));
        let base = last.map_or(0, |last| last.base + last.source.text.bytes().len() as u32);
        if base as usize + source.text.bytes().len() > limits::UNIT_BYTES {
            let message = format!(
                "with `{shown}`, the files are over the size limit of {} MiB",
                limits::UNIT_BYTES >> 20
            );
            return Err(
                included_at.map_or_else(|| unplaced(&message), |at| self.error(at, &message))
            );
        }
        self.state.file_bases.push(base);
        self.search.numbers.insert(Arc::as_ptr(&source), self.unit.files.len());
        Ok(self.unit.files.push(UsedFile { source, base, shown, included_at }))
    }

    /// The path in `"path"` or `<path>`, and whether it is the latter.
    pub(super) fn header_name(&self, tokens: &[Token], origin: Origin) -> Result<(Name, bool)> {
        match *tokens {
            [string, ..]
                if string.kind() == Kind::Quoted
                    && let [b'"', path @ .., b'"'] = self.names.bytes(string.name()) =>
            {
                Ok((self.names.intern_bytes(path), false))
            }
            [open, ref path @ .., close] if open.is(LT) && close.is(GT) => {
                Ok((self.names.intern(&spell(path, self.names)), true))
            }
            _ => Err(self.error(origin, "expected a header's name, as \"name\" or <name>")),
        }
    }

    pub(super) fn find_header(
        &mut self,
        path: Name,
        angled: bool,
        next: bool,
        at: Origin,
    ) -> Result<Option<Found>> {
        let frame = self.frames.last();
        if let Some(start) = frame.and_then(|frame| frame.next_folder).filter(|_| next) {
            return self.search_folders(path, start, at);
        }
        if !angled || self.names.bytes(path).starts_with(b"/") {
            let includer = frame.map_or("", |frame| &self.unit.files.get(frame.file).shown);
            let beside = self.folder(Path::new(includer).parent().unwrap_or(Path::new("")));
            if let Some(file) = self.look_in(beside, path, at)? {
                return Ok(Some(Found { file, folder: None }));
            }
        }
        self.search_folders(path, if angled { self.search.first_angled } else { 0 }, at)
    }

    fn search_folders(&mut self, path: Name, start: usize, at: Origin) -> Result<Option<Found>> {
        if let Some(&found) = self.search.found.get(&(path, start)) {
            return Ok(found);
        }
        // A compiler's own copy is made of builtins that only it has.
        if self.names.bytes(path) == b"arm_neon.h" {
            let file = self.look_in(self.folder(Path::new(BUILT_IN_FOLDER)), path, at)?;
            return Ok(file.map(|file| Found { file, folder: None }));
        }
        let mut found = None;
        for index in start..self.search.folders.len() {
            if let Some(file) = self.look_in(self.search.folders[index], path, at)? {
                found = Some(Found { file, folder: Some(index) });
                break;
            }
        }
        self.search.found.insert((path, start), found);
        Ok(found)
    }

    fn look_in(&mut self, folder: Folder, path: Name, at: Origin) -> Result<Option<u32>> {
        let found = self.unit.headers.find(folder, path).map_err(|error| {
            self.error(at, format!("cannot read `{}`: {error}", folder.show(path, self.names)))
        })?;
        let Some(Header { source, shown, .. }) = found else { return Ok(None) };
        match self.search.numbers.get(&Arc::as_ptr(&source)) {
            Some(&file) => Ok(Some(file)),
            None => self.add_file(source, shown, Some(at)).map(Some),
        }
    }

    pub(super) fn include(
        &mut self,
        path: Name,
        angled: bool,
        next: bool,
        at: Origin,
    ) -> Result<()> {
        self.drop_recording();
        self.changed_file = true;
        let Some(found) = self.find_header(path, angled, next, at)? else {
            return Err(self.missing_header(self.names.text(path), at));
        };
        if found.folder.is_some_and(|folder| folder >= self.search.first_provided) {
            self.note_provided(self.names.text(path), found.file, at)?;
        }
        let source = &self.unit.files.get(found.file).source;
        if source.guard.is_some_and(|guard| self.state.macros.find(guard).is_some())
            || self.said_once(source)
        {
            return Ok(());
        }
        self.search.inclusions += 1;
        if self.frames.len() >= limits::INCLUDE_DEPTH {
            return Err(self.error(
                at,
                format!("`#include` is over the include depth limit of {}", limits::INCLUDE_DEPTH),
            ));
        } else if self.search.inclusions > limits::INCLUSIONS {
            return Err(self.error(
                at,
                format!("`#include` is over the limit of {} inclusions", limits::INCLUSIONS),
            ));
        }
        let role = match found.folder {
            _ if self.names.bytes(path).ends_with(b".c") => Role::Main,
            None => self.frame().role.min(Role::Local),
            Some(_) => Role::Library,
        };
        self.enter_file(found.file, role, Some(found.folder.map_or(0, |index| index + 1)))
    }

    pub(super) fn enter_file(
        &mut self,
        file: u32,
        role: Role,
        next_folder: Option<usize>,
    ) -> Result<()> {
        let used = self.unit.files.get(file);
        if let Some((origin, fault)) = used.source.fault {
            return Err(self.error(Origin(used.base + origin.0), fault));
        }
        self.state.tokens_made += used.source.tokens.len() as u64;
        self.outermost.1 += used.source.tokens.len() as u64;
        if self.state.tokens_made > limits::TOKENS_OF_ALL_MACROS {
            let message = format!(
                "the included files are over the limit of {} tokens",
                limits::TOKENS_OF_ALL_MACROS
            );
            return Err(self.error(Origin(used.base), message));
        }
        self.frames.push(Frame {
            file,
            source: &used.source,
            role,
            next_folder,
            resume: self.input,
        });
        (self.input, self.base, self.changed_file) = (&used.source.tokens, used.base, true);
        Ok(())
    }

    /// Says whether there is a file to go back to.
    pub(super) fn leave_file(&mut self) -> bool {
        self.drop_recording();
        let (Some(left), Some(frame)) = (self.frames.pop(), self.frames.last()) else {
            return false;
        };
        (self.input, self.base, self.changed_file) =
            (left.resume, self.unit.files.get(frame.file).base, true);
        true
    }

    pub(super) fn mark_once(&mut self) {
        if let Some(frame) = self.frames.last() {
            self.search.once.entry(frame.source.text.bytes().len()).or_default().push(frame.file);
        }
    }

    /// Whether the file said `#pragma once`, under this path or another.
    fn said_once(&self, source: &SourceFile) -> bool {
        let real_path =
            |file: &SourceFile| file.path.as_ref().and_then(|path| path.canonicalize().ok());
        let candidates = self.search.once.get(&source.text.bytes().len()).into_iter().flatten();
        candidates.map(|&file| &*self.unit.files.get(file).source).any(|other| {
            std::ptr::eq(other, source)
                || other.text.bytes() == source.text.bytes()
                    && real_path(other) == real_path(source)
        })
    }
}
