//! Reads a patch in any form that `git diff`, `git log -p`, `git format-patch` or `diff -u` writes.
//!
//! It yields what happens to each file. A section need have no lines at all: a copy, a new empty
//! file, a change of mode and a binary file are told by their headers alone.

use std::ffi::OsString;
use std::iter::Peekable;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::str::Lines;

use crate::{Error, Result};

/// What one commit does to one file.
#[derive(Clone, Debug)]
pub struct Section {
    /// What the file may be called, the likeliest first: a patch does not say what its prefix is.
    pub names: Vec<PathBuf>,
    pub effect: Effect,
    /// `None` where the patch does not show the lines, as for a merge or a binary file.
    pub hunks: Option<Vec<Hunk>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Edits,
    /// Also by a copy or a move.
    Creates,
    Removes,
}

#[derive(Clone, Debug)]
pub struct Hunk {
    pub old: Side,
    pub new: Side,
}

#[derive(Clone, Debug)]
pub struct Side {
    /// From 0.
    pub start: usize,
    pub lines: Vec<String>,
}

pub fn parse(text: &str) -> Result<Vec<Section>> {
    let text = without_colour(text.trim_start_matches('\u{feff}'));
    // Where there are newlines, a carriage return is part of a file's own line.
    let text = if text.trim_end().contains('\n') { text } else { text.replace('\r', "\n") };
    let mut reader = Reader { lines: text.lines().peekable(), sections: Vec::new() };
    while let Some(line) = reader.lines.next() {
        reader.section(line);
    }
    if text.trim().is_empty() {
        Err(Error::usage("the patch is empty, so nothing would be checked").with_help(
            "if a command in a pipe made it, that may have failed, as `git diff` does in a \
             shallow clone; `--since REV` asks git itself",
        ))
    } else if reader.sections.is_empty() {
        Err(Error::usage("the patch is not a unified diff")
            .with_help("make it with `git diff` or `diff -u`, or use `--since REV`"))
    } else {
        Ok(reader.sections)
    }
}

struct Reader<'a> {
    lines: Peekable<Lines<'a>>,
    sections: Vec<Section>,
}

impl Reader<'_> {
    /// Reads the section that starts with this line. Any other line is prose, such as a commit's
    /// message.
    fn section(&mut self, line: &str) {
        let after = |start| line.strip_prefix(start);
        if let Some(pair) = after("diff --git ") {
            self.git_section(pair.trim_end());
        } else if let Some(name) = after("diff --cc ").or(after("diff --combined ")) {
            let mut effect = Effect::Edits;
            while let Some(line) = self.lines.next_if(|line| !line.starts_with("diff ")) {
                effect =
                    if line.starts_with("deleted file mode") { Effect::Removes } else { effect };
            }
            self.add(vec![unquoted(name)], effect, None);
        } else if let Some(name) = after("* Unmerged path ").or_else(|| submodule(line)) {
            self.add(vec![unquoted(name)], Effect::Edits, None);
        } else if let Some((old, new)) = self.file_names(line) {
            let hunks = self.hunks();
            let is_empty = |side: &Side| side.start == 0 && side.lines.is_empty();
            let is_emptied = matches!(hunks.as_deref(), Some([hunk]) if is_empty(&hunk.new));
            // `diff -N` names a removed file as if it were still there.
            let (name, effect) =
                match (old == Path::new("/dev/null"), new == Path::new("/dev/null")) {
                    (_, true) => (old, Effect::Removes),
                    (true, _) => (new, Effect::Creates),
                    _ => (new, if is_emptied { Effect::Removes } else { Effect::Edits }),
                };
            let mut names = vec![name.iter().skip(1).collect(), name.clone()];
            if !name.starts_with("a") && !name.starts_with("b") {
                names.reverse();
            }
            self.add(names, effect, hunks);
        }
    }

    fn git_section(&mut self, pair: &str) {
        let (mut effect, mut shows_lines, mut moved) = (Effect::Edits, true, None);
        let mut names = spellings(split_pair(pair));
        let starts =
            ["old mode", "new ", "deleted ", "copy ", "rename ", "similarity ", "dissimilarity "];
        let is_header = |line: &&str| {
            starts
                .iter()
                .chain(&["index ", "Binary files ", "GIT binary"])
                .any(|it| line.starts_with(it))
        };
        while let Some(line) = self.lines.next_if(is_header) {
            let after = |start| line.strip_prefix(start).map(unquoted);
            if let Some(name) = after("rename to ").or(after("copy to ")) {
                (names, effect) = (vec![name], Effect::Creates);
            } else if line.starts_with("new file") {
                effect = Effect::Creates;
            } else if line.starts_with("deleted file") {
                effect = Effect::Removes;
            }
            moved = moved.or(after("rename from "));
            // A submodule's lines name commits, not its files.
            shows_lines &= !line.starts_with(['B', 'G']) && !line.ends_with(" 160000");
        }
        let first = self.lines.next_if(|line| line.starts_with("--- "));
        if let Some(pair) = first.and_then(|line| self.file_names(line))
            && effect == Effect::Edits
        {
            names = spellings(pair);
        }
        let hunks = self.hunks().filter(|_| shows_lines);
        if let Some(name) = moved {
            self.add(vec![name], Effect::Removes, None);
        }
        self.add(names, effect, hunks);
    }

    /// The names in this `---` line and the `+++` line after it.
    fn file_names(&mut self, line: &str) -> Option<(PathBuf, PathBuf)> {
        let name = |line: &str| unquoted(line[4..].split('\t').next().unwrap_or_default());
        line.strip_prefix("--- ")?;
        Some((name(line), name(self.lines.next_if(|next| next.starts_with("+++ "))?)))
    }

    fn hunks(&mut self) -> Option<Vec<Hunk>> {
        let mut hunks = Vec::new();
        while let Some(header) = self.lines.next_if(|line| line.starts_with("@@ -")) {
            hunks.push(self.hunk(header));
        }
        hunks.into_iter().collect()
    }

    /// Lines are counted, since a removed `-- x` and an added `++ y` look like a header. `None` if
    /// they do not add up, as in a diff by words.
    fn hunk(&mut self, header: &str) -> Option<Hunk> {
        let side = |range: &str| {
            let range = range.get(1..)?;
            let (start, count) = range.split_once(',').unwrap_or((range, "1"));
            let (start, count): (usize, usize) = (start.parse().ok()?, count.parse().ok()?);
            // An empty side names the line before it.
            Some((Side { start: start.saturating_sub(count.min(1)), lines: Vec::new() }, count))
        };
        let mut ranges = header.split(' ').skip(1);
        let ((mut old, old_count), (mut new, new_count)) =
            (side(ranges.next()?)?, side(ranges.next()?)?);
        while old.lines.len() < old_count || new.lines.len() < new_count {
            let line =
                self.lines.next_if(|line| line.is_empty() || line.starts_with([' ', '+', '-']))?;
            let text = line.get(1..).unwrap_or_default().trim_end_matches('\r');
            old.lines.extend((!line.starts_with('+')).then(|| text.to_owned()));
            new.lines.extend((!line.starts_with('-')).then(|| text.to_owned()));
            // "\ No newline at end of file"
            self.lines.next_if(|line| line.starts_with('\\'));
        }
        (old.lines.len() == old_count && new.lines.len() == new_count).then_some(Hunk { old, new })
    }

    fn add(&mut self, mut names: Vec<PathBuf>, effect: Effect, hunks: Option<Vec<Hunk>>) {
        names.retain(|name| name != Path::new(""));
        if !names.is_empty() {
            self.sections.push(Section { names, effect, hunks });
        }
    }
}

