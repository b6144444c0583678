//! Decides where each name comes from, and adds it to the running program.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cranelift_entity::EntityRef;
use kjit_jit::{Binding, Fault, HostFunction, Program};
use kjit_midend::ir::{Linkage, Module, Signature, Symbol, SymbolData, SymbolKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::files::{Definition, File, Files, as_written};
use super::parts::{BOOT, PRELUDES, Part};
use super::piece::{LINK, Piece, declaration, words};
use super::{Tree, blobs, setup, startup, tables};
use crate::bind::{self, Role};
use crate::error::{Error, Result, lacked};
use crate::guest::{Guest, Need, Pointer, Runtime};
use crate::kernel::{self, boot};

/// Where a symbol came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    Host,
    Runtime,
    File(PathBuf),
    /// With the reason.
    Nowhere(String),
}

impl std::fmt::Display for Origin {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Origin::Host => f.write_str("the host"),
            Origin::Runtime => f.write_str("kjit's runtime"),
            Origin::File(path) => path.display().fmt(f),
            Origin::Nowhere(reason) => write!(f, "nowhere: {reason}"),
        }
    }
}

#[derive(Clone)]
pub struct Linker(Arc<Mutex<Linking>>);

struct Linking {
    tree: Box<dyn Tree>,
    files: Files,
    agenda: startup::Agenda,
    /// Whether the program is kernel code, which may use anything in its tree.
    is_kernel: bool,
    /// What C sees as the address of each name. A function's may be that of a thunk.
    addresses: FxHashMap<Arc<str>, u64>,
    /// Where a call goes.
    code: FxHashMap<Arc<str>, u64>,
    /// What compiled code may ask for, by number.
    wanted: Vec<Wanted>,
    /// The function that first called each one.
    callers: FxHashMap<Arc<str>, Arc<str>>,
    origins: Vec<(Arc<str>, Origin)>,
    /// The undefined symbols of the module in hand whose binding is final.
    decided: FxHashSet<Symbol>,
}

#[derive(Clone)]
struct Wanted {
    declaration: SymbolData,
    /// Its code, rather than its address.
    is_call: bool,
    by: Option<Arc<str>>,
}

impl Linker {
    /// `listed` are the files of the first module.
    pub fn new(tree: Box<dyn Tree>, listed: Vec<PathBuf>, runtime: &Runtime) -> Linker {
        let mut files = Files::default();
        listed.into_iter().for_each(|path| files.exclude(path));
        let is_kernel = runtime.types.has_kernel_code();
        let (addresses, code, wanted, callers, origins, decided) = Default::default();
        Linker(Arc::new(Mutex::new(Linking {
            tree,
            files,
            agenda: <_>::default(),
            is_kernel,
            addresses,
            code,
            wanted,
            callers,
            origins,
            decided,
        })))
    }

    fn lock(&self) -> MutexGuard<'_, Linking> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Makes the first module, once it is optimised, ask for what it lacks.
    pub fn complete(&self, runtime: &Runtime, module: &mut Module) -> Result<()> {
        tables::discard(module);
        let is_kept = |(_, data): &(Symbol, &SymbolData)| {
            data.retained && matches!(data.kind, SymbolKind::Function { .. })
        };
        let mut kept: Vec<_> = module.symbols.iter().filter(is_kept).map(|(it, _)| it).collect();
        let (linking, mut piece) = (&mut *self.lock(), Piece::new(module));
        kept.extend(tables::fill_own(&mut piece, &mut linking.files, &*linking.tree)?);
        linking.complete(runtime, &mut piece, kept, None)
    }

    /// What an undefined symbol of a completed module stands for.
    pub fn bind(&self, runtime: &Arc<Runtime>, symbol: &SymbolData) -> Binding {
        if &*symbol.name != LINK {
            return self.lock().tree.bind(symbol);
        }
        Binding::Function(self.service(runtime))
    }

    fn service(&self, runtime: &Arc<Runtime>) -> HostFunction {
        let (linker, runtime) = (self.clone(), runtime.clone());
        HostFunction::new(LINK, words(1, runtime.word()), move |call| {
            let wanted = linker.lock().wanted.get(call.word(0) as usize).cloned();
            let wanted = wanted.ok_or(kjit_jit::FaultKind::WildAddress)?;
            linker
                .supply(&Guest { program: call.program(), runtime: &runtime }, &wanted)
                .map(Into::into)
        })
    }

