//! Which files of a database may define a name, kept between runs in the user's cache folder.
//!
//! The cache has a line for each file, which is scanned again when its stamp no longer holds:
//!
//!     PATH <tab> STAMP <tab> INCLUDED PATH <tab> ... <tab> <space> NAME <space> NAME <space>

use std::ffi::OsStr;
use std::hash::{Hash, Hasher};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHasher};

use super::scan::scan;

/// Part of every stamp. Change it with the scanner or the format.
const VERSION: u32 = 3;

/// What kbuild compiles for programs other than the kernel itself.
const NOT_THE_KERNEL: &[&str] =
    &["boot", "libstub", "purgatory", "realmode", "scripts", "tools", "vdso", "vdso32"];

pub struct Index {
    files: Vec<PathBuf>,
    /// The names of every file, and where in them each file's end.
    names: Vec<u8>,
    ends: Vec<usize>,
    /// The top folder, if this is the database of a Linux kernel.
    root: Option<PathBuf>,
    database: PathBuf,
}

impl Index {
    /// A cache that cannot be read or written costs only time.
    pub fn new(database: &Path, mut files: Vec<&Path>) -> Index {
        let marker = files.iter().find(|file| file.ends_with("init/main.c"));
        let root = marker.and_then(|file| file.ancestors().nth(2)).map(Path::to_owned);
        files.retain(|file| {
            let inside = root.as_ref().and_then(|root| file.strip_prefix(root).ok());
            let mut folders = inside.into_iter().flatten();
            !folders.any(|folder| NOT_THE_KERNEL.iter().any(|name| folder == *name))
        });
        files.sort_by_key(|file| file.as_os_str());
        files.dedup();

        let cache = cache_file(database, "index");
        let old = cache.as_ref().and_then(|path| std::fs::read(path).ok()).unwrap_or_default();
        let starts = std::iter::once(0).chain(memchr::memchr_iter(b'\n', &old).map(|end| end + 1));
        let lines = starts.zip(memchr::memchr_iter(b'\n', &old)).map(|(from, to)| &old[from..to]);
        let known: FxHashMap<_, _> = lines.filter_map(Row::parse).collect();
        let current =
            |file: &Path| known.get(file.as_os_str()).filter(|row| row.stamp == stamp(&row.source));
        let row = |file: &&Path| current(file).map_or_else(|| Row::scan(file), Row::clone);
        let rows: Vec<Row> = files.par_iter().map(row).collect();
        if let Some(cache) = cache.filter(|_| rows.iter().any(|row| row.is_new)) {
            write_cache(&cache, &rows.iter().map(Row::line).collect::<Vec<_>>().concat());
        }

        let (files, names, ends) = Default::default();
        let mut index = Index { files, names, ends, root, database: database.into() };
        for row in rows {
            index.names.extend_from_slice(&row.names);
            index.ends.push(index.names.len());
            index.files.push(row.source.path);
        }
        index
    }

    /// The likeliest first: those that name it most often, as a definition and its export do.
    pub fn candidates(&self, name: &str) -> Vec<&Path> {
        let word = format!(" {name} ");
        let hits = memchr::memmem::find_iter(&self.names, &word);
        let owners: Vec<_> = hits.map(|at| self.ends.partition_point(|&end| end <= at)).collect();
        let mut runs: Vec<_> = owners.chunk_by(usize::eq).collect();
        runs.sort_by_key(|run| std::cmp::Reverse(run.len()));
        runs.into_iter().map(|run| &*self.files[run[0]]).collect()
    }

    /// The other files of the same folder that have a word in their text.
    pub fn neighbours_with(&self, file: &Path, word: &str) -> Vec<PathBuf> {
        let has_word = |text: Vec<u8>| memchr::memmem::find(&text, word.as_bytes()).is_some();
        let others = self.files.iter().filter(|it| it.parent() == file.parent() && *it != file);
        others.filter(|other| std::fs::read(other).is_ok_and(has_word)).cloned().collect()
    }

