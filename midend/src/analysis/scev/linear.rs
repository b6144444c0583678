//! Lifts wrapping expressions to sums of true integers, on which inequalities can be added and
//! scaled.
//!
//! A sum lifts term by term only where it is proved not to wrap. Whatever does not lift is an atom.
//!
//! ```text
//! u32 `i + 1`, where `i < n` holds    =>    the integer i + 1
//! u32 `i + 1`, anywhere               =>    an atom, since it may be 0
//! ```

use cranelift_entity::entity_impl;
use smallvec::SmallVec;

use super::bits::{self, Range, Sign};
use super::expr::{Expr, Kind};
use super::{Context, Scev};

/// The number that an expression is, when read with a sign.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Atom(u32);
entity_impl!(Atom, "atom");

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Linear {
    pub constant: i128,
    pub terms: SmallVec<[(Atom, i128); 3]>,
}

impl Linear {
    pub fn constant(constant: i128) -> Linear {
        Linear { constant, terms: SmallVec::new() }
    }

    pub fn atom(atom: Atom) -> Linear {
        Linear { constant: 0, terms: SmallVec::from_slice(&[(atom, 1)]) }
    }

    pub fn as_atom(&self) -> Option<Atom> {
        match (self.constant, &*self.terms) {
            (0, &[(atom, 1)]) => Some(atom),
            _ => None,
        }
    }

    pub fn coefficient(&self, atom: Atom) -> i128 {
        self.terms.iter().find(|term| term.0 == atom).map_or(0, |term| term.1)
    }

    /// `self + scale * other`, unless a number overflows.
    pub fn plus(mut self, scale: i128, other: &Linear) -> Option<Linear> {
        self.add(scale, other).map(|()| self)
    }

    /// `plus` in place. A sum is large, and the prover makes millions.
    pub fn add(&mut self, scale: i128, other: &Linear) -> Option<()> {
        let scaled =
            |number: i128| if scale == 1 { Some(number) } else { number.checked_mul(scale) };
        self.constant = self.constant.checked_add(scaled(other.constant)?)?;
        for &(atom, coefficient) in other.terms.iter().filter(|_| scale != 0) {
            let added = scaled(coefficient)?;
            let Some(at) = self.terms.iter().position(|term| term.0 == atom) else {
                self.terms.push((atom, added));
                continue;
            };
            match self.terms[at].1.checked_add(added)? {
                0 => _ = self.terms.remove(at),
                sum => self.terms[at].1 = sum,
            }
        }
        Some(())
    }

    pub fn offset(mut self, by: i128) -> Option<Linear> {
        self.constant = self.constant.checked_add(by)?;
        Some(self)
    }

    pub fn scaled(&self, scale: i128) -> Option<Linear> {
        Linear::default().plus(scale, self)
    }

    /// Makes this `scale * sum + weight * other`.
    pub fn set(
        &mut self,
        (scale, sum): (i128, &Linear),
        (weight, other): (i128, &Linear),
    ) -> Option<()> {
        self.constant = 0;
        self.terms.clear();
        self.add(scale, sum)?;
        self.add(weight, other)
    }
}

impl Scev<'_> {
    /// A sum that equals the expression, read with this sign, wherever the context holds.
    pub(super) fn lift(&mut self, expr: Expr, sign: Sign, context: Context) -> Linear {
        match *self.exprs.kind(expr) {
            Kind::Const(constant) if sign == Sign::Signed => {
                return Linear::constant(bits::signed(self.exprs.width(expr), constant));
            }
            Kind::Const(constant) if constant <= i128::MAX as u128 => {
                return Linear::constant(constant as i128);
            }
            Kind::Const(_) | Kind::Unknown(_) => return Linear::atom(self.atom(expr, sign)),
            _ => {}
        }
        let key = (expr, sign, context);
        let lifted = self.lifted.get(&key).cloned().unwrap_or_else(|| {
            // The proof may come back to this expression through a fact, and then finds an atom.
            self.lifted.insert(key, None);
            let lifted = self.nested(|scev| scev.lift_operands(expr, sign, context));
            self.lifted.insert(key, lifted.clone());
            lifted
        });
        lifted.unwrap_or_else(|| Linear::atom(self.atom(expr, sign)))
    }

    fn lift_operands(&mut self, expr: Expr, sign: Sign, context: Context) -> Option<Linear> {
        let width = self.exprs.width(expr);
        // Each arm finds a sum with the expression's bits. That is the expression's own number only
        // if it lies within the type, which `unwrapped` proves.
        let congruent = match self.exprs.kind(expr).clone() {
            Kind::Extend(how, narrow) if how == sign || how == Sign::Unsigned => {
                return Some(self.lift(narrow, how, context));
            }
            Kind::Extend(how, narrow) => self.lift(narrow, how, context),
            Kind::Trunc(wide) => self.lift(wide, sign, context),
            Kind::Extreme(extreme, _) if extreme.sign() != sign => {
                self.lift(expr, extreme.sign(), context)
            }
            Kind::Div(..) | Kind::Rem(..) if sign == Sign::Signed => {
                self.lift(expr, Sign::Unsigned, context)
            }
            Kind::Sum(constant, terms) => {
                return [sign, sign.other()].into_iter().find_map(|of_terms| {
                    let mut sum = Linear::constant(bits::signed(width, constant));
                    for &(term, coefficient) in terms.iter() {
                        sum = sum.plus(
                            bits::signed(width, coefficient),
                            &self.lift(term, of_terms, context),
                        )?;
                    }
                    self.unwrapped(sum, width, sign, context)
                });
            }
            _ => return None,
        };
        self.unwrapped(congruent, width, sign, context)
    }

    /// Moves a sum by a multiple of 2^width into the numbers of that width, if one multiple always
    /// serves.
    fn unwrapped(
        &mut self,
        sum: Linear,
        width: u32,
        sign: Sign,
        context: Context,
    ) -> Option<Linear> {
        let full = Range::full(width.min(126), sign);
        if self.stays_within(&sum, full, context) {
            return Some(sum);
        }
        // A constant is lifted as signed, so the u32 `x + 0xffffff00` is first read as `x - 256`.
        let raised = sum.offset(1i128.checked_shl(width).filter(|_| width <= 126)?)?;
        self.stays_within(&raised, full, context).then_some(raised)
    }

    pub(super) fn stays_within(&mut self, sum: &Linear, range: Range, context: Context) -> bool {
        let rough = self.interval(sum);
        rough.max >= range.min
            && rough.min <= range.max
            && (rough.min >= range.min || self.is_at_least(sum, range.min, context))
            && (rough.max <= range.max || self.is_at_most(sum, range.max, context))
    }
}