    /// Takes note of the first module's addresses, and lets the runtime call into the tree.
    pub fn attach(&self, runtime: &Arc<Runtime>, program: &Program, module: &Module) -> Result<()> {
        let mut linking = self.lock();
        linking.record(&Guest { program, runtime }, module, &|symbol| program.address(symbol))?;
        if !linking.addresses.contains_key(LINK) {
            let address = program.function_pointer(self.service(runtime))?;
            linking.addresses.insert(LINK.into(), address);
        }
        for (symbol, data) in &module.symbols {
            let is_own = module.is_defined(symbol) && !linking.decided.contains(&symbol);
            if let Some(&address) = linking.addresses.get(&data.name).filter(|_| is_own) {
                linking.code.insert(data.name.clone(), address);
                let file = module.declared_position(symbol).map(|at| PathBuf::from(&*at.file));
                linking.origins.extend(file.map(|file| (data.name.clone(), Origin::File(file))));
            }
        }
        let linker = self.clone();
        runtime.set_tree(Box::new(move |guest, name, need| linker.find(guest, name, need)));
        Ok(())
    }

    /// Each external name that has been linked so far, in order.
    pub fn origins(&self) -> Vec<(Arc<str>, Origin)> {
        let origins = &self.lock().origins;
        origins.iter().filter(|(name, _)| as_written(name) == &**name).cloned().collect()
    }

    /// What the runtime itself wants.
    fn find(&self, guest: &Guest, name: &str, need: Need) -> Result<Pointer> {
        let mut name: Arc<str> = name.into();
        if need == Need::Original {
            let Linking { files, tree, .. } = &mut *self.lock();
            let lacks = Error::Lacks(format!("{name}"), "the database has no C for it".into());
            let found = files.find(&**tree, &name, true)?.ok_or(lacks)?;
            name = files.own_name(found.file, found.symbol);
        }
        let kind = match need {
            Need::Object => SymbolKind::Data(None),
            _ => SymbolKind::Function { signature: Arc::default(), attributes: <_>::default() },
        };
        let declaration =
            SymbolData { retained: true, ..SymbolData::new(name, Linkage::External, kind) };
        let (is_call, by) = (need != Need::Object, Some("kjit".into()));
        self.supply(guest, &Wanted { declaration, is_call, by }).map(Pointer)
    }

    fn supply(&self, guest: &Guest, wanted: &Wanted) -> Result<u64> {
        let mut linking = self.lock();
        let (name, is_call) = (&wanted.declaration.name, wanted.is_call);
        let address = match is_call {
            true => linking.code(guest, wanted),
            false => linking.address(guest, &wanted.declaration),
        }?;
        // A file starts before its code runs, or its variables are used.
        let Some(found) = linking.needs_start(name, is_call) else { return Ok(address) };
        let used = linking.files.loaded[found.file].path.clone();
        let mark = linking.agenda.mark();
        linking.begin(found.file);
        linking.set_up(guest, found, Pointer(address), wanted.by.as_deref());
        if mark == linking.agenda.mark() {
            return Ok(address);
        }
        drop(linking);
        let mut outcome = Ok(address);
        let next = || self.lock().agenda.begin_next(mark);
        while let Some(call) = next() {
            let run = |code| guest.callback(code, 0).call_words(&[]);
            let ended = boot::out_of_turn(guest, || {
                let is_wanted = !call.is_step || self.lock().claim(guest, &call.name)?;
                if is_wanted {
                    self.find(guest, &call.name, Need::Code).and_then(run)
                } else {
                    Ok(0)
                }
            });
            self.lock().agenda.end();
            // The kernel goes on after an initcall that gives an error.
            let Err(fault) = ended else { continue };
            let name = format!("{}()", as_written(&call.name));
            let why = Origin::Nowhere(format!("it stopped: {fault}"));
            self.lock().origins.push((name.as_str().into(), why));
            // What a listed file uses is under test. Further off, a crash is likelier to come from
            // what has not booted.
            let is_under_test = wanted.by.is_none() && call.file == used;
            if is_under_test && lacked(&fault).is_none() && boot::blame(guest, &fault).is_none() {
                let lack = Error::Lacks(
                    name,
                    format!("the boot would call it, and here it stopped: {fault}"),
                );
                outcome = outcome.and(Err(if call.is_step { lack.into() } else { fault }));
            } else {
                let (file, why) = (call.file, fault.to_string());
                boot::stopped(guest, boot::Stopped { file, initcall: name, why, is_under_test });
            }
        }
        outcome
    }
}

