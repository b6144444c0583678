//! The typed tree: what is left of C once names, types and conversions are settled.
//!
//! Every conversion is explicit, pointer arithmetic is in bytes, most builtins are spelled out, and
//! an operation on constants has already been folded. `break`, `continue` and `case` are labels and
//! jumps.

mod attributes;
mod image;

use std::sync::Arc;

use cranelift_entity::{PrimaryMap, entity_impl};
use kjit_midend::ir::{self, BinaryOp, Cond, FloatCond, Pos, SourceLoop, Trap};
use rustc_hash::{FxHashMap, FxHashSet};

pub use attributes::Attributes;
pub use image::{Constant, Image};

pub use super::types::LocalId;
use super::types::{BitField, RecordId, Type};
use crate::names::Name;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ExprId(u32);
entity_impl!(ExprId, "expr");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct GlobalId(u32);
entity_impl!(GlobalId, "global");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct LabelId(u32);
entity_impl!(LabelId, "label");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RegionId(u32);
entity_impl!(RegionId, "region");

/// The arenas of one translation unit.
#[derive(Default)]
pub struct Tree {
    pub exprs: PrimaryMap<ExprId, Expr>,
    pub locals: PrimaryMap<LocalId, Local>,
    pub globals: PrimaryMap<GlobalId, Global>,
    pub labels: PrimaryMap<LabelId, Label>,
    pub regions: PrimaryMap<RegionId, Region>,
    /// How each operation that may need a runtime helper was written, by the position of its
    /// operator.
    pub written: FxHashMap<Pos, Written>,
    /// For the sanitizer: the arithmetic that the source spells, and the variables whose addresses
    /// it takes. What a builtin stands for may wrap on purpose.
    pub spelled_operations: FxHashSet<ExprId>,
    pub addressed_locals: FxHashSet<LocalId>,
    /// Those of the members that have one which a builtin can ask about.
    pub member_attributes: FxHashMap<(RecordId, Name), Attributes>,
}

pub struct Written {
    pub operator: &'static str,
    /// Before the usual arithmetic conversions.
    pub operands: Vec<ExprId>,
}

pub struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    pub pos: Pos,
}

pub enum ExprKind {
    Local(LocalId),
    Global(GlobalId),
    /// `align` is set where more is known than the type says, as for an array in a packed struct.
    Deref {
        pointer: ExprId,
        align: Option<u32>,
    },
    /// An lvalue if `base` is one. `align` is what `__alignof__` gives.
    Member {
        base: ExprId,
        name: Name,
        offset: u64,
        align: u32,
        bits: Option<BitField>,
    },
    /// A compound literal with automatic storage.
    Literal(LocalId, Initializer),

    /// The bits of a scalar, zero-extended.
    Const(Bits),
    /// The value in an lvalue.
    Read(ExprId),
    Address(ExprId),
    /// Between scalars, but not to `_Bool`; or to `void`; or to the same type, to make something no
    /// constant.
    Convert(ExprId),
    /// Cuts an integer to this many bits, and extends it again by its sign.
    Narrow(ExprId, u8),
    Binary(BinaryOp, ExprId, ExprId),
    /// Comparisons and `Logical` give 0 or 1 in any integer type.
    Compare(Cond, ExprId, ExprId),
    FloatCompare(FloatCond, ExprId, ExprId),
    /// `&&` if `all`, else `||`.
    Logical {
        all: bool,
        left: ExprId,
        right: ExprId,
    },
    Conditional {
        condition: ExprId,
        then: ExprId,
        otherwise: ExprId,
    },
    /// Evaluates `first` in order, keeping the values for `Reuse`, and then gives `value`.
    Sequence {
        first: Box<[ExprId]>,
        value: ExprId,
    },
    /// The value that an enclosing `Sequence` or `Update` has computed for an expression.
    Reuse(ExprId),
    Assign(ExprId, ExprId),
    /// Reads `target`, which `value` then reuses, and stores `value` in it.
    Update {
        target: ExprId,
        value: ExprId,
        gives_old: bool,
    },
    /// `callee` is a pointer, and the arguments have the types in which they are passed.
    Call {
        callee: ExprId,
        arguments: Box<[ExprId]>,
    },
    /// One IR instruction.
    Primitive(ir::Op, Box<[ExprId]>),
    Statements(Box<StatementExpr>),
    /// `__builtin_constant_p` of something without side effects.
    IsConstant(ExprId),
    /// `__builtin_object_size` of such a pointer, for the optimiser to answer.
    ObjectSize(ExprId, u64),
    Expect(ExprId, bool),
    Assume(ExprId),
    Trap(Trap),
    /// The operand points to the `va_list`.
    VaArg(ExprId),
    SetJump {
        buffer: ExprId,
        saves_mask: ExprId,
    },
}

