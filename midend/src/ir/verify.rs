//! Checks the invariants that every pass may assume and must keep. Unreachable blocks are checked
//! for types only.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::text::Printer;
use super::{
    AtomicOp, BinaryOp, Block, CastOp, Cfg, Dominators, Function, Module, Op, Symbols, Terminator,
    Type, UnaryOp, Value, VectorOp,
};

#[derive(Clone, Debug, thiserror::Error)]
#[error("invalid IR in `{function}`: {problem}")]
pub struct VerifyError {
    pub function: String,
    pub problem: String,
}

pub fn verify(module: &Module) -> Result<(), VerifyError> {
    module.functions().try_for_each(|(_, function)| verify_function(function, &module.symbols))
}

pub fn verify_function(function: &Function, symbols: &Symbols) -> Result<(), VerifyError> {
    let mut verifier = Verifier { function, symbols, definitions: SecondaryMap::new() };
    verifier.run().map_err(|problem| VerifyError { function: function.name().to_string(), problem })
}

struct Verifier<'a> {
    function: &'a Function,
    symbols: &'a Symbols,
    /// Each value's block, and its index among that block's parameters and instructions.
    definitions: SecondaryMap<Value, Option<(Block, usize)>>,
}

type Checked = Result<(), &'static str>;

fn require(holds: bool, problem: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(problem) }
}

