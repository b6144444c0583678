//! The expressions, and the arena that makes each of them unique.
//!
//! An expression is a total function on integers of 1 to 128 bits that wrap. It carries no fact:
//! what holds under one guard cannot reach another place through an expression that the two share.

use std::rc::Rc;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::bits::{self, Sign};
use crate::analysis::Loop;
use crate::ir::{Cond, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Expr(u32);
entity_impl!(Expr, "expr");

pub type Operands = SmallVec<[Expr; 4]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Const(u128),
    /// The latest result of an instruction or parameter.
    Unknown(Value),
    /// A constant plus terms with their coefficients. No term is a constant or a sum.
    Sum(u128, Rc<[(Expr, u128)]>),
    Product(Rc<[Expr]>),
    /// Unsigned. A divisor of zero counts as one, here and in `Rem`.
    Div(Expr, Expr),
    Rem(Expr, Expr),
    Extend(Sign, Expr),
    Trunc(Expr),
    Extreme(Extreme, Rc<[Expr]>),
    Select(Test, Expr, Expr),
    /// The binomial coefficient of an unsigned number, which has a width of its own, and a constant
    /// of at least 2.
    Choose(Expr, u32),
    /// `{a, +, b, +, c}` is `a + b * choose(k, 1) + c * choose(k, 2)` after `k` backedges of the
    /// loop. Every operand exists before the loop.
    Rec(Loop, Rc<[Expr]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extreme {
    Min(Sign),
    Max(Sign),
}

impl Extreme {
    pub fn sign(self) -> Sign {
        let (Extreme::Min(sign) | Extreme::Max(sign)) = self;
        sign
    }

    /// Holds when the left operand is the result.
    pub fn prefers_left(self) -> Cond {
        match self {
            Extreme::Min(sign) => sign.at_most(),
            Extreme::Max(sign) => sign.at_most().swapped(),
        }
    }
}

/// A comparison of two expressions of one width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Test {
    pub cond: Cond,
    pub left: Expr,
    pub right: Expr,
}

impl Test {
    pub fn new(cond: Cond, left: Expr, right: Expr) -> Test {
        Test { cond, left, right }
    }

    pub fn negated(self) -> Test {
        Test { cond: self.cond.negated(), ..self }
    }

    pub fn swapped(self) -> Test {
        Test::new(self.cond.swapped(), self.right, self.left)
    }

    /// The same test, without `>` or `>=`.
    pub fn ascending(self) -> Test {
        if matches!(self.cond, Cond::Ugt | Cond::Uge | Cond::Sgt | Cond::Sge) {
            self.swapped()
        } else {
            self
        }
    }

    pub fn is_equality(self) -> bool {
        matches!(self.cond, Cond::Eq | Cond::Ne)
    }

    pub fn is_strict(self) -> bool {
        matches!(self.cond, Cond::Ult | Cond::Ugt | Cond::Slt | Cond::Sgt)
    }

    pub fn sign(self) -> Sign {
        if self.cond.is_signed() { Sign::Signed } else { Sign::Unsigned }
    }
}

struct Node {
    kind: Kind,
    width: u32,
    size: u32,
    rank: u32,
    unknowns: u64,
}

pub struct Exprs {
    nodes: PrimaryMap<Expr, Node>,
    unique: FxHashMap<(Kind, u32), Expr>,
    unknowns_made: u32,
    pub(super) header_ranks: SecondaryMap<Loop, u32>,
}

impl Exprs {
    pub(super) fn new() -> Exprs {
        const USUAL: usize = 56;
        Exprs {
            nodes: PrimaryMap::with_capacity(USUAL),
            unique: FxHashMap::with_capacity_and_hasher(USUAL, Default::default()),
            unknowns_made: 0,
            header_ranks: SecondaryMap::new(),
        }
    }

    pub fn kind(&self, expr: Expr) -> &Kind {
        &self.nodes[expr].kind
    }

    pub fn width(&self, expr: Expr) -> u32 {
        self.nodes[expr].width
    }

    /// The number of nodes when it is written out as a tree, which bounds the work of any walk over
    /// it.
    pub fn size(&self, expr: Expr) -> u32 {
        self.nodes[expr].size
    }

    /// The place in reverse postorder of the last block that defines a part of it. The parts all
    /// dominate the expression's use, so that block is dominated by the others.
    pub(super) fn rank(&self, expr: Expr) -> u32 {
        self.nodes[expr].rank
    }

    /// A bit for each unknown in it. Two expressions that share no bit share no unknown.
    pub(super) fn unknowns(&self, expr: Expr) -> u64 {
        self.nodes[expr].unknowns
    }

    /// Whether an expression that is used in or after a loop has its value before the loop is
    /// entered.
    pub fn exists_before(&self, expr: Expr, id: Loop) -> bool {
        self.rank(expr) < self.header_ranks[id]
    }

    pub fn as_constant(&self, expr: Expr) -> Option<u128> {
        match *self.kind(expr) {
            Kind::Const(bits) => Some(bits),
            _ => None,
        }
    }

    pub fn as_signed(&self, expr: Expr) -> Option<i128> {
        self.as_constant(expr).map(|constant| bits::signed(self.width(expr), constant))
    }

    /// The start and step of an expression that changes by the same amount on every trip, or not at
    /// all.
    pub fn as_affine(&mut self, expr: Expr, id: Loop) -> Option<(Expr, Expr)> {
        match self.kind(expr) {
            Kind::Rec(of, operands) if *of == id && operands.len() == 2 => {
                Some((operands[0], operands[1]))
            }
            _ => self.exists_before(expr, id).then(|| (expr, self.like(expr, 0))),
        }
    }

    pub fn operands(&self, expr: Expr) -> Operands {
        operands(self.kind(expr))
    }

    /// Whether the expression or any part of it passes the test.
    pub fn any(&self, expr: Expr, test: &mut impl FnMut(Expr) -> bool) -> bool {
        test(expr) || self.operands(expr).into_iter().any(|operand| self.any(operand, test))
    }

    /// The expression and its parts, each once, and each after its own parts.
    pub fn parts(&self, roots: impl IntoIterator<Item = Expr>) -> Vec<Expr> {
        let mut seen = rustc_hash::FxHashSet::default();
        let mut work: Vec<Expr> = roots.into_iter().collect();
        let mut parts = Vec::new();
        while let Some(part) = work.pop() {
            if seen.insert(part) {
                parts.push(part);
                work.extend(self.operands(part));
            }
        }
        parts.sort_unstable();
        parts
    }

    pub fn constant(&mut self, width: u32, constant: u128) -> Expr {
        self.intern(Kind::Const(constant & bits::mask(width)), width)
    }

    /// A constant of another expression's width.
    pub fn like(&mut self, other: Expr, constant: i128) -> Expr {
        self.constant(self.width(other), constant as u128)
    }

    /// `rank` is that of the value's block.
    pub(super) fn unknown(&mut self, value: Value, width: u32, rank: u32) -> Expr {
        let expr = self.intern(Kind::Unknown(value), width);
        let node = &mut self.nodes[expr];
        if node.unknowns == 0 {
            (node.rank, node.unknowns) = (rank, 1u64.rotate_left(self.unknowns_made));
            self.unknowns_made += 1;
        }
        expr
    }

    pub(super) fn intern(&mut self, kind: Kind, width: u32) -> Expr {
        let Exprs { nodes, unique, header_ranks, .. } = self;
        *unique.entry((kind, width)).or_insert_with_key(|(kind, _)| {
            let (mut size, mut rank) =
                (1u32, if let Kind::Rec(id, _) = *kind { header_ranks[id] } else { 0 });
            let mut unknowns = 0;
            for operand in operands(kind) {
                unknowns |= nodes[operand].unknowns;
                size = size.saturating_add(nodes[operand].size);
                rank = rank.max(nodes[operand].rank);
            }
            nodes.push(Node { kind: kind.clone(), width, size, rank, unknowns })
        })
    }

    /// The same operation on other operands, which are in the order of `operands`.
    pub fn rebuild(&mut self, expr: Expr, new: &[Expr]) -> Expr {
        if *self.operands(expr) == *new {
            return expr;
        }
        let width = self.width(expr);
        match self.kind(expr).clone() {
            Kind::Const(_) | Kind::Unknown(_) => expr,
            Kind::Sum(constant, terms) => {
                let terms = new
                    .iter()
                    .zip(terms.iter())
                    .map(|(&term, &(_, coefficient))| (term, coefficient));
                self.sum(width, constant, terms)
            }
            Kind::Product(_) => {
                new[1..].iter().fold(new[0], |product, &factor| self.mul(product, factor))
            }
            Kind::Div(..) => self.div(new[0], new[1]),
            Kind::Rem(..) => self.rem(new[0], new[1]),
            Kind::Extend(sign, _) => self.resize(new[0], width, sign),
            Kind::Trunc(_) => self.resize(new[0], width, Sign::Unsigned),
            Kind::Extreme(extreme, _) => self.extreme(extreme, new),
            Kind::Select(test, ..) => {
                self.select(Test::new(test.cond, new[0], new[1]), new[2], new[3])
            }
            Kind::Choose(_, k) => self.choose(new[0], k, width),
            Kind::Rec(id, _) => self.rec(id, new),
        }
    }
}

fn operands(kind: &Kind) -> Operands {
    match *kind {
        Kind::Const(_) | Kind::Unknown(_) => Operands::new(),
        Kind::Sum(_, ref terms) => terms.iter().map(|&(term, _)| term).collect(),
        Kind::Product(ref list) | Kind::Extreme(_, ref list) | Kind::Rec(_, ref list) => {
            Operands::from_slice(list)
        }
        Kind::Div(left, right) | Kind::Rem(left, right) => smallvec![left, right],
        Kind::Extend(_, operand) | Kind::Trunc(operand) | Kind::Choose(operand, _) => {
            smallvec![operand]
        }
        Kind::Select(test, if_true, if_false) => {
            smallvec![test.left, test.right, if_true, if_false]
        }
    }
}
