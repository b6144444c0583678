//! The reference interpreter: slow, plain, and the judge of passes and back ends. It takes verified
//! IR.

mod memory;
mod variadic;

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
pub use memory::Memory;
use smallvec::SmallVec;

use super::{
    AbiType, AtomicOp, BinaryOp, Block, Function, Linkage, Module, Op, Signature, Slot, Symbol,
    SymbolKind, Terminator, Trap, Type, Value, eval,
};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("division by zero")]
    DivisionByZero,
    #[error("access to the bad address {0:#x}")]
    BadAddress(u64),
    #[error("`{0}` is not defined")]
    Unresolved(String),
    #[error("reached a trap: {0:?}")]
    Trap(Trap),
    #[error("cannot run the asm {0:?}")]
    Asm(String),
    #[error("out of fuel")]
    OutOfFuel,
    #[error("out of memory")]
    OutOfMemory,
    #[error("stack overflow")]
    StackOverflow,
}

/// Calls one function of a fresh copy of the module. Arguments and the result are zero-extended
/// bits.
pub fn interpret(module: &Module, name: &str, arguments: &[u128]) -> Result<u128, Fault> {
    Interpreter::new(module)?.call(name, arguments)
}

/// Answers calls to functions that the module does not define, given their name and arguments.
pub type Externals<'a> = Box<dyn FnMut(&str, &[u128], &mut Memory) -> Result<u128, Fault> + 'a>;

pub struct Interpreter<'a> {
    module: &'a Module,
    addresses: PrimaryMap<Symbol, u64>,
    pub memory: Memory,
    /// Each instruction and terminator takes one unit.
    pub fuel: u64,
    pub externals: Externals<'a>,
}

const SYMBOL_SPACING: u64 = 0x1000;

struct Activation<'a> {
    function: &'a Function,
    block: Block,
    next: usize,
    values: SecondaryMap<Value, u128>,
    slots: PrimaryMap<Slot, u64>,
    va_list: Vec<u8>,
    stack_top: u64,
}

type Operands = SmallVec<[u128; 4]>;

impl<'a> Interpreter<'a> {
    pub fn new(module: &'a Module) -> Result<Interpreter<'a>, Fault> {
        let mut memory = Memory::new(module.target);
        let mut addresses = PrimaryMap::new();
        for (symbol, data) in &module.symbols {
            addresses.push(match data.data() {
                Some(contents) => memory.allocate(contents.size, contents.align)?,
                None if data.linkage == Linkage::Weak && !module.is_defined(symbol) => 0,
                None => SYMBOL_SPACING * (1 + symbol.index() as u64),
            });
        }
        for symbol in module.symbols.keys() {
            addresses[symbol] = addresses[module.aliased(symbol)];
        }
        for (symbol, contents) in
            module.symbols.iter().filter_map(|(symbol, data)| Some((symbol, data.data()?)))
        {
            memory.write(addresses[symbol], &contents.bytes)?;
            for relocation in &contents.relocations {
                let address = addresses[relocation.symbol].wrapping_add_signed(relocation.addend);
                memory.store(
                    addresses[symbol] + relocation.offset,
                    module.target.word().bytes(),
                    address.into(),
                )?;
            }
        }
        let externals =
            Box::new(|name: &str, _: &[u128], _: &mut Memory| Err(Fault::Unresolved(name.into())));
        Ok(Interpreter { module, addresses, memory, fuel: 200_000_000, externals })
    }

    pub fn address(&self, symbol: Symbol) -> u64 {
        self.addresses[symbol]
    }

    /// The result of a `void` function is zero.
    pub fn call(&mut self, name: &str, arguments: &[u128]) -> Result<u128, Fault> {
        let function =
            self.module.find(name).and_then(|symbol| self.module.body(self.module.aliased(symbol)));
        let function = function.ok_or_else(|| Fault::Unresolved(name.into()))?;
        let stack_top = self.memory.stack_top();
        let result = self
            .enter(function, &function.signature, arguments)
            .and_then(|outermost| self.run(outermost));
        self.memory.release_to(stack_top);
        result
    }

    fn enter(
        &mut self,
        function: &'a Function,
        call: &Signature,
        arguments: &[u128],
    ) -> Result<Activation<'a>, Fault> {
        let stack_top = self.memory.stack_top();
        // A return address, so that endless recursion overflows the stack.
        self.memory.push(64, 16)?;
        let slots =
            function.slots.values().map(|slot| self.memory.push(slot.size.into(), slot.align));
        let slots = slots.collect::<Result<_, _>>()?;
        let hidden = usize::from(call.returns_aggregate()).min(arguments.len());
        let mut arguments = Operands::from_slice(arguments);
        for (param, argument) in call.params.iter().zip(&mut arguments[hidden..]) {
            if let AbiType::Aggregate(aggregate) = param {
                let copy = self.memory.push(aggregate.size.into(), aggregate.align)?;
                self.memory.copy(copy, *argument as u64, aggregate.size.into())?;
                *argument = copy.into();
            }
        }
        let mut va_list = Vec::new();
        if function.signature.is_variadic() {
            va_list = variadic::spill(
                &mut self.memory,
                self.module.target,
                &function.signature,
                call,
                &arguments[hidden..],
            )?;
        }
        let mut values = SecondaryMap::with_capacity(function.values.len());
        for (&param, argument) in function[function.entry()].params.iter().zip(arguments) {
            values[param] = argument & function.ty(param).mask();
        }
        Ok(Activation {
            function,
            block: function.entry(),
            next: 0,
            values,
            slots,
            va_list,
            stack_top,
        })
    }

