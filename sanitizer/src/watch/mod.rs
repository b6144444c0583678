//! The host's side of the checks: the functions that instrumented code calls, and the guard through
//! which the runtime and the library reach the program's memory.

mod leaks;
mod locks;
mod memory;
mod objects;
mod shadow;

use std::ops::Range;
use std::sync::{Arc, Mutex};

use kjit_jit::{
    Binding, Call, Fault, FaultKind, Guard, HostFunction, Intent, Program, Site, Value, Violation,
};
use kjit_midend::checks::{self, Checks, Sanitizer};
use kjit_midend::ir::{Data, Module, Symbol, SymbolData, SymbolKind, Type};
use locks::Locks;
use memory::Memory;
use rustc_hash::FxHashMap;

use crate::blame::{self, here};
use crate::lock;
use crate::protocol::{self, Notes, Request};

pub struct Watch {
    checks: Checks,
    notes: Arc<Mutex<Notes>>,
    /// Taken before `locks` and `notes`.
    memory: Mutex<Memory>,
    locks: Mutex<Locks>,
}

impl Watch {
    pub fn new(checks: Checks, notes: Arc<Mutex<Notes>>) -> Watch {
        Watch { checks, notes, memory: Memory::new(checks).into(), locks: Mutex::default() }
    }

    pub fn supplies(name: &str) -> bool {
        name == protocol::TABLE || service(name).is_some()
    }

    pub fn bind(self: &Arc<Watch>, word: Type, symbol: &SymbolData) -> Option<Binding> {
        if &*symbol.name == protocol::TABLE {
            let size = protocol::table_entries(word) * u64::from(word.bytes());
            return Some(Binding::Object(Data { size, align: 16, ..Data::default() }));
        }
        let serve = service(&symbol.name)?;
        let (SymbolKind::Function { signature, .. }, watch) = (&symbol.kind, self.clone()) else {
            return None;
        };
        let body = move |call: &Call| serve(&watch, call).map(Value::from);
        Some(Binding::Function(HostFunction::new(symbol.name.clone(), signature.clone(), body)))
    }

    /// The address of each function's counters, by its number.
    pub fn counters(&self) -> FxHashMap<usize, u64> {
        lock(&self.memory).counters.clone()
    }

    fn request(&self, call: &Call) -> Result<u64, Fault> {
        let request = *Request::ALL.get(call.word(0) as usize).ok_or(FaultKind::WildAddress)?;
        let operands = [1, 2, 3].map(|index| call.word(index));
        lock(&self.memory).serve(call.program(), request, operands).map(|()| 0)
    }

    fn new_frame(&self, call: &Call) -> Result<u64, Fault> {
        let layout = lock(&self.notes).frames.get(call.word(0) as usize).cloned();
        let layout = layout.ok_or(FaultKind::WildAddress)?;
        let frame = lock(&self.memory).new_frame(call.program(), call.word(0), layout);
        let program = call.program();
        frame.map_err(|fault| fault.or_at(|| blame::sites(program, &program.callers())))
    }

    fn used_unset(&self, call: &Call) -> Result<u64, Fault> {
        let (memory, notes) = (lock(&self.memory), lock(&self.notes));
        let note = notes.uses.get(call.word(0) as usize).ok_or(FaultKind::WildAddress)?;
        let mut violation = Violation::new(
            Sanitizer::Uninitialized,
            format!("{} depends on uninitialised memory", note.what),
        );
        if let position @ Some(_) = note.needed.clone() {
            violation =
                violation.note("it is used here", vec![Site { function: "".into(), position }]);
        }
        if let position @ Some(_) = note.declared.clone() {
            let site = Site { function: "".into(), position };
            violation = violation.note("it comes from this variable", vec![site]);
        } else if let Some(found) = memory.objects.find(call.word(1)) {
            let place = format!("the last that was read is at {}", found.place(call.word(1)));
            let origin = found.annotate(call.program(), String::new()).notes;
            violation = violation.note(place, Vec::new());
            violation.notes.extend(origin);
        }
        Err(here(call.program(), violation))
    }

