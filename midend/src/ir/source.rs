//! Where code came from, and what the source said that SSA forgets.
//!
//! The side tables are keyed by position, so they survive inlining and cloning with no help from
//! the passes.

use std::sync::Arc;

use cranelift_entity::entity_impl;
use rustc_hash::FxHashMap;

/// One token of a preprocessed translation unit. Positions grow in the order of the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Pos(pub u32);

impl Pos {
    pub const UNKNOWN: Pos = Pos(u32::MAX);
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct UnitId(u32);
entity_impl!(UnitId, "unit");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FrameId(u32);
entity_impl!(FrameId, "frame");

impl FrameId {
    /// The frame of the function itself.
    pub const OUTERMOST: FrameId = FrameId(0);
}

/// A function, or one inlined copy of a function in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    pub function: Arc<str>,
    pub unit: UnitId,
    pub called_from: Option<Loc>,
}

/// A position in the unit of one of the function's frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Loc {
    pub pos: Pos,
    pub frame: FrameId,
}

impl Loc {
    pub const UNKNOWN: Loc = Loc::at(Pos::UNKNOWN);

    pub const fn at(pos: Pos) -> Loc {
        Loc { pos, frame: FrameId::OUTERMOST }
    }
}

/// Lines and columns count from 1, and columns count characters.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Position {
    pub file: Arc<str>,
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MacroUse {
    pub name: Arc<str>,
    /// The place in the macro's definition.
    pub position: Position,
}

/// A token before any macro is expanded, from one line and column to just before another.
pub struct WrittenToken<'a> {
    pub text: &'a str,
    pub start: (u32, u32),
    pub end: (u32, u32),
    pub starts_line: bool,
}

/// Turns positions into text when a message needs them; the frontend implements it.
pub trait Sources: Send + Sync {
    /// Where the user wrote the token: a macro's argument where it stands, a macro's body where the
    /// macro is used.
    fn position(&self, pos: Pos) -> Option<Position>;

    /// The macros whose bodies the token came through, outermost first.
    fn macros(&self, pos: Pos) -> Vec<MacroUse>;

    /// One line of a file, without its line ending.
    fn line_text(&self, file: &str, line: u32) -> Option<String>;

    /// The text of the token at each `Pos`.
    fn spellings(&self) -> Vec<&str> {
        Vec::new()
    }

    /// The tokens of one of the unit's files, with its directives and all their branches.
    fn written_tokens(&self, _file: &str) -> Vec<WrittenToken<'_>> {
        Vec::new()
    }

    /// Likewise for a header on the search path, whether or not the unit includes it.
    fn header_tokens(&self, _name: &str) -> Vec<WrittenToken<'_>> {
        Vec::new()
    }

    /// Whether the name is a macro at the end of the unit.
    fn is_macro(&self, _name: &str) -> bool {
        false
    }
}

/// For IR that came from its text form.
pub struct NoSources;

impl Sources for NoSources {
    fn position(&self, _: Pos) -> Option<Position> {
        None
    }

    fn macros(&self, _: Pos) -> Vec<MacroUse> {
        Vec::new()
    }

    fn line_text(&self, _: &str, _: u32) -> Option<String> {
        None
    }
}

/// The side tables of one translation unit.
#[derive(Clone)]
pub struct Unit {
    pub sources: Arc<dyn Sources>,
    /// For each division, remainder, floating operation and bit-counting or atomic builtin, by the
    /// position of its operator.
    pub notes: FxHashMap<Pos, OperationNote>,
    /// By function, the operators that shift an unsigned type left by a count that varies.
    pub unsigned_shifts: FxHashMap<Arc<str>, Vec<Pos>>,
    /// The loops and labels of every lowered function, in source order.
    pub loops: Vec<SourceLoop>,
    /// The place and text of each `asm` at file scope. None is assembled.
    pub assembly: Vec<(Pos, String)>,
}

impl Unit {
    pub fn new(sources: Arc<dyn Sources>) -> Unit {
        Unit {
            sources,
            notes: FxHashMap::default(),
            unsigned_shifts: FxHashMap::default(),
            loops: Vec::new(),
            assembly: Vec::new(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OperationNote {
    /// As written: `/`, `%=`, `__builtin_ffsll`.
    pub operator: &'static str,
    pub operands: Vec<WrittenOperand>,
}

/// An operand before the usual arithmetic conversions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WrittenOperand {
    /// With its typedef name: `loff_t`.
    pub type_name: String,
    /// Without: `long long`.
    pub plain_type: String,
    pub bits: u32,
    pub signed: bool,
    /// The width and sign that are left when widening casts are peeled off: 32 bits for
    /// `(u64)count`.
    pub narrowest_bits: u32,
    pub narrowest_signed: bool,
    /// A constant expression, as opposed to a variable whose value the passes find.
    pub is_constant: bool,
    /// For an operand wider than a word, the part that made it so, and its description: "`offs`, a
    /// `loff_t`".
    pub width_origin: Option<(Pos, String)>,
    /// Only in an integer division that is wider than a word, the parts of the operand.
    pub terms: Vec<Term>,
    /// In such a division, whether a second evaluation would do nothing new.
    pub is_repeatable: bool,
}

/// A part of an operand whose type is not the result of arithmetic: `count` and `2` in `count * 2`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Term {
    /// With its typedef name.
    pub type_name: String,
    pub bits: u32,
    pub signed: bool,
    /// A `long` or a pointer.
    pub is_word: bool,
    pub constant: Option<i128>,
    pub pos: Pos,
    pub role: TermRole,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TermRole {
    Own,
    /// A variable of a statement expression. The terms of its first value follow it.
    Copy,
    /// It bears on the operand's value but not on its type, as under a cast.
    Cast,
}

/// A `for`, `while` or `do`, or a label, which is a loop if a `goto` jumps back to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceLoop {
    /// The keyword or the label. `BlockData::source_loop` refers to it.
    pub pos: Pos,
    /// The last token of the statement.
    pub end: Pos,
    pub function: Arc<str>,
    /// 1 for an outermost loop.
    pub depth: u32,
    pub is_label: bool,
    /// The first token of the body, unless the body runs before any test, as in `do` and
    /// `for (;;)`. An exit before it leaves without running the body.
    pub body: Option<Pos>,
    /// The count of a `#pragma GCC unroll` before it.
    pub unroll: Option<u32>,
}
