//! Reads back the KTAP that kjit wrote, to join the runs of many files, count them, or give them as
//! JUnit's XML.

use std::fmt::Write;

use super::ktap::{Ktap, LACKS, SKIP, Verdict};

/// What one suite printed.
pub struct SuiteResult {
    pub name: String,
    pub verdict: Verdict,
    /// Its lines before the one with its result.
    lines: Vec<String>,
}

/// A case, or one parameter of a case.
struct CaseResult {
    name: String,
    verdict: Verdict,
    log: String,
}

fn result_in(line: &str) -> Option<(String, Verdict)> {
    let (passed, rest) = match line.strip_prefix("not ") {
        Some(rest) => (false, rest),
        None => (true, line),
    };
    let rest = rest.strip_prefix("ok ")?.trim_start_matches(|c: char| c.is_ascii_digit());
    let (name, directive) = rest.split_once('#').unwrap_or((rest, ""));
    let after = |word| directive.trim().strip_prefix(word).map(|text: &str| text.trim().to_owned());
    let verdict = match passed {
        true => after(SKIP).map_or(Verdict::Passed, Verdict::Skipped),
        false => after(LACKS).map_or(Verdict::Failed, Verdict::Lacks),
    };
    Some((name.trim().into(), verdict))
}

impl SuiteResult {
    /// The suites that ended, and the lines after the last of them.
    pub fn parse(ktap: &str) -> (Vec<SuiteResult>, String) {
        let (mut suites, mut lines) = (Vec::new(), Vec::new());
        for line in ktap.lines().skip(2) {
            match result_in(line) {
                Some((name, verdict)) => {
                    suites.push(SuiteResult { name, verdict, lines: std::mem::take(&mut lines) })
                }
                None => lines.push(line.to_owned()),
            }
        }
        (suites, lines.join("\n"))
    }

    /// For a file whose run gave no verdict, with what it said instead.
    pub fn broken(name: &str, said: &str) -> SuiteResult {
        let mut lines = Vec::new();
        let mut keep = |line: &str| {
            lines.push(line.trim_end().to_owned());
            Ok(())
        };
        // Nothing can fail in writing to a list.
        let _ = Ktap::new(&mut keep).diagnostics(name, said);
        SuiteResult { name: name.into(), verdict: Verdict::Failed, lines }
    }

    pub fn is_sound(&self) -> bool {
        matches!(self.verdict, Verdict::Passed | Verdict::Skipped(_))
    }

    /// A suite that ran no case, or failed where none did, counts as one more.
    fn cases(&self) -> Vec<CaseResult> {
        let (mut cases, mut log) = (Vec::<CaseResult>::new(), String::new());
        let (mut group, mut first_of_group) = (None, 0);
        for line in &self.lines {
            let (text, is_inner) = (line.trim_start(), line.starts_with("        "));
            if let Some(name) = text.strip_prefix("# Subtest: ").filter(|_| is_inner) {
                (group, first_of_group) = (Some(name), cases.len());
            } else if let Some((name, verdict)) = result_in(text) {
                let own = if is_inner { group } else { group.take() };
                // The line that closes a group adds nothing, unless only it tells of the failure.
                let is_told = cases[first_of_group..].iter().any(|case| case.verdict == verdict);
                if is_inner || own.is_none() || !is_told {
                    let name =
                        own.filter(|_| is_inner).map_or(name.clone(), |of| format!("{of}: {name}"));
                    cases.push(CaseResult { name, verdict, log: std::mem::take(&mut log) });
                }
            } else if let Some(comment) =
                text.strip_prefix("# ").filter(|it| !it.starts_with("Subtest: "))
            {
                log += comment;
                log.push('\n');
            }
        }
        let is_told = cases.iter().any(|case| self.is_sound() || case.verdict == self.verdict);
        if !is_told {
            cases.push(CaseResult { name: self.name.clone(), verdict: self.verdict.clone(), log });
        }
        cases
    }
}

pub fn ktap(suites: &[SuiteResult]) -> String {
    let mut text = format!("KTAP version 1\n1..{}\n", suites.len());
    for (number, suite) in (1..).zip(suites) {
        suite.lines.iter().for_each(|line| text.extend([line, "\n"]));
        text.extend([&suite.verdict.line(number, &suite.name), "\n"]);
    }
    text
}

/// How many passed, failed, lacked something, and were skipped.
fn count<'a>(verdicts: impl Iterator<Item = &'a Verdict>) -> [usize; 4] {
    verdicts.fold([0; 4], |mut counts, verdict| {
        counts[match verdict {
            Verdict::Passed => 0,
            Verdict::Failed => 1,
            Verdict::Lacks(_) => 2,
            Verdict::Skipped(_) => 3,
        }] += 1;
        counts
    })
}

/// A line for each suite that did not pass, and the totals.
pub fn summary(suites: &[SuiteResult]) -> String {
    let totals = |counts @ [passed, failed, lacking, skipped]: [usize; 4], what| {
        let all: usize = counts.iter().sum();
        format!(
            "{all} {what}: {passed} passed, {failed} failed, {lacking} stopped by what kjit lacks, \
             {skipped} skipped"
        )
    };
    let mut lines = Vec::from_iter(suites.iter().filter_map(|suite| match &suite.verdict {
        Verdict::Failed => Some(format!("{}: failed", suite.name)),
        Verdict::Lacks(what) => Some(format!("{}: kjit lacks {what}", suite.name)),
        Verdict::Passed | Verdict::Skipped(_) => None,
    }));
    let cases: Vec<_> = suites.iter().flat_map(SuiteResult::cases).collect();
    lines.push(totals(count(suites.iter().map(|suite| &suite.verdict)), "suites"));
    lines.push(totals(count(cases.iter().map(|case| &case.verdict)), "cases"));
    lines.join("\n")
}

/// A fault of the code is a `failure`, and a lack of kjit's an `error`.
pub fn junit(suites: &[SuiteResult]) -> String {
    let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n");
    for suite in suites {
        let (cases, class) = (suite.cases(), escaped(&suite.name));
        let [_, failures, errors, skipped] = count(cases.iter().map(|case| &case.verdict));
        let _ = writeln!(
            xml,
            "  <testsuite name=\"{class}\" tests=\"{}\" failures=\"{failures}\" \
             errors=\"{errors}\" skipped=\"{skipped}\">",
            cases.len()
        );
        for CaseResult { name, verdict, log } in cases {
            let element = |tag, message: &str| {
                format!("<{tag} message=\"{}\">{}</{tag}>", escaped(message), escaped(&log))
            };
            let inside = match verdict {
                Verdict::Passed if log.is_empty() => String::new(),
                Verdict::Passed => format!("<system-out>{}</system-out>", escaped(&log)),
                Verdict::Failed => {
                    let reason =
                        log.lines().find(|line| line.contains("FAILED") || line.contains("error"));
                    element("failure", reason.unwrap_or("failed"))
                }
                Verdict::Lacks(what) => element("error", &format!("kjit lacks {what}")),
                Verdict::Skipped(reason) => element("skipped", &reason),
            };
            let name = escaped(&name);
            let _ = writeln!(
                xml,
                "    <testcase classname=\"{class}\" name=\"{name}\">{inside}</testcase>"
            );
        }
        xml += "  </testsuite>\n";
    }
    xml + "</testsuites>\n"
}

/// The KTAP writer has left no control character but the tab.
fn escaped(text: &str) -> String {
    let entities = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;")];
    let text = text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    entities.into_iter().fold(text, |text, (plain, entity)| text.replace(plain, entity))
}
