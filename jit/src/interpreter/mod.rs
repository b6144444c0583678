//! Runs ARM code on a strict A32 interpreter, over memory of its own in which every access is
//! checked. Code that runs often is translated, with the same checks.
//!
//! | Addresses | Hold |
//! |---|---|
//! | below 0x1_0000 | nothing |
//! | below 0x10_0000 | no memory, but a jump there calls a helper or a host function |
//! | below 0x8000_0000 | the image, then the stacks and the heap as they grow |
//! | from 0x9000_0000 | the windows of unresolved objects |
//!
//! A program has one processor. Threads take turns at it, and change only at a host function or a
//! backward jump, so code without either is atomic.

mod alu;
mod builtins;
mod cpu;
mod decode;
mod hot;
mod inst;
mod memory;
#[cfg(test)]
mod qemu_tests;

use std::cell::Cell;
use std::io;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock};
use std::time::Instant;

use kjit_midend::target::Target;

use self::builtins::BUILTINS;
use self::cpu::{Cpu, Exit};
use self::hot::Runner;
use self::inst::{LR, Op, PC, SP};
use self::memory::Memory;
use crate::compile::LinkError;
use crate::fault::{Fault, FaultKind, Touch};
use crate::link::{self, Layout, Map, PAGE, Standpoint, no_room};
use crate::machine::{Host, Registers, STACK_BYTES};

/// The outermost function returns here.
const HOST: u32 = 0x1_0000;
const FIRST_BUILTIN: u32 = HOST + 4;
const FIRST_SERVICE: u32 = 0x1_1000;
const IMAGE: u32 = 0x10_0000;
const MISSING: u64 = 0x9000_0000;

/// How many instructions run between two looks at the clock.
const SLICE: u64 = 1 << 16;

pub(crate) struct Interpreter {
    target: Target,
    code: RwLock<Text>,
    memory: Mutex<Memory>,
    /// Only the thread that has the memory takes it.
    runner: Mutex<Runner>,
    /// Held while waiting for the memory, so that a thread in a loop cannot take it back first.
    turn: Mutex<()>,
    /// The lowest address of each stack that no call is using.
    idle_stacks: Mutex<Vec<u32>>,
    executed: AtomicU64,
}

#[derive(Default)]
struct Text {
    /// One for each word from the start of the image to the end of the last function.
    ops: Vec<Op>,
    /// How much of the image's read-only part, and of the unresolved objects' windows, is in use.
    used: u64,
    missing: u64,
}

/// What a call may use. One made from a host function carries on with its caller's.
#[derive(Clone, Copy)]
struct Allowance {
    interpreter: *const Interpreter,
    stack_bottom: u32,
    stack_top: u32,
    fuel: u64,
    deadline: Option<Instant>,
}

thread_local! {
    /// Set while this thread is in a host function.
    static CALLER: Cell<Option<Allowance>> = const { Cell::new(None) };
}

pub(crate) struct Stack<'a> {
    allowance: Allowance,
    /// Where the stack goes back to, unless it is a caller's.
    pool: Option<&'a Mutex<Vec<u32>>>,
}

impl Stack<'_> {
    pub fn top(&self) -> u64 {
        self.allowance.stack_top.into()
    }
}

impl Drop for Stack<'_> {
    fn drop(&mut self) {
        if let Some(pool) = self.pool {
            lock(pool).push(self.allowance.stack_bottom);
        }
    }
}

impl Interpreter {
    pub fn load(
        target: Target,
        layout: Layout,
        room: u64,
    ) -> Result<(Interpreter, Map), LinkError> {
        let base = u64::from(IMAGE).next_multiple_of(layout.align());
        let read_only = (layout.constants_end() + room) as usize;
        let memory = Mutex::new(Memory::new(base as u32, read_only, read_only)?);
        let (code, runner, turn, idle_stacks, executed) = Default::default();
        let interpreter = Interpreter { target, code, memory, runner, turn, idle_stacks, executed };
        interpreter.add(layout).map(|map| (interpreter, map))
    }

    /// Places a module's code and constants after those before it, and its variables at the end of
    /// the memory.
    pub fn add(&self, layout: Layout) -> Result<Map, LinkError> {
        let memory = &mut *self.memory();
        let code = &mut *self.code.write().unwrap_or_else(PoisonError::into_inner);
        let (origin, align) = (u64::from(memory.base()), layout.align());
        let base = (origin + code.used).next_multiple_of(align);
        let variables = memory.grow(align - PAGE + layout.variables_size()).ok_or_else(no_room)?;
        let variables = u64::from(variables).next_multiple_of(align);
        let (fixed, changing) = memory.parts_mut();
        let changing = &mut changing[(variables - origin) as usize - fixed.len()..];
        let used = base - origin + layout.constants_end();
        let own = fixed.get_mut((base - origin) as usize..used as usize).ok_or_else(no_room)?;
        let missing = MISSING + code.missing;
        (code.used, code.missing) = (used, code.missing + layout.missing_size());
        let map = layout.write(own, changing, [base, variables, missing])?;
        for range in map.instructions() {
            let range = (range.start - origin) as usize..(range.end - origin) as usize;
            code.ops.resize(range.start / 4, Op::REFUSED);
            code.ops.extend(fixed[range].as_chunks().0.iter().map(|&word| {
                decode::decode(u32::from_le_bytes(word), self.target).unwrap_or(Op::REFUSED)
            }));
        }
        Ok(map)
    }

