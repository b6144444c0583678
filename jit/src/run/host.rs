//! Calls from the guest out to the host. An error or a panic comes back as a value, and never
//! unwinds through C.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, PoisonError, RwLock};

use kjit_midend::ir::{AbiType, Signature};
use kjit_midend::target::{CallLayout, Piece, Returned, Target};
use smallvec::SmallVec;

use super::marshal::{aggregate_bytes, gather, scatter};
use super::{Program, VaList, Value, host_stack};
use crate::fault::{Fault, FaultKind, Site};
use crate::link::{Map, Stack, Standpoint};
use crate::machine::{Host, Limits, Registers, Server};
use crate::native;

type Body = dyn Fn(&Call) -> Result<Value, Fault> + Send + Sync;

thread_local! {
    /// How many host functions this thread is inside.
    static DEPTH: Cell<u32> = const { Cell::new(0) };
    /// The program and the guest's stack pointer at the innermost of those, and at the one before.
    static CALLERS: Cell<[(usize, u64); 2]> = const { Cell::new([(0, 0); 2]) };
    /// Where the innermost returns to.
    static RETURN_ADDRESS: Cell<u64> = const { Cell::new(0) };
}

/// A closure that the guest calls as a C function.
#[derive(Clone)]
pub struct HostFunction {
    name: Arc<str>,
    signature: Arc<Signature>,
    body: Arc<Body>,
}

impl HostFunction {
    /// An error from `body` ends the whole guest call, which then returns it. The name is for
    /// messages.
    pub fn new(
        name: impl Into<Arc<str>>,
        signature: impl Into<Arc<Signature>>,
        body: impl Fn(&Call) -> Result<Value, Fault> + Send + Sync + 'static,
    ) -> HostFunction {
        HostFunction { name: name.into(), signature: signature.into(), body: Arc::new(body) }
    }
}

/// One call of a host function.
pub struct Call<'a> {
    program: &'a Program,
    service: &'a Service,
    args: &'a [Value],
    registers: &'a Registers,
    sp: u64,
    return_address: u64,
}

impl<'a> Call<'a> {
    /// For guest memory, and for calling back in.
    pub fn program(&self) -> &'a Program {
        self.program
    }

    pub fn name(&self) -> &'a Arc<str> {
        &self.service.function.name
    }

    pub fn signature(&self) -> &'a Signature {
        &self.service.function.signature
    }

    /// One for each parameter of the signature.
    pub fn args(&self) -> &'a [Value] {
        self.args
    }

    /// The zero-extended bits of an argument, or zero if the signature has no such parameter.
    pub fn word(&self, index: usize) -> u64 {
        self.args.get(index).map_or(0, Value::word)
    }

    /// The arguments that follow those of the signature.
    pub fn variadic(&self) -> VaList<'a> {
        VaList::after(self.program, &self.service.layout, self.registers, self.sp)
    }

    /// Where the call is written, then each call through which that was inlined.
    pub fn sites(&self) -> Vec<Site> {
        self.program.0.map.call_sites(self.return_address)
    }

    /// Whether another host function stands between this call and a frame of the guest's.
    pub(super) fn is_cut_off_from(&self, frame: u64) -> bool {
        let [(program, _), (outer, sp)] = CALLERS.get();
        program == outer && frame >= sp
    }

    pub fn return_address(&self) -> u64 {
        self.return_address
    }
}

struct Service {
    function: HostFunction,
    layout: CallLayout,
}

/// A program's host functions, by the index that its stubs carry.
#[derive(Default)]
pub(super) struct Services {
    table: RwLock<Vec<Arc<Service>>>,
    pub server: Server,
}

impl Services {
    pub(super) fn serve_for(&self, program: &Program) {
        let weak = Arc::downgrade(&program.0);
        self.server.get_or_init(|| {
            Box::new(move |index, registers, sp, return_address| {
                let program = Program(weak.upgrade().ok_or(FaultKind::WildAddress)?);
                program.serve(index, registers, sp, return_address)?;
                // The timer never interrupts a host function, where a loop may spend nearly all of
                // its time.
                let sites = || program.sites_of(&program.callers_from(return_address, sp));
                if native::is_overdue() {
                    Err(Fault::from(FaultKind::Timeout).or_at(sites))
                } else {
                    Ok(())
                }
            })
        });
    }