    /// The path from the top of the kernel's source, if the file is in one.
    pub fn in_kernel<'a>(&self, file: &'a Path) -> Option<&'a Path> {
        file.strip_prefix(self.root.as_ref()?).ok()
    }

    /// Where kbuild puts what it makes of the files beside one. Links in the path are resolved.
    pub fn output_folder(&self, file: &Path) -> Option<PathBuf> {
        let inside = file.strip_prefix(self.root.as_ref()?.canonicalize().ok()?).ok()?;
        Some(self.database.with_file_name(inside.parent()?))
    }
}

/// A file of the database, and the `.c` files that it includes.
#[derive(Clone)]
struct Source {
    path: PathBuf,
    included: Vec<PathBuf>,
}

#[derive(Clone)]
struct Row {
    source: Source,
    stamp: u64,
    names: Vec<u8>,
    is_new: bool,
}

impl Row {
    fn parse(line: &[u8]) -> Option<(&OsStr, Row)> {
        let (head, names) = line.split_at(memchr::memrchr(b'\t', line)?);
        let mut fields = head.split(|&byte| byte == b'\t').map(OsStr::from_bytes);
        let (path, stamp) = (fields.next()?, fields.next()?.to_str()?.parse().ok()?);
        let source = Source { path: path.into(), included: fields.map(PathBuf::from).collect() };
        Some((path, Row { source, stamp, names: names[1..].into(), is_new: false }))
    }

    fn line(&self) -> Vec<u8> {
        let stamp = self.stamp.to_string();
        let mut fields = vec![self.source.path.as_os_str().as_bytes(), stamp.as_bytes()];
        fields.extend(self.source.included.iter().map(|path| path.as_os_str().as_bytes()));
        fields.push(&self.names);
        [fields.join(&b'\t'), vec![b'\n']].concat()
    }

    fn scan(path: &Path) -> Row {
        let mut source = Source { path: path.into(), included: Vec::new() };
        let (mut names, mut hasher, mut next) = (Vec::new(), new_stamp(), Some(path.to_owned()));
        for count in 0.. {
            let Some(file) = next else { break };
            // The stamp is taken first, so that an edit during the scan is seen by the next run.
            add_to_stamp(&mut hasher, &file);
            let text = std::fs::read(&file).unwrap_or_default();
            let scanned = scan(&text);
            names.extend(scanned.names.iter().flat_map(|name| [b" ", *name, b" "]).flatten());
            for name in scanned.included {
                let beside = file.with_file_name(OsStr::from_bytes(name)).canonicalize();
                let is_new = |path: &PathBuf| !source.included.contains(path);
                source.included.extend(beside.ok().filter(is_new));
            }
            next = source.included.get(count).cloned();
        }
        Row { source, stamp: hasher.finish(), names, is_new: true }
    }
}

fn new_stamp() -> FxHasher {
    FxHasher::with_seed(VERSION as usize)
}

fn add_to_stamp(stamp: &mut FxHasher, file: &Path) {
    let changed = |file: std::fs::Metadata| (file.size(), file.ctime(), file.ctime_nsec());
    file.metadata().ok().map(changed).hash(stamp);
}

fn stamp(source: &Source) -> u64 {
    let mut stamp = new_stamp();
    add_to_stamp(&mut stamp, &source.path);
    source.included.iter().for_each(|file| add_to_stamp(&mut stamp, file));
    stamp.finish()
}

/// Where to keep something about `subject`: in `KJIT_CACHE`, or else in the user's cache folder.
pub fn cache_file(subject: impl Hash, extension: &str) -> Option<PathBuf> {
    let variable = |name| std::env::var_os(name).filter(|path| !path.is_empty()).map(PathBuf::from);
    let of_user = || variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
    let folder = variable("KJIT_CACHE").or_else(|| Some(of_user()?.join("kjit")))?;
    let mut hasher = FxHasher::default();
    subject.hash(&mut hasher);
    Some(folder.join(format!("{:016x}.{extension}", hasher.finish())))
}

/// Replaces the file in one step, since other runs may be reading it. Failure is no error.
pub fn write_cache(path: &Path, bytes: &[u8]) -> Option<()> {
    std::fs::create_dir_all(path.parent()?).ok()?;
    let mut file = tempfile::NamedTempFile::new_in(path.parent()?).ok()?;
    file.write_all(bytes).ok()?;
    file.persist(path).ok().map(drop)
}
