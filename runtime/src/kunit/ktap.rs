//! Writes KTAP. Nothing that a test names or prints can pass for a result.

use crate::error::Result;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Skipped(String),
    Passed,
    /// It stopped for want of this, through no fault of its own.
    Lacks(String),
    Failed,
}

/// What follows the `#` of a result.
pub const SKIP: &str = "SKIP";
pub const LACKS: &str = "ERROR kjit lacks";

impl Verdict {
    pub fn line(&self, number: usize, name: &str) -> String {
        let result = format!("ok {number} {}", label(name));
        let line = match self {
            Verdict::Passed => result,
            Verdict::Failed => format!("not {result}"),
            Verdict::Lacks(what) => format!("not {result} # {LACKS} {}", one_line(what)),
            Verdict::Skipped(reason) => {
                format!("{result} # {SKIP} {}", one_line(reason.trim_end()))
            }
        };
        line.trim_end().into()
    }

    /// A group fails with any of its members, and is skipped only if all of them are.
    pub fn and(self, other: &Verdict) -> Verdict {
        match (self, other) {
            (Verdict::Failed, _) | (_, Verdict::Failed) => Verdict::Failed,
            (Verdict::Lacks(what), _) => Verdict::Lacks(what),
            (_, Verdict::Lacks(what)) => Verdict::Lacks(what.clone()),
            (Verdict::Skipped(_), Verdict::Skipped(_)) => Verdict::Skipped(String::new()),
            _ => Verdict::Passed,
        }
    }
}

pub struct Ktap<'a> {
    write: &'a mut dyn FnMut(&str) -> Result<()>,
    /// How many results each open group has had.
    counts: Vec<usize>,
}

impl<'a> Ktap<'a> {
    pub fn new(write: &'a mut dyn FnMut(&str) -> Result<()>) -> Ktap<'a> {
        Ktap { write, counts: Vec::new() }
    }

    fn line(&mut self, text: &str) -> Result<()> {
        let indent = 4 * self.counts.len().saturating_sub(1);
        (self.write)(&format!("{:indent$}{}\n", "", text.trim_end()))
    }

    /// The outermost group has no name, and the parameters of a case are not counted in advance.
    pub fn open(&mut self, name: Option<&str>, count: Option<usize>) -> Result<()> {
        self.counts.push(0);
        self.line("KTAP version 1")?;
        name.map_or(Ok(()), |name| self.line(&format!("# Subtest: {}", label(name))))?;
        count.map_or(Ok(()), |count| self.line(&format!("1..{count}")))
    }

    pub fn close(&mut self) {
        self.counts.pop();
    }

    pub fn result(&mut self, name: &str, verdict: &Verdict) -> Result<()> {
        let number = self.counts.last_mut().map_or(0, |count| {
            *count += 1;
            *count
        });
        self.line(&verdict.line(number, name))
    }

    /// Each line becomes a comment that starts with its owner's name.
    pub fn diagnostics(&mut self, owner: &str, text: &str) -> Result<()> {
        // `kunit_info` has put the same in front.
        let prefix = format!("# {owner}: ");
        text.lines().try_for_each(|line| {
            let line = line.trim_start().strip_prefix(&prefix).unwrap_or(line);
            self.line(&format!("# {}: {}", label(owner), one_line(line)))
        })
    }
}

fn one_line(text: &str) -> String {
    text.chars()
        .map(
            |c| if c.is_control() && c != '\t' { c.escape_default().to_string() } else { c.into() },
        )
        .collect()
}

/// A `#` would start a directive.
fn label(name: &str) -> String {
    one_line(name.trim()).replace('#', "\\x23")
}
