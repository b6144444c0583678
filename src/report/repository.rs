//! Places findings in the user's repository, where a code host can show them.

use std::path::{Path, PathBuf};

use crate::paths::{real_path, repository_of};
use crate::{Finding, Location};

/// Where paths start for one checked file.
pub struct Root(PathBuf);

/// A path that is relative to the root if it is inside, and else absolute. A line of 0 is the whole
/// file.
pub struct Placed {
    pub path: PathBuf,
    pub line: u32,
    pub column: u32,
    /// Whether the finding itself is elsewhere, outside the repository.
    pub is_moved: bool,
}

impl Root {
    /// The repository that we run in if it holds the file, else the file's own (kbuild runs in the
    /// kernel's folder, whatever module it builds), else the working directory.
    pub fn of(checked_file: &Path) -> Root {
        let here = real_path(Path::new("."));
        let ours = repository_of(&here).filter(|root| real_path(checked_file).starts_with(root));
        Root(ours.or_else(|| repository_of(checked_file)).unwrap_or(here))
    }

    pub fn file(&self, path: &Path) -> Placed {
        let path = real_path(path);
        let path = path.strip_prefix(&self.0).map_or_else(|_| path.clone(), Path::to_owned);
        Placed { path, line: 0, column: 0, is_moved: false }
    }

    pub fn location(&self, location: &Location) -> Placed {
        Placed { line: location.line, column: location.column, ..self.file(location.file.as_ref()) }
    }

    /// The finding's own place if that is inside, else the last call inside on the way to it, else
    /// the checked file.
    pub fn finding(&self, finding: &Finding) -> Placed {
        let places = finding.locations().map(|location| self.location(location));
        let inside = places
            .chain([self.file(&finding.checked_file)])
            .enumerate()
            .find(|(_, at)| at.path.is_relative());
        inside.map_or_else(
            || self.location(&finding.location),
            |(index, at)| Placed { is_moved: index > 0, ..at },
        )
    }
}
