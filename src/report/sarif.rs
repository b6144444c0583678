//! The report as SARIF 2.1.0.

use std::cmp::Reverse;
use std::ops::Range;

use serde_json::{Value, json};

use super::repository::{Placed, Root};
use super::{prose, reason};
use crate::check::fix::{Source, agreed_edit};
use crate::{Failure, Finding, Report, Rule};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

const RULES: [(Rule, &str); 6] = [
    (
        Rule::Division,
        "A division wider than a register needs a helper that Linux does not provide.",
    ),
    (
        Rule::LoopDivision,
        "Clang computes this loop's result with a division that needs a missing helper.",
    ),
    (Rule::Float, "Floating point needs helpers that Linux does not provide."),
    (Rule::Helper, "A builtin needs a helper that Linux does not provide."),
    (Rule::Assertion, "A build assertion fails."),
    (Rule::Width, "A type has the wrong width on this target, and the flags make that an error."),
];

pub fn render(report: &Report) -> Value {
    let rules =
        RULES.map(|(rule, text)| json!({"id": rule.name(), "shortDescription": {"text": text}}));
    let driver = json!({"name": "kjit", "version": env!("CARGO_PKG_VERSION"), "rules": rules});
    let notifications: Value = report.failed.iter().map(notification).collect();
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": driver},
            "columnKind": "unicodeCodePoints",
            "invocations": [{
                "executionSuccessful": report.failed.is_empty(),
                "toolExecutionNotifications": notifications,
            }],
            "results": report.findings.iter().map(|finding| result(finding, report)).collect::<Value>(),
        }],
    })
}

fn result(finding: &Finding, report: &Report) -> Value {
    let root = Root::of(&finding.checked_file);
    let placed = root.finding(finding);
    let notes = finding.notes.iter().chain(&finding.callers);
    let placed_notes = notes.filter_map(|note| Some((note, note.location.as_ref()?)));
    let related = placed_notes.enumerate().map(|(id, (note, at))| {
        let location = physical(&root.location(at));
        json!({"id": id, "physicalLocation": location, "message": message(&note.message)})
    });
    json!({
        "ruleId": finding.rule.name(),
        "ruleIndex": RULES.iter().position(|&(rule, _)| rule == finding.rule),
        "level": finding.level_name(),
        "message": message(&prose(finding, &placed)),
        "locations": [{
            "physicalLocation": physical(&placed),
            "logicalLocations": [{"name": finding.function, "kind": "function"}],
        }],
        "relatedLocations": related.collect::<Value>(),
        "fixes": Value::from_iter(fix(finding, report, &root)),
        "properties": {"symbol": finding.symbol, "target": finding.target.name()},
    })
}

/// The edits of `--fix` for this finding alone. SARIF's text is Unicode, so there are none for an
/// expression with other bytes in it.
fn fix(finding: &Finding, report: &Report, root: &Root) -> Option<Value> {
    let edit = agreed_edit(finding, &report.findings).ok()?;
    let bytes = std::fs::read(&*edit.file).ok()?;
    let source = Source::new(&bytes);
    // Each replacement is placed in the file as the ones before have left it, so the last goes first.
    let mut changes = vec![source.replacement(edit)];
    changes.extend(edit.include.map(|include| source.inclusion(include)));
    changes.sort_by_key(|(spots, _)| Reverse(spots.start));
    let replacement = |(Range { start, end }, text): (Range<(u32, u32)>, Vec<u8>)| {
        let region = json!({"startLine": start.0, "startColumn": start.1, "endLine": end.0, "endColumn": end.1});
        Some(
            json!({"deletedRegion": region, "insertedContent": {"text": String::from_utf8(text).ok()?}}),
        )
    };
    let replacements = changes.into_iter().map(replacement).collect::<Option<Value>>()?;
    let artifact = physical(&root.file(edit.file.as_ref().as_ref()))["artifactLocation"].take();
    Some(json!({
        "description": message(&finding.help),
        "artifactChanges": [{"artifactLocation": artifact, "replacements": replacements}],
    }))
}

fn notification(failure: &Failure) -> Value {
    let location = physical(&Root::of(&failure.file).file(&failure.file));
    let locations = json!([{"physicalLocation": location}]);
    json!({"level": "error", "message": message(&reason(failure)), "locations": locations})
}

/// In a message, braces mark a placeholder and square brackets a link.
fn message(text: &str) -> Value {
    let text = text.replace('{', "{{").replace('}', "}}");
    json!({"text": text.replace('[', "\\[").replace(']', "\\]")})
}

fn physical(at: &Placed) -> Value {
    let escape = |&byte: &u8| match byte {
        _ if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) => {
            char::from(byte).to_string()
        }
        _ => format!("%{byte:02X}"),
    };
    let uri: String = at.path.as_os_str().as_encoded_bytes().iter().map(escape).collect();
    let artifact = if at.path.is_relative() {
        json!({"uri": uri, "uriBaseId": "%SRCROOT%"})
    } else {
        json!({"uri": format!("file://{uri}")})
    };
    let region = json!({"startLine": at.line.max(1), "startColumn": at.column.max(1)});
    json!({"artifactLocation": artifact, "region": region})
}