    fn run(&mut self, mut current: Activation<'a>) -> Result<u128, Fault> {
        let mut callers = Vec::new();
        loop {
            self.fuel = self.fuel.checked_sub(1).ok_or(Fault::OutOfFuel)?;
            let function = current.function;
            let block = &function[current.block];
            if let Some(&inst) = block.insts.get(current.next) {
                let args = self.operands(&current, &function[inst].args);
                let Op::Call(signature) = &function[inst].op else {
                    let result = self.execute(&current, inst, &args)?;
                    current.finish(result);
                    continue;
                };
                let callee = self.function_at(args[0] as u64)?;
                if let Some(body) = self.module.body(callee) {
                    let entered = self.enter(body, signature, &args[1..])?;
                    callers.push(std::mem::replace(&mut current, entered));
                } else {
                    current.finish((self.externals)(
                        &self.module.symbols[callee].name,
                        &args[1..],
                        &mut self.memory,
                    )?);
                }
                continue;
            }

            let operand = block.terminator.operand().map_or(0, |value| self.read(&current, value));
            if let Some(edge) = block.terminator.edge_for(operand) {
                for (&param, bits) in
                    function[edge.target].params.iter().zip(self.operands(&current, &edge.args))
                {
                    current.values[param] = bits;
                }
                (current.block, current.next) = (edge.target, 0);
            } else if let Terminator::Trap(trap) = block.terminator {
                return Err(Fault::Trap(trap));
            } else {
                self.memory.release_to(current.stack_top);
                let Some(caller) = callers.pop() else { return Ok(operand) };
                current = caller;
                current.finish(operand);
            }
        }
    }

    fn function_at(&self, address: u64) -> Result<Symbol, Fault> {
        let mut symbols =
            self.module.symbols.iter().skip((address / SYMBOL_SPACING).wrapping_sub(1) as usize);
        match symbols.next() {
            Some((symbol, data))
                if self.addresses[symbol] == address
                    && matches!(data.kind, SymbolKind::Function { .. }) =>
            {
                Ok(symbol)
            }
            _ => Err(Fault::BadAddress(address)),
        }
    }

    fn operands(&self, current: &Activation, values: &[Value]) -> Operands {
        values.iter().map(|&value| self.read(current, value)).collect()
    }

    fn read(&self, current: &Activation, value: Value) -> u128 {
        match current.function[value].op {
            Op::SymbolAddr(symbol) => self.addresses[symbol].into(),
            Op::SlotAddr(slot) => current.slots[slot].into(),
            _ => current.function.constant(value).unwrap_or(current.values[value]),
        }
    }

    fn execute(&mut self, current: &Activation, inst: Value, args: &[u128]) -> Result<u128, Fault> {
        let function = current.function;
        let data = &function[inst];
        let word = |index: usize| args[index] as u64;
        match &data.op {
            Op::Load(_) => return self.memory.load(word(0), data.ty.bytes()),
            Op::Store(_) => {
                self.memory.store(word(0), function.ty(data.args[1]).bytes(), args[1])?
            }
            Op::MemCopy(_) | Op::MemMove => self.memory.copy(word(0), word(1), word(2))?,
            Op::MemSet(_) => self.memory.bytes(word(0), word(2))?.fill(args[1] as u8),
            Op::Atomic(AtomicOp::Fence) | Op::IsConstant | Op::Assume | Op::Prefetch => {}
            &Op::Atomic(op) => {
                let old = self.memory.load(word(0), data.ty.bytes())?;
                self.memory.store(
                    word(0),
                    data.ty.bytes(),
                    updated(op, data.ty, old, &args[1..]),
                )?;
                return Ok(old);
            }
            Op::Asm(asm) if asm.is_empty() => {}
            Op::Asm(asm) => return Err(Fault::Asm(asm.template.clone())),
            Op::AsmOutput(_) => {
                return Ok(function.tied_input(inst).map_or(0, |input| self.read(current, input)));
            }
            Op::VaStart => self.memory.write(word(0), &current.va_list)?,
            Op::Alloca => return self.memory.push(word(0), 16).map(u128::from),
            Op::StackSave => return Ok(self.memory.stack_top().into()),
            Op::StackRestore => self.memory.release_to(word(0)),
            op => {
                return eval::pure(op, data.ty, function.ty(data.args[0]), args)
                    .ok_or(Fault::DivisionByZero);
            }
        }
        Ok(0)
    }
}

impl Activation<'_> {
    /// Gives the current instruction its result, and moves on.
    fn finish(&mut self, result: u128) {
        let inst = self.function[self.block].insts[self.next];
        self.values[inst] = result & self.function.ty(inst).mask();
        self.next += 1;
    }
}

/// What an atomic operation leaves in memory.
fn updated(op: AtomicOp, ty: Type, old: u128, operands: &[u128]) -> u128 {
    let combined = |op| eval::binary(op, ty, old, operands[0]).unwrap_or_default();
    match op {
        AtomicOp::Exchange => operands[0],
        AtomicOp::CompareExchange if old == operands[0] => operands[1],
        AtomicOp::Fence | AtomicOp::Load | AtomicOp::CompareExchange => old,
        AtomicOp::Add => combined(BinaryOp::Add),
        AtomicOp::Sub => combined(BinaryOp::Sub),
        AtomicOp::And => combined(BinaryOp::And),
        AtomicOp::Or => combined(BinaryOp::Or),
        AtomicOp::Xor => combined(BinaryOp::Xor),
        AtomicOp::Nand => !combined(BinaryOp::And),
    }
}
