//! A `compile_commands.json`: which files a build compiles, and with which flags.
//!
//! A kernel's database is 15 MB, so one file's entry is found by a text search, and the whole is
//! parsed on demand.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use kjit_frontend::Input;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::flags::{self, Flags};
use crate::paths::{name_of, real_path};
use crate::{Error, Result};

const FILE_NAME: &str = "compile_commands.json";

/// Programs that run the compiler which their next word names.
const LAUNCHERS: &[&str] = &["ccache", "sccache", "distcc", "icecc", "env"];

/// After this many searches, parsing the whole is the cheaper way.
const SEARCHES_BEFORE_INDEX: usize = 4;

/// How one file is compiled.
#[derive(Clone, Debug, Deserialize)]
pub struct Entry {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Box<RawValue>>,
    command: Option<Box<RawValue>>,
}

impl Entry {
    pub fn file(&self) -> &Path {
        &self.file
    }

    /// A file of further flags may hold the macro, so that counts too.
    pub fn is_for_kernel(&self) -> bool {
        let text = self.arguments.as_ref().or(self.command.as_ref()).map_or("", |raw| raw.get());
        text.contains("__KERNEL__") || text.contains('@')
    }

    fn resolved(mut self, base: &Path) -> Entry {
        self.directory = base.join(&self.directory).components().collect();
        self.file = self.directory.join(&self.file).components().collect();
        self
    }

    /// Assembly and Rust are listed too.
    fn is_c(&self) -> bool {
        self.file.extension().is_some_and(|extension| extension == "c")
    }

    fn words(&self) -> Result<Vec<String>, String> {
        match (&self.arguments, &self.command) {
            (Some(arguments), _) => {
                serde_json::from_str(arguments.get()).map_err(|error| error.to_string())
            }
            (None, Some(command)) => {
                let command: String =
                    serde_json::from_str(command.get()).map_err(|error| error.to_string())?;
                flags::split(&command).ok_or_else(|| "a quotation is not closed".into())
            }
            (None, None) => Err("it has neither `arguments` nor `command`".into()),
        }
    }

    pub fn flags(&self) -> Result<Flags> {
        let malformed = |why| {
            Error::usage(format!(
                "the database's entry for {} is malformed: {why}",
                self.file.display()
            ))
        };
        let words = self.words().map_err(malformed)?;
        let program = |word: &str| word.rsplit('/').next().unwrap_or(word).to_owned();
        let is_prefix = |word: &String| LAUNCHERS.contains(&&*program(word)) || word.contains('=');
        // In `env X=1 ccache gcc -c a.c`, the compiler's name says which machine it is for.
        let start = words
            .iter()
            .position(|word| word.starts_with('-') || !is_prefix(word))
            .unwrap_or(words.len());
        let mut flags = Flags::default();
        if let Some(compiler) = words.get(start) {
            flags.set_compiler(&program(compiler));
        }
        flags.apply_recorded(&words[start..], &self.directory)?;
        Ok(flags)
    }
}

/// The flags for a file, and a note for the user if they are another file's.
pub struct Found {
    pub flags: Flags,
    pub note: Option<String>,
}

struct Index {
    entries: Vec<Entry>,
    by_name: FxHashMap<OsString, Vec<usize>>,
}

pub struct Database {
    path: PathBuf,
    text: String,
    searches: AtomicUsize,
    index: OnceLock<Result<Index>>,
}

impl Database {
    /// Reads the database at `path`, or in that folder.
    pub fn open(path: &Path) -> Result<Database> {
        let path = if path.is_dir() { path.join(FILE_NAME) } else { path.to_owned() };
        let text = std::fs::read_to_string(&path)
            .map_err(|cause| Error::io("read the compilation database", &path, cause))?;
        Ok(Database::of(&path, text))
    }

