//! Finds the immediates and shifted operands that cover parts of the graph.

use kjit_midend::target::BackEnd;

use super::Arm;
use super::inst::{Immediate, Inst, Op, Operand, Shift};
use crate::emit::frame::Area;
use crate::emit::graph::{Alu, Graph, Kind, Word};
use crate::emit::select::Selector;

/// A data-processing instruction whose registers are not named yet.
#[derive(Clone, Copy)]
pub struct Form {
    pub op: Op,
    pub left: Option<Word>,
    pub right: Operand<Word>,
}

impl Form {
    pub fn new(op: Op, left: Word, right: Operand<Word>) -> Form {
        Form { op, left: Some(left), right }
    }

    pub fn moving(right: Operand<Word>) -> Form {
        Form { op: Op::Mov, left: None, right }
    }
}

/// The operation with a constant, or its twin with the opposite constant, if either constant can be
/// encoded.
pub fn with_immediate(op: Op, value: u32) -> Option<(Op, Immediate)> {
    let twin = match op {
        Op::Add => Some((Op::Sub, value.wrapping_neg())),
        Op::Sub => Some((Op::Add, value.wrapping_neg())),
        Op::Cmp => Some((Op::Cmn, value.wrapping_neg())),
        Op::And => Some((Op::Bic, !value)),
        Op::Mov => Some((Op::Mvn, !value)),
        Op::Adc => Some((Op::Sbc, !value)),
        Op::Sbc => Some((Op::Adc, !value)),
        _ => None,
    };
    [(op, value)].into_iter().chain(twin).find_map(|(op, value)| Some((op, Immediate::new(value)?)))
}

/// A product that one addition or reversed subtraction of a shifted copy gives, with the shift.
pub fn as_shift_and_add(factor: u32) -> Option<(Op, u8)> {
    let choices = [(Op::Add, factor.wrapping_sub(1)), (Op::Rsb, factor.wrapping_add(1))];
    choices
        .into_iter()
        .find(|(_, power)| power.is_power_of_two())
        .map(|(op, power)| (op, power.ilog2() as u8))
}

/// Whether a mask is the low bits of a word.
pub fn is_low_mask(mask: u32) -> bool {
    mask.wrapping_add(1).is_power_of_two()
}

/// Whether a floating argument takes instructions of its own.
pub fn is_costly(graph: &Graph, user: Word, argument: usize) -> bool {
    let node = &graph[user];
    let value = match (graph[node.args[argument]].kind, node.kind) {
        // The allocator would have to copy it to its register anyway.
        (_, Kind::Call(_)) => return false,
        (Kind::Const(value), _) => value,
        (Kind::Frame(Area::Near | Area::Outgoing, _), Kind::Load(_) | Kind::Store(_))
            if argument == 0 =>
        {
            return false;
        }
        (Kind::Frame(area, _), _) => return area == Area::Near || area == Area::Far,
        _ => return true,
    };
    let op = match node.kind {
        Kind::Alu(Alu::Mul) => return as_shift_and_add(value).is_none(),
        Kind::WideMul { .. } => return true,
        Kind::Store(_) => return true,
        Kind::Alu(Alu::And) if is_low_mask(value) => return false,
        Kind::Alu(Alu::Xor) if value == u32::MAX => return false,
        Kind::Alu(Alu::And) => Op::And,
        Kind::Alu(Alu::Or | Alu::Xor) => Op::Orr,
        Kind::Alu(Alu::Add) | Kind::Carrying(_) => Op::Add,
        Kind::Compare(_) => Op::Cmp,
        _ => Op::Mov,
    };
    with_immediate(op, value).is_none()
}

