//! Reads files, and remembers for a whole session what each search for a header found.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use rustc_hash::FxHashMap;

use super::file::SourceFile;
use super::text::Text;
use crate::limits;
use crate::names::{Name, Names};

/// In order of name.
const BUILT_IN: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/built_in_headers.rs"));

/// The folder that the built-in headers seem to be in.
pub const BUILT_IN_FOLDER: &str = "<kjit>";

pub fn built_in_header(name: &str) -> Option<&'static [u8]> {
    Some(BUILT_IN[BUILT_IN.binary_search_by_key(&name, |&(name, _)| name).ok()?].1)
}

/// What a name costs in the interner and its tables.
const BYTES_PER_NAME: usize = 96;

/// A folder, and a path from it.
type Place = (Name, Name);

/// A file that a search has found.
#[derive(Clone)]
pub struct Header {
    pub source: Arc<SourceFile>,
    /// Its path as gcc would spell it, from `shown_folder`.
    pub shown: Arc<str>,
    shown_folder: Name,
}

#[derive(Clone, Copy)]
pub struct Folder {
    /// Joined to the working directory.
    pub path: Name,
    pub shown: Name,
}

impl Folder {
    pub fn show(self, path: Name, names: &Names) -> Arc<str> {
        Path::new(names.text(self.shown)).join(names.text(path)).to_string_lossy().into()
    }
}

/// Sees each attempt to read a file, and may give another result in its place.
pub type FileFilter = dyn Fn(&Path, io::Result<Vec<u8>>) -> io::Result<Vec<u8>> + Send + Sync;

#[derive(Default)]
pub struct Headers {
    pub names: Names,
    found: RwLock<FxHashMap<Place, Option<Header>>>,
    /// The predefined macros, by their text.
    predefined: Mutex<FxHashMap<String, Arc<SourceFile>>>,
    bytes: AtomicUsize,
    filter: Option<Arc<FileFilter>>,
}

impl Headers {
    pub fn new(filter: Option<Arc<FileFilter>>) -> Headers {
        Headers { filter, ..Headers::default() }
    }

    /// About how much memory the cache holds.
    pub fn bytes(&self) -> usize {
        self.bytes.load(Ordering::Relaxed) + self.names.len() * BYTES_PER_NAME
    }

    /// The file at `path` from `folder`, if there is one.
    pub(super) fn find(&self, folder: Folder, path: Name) -> io::Result<Option<Header>> {
        let (place, names) = ((folder.path, path), &self.names);
        let shown_here =
            |source| Header { source, shown: folder.show(path, names), shown_folder: folder.shown };
        let known = self.found.read().unwrap_or_else(PoisonError::into_inner).get(&place).cloned();
        let header = match known {
            Some(header) => header,
            None => {
                let file = self.load(&Path::new(names.text(folder.path)).join(names.text(path)))?;
                self.bytes.fetch_add(file.as_ref().map_or(0, SourceFile::bytes), Ordering::Relaxed);
                let mut found = self.found.write().unwrap_or_else(PoisonError::into_inner);
                found.entry(place).or_insert(file.map(Arc::new).map(shown_here)).clone()
            }
        };
        Ok(header
            .map(|it| if it.shown_folder == folder.shown { it } else { shown_here(it.source) }))
    }

    /// `lex`, for a text that most files of a session have in common.
    pub(super) fn lex_predefined(&self, text: String) -> io::Result<Arc<SourceFile>> {
        let mut known = self.predefined.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(file) = known.get(&text) {
            return Ok(file.clone());
        }
        let file = Arc::new(self.lex(None, text.clone().into_bytes())?);
        Ok(known.entry(text).or_insert(file).clone())
    }

    fn load(&self, path: &Path) -> io::Result<Option<SourceFile>> {
        if let Ok(name) = path.strip_prefix(BUILT_IN_FOLDER) {
            let text = name.to_str().and_then(built_in_header);
            return text.map(|text| self.lex(None, text.to_vec())).transpose();
        }
        match self.read(path.to_owned()) {
            Ok(file) => Ok(Some(file)),
            Err(error) => match error.kind() {
                ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::IsADirectory => {
                    Ok(None)
                }
                _ => Err(error),
            },
        }
    }

    /// Reads a file without remembering it.
    pub(super) fn read(&self, path: PathBuf) -> io::Result<SourceFile> {
        let from_disk = File::open(&path).and_then(|file| {
            let most = limits::FILE_BYTES as u64 + 1;
            let mut bytes = Vec::with_capacity(file.metadata()?.len().min(most) as usize + 1);
            file.take(most).read_to_end(&mut bytes).map(|_| bytes)
        });
        let bytes = match &self.filter {
            Some(filter) => filter(&path, from_disk)?,
            None => from_disk?,
        };
        self.lex(Some(path), bytes)
    }

    pub(super) fn lex(&self, path: Option<PathBuf>, bytes: Vec<u8>) -> io::Result<SourceFile> {
        if bytes.len() > limits::FILE_BYTES {
            return Err(io::Error::other(format!(
                "it is over the file size limit of {} MiB",
                limits::FILE_BYTES >> 20
            )));
        }
        Ok(SourceFile::new(path, Text::new(bytes).map_err(io::Error::other)?, &self.names))
    }
}
