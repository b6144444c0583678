//! Loads IR text in which `word` is the target's pointer type, and in which each instruction's line
//! is known.

use std::sync::Arc;

use kjit_jit::{Binding, Call, Consent, Fault, HostFunction, Limits, Options, Program, Value};
use kjit_midend::ir::{
    Loc, MacroUse, Module, Pos, Position, Signature, Sources, Symbol, SymbolKind, text, verify,
};
use kjit_midend::target::{Target, Unrestricted};

/// A position is its own line.
struct Lines;

impl Sources for Lines {
    fn position(&self, pos: Pos) -> Option<Position> {
        (pos != Pos::UNKNOWN).then(|| Position { file: "test.c".into(), line: pos.0, column: 1 })
    }

    fn macros(&self, _: Pos) -> Vec<MacroUse> {
        Vec::new()
    }

    fn line_text(&self, _: &str, line: u32) -> Option<String> {
        Some(format!("statement {line}"))
    }
}

/// The instructions and terminators of each function are on lines 1, 2, 3 and so on.
pub fn module(target: Target, source: &str) -> Module {
    let source = source.replace("word", &format!("i{}", target.word().bits()));
    let mut module = text::parse(&format!("target {target}\n{source}\n")).unwrap();
    verify(&module).unwrap();
    module.units.values_mut().for_each(|unit| unit.sources = Arc::new(Lines));
    for (_, function) in module.functions_mut() {
        let mut lines = (1..).map(|line| Loc::at(Pos(line)));
        for block in function.layout.clone() {
            for inst in function.blocks[block].insts.clone() {
                function.values[inst].loc = lines.next().unwrap();
            }
            function.blocks[block].terminator_loc = lines.next().unwrap();
        }
    }
    module
}

#[allow(unsafe_code)]
pub fn options() -> Options<'static> {
    // SAFETY: the tests' code touches only its own memory, and addresses at which nothing is
    // mapped.
    let consent = Some(unsafe { Consent::new() });
    Options { optimize: true, policy: &Unrestricted, consent, limits: Limits::default() }
}

pub type Mock = fn(&Call) -> Result<Value, Fault>;

pub struct Guest {
    pub module: Module,
    pub program: Program,
}

impl Guest {
    /// What is not mocked comes from the C library on the host, and is unresolved elsewhere.
    pub fn load(target: Target, source: &str, mocks: &[(&str, Mock)]) -> Guest {
        let module = module(target, source);
        let program = Program::load(&module, &options(), &mut |symbol, data| match mocks
            .iter()
            .find(|(name, _)| *name == &*data.name)
        {
            Some(&(name, mock)) => {
                Binding::Function(HostFunction::new(name, signature(&module, symbol), mock))
            }
            None => Binding::Library,
        });
        Guest { program: program.unwrap(), module }
    }

    pub fn address(&self, name: &str) -> u64 {
        self.program.address(self.module.find(name).unwrap()).unwrap()
    }

    pub fn signature(&self, name: &str) -> Signature {
        signature(&self.module, self.module.find(name).unwrap())
    }

    pub fn call(&self, name: &str, args: &[u64]) -> Result<u64, Fault> {
        let signature = self.signature(name);
        let word = self.program.entry(self.address(name), &signature).call_words(args)?;
        Ok(word & signature.result_type().mask() as u64)
    }
}

fn signature(module: &Module, symbol: Symbol) -> Signature {
    let SymbolKind::Function { signature, .. } = &module.symbols[symbol].kind else {
        panic!("not a function")
    };
    Signature::clone(signature)
}