/// A `u128` that does not make every node 16-byte aligned.
#[derive(Clone, Copy)]
pub struct Bits([u64; 2]);

impl Bits {
    pub fn new(bits: u128) -> Bits {
        Bits([bits as u64, (bits >> 64) as u64])
    }

    pub fn get(self) -> u128 {
        u128::from(self.0[1]) << 64 | u128::from(self.0[0])
    }
}

pub struct StatementExpr {
    pub statements: Vec<Stmt>,
    pub value: Option<ExprId>,
    /// Left once the value is known.
    pub exit: Exit,
}

/// Writes to an object that starts as zeros. A later one wins.
pub type Initializer = Box<[Write]>;

#[derive(Clone, Copy)]
pub enum Write {
    /// A scalar, or a whole struct or union.
    Value {
        offset: u64,
        bits: Option<BitField>,
        value: ExprId,
    },
    /// The first bytes of a string literal.
    String {
        offset: u64,
        size: u64,
        literal: GlobalId,
    },
    Zero {
        offset: u64,
        size: u64,
    },
    /// Copies the `size` bytes at `from` to `count` places, `stride` apart from `to` upwards.
    Repeat {
        from: u64,
        size: u64,
        to: u64,
        stride: u64,
        count: u64,
    },
}

pub struct Local {
    pub name: Option<Name>,
    pub ty: Type,
    pub pos: Pos,
    pub align: u32,
    /// From `register T x asm("r0")`.
    pub register: Option<Box<str>>,
    /// The initialiser of a `const` scalar, which gcc accepts where a constant is needed.
    pub constant: Option<ExprId>,
    pub nonstring: bool,
}

/// A function, or an object with static storage.
pub struct Global {
    /// `None` for a string or a compound literal.
    pub name: Option<Name>,
    /// From `asm("name")`.
    pub label: Option<Arc<str>>,
    pub ty: Type,
    pub pos: Pos,
    pub is_internal: bool,
    pub is_thread_local: bool,
    pub attributes: Attributes,
    /// Some declaration says `inline`.
    pub is_inline: bool,
    /// Some declaration at file scope says `inline` without `extern`.
    pub has_plain_inline: bool,
    /// Some declaration at file scope says `extern`, or does not say `inline`.
    pub has_external_declaration: bool,
    /// The definition says `extern inline`.
    pub is_extern_inline: bool,
    /// It is declared only by a call.
    pub is_implicit: bool,
    /// It is defined at file scope in the main file.
    pub in_main_file: bool,
    pub definition: Definition,
}

pub enum Definition {
    None,
    /// An object without an initialiser.
    Zero,
    Data(Image),
    /// A function in a header, whose body is checked only if something needs it.
    Unchecked,
    Body(Box<Body>),
    /// `register T x asm("sp")` at file scope; the register is the label.
    Register,
}

pub struct Body {
    /// They have the types in which the arguments arrive.
    pub params: Vec<LocalId>,
    pub statements: Vec<Stmt>,
    pub end: Pos,
    pub loops: Vec<SourceLoop>,
    /// Where a computed `goto` may lead.
    pub addressed_labels: Vec<LabelId>,
    pub calls_set_jump: bool,
}

pub struct Label {
    pub region: Option<RegionId>,
    /// Where a named label is defined.
    pub pos: Option<Pos>,
    /// A `goto` names it, or its address is taken, so code further down may jump to it.
    pub is_used: bool,
}

impl LabelId {
    /// What `&&label` gives.
    pub fn address(self) -> u64 {
        u64::from(self.0) + 1
    }
}

/// A stretch of a function that a jump cannot simply leave or enter.
pub struct Region {
    pub parent: Option<RegionId>,
    pub depth: u32,
    pub kind: RegionKind,
}