/// The folder in `Submodule lib/x 1a2b3c4..5d6e7f8:`.
fn submodule(line: &str) -> Option<&str> {
    let line = line.strip_prefix("Submodule ")?;
    let with_commits = || Some(line[..line.rfind("..")?].rsplit_once(' ')?.0);
    line.strip_suffix(" contains modified content").or_else(with_commits)
}

/// The two names after `diff --git`. They may hold spaces, but unless the file has moved they end
/// alike.
fn split_pair(pair: &str) -> (PathBuf, PathBuf) {
    let spaces = pair.match_indices(' ').map(|(at, _)| at);
    let split = |at: usize| (unquoted(&pair[..at]), unquoted(&pair[at + 1..]));
    let mut nearest: Vec<usize> = spaces.collect();
    nearest.sort_by_key(|at| at.abs_diff(pair.len() / 2));
    let mut splits = nearest.iter().take(16).map(|&at| split(at));
    let first = splits.clone().next().unwrap_or_default();
    splits.find(|(old, new)| old.file_name() == new.file_name()).unwrap_or(first)
}

/// The new name without its prefix, which is `b/`, another that the user chose, or none.
fn spellings((old, new): (PathBuf, PathBuf)) -> Vec<PathBuf> {
    let parts = new.iter().count();
    let shared = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
    let prefixes =
        if old == new { vec![0] } else { [1, 0].into_iter().chain(2..=parts - shared).collect() };
    prefixes.into_iter().map(|prefix| new.iter().skip(prefix).collect()).collect()
}

/// Git quotes an unusual name as a C string, with its bytes in octal. Blanks that a mailer or an
/// editor has left after a name would hide that it is a C file's.
fn unquoted(name: &str) -> PathBuf {
    let name = name.trim_end();
    let Some(quoted) = name.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) else {
        return name.into();
    };
    let (mut bytes, mut rest) = (Vec::new(), quoted.as_bytes());
    loop {
        let (byte, length) = match *rest {
            [] => return OsString::from_vec(bytes).into(),
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => {
                ((a & 3) << 6 | (b & 7) << 3 | c & 7, 4)
            }
            [b'\\', letter, ..] => {
                let control = b"abtnvfr".iter().position(|&known| known == letter);
                (control.map_or(letter, |index| 7 + index as u8), 2)
            }
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

/// With `color.ui=always`, git colours a pipe too.
fn without_colour(text: &str) -> String {
    let mut parts = text.split("\x1b[");
    let first = parts.next().unwrap_or_default();
    let is_code = |c: char| c.is_ascii_digit() || c == ';';
    let rest = parts.map(|part| part.trim_start_matches(is_code).strip_prefix('m').unwrap_or(part));
    [first].into_iter().chain(rest).collect()
}

/// The lines with each `from` replaced by its `to`, or `None` if one is not there. Other edits may
/// have moved a hunk, so the match nearest to its own place counts.
pub fn apply<'a>(
    lines: &[&'a str],
    hunks: impl Iterator<Item = (&'a Side, &'a Side)>,
) -> Option<Vec<&'a str>> {
    let (mut result, mut done) = (Vec::new(), 0);
    for (from, to) in hunks {
        let last = lines.len().checked_sub(from.lines.len())?;
        let near = from.start.min(last);
        let places = (0..=last).flat_map(|distance| [near.wrapping_sub(distance), near + distance]);
        let mut places = places.filter(|at| (done..=last).contains(at));
        let at = places.find(|&at| lines[at..at + from.lines.len()] == from.lines[..])?;
        result.extend(&lines[done..at]);
        result.extend(to.lines.iter().map(String::as_str));
        done = at + from.lines.len();
    }
    result.extend(&lines[done..]);
    Some(result)
}
