//! `kjit run`: calls `main`, or any function with arguments from the command line.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use kjit_frontend::{CKind, CType};

use kjit_midend::checks::Checks;
use kjit_runtime::Console;

use super::instruments::InstrumentOptions;
use super::options::{Bounds, Shared};
use super::{output, show, snippet};
use crate::compile::{Plan, Timings};
use crate::load::Loader;
use crate::module::{check_count, sign_extend};
use crate::{Error, ErrorKind, Module, Ptr, Result, Value};

/// Compile in memory and run
#[derive(clap::Args)]
pub struct Arguments {
    /// C files, linked together; `-` is standard input
    #[arg(value_name = "FILE.c", required_unless_present_any = ["code", "script"])]
    files: Vec<PathBuf>,

    /// Call this function, static or not, with the arguments, and print its result
    #[arg(long, value_name = "NAME")]
    call: Option<String>,

    /// Run statements, and print the value of a final expression
    #[arg(short = 'e', value_name = "CODE", allow_hyphen_values = true, conflicts_with_all = ["call", "script"])]
    code: Option<String>,

    /// Run this file, and give every later argument to it: for a `#!` line
    #[arg(long, value_name = "FILE")]
    script: Option<PathBuf>,

    #[command(flatten)]
    shared: Shared,

    #[command(flatten)]
    bounds: Bounds,

    #[command(flatten)]
    instruments: InstrumentOptions,

    /// Arguments for `main` or the called function
    #[arg(last = true, value_name = "ARG")]
    arguments: Vec<String>,
}

pub fn main(mut arguments: Arguments, compiler_flags: Vec<String>) -> Result<u8> {
    arguments.files.splice(0..0, arguments.script.take());
    compile_and_run(&arguments, compiler_flags).map_err(|error| match &arguments.code {
        Some(code) => snippet::quote(code, error),
        None => error,
    })
}

fn compile_and_run(arguments: &Arguments, compiler_flags: Vec<String>) -> Result<u8> {
    let mut timings = Timings::new(arguments.shared.time);
    let mut recipe = arguments.shared.recipe(&arguments.files, compiler_flags)?;
    let entry = arguments.call.as_deref().unwrap_or("main");
    recipe.roots.push(entry.into());
    arguments.instruments.apply(&mut recipe, Checks::NONE);
    if arguments.code.is_some() {
        snippet::add_default_input(&mut recipe);
    }
    let loader = || Loader {
        entry: Some(entry.into()),
        c_library: true,
        initcalls: arguments.code.is_none(),
        supplies: arguments.code.as_ref().map_or_else(Vec::new, |_| snippet::supplies()),
        ..arguments.bounds.loader(Console::Process)
    };
    let plan = timings.phase("flags", || loader().plan(&recipe))?;
    let is_number = |file: &&PathBuf| file.to_str().and_then(integer).is_some() && !file.exists();
    if let Some(number) = arguments.files.iter().find(is_number) {
        return Err(Error::usage(format!("there is no file `{}`", number.display()))
            .with_help("arguments go after `--`"));
    }
    let mut load = |plan: &Plan| loader().load(plan, &mut timings);
    let module = match &arguments.code {
        Some(code) => snippet::load(code, plan, load)?,
        None => load(&plan)?,
    };
    output::diagnose(module.warnings());

    kjit_jit::stdio::end_on_closed_pipe();
    let outcome = timings.phase("run", || run(&module, arguments));
    module.runtime().console.flush();
    arguments.instruments.report(module.coverage())?;
    arguments.bounds.explain(&module);
    output::report_time(&timings);
    // The process is about to end, and frees it faster.
    std::mem::forget(module);
    outcome
}

fn run(module: &Module, arguments: &Arguments) -> Result<u8> {
    let values = match &arguments.call {
        Some(name) => call_arguments(module, name, &arguments.arguments)?,
        None => main_arguments(module, arguments)?,
    };
    module.run_constructors()?;
    // What is called need not depend on them.
    if let Err(error) = module.run_initcalls() {
        output::remark(&format!("warning: an initcall stopped: {}", error.message()));
    }
    let result: Value = module.call(arguments.call.as_deref().unwrap_or("main"), values)?;
    let status = match (&arguments.call, result) {
        (None, Value::Signed(status)) => status as u8,
        (None, Value::Unsigned(status)) => status as u8,
        (None, _) | (_, Value::Void) => 0,
        (Some(name), result) => {
            let text = show::value(module, result, &module.find_function(name)?.1.result)?;
            module.runtime().console.write_output(format!("{text}\n").as_bytes());
            0
        }
    };
    kjit_runtime::libc::run_exit_handlers(&module.guest()).map_err(|fault| module.fault(fault))?;
    Ok(status)
}