    fn lock_event(&self, call: &Call) -> Result<u64, Fault> {
        let memory = lock(&self.memory);
        let (event, address) = (call.word(0) as u32, call.word(1));
        lock(&self.locks).event((call.program(), &memory.objects), event, address).map(|()| 0)
    }
}

type Service = fn(&Watch, &Call) -> Result<u64, Fault>;

fn service(name: &str) -> Option<Service> {
    Some(match name {
        protocol::REQUEST => Watch::request,
        protocol::NEW_FRAME => Watch::new_frame,
        protocol::USED_UNSET => Watch::used_unset,
        protocol::LOCK_EVENT => Watch::lock_event,
        checks::FAILED => |_, call| Err(here(call.program(), failed(call)?)),
        _ => return None,
    })
}

/// What one of the frontend's checks has to say.
fn failed(call: &Call) -> Result<Violation, Fault> {
    let template = call.program().read_c_string(call.word(0), usize::MAX)?;
    let template = String::from_utf8_lossy(&template);
    let (kind, message) = template.split_once(' ').unwrap_or_default();
    let (kind, mut message) =
        (Sanitizer::named(kind).ok_or(FaultKind::WildAddress)?, message.to_owned());
    for number in [call.word(1), call.word(2)] {
        let Some(at) = message.find('%') else { break };
        let is_signed = message[at..].starts_with("%d");
        let text = if is_signed { (number as i64).to_string() } else { number.to_string() };
        message.replace_range(at..at + 2, &text);
    }
    Ok(Violation::new(kind, message))
}

impl Guard for Watch {
    fn margin(&self, object: &SymbolData) -> u32 {
        if self.checks.has(Sanitizer::Memory) { memory::margin(object) } else { 0 }
    }

    fn add_module(
        &self,
        program: &Program,
        module: &Module,
        address: &dyn Fn(Symbol) -> Option<u64>,
    ) -> Result<(), Fault> {
        lock(&self.memory).add_globals(program, module, address)
    }

    fn allocate(&self, program: &Program, size: u64, align: u64) -> Result<u64, Fault> {
        lock(&self.memory).allocate(program, size, align)
    }

    fn free(&self, program: &Program, address: u64) -> Result<(), Fault> {
        lock(&self.memory).free(program, address)
    }

    fn allocation_size(&self, address: u64) -> Option<u64> {
        lock(&self.memory).allocation_size(address)
    }

    fn describe(&self, block: u64, descriptor: Range<u64>) {
        lock(&self.memory).describe(block, descriptor);
    }

    fn alias(&self, program: &Program, page: u64, of: Option<u64>) -> Result<(), Fault> {
        lock(&self.memory).shadow.alias(program, page, of)
    }

    fn admit(&self, program: &Program, intent: Intent, at: u64, size: u64) -> Result<(), Fault> {
        lock(&self.memory).admit(program, intent, at, size)
    }

    fn may_sleep(&self, program: &Program, what: &str) -> Result<(), Fault> {
        let memory = lock(&self.memory);
        lock(&self.locks).may_sleep((program, &memory.objects), what)
    }

    fn set_in_interrupt(&self, program: &Program, is_in: bool) {
        let is_checked = is_in && self.checks.has(Sanitizer::Locking);
        lock(&self.locks).set_handler(is_checked.then(|| program.host_depth() + 1));
    }

    fn abandon_callee(&self, program: &Program) {
        lock(&self.locks).abandon_callee(program);
    }

    fn end_task(&self, program: &Program) -> Result<(), Fault> {
        objects::TASK.take();
        self.settle_locks(program).into_iter().next().map_or(Ok(()), Err)
    }

    fn checks(&self) -> Checks {
        self.checks
    }

    fn begin_test(&self) {
        lock(&self.memory).pauses.clear();
        lock(&self.locks).set_aside();
    }

    fn settle_locks(&self, program: &Program) -> Vec<Fault> {
        let memory = lock(&self.memory);
        lock(&self.locks).settle(program, &memory.objects)
    }

    fn find_leaks(&self, program: &Program, suspects: &[u64], kept: &[u64]) -> Vec<Fault> {
        match self.checks.has(Sanitizer::Leaks) {
            true => leaks::find(&mut lock(&self.memory), program, suspects, kept),
            false => Vec::new(),
        }
    }
}