impl Linking {
    /// Marks a file as started, and puts the functions that start it on the agenda.
    fn begin(&mut self, file: usize) {
        let source = &mut self.files.loaded[file];
        if std::mem::replace(&mut source.is_started, true) {
            return;
        }
        let (path, part) = (source.path.clone(), source.part);
        for &(_, prelude) in PRELUDES.iter().filter(|row| self.is_kernel && path.ends_with(row.0)) {
            self.agenda.add(0, prelude.into(), path.clone());
        }
        for (level, call) in startup::initcalls(&source.module) {
            let name = self.files.own_name(file, call);
            if part == Part::Ordinary || level == 0 {
                self.agenda.add(level, name, path.clone());
            }
        }
    }

    /// Sees to it that the `__init` function which sets a variable is called. It may need what its
    /// caller does before, so that starts first if it can be found.
    fn set_up(&mut self, guest: &Guest, variable: Definition, at: Pointer, user: Option<&str>) {
        let Some(setter) = self.uncalled_setter(variable) else { return };
        let File { module, path, part, .. } = &self.files.loaded[variable.file];
        let (path, name) = (path.clone(), module.symbols[setter].name.clone());
        let can_run = *part == Part::Ordinary && setup::can_run(module, setter);
        let starter =
            can_run.then(|| self.files.starter(&*self.tree, variable.file, setter)).flatten();
        starter.into_iter().for_each(|file| self.begin(file));
        // Some are for a rare boot, so without a caller only its name can vouch for it.
        if starter.is_some() || can_run && (name.starts_with("init_") || name.ends_with("_init")) {
            self.agenda.add_step(self.files.own_name(variable.file, setter), path);
        } else if let Some(user) = user {
            boot::used_unset(guest, as_written(user), at, &name);
        }
    }

    fn uncalled_setter(&self, variable: Definition) -> Option<Symbol> {
        let file = &self.files.loaded[variable.file];
        let setter = file.setters.get(&variable.symbol).copied();
        setter.filter(|&it| !self.code.contains_key(&file.module.symbols[it].name))
    }

    /// Says whether a step is still to be taken. From now on a call of its function does nothing.
    fn claim(&mut self, guest: &Guest, step: &str) -> Result<bool> {
        let is_new = !self.code.contains_key(as_written(step));
        if is_new {
            self.code.insert(as_written(step).into(), idle(guest)?);
        }
        Ok(is_new)
    }

    fn needs_start(&self, name: &str, is_call: bool) -> Option<Definition> {
        self.files.settled(name).filter(|_| !BOOT.contains(&name)).filter(|found| {
            let file = &self.files.loaded[found.file];
            let is_variable = setup::is_variable(&file.module, found.symbol);
            !file.is_started && (is_call || is_variable) || self.uncalled_setter(*found).is_some()
        })
    }

    /// Whether the name is bound without a look at the tree.
    fn is_direct(&mut self, runtime: &Runtime, symbol: &SymbolData) -> bool {
        let (name, tree) = (&*symbol.name, &*self.tree);
        let is_listed = |files: &mut Files| {
            files.settled(name).is_some()
                || files.index(tree).is_ok_and(|index| !index.candidates(name).is_empty())
        };
        match bind::role(runtime, symbol) {
            _ if name == LINK || tree.supplies(name) => true,
            Role::Machine => true,
            _ if self.is_kernel => false,
            Role::StandIn | Role::Devices => true,
            Role::None => !is_listed(&mut self.files),
        }
    }

    fn want(&mut self, symbol: &SymbolData, is_call: bool, by: Option<Arc<str>>) -> u32 {
        let declaration = SymbolData { retained: true, declared_at: None, ..symbol.clone() };
        self.wanted.push(Wanted { declaration, is_call, by });
        self.wanted.len() as u32 - 1
    }

