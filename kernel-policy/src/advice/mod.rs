//! What to write instead of an operation that needs a missing helper.
//!
//! The advice for a division is an expression with the value and the type of the original, in this
//! build and in every other build of the same source. `types` works out what the operands can be
//! in those builds, `replacement` chooses the expression, and `edit` fits it into the user's text,
//! with `extent` to say where the operands start and end.

mod edit;
mod extent;
mod replacement;
mod types;

use std::cell::OnceCell;

use kjit_midend::ir::{MacroUse, OperationNote, Pos, Unit};
use rustc_hash::FxHashMap;

use edit::Editor;
pub use edit::{Edit, Piece, Spot};
use replacement::{Form, Replacement};
use types::Operands;

pub const FLOAT: &str = "use integers in fixed point, as in `x * 115 / 100`, or cast a constant \
    expression to an integer so that it folds";

pub const LOOP: &str = "hide the counter with `asm(\"\" : \"+r\"(counter))` in the loop, or make \
    it 32 bits wide if its values fit";

pub const SWITCH: &str = "compile this file with `-fno-jump-tables`";

/// For a division whose types are unknown.
pub const ANY_DIVISION: &str = "use the function from <linux/math64.h> that suits the operands' \
    types: `div_u64`, `div_s64`, `div64_u64`, `div64_s64` or their kin";

const WIDEST_DIVISION: &str = "divide in 64 bits: Linux has no function for a 128-bit division";

const NO_HELPERS: &str =
    "divide in 32 bits, or in a function of your own: these headers have no 64-bit division";

/// Where the helpers are looked for. Before Linux 5.11, `kernel.h` held what `math.h` does.
const HEADERS: [&str; 4] = ["linux/math64.h", "linux/math.h", "linux/ktime.h", "linux/kernel.h"];

/// The files whose rounding macros mean what `Form` says. A driver's own `roundup` may not.
const HOMES_OF_MACROS: [&str; 3] = ["linux/math.h", "linux/const.h", "linux/kernel.h"];

/// The divisions of one use of `mult_frac` lie within this many tokens of each other.
const SPAN_OF_MULT_FRAC: u32 = 64;

/// Each bit-counting builtin as an expression over `<linux/bitops.h>`.
const BUILTINS: [(&str, &str); 12] = [
    ("popcount", "hweight32(a)"),
    ("popcountl", "hweight_long(a)"),
    ("popcountll", "hweight64(a)"),
    ("parity", "hweight32(a) & 1"),
    ("parityl", "hweight_long(a) & 1"),
    ("parityll", "hweight64(a) & 1"),
    ("ffs", "ffs(a)"),
    ("ffsl", "a ? __ffs(a) + 1 : 0"),
    ("ffsll", "a ? __ffs64(a) + 1 : 0"),
    ("clrsb", "31 - fls(a < 0 ? ~a : a)"),
    ("clrsbl", "BITS_PER_LONG - 1 - fls_long(a < 0 ? ~a : a)"),
    ("clrsbll", "63 - fls64(a < 0 ? ~a : a)"),
];

/// For a helper of which only the name is known, as in an object.
pub fn for_helper(symbol: &str) -> &'static str {
    let atomics = "use `atomic_t`, `atomic64_t` or `cmpxchg64` from <linux/atomic.h>";
    let advice = [
        ("__popcount", "use the `hweight` of the operand's width, from <linux/bitops.h>"),
        ("__parity", "use bit 0 of the `hweight` of the operand's width, from <linux/bitops.h>"),
        ("__ffs", "use the `ffs` of the operand's width, from <linux/bitops.h>"),
        ("__clrsb", "count with the `fls` of the operand's width, from <linux/bitops.h>"),
        ("__gnu_thumb1_case", SWITCH),
        ("__sync_synchronize", "use `smp_mb` from <asm/barrier.h>"),
        ("__sync_", atomics),
        ("__atomic_", atomics),
    ];
    let found = advice.into_iter().find(|(start, _)| symbol.starts_with(start));
    found.map_or("write the operation with the kernel's own functions", |(_, advice)| advice)
}

pub struct Advice {
    pub help: String,
    /// The change to the source that follows the advice, or why there is no safe one.
    pub edit: Result<Edit, &'static str>,
}

/// Advises on the operations of one translation unit. It reads nothing until it is asked.
pub struct Adviser<'a> {
    unit: &'a Unit,
    spellings: OnceCell<Vec<&'a str>>,
    /// The first of `HEADERS` that has each name.
    helpers: OnceCell<FxHashMap<&'a str, &'static str>>,
    editor: OnceCell<Editor<'a>>,
}

/// A division as the user wrote it, and what replaces it.
struct Plan {
    form: Form,
    /// The operator. Of the several in one macro, it is the same whichever was asked about.
    pos: Pos,
    /// How many macros the user's operator or macro is inside.
    depth: usize,
    replacement: Replacement,
}

