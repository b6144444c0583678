//! Has each `destructor` function called at exit, by a constructor that registers them all.
//!
//! That constructor runs first, and `atexit` calls the latest first. So, as with gcc, destructors
//! run after the program's own handlers, and in the reverse of the order that constructors have.

use std::sync::Arc;

use kjit_midend::ir::{
    Attributes, Function, Linkage, Signature, SymbolData, SymbolKind, Terminator, Type,
};

use super::Output;
use super::emitter::Emitter;
use crate::sema::Sema;

impl Output {
    pub(super) fn register_destructors(&mut self, sema: &Sema) {
        let defined = sema.tree.globals.iter().filter(|(_, global)| global.is_defined());
        let ranked = defined
            .filter_map(|(id, global)| Some((global.attributes.destructor?, global.pos, id)));
        let mut destructors: Vec<_> = ranked.collect();
        destructors.sort_by_key(|&(priority, pos, _)| (priority, pos));
        let Some(&(_, pos, _)) = destructors.first() else { return };

        let (name, word) =
            (Arc::<str>::from("__kjit_register_destructors"), sema.types.target.word());
        let signature = Arc::new(Signature::default());
        let attributes = Attributes { constructor: true, ..Attributes::default() };
        let kind = SymbolKind::Function { signature: signature.clone(), attributes };
        let symbol = self.module.symbols.push(SymbolData {
            retained: true,
            ..SymbolData::new(name.clone(), Linkage::Internal, kind)
        });
        let mut code = Emitter::new(Function::new(name, self.unit, signature, word), pos);
        for (_, _, id) in destructors {
            let function = code.function.symbol_addr(self.symbol(sema, id));
            self.call(&mut code, "atexit", Signature::of_scalars(&[word], Type::I32), &[function]);
        }
        code.terminate(Terminator::Return(None));
        self.module.bodies[symbol] = Some(Box::new(code.finish()));
    }
}
