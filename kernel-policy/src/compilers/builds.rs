//! Sets of builds: a build is one version of a compiler, at one level of optimisation.

use std::fmt;
use std::ops::{BitAnd, BitOr, Sub};

/// The `-O` levels that were measured. `-O3` counts as `-O2`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Level {
    O0,
    Og,
    O1,
    #[default]
    O2,
    Os,
    Oz,
}

impl Level {
    pub const ALL: [Level; 6] = [Level::O0, Level::Og, Level::O1, Level::O2, Level::Os, Level::Oz];

    /// What follows `-O`.
    pub fn letter(self) -> char {
        ['0', 'g', '1', '2', 's', 'z'][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Family {
    Gcc,
    Clang,
}

impl Family {
    pub const ALL: [Family; 2] = [Family::Gcc, Family::Clang];

    pub fn name(self) -> &'static str {
        ["gcc", "clang"][self as usize]
    }
}

/// Whose failure to link makes a finding an error.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Compilers {
    /// Every one's.
    #[default]
    All,
    /// That of any version.
    Family(Family),
    /// That of every version.
    Every(Family),
    /// That of a major version. For one that was not measured, the nearest on each side must fail.
    Version(Family, u32),
}

impl fmt::Display for Compilers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Compilers::All => f.write_str("any compiler"),
            Compilers::Family(family) | Compilers::Every(family) => f.write_str(family.name()),
            Compilers::Version(family, version) => write!(f, "{} {version}", family.name()),
        }
    }
}

/// A byte for each compiler of a `Column`, in its order, with a bit for each level.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Builds(u64);

impl Builds {
    pub const NONE: Builds = Builds(0);

    pub(super) fn of_compiler(index: usize) -> Builds {
        Builds(0b11_1111 << (8 * index))
    }

    /// Those of the set that are at this level.
    pub fn at(self, level: Level) -> Builds {
        Builds(self.0 & (0x0101_0101_0101_0101 << level as u32))
    }

    /// For each compiler whose `-Os` build is in the set, its builds that optimise for speed. That
    /// is how they compile cold code.
    pub fn when_cold(self) -> Builds {
        let compilers = self.at(Level::Os).0 >> Level::Os as u32;
        let levels = [Level::Og, Level::O1, Level::O2];
        Builds(levels.iter().map(|&level| compilers << level as u32).sum())
    }

    pub fn is_empty(self) -> bool {
        self == Builds::NONE
    }

    pub fn contains(self, other: Builds) -> bool {
        self & other == other
    }
}

impl BitOr for Builds {
    type Output = Builds;

    fn bitor(self, other: Builds) -> Builds {
        Builds(self.0 | other.0)
    }
}

impl BitAnd for Builds {
    type Output = Builds;

    fn bitand(self, other: Builds) -> Builds {
        Builds(self.0 & other.0)
    }
}

impl Sub for Builds {
    type Output = Builds;

    fn sub(self, other: Builds) -> Builds {
        Builds(self.0 & !other.0)
    }
}