    pub fn service_address(index: u32) -> Option<u64> {
        Some(u64::from(FIRST_SERVICE) + 4 * u64::from(index))
            .filter(|&address| address < IMAGE.into())
    }

    pub fn helper_address(name: &str) -> Option<u64> {
        BUILTINS
            .iter()
            .position(|(known, _)| *known == name)
            .map(|index| u64::from(FIRST_BUILTIN) + 4 * index as u64)
    }

    pub fn instructions(&self) -> u64 {
        self.executed.load(Relaxed)
    }

    pub fn grow(&self, bytes: u64) -> Option<u64> {
        self.memory().grow(bytes).map(u64::from)
    }

    /// Lends the host's address for one of the program's, which from now on stays the same.
    pub fn with_fixed(
        &self,
        address: u32,
        act: impl FnOnce(*mut u8) -> io::Result<()>,
    ) -> io::Result<()> {
        let memory = &mut *self.memory();
        act(memory.fix(address)?)
    }

    /// On failure, gives the first address that could not be read.
    pub fn read(&self, address: u64, into: &mut [u8]) -> Result<(), u64> {
        let start = u32::try_from(address).map_err(|_| address)?;
        into.copy_from_slice(self.memory().readable(start, into.len())?);
        Ok(())
    }

    pub fn write(&self, address: u64, bytes: &[u8]) -> Result<(), u64> {
        let start = u32::try_from(address).map_err(|_| address)?;
        self.memory().writable(start, bytes.len())?.copy_from_slice(bytes);
        Ok(())
    }

