//! Fits a replacement into the user's text, where that keeps the meaning of every expansion.
//!
//! The text that is edited is the operator with its operands, or the rounding macro with its
//! arguments. It stands in a function, in the argument of a macro, or in the body of a macro that a
//! `.c` file defines, since only then are all its uses in sight.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use kjit_midend::ir::{Pos, Position, Sources, WrittenToken};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Plan;
use super::extent::{Reader, is_word, type_names};
use super::replacement::Form;

/// A line and a column, from 1. Columns count characters.
pub type Spot = (u32, u32);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub file: Arc<str>,
    pub replaced: Range<Spot>,
    pub pieces: Vec<Piece>,
    /// Where to add an `#include`, and of what.
    pub include: Option<(Spot, &'static str)>,
}

/// The source is copied by its place, since it need not be UTF-8.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    Text(String),
    Source(Range<Spot>),
    /// What stood between two tokens, which is worth keeping if it is a comment or a line's end.
    Gap(Range<Spot>),
}

type Refusable<T> = Result<T, &'static str>;

const UNCLEAR: &str = "a macro or a directive hides where its operands end";

/// The names that Linux's helper macros declare around their arguments.
const CAPTURED: [&str; 5] = ["_tmp", "__x", "__d", "__base", "__rem"];

/// A file's tokens, as they are written.
struct File<'a> {
    tokens: Vec<WrittenToken<'a>>,
    spellings: Vec<&'a str>,
    directives: Vec<Range<usize>>,
}

pub struct Editor<'a> {
    sources: &'a dyn Sources,
    /// The unit after preprocessing, by `Pos`.
    expanded: Vec<&'a str>,
    type_names: FxHashSet<&'a str>,
    /// The division operators of the unit, by each place that `trail` gives for them.
    operators: FxHashMap<Position, Vec<Pos>>,
    files: RefCell<FxHashMap<Arc<str>, Rc<File<'a>>>>,
}

/// The text to replace, as indices of a file's tokens.
struct Site<'a> {
    place: Position,
    file: Rc<File<'a>>,
    whole: Range<usize>,
    operands: Vec<Range<usize>>,
}

