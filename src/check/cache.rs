//! Remembers which files were clean, so that a second run analyses only what has changed.
//!
//! A verdict holds while its key and the content of every file that it read are the same, and no
//! header has appeared where a search once found none. Only clean verdicts are kept: whatever is
//! reported comes from an analysis. One file holds the verdicts of one command in one folder. It is
//! replaced in one step and carries a checksum, and a run that cannot read or write it goes on.

use std::fmt::Debug;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::SystemTime;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

/// Beyond either, the files that were used longest ago are removed.
const MOST_BYTES: u64 = 256 << 20;
const MOST_FILES: usize = 256;

type Digest = u128;

pub fn digest(value: &impl Debug) -> Digest {
    xxh3_128(format!("{value:?}").as_bytes())
}

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    /// Every file that some verdict read. They share a few thousand headers.
    files: Vec<(PathBuf, Digest)>,
    absent: Vec<PathBuf>,
    verdicts: FxHashMap<Digest, Verdict>,
}

#[derive(Serialize, Deserialize)]
struct Verdict {
    source: PathBuf,
    /// The ascending indices in `files` of what it read, as differences, which are shorter.
    steps: Vec<u32>,
}

impl Verdict {
    fn files(&self) -> impl Iterator<Item = usize> {
        self.steps.iter().scan(0, |index, &step| {
            *index += step as usize;
            Some(*index)
        })
    }
}

/// What this run has seen.
#[derive(Default)]
struct Seen {
    /// The index in `files` of each path, or `None` if it could not be read.
    reads: FxHashMap<PathBuf, Option<u32>>,
    files: Vec<(PathBuf, Digest)>,
    /// Two reads of one path differed, so nothing says which a verdict is about.
    is_torn: bool,
    clean: Vec<(Digest, PathBuf, Vec<u32>)>,
    sources: FxHashSet<PathBuf>,
    confirmed: FxHashSet<Digest>,
}

pub struct Cache {
    path: PathBuf,
    stored: Stored,
    is_unchanged: Vec<OnceLock<bool>>,
    seen: Mutex<Seen>,
}

impl Cache {
    /// The user's cache folder, by the XDG specification.
    pub fn default_folder() -> Option<PathBuf> {
        let named =
            std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|it| it.is_absolute());
        Some(named.or_else(|| Some(std::env::home_dir()?.join(".cache")))?.join("kjit/check"))
    }

    /// The program's size and date stand for its version, which two builds may share.
    pub fn open(folder: &Path, command: &impl Debug) -> Option<Cache> {
        let program = std::env::current_exe().and_then(std::fs::metadata).ok()?;
        let build = (env!("CARGO_PKG_VERSION"), program.len(), program.modified().ok()?);
        let path = folder
            .join(format!("{:032x}", digest(&(build, std::env::current_dir().ok()?, command))));
        let stored = load(&path)
            .filter(|it| !it.absent.par_iter().with_min_len(4096).any(|path| is_present(path)));
        let stored = stored.unwrap_or_default();
        let is_unchanged = stored.files.iter().map(|_| OnceLock::new()).collect();
        Some(Cache { path, stored, is_unchanged, seen: Mutex::default() })
    }

    pub fn is_clean(&self, source: &Path, key: Digest) -> bool {
        let is_unchanged = |index: usize| {
            let Some((path, digest)) = self.stored.files.get(index) else { return false };
            // To read a pipe would be to empty it.
            let holds =
                || path.is_file() && std::fs::read(path).is_ok_and(|it| xxh3_128(&it) == *digest);
            *self.is_unchanged[index].get_or_init(holds)
        };
        let is_clean =
            self.stored.verdicts.get(&key).is_some_and(|it| it.files().all(is_unchanged));
        let mut seen = self.seen();
        seen.sources.insert(source.to_owned());
        seen.confirmed.extend(is_clean.then_some(key));
        is_clean
    }

    /// Notes the very bytes that the frontend got, whatever is on disk by the time of `save`.
    pub fn observe(&self, path: &Path, read: &io::Result<Vec<u8>>) {
        let digest = read.as_deref().ok().map(xxh3_128);
        let seen = &mut *self.seen();
        if let Some(earlier) = seen.reads.get(path) {
            seen.is_torn |= earlier.map(|index| seen.files[index as usize].1) != digest;
        } else {
            seen.reads.insert(path.to_owned(), digest.map(|_| seen.files.len() as u32));
            seen.files.extend(digest.map(|digest| (path.to_owned(), digest)));
        }
    }

    pub fn record_clean(&self, source: &Path, key: Digest, files: &[Arc<Path>]) {
        let mut seen = self.seen();
        let indices = files.iter().map(|path| *seen.reads.get(&**path)?).collect();
        if let Some(indices) = indices {
            seen.clean.push((key, source.to_owned(), indices));
        }
    }

    pub fn save(&self) {
        let seen = std::mem::take(&mut *self.seen());
        if seen.clean.is_empty() || seen.is_torn {
            _ = std::fs::File::open(&self.path)
                .and_then(|file| file.set_modified(SystemTime::now()));
            return;
        }
        let mut writer = Writer::default();
        // The verdicts on files that a patch or a shard left out may serve another run.
        for (&key, verdict) in &self.stored.verdicts {
            if seen.confirmed.contains(&key) || !seen.sources.contains(&verdict.source) {
                writer.add(
                    key,
                    &verdict.source,
                    verdict.files().map(|index| &self.stored.files[index]),
                );
            }
        }
        let earlier = self.stored.absent.iter().filter(|_| !writer.stored.verdicts.is_empty());
        let unread = seen.reads.iter().filter(|(_, index)| index.is_none()).map(|(path, _)| path);
        let absent: FxHashSet<&PathBuf> = earlier.chain(unread).collect();
        writer.stored.absent = absent.into_iter().cloned().collect();
        for (key, source, indices) in &seen.clean {
            writer.add(*key, source, indices.iter().map(|&index| &seen.files[index as usize]));
        }
        _ = store(&self.path, &writer.stored);
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Default)]
struct Writer<'a> {
    stored: Stored,
    indices: FxHashMap<(&'a std::ffi::OsStr, Digest), u32>,
}

