//! Makes an expression fit for the expander under the policy, or says why it cannot be.
//!
//! A division is removed if it is exact, else narrowed by its range, else left to be expanded
//! inline if its divisor is a constant. Only a variable divisor can need a helper, and then the
//! policy decides.

use kjit_midend::analysis::Loop;
use kjit_midend::analysis::scev::{Context, Expr, Exprs, Kind, Operands, Range, Scev, Sign, bits};
use kjit_midend::ir::{BinaryOp, Type};
use kjit_midend::target::{Operation, Support};
use rustc_hash::FxHashMap;

use super::expand::container;
use crate::TunedContext;

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum Illegal {
    #[error("its closed form would divide by a variable and call `{0}`, which the policy forbids")]
    Helper(&'static str),
    #[error("its closed form would need more than 128 bits")]
    TooWide,
}

/// What may be spent before a loop to make each trip a little cheaper.
const CHEAP: u32 = 32;

/// Works for code that runs only if one loop is entered.
pub struct Legalizer<'a> {
    context: &'a TunedContext<'a>,
    id: Loop,
    facts: Context,
    done: FxHashMap<Expr, Expr>,
}

impl<'a> Legalizer<'a> {
    pub fn new(scev: &mut Scev, id: Loop, context: &'a TunedContext<'a>) -> Legalizer<'a> {
        Legalizer {
            context,
            id,
            facts: scev.at_start(scev.loops[id].header),
            done: FxHashMap::default(),
        }
    }

    /// A legal form that takes few instructions.
    pub fn cheap(&mut self, scev: &mut Scev, expr: Expr) -> Option<Expr> {
        self.legalize(scev, expr)
            .ok()
            .filter(|&legal| cost(&scev.exprs, [legal], scev.function.word) <= CHEAP)
    }

    pub fn legalize(&mut self, scev: &mut Scev, expr: Expr) -> Result<Expr, Illegal> {
        if let Some(&known) = self.done.get(&expr) {
            return Ok(known);
        }
        if let Some(computed) = scev.holder(expr, self.id) {
            return Ok(scev.unknown(computed));
        }
        let plain = as_remainder(&mut scev.exprs, expr).unwrap_or(expr);
        let operands =
            scev.exprs.operands(plain).into_iter().map(|operand| self.legalize(scev, operand));
        let operands = operands.collect::<Result<Operands, _>>()?;
        let legal = match *scev.exprs.kind(plain) {
            Kind::Div(dividend, divisor) => {
                self.division(scev, BinaryOp::UDiv, [dividend, divisor], &operands)?
            }
            Kind::Rem(dividend, divisor) => {
                self.division(scev, BinaryOp::URem, [dividend, divisor], &operands)?
            }
            Kind::Choose(n, k)
                if k > 3 && scev.exprs.width(n).max(scev.exprs.width(plain)) > 64 =>
            {
                return Err(Illegal::TooWide);
            }
            _ => scev.exprs.rebuild(plain, &operands),
        };
        self.done.insert(expr, legal);
        Ok(legal)
    }

    /// Facts are sought about the `original` operands, whose form the prover knows.
    fn division(
        &self,
        scev: &mut Scev,
        op: BinaryOp,
        original: [Expr; 2],
        legal: &[Expr],
    ) -> Result<Expr, Illegal> {
        let width = scev.exprs.width(legal[0]);
        let apply = if op == BinaryOp::UDiv { Exprs::div } else { Exprs::rem };
        let constant = scev.exprs.as_constant(legal[1]);
        if let Some(divisor) = constant {
            if divisor.is_power_of_two() {
                return Ok(apply(&mut scev.exprs, legal[0], legal[1]));
            }
            if op == BinaryOp::UDiv
                && scev.multiple(original[0], self.facts).is_multiple_of(divisor)
            {
                // An exact `x / 12` is `(x >> 2) * inverse(3)`, since 3 * inverse(3) wraps to 1.
                let twos = scev.exprs.constant(width, 1 << divisor.trailing_zeros());
                let halved = scev.exprs.div(legal[0], twos);
                return Ok(scev
                    .exprs
                    .scale(halved, bits::inverse(divisor >> divisor.trailing_zeros())));
            }
        }
        let mut fits = |bits| {
            let room = Range::full(bits, Sign::Unsigned);
            bits < width
                && original
                    .iter()
                    .all(|&side| scev.range(side, Sign::Unsigned, self.facts).is_within(room))
        };
        let narrow = [32, 64].into_iter().find(|&bits| fits(bits)).unwrap_or(width);
        let operation = Operation::Binary(op, container(narrow).max(Type::I32));
        if let (None, Support::Forbidden(helper)) =
            (constant, self.context.options.policy.support(self.context.target, operation))
        {
            return Err(Illegal::Helper(helper));
        }
        let [dividend, divisor] =
            [legal[0], legal[1]].map(|side| scev.exprs.resize(side, narrow, Sign::Unsigned));
        let result = apply(&mut scev.exprs, dividend, divisor);
        Ok(scev.exprs.resize(result, width, Sign::Unsigned))
    }
}

/// `x - x / c * c` is `x % c`, which has a range of its own and is zero where the division is
/// exact.
fn as_remainder(exprs: &mut Exprs, sum: Expr) -> Option<Expr> {
    let Kind::Sum(0, terms) = exprs.kind(sum).clone() else { return None };
    terms.iter().find_map(|&(term, _)| {
        let Kind::Div(dividend, divisor) = *exprs.kind(term) else { return None };
        let whole = exprs.scale(term, exprs.as_constant(divisor)?);
        (exprs.sub(dividend, whole) == sum).then(|| exprs.rem(dividend, divisor))
    })
}

/// Roughly how many instructions the expansion of some legal expressions takes.
pub fn cost(exprs: &Exprs, roots: impl IntoIterator<Item = Expr>, word: Type) -> u32 {
    let of_part = |part: Expr| {
        let steps = match exprs.kind(part) {
            Kind::Const(_) | Kind::Unknown(_) | Kind::Trunc(_) => 0,
            Kind::Sum(constant, terms) => {
                let is_unit = |scale| bits::signed(exprs.width(part), scale).unsigned_abs() == 1;
                terms.iter().map(|&(_, scale)| 2 - u32::from(is_unit(scale))).sum::<u32>()
                    - u32::from(*constant == 0)
            }
            &Kind::Div(_, by) | &Kind::Rem(_, by) => match exprs.as_constant(by) {
                Some(power) if power.is_power_of_two() => 1,
                Some(_) => 6,
                None => 40,
            },
            Kind::Choose(_, k) => 3 * k,
            Kind::Extend(..) => 1,
            _ => 2 * (exprs.operands(part).len() as u32 - 1).min(2),
        };
        steps * exprs.width(part).div_ceil(word.bits())
    };
    exprs.parts(roots).into_iter().map(of_part).sum()
}