impl<'a> Adviser<'a> {
    pub fn new(unit: &'a Unit) -> Adviser<'a> {
        let (spellings, helpers, editor) = Default::default();
        Adviser { unit, spellings, helpers, editor }
    }

    /// `None` if there is no better advice for the operator than its rule's.
    pub fn advise(&self, operator: Pos) -> Option<Advice> {
        let note = self.unit.notes.get(&operator)?;
        let words = |help: String| Advice { help, edit: Err("no expression replaces it") };
        if let Some(builtin) = note.operator.strip_prefix("__builtin_") {
            let (_, expression) = BUILTINS.iter().find(|(name, _)| *name == builtin)?;
            let edit = Err("only divisions are rewritten");
            return Some(Advice {
                help: format!("use `{expression}` from <linux/bitops.h>"),
                edit,
            });
        }
        if note.operands.iter().all(|operand| operand.terms.is_empty()) {
            return None;
        } else if note.operands.iter().any(|operand| operand.bits > 64) {
            return Some(words(WIDEST_DIVISION.into()));
        }
        let Some(plan) = self.plan(operator) else { return Some(words(NO_HELPERS.into())) };
        let editor = self.editor.get_or_init(|| Editor::new(&*self.unit.sources, self.spellings()));
        let edit = editor.edit(&plan, |copy| {
            let other = self.unit.notes.contains_key(&copy).then(|| self.plan(copy))?;
            Some(other.is_some_and(|other| other.replacement == plan.replacement))
        });
        Some(Advice { help: plan.replacement.help(plan.form), edit })
    }

    fn spellings(&self) -> &[&'a str] {
        self.spellings.get_or_init(|| self.unit.sources.spellings())
    }

    fn plan(&self, operator: Pos) -> Option<Plan> {
        let macros = self.unit.sources.macros(operator);
        let (form, depth) = match kernel_macro(&macros) {
            Some(found) => found,
            None => (Form::of_operator(self.unit.notes[&operator].operator)?, macros.len()),
        };
        let (first, pos) = if form == Form::Fraction {
            self.ends_of_fraction(operator)
        } else {
            (operator, operator)
        };
        let operands = |pos: Pos| {
            let note: &OperationNote = &self.unit.notes[&pos];
            Operands::new(note, form.copies_divisor(), |pos| self.is_plain_number(pos))
        };
        let header_of = |name: &str| self.helpers().get(name).copied();
        let replacement = Replacement::choose(form, &operands(pos)?, operands(first), header_of)?;
        Some(Plan { form, pos, depth, replacement })
    }

    /// The first and the last division in the body of the `mult_frac` that holds this one.
    fn ends_of_fraction(&self, operator: Pos) -> (Pos, Pos) {
        let sources = &*self.unit.sources;
        let trail = |pos: Pos| {
            let mut macros = sources.macros(pos);
            let innermost = macros.pop()?;
            Some((innermost.position, (sources.position(pos), macros, innermost.name)))
        };
        let own = trail(operator).map(|(_, path)| path);
        let near = operator.0.saturating_sub(SPAN_OF_MULT_FRAC)..operator.0 + SPAN_OF_MULT_FRAC;
        let mut siblings: Vec<_> = near
            .map(Pos)
            .filter(|pos| self.unit.notes.contains_key(pos))
            .filter_map(|pos| Some((trail(pos)?, pos)))
            .filter(|((_, path), _)| Some(path) == own.as_ref())
            .map(|((in_body, _), pos)| (in_body, pos))
            .collect();
        siblings.sort();
        let end = |sibling: Option<&(_, Pos)>| sibling.map_or(operator, |&(_, pos)| pos);
        (end(siblings.first()), end(siblings.last()))
    }

    /// Whether the token is a number that no configuration changes, as one does `HZ`.
    fn is_plain_number(&self, pos: Pos) -> bool {
        let varies = |used: &MacroUse| {
            ["CONFIG_", "__", "BITS_PER_"].iter().any(|start| used.name.starts_with(start))
        };
        let spelling = self.spellings().get(pos.0 as usize);
        spelling.is_some_and(|text| text.starts_with(|first: char| first.is_ascii_digit()))
            && !self.unit.sources.macros(pos).iter().any(varies)
    }

    fn helpers(&self) -> &FxHashMap<&'a str, &'static str> {
        self.helpers.get_or_init(|| {
            let names = |header: &'static str| {
                let tokens = self.unit.sources.header_tokens(header);
                tokens.into_iter().map(move |token| (token.text, header))
            };
            HEADERS.into_iter().rev().flat_map(names).collect()
        })
    }
}

/// The outermost of Linux's rounding macros in a chain, and how many macros are outside it.
fn kernel_macro(macros: &[MacroUse]) -> Option<(Form, usize)> {
    let is_linux =
        |used: &MacroUse| HOMES_OF_MACROS.iter().any(|home| used.position.file.ends_with(home));
    let own = macros.iter().rposition(|used| !is_linux(used)).map_or(0, |last| last + 1);
    (own..macros.len()).find_map(|depth| Some((Form::of_macro(&macros[depth].name)?, depth)))
}