#[derive(Clone, Copy)]
pub enum RegionKind {
    /// The scope of a variable with a `cleanup` attribute, and the call.
    Cleanup(ExprId),
    /// The scope of a variable-length array, and what releases it.
    Array(ExprId),
    StatementExpr,
}

/// A move from inside one region to inside another.
#[derive(Clone, Copy)]
pub struct Exit {
    pub from: Option<RegionId>,
    pub to: Option<RegionId>,
}

pub struct Stmt {
    pub kind: StmtKind,
    pub pos: Pos,
    /// It holds a label, so it may run although the code before it never does.
    pub has_label: bool,
}

pub enum StmtKind {
    Expr(ExprId),
    /// The point where a variable comes to life.
    Declare(LocalId, Option<Initializer>),
    /// The end of a scope.
    Leave(Exit),
    If {
        arms: Vec<(ExprId, Vec<Stmt>)>,
        otherwise: Vec<Stmt>,
    },
    Loop(Box<Loop>),
    Switch(Box<Switch>),
    Label(LabelId),
    Goto {
        label: LabelId,
        from: Option<RegionId>,
    },
    ComputedGoto {
        address: ExprId,
        from: Option<RegionId>,
    },
    Return {
        value: Option<ExprId>,
        from: Option<RegionId>,
    },
    Asm(Box<Asm>),
}

pub struct Loop {
    pub condition: Option<ExprId>,
    pub tests_first: bool,
    /// It is `do ... while (0)`, which is no loop to anyone.
    pub runs_once: bool,
    pub body: Vec<Stmt>,
    pub step: Option<ExprId>,
    pub on_continue: LabelId,
    pub on_break: LabelId,
}

pub struct Switch {
    pub value: ExprId,
    pub cases: Vec<Case>,
    pub default: Option<LabelId>,
    pub body: Vec<Stmt>,
    pub on_break: LabelId,
}

/// The values from `first` to `first + extra`, as bits of the switch's type.
pub struct Case {
    pub first: u128,
    pub extra: u128,
    pub label: LabelId,
    pub pos: Pos,
}

pub struct Asm {
    pub description: Arc<ir::Asm>,
    /// Lvalues.
    pub outputs: Vec<ExprId>,
    /// Lvalues for operands in memory, otherwise values.
    pub inputs: Vec<ExprId>,
    pub labels: Vec<LabelId>,
    pub from: Option<RegionId>,
}

impl Stmt {
    pub fn new(kind: StmtKind, pos: Pos) -> Stmt {
        let has_label = match &kind {
            StmtKind::Label(_) => true,
            StmtKind::If { arms, otherwise } => {
                arms.iter().any(|(_, arm)| has_label(arm)) || has_label(otherwise)
            }
            StmtKind::Loop(repeated) => has_label(&repeated.body),
            StmtKind::Switch(switch) => has_label(&switch.body),
            _ => false,
        };
        Stmt { kind, pos, has_label }
    }
}

pub fn has_label(statements: &[Stmt]) -> bool {
    statements.iter().any(|statement| statement.has_label)
}

impl Global {
    /// An undefined external symbol.
    pub fn new(name: Option<Name>, ty: Type, pos: Pos) -> Global {
        Global {
            name,
            label: None,
            ty,
            pos,
            is_internal: false,
            is_thread_local: false,
            attributes: Attributes::default(),
            is_inline: false,
            has_plain_inline: false,
            has_external_declaration: false,
            is_extern_inline: false,
            is_implicit: false,
            in_main_file: false,
            definition: Definition::None,
        }
    }

    /// Whether its body serves for inlining only, by GNU's rule or by C11 6.7.4.
    pub fn is_inline_only(&self) -> bool {
        let by_rule = match self.attributes.gnu_inline {
            true => self.is_extern_inline && !self.has_plain_inline,
            false => self.is_inline && !self.has_external_declaration,
        };
        by_rule && !self.is_internal
    }

    pub fn is_defined(&self) -> bool {
        !matches!(self.definition, Definition::None | Definition::Register)
            || self.attributes.alias.is_some()
    }
}

impl std::ops::Index<ExprId> for Tree {
    type Output = Expr;

    fn index(&self, id: ExprId) -> &Expr {
        &self.exprs[id]
    }
}