impl Verifier<'_> {
    fn run(&mut self) -> Result<(), String> {
        self.structure()?;
        let (function, symbols) = (self.function, self.symbols);
        let cfg = Cfg::new(function);
        let dominators = Dominators::new(&cfg);
        for &block in &function.layout {
            let dominators = cfg.is_reachable(block).then_some(&dominators);
            let data = &function[block];
            for (index, &inst) in (data.params.len()..).zip(&data.insts) {
                let uses = function[inst]
                    .args
                    .iter()
                    .try_for_each(|&arg| self.operand(arg, block, index, dominators));
                uses.and_then(|()| self.instruction(inst, block)).map_err(|problem| {
                    format!("{problem}: `{}`", Printer::new(function, symbols).instruction(inst))
                })?;
            }
            let uses = data
                .terminator
                .uses()
                .try_for_each(|used| self.operand(used, block, usize::MAX, dominators));
            uses.and_then(|()| self.terminator(&data.terminator)).map_err(|problem| {
                let printer = Printer::new(function, symbols);
                format!(
                    "{problem}: `{}` in {}",
                    printer.terminator(&data.terminator),
                    printer.block(block)
                )
            })?;
        }
        Ok(())
    }

    fn structure(&mut self) -> Checked {
        let function = self.function;
        let live: FxHashSet<Block> = function.layout.iter().copied().collect();
        require(!live.is_empty(), "there is no entry block")?;
        require(live.len() == function.layout.len(), "the layout lists a block twice")?;
        let entry_types = function[function.entry()].params.iter().map(|&param| function.ty(param));
        require(
            entry_types.eq(function.signature.argument_types(function.word)),
            "the entry does not match the signature",
        )?;
        for &block in &function.layout {
            let data = &function[block];
            for (index, &value) in data.params.iter().chain(&data.insts).enumerate() {
                require(
                    self.definitions[value].replace((block, index)).is_none(),
                    "a value is listed twice",
                )?;
                require(
                    function.frames.is_valid(function[value].loc.frame),
                    "a location has no frame",
                )?;
            }
            let is_param = |&param: &Value| {
                function[param].op == Op::Param && function.ty(param) != Type::Void
            };
            require(
                data.params.iter().all(is_param),
                "a block's parameter is not a typed `Param`",
            )?;
            require(
                function.frames.is_valid(data.terminator_loc.frame),
                "a location has no frame",
            )?;
            for next in data.terminator.successors() {
                require(
                    live.contains(&next),
                    "an edge leads to a block that is not in the layout",
                )?;
                require(next != function.entry(), "an edge leads to the entry")?;
            }
        }
        Ok(())
    }

    fn operand(
        &self,
        value: Value,
        block: Block,
        index: usize,
        dominators: Option<&Dominators>,
    ) -> Checked {
        let data = &self.function[value];
        match (&data.op, dominators) {
            (Op::Const { .. }, _) => require(
                self.function.constant(value).is_some_and(|bits| bits <= data.ty.mask()),
                "a constant is too wide",
            ),
            (&Op::SymbolAddr(symbol), _) => {
                require(self.symbols.is_valid(symbol), "a symbol does not exist")
            }
            (&Op::SlotAddr(slot), _) => {
                require(self.function.slots.is_valid(slot), "a slot does not exist")
            }
            (_, None) => Ok(()),
            (_, Some(dominators)) => {
                let (home, position) =
                    self.definitions[value].ok_or("an operand is in no block")?;
                let available = if home == block {
                    position < index
                } else {
                    dominators.dominates(home, block)
                };
                require(available, "an operand does not dominate its use")
            }
        }
    }

    fn instruction(&self, inst: Value, block: Block) -> Checked {
        let function = self.function;
        let data = &function[inst];
        let (ty, word) = (data.ty, function.word);
        let args: smallvec::SmallVec<[Type; 4]> =
            data.args.iter().map(|&arg| function.ty(arg)).collect();
        let storable = |ty: Type| ty.bits() >= 8;
        let void = ty == Type::Void;
        require(ty.bits() < 128 || word == Type::I64, "128 bits are for 64-bit targets")?;
        let well_typed = match (&data.op, &args[..]) {
            (Op::Unary(UnaryOp::FNeg | UnaryOp::FAbs), &[a]) => a == ty && ty.is_float(),
            (Op::Unary(_), &[a]) => a == ty && ty.is_int() && storable(ty),
            (&Op::Binary(op), &[a, b]) => a == ty && b == ty && accepts(op, ty),
            (Op::Compare(_), &[a, b]) => a == b && a.is_int() && ty == Type::I1,
            (Op::FloatCompare(_), &[a, b]) => a == b && a.is_float() && ty == Type::I1,
            (&Op::Cast(op), &[from]) => converts(op, from, ty),
            (Op::Select, &[Type::I1, a, b]) => a == ty && b == ty && !void,
            (&Op::Vector(lane, op), args) => {
                op.accepts(lane, args, ty)
                    && (op != VectorOp::Shuffle || function.constant(data.args[2]).is_some())
            }
            (Op::Load(access), &[address]) => {
                address == word && storable(ty) && access.align.is_power_of_two()
            }
            (Op::Store(access), &[address, a]) => {
                address == word && storable(a) && void && access.align.is_power_of_two()
            }
            (Op::MemCopy(_) | Op::MemMove, args) => args == [word; 3] && void,
            (Op::MemSet(_), args) => args == [word, Type::I8, word] && void,
            (Op::Atomic(AtomicOp::Fence), []) => void,
            (Op::Atomic(op), [address, operands @ ..]) => {
                let count = match op {
                    AtomicOp::Load => 0,
                    AtomicOp::CompareExchange => 2,
                    _ => 1,
                };
                *address == word && ty.is_int() && storable(ty) && operands == &[ty; 2][..count]
            }
            (Op::Call(signature), [callee, arguments @ ..]) => {
                *callee == word
                    && ty == signature.result_type()
                    && arguments.iter().copied().eq(signature.argument_types(word))
                    && arguments.iter().all(|&argument| storable(argument))
            }
            (Op::Asm(asm), args) => {
                void && asm.argument_of(asm.outputs.len() + asm.inputs.len()) == Some(args.len())
            }
            (&Op::AsmOutput(index), [_]) => {
                let beside = self.definitions[data.args[0]].is_some_and(|(home, _)| home == block);
                let (statement, index) = (&function[data.args[0]].op, index as usize);
                beside && !void && matches!(statement, Op::Asm(asm) if index <= asm.outputs.len())
            }
            (Op::IsConstant, [_]) => ty == Type::I1,
            (Op::Assume, [Type::I1]) => void,
            (Op::VaStart, &[address]) => {
                address == word && void && function.signature.is_variadic()
            }
            (Op::Alloca, &[size]) => size == word && ty == word,
            (Op::StackSave, []) => ty == word,
            (Op::StackRestore | Op::Prefetch, &[address]) => address == word && void,
            _ => false,
        };
        require(well_typed, "the operands do not suit the operation")
    }

    fn terminator(&self, terminator: &Terminator) -> Checked {
        let function = self.function;
        let types = |values| -> Vec<Type> {
            <[Value]>::iter(values).map(|&value| function.ty(value)).collect()
        };
        for edge in terminator.edges() {
            require(
                types(&edge.args) == types(&function[edge.target].params),
                "an edge does not match its target",
            )?;
        }
        let operand = terminator.operand().map_or(Type::Void, |value| function.ty(value));
        match terminator {
            Terminator::Branch { .. } => {
                require(operand == Type::I1, "the condition is not an `i1`")
            }
            Terminator::Switch { cases, edges, .. } => {
                require(
                    operand.is_int() && (8..=64).contains(&operand.bits()),
                    "a switch takes 8 to 64 bits",
                )?;
                require(
                    edges.len() == cases.len() + 1,
                    "a switch has an edge for each case, and a default",
                )?;
                require(
                    cases.iter().all(|&case| u128::from(case) <= operand.mask()),
                    "a case is too wide",
                )?;
                require(
                    cases.iter().collect::<FxHashSet<_>>().len() == cases.len(),
                    "a case appears twice",
                )
            }
            Terminator::Return(_) => require(
                operand == function.signature.result_type(),
                "the result has the wrong type",
            ),
            Terminator::Jump(_) | Terminator::Trap(_) => Ok(()),
        }
    }
}

fn accepts(op: BinaryOp, ty: Type) -> bool {
    match op {
        _ if op.is_float() => ty.is_float(),
        BinaryOp::And | BinaryOp::Or | BinaryOp::Xor => ty.is_int(),
        BinaryOp::UMulHigh | BinaryOp::SMulHigh => ty.is_int() && (8..=64).contains(&ty.bits()),
        _ => ty.is_int() && ty != Type::I1,
    }
}

fn converts(op: CastOp, from: Type, to: Type) -> bool {
    let integers = from.is_int() && to.is_int();
    match op {
        CastOp::ZExt | CastOp::SExt => integers && from.bits() < to.bits(),
        CastOp::Trunc => integers && from.bits() > to.bits() && to != Type::I1,
        CastOp::SIntToFloat | CastOp::UIntToFloat => {
            from.is_int() && from.bits() >= 32 && to.is_float()
        }
        CastOp::FloatToSInt | CastOp::FloatToUInt => {
            from.is_float() && to.is_int() && to.bits() >= 32
        }
        CastOp::FloatResize => from.is_float() && to.is_float() && from != to,
        CastOp::Bitcast => from.bits() == to.bits() && from.is_float() != to.is_float(),
    }
}