impl Selector<'_, Arm> {
    pub fn is_v7(&self) -> bool {
        self.graph.target.back_end == BackEnd::Armv7
    }

    /// The node as a shifted register, if it is a shift that needs no other instruction.
    pub fn as_shift(&self, word: Word) -> Option<Operand<Word>> {
        let node = &self.graph[word];
        let Kind::Alu(op) = node.kind else { return None };
        let (value, count) = (node.args[0], node.args[1]);
        let shift = match op {
            Alu::Shl | Alu::ShlOut => Shift::Lsl,
            Alu::LShr | Alu::LShrOut => Shift::Lsr,
            Alu::AShr => Shift::Asr,
            Alu::RotateLeft => Shift::Ror,
            _ => return None,
        };
        match (op, self.graph.constant(count)) {
            (Alu::RotateLeft, Some(count)) => {
                Some(Operand::Shifted(value, shift, 32 - count as u8))
            }
            (Alu::RotateLeft, None) => {
                Some(Operand::ShiftedBy(value, shift, self.graph.negation_of(count)?))
            }
            (_, Some(count)) => Some(Operand::Shifted(value, shift, count as u8)),
            (Alu::ShlOut | Alu::LShrOut, None) => Some(Operand::ShiftedBy(value, shift, count)),
            (_, None) => {
                (self.graph.largest(count) < 32).then_some(Operand::ShiftedBy(value, shift, count))
            }
        }
    }

    /// A shift by a constant is free in each user, so it is covered even if it has a few.
    pub fn covered_shift(&self, word: Word) -> Option<Operand<Word>> {
        self.as_shift(word).filter(|shift| match shift {
            Operand::Shifted(..) => {
                self.is_local(word) && self.graph[word].uses <= 2 && !self.is_needed(word)
            }
            _ => self.can_cover(word),
        })
    }

    pub fn flexible(&self, word: Word) -> Operand<Word> {
        self.covered_shift(word).unwrap_or(Operand::plain(word))
    }

    /// `left op right`, or `right reversed left` if that lets an immediate or a shift be covered.
    pub fn form(&self, op: Op, reversed: Op, left: Word, right: Word) -> Form {
        let immediate = |op, register, constant| {
            let (op, immediate) = with_immediate(op, self.graph.constant(constant)?)?;
            Some(Form::new(op, register, Operand::Immediate(immediate)))
        };
        let shifted =
            |op, register, shift| Some(Form::new(op, register, self.covered_shift(shift)?));
        (immediate(op, left, right).or_else(|| immediate(reversed, right, left)))
            .or_else(|| shifted(op, left, right).or_else(|| shifted(reversed, right, left)))
            .unwrap_or(Form::new(op, left, Operand::plain(right)))
    }

    pub fn move_of(&self, word: Word) -> Form {
        match self.graph.constant(word).and_then(|value| with_immediate(Op::Mov, value)) {
            Some((op, immediate)) => Form { op, left: None, right: Operand::Immediate(immediate) },
            None => Form::moving(Operand::plain(word)),
        }
    }

    /// The node as one data-processing instruction.
    pub fn as_data(&self, word: Word) -> Option<Form> {
        let (graph, node) = (self.graph, &self.graph[word]);
        let Kind::Alu(op) = node.kind else { return None };
        let (left, right) = (node.args[0], node.args[1]);
        let cleared = |kept, mask: Word| {
            let mask = graph.complement_of(mask).filter(|_| self.is_local(mask))?;
            Some(Form::new(Op::Bic, kept, self.flexible(mask)))
        };
        Some(match op {
            Alu::Add => self.form(Op::Add, Op::Add, left, right),
            Alu::Sub => self.form(Op::Sub, Op::Rsb, left, right),
            Alu::Or => self.form(Op::Orr, Op::Orr, left, right),
            Alu::Xor if graph.complement_of(word).is_some() => {
                Form { op: Op::Mvn, left: None, right: self.flexible(left) }
            }
            Alu::Xor => self.form(Op::Eor, Op::Eor, left, right),
            Alu::And => cleared(left, right)
                .or(cleared(right, left))
                .unwrap_or_else(|| self.form(Op::And, Op::And, left, right)),
            Alu::Mul => {
                let (op, count) = as_shift_and_add(graph.constant(right)?)?;
                Form::new(op, left, Operand::Shifted(left, Shift::Lsl, count))
            }
            _ => Form::moving(self.as_shift(word)?),
        })
    }

    /// Appends the instruction. Without a result, it is a comparison.
    pub fn data(&mut self, form: Form, to: Option<Word>, sets_flags: bool) {
        let (left, right) =
            (form.left.map(|left| self.read(left)), form.right.map(|word| self.read(word)));
        let to = to.map(|to| self.write(to));
        self.push(Inst::Data { cond: None, op: form.op, sets_flags, to, left, right });
    }

    /// A temporary that holds the instruction's result.
    pub fn computed(&mut self, form: Form) -> Word {
        let temporary = self.temporary();
        self.beforehand(|this| this.data(form, Some(temporary), false));
        temporary
    }
}
