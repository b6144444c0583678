//! Follows uninitialised bits through arithmetic.
//!
//! A value that may have some gets a twin of the same type, whose set bits are those. Copying and
//! computing with them is no bug; only deciding something by them is. The rules are exact for what
//! bit-fields and flags need, and otherwise rough in the direction of saying nothing.

use cranelift_entity::SecondaryMap;
use kjit_midend::ir::{
    BinaryOp, Block, Builder, CastOp, Cond, Function, Loc, Op, Type, UnaryOp, Value,
};

/// Floats, and integers wider than 64 bits, count as initialised.
pub fn is_followed(ty: Type) -> bool {
    matches!(ty, Type::I1 | Type::I8 | Type::I16 | Type::I32 | Type::I64)
}

fn passes_on(op: &Op) -> bool {
    matches!(
        op,
        Op::Binary(_)
            | Op::Compare(_)
            | Op::Select
            | Op::Unary(_)
            | Op::Cast(CastOp::ZExt | CastOp::SExt | CastOp::Trunc)
    )
}

/// Where a value's uninitialised bits can come from.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Origin {
    #[default]
    Nowhere,
    /// The variable that is declared here.
    Variable(Loc),
    Anywhere,
}

/// Spreads the origins that `source` gives to instructions. `order` is the reverse postorder.
pub fn origins(
    function: &Function,
    order: &[Block],
    source: impl Fn(Value) -> Origin,
) -> SecondaryMap<Value, Origin> {
    let join = |one, other| match (one, other) {
        (Origin::Nowhere, origin) | (origin, Origin::Nowhere) => origin,
        _ if one == other => one,
        _ => Origin::Anywhere,
    };
    let mut origins = SecondaryMap::with_capacity(function.values.len());
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in order {
            for &inst in function[block].insts.iter().filter(|&&it| is_followed(function.ty(it))) {
                let arguments = function[inst].args.iter().map(|&arg| origins[arg]);
                origins[inst] = match passes_on(&function[inst].op) {
                    true => arguments.fold(Origin::Nowhere, join),
                    false => source(inst),
                };
            }
            for edge in function[block].terminator.edges() {
                for (&param, &arg) in function[edge.target].params.iter().zip(&edge.args) {
                    let joined = join(origins[param], origins[arg]);
                    changed |= std::mem::replace(&mut origins[param], joined) != joined;
                }
            }
        }
    }
    origins
}

/// For each value, the place of the first of `uses` that is computed from it.
pub fn with_inputs(
    function: &Function,
    mut uses: Vec<(Value, Loc)>,
) -> SecondaryMap<Value, Option<Loc>> {
    let incoming = kjit_midend::analysis::Incoming::new(function);
    let mut found = SecondaryMap::<Value, Option<Loc>>::new();
    uses.reverse();
    while let Some((value, loc)) = uses.pop() {
        if found[value].is_some() {
            continue;
        }
        found[value] = Some(loc);
        let mut inputs = Vec::<Value>::new();
        match &function[value].op {
            Op::Param => inputs.extend(incoming.of(value)),
            op if passes_on(op) => inputs.extend(&function[value].args),
            _ => {}
        }
        uses.extend(inputs.into_iter().map(|input| (input, loc)));
    }
    found
}

/// The twin of a pure instruction, from those of its arguments. `None` stands for zero.
pub fn derive(code: &mut Builder, inst: Value, twins: &[Option<Value>]) -> Option<Value> {
    use BinaryOp::*;
    let data = code.function[inst].clone();
    let (args, ty) = (&data.args, data.ty);
    match (data.op, twins) {
        (op @ (Op::Cast(_) | Op::Unary(UnaryOp::ByteSwap)), &[twin]) => {
            Some(code.emit(op, ty, &[twin?]))
        }
        // A search for a bit may well end before those that are uninitialised.
        (Op::Unary(_), &[twin]) => {
            let is_unset = code.compare_const(Cond::Eq, twin?, u128::MAX);
            Some(code.resize(is_unset, ty, true))
        }
        // A known 0 decides an `and`, and a known 1 an `or`.
        (Op::Binary(op @ (And | Or)), &[left, right]) => {
            let mut unset = either(code, left, right)?;
            for (value, twin) in [(args[0], left), (args[1], right)] {
                if twin.is_none() || (left.is_some() && right.is_some()) {
                    let lets_through = if op == And { value } else { code.not(value) };
                    let lets_through = either(code, Some(lets_through), twin)?;
                    unset = code.binary(And, unset, lets_through);
                }
            }
            Some(unset)
        }
        (Op::Binary(op @ (Shl | LShr | AShr | RotateLeft)), &[left, count]) => {
            let moved = left.map(|left| code.binary(op, left, args[1]));
            either(code, moved, count)
        }
        // This is also how the uninitialised byte is spread over a wider variable.
        (Op::Binary(Mul), &[left, None]) if code.function.constant(args[1]).is_some() => {
            Some(code.binary(Mul, left?, args[1]))
        }
        (Op::Binary(_), &[left, right]) => either(code, left, right),
        // Two values that differ in a known bit are unequal whatever the others are.
        (Op::Compare(Cond::Eq | Cond::Ne), &[left, right]) => {
            let unset = either(code, left, right)?;
            let has_unset = code.compare_const(Cond::Ne, unset, 0);
            let different = code.binary(Xor, args[0], args[1]);
            let doubtful = code.binary(Or, different, unset);
            let is_open = code.compare(Cond::Eq, doubtful, unset);
            Some(code.binary(And, has_unset, is_open))
        }
        (Op::Compare(cond), &[left, right]) => {
            let unset = either(code, left, right)?;
            let bound = code.function.constant(args[1]);
            let unset = match bound.and_then(|bound| tested_bits(cond, bound, code.ty(unset))) {
                Some(mask) => code.binary_const(And, unset, mask),
                None => unset,
            };
            Some(code.compare_const(Cond::Ne, unset, 0))
        }
        (Op::Select, &[condition, if_true, if_false]) => {
            let zero = code.bits(ty, 0);
            let chosen = if_true
                .or(if_false)
                .map(|_| code.select(args[0], if_true.unwrap_or(zero), if_false.unwrap_or(zero)));
            let all = condition.map(|unset| code.resize(unset, ty, true));
            either(code, chosen, all)
        }
        _ => None,
    }
}

fn either(code: &mut Builder, one: Option<Value>, other: Option<Value>) -> Option<Value> {
    match (one, other) {
        (Some(one), Some(other)) if one != other => Some(code.binary(BinaryOp::Or, one, other)),
        _ => one.or(other),
    }
}

/// A test of a word's top bit-field is folded to a comparison of the whole: `x >> 4 != 0` to
/// `x > 15`.
fn tested_bits(cond: Cond, bound: u128, ty: Type) -> Option<u128> {
    let least_above = match cond {
        Cond::Ult | Cond::Uge | Cond::Slt | Cond::Sge => bound,
        Cond::Ugt | Cond::Ule | Cond::Sgt | Cond::Sle => (bound + 1) & ty.mask(),
        Cond::Eq | Cond::Ne => return None,
    };
    let ignored = least_above.trailing_zeros().min(ty.bits() - 1);
    (ignored > 0).then(|| ty.mask() << ignored)
}