impl<'a> Editor<'a> {
    pub fn new(sources: &'a dyn Sources, expanded: &[&'a str]) -> Editor<'a> {
        let mut operators = FxHashMap::<_, Vec<_>>::default();
        for (pos, _) in (0..).zip(expanded).filter(|(_, it)| ["/", "%", "/=", "%="].contains(it)) {
            for place in trail(sources, Pos(pos)).into_iter().take(2) {
                operators.entry(place).or_default().push(Pos(pos));
            }
        }
        let (type_names, files) = (type_names(expanded), RefCell::default());
        Editor { sources, expanded: expanded.to_vec(), type_names, operators, files }
    }

    /// `agrees` says whether another copy of the operator has the same replacement, or `None` if
    /// that copy is never evaluated.
    pub(super) fn edit(
        &self,
        plan: &Plan,
        agrees: impl Fn(Pos) -> Option<bool>,
    ) -> Refusable<Edit> {
        let trail = trail(self.sources, plan.pos);
        let place = trail.get(plan.depth).ok_or(UNCLEAR)?;
        if plan.depth > 1 || plan.depth == 1 && !place.file.ends_with(".c") {
            return Err("it is in a macro whose other uses are out of sight");
        }
        let site = self.site(plan, place).ok_or(UNCLEAR)?;

        // A macro may repeat its argument, and a macro's body stands for all its uses.
        let is_copy = |&pos: &Pos| self::trail(self.sources, pos).last() == trail.last();
        let copies = self.operators.get(place).into_iter().flatten().copied();
        let copies: Vec<Pos> = copies.filter(is_copy).collect();
        let mut uses = FxHashMap::<_, bool>::default();
        for &copy in &copies {
            let verdict = agrees(copy);
            if verdict == Some(false) {
                return Err("its operands have other types in another expansion");
            } else if !plan.form.is_macro() && !self.reads_alike(&site, plan.depth, copy) {
                return Err(UNCLEAR);
            }
            *uses.entry(self.sources.position(copy)).or_default() |= verdict.is_some();
        }
        if plan.depth == 1 && !(uses.values().all(|&seen| seen) && self.uses(&site) == uses.len()) {
            return Err("it is in a macro that also has constant or uncompiled uses");
        }

        let first_use = uses.into_keys().flatten().filter(|at| at.file == place.file);
        let first_use = first_use.map(|at| at.line).min().unwrap_or(place.line);
        Ok(Edit {
            file: place.file.clone(),
            replaced: site.spots(&site.whole),
            pieces: self.pieces(plan, &site)?,
            include: self.include(&site, plan.replacement.header, first_use),
        })
    }

    fn reader<'b>(&'b self, tokens: &'b [&'a str]) -> Reader<'b> {
        Reader { tokens, type_names: &self.type_names }
    }

    fn file(&self, name: &Arc<str>) -> Rc<File<'a>> {
        let read = || Rc::new(File::new(self.sources.written_tokens(name)));
        self.files.borrow_mut().entry(name.clone()).or_insert_with(read).clone()
    }

    fn site(&self, plan: &Plan, place: &Position) -> Option<Site<'a>> {
        let file = self.file(&place.file);
        let spot = (place.line, place.column);
        let index = file.tokens.binary_search_by_key(&spot, |token| token.start).ok()?;
        let stretch = file.stretch_around(index)?;
        let reader = self.reader(&file.spellings[stretch.clone()]);
        let at = index.checked_sub(stretch.start)?;
        let (whole, operands) = match plan.form {
            Form::Operator { assigns, .. } => {
                let operands = reader.operands(at)?;
                let whole = operands[0].start..operands[1].end;
                // Under another configuration, the expression may go on beyond a directive.
                let is_cut = whole.start == 0 && !assigns || whole.end == stretch.len();
                let is_it = Form::of_operator(reader.at(at)) == Some(plan.form);
                (is_it && (plan.depth == 1 || !is_cut)).then_some((whole, operands))?
            }
            form => {
                let arguments = reader.arguments(at)?;
                let whole = at..arguments.last()?.end + 1;
                let is_it = Form::of_macro(reader.at(at)) == Some(form);
                (is_it && arguments.len() == form.operands().len()).then_some((whole, arguments))?
            }
        };
        let shifted = |range: Range<usize>| range.start + stretch.start..range.end + stretch.start;
        let (whole, operands) = (shifted(whole), operands.into_iter().map(shifted).collect());
        Some(Site { place: place.clone(), file, whole, operands })
    }

    /// Whether the compiler sees the operands that the text shows. It does not in `x / N` after
    /// `#define N 1 + 2`.
    fn reads_alike(&self, site: &Site, depth: usize, operator: Pos) -> bool {
        let Some(seen) = self.reader(&self.expanded).operands(operator.0 as usize) else {
            return false;
        };
        let own_use = self.sources.position(operator);
        // `None` for a token from outside the macro's body, such as an argument's.
        let is_within = |index: usize, written: &Range<usize>| {
            let trail = trail(self.sources, Pos(index as u32));
            let place =
                trail.get(depth).filter(|_| depth == 0 || trail.first() == own_use.as_ref())?;
            let spot = (place.line, place.column);
            Some(place.file == site.place.file && site.spots(written).contains(&spot))
        };
        let is_covered = |(seen, written): (&Range<usize>, &Range<usize>)| {
            [seen.start, seen.end - 1].iter().all(|&end| is_within(end, written) == Some(true))
                && seen.clone().all(|index| is_within(index, written) != Some(false))
        };
        seen.iter().zip(&site.operands).all(is_covered)
            && is_within(seen[0].start.wrapping_sub(1), &site.operands[0]) != Some(true)
            && is_within(seen[1].end, &site.operands[1]) != Some(true)
    }

    /// How often the file uses the macro whose body holds the site, compiled or not.
    fn uses(&self, site: &Site) -> usize {
        let spellings = &site.file.spellings;
        let name = site.file.directive_around(site.whole.start).map(|it| spellings[it.start + 2]);
        let is_use =
            |pair: &&[&str]| Some(pair[1]) == name && !["define", "undef"].contains(&pair[0]);
        spellings.windows(2).filter(is_use).count()
    }

    fn pieces(&self, plan: &Plan, site: &Site<'a>) -> Refusable<Vec<Piece>> {
        let reader = self.reader(&site.file.spellings);
        let written = &site.file.spellings[site.whole.clone()];
        if plan.form.is_macro() && written.iter().any(|token| CAPTURED.contains(token)) {
            return Err("a helper's own variable would hide one of its operands");
        }
        let template = self.template(plan, site)?;
        let taken = self.names_near(plan, site);
        let mut pieces = Vec::new();
        let mut gaps_done = site.whole.start;
        let mut keep_gaps = |until: usize, resume: usize, pieces: &mut Vec<Piece>| {
            let tokens = &site.file.tokens;
            let gaps = (gaps_done..until).map(|index| tokens[index].end..tokens[index + 1].start);
            pieces.extend(gaps.filter(|gap| !gap.is_empty()).map(Piece::Gap));
            gaps_done = gaps_done.max(resume);
        };
        let mut parts = template.split('$');
        let mut before = parts.next().unwrap_or_default();
        pieces.push(Piece::Text(before.into()));
        for part in parts {
            let length =
                part.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(part.len());
            let (name, after) = part.split_at(length);
            let operand = plan.form.operands().iter().position(|operand| *operand == name);
            if let Some(operand) = operand.map(|number| site.operands[number].clone()) {
                let stands_alone = ["(", ", ", "= "].iter().any(|end| before.ends_with(end))
                    && after.starts_with([',', ')', ';']);
                let is_target = after.starts_with(" = ");
                let operand = match stands_alone {
                    true => reader.without_parentheses(operand),
                    false => operand,
                };
                let is_safe = stands_alone || is_target || self.binds_tightly(plan, site, &operand);
                let [open, close] = if is_safe { ["", ""] } else { ["(", ")"] };
                keep_gaps(operand.start, operand.end - 1, &mut pieces);
                let source = Piece::Source(site.spots(&operand));
                pieces.extend([Piece::Text(open.into()), source, Piece::Text(close.into())]);
            } else {
                // In a macro's body, a plain name could hide a variable in some use's argument.
                let mut name = if plan.depth == 1 { format!("__{name}_") } else { name.to_owned() };
                while taken.contains(&*name) || self.sources.is_macro(&name) {
                    name.push('_');
                }
                pieces.push(Piece::Text(name));
            }
            pieces.push(Piece::Text(after.into()));
            before = after;
        }
        keep_gaps(site.whole.end - 1, 0, &mut pieces);
        Ok(pieces)
    }

    /// The replacement, with a variable for each operand that must be evaluated only once, and in
    /// parentheses if the text around it could bind more tightly.
    fn template(&self, plan: &Plan, site: &Site<'a>) -> Refusable<String> {
        let (mut template, repeated) =
            (plan.replacement.template.clone(), &plan.replacement.repeated);
        let assigns = matches!(plan.form, Form::Operator { assigns: true, .. });
        if assigns && repeated.contains(&"a") {
            return Err("what it assigns to has side effects");
        }
        let mut variables = String::new();
        for name in repeated {
            template = template.replace(&format!("${name}"), &format!("$once_{name}"));
            variables += &format!("__auto_type $once_{name} = ${name}; ");
        }
        if !variables.is_empty() {
            return Ok(format!("({{ {variables}{template}; }})"));
        }
        let reader = self.reader(&site.file.spellings);
        let is_whole_value = ["=", "return"].contains(&reader.before(site.whole.start))
            && reader.at(site.whole.end) == ";";
        let is_operation = template.ends_with(" * $b");
        let needs_parentheses = is_operation && !assigns && !is_whole_value;
        Ok(if needs_parentheses { format!("({template})") } else { template })
    }

    /// A name that is a macro, or a parameter of the macro being defined, may stand for `x + y`.
    fn binds_tightly(&self, plan: &Plan, site: &Site<'a>, operand: &Range<usize>) -> bool {
        let first = site.file.spellings[operand.start];
        let is_name = is_word(first) && !first.starts_with(|c: char| c.is_ascii_digit());
        self.reader(&site.file.spellings).is_postfix(operand.clone())
            && !(is_name && (plan.depth == 1 || self.sources.is_macro(first)))
    }

    /// The names in the statement's text, and in what the site expands to.
    fn names_near(&self, plan: &Plan, site: &Site<'a>) -> FxHashSet<&'a str> {
        let spots = site.spots(&site.whole);
        let is_inside = |&index: &usize| {
            let place = self.sources.position(Pos(index as u32));
            place.is_some_and(|at| {
                at.file == site.place.file && spots.contains(&(at.line, at.column))
            })
        };
        let operator = plan.pos.0 as usize;
        let left = (0..operator).rev().take_while(is_inside);
        let expanded = left.chain((operator..self.expanded.len()).take_while(is_inside));
        let statement = site.file.spellings[..site.whole.start].iter().rev();
        let statement = statement.take_while(|token| ![";", "{", "}"].contains(token));
        let written = statement.chain(&site.file.spellings[site.whole.clone()]).copied();
        expanded.map(|index| self.expanded[index]).chain(written).collect()
    }

    /// Where the file should include the header, unless it does so unconditionally before `line`.
    fn include(
        &self,
        site: &Site,
        header: &'static str,
        line: u32,
    ) -> Option<(Spot, &'static str)> {
        let file = &site.file;
        let directives = file.unconditional_directives();
        let includes = directives.filter(|it| file.spellings.get(it.start + 1) == Some(&"include"));
        let includes: Vec<(String, &[WrittenToken])> = includes
            .filter(|it| file.tokens[it.start].start.0 < line)
            .map(|it| (file.spellings[it.start + 2..it.end].concat(), &file.tokens[it.clone()]))
            .collect();
        let wanted = format!("<{header}>");
        let brings_it =
            |name: &str| name == wanted || header == "linux/math.h" && name == "<linux/kernel.h>";
        if includes.iter().any(|(name, _)| brings_it(name)) {
            return None;
        }
        // Among Linux's other headers, in the order of the alphabet if they are.
        let peers = || includes.iter().filter(|(name, _)| name.starts_with("<linux/"));
        let successor = peers().find(|(name, _)| *name > wanted).map(|(_, it)| it[0].start);
        let after = |(_, tokens): &(String, &[WrittenToken])| {
            let line = tokens[tokens.len() - 1].end.0;
            let text = self.sources.line_text(&site.place.file, line)?;
            (text.rfind("/*") <= text.rfind("*/")).then_some((line + 1, 1))
        };
        let last = || peers().rev().chain(includes.iter().rev()).find_map(after);
        Some((successor.or_else(last).unwrap_or_else(|| file.start_of_code()), header))
    }
}

