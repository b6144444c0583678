//! What KUnit's macros call when an expectation fails: both a tree's macros and those of the
//! built-in header.

use kjit_jit::Fault;

use super::Ended;
use crate::kernel::{Record, lock};
use crate::runtime::printf::Dialect;
use crate::runtime::stdio::{direct, log};
use crate::runtime::{Args, Builtin, Outcome};

pub const FAILURE: u64 = 1;
pub const SKIPPED: u64 = 2;
/// A longer buffer is shown from its first difference on.
const SHOWN_BYTES: usize = 64;

pub const FUNCTIONS: &[Builtin] = &[
    ("__kunit_abort kunit_try_catch_throw", "", |_| Err(Fault::host(Ended))),
    ("__kunit_do_failed_assertion", "", |a| {
        let place = a.record("struct kunit_loc", a.word(1))?;
        announce(a, a.word(0), a.int(2) == 0, &place)?;
        // This is one of the formatters below.
        a.entry(a.word(4), "v:www").call_words(&[a.word(3), 0, 0])?;
        message(a, 5)
    }),
    ("kunit_fail_assert_format", "", |_| Ok(0)),
    ("kunit_unary_assert_format", "", |a| {
        let details = a.record("struct kunit_unary_assert", a.word(0))?;
        show(a, &truth(&details.text("condition")?, details.get("expected_true")? != 0))
    }),
    ("kunit_ptr_not_err_assert_format", "", |a| {
        let details = a.record("struct kunit_ptr_not_err_assert", a.word(0))?;
        show(a, &validity(a, &details.text("text")?, details.get("value")?))
    }),
    ("kunit_binary_assert_format", "", |a| {
        from_tree(a, "struct kunit_binary_assert", Compared::Integers)
    }),
    ("kunit_binary_ptr_assert_format", "", |a| {
        from_tree(a, "struct kunit_binary_ptr_assert", Compared::Pointers)
    }),
    ("kunit_binary_str_assert_format", "", |a| {
        from_tree(a, "struct kunit_binary_str_assert", Compared::Strings)
    }),
    ("kunit_mem_assert_format", "", |a| {
        let size = a.record("struct kunit_mem_assert", a.word(0))?.get("size")?;
        from_tree(a, "struct kunit_mem_assert", Compared::Bytes(size))
    }),
    ("__kjit_kunit_failed", "", from_built_in_header),
    ("__kjit_kunit_fail_current", "", |a| {
        let test = lock(&a.runtime.kernel.kunit).test;
        mark_failed(a, test)?;
        show(a, &format!("FAILED at {}:{}", String::from_utf8_lossy(&a.string(0)?), a.int(1)))?;
        message(a, 2)
    }),
    // `kunit_log` has given the same text to `printk`, which leaves only its line to end.
    ("kunit_log_append", "", |a| if a.string(1)?.ends_with(b"\n") { Ok(0) } else { log(a, b"\n") }),
];

#[derive(Clone, Copy)]
enum Compared {
    Integers,
    Pointers,
    Strings,
    Bytes(u64),
}

fn show(args: &Args, text: &str) -> Outcome {
    log(args, format!("{}\n", text.trim_end_matches('\n')).as_bytes())
}

fn message(args: &Args, index: usize) -> Outcome {
    if args.word(index) == 0 {
        Ok(0)
    } else {
        show(args, &String::from_utf8_lossy(&direct(args, index, Dialect::Kernel)?))
    }
}

fn mark_failed(args: &Args, test: u64) -> Result<(), Fault> {
    let mut running = lock(&args.runtime.kernel.kunit);
    running.failed |= running.test == test;
    args.record("struct kunit", test)?.set("status", FAILURE)
}

fn announce(args: &Args, test: u64, is_assertion: bool, place: &Record) -> Outcome {
    mark_failed(args, test)?;
    let kind = if is_assertion { "ASSERTION" } else { "EXPECTATION" };
    show(args, &format!("{kind} FAILED at {}:{}", place.text("file")?, place.get("line")?))
}

fn from_tree(args: &Args, type_name: &str, compared: Compared) -> Outcome {
    let details = args.record(type_name, args.word(0))?;
    let values = [details.get("left_value")?, details.get("right_value")?];
    show(args, &comparison(args, &details.follow("text")?, values, compared)?)
}

fn from_built_in_header(args: &Args) -> Outcome {
    let details = args.record("struct __kjit_comparison", args.word(1))?;
    announce(args, args.word(0), details.get("is_assertion")? != 0, &details)?;
    let values = [details.get("left")?, details.get("right")?];
    let compare = |compared| comparison(args, &details, values, compared);
    let text = match details.get("kind")? as u8 {
        b'i' => compare(Compared::Integers)?,
        b'p' => compare(Compared::Pointers)?,
        b's' => compare(Compared::Strings)?,
        b'm' => compare(Compared::Bytes(details.get("size")?))?,
        b'b' => truth(&details.text("left_text")?, values[1] != 0),
        b'e' => validity(args, &details.text("left_text")?, values[0]),
        _ => return message(args, 2),
    };
    show(args, &text).and(message(args, 2))
}

fn truth(condition: &str, expected: bool) -> String {
    format!("Expected {condition} to be {expected}, but is {}", !expected)
}

fn validity(args: &Args, text: &str, pointer: u64) -> String {
    match args.runtime.word().signed(pointer.into()) {
        0 => format!("Expected {text} is not null, but is"),
        error => format!("Expected {text} is not error, but is: {error}"),
    }
}

fn comparison(
    args: &Args,
    texts: &Record,
    values: [u64; 2],
    compared: Compared,
) -> Result<String, Fault> {
    let (left, right) = (texts.text("left_text")?, texts.text("right_text")?);
    let mut lines = vec![format!("Expected {left} {} {right}, but", texts.text("operation")?)];
    let shown = match compared {
        Compared::Integers => values.map(|value| format!("{} ({value:#x})", value as i64)),
        Compared::Strings => [string(args, values[0])?, string(args, values[1])?],
        Compared::Bytes(size) if !values.contains(&0) => buffers([
            args.program().read_bytes(values[0], size)?,
            args.program().read_bytes(values[1], size)?,
        ]),
        Compared::Pointers | Compared::Bytes(_) => values.map(|value| format!("{value:#x}")),
    };
    lines.extend(
        [left, right].iter().zip(shown).map(|(text, value)| format!("    {text} == {value}")),
    );
    Ok(lines.join("\n"))
}

fn string(args: &Args, address: u64) -> Result<String, Fault> {
    if address == 0 {
        return Ok("NULL".into());
    }
    Ok(format!(
        "{:?}",
        String::from_utf8_lossy(&args.program().read_c_string(address, usize::MAX)?)
    ))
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