impl<'a> Writer<'a> {
    fn add(
        &mut self,
        key: Digest,
        source: &Path,
        files: impl Iterator<Item = &'a (PathBuf, Digest)>,
    ) {
        let index = |file: &'a (PathBuf, Digest)| {
            *self.indices.entry((file.0.as_os_str(), file.1)).or_insert_with(|| {
                self.stored.files.push(file.clone());
                self.stored.files.len() as u32 - 1
            })
        };
        let mut indices: Vec<u32> = files.map(index).collect();
        indices.sort_unstable();
        let steps =
            indices.iter().scan(0, |last, &index| Some(index - std::mem::replace(last, index)));
        self.stored
            .verdicts
            .insert(key, Verdict { source: source.to_owned(), steps: steps.collect() });
    }
}

/// A folder of a header's name is passed over by a search, as if nothing were there.
fn is_present(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| !found.is_dir())
}

fn load(path: &Path) -> Option<Stored> {
    let bytes = std::fs::read(path).ok()?;
    let (checksum, text) = bytes.split_first_chunk()?;
    (Digest::from_le_bytes(*checksum) == xxh3_128(text))
        .then(|| serde_json::from_slice(text).ok())?
}

fn store(path: &Path, stored: &Stored) -> io::Result<()> {
    let (text, folder) = (serde_json::to_vec(stored)?, path.with_file_name(""));
    std::fs::create_dir_all(&folder)?;
    // The checksum does what waiting for the disk would.
    let mut file = tempfile::NamedTempFile::new_in(&folder)?;
    file.write_all(&xxh3_128(&text).to_le_bytes())?;
    file.write_all(&text)?;
    file.persist(path)?;

    let describe = |entry: io::Result<std::fs::DirEntry>| {
        let (path, found) = entry.and_then(|entry| Ok((entry.path(), entry.metadata()?))).ok()?;
        Some((found.modified().ok()?, found.len(), path))
    };
    let mut files: Vec<_> = folder.read_dir()?.filter_map(describe).collect();
    files.sort_unstable();
    let mut total = 0;
    for (newer, (_, bytes, path)) in files.iter().rev().enumerate() {
        total += bytes;
        if total > MOST_BYTES || newer >= MOST_FILES {
            _ = std::fs::remove_file(path);
        }
    }
    Ok(())
}
