//! A plan's database as the runtime's linker sees it: files that can be compiled when they are
//! needed.

use std::cell::{Cell, LazyCell};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock, Weak};
use std::thread::JoinHandle;

use kjit_frontend::Input;
use kjit_jit::{Binding, Compiled, Fault};
use kjit_midend::ir::{self, SymbolData};
use kjit_midend::target::Policy;
use kjit_runtime::Runtime;
use kjit_runtime::link::{self, Index};
use kjit_sanitizer::{Instruments, Turn};

use super::checks;
use super::supplies::{self, Supplies};
use crate::compile::{Plan, Timings};
use crate::database::Database;
use crate::module::{Shared, Sources};
use crate::paths::real_path;
use crate::{Error, Result};

/// Compiles any file of the database.
struct Frontend {
    plan: Plan,
    database: Arc<Database>,
    flags: Vec<String>,
}

impl Frontend {
    /// With the folder where its relative paths start.
    fn compile(&self, file: &Path) -> Result<(kjit_frontend::Compiled, PathBuf)> {
        let input = Input::Path(file.into());
        let mut flags = self.database.flags_for(&input, None)?.flags;
        flags.apply(&self.flags)?;
        let mut options = flags.options(self.plan.target)?;
        options.follows_objects = true;
        options.attach_runtime();
        kjit_sanitizer::configure(&mut options, self.plan.checks);
        let compiled = self.plan.session.compile(&input, &options).map_err(Error::compile)?;
        Ok((compiled, options.directory))
    }
}

pub struct Tree {
    frontend: Arc<Frontend>,
    supplies: Arc<Supplies>,
    instruments: Option<Arc<Instruments>>,
    early_index: Cell<Option<EarlyIndex>>,
    /// These two own the linker, which owns this.
    runtime: Weak<Runtime>,
    owner: Arc<OnceLock<Weak<Shared>>>,
}

impl Tree {
    pub fn new(
        plan: &Plan,
        supplies: &Arc<Supplies>,
        runtime: &Arc<Runtime>,
        instruments: Option<Arc<Instruments>>,
        early_index: Option<EarlyIndex>,
    ) -> Option<Tree> {
        let (database, flags) = plan.database.clone()?;
        let (supplies, runtime) = (supplies.clone(), Arc::downgrade(runtime));
        Some(Tree {
            frontend: Arc::new(Frontend { plan: plan.clone(), database, flags }),
            supplies,
            instruments,
            early_index: early_index.into(),
            runtime,
            owner: Arc::default(),
        })
    }

    /// To be set before anything is bound.
    pub fn owner(&self) -> Arc<OnceLock<Weak<Shared>>> {
        self.owner.clone()
    }
}

impl link::Tree for Tree {
    fn index(&self) -> Result<Index, Fault> {
        let early = self.early_index.take().and_then(|thread| thread.join().ok());
        Ok(early.unwrap_or_else(|| index(&self.frontend.database))?)
    }

    fn lower(&self, file: &Path) -> Result<ir::Module, Fault> {
        let (kjit_frontend::Compiled { mut module, interface, files, .. }, directory) =
            self.frontend.compile(file).map_err(|error| Fault::host(in_one_line(&error)))?;
        supplies::remove_mocked(&mut module, &self.supplies);
        kjit_runtime::prepare(&mut module);
        if let Some(instruments) = &self.instruments {
            instruments.prepare(&mut module, Turn::Later, &[&directory]);
        }
        if let Some(runtime) = self.runtime.upgrade() {
            let (frontend, file) = (self.frontend.clone(), file.to_owned());
            let reread = move || Some(frontend.compile(&file).ok()?.0.interface);
            runtime.types.add_linked(interface, Box::new(reread));
            runtime.state::<Sources>().add(&module, files);
        }
        Ok(module)
    }

    fn files_read(&self) -> Vec<PathBuf> {
        let files = self.runtime.upgrade().map(|runtime| runtime.state::<Sources>().files.clone());
        files.into_iter().flatten().collect()
    }

    fn optimize(&self, module: &mut ir::Module) -> Result<(), Fault> {
        let instruments = self.instruments.as_deref().map(|it| (it, Turn::Later));
        let outcome =
            checks::optimize(&self.frontend.plan, module, instruments, &mut Timings::default());
        outcome.map_err(|error| Fault::host(in_one_line(&error)))
    }

    fn emit(&self, module: &ir::Module) -> Result<Compiled, Fault> {
        let emitted = checks::emit(&self.frontend.plan, module, &mut Timings::default());
        emitted.map_err(|error| Fault::host(in_one_line(&error)))
    }

    fn policy(&self) -> &'static dyn Policy {
        self.frontend.plan.policy.rules()
    }

    fn supplies(&self, name: &str) -> bool {
        self.supplies.contains_key(name) || Instruments::supplies(name)
    }

    fn bind(&self, symbol: &SymbolData) -> Binding {
        let shared = self.owner.get().and_then(Weak::upgrade);
        shared.map_or(Binding::Unresolved, |shared| supplies::bind(&self.supplies, symbol, &shared))
    }
}

fn in_one_line(error: &Error) -> String {
    let place = error.location().map_or(String::new(), |place| format!("{place}: "));
    place + error.message()
}

pub fn index(database: &Database) -> Result<Index> {
    let files = database.entries()?.iter().map(|entry| entry.file());
    Ok(Index::new(database.path(), files.collect()))
}

pub type EarlyIndex = JoinHandle<Result<Index>>;

/// Reads the index while the listed files compile.
pub fn begin_index(plan: &Plan) -> Option<EarlyIndex> {
    let (database, _) = plan.database.clone()?;
    std::thread::Builder::new().spawn(move || index(&database)).ok()
}

/// Says of a name whether some file of the database seems to define it.
pub fn seems_to_define(plan: &Plan) -> impl Fn(&str) -> bool {
    let index = LazyCell::new(|| index(&plan.database.as_ref()?.0).ok());
    move |name| index.as_ref().is_some_and(|index| !index.candidates(name).is_empty())
}

pub fn listed(plan: &Plan) -> Vec<PathBuf> {
    plan.units.iter().map(|unit| real_path(crate::paths::name_of(&unit.input))).collect()
}