/// As many of `argc`, `argv` and `envp` as `main` takes.
fn main_arguments(module: &Module, arguments: &Arguments) -> Result<Vec<Value>> {
    let wanted = module.find_function("main")?.1.params.len();
    if wanted == 0 {
        return Ok(Vec::new());
    }
    let program = arguments.files.first().map_or("kjit".into(), |file| file.display().to_string());
    let width = module.target().pointer_size();
    let table = |words: Vec<Vec<u8>>| {
        let mut table = Vec::new();
        for word in words {
            let text = module.alloc_bytes(&[&word[..], &[0]].concat())?;
            table.extend_from_slice(&text.address().to_le_bytes()[..width]);
        }
        table.resize(table.len() + width, 0);
        module.alloc_bytes(&table).map(Value::Pointer)
    };
    let words = std::iter::once(&program).chain(&arguments.arguments);
    // `envp` agrees with `getenv`, which finds nothing without the process's C library.
    let has_library = module.runtime().c_library && module.runtime().types.has_program();
    let variables = std::env::vars_os().filter(|_| has_library && wanted > 2);
    let variables = variables.map(|(name, value)| [name, value].join(OsStr::new("=")));
    let all = [
        Value::Signed(1 + arguments.arguments.len() as i128),
        table(words.map(|word| word.as_bytes().into()).collect())?,
        table(variables.map(OsString::into_encoded_bytes).collect())?,
    ];
    Ok(all.into_iter().take(wanted).collect())
}

fn call_arguments(module: &Module, name: &str, words: &[String]) -> Result<Vec<Value>> {
    let (_, signature) = module.find_function(name)?;
    check_count(name, &signature, words.len())?;
    let convert = |(index, word): (usize, &String)| match signature.params.get(index) {
        Some(ty) => convert(word, ty).ok_or_else(|| {
            let message = format!(
                "argument {} of `{name}`: cannot read `{word}` as `{}`",
                index + 1,
                ty.name()
            );
            Error::new(ErrorKind::Usage, message)
        }),
        None => Ok(integer(word)
            .map_or_else(|| Value::Bytes(terminated(word)), |bits| Value::Signed(bits as i128))),
    };
    words.iter().enumerate().map(convert).collect()
}

/// An integer wraps to the parameter's type, as it would in C.
fn convert(word: &str, ty: &CType) -> Option<Value> {
    let width = 8 * ty.size()? as u32;
    let character =
        || matches!(word.as_bytes(), [_] if width == 8).then(|| word.as_bytes()[0].into());
    Some(match ty.kind() {
        CKind::Bool => {
            Value::Unsigned(word.parse().ok().or_else(|| Some(integer(word)? != 0))?.into())
        }
        CKind::Integer { signed } => {
            let bits = integer(word).or_else(character)?;
            if signed {
                Value::Signed(sign_extend(bits, width))
            } else {
                Value::Unsigned(bits & u128::MAX >> (128 - width))
            }
        }
        CKind::Float => {
            Value::Float(word.parse().ok().or_else(|| Some(integer(word)? as i128 as f64))?)
        }
        CKind::Pointer(pointee) if is_char(&pointee) => Value::Bytes(terminated(word)),
        CKind::Pointer(pointee) => match (integer(word), pointee.kind()) {
            (Some(address), _) => Value::Pointer(Ptr::new(address as u64)),
            (None, CKind::Void) => Value::Bytes(terminated(word)),
            (None, _) => return None,
        },
        _ => return None,
    })
}

fn is_char(ty: &CType) -> bool {
    matches!(ty.kind(), CKind::Integer { .. }) && ty.size() == Some(1)
}

fn terminated(word: &str) -> Vec<u8> {
    [word.as_bytes(), &[0]].concat()
}

/// The bits of a decimal or hexadecimal number, which may be negative.
fn integer(word: &str) -> Option<u128> {
    let digits = word.strip_prefix('-').unwrap_or(word);
    let magnitude = match digits.strip_prefix("0x").or(digits.strip_prefix("0X")) {
        Some(hexadecimal) => u128::from_str_radix(hexadecimal, 16).ok()?,
        None => digits.parse().ok()?,
    };
    Some(if digits.len() < word.len() { magnitude.wrapping_neg() } else { magnitude })
}
