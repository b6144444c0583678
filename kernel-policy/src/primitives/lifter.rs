//! The part of translation that x86 and ARM share: operands, registers, flags and jumps.
//!
//! Registers and flags live in stack slots, which the optimiser promotes. `None` always means
//! "cannot translate".

use kjit_midend::ir::{
    Access, Asm, AsmOperand, BinaryOp, Block, Builder, Cond, Edge, Function, Loc, Op, Slot,
    SlotData, Terminator, Type, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::runtime::{Hook, Imports};
use super::statements::{Listing, Statement};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Register {
    /// The register that the compiler would have chosen for an operand, or the second of a pair.
    Chosen {
        operand: usize,
        high: bool,
    },
    Numbered(u8),
    Flag(Flag),
    /// Which label of an `asm goto` was taken.
    Exit,
    /// Only its address is used.
    StackMark,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Flag {
    Zero,
    Negative,
    Carry,
    Overflow,
}

pub trait InstructionSet {
    const COMMENT: char;

    /// The registers that an operand's constraint or variable names, low half first.
    fn fixed_registers(operand: &AsmOperand) -> Option<[Register; 2]>;

    fn instruction(lifter: &mut Lifter, mnemonic: &str, operands: &str) -> Option<()>;

    /// Evaluates a condition code, as in a `"=@ccnz"` output.
    fn condition(lifter: &mut Lifter, code: &str) -> Option<Value>;

    /// For an `asm` with an entry in the bug table: whether it is a `WARN` rather than a `BUG`.
    fn is_warning(lifter: &mut Lifter) -> Option<Value>;
}

/// A `%0`, `%b1` or `%[name]` in a template.
#[derive(Clone, Copy)]
pub struct Reference {
    pub modifier: Option<char>,
    pub operand: usize,
}

pub struct Lifter<'a, 'm> {
    pub function: &'a mut Function,
    imports: &'a mut Imports<'m>,
    pub asm: &'a Asm,
    pub word: Type,
    pub block: Block,
    /// Whether a `rep` prefix waits for its instruction.
    pub repeated: bool,
    arguments: Vec<Value>,
    loc: Loc,
    homes: Vec<[Register; 2]>,
    slots: FxHashMap<Register, Slot>,
    /// Flags that an earlier instruction set in a way that is modelled.
    known_flags: FxHashSet<Flag>,
    /// Each label's name and block, in order, and how many of them lie behind the current
    /// instruction.
    labels: Vec<(String, Block)>,
    labels_passed: usize,
    end: Block,
}

impl<'a, 'm> Lifter<'a, 'm> {
    pub fn new(
        function: &'a mut Function,
        imports: &'a mut Imports<'m>,
        asm: &'a Asm,
        inst: Value,
    ) -> Self {
        Lifter {
            block: function.add_block(),
            end: function.add_block(),
            word: function.word,
            arguments: function[inst].args.to_vec(),
            loc: function[inst].loc,
            function,
            imports,
            asm,
            repeated: false,
            homes: Vec::new(),
            slots: FxHashMap::default(),
            known_flags: FxHashSet::default(),
            labels: Vec::new(),
            labels_passed: 0,
        }
    }

    /// Translates the statement, and returns a value for each of these `AsmOutput`s. `whole`
    /// has the first try, and says whether it knew the statement without reading its instructions.
    pub fn translate<I: InstructionSet>(
        &mut self,
        outputs: &[Value],
        whole: fn(&mut Lifter, &Listing) -> Option<bool>,
    ) -> Option<Vec<Value>> {
        let listing = Listing::read(&self.asm.template, I::COMMENT)?;
        self.bind_operands::<I>()?;
        if self.asm.clobbers.iter().any(|name| name == "memory") {
            let barrier = Asm { clobbers: vec!["memory".into()], volatile: true, ..Asm::default() };
            self.build().emit(Op::Asm(barrier.into()), Type::Void, &[]);
        }
        let fall_through = self.constant(0);
        self.set(Register::Exit, fall_through);
        if !whole(self, &listing)? {
            self.statements::<I>(&listing)?;
        }
        self.continue_at(self.end);
        outputs.iter().map(|&output| self.output::<I>(output)).collect()
    }

    fn statements<I: InstructionSet>(&mut self, listing: &Listing) -> Option<()> {
        for statement in listing.main.iter().chain(&listing.aside) {
            if let &Statement::Label(name) = statement {
                self.labels.push((name.into(), self.function.add_block()));
            }
        }
        for part in [&listing.main, &listing.aside] {
            for statement in part {
                match *statement {
                    Statement::Label(_) => {
                        self.continue_at(self.labels[self.labels_passed].1);
                        self.labels_passed += 1;
                    }
                    Statement::Instruction { mnemonic: "read_register", .. } => {
                        self.read_stack_pointer()?
                    }
                    Statement::Instruction { mnemonic: "write_register", .. } => {
                        self.is_stack_pointer(0).then_some(())?
                    }
                    Statement::Instruction { mnemonic, operands } => {
                        I::instruction(self, mnemonic, operands)?
                    }
                }
            }
            self.jump(self.end);
        }
        Some(())
    }

    fn is_stack_pointer(&self, operand: usize) -> bool {
        self.operand(operand)
            .and_then(|operand| operand.register.as_deref())
            .is_some_and(|name| name.ends_with("sp"))
    }

    /// The headers make `current_stack_pointer` an operand only to order an `asm`, so any address
    /// in the frame will do.
    fn read_stack_pointer(&mut self) -> Option<()> {
        self.is_stack_pointer(0).then_some(())?;
        let address = self.address_of(Register::StackMark);
        self.set(self.homes[0][0], address);
        Some(())
    }

    fn bind_operands<I: InstructionSet>(&mut self) -> Option<()> {
        let asm = self.asm;
        for (index, operand) in asm.outputs.iter().chain(&asm.inputs).enumerate() {
            let argument = asm.argument_of(index);
            let matched = (0..index.min(asm.outputs.len()))
                .find(|&output| argument.is_some() && asm.tied_argument(output) == argument);
            let chosen = [false, true].map(|high| Register::Chosen { operand: index, high });
            self.homes.push(
                matched
                    .map(|output| self.homes[output])
                    .or(I::fixed_registers(operand))
                    .unwrap_or(chosen),
            );
            if let Some(value) = self.argument(index).filter(|_| !operand.in_memory) {
                self.function.ty(value).is_int().then_some(())?;
                // The assembler sign-extends an immediate.
                let signed = operand.constraint.contains(['i', 'e', 'n', 'g', 'I']);
                self.set_pair(self.homes[index], value, signed);
            }
        }
        Some(())
    }

    fn output<I: InstructionSet>(&mut self, output: Value) -> Option<Value> {
        let (Op::AsmOutput(index), ty) =
            (self.function[output].op.clone(), self.function.ty(output))
        else {
            return None;
        };
        let value = match self.asm.outputs.get(index as usize) {
            None => self.get(Register::Exit),
            Some(operand) => match operand.constraint.strip_prefix("=@cc") {
                Some(code) => I::condition(self, code)?,
                None if ty.bits() > self.word.bits() => self.get_pair(self.homes[index as usize]),
                None => self.get(self.homes[index as usize][0]),
            },
        };
        ty.is_int().then(|| self.build().resize(value, ty, false))
    }

    pub fn build(&mut self) -> Builder<'_> {
        Builder::at_end(self.function, self.block, self.loc)
    }

    pub fn constant(&mut self, value: i64) -> Value {
        self.function.int(self.word, value)
    }

    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.build().binary(op, left, right)
    }

    pub fn resize(&mut self, value: Value, to: Type) -> Value {
        self.build().resize(value, to, false)
    }

    pub fn call(&mut self, hook: Hook, arguments: &[Value]) -> Value {
        self.imports.call(
            &mut Builder::at_end(self.function, self.block, self.loc),
            hook,
            arguments,
        )
    }

    /// Memory that an `asm` touches is volatile, and may be unaligned.
    pub fn load(&mut self, ty: Type, address: Value) -> Value {
        self.build().load(ty, address, Access { align: 1, volatile: true })
    }

    pub fn store(&mut self, address: Value, value: Value) {
        self.build().store(address, value, Access { align: 1, volatile: true });
    }

    /// What the routines `__get_user_N` and `__put_user_N` do. The error replaces the address.
    pub fn user_access(
        &mut self,
        (is_write, bytes): (bool, u32),
        address: Register,
        value: [Register; 2],
    ) -> Option<()> {
        let (ty, at) =
            (Type::int(bytes.checked_mul(8)?).filter(|_| bytes <= 8)?, self.get(address));
        let arguments = [at, self.constant(bytes.into()), self.constant(is_write.into())];
        let error = self.call(Hook::UserError, &arguments);
        let is_good = self.build().compare_const(Cond::Eq, error, 0);
        if !is_write {
            let zero = self.function.int(ty, 0);
            self.set_pair(value, zero, false);
        }
        self.when(is_good, |lifter| {
            if is_write {
                let is_wide = ty.bits() > lifter.word.bits();
                let value = if is_wide { lifter.get_pair(value) } else { lifter.get(value[0]) };
                let value = lifter.resize(value, ty);
                lifter.store(at, value);
            } else {
                let loaded = lifter.load(ty, at);
                lifter.set_pair(value, loaded, false);
            }
            Some(())
        })?;
        self.set(address, error);
        Some(())
    }

    /// Reads the name of such a routine, whose size may be an operand.
    pub fn user_routine(&self, name: &str) -> Option<(bool, u32)> {
        let (verb, rest) = name.strip_prefix("__")?.split_once("_user_")?;
        let size = rest.strip_prefix("nocheck_").unwrap_or(rest);
        let operand = || self.function.constant(self.argument(self.reference(size)?.operand)?);
        let bytes = size.parse().ok().or_else(|| operand()?.try_into().ok())?;
        matches!(verb, "get" | "put").then_some((verb == "put", bytes))
    }

    pub fn reference(&self, text: &str) -> Option<Reference> {
        let text = text.strip_prefix('%')?;
        let modifier = text.chars().next().filter(char::is_ascii_alphabetic);
        let text = &text[usize::from(modifier.is_some())..];
        let operand = match text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            Some(name) => {
                let operands = self
                    .asm
                    .outputs
                    .iter()
                    .chain(&self.asm.inputs)
                    .map(|operand| operand.name.as_deref());
                operands
                    .chain(self.asm.labels.iter().map(|label| Some(label.as_str())))
                    .position(|known| known == Some(name))?
            }
            None => text.parse().ok()?,
        };
        Some(Reference { modifier, operand })
    }

    pub fn operand(&self, index: usize) -> Option<&'a AsmOperand> {
        self.asm.outputs.iter().chain(&self.asm.inputs).nth(index)
    }

    /// An operand's value on entry or, if it is in memory, its address.
    pub fn argument(&self, operand: usize) -> Option<Value> {
        self.arguments.get(self.asm.argument_of(operand)?).copied()
    }

    pub fn inputs(&self) -> Vec<Value> {
        self.arguments[self.arguments.len() - self.asm.inputs.len()..].to_vec()
    }

    /// The name of the function or object whose address an operand is.
    pub fn symbol_name(&self, operand: usize) -> Option<std::sync::Arc<str>> {
        Some(self.imports.name(self.function.symbol(self.argument(operand)?)?))
    }

    pub fn home(&self, operand: usize) -> Option<[Register; 2]> {
        self.homes.get(operand).copied()
    }

    fn address_of(&mut self, register: Register) -> Value {
        let bytes = self.word.bytes();
        let slots = &mut self.function.slots;
        let slot = *self
            .slots
            .entry(register)
            .or_insert_with(|| slots.push(SlotData { size: bytes, align: bytes, name: None }));
        self.function.slot_addr(slot)
    }

    pub fn get(&mut self, register: Register) -> Value {
        let (address, word) = (self.address_of(register), self.word);
        self.build().load(word, address, Access::natural(word))
    }

    /// Writes the whole register, zero-extending a narrower value.
    pub fn set(&mut self, register: Register, value: Value) {
        let (address, word) = (self.address_of(register), self.word);
        let value = self.resize(value, word);
        self.build().store(address, value, Access::natural(word));
    }

    pub fn get_pair(&mut self, registers: [Register; 2]) -> Value {
        let [low, high] = registers.map(|register| self.get(register));
        self.join(low, high)
    }

    pub fn set_pair(&mut self, registers: [Register; 2], value: Value, signed: bool) {
        let word = self.word;
        if self.function.ty(value).bits() <= word.bits() {
            let value = self.build().resize(value, word, signed);
            return self.set(registers[0], value);
        }
        for (register, half) in registers.into_iter().zip(self.halves(value)) {
            self.set(register, half);
        }
    }

    pub fn flag(&mut self, flag: Flag) -> Option<Value> {
        self.known_flags.get(&flag)?;
        let value = self.get(Register::Flag(flag));
        Some(self.build().compare_const(Cond::Ne, value, 0))
    }

    pub fn set_flag(&mut self, flag: Flag, value: Value) {
        self.known_flags.insert(flag);
        self.set(Register::Flag(flag), value);
    }

    pub fn forget_flags(&mut self, flags: &[Flag]) {
        self.known_flags.retain(|flag| !flags.contains(flag));
    }

    pub fn variable(&mut self, name: &str, ty: Type) -> Value {
        let address = self.function.symbol_addr(self.imports.variable(name));
        self.load(ty, address)
    }

    pub fn interrupts_off(&mut self) -> Value {
        let address = self.function.symbol_addr(self.imports.interrupts_off());
        self.load(self.word, address)
    }

    pub fn set_interrupts_off(&mut self, off: Value) {
        let (address, off) =
            (self.function.symbol_addr(self.imports.interrupts_off()), self.resize(off, self.word));
        self.store(address, off);
    }

    /// Ends the current block, and goes on in `next`.
    pub fn terminate(&mut self, terminator: Terminator, next: Block) {
        let block = &mut self.function[std::mem::replace(&mut self.block, next)];
        (block.terminator, block.terminator_loc) = (terminator, self.loc);
    }

    pub fn continue_at(&mut self, block: Block) {
        self.terminate(Terminator::Jump(Edge::to(block)), block);
    }

    pub fn jump(&mut self, target: Block) {
        let unreachable = self.function.add_block();
        self.terminate(Terminator::Jump(Edge::to(target)), unreachable);
    }

    /// Translates `body` so that it runs only if the condition holds.
    pub fn when(
        &mut self,
        condition: Value,
        body: impl FnOnce(&mut Self) -> Option<()>,
    ) -> Option<()> {
        let [taken, after] = [(); 2].map(|()| self.function.add_block());
        self.terminate(Terminator::branch(condition, Edge::to(taken), Edge::to(after)), taken);
        body(self)?;
        self.continue_at(after);
        Some(())
    }

    /// Jumps to `1f`, `1b`, a named label, or a C label of `asm goto`.
    pub fn jump_to_label(&mut self, label: &str) -> Option<()> {
        if let Some(Reference { modifier: Some('l'), operand }) = self.reference(label) {
            return self
                .leave_by(operand.checked_sub(self.asm.outputs.len() + self.asm.inputs.len())?);
        }
        let (behind, ahead) = self.labels.split_at(self.labels_passed);
        let &(_, target) = match label.split_at_checked(label.len().checked_sub(1)?)? {
            (number, "b") if number.parse::<u32>().is_ok() => {
                behind.iter().rfind(|(name, _)| name == number)?
            }
            (number, "f") if number.parse::<u32>().is_ok() => {
                ahead.iter().find(|(name, _)| name == number)?
            }
            _ => self.labels.iter().find(|(name, _)| name == label)?,
        };
        self.jump(target);
        Some(())
    }

    /// Leaves an `asm goto` by one of its labels.
    pub fn leave_by(&mut self, label: usize) -> Option<()> {
        self.asm.labels.get(label)?;
        let exit = self.constant(1 + label as i64);
        self.set(Register::Exit, exit);
        self.jump(self.end);
        Some(())
    }
}
