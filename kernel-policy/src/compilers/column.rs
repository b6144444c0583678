//! One target's part of `measured.tsv`: the compilers that were measured on it, and the builds that
//! each rule holds for.
//!
//! ```text
//! [armv7]            gcc-12                clang-14
//! dead loop          -                     g12sz
//! parity, width 4    0g12sz:__paritysi2    -
//! ```
//!
//! A cell lists levels by the letter after `-O`, for each helper if the rule names helpers.

use std::sync::{LazyLock, OnceLock};

use kjit_midend::target::{Features, Target, Thumb};
use rustc_hash::FxHashMap;

use super::builds::{Builds, Compilers, Family, Level};

const MEASURED: &str = include_str!("measured.tsv");

#[derive(Default)]
pub struct Column {
    /// Each family's versions are in order.
    compilers: Vec<(Family, u32)>,
    /// A rule that names no helper has the empty name.
    rules: FxHashMap<&'static str, Vec<(&'static str, Builds)>>,
}

impl Column {
    /// Where a feature of the processor changes many rules, the variant has a column of its own.
    pub fn of(target: Target, features: Features) -> &'static Column {
        static SECTIONS: LazyLock<Vec<(&str, &str, OnceLock<Column>)>> = LazyLock::new(|| {
            let sections = MEASURED.split('[').filter_map(|section| section.split_once("]\t"));
            sections.map(|(name, text)| (name, text, OnceLock::new())).collect()
        });
        static UNMEASURED: LazyLock<Column> = LazyLock::new(Column::default);

        let base = match features.thumb {
            Thumb::Off => target.name(),
            Thumb::One => "thumb1",
            Thumb::Two => "thumb2",
        };
        let variants = [
            if features.divide { "+divide" } else { "-divide" },
            if features.wide_multiply { "" } else { "-multiply" },
            "",
        ];
        let find = |variant| SECTIONS.iter().find(|it| it.0.strip_prefix(base) == Some(variant));
        let section = variants.into_iter().find_map(find);
        section.map_or(&UNMEASURED, |(_, text, column)| column.get_or_init(|| Column::parse(text)))
    }

    fn parse(text: &'static str) -> Column {
        let mut lines = text.lines();
        let compiler = |name: &str| {
            let (family, version) = name.split_once('-')?;
            Some((Family::ALL.into_iter().find(|f| f.name() == family)?, version.parse().ok()?))
        };
        let compilers = lines.next().unwrap_or("").split('\t').filter_map(compiler).collect();
        let mut rules = FxHashMap::<_, Vec<_>>::default();
        for (name, cells) in lines.filter_map(|line| line.split_once('\t')) {
            let row = rules.entry(name).or_default();
            for (index, cell) in cells.split('\t').enumerate() {
                for entry in cell.split(',').filter(|&entry| entry != "-") {
                    let (letters, helper) = entry.split_once(':').unwrap_or((entry, ""));
                    let levels = Level::ALL.into_iter().filter(|at| letters.contains(at.letter()));
                    row.extend(levels.map(|at| (helper, Builds::of_compiler(index).at(at))));
                }
            }
        }
        Column { compilers, rules }
    }

    pub fn holds(&self, rule: &str) -> Builds {
        self.helpers(rule).iter().fold(Builds::NONE, |all, &(_, builds)| all | builds)
    }

    /// The helpers that a rule's example calls, each with builds that call it.
    pub fn helpers(&self, rule: &str) -> &[(&'static str, Builds)] {
        self.rules.get(rule).map_or(&[], Vec::as_slice)
    }

    #[cfg(test)]
    pub fn rules(&self) -> Vec<&str> {
        let mut names: Vec<&str> = self.rules.keys().copied().collect();
        names.sort_unstable();
        names
    }

    /// Each compiler, with its builds.
    pub fn compilers(&self) -> impl Iterator<Item = (Family, u32, Builds)> {
        let numbered = self.compilers.iter().enumerate();
        numbered.map(|(index, &(family, version))| (family, version, Builds::of_compiler(index)))
    }

    pub fn such_that(&self, accepts: impl Fn(Family, u32) -> bool) -> Builds {
        let accepted = self.compilers().filter(|&(family, version, _)| accepts(family, version));
        accepted.fold(Builds::NONE, |all, (.., builds)| all | builds)
    }

    pub fn all(&self) -> Builds {
        self.such_that(|_, _| true)
    }

    pub fn family(&self, wanted: Family) -> Builds {
        self.such_that(|family, _| family == wanted)
    }

    /// The builds of the compilers that stand for those asked for. A family that does not build
    /// Linux for the target was not measured, and the others stand for it.
    pub fn chosen(&self, asked: Compilers) -> Builds {
        let builds = match asked {
            Compilers::All => self.all(),
            Compilers::Family(family) | Compilers::Every(family) => self.family(family),
            Compilers::Version(family, version) => {
                let own = || self.compilers().filter(|&(other, ..)| other == family);
                let below = own().filter(|&(_, measured, _)| measured <= version).last();
                let above = own().find(|&(_, measured, _)| measured >= version);
                below.into_iter().chain(above).fold(Builds::NONE, |all, (.., builds)| all | builds)
            }
        };
        if builds.is_empty() { self.all() } else { builds }
    }

    /// As prose: "gcc at -Os, with clang 14 and with clang 19 and 22 at -Os". It names a level only
    /// for a compiler that is not in the set at `level`.
    pub fn describe(&self, builds: Builds, level: Level) -> String {
        let suffix = |own: Builds| {
            let levels = [level, Level::Os, Level::O2];
            let found = levels.into_iter().find(|&at| !(builds & own).at(at).is_empty())?;
            Some(if found == level { String::new() } else { format!(" at -O{}", found.letter()) })
        };
        let mut parts = Vec::new();
        for family in Family::ALL {
            let own = self.compilers().filter(|&(other, ..)| other == family);
            let own: Vec<_> = own.map(|(_, version, builds)| (version, suffix(builds))).collect();
            for alike in own.chunk_by(|a, b| a.1 == b.1) {
                let Some(suffix) = &alike[0].1 else { continue };
                let versions = alike.iter().map(|(version, _)| format!(" {version}"));
                let versions = versions.collect::<Vec<_>>().join(" and");
                let versions = if alike.len() == own.len() { "" } else { &versions };
                parts.push(format!("{}{versions}{suffix}", family.name()));
            }
        }
        match parts.split_last() {
            Some((last, [])) => last.clone(),
            Some((last, rest)) => format!("{} and with {last}", rest.join(", with ")),
            None => "no compiler".into(),
        }
    }
}
