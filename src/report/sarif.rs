//! The report as SARIF 2.1.0.

use serde_json::{Value, json};

use super::repository::{Placed, Root};
use super::{prose, reason};
use crate::{Failure, Finding, Report, Rule};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

const RULES: [(Rule, &str); 4] = [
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
            "results": report.findings.iter().map(result).collect::<Value>(),
        }],
    })
}

fn result(finding: &Finding) -> Value {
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
        "properties": {"symbol": finding.symbol, "target": finding.target.name()},
    })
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
