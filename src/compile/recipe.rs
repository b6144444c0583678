//! From what the user asked for to one target, one level, and the frontend's options for each file.

use std::path::PathBuf;

use kjit_frontend::Input;
use kjit_midend::checks::Checks;

use super::{Plan, Unit};
use crate::database::Database;
use crate::flags::Flags;
use crate::paths::name_of;
use crate::{Diagnostic, Error, OptLevel, Policy, Result, Target};

/// What to compile, as the user gave it.
#[derive(Clone, Debug, Default)]
pub struct Recipe {
    pub inputs: Vec<Input>,
    /// Without one the flags decide, and failing that it is the host.
    pub target: Option<Target>,
    pub policy: Policy,
    /// gcc's flags, which follow and so override the database's.
    pub flags: Vec<String>,
    pub database: Option<PathBuf>,
    pub flags_from: Option<PathBuf>,
    /// Names to keep although no file reaches them: a header's inline functions, say.
    pub roots: Vec<String>,
    /// The bugs that running code is to find in itself.
    pub checks: Checks,
    /// Whether it is to count its lines.
    pub coverage: bool,
}

impl Recipe {
    pub fn plan(&self) -> Result<Plan> {
        if self.inputs.is_empty() {
            return Err(Error::usage("there is no C source to compile"));
        }
        let database = self.database.as_deref().map(Database::open).transpose()?;
        let mut notes = Vec::new();
        let mut files = Vec::new();
        for input in &self.inputs {
            let (input, mut flags) = match &database {
                Some(database) => self.look_up(input, database, &mut notes)?,
                None => (input.clone(), Flags::default()),
            };
            flags.apply(&self.flags)?;
            files.push((input, flags));
        }
        let target = self.target.map_or_else(|| target_of(&files), Ok)?;
        let level = files.iter().find_map(|(_, flags)| flags.level()).unwrap_or(OptLevel::O2);
        let unit = |(input, flags): (Input, Flags)| {
            let mut options = kjit_frontend::Options {
                roots: self.roots.clone(),
                follows_objects: true,
                ..flags.options(target)?
            };
            kjit_sanitizer::configure(&mut options, self.checks);
            Ok(Unit { input, options })
        };
        let units = files.into_iter().map(unit).collect::<Result<_>>()?;
        let database = database.map(|database| (database.into(), self.flags.clone()));
        let (policy, session) = (self.policy, Default::default());
        let (checks, coverage) = (self.checks, self.coverage);
        Ok(Plan {
            target,
            level,
            policy,
            debug: false,
            units,
            notes,
            database,
            session,
            checks,
            coverage,
        })
    }

    /// A path that names no file may be the end of a listed one: `lib/sort.c`.
    fn look_up(
        &self,
        input: &Input,
        database: &Database,
        notes: &mut Vec<Diagnostic>,
    ) -> Result<(Input, Flags)> {
        let input = match input {
            Input::Path(path) if !path.exists() => match database.entry_ending_in(path)? {
                Some(entry) => Input::Path(entry.file().to_owned()),
                None => return Err(Error::io("read", path, std::io::ErrorKind::NotFound.into())),
            },
            _ => input.clone(),
        };
        let found = database.flags_for(&input, self.flags_from.as_deref())?;
        notes.extend(found.note.map(|note| Diagnostic::note(note, None)));
        Ok((input, found.flags))
    }
}

fn target_of(files: &[(Input, Flags)]) -> Result<Target> {
    let mut chosen = None;
    for (input, flags) in files {
        let Some(target) = flags.target()? else { continue };
        let (first, first_target) = *chosen.get_or_insert((input, target));
        if target != first_target {
            let (first, other) = (name_of(first).display(), name_of(input).display());
            return Err(Error::usage(format!(
                "the flags of {first} are for {first_target}, but those of {other} for {target}"
            )));
        }
    }
    Ok(chosen.map_or(Target::HOST, |(_, target)| target))
}
