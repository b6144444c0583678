//! Makes the same calls in the reference interpreter, at `-O0` and at `-O2`.

use std::path::Path;
use std::str::FromStr;
use std::time::Duration;

use kjit::{OptLevel, Policy, Target, Value};
use kjit_frontend::{CKind, CType, Compiled, Input, Options, Session};
use kjit_midend::ir::interpret::{Fault, Interpreter};

use crate::{Failure, common};

/// `f(1, 2) == 3`
pub struct Expectation {
    text: String,
    function: String,
    arguments: Vec<String>,
    result: String,
}

impl FromStr for Expectation {
    type Err = String;

    fn from_str(text: &str) -> Result<Expectation, String> {
        let parts = text
            .rsplit_once(") == ")
            .and_then(|(call, result)| Some((call.split_once('(')?, result)));
        let ((function, arguments), result) =
            parts.ok_or_else(|| format!("cannot read `{text}` as a call"))?;
        let arguments =
            arguments.split(", ").filter(|word| !word.is_empty()).map(String::from).collect();
        Ok(Expectation {
            text: text.into(),
            function: function.into(),
            arguments,
            result: result.trim().into(),
        })
    }
}

pub struct Program<'a> {
    pub path: &'a Path,
    pub target: Target,
    pub policy: Policy,
    pub flags: &'a [&'a str],
    /// They share one module, and run in order.
    pub calls: &'a [Expectation],
    pub output: Option<&'a str>,
    pub interpret: bool,
}

/// An expectation whose numbers have been wrapped to their C types.
struct TypedCall<'a> {
    expectation: &'a Expectation,
    arguments: Vec<(Value, CType)>,
    result: (Value, CType),
}

impl Program<'_> {
    pub fn check(&self) -> Result<(), Failure> {
        let target = kjit_midend::target::Target::ALL
            .into_iter()
            .find(|target| target.name() == self.target.name());
        let ms_extensions = self.flags.contains(&"-fms-extensions");
        let options = Options { ms_extensions, ..Options::new(target.unwrap()) };
        let unit = Session::new()
            .compile(&Input::Path(self.path.into()), &options)
            .map_err(|errors| errors[0].to_string())?;
        let calls = self
            .calls
            .iter()
            .map(|call| TypedCall::new(call, &unit))
            .collect::<Result<Vec<_>, _>>()?;
        if self.interpret {
            interpret(&unit, &calls)
                .map_err(|error| format!("in the reference interpreter, {error}"))?;
        }
        for level in [OptLevel::O0, OptLevel::O2] {
            self.run(level, &calls).map_err(|error| format!("at -{level:?}, {error}"))?;
        }
        Ok(())
    }

    fn run(&self, level: OptLevel, calls: &[TypedCall]) -> Result<(), Failure> {
        let jit = common::jit(self.target).file(self.path).flags(self.flags.iter().copied());
        let module =
            jit.opt_level(level).policy(self.policy).timeout(Duration::from_secs(60)).build()?;
        for call in calls {
            let arguments: Vec<Value> =
                call.arguments.iter().map(|(value, _)| value.clone()).collect();
            let result = module.call::<Value>(&call.expectation.function, arguments);
            call.compare(&result.map_err(|error| format!("{}: {error}", call.expectation.text))?)?;
        }
        let printed = module.take_output() + &module.take_log();
        match self.output {
            Some(expected) if printed != expected => {
                Err(format!("it printed\n{printed}and not\n{expected}").into())
            }
            _ => Ok(()),
        }
    }
}

/// The interpreter has no C runtime, so it stops at the first use of one.
fn interpret(unit: &Compiled, calls: &[TypedCall]) -> Result<(), Failure> {
    kjit_midend::ir::verify(&unit.module)?;
    let mut interpreter = Interpreter::new(&unit.module)?;
    for call in calls {
        let mut arguments = Vec::new();
        for (value, ty) in &call.arguments {
            arguments.push(match value {
                Value::Bytes(text) => {
                    let address = interpreter.memory.allocate(text.len() as u64, 1)?;
                    interpreter.memory.write(address, text).map(|()| address.into())?
                }
                Value::Float(value) if ty.size() == Some(4) => (*value as f32).to_bits().into(),
                Value::Float(value) => value.to_bits().into(),
                Value::Signed(value) => *value as u128,
                _ => value.to_string().parse()?,
            });
        }
        match interpreter.call(&call.expectation.function, &arguments) {
            Err(Fault::Unresolved(name)) if name != call.expectation.function => break,
            outcome => call.compare(&from_bits(outcome?, &call.result.1))?,
        }
    }
    Ok(())
}

impl<'a> TypedCall<'a> {
    fn new(expectation: &'a Expectation, unit: &Compiled) -> Result<TypedCall<'a>, Failure> {
        let Expectation { function, arguments, result, text } = expectation;
        let signature = unit
            .interface
            .function(function)
            .ok_or_else(|| format!("there is no `{function}`"))?
            .signature;
        if arguments.len() != signature.params.len() {
            return Err(format!("{text}: it takes {} arguments", signature.params.len()).into());
        }
        let typed = |(word, ty): (&String, CType)| read(word, &ty).map(|value| (value, ty));
        let arguments =
            arguments.iter().zip(signature.params).map(typed).collect::<Result<_, _>>()?;
        Ok(TypedCall { expectation, arguments, result: typed((result, signature.result))? })
    }

    fn compare(&self, actual: &Value) -> Result<(), Failure> {
        let same = actual.to_string() == self.result.0.to_string();
        if same {
            Ok(())
        } else {
            Err(format!("{}: it gave {actual}", self.expectation.text).into())
        }
    }
}

fn read(word: &str, ty: &CType) -> Result<Value, Failure> {
    if let Some(text) = word.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        return Ok(Value::Bytes([text.as_bytes(), &[0]].concat()));
    }
    if let CKind::Float = ty.kind() {
        return Ok(Value::Float(if ty.size() == Some(4) {
            word.parse::<f32>()?.into()
        } else {
            word.parse()?
        }));
    }
    let digits = word.trim_start_matches('-');
    let magnitude = digits
        .strip_prefix("0x")
        .map_or_else(|| digits.parse(), |hex| u128::from_str_radix(hex, 16))?;
    Ok(from_bits(if word.starts_with('-') { magnitude.wrapping_neg() } else { magnitude }, ty))
}

fn from_bits(bits: u128, ty: &CType) -> Value {
    let spare = 128 - 8 * ty.size().unwrap_or(16);
    match ty.kind() {
        CKind::Void => Value::Void,
        CKind::Float if ty.size() == Some(4) => Value::Float(f32::from_bits(bits as u32).into()),
        CKind::Float => Value::Float(f64::from_bits(bits as u64)),
        CKind::Integer { signed: true } => Value::Signed((bits << spare) as i128 >> spare),
        _ => Value::Unsigned(bits << spare >> spare),
    }
}
