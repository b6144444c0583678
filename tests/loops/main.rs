//! The loop passes, from C: the corpora, the explanations, the known traps and random nests.

#[path = "../common/mod.rs"]
mod common;
mod determinism;
mod explanations;
mod generator;
mod random;
mod traps;
mod vector_generator;
mod vectors;

use kjit_frontend::{Input, Options, Session};
use kjit_midend::analysis::Cfg;
use kjit_midend::ir::{Module, text};
use kjit_midend::target::{Target, Unrestricted};
use kjit_optimizer::Level;

const LOOP_PASSES: [&str; 13] = [
    "loop-form",
    "interchange",
    "close-loops",
    "exit-values",
    "unroll",
    "simplify-counters",
    "rotate",
    "widen",
    "loop-idioms",
    "vectorize",
    "reduce-strength",
    "replace-exit-tests",
    "unroll-partly",
];

fn options() -> kjit_optimizer::Options<'static> {
    kjit_optimizer::Options {
        verify: true,
        ..kjit_optimizer::Options::new(Level::O2, &Unrestricted)
    }
}

/// IR straight from the frontend.
fn lower(source: &str, target: Target) -> Module {
    let input = Input::Text { name: "loops.c".into(), text: source.into() };
    Session::new()
        .compile(&input, &Options::new(target))
        .unwrap_or_else(|error| panic!("{error:?} in\n{source}"))
        .module
}

fn before_loop_passes(source: &str, target: Target) -> Module {
    let mut module = lower(source, target);
    kjit_optimizer::prepare_for_listing(&mut module, &options()).unwrap();
    module
}

/// The IR with its blocks in reverse postorder, which depends on the edges alone.
fn canonical_text(module: &Module) -> String {
    let mut module = module.clone();
    for (_, function) in module.functions_mut() {
        function.layout = Cfg::new(function).order().to_vec();
        function.compact();
    }
    text::print(&module)
}