    pub fn add(&self, target: Target, function: HostFunction) -> u32 {
        let layout = target.classify(&function.signature);
        let mut table = self.table.write().unwrap_or_else(PoisonError::into_inner);
        table.push(Arc::new(Service { function, layout }));
        table.len() as u32 - 1
    }
}

impl Program {
    /// An address in each call that has led to the running host function, innermost first. Empty
    /// if the host is acting by itself.
    pub fn callers(&self) -> Vec<u64> {
        let (program, sp) = CALLERS.get()[0];
        let is_called = program == Arc::as_ptr(&self.0) as usize;
        if is_called { self.callers_from(RETURN_ADDRESS.get(), sp) } else { Vec::new() }
    }

    fn callers_from(&self, return_address: u64, sp: u64) -> Vec<u64> {
        let read = &|address, into: &mut [u8]| self.read_unguarded(address, into).is_ok();
        let stack = Stack { map: &self.0.map, word: self.target().word().bytes().into(), read };
        stack.callers(Standpoint::at_call(return_address, sp))
    }

    /// How many host functions this thread is inside.
    pub fn host_depth(&self) -> u32 {
        DEPTH.get()
    }
}

impl Host for Program {
    fn map(&self) -> &Map {
        &self.0.map
    }

    #[inline]
    fn limits(&self) -> Limits {
        Program::limits(self)
    }

    fn serve(
        &self,
        index: u32,
        registers: &mut Registers,
        sp: u64,
        return_address: u64,
    ) -> Result<(), Fault> {
        let table = &self.0.services.table;
        let service =
            table.read().unwrap_or_else(PoisonError::into_inner).get(index as usize).cloned();
        let depth = DEPTH.replace(DEPTH.get() + 1);
        let callers = CALLERS.replace([(Arc::as_ptr(&self.0) as usize, sp), CALLERS.get()[0]]);
        let outer_return = RETURN_ADDRESS.replace(return_address);
        // Finding the end of the host's stack is slow the first time, so shallow calls do without.
        let room = if depth < 2 { Ok(()) } else { host_stack::check() };
        let outcome = room.and_then(|()| {
            service.ok_or(FaultKind::WildAddress)?.call(self, registers, sp, return_address)
        });
        DEPTH.set(depth);
        CALLERS.set(callers);
        RETURN_ADDRESS.set(outer_return);
        outcome
            .map_err(|fault| fault.or_at(|| self.sites_of(&self.callers_from(return_address, sp))))
    }
}

impl Service {
    fn call(
        &self,
        program: &Program,
        registers: &mut Registers,
        sp: u64,
        return_address: u64,
    ) -> Result<(), Fault> {
        let HostFunction { name, signature, body } = &self.function;
        let mut args = SmallVec::<[Value; 6]>::new();
        for (ty, pieces) in signature.params.iter().zip(&self.layout.params) {
            args.push(gather(program, ty, pieces, registers, sp)?);
        }
        let call = Call { program, service: self, args: &args, registers, sp, return_address };
        let result = catch_unwind(AssertUnwindSafe(|| body(&call))).unwrap_or_else(|payload| {
            let text = payload
                .downcast_ref::<&str>()
                .copied()
                .or(payload.downcast_ref::<String>().map(String::as_str));
            Err(FaultKind::Panic {
                function: name.clone(),
                message: text.unwrap_or("no message").into(),
            }
            .into())
        })?;

        let mut results = Registers::for_call(program.target(), &self.layout);
        match (&signature.result, &self.layout.returned) {
            (None, _) => {}
            (Some(ty), Returned::Registers(pieces)) => {
                scatter(program, &result, ty, pieces, &mut results, sp)?
            }
            (Some(ty), &Returned::Memory(place)) => {
                let word = AbiType::scalar(program.target().word());
                let piece = Piece { offset: 0, size: word.size(), place };
                results.ints[0] = gather(program, &word, &[piece], registers, sp)?.word();
                program.write(results.ints[0], aggregate_bytes(&result, ty)?)?;
            }
        }
        *registers = results;
        Ok(())
    }
}
