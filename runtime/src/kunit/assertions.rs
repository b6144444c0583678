//! What KUnit's macros call when an expectation fails: both a tree's macros and those of the
//! built-in header.

use kjit_jit::Fault;
use kjit_midend::ir::Signature;

use super::{Ended, Running};
use crate::error::Result;
use crate::guest::{Builtin, Call, Guest, Need, Pointer, Record, Rest, Text, builtins};
use crate::kernel::format::{format, log};
use crate::kernel::tasks;

pub const FAILURE: u64 = 1;
pub const SKIPPED: u64 = 2;
/// A longer buffer is shown from its first difference on.
const SHOWN_BYTES: usize = 64;

pub const FUNCTIONS: &[Builtin] = builtins![c;
    fn __kunit_abort | kunit_try_catch_throw(ending: Pointer) { Err(Fault::host(Ended))? }
    fn __kunit_do_failed_assertion(
        test: Pointer, place: Pointer, kind: i32, details: Pointer, formatter: Pointer,
        template: Pointer, rest: Rest
    ) {
        announce(c, test, kind == 0, &c.record("struct kunit_loc", place)?)?;
        explain(c, details, formatter).and(message(c, template, rest))?
    }
    // Linux 6.1 has no `__kunit_abort`, and ends the case here.
    fn kunit_do_failed_assertion(
        test: Pointer, place: Pointer, kind: i32, details: Pointer, formatter: Pointer,
        template: Pointer, rest: Rest
    ) {
        announce(c, test, kind == 0, &c.record("struct kunit_loc", place)?)?;
        explain(c, details, formatter).and(message(c, template, rest))?;
        if kind == 0 { Err(Fault::host(Ended))? }
    }
    fn kunit_fail_assert_format | kunit_unary_assert_format | kunit_ptr_not_err_assert_format
        | kunit_binary_assert_format | kunit_binary_ptr_assert_format
        | kunit_binary_str_assert_format
        | kunit_mem_assert_format(details: Pointer, message: Pointer, stream: Pointer) {
        if stream.is_null() {
            show_details(c, details)?
        } else {
            let original = c.callback(c.linked(c.raw.name(), Need::Original)?, 3);
            original.call_words(&[details.0, message.0, stream.0])?;
        }
    }
    fn __kjit_kunit_failed(test: Pointer, details: Pointer, template: Pointer, rest: Rest) {
        from_built_in_header(test, &c.record("struct __kjit_comparison", details)?)?;
        message(c, template, rest)?
    }
    fn __kjit_kunit_fail_current(file: Text, line: i32, template: Pointer, rest: Rest) {
        let of_task = c.record("struct task_struct", tasks::current(c)?);
        let test = of_task.and_then(|task| task.pointer("kunit_test"));
        let test = test.unwrap_or_else(|_| c.state::<Running>().test);
        if test.is_null() {
            return Ok(0);
        }
        mark_failed(c, test)?;
        show(c, &format!("FAILED at {}:{line}", String::from_utf8_lossy(&file)));
        message(c, template, rest)?
    }
    // `kunit_log` has given the same text to `printk`, which leaves only its line to end.
    fn kunit_log_append(stream: Pointer, template: Text, rest: Rest) {
        if !template.ends_with(b"\n") {
            log(c, b"\n");
        }
        if !stream.is_null() && has_streams(c) {
            append(c, stream, &format(c, &template, rest.0)?)?
        }
    }
];

#[derive(Clone, Copy)]
enum Compared {
    Integers,
    Pointers,
    Strings,
    Bytes(u64),
}

/// What a formatter does for kjit's own report.
fn show_details(call: &Call, details: Pointer) -> Result<()> {
    let kind = call.raw.name().trim_end_matches("_format");
    let details = || call.record(&format!("struct {kind}"), details);
    let compared = match kind {
        "kunit_fail_assert" => return Ok(()),
        "kunit_unary_assert" => {
            let (condition, expected) =
                (details()?.text("condition")?, details()?.get("expected_true")?);
            show(call, &truth(&condition, expected != 0));
            return Ok(());
        }
        "kunit_ptr_not_err_assert" => {
            show(call, &validity(call, &details()?.text("text")?, details()?.get("value")?));
            return Ok(());
        }
        "kunit_binary_assert" => Compared::Integers,
        "kunit_binary_ptr_assert" => Compared::Pointers,
        "kunit_binary_str_assert" => Compared::Strings,
        _ => Compared::Bytes(details()?.get("size")?),
    };
    from_tree(&details()?, compared)
}

/// The formatter is one of those above, which need no stream.
fn explain(guest: &Guest, details: Pointer, formatter: Pointer) -> Result<()> {
    guest.callback(formatter, 3).call_words(&[details.0, 0, 0]).map(drop)
}

/// Whether the code can look into a log, whose type is private to KUnit. Otherwise none is kept.
pub fn has_streams(guest: &Guest) -> bool {
    guest.types.macro_text("CONFIG_KUNIT_DEBUGFS").is_some()
        && guest.types.macro_text("_KUNIT_STRING_STREAM_H").is_some()
}

