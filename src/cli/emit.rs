//! `kjit emit`: shows a file at one stage of its way to machine code.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use kjit_frontend::Session;
use kjit_midend::ir;

use super::options::Shared;
use super::output;
use crate::compile::{Plan, Timings};
use crate::{Diagnostic, Error, ErrorKind, Location, Policy, Result, Severity, Target};

/// Print a stage of compilation, or write an object file
#[derive(clap::Args)]
pub struct Arguments {
    stage: Stage,

    /// A C file, `-` for standard input, or a `.ir` file in the text form that `emit ir` prints
    #[arg(value_name = "FILE.c")]
    file: PathBuf,

    /// Write to this file [default: standard output, or FILE.o for `obj`]
    #[arg(short = 'o', value_name = "OUT")]
    output: Option<PathBuf>,

    /// Run these passes, parted by commas, in place of the level's; `--passes=` runs none
    #[arg(long, value_name = "LIST")]
    passes: Option<String>,

    #[command(flatten)]
    shared: Shared,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Stage {
    /// Preprocessed C
    Pp,
    /// kjit's IR, after the passes
    Ir,
    /// The evolution of each value in a loop, before the loop passes
    Scev,
    /// The control flow for Graphviz, with loops as clusters, before the loop passes
    Dot,
    /// Cranelift's IR, for the host
    Clif,
    /// Disassembly, with source lines
    Asm,
    /// An ELF object
    Obj,
}

pub fn main(arguments: Arguments, compiler_flags: Vec<String>) -> Result<u8> {
    let mut timings = Timings::new(arguments.shared.time);
    let mut plan =
        arguments.shared.recipe(std::slice::from_ref(&arguments.file), compiler_flags)?.plan()?;
    plan.read_system_headers();
    let mut optimized = |timings: &mut Timings| optimized(&arguments, &mut plan, timings);
    let bytes = match arguments.stage {
        Stage::Pp => timings.phase("preprocess", || preprocess(&plan))?,
        Stage::Ir => ir::text::print(&optimized(&mut timings)?).into_bytes(),
        Stage::Scev => kjit_optimizer::evolutions(&optimized(&mut timings)?).into_bytes(),
        Stage::Dot => kjit_optimizer::dot(&optimized(&mut timings)?).into_bytes(),
        Stage::Clif => clif(&optimized(&mut timings)?)?.into_bytes(),
        Stage::Asm => {
            let module = optimized(&mut timings)?;
            kjit_jit::disassemble(&module, &plan.emit(&module, &mut timings)?).into_bytes()
        }
        Stage::Obj => {
            let module = optimized(&mut timings)?;
            refuse_assembly(&module)?;
            kjit_jit::write_object(&module, &plan.emit(&module, &mut timings)?)?
        }
    };
    let object_name =
        || Path::new(arguments.file.file_name().unwrap_or_default()).with_extension("o");
    match arguments.output.clone().or_else(|| (arguments.stage == Stage::Obj).then(object_name)) {
        Some(path) if path != Path::new("-") => {
            std::fs::write(&path, bytes).map_err(|cause| Error::io("write", &path, cause))?;
        }
        _ => output::print(bytes)?,
    }
    output::report_time(&timings);
    Ok(0)
}

fn preprocess(plan: &Plan) -> Result<Vec<u8>> {
    output::diagnose(&plan.notes);
    let unit = &plan.units[0];
    let preprocessed =
        Session::new().preprocess(&unit.input, &unit.options).map_err(Error::compile)?;
    output::diagnose(&preprocessed.warnings);
    Ok(preprocessed.text)
}

/// IR text names its own target, which then becomes the plan's.
fn optimized(arguments: &Arguments, plan: &mut Plan, timings: &mut Timings) -> Result<ir::Module> {
    let mut module = if arguments.file.extension().is_some_and(|extension| extension == "ir") {
        read_ir(&arguments.file)?
    } else {
        let lowered = plan.lower(timings)?;
        output::diagnose(&lowered.warnings);
        lowered.module
    };
    plan.target = Target::described_by(module.target);
    if arguments.passes.is_none() && matches!(arguments.stage, Stage::Scev | Stage::Dot) {
        kjit_optimizer::prepare_for_listing(&mut module, &plan.pass_options())?;
        return Ok(module);
    }
    let mut options = kjit_optimizer::Options { time: timings.is_on(), ..plan.pass_options() };
    // What is emitted may be linked into a kernel, which does not save the vector registers.
    options.vectors = plan.policy != Policy::Kernel;
    options.verify |= arguments.passes.is_some();
    let names: Vec<&str> = match &arguments.passes {
        Some(passes) => passes.split(',').filter(|name| !name.is_empty()).collect(),
        None => kjit_optimizer::pipeline(options.level),
    };
    let report =
        timings.phase("optimise", || kjit_optimizer::run_passes(&mut module, &names, &options))?;
    timings.add_passes(&report);
    Ok(module)
}

/// How the `asm` at file scope begins that an object can do without: ARM's choice of syntax, and
/// Linux's exports, which `modpost` would miss aloud.
const DISPENSABLE: [&str; 4] = [
    ".syntax unified",
    ".section \".export_symbol\"",
    ".section \"___ksymtab",
    ".section \"__ksymtab_strings\"",
];

/// The back ends make a trap of an `asm`, which only kjit's own runner would explain. One at file
/// scope would be lost, and with it an initcall or a symbol's version.
fn refuse_assembly(module: &ir::Module) -> Result<()> {
    let refusal = |template: &str, whose: &str, place| {
        let message = format!("an object cannot hold the `asm` statement {template:?}, {whose}");
        Error::compile(vec![Diagnostic::new(Severity::Error, message, place)])
    };
    for unit in module.units.values() {
        for (pos, template) in &unit.assembly {
            let text = template.trim();
            if !text.is_empty() && !DISPENSABLE.iter().any(|start| text.starts_with(start)) {
                let place =
                    unit.sources.position(*pos).map(|at| Location::new(&at, &*unit.sources));
                return Err(refusal(template, "at file scope", place));
            }
        }
    }
    for (_, function) in module.functions().filter(|&(symbol, _)| module.is_defined(symbol)) {
        for inst in function.insts() {
            let ir::ValueData { op: ir::Op::Asm(asm), loc, .. } = &function[inst] else { continue };
            if !asm.is_empty() {
                let sources = &*module.unit_of(function, *loc).sources;
                let place = module.position(function, *loc).map(|at| Location::new(&at, sources));
                let error = refusal(&asm.template, &format!("in `{}`", function.name()), place);
                return Err(error.with_help("`emit asm` shows the code, with a trap in its place"));
            }
        }
    }
    Ok(())
}

fn read_ir(path: &Path) -> Result<ir::Module> {
    let invalid = |error: &dyn std::fmt::Display| {
        Error::new(ErrorKind::Compile, format!("{}: {error}", path.display()))
    };
    let text = std::fs::read_to_string(path).map_err(|cause| Error::io("read", path, cause))?;
    let module =
        ir::text::parse(text.trim_start_matches('\u{feff}')).map_err(|error| invalid(&error))?;
    ir::verify(&module).map_err(|error| invalid(&error))?;
    Ok(module)
}

fn clif(module: &ir::Module) -> Result<String> {
    if module.target != Target::HOST.description() {
        return Err(Error::usage(format!(
            "Cranelift compiles only for the host, not for {}",
            module.target
        ))
        .with_help("`emit asm` shows the code of any target"));
    }
    let defined = module.functions().filter(|&(symbol, _)| module.is_defined(symbol));
    let texts = defined.map(|(symbol, _)| kjit_jit::cranelift::clif_text(module, symbol));
    let texts = texts
        .collect::<Result<Vec<_>, _>>()
        .map_err(|error| Error::new(ErrorKind::Compile, error.to_string()))?;
    Ok(texts.join("\n"))
}
