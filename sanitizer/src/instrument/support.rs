//! Links `support.c` into a module, and calls its routines and the host's functions.

use std::sync::Arc;

use kjit_frontend::{Environment, Input, MacroOption, Options, Session};
use kjit_midend::ir::{
    Attributes, Builder, Linkage, Module, Signature, Symbol, SymbolData, SymbolKind, Type, Value,
};
use kjit_midend::transform::PassError;

use crate::protocol::{self, FENCE, FORBIDDEN, Request};

fn declare(module: &mut Module, name: &str, kind: SymbolKind) -> Symbol {
    let known = module.find(name);
    known.unwrap_or_else(|| {
        module.symbols.push(SymbolData::new(name.into(), Linkage::External, kind))
    })
}

pub struct Routine {
    symbol: Symbol,
    signature: Arc<Signature>,
}

impl Routine {
    pub fn declare(module: &mut Module, name: &str, params: &[Type], result: Type) -> Routine {
        let signature = Arc::new(Signature::of_scalars(params, result));
        let attributes = Attributes::default();
        let kind = SymbolKind::Function { signature: signature.clone(), attributes };
        Routine { symbol: declare(module, name, kind), signature }
    }

    pub fn request(module: &mut Module) -> Routine {
        Routine::declare(module, protocol::REQUEST, &[module.target.word(); 4], Type::Void)
    }

    /// Each argument is an integer, which is extended with zeros or cut to fit.
    pub fn call(&self, builder: &mut Builder, arguments: &[Value]) -> Value {
        let types = self.signature.argument_types(builder.function.word);
        let fit = |(&argument, ty)| builder.resize(argument, ty, false);
        let arguments: Vec<_> = arguments.iter().zip(types).map(fit).collect();
        let callee = builder.function.symbol_addr(self.symbol);
        builder.call(self.signature.clone(), callee, &arguments)
    }
}

pub struct Support {
    pub table: Symbol,
    pub load: Routine,
    pub store: Routine,
    pub read: Routine,
    pub fill: Routine,
    pub copy: Routine,
    pub compare: Routine,
    pub enter: Routine,
    pub leave: Routine,
    pub request: Routine,
    pub used_unset: Routine,
}

impl Support {
    pub fn declare(module: &mut Module) -> Support {
        let (table, word) =
            (declare(module, protocol::TABLE, SymbolKind::Data(None)), module.target.word());
        let request = Routine::request(module);
        let mut routine = |name, params: &[Type], result| {
            Routine::declare(module, &format!("__kjit_check_{name}"), params, result)
        };
        Support {
            table,
            load: routine("load", &[word; 2], Type::I64),
            store: routine("store", &[word, word, Type::I64], Type::Void),
            read: routine("read", &[word; 2], Type::Void),
            fill: routine("fill", &[word; 3], Type::Void),
            copy: routine("copy", &[word; 3], Type::Void),
            compare: routine("compare", &[word; 3], Type::Void),
            enter: routine("enter", &[word], word),
            leave: routine("leave", &[word; 2], Type::Void),
            used_unset: routine("used", &[word], Type::Void),
            request,
        }
    }
}

pub fn define(module: &mut Module) -> Result<(), PassError> {
    let broken = |message: String| PassError::InvalidIr { pass: "sanitize", message };
    let (target, word) = (module.target, module.target.word());
    let is_interpreted = !target.back_end.is_native();
    let constants = [
        ("FORBIDDEN", u64::from(FORBIDDEN)),
        ("GRANULE_BITS", protocol::granule_bits(word).into()),
        ("TABLE_ENTRIES", protocol::table_entries(word)),
        // The host is near for an interpreter, and far faster.
        ("LONGEST_RANGE", if is_interpreted { 32 } else { FENCE }),
        ("INTERPRETED", is_interpreted.into()),
    ];
    let constants = constants.map(|(name, value)| format!("{name}={value}"));
    let requests = Request::ALL.map(|request| format!("{request:?}={}", request as u32));
    let options = Options {
        macros: constants.into_iter().chain(requests).map(MacroOption::Define).collect(),
        environment: Environment::Program,
        freestanding: true,
        ..Options::new(target)
    };
    let text = include_bytes!("support.c").to_vec();
    let input = Input::Text { name: protocol::SUPPORT_FILE.into(), text };
    let compiled = Session::new().compile(&input, &options);
    let mut routines = compiled.map_err(|errors| broken(errors[0].to_string()))?.module;
    // Later modules may call those that this one does not.
    for symbol in routines.symbols.keys() {
        let is_shared = routines.symbols[symbol].linkage == Linkage::External;
        routines.symbols[symbol].retained = is_shared && routines.is_defined(symbol);
    }
    module.link(routines).map_err(|error| broken(error.to_string()))
}