    /// Leaves nothing undefined but what has an address already, what is direct, and what nothing
    /// defines. `needed` are wanted although nothing in the piece refers to them.
    fn complete(
        &mut self,
        runtime: &Runtime,
        piece: &mut Piece,
        mut needed: Vec<Symbol>,
        owner: Option<Arc<str>>,
    ) -> Result<()> {
        self.decided.clear();
        let mut numbers = FxHashMap::default();
        piece.route_uses(&mut |symbol, data, is_call| {
            *numbers.entry((symbol, is_call)).or_insert_with(|| {
                let name = &*data.name;
                // A call goes past a thunk, and so does not take the address.
                let is_placed = self
                    .addresses
                    .get(name)
                    .is_some_and(|address| !is_call || self.code.get(name) == Some(address));
                // Placing an object that points nowhere costs less than asking for it.
                let is_plain = self.files.settled(name).is_some_and(|found| {
                    let data = self.files.loaded[found.file].module.symbols[found.symbol].data();
                    data.is_some_and(|data| data.relocations.is_empty())
                });
                let is_ready = (is_placed || is_plain) && self.needs_start(name, is_call).is_none();
                if is_ready || self.is_direct(runtime, data) {
                    needed.push(symbol);
                    return None;
                }
                Some(self.want(data, is_call, owner.clone()))
            })
        });
        for data in piece.module.symbols.values() {
            needed.extend(data.data().iter().flat_map(|data| &data.relocations).map(|r| r.symbol));
        }
        while let Some(symbol) = needed.pop() {
            let data = piece.module.symbols[symbol].clone();
            let (name, is_function) =
                (&data.name, matches!(data.kind, SymbolKind::Function { .. }));
            if piece.module.is_defined(symbol)
                || self.addresses.contains_key(name)
                || !self.decided.insert(symbol)
            {
                continue;
            }
            if self.is_direct(runtime, &data) {
                let origin = if self.tree.supplies(name) { Origin::Host } else { Origin::Runtime };
                self.origins.push((name.clone(), origin));
            } else if is_function {
                // The address of a weak function says whether anything defines it.
                let is_null = data.linkage == Linkage::Weak
                    && self.files.find(&*self.tree, name, false)?.is_none();
                if !is_null {
                    piece.define_thunk(symbol, self.want(&data, true, owner.clone()));
                }
            } else if let Some(section) = tables::bounded_by(name)
                && let Some(more) = tables::fill(piece, &mut self.files, &*self.tree, section)?
            {
                needed.extend(more);
            } else if blobs::define(piece, &mut self.files, &*self.tree, name).is_some() {
            } else if tables::bounded_by(name).is_none()
                && let Some(found) = self.files.find(&*self.tree, name, false)?
            {
                needed.extend(piece.copy_object(&mut self.files, symbol, found));
                let path = self.files.loaded[found.file].path.clone();
                self.origins.push((name.clone(), Origin::File(path)));
            } else {
                let origin = match bind::role(runtime, &data) {
                    Role::None => Origin::Nowhere(self.files.excuse(&*self.tree, name)?),
                    _ => Origin::Runtime,
                };
                self.origins.push((name.clone(), origin));
            }
        }
        Ok(())
    }

    fn record(
        &mut self,
        guest: &Guest,
        module: &Module,
        address_of: &dyn Fn(Symbol) -> Option<u64>,
    ) -> Result<()> {
        for (symbol, data) in &module.symbols {
            let is_final = module.is_defined(symbol) || self.decided.contains(&symbol);
            if let Some(address @ 1..) = address_of(symbol)
                && data.linkage != Linkage::Internal
                && (is_final || &*data.name == LINK)
            {
                self.addresses.entry(data.name.clone()).or_insert(address);
                if !module.is_defined(symbol) {
                    kernel::set_variable(guest, &data.name, Pointer(address))?;
                }
            }
        }
        Ok(())
    }

    /// Adds a completed piece to the program, and gives the address of one of its symbols.
    fn place(&mut self, guest: &Guest, module: &Module, symbol: Symbol) -> Result<u64> {
        let compiled = self.tree.emit(module)?;
        let mut resolve = |_, data: &SymbolData| match self.addresses.get(&data.name) {
            Some(&address) => Binding::Address(address),
            None => self.tree.bind(data),
        };
        let placed = guest.program.extend(module, compiled, self.tree.policy(), &mut resolve);
        let placed = placed.map_err(|error| Error::Lacks("room".into(), error.to_string()))?;
        let address_of = |symbol: Symbol| *placed.get(symbol.index())?;
        self.record(guest, module, &address_of)?;
        boot::linked(guest, module.functions().filter_map(|(symbol, _)| address_of(symbol)));
        Ok(address_of(symbol).unwrap_or(0))
    }

