//! Sets of builds: a build is one compiler, optimising for speed or for size.

use std::fmt;
use std::ops::{BitAnd, BitOr};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compiler {
    Gcc,
    /// Clang 15 behaves as this one or as the next.
    Clang14,
    Clang19,
}

impl Compiler {
    const ALL: [Compiler; 3] = [Compiler::Gcc, Compiler::Clang14, Compiler::Clang19];

    /// Both of its builds.
    pub const fn builds(self) -> Builds {
        Builds(0b11 << (2 * self as u8))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Builds(u8);

impl Builds {
    pub const NONE: Builds = Builds(0);
    pub const ALL: Builds = Builds(0b11_11_11);
    pub const GCC: Builds = Compiler::Gcc.builds();
    pub const CLANG: Builds = Builds(Builds::ALL.0 & !Builds::GCC.0);
    pub const FOR_SPEED: Builds = Builds(0b01_01_01);
    pub const FOR_SIZE: Builds = Builds(0b10_10_10);

    /// The builds for which `holds(compiler, for_size)`.
    pub fn such_that(holds: impl Fn(Compiler, bool) -> bool) -> Builds {
        let of = |compiler: Compiler| {
            let level =
                |for_size, builds| if holds(compiler, for_size) { builds } else { Builds::NONE };
            compiler.builds() & (level(false, Builds::FOR_SPEED) | level(true, Builds::FOR_SIZE))
        };
        Compiler::ALL.into_iter().map(of).fold(Builds::NONE, BitOr::bitor)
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

/// As prose: "gcc at -Os, clang 14 and clang 19 at -Os".
impl fmt::Display for Builds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let level = |compiler: Compiler| match *self & compiler.builds() {
            Builds::NONE => None,
            builds if Builds::FOR_SIZE.contains(builds) => Some(" at -Os"),
            _ => Some(""),
        };
        let [gcc, old, new] = Compiler::ALL.map(level);
        let named = if old == new {
            vec![("gcc", gcc), ("clang", old)]
        } else {
            vec![("gcc", gcc), ("clang 14", old), ("clang 19", new)]
        };
        let parts: Vec<String> =
            named.iter().filter_map(|(name, level)| Some(format!("{name}{}", (*level)?))).collect();
        match parts.split_last() {
            Some((last, [])) => f.write_str(last),
            Some((last, rest)) => write!(f, "{} and with {last}", rest.join(", with ")),
            None => f.write_str("no compiler"),
        }
    }
}