fn append(call: &Call, stream: Pointer, text: &[u8]) -> Result<()> {
    let both = call.allocate(text.len() + 4, 1)?;
    call.write(both, &[b"%s\0", text].concat())?;
    let words = Signature::of_scalars(&[call.word(); 3], call.word());
    let signature = Signature { fixed: Some(2), ..words };
    let add = call.program.entry(call.linked("string_stream_add", Need::Code)?.0, &signature);
    add.call_words(&[stream.0, both.0, both.0 + 3]).and(call.program.free(both.0))
}

fn show(guest: &Guest, text: &str) {
    log(guest, format!("{}\n", text.trim_end_matches('\n')).as_bytes());
}

/// Shows what a `_MSG` macro adds. The others pass null.
fn message(guest: &Guest, template: Pointer, rest: Rest) -> Result<()> {
    if !template.is_null() {
        let text = format(guest, &guest.string(template, usize::MAX)?, rest.0)?;
        show(guest, &String::from_utf8_lossy(&text));
    }
    Ok(())
}

pub fn mark_failed(guest: &Guest, test: Pointer) -> Result<()> {
    let mut running = guest.state::<Running>();
    running.failed |= running.test == test;
    guest.record("struct kunit", test)?.set("status", FAILURE)
}

fn announce(guest: &Guest, test: Pointer, is_assertion: bool, place: &Record) -> Result<()> {
    let kind = if is_assertion { "ASSERTION" } else { "EXPECTATION" };
    show(guest, &format!("{kind} FAILED at {}:{}", place.text("file")?, place.get("line")?));
    mark_failed(guest, test)
}

fn from_tree(details: &Record, compared: Compared) -> Result<()> {
    let values = [details.get("left_value")?, details.get("right_value")?];
    comparison(&details.follow("text")?, values, compared).map(|text| show(&details.guest, &text))
}

fn from_built_in_header(test: Pointer, details: &Record) -> Result<()> {
    let (guest, values) = (&details.guest, [details.get("left")?, details.get("right")?]);
    announce(guest, test, details.get("is_assertion")? != 0, details)?;
    let text = match details.get("kind")? as u8 {
        b'i' => comparison(details, values, Compared::Integers),
        b'p' => comparison(details, values, Compared::Pointers),
        b's' => comparison(details, values, Compared::Strings),
        b'm' => comparison(details, values, Compared::Bytes(details.get("size")?)),
        b'b' => Ok(truth(&details.text("left_text")?, values[1] != 0)),
        b'e' => Ok(validity(guest, &details.text("left_text")?, values[0])),
        _ => return Ok(()),
    };
    text.map(|text| show(guest, &text))
}

fn truth(condition: &str, expected: bool) -> String {
    format!("Expected {condition} to be {expected}, but is {}", !expected)
}

fn validity(guest: &Guest, text: &str, pointer: u64) -> String {
    match guest.word().signed(pointer.into()) {
        0 => format!("Expected {text} is not null, but is"),
        error => format!("Expected {text} is not error, but is: {error}"),
    }
}

fn comparison(texts: &Record, values: [u64; 2], compared: Compared) -> Result<String> {
    let guest = &texts.guest;
    let (left, right) = (texts.text("left_text")?, texts.text("right_text")?);
    let mut lines = vec![format!("Expected {left} {} {right}, but", texts.text("operation")?)];
    let shown = match compared {
        Compared::Integers => values.map(|value| format!("{} ({value:#x})", value as i64)),
        Compared::Strings => [string(guest, values[0])?, string(guest, values[1])?],
        Compared::Bytes(size) if !values.contains(&0) => buffers([
            guest.program.read_bytes(values[0], size)?,
            guest.program.read_bytes(values[1], size)?,
        ]),
        Compared::Pointers | Compared::Bytes(_) => values.map(|value| format!("{value:#x}")),
    };
    lines.extend(
        [left, right].iter().zip(shown).map(|(text, value)| format!("    {text} == {value}")),
    );
    Ok(lines.join("\n"))
}

fn string(guest: &Guest, address: u64) -> Result<String> {
    if address == 0 {
        return Ok("NULL".into());
    }
    Ok(format!("{:?}", String::from_utf8_lossy(&guest.program.read_c_string(address, usize::MAX)?)))
}

/// Bytes that differ are in angle brackets.
fn buffers(both: [Vec<u8>; 2]) -> [String; 2] {
    let (size, differs) = (both[0].len(), |index: usize| both[0][index] != both[1][index]);
    let start =
        if size > SHOWN_BYTES { (0..size).find(|&index| differs(index)).unwrap_or(0) } else { 0 };
    both.each_ref().map(|bytes| {
        let byte = |index| {
            if differs(index) {
                format!("<{:02x}>", bytes[index])
            } else {
                format!("{:02x}", bytes[index])
            }
        };
        let offset = (size > SHOWN_BYTES).then(|| format!("(from byte {start})"));
        offset
            .into_iter()
            .chain((start..size).take(SHOWN_BYTES).map(byte))
            .collect::<Vec<_>>()
            .join(" ")
    })
}