/// Where a token is written, and then its place in the body of each macro that it came through.
fn trail(sources: &dyn Sources, pos: Pos) -> Vec<Position> {
    let in_macros = sources.macros(pos).into_iter().map(|used| used.position);
    sources.position(pos).into_iter().chain(in_macros).collect()
}

impl Site<'_> {
    fn spots(&self, tokens: &Range<usize>) -> Range<Spot> {
        self.file.tokens[tokens.start].start..self.file.tokens[tokens.end - 1].end
    }
}

impl<'a> File<'a> {
    fn new(tokens: Vec<WrittenToken<'a>>) -> File<'a> {
        let (mut directives, mut start) = (Vec::new(), 0);
        for line in tokens.chunk_by(|_, next| !next.starts_line) {
            if line[0].text == "#" {
                directives.push(start..start + line.len());
            }
            start += line.len();
        }
        let spellings: Vec<&str> = tokens.iter().map(|token| token.text).collect();
        // After `#line`, a position no longer says where a token is.
        let renumbers = |it: &Range<usize>| {
            it.len() > 1
                && (spellings[it.start + 1].parse::<u32>().is_ok()
                    || spellings[it.start + 1] == "line")
        };
        let tokens = if directives.iter().any(renumbers) { Vec::new() } else { tokens };
        File { tokens, spellings, directives }
    }

    fn directive_around(&self, index: usize) -> Option<&Range<usize>> {
        let next = self.directives.partition_point(|directive| directive.end <= index);
        self.directives.get(next).filter(|directive| directive.contains(&index))
    }

    /// The body of the macro that holds the token, or else the text between two directives.
    fn stretch_around(&self, index: usize) -> Option<Range<usize>> {
        if let Some(directive) = self.directive_around(index) {
            let name = directive.start + 2;
            let has_parameters = *self.spellings.get(name + 1)? == "("
                && self.tokens[name].end == self.tokens[name + 1].start;
            let mut rest = name..directive.end;
            let head =
                if has_parameters { rest.find(|&it| self.spellings[it] == ")")? } else { name };
            return Some(head + 1..directive.end);
        }
        let next = self.directives.partition_point(|directive| directive.end <= index);
        let start = next.checked_sub(1).map_or(0, |last| self.directives[last].end);
        Some(start..self.directives.get(next).map_or(self.tokens.len(), |it| it.start))
    }

    /// `#ifndef X` and `#define X` open the file.
    fn has_guard(&self) -> bool {
        matches!(self.spellings[..], ["#", "ifndef", a, "#", "define", b, ..] if a == b)
    }

    fn unconditional_directives(&self) -> impl Iterator<Item = &Range<usize>> {
        let mut depth = -i32::from(self.has_guard());
        self.directives.iter().filter(move |directive| {
            let word = self.spellings.get(directive.start + 1).copied().unwrap_or("");
            depth += i32::from(word.starts_with("if")) - i32::from(word == "endif");
            depth == 0
        })
    }

    /// The first token after the guard and the definitions that open the file.
    fn start_of_code(&self) -> Spot {
        let mut index = if self.has_guard() { 3 } else { 0 };
        while let Some(directive) = self.directive_around(index)
            && self.spellings.get(index + 1).is_some_and(|word| ["define", "pragma"].contains(word))
        {
            index = directive.end;
        }
        self.tokens.get(index).map_or((1, 1), |token| token.start)
    }
}