    fn address(&mut self, guest: &Guest, declaration: &SymbolData) -> Result<u64> {
        if let Some(&address) = self.addresses.get(&declaration.name) {
            return Ok(address);
        }
        let mut module = Module::new(guest.target);
        let mut piece = Piece::new(&mut module);
        let symbol = piece.declare(declaration.clone());
        self.complete(guest, &mut piece, vec![symbol], Some(declaration.name.clone()))?;
        self.place(guest, &module, symbol)
    }

    /// A function that cannot be had is one that fails, so that the fault is at its call.
    fn code(&mut self, guest: &Guest, wanted: &Wanted) -> Result<u64> {
        let name = &wanted.declaration.name;
        if let Some(&address) = self.code.get(name) {
            return Ok(address);
        }
        let caller = wanted.by.clone().filter(|caller| caller != name);
        self.callers.extend(caller.map(|caller| (name.clone(), caller)));
        let (address, origin) = match self.compile(guest, &wanted.declaration) {
            Ok(linked) => linked,
            Err(fault) => {
                let why = fault.kind().to_string();
                let error = Error::Lacks(as_written(name).into(), why.clone() + &self.chain(name));
                let fail = move |_: &kjit_jit::Call| Err(error.clone().into());
                let function = HostFunction::new(name.clone(), Signature::default(), fail);
                (guest.program.function_pointer(function)?, Origin::Nowhere(why))
            }
        };
        self.origins.push((name.clone(), origin));
        self.code.insert(name.clone(), address);
        Ok(address)
    }

    fn compile(&mut self, guest: &Guest, wanted: &SymbolData) -> Result<(u64, Origin)> {
        let name = &wanted.name;
        // Until the driver core has made a device, one may be mere memory.
        let has_no_core = !self.code.contains_key("device_initialize");
        let is_own = self.is_direct(guest, wanted)
            || (has_no_core && bind::role(guest, wanted) == Role::Devices);
        if self.is_kernel && !is_own && BOOT.contains(&&**name) {
            return Ok((idle(guest)?, Origin::Runtime));
        }
        if let Some(call) = name.strip_prefix("__SCT__").filter(|_| !is_own) {
            let mut module = Module::new(guest.target);
            let mut piece = Piece::new(&mut module);
            let entry = piece.declare(SymbolData { linkage: Linkage::Internal, ..wanted.clone() });
            piece.define_trampoline(entry, &format!("__SCK__{call}"), idle(guest)?);
            self.complete(guest, &mut piece, Vec::new(), Some(name.clone()))?;
            return Ok((self.place(guest, &module, entry)?, Origin::Runtime));
        }
        let found = if is_own { None } else { self.files.find(&*self.tree, name, true)? };
        let Some(found) = found else {
            return match self.tree.bind(wanted) {
                Binding::Function(own) => {
                    Ok((guest.program.function_pointer(own)?, Origin::Runtime))
                }
                _ => Err(Fault::host(self.files.excuse(&*self.tree, name)?)),
            };
        };
        let source = &self.files.loaded[found.file];
        let origin = Origin::File(source.path.clone());
        if let SymbolKind::Data(_) = declaration(&source.module, found.symbol, name.clone()).kind {
            return Err(Fault::host("it is defined as an object"));
        }
        let mut module = Module::new(guest.target);
        let entry = Piece::new(&mut module).copy_function(&mut self.files, found);
        self.tree.optimize(&mut module)?;
        self.complete(guest, &mut Piece::new(&mut module), Vec::new(), Some(name.clone()))?;
        Ok((self.place(guest, &module, entry)?, origin))
    }

    /// The calls by which the program first came to a function.
    fn chain(&self, name: &Arc<str>) -> String {
        const LONGEST: usize = 16;
        let callers = std::iter::successors(self.callers.get(name), |name| self.callers.get(*name));
        let mut seen = FxHashSet::default();
        let callers = callers.take_while(|&name| seen.insert(name)).take(LONGEST);
        let names: Vec<_> = callers.map(|name| as_written(name)).collect();
        if names.is_empty() { String::new() } else { format!("; by way of {}", names.join(" < ")) }
    }
}

/// A function that does nothing, and gives zero.
fn idle(guest: &Guest) -> Result<u64> {
    let nothing = |_: &kjit_jit::Call| Ok(0u64.into());
    guest.program.function_pointer(HostFunction::new("", words(0, guest.word()), nothing))
}