impl Tree {
    pub fn constant(&self, id: ExprId) -> Option<u128> {
        if let ExprKind::Const(bits) = self[id].kind { Some(bits.get()) } else { None }
    }

    /// Whether it designates memory, which a member of a returned struct does without being an
    /// lvalue.
    pub fn is_place(&self, id: ExprId) -> bool {
        use ExprKind::*;
        matches!(self[id].kind, Local(_) | Global(_) | Deref { .. } | Member { .. } | Literal(..))
    }

    pub fn is_lvalue(&self, id: ExprId) -> bool {
        match self[id].kind {
            ExprKind::Member { base, .. } => self.is_lvalue(base),
            _ => self.is_place(id),
        }
    }

    pub fn bit_field(&self, id: ExprId) -> Option<BitField> {
        if let ExprKind::Member { bits, .. } = self[id].kind { bits } else { None }
    }

    /// The function or object whose address an expression plainly is.
    pub fn addressed_global(&self, id: ExprId) -> Option<GlobalId> {
        match self[id].kind {
            ExprKind::Convert(inner) => self.addressed_global(inner),
            ExprKind::Address(place) => match self[place].kind {
                ExprKind::Global(global) => Some(global),
                _ => None,
            },
            _ => None,
        }
    }

    /// The register that a global register variable stands for.
    pub fn global_register(&self, id: ExprId) -> Option<&str> {
        let ExprKind::Global(global) = self[id].kind else { return None };
        let global = &self.globals[global];
        global.label.as_deref().filter(|_| matches!(global.definition, Definition::Register))
    }

    /// The regions that a jump leaves, innermost first, and those that it enters.
    pub fn crossed(&self, Exit { mut from, mut to }: Exit) -> (Vec<RegionKind>, Vec<RegionKind>) {
        let depth =
            |region: Option<RegionId>| region.map_or(0, |region| self.regions[region].depth);
        let (mut left, mut entered) = (Vec::new(), Vec::new());
        while from != to {
            let (deeper, list) = if depth(from) >= depth(to) {
                (&mut from, &mut left)
            } else {
                (&mut to, &mut entered)
            };
            let Some(region) = *deeper else { break };
            list.push(self.regions[region].kind);
            *deeper = self.regions[region].parent;
        }
        (left, entered)
    }

    /// Describes the region, if any, that a jump would enter although none may.
    pub fn barred_entry(&self, jump: Exit) -> Option<&'static str> {
        self.crossed(jump).1.into_iter().find_map(|region| match region {
            RegionKind::Cleanup(_) => None,
            RegionKind::Array(_) => Some("the scope of a variable-length array"),
            RegionKind::StatementExpr => Some("a statement expression"),
        })
    }

    pub fn has_side_effects(&self, expr: ExprId) -> bool {
        use ExprKind::*;
        let any =
            |operands: &[ExprId]| operands.iter().any(|&operand| self.has_side_effects(operand));
        match self[expr].kind {
            Local(_) | Global(_) | Const(_) | Reuse(_) | IsConstant(_) | ObjectSize(..) => false,
            Read(place) => {
                self[place].ty.is_volatile() || self[place].ty.is_atomic() || any(&[place])
            }
            Deref { pointer: inner, .. } | Member { base: inner, .. } => any(&[inner]),
            Address(inner) | Convert(inner) | Narrow(inner, _) | Expect(inner, _) => any(&[inner]),
            Binary(_, left, right) | Compare(_, left, right) | FloatCompare(_, left, right) => {
                any(&[left, right])
            }
            Logical { left, right, .. } => any(&[left, right]),
            Conditional { condition, then, otherwise } => any(&[condition, then, otherwise]),
            Sequence { ref first, value } => any(first) || any(&[value]),
            Primitive(ref op, ref arguments) => !op.is_pure() || any(arguments),
            Call { callee, ref arguments } => {
                let attributes =
                    self.addressed_global(callee).map(|global| &self.globals[global].attributes);
                !attributes.is_some_and(|attributes| attributes.is_const || attributes.pure)
                    || any(arguments)
            }
            Literal(..)
            | Assign(..)
            | Update { .. }
            | Statements(_)
            | Assume(_)
            | Trap(_)
            | SetJump { .. }
            | VaArg(_) => true,
        }
    }
}