    pub fn borrow_stack(&self, program: &impl Host) -> Result<Stack<'_>, Fault> {
        if let Some(allowance) =
            CALLER.get().filter(|caller| std::ptr::eq(caller.interpreter, self))
        {
            return Ok(Stack { allowance, pool: None });
        }
        // The stack pointer is checked after each instruction, so a push may reach a little way
        // below the bottom.
        let create = || Some(self.memory().grow(PAGE + STACK_BYTES)? + PAGE as u32);
        let idle = lock(&self.idle_stacks).pop();
        let stack_bottom = idle.or_else(create).ok_or(FaultKind::OutOfMemory)?;
        let limits = program.limits();
        let allowance = Allowance {
            interpreter: self,
            stack_bottom,
            // A function may read arguments that it was never passed.
            stack_top: stack_bottom + STACK_BYTES as u32 - 1024,
            fuel: limits.fuel.unwrap_or(u64::MAX),
            deadline: limits.timeout.and_then(|timeout| Instant::now().checked_add(timeout)),
        };
        Ok(Stack { allowance, pool: Some(&self.idle_stacks) })
    }

    pub fn run(
        &self,
        program: &impl Host,
        stack: &Stack,
        function: u64,
        sp: u64,
        registers: &mut Registers,
    ) -> Result<(), Fault> {
        let mut cpu = Cpu::new(self.target, stack.allowance.stack_bottom);
        cpu.load_arguments(registers);
        cpu.r[SP] = sp as u32;
        cpu.r[LR] = HOST;
        cpu.r[PC] = u32::try_from(function)
            .map_err(|_| FaultKind::BadAddress { address: function, touch: Touch::Execute })?;
        let mut allowance = stack.allowance;
        let outcome = self.run_to_return(program, &mut cpu, &mut allowance);
        if stack.pool.is_none() {
            CALLER.set(Some(allowance));
        }
        cpu.store_arguments(registers);
        outcome.map_err(|fault| self.place(program.map(), &cpu, function, fault))
    }

    /// Gives a fault its backtrace. `entry` is the function that the host called.
    #[cold]
    fn place(&self, map: &Map, cpu: &Cpu, entry: u64, fault: Fault) -> Fault {
        let read = &|address, into: &mut [u8]| self.read(address, into).is_ok();
        let stack = link::Stack { map, word: 4, read };
        let [pc, sp, link] = [PC, SP, LR].map(|register| u64::from(cpu.r[register]));
        // A return takes the last word that is popped, or on a variadic function one 16 bytes below.
        let was_popped = [4, 20].iter().any(|&by| stack.word_at(sp.wrapping_sub(by)) == Some(pc));
        let was_called = pc == entry || (pc != link && self.follows_indirect_call(link));
        match fault.kind() {
            _ if !fault.sites().is_empty() => fault,
            FaultKind::BadAddress { touch: Touch::Execute, .. } if was_popped && !was_called => {
                stack.smashed(pc, sp, entry)
            }
            _ if map.function_at(pc).is_none() => {
                fault.or_at(|| match map.is_return_address(link) {
                    true => stack.backtrace(Standpoint::at_call(link, sp)),
                    false => Vec::new(),
                })
            }
            FaultKind::StackOverflow => fault.or_at(|| stack.backtrace_in_prologue(pc, sp)),
            _ => fault.or_at(|| stack.backtrace(Standpoint { pc, sp, link: Some(link) })),
        }
    }

    /// Whether a `bx` or a `blx` of a register comes just before an address.
    fn follows_indirect_call(&self, address: u64) -> bool {
        let word = self.memory().load((address as u32).wrapping_sub(4)).map(u32::from_le_bytes);
        word.is_some_and(|word| word & 0x0fff_ffd0 == 0x012f_ff10)
    }

    fn run_to_return(
        &self,
        program: &impl Host,
        cpu: &mut Cpu,
        allowance: &mut Allowance,
    ) -> Result<(), Fault> {
        loop {
            let exit = self.run_slice(cpu, allowance);
            let pc = cpu.r[PC];
            match exit {
                Exit::Left if pc == HOST => return Ok(()),
                Exit::Left if (FIRST_SERVICE..IMAGE).contains(&pc) && pc.is_multiple_of(4) => {
                    call_host(program, cpu, allowance, (pc - FIRST_SERVICE) / 4)?;
                }
                Exit::Paused if allowance.fuel > 0 => {}
                _ => return Err(self.explain(program, exit, pc).into()),
            }
            if allowance.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                return Err(FaultKind::Timeout.into());
            }
        }
    }

    /// Runs instructions and built-in helpers for a short while.
    fn run_slice(&self, cpu: &mut Cpu, allowance: &mut Allowance) -> Exit {
        let mut memory = self.wait_for_memory();
        let mut exit = self.run_for(SLICE, cpu, &mut memory, allowance);
        while exit == Exit::Paused && allowance.fuel > 0 {
            let from = cpu.r[PC];
            exit = self.run_for(1, cpu, &mut memory, allowance);
            if cpu.r[PC] <= from {
                break;
            }
        }
        exit
    }

    fn run_for(
        &self,
        count: u64,
        cpu: &mut Cpu,
        memory: &mut Memory,
        allowance: &mut Allowance,
    ) -> Exit {
        let granted = allowance.fuel.min(count);
        let mut left = granted;
        let code = self.code.read().unwrap_or_else(PoisonError::into_inner);
        let mut runner = lock(&self.runner);
        let exit = loop {
            let exit = runner.run(cpu, &code.ops, memory, &mut left);
            let index = cpu.r[PC].wrapping_sub(FIRST_BUILTIN).rotate_right(2);
            let (Exit::Left, Some((_, builtin))) = (exit, BUILTINS.get(index as usize)) else {
                break exit;
            };
            if let Err(exit) = builtin(cpu, memory) {
                break exit;
            }
        };
        allowance.fuel -= granted - left;
        // Only the thread that has the memory adds to the count.
        self.executed.store(self.executed.load(Relaxed) + granted - left, Relaxed);
        exit
    }

    fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.try_lock().unwrap_or_else(|_| self.wait_for_memory())
    }

    fn wait_for_memory(&self) -> MutexGuard<'_, Memory> {
        let _turn = lock(&self.turn);
        lock(&self.memory)
    }

    fn explain(&self, program: &impl Host, exit: Exit, pc: u32) -> FaultKind {
        let map = program.map();
        match exit {
            Exit::Left => map.bad_address(pc.into(), Touch::Execute),
            Exit::Paused => FaultKind::OutOfFuel,
            Exit::BadAddress(address, touch) => map.bad_address(address.into(), touch),
            Exit::Unaligned(address, size) => {
                FaultKind::Unaligned { address: address.into(), size: size.into() }
            }
            Exit::StackOverflow => FaultKind::StackOverflow,
            Exit::DivisionByZero => FaultKind::DivisionByZero,
            Exit::Refused => map.trap_at(pc.into()).unwrap_or_else(|| {
                let word = self.memory().load(pc).map_or(0, u32::from_le_bytes);
                match decode::decode(word, self.target) {
                    Err(refusal) => {
                        FaultKind::IllegalInstruction(format!("{word:#010x} {refusal}"))
                    }
                    Ok(_) => FaultKind::BadAddress { address: pc.into(), touch: Touch::Execute },
                }
            }),
        }
    }
}

fn call_host(
    program: &impl Host,
    cpu: &mut Cpu,
    allowance: &mut Allowance,
    index: u32,
) -> Result<(), Fault> {
    let mut registers = Registers::default();
    cpu.store_arguments(&mut registers);
    let outer = CALLER.replace(Some(Allowance { stack_top: cpu.r[SP], ..*allowance }));
    let outcome = program.serve(index, &mut registers, cpu.r[SP].into(), cpu.r[LR].into());
    allowance.fuel = CALLER.replace(outer).map_or(allowance.fuel, |after| after.fuel);
    outcome?;
    cpu.load_arguments(&registers);
    cpu.return_from_helper();
    Ok(())
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