    /// A database that stands for the one at `path`.
    pub fn of(path: &Path, text: String) -> Database {
        Database { path: real_path(path), text, searches: 0.into(), index: OnceLock::new() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The entries for C files, in the database's order.
    pub fn entries(&self) -> Result<&[Entry]> {
        Ok(&self.index()?.entries)
    }

    /// The flags of `lender` if there is one, else the file's own, else those of a listed file that
    /// it includes, else those of its nearest neighbour.
    pub fn flags_for(&self, input: &Input, lender: Option<&Path>) -> Result<Found> {
        let file = name_of(input);
        if let Some(lender) = lender {
            let unlisted = || {
                Error::usage(format!(
                    "{} has no entry for {}",
                    self.path.display(),
                    lender.display()
                ))
            };
            let entry =
                self.entry(lender)?.or(self.entry_ending_in(lender)?).ok_or_else(unlisted)?;
            return Ok(Found { flags: borrowed_flags(&entry)?, note: None });
        }
        if let Some(entry) = self.entry(file)? {
            return Ok(Found { flags: entry.flags()?, note: None });
        }
        let (entry, relation) = match self.included_entry(input)? {
            Some(entry) => (entry, "which it includes"),
            None => (self.nearest_entry(file)?, "its nearest neighbour"),
        };
        let note = format!(
            "{} is not in the compilation database: using the flags of {}, {relation} \
             (`--flags-from` chooses another)",
            file.display(),
            entry.file.display()
        );
        Ok(Found { flags: borrowed_flags(&entry)?, note: Some(note) })
    }

    /// The first entry for this very file.
    pub fn entry(&self, file: &Path) -> Result<Option<Entry>> {
        let file = real_path(file);
        let is_file = |entry: &Entry| real_path(&entry.file) == file;
        // The search can miss an entry whose name is escaped, so only the index says "no".
        if self.index.get().is_none()
            && self.searches.fetch_add(1, Ordering::Relaxed) < SEARCHES_BEFORE_INDEX
            && let Some(entry) = self.search(&file).find(is_file)
        {
            return Ok(Some(entry));
        }
        Ok(self.entries_for(&file)?.first().copied().cloned())
    }

    /// Every entry for this very file.
    pub fn entries_for(&self, file: &Path) -> Result<Vec<&Entry>> {
        let file = real_path(file);
        Ok(self.named_like(&file)?.filter(|entry| real_path(&entry.file) == file).collect())
    }

    fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// The entries whose text has the file's name at the end of a string. An entry holds no other
    /// object, and a brace inside a string starts nothing that parses as one, so the nearest brace
    /// that does is the entry's.
    fn search(&self, file: &Path) -> impl Iterator<Item = Entry> {
        let needle = format!("{}\"", file.file_name().unwrap_or_default().to_string_lossy());
        let hits: Vec<usize> = memchr::memmem::find_iter(self.text.as_bytes(), &needle).collect();
        hits.into_iter().filter_map(|hit| {
            let parse = |start: usize| {
                Entry::deserialize(&mut serde_json::Deserializer::from_str(&self.text[start..]))
            };
            let braces = memchr::memrchr_iter(b'{', &self.text.as_bytes()[..hit]);
            braces
                .take(8)
                .find_map(|start| parse(start).ok())
                .map(|entry| entry.resolved(self.folder()))
        })
    }

    fn index(&self) -> Result<&Index> {
        let build = || {
            let entries: Vec<Entry> = serde_json::from_str(
                self.text.trim_start_matches('\u{feff}'),
            )
            .map_err(|error| {
                Error::usage(format!(
                    "{} is not a compilation database: {error}",
                    self.path.display()
                ))
            })?;
            let entries: Vec<Entry> = entries
                .into_iter()
                .filter(Entry::is_c)
                .map(|entry| entry.resolved(self.folder()))
                .collect();
            let mut by_name = FxHashMap::<_, Vec<_>>::default();
            for (position, entry) in entries.iter().enumerate() {
                by_name
                    .entry(entry.file.file_name().unwrap_or_default().to_owned())
                    .or_default()
                    .push(position);
            }
            Ok(Index { entries, by_name })
        };
        self.index.get_or_init(build).as_ref().map_err(Error::clone)
    }

    fn named_like(&self, file: &Path) -> Result<impl Iterator<Item = &Entry>> {
        let index = self.index()?;
        let positions = file.file_name().and_then(|name| index.by_name.get(name));
        Ok(positions.into_iter().flatten().map(|&position| &index.entries[position]))
    }

    /// The entry with the shortest path that ends in `tail`, such as `lib/sort.c`.
    pub fn entry_ending_in(&self, tail: &Path) -> Result<Option<Entry>> {
        let matching = self.named_like(tail)?.filter(|entry| entry.file.ends_with(tail));
        Ok(matching.min_by_key(|entry| entry.file.components().count()).cloned())
    }

    fn included_entry(&self, input: &Input) -> Result<Option<Entry>> {
        let file = name_of(input);
        let text = match input {
            Input::Path(path) => std::fs::read(path).unwrap_or_default(),
            Input::Text { text, .. } => text.clone(),
        };
        for name in
            included_names(&String::from_utf8_lossy(&text)).filter(|name| name.ends_with(".c"))
        {
            let beside = file.with_file_name(name);
            let entry = if beside.exists() {
                self.entry(&beside)?
            } else {
                self.entry_ending_in(name.as_ref())?
            };
            if entry.is_some() {
                return Ok(entry);
            }
        }
        Ok(None)
    }

    /// Of the entries that share the most folders with the file, one of the same name (the file may
    /// be a copy), or else the least deep, which is the least likely to have unusual flags.
    fn nearest_entry(&self, file: &Path) -> Result<Entry> {
        let file = real_path(file);
        let entries = self.entries()?;
        let shared = |a: &Path, b: &Path| {
            a.components().zip(b.components()).take_while(|(a, b)| a == b).count()
        };
        let distance = |entry: &&Entry| {
            let other = &entry.file;
            (
                usize::MAX - shared(other, &file),
                other.file_name() != file.file_name(),
                other.components().count(),
            )
        };
        let nearest = entries.iter().min_by_key(distance).cloned();
        nearest.ok_or_else(|| Error::usage(format!("{} lists no C file", self.path.display())))
    }
}

/// A copy of a driver still needs the headers beside the original.
fn borrowed_flags(entry: &Entry) -> Result<Flags> {
    let mut flags = entry.flags()?;
    flags.add_quote_dir(entry.file.parent().unwrap_or(&entry.directory));
    Ok(flags)
}

/// The names in a file's `#include` lines, whatever conditions they are under, and those of headers
/// in its `#define` lines, which a computed `#include` may use.
pub fn included_names(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter_map(|line| {
        let directive =
            line.trim_start_matches(['\u{feff}', ' ', '\t']).strip_prefix('#')?.trim_start();
        let name = directive.split(['"', '<', '>']).nth(1)?;
        (directive.starts_with("include")
            || (directive.starts_with("define") && name.ends_with(".h")))
        .then_some(name)
    })
}
