//! Decides what stands for each thing that a module uses but does not define.

use std::sync::Arc;

use kjit_midend::ir::float::WideHelper;
use kjit_midend::ir::{
    AbiType, Convention, Data, Linkage, Signature, Symbol, SymbolData, SymbolKind,
};
use kjit_midend::target::{BackEnd, Policy, Target};

use super::guard::Guard;
use super::host::{Call, HostFunction, Services};
use super::language;
use super::marshal::Value;
use crate::compile::LinkError;
use crate::fault::FaultKind;
use crate::helpers::{Arithmetic, Routine};
use crate::interpreter::Interpreter;
use crate::link::{Import, Imports};
use crate::native;

/// What stands for a symbol that the module does not define.
pub enum Binding {
    Function(HostFunction),
    /// Placed in the program's memory.
    Object(Data),
    /// Where an earlier module of the same program has it.
    Address(u64),
    /// Where the process has it. Only for the host.
    Foreign(u64),
    /// The process's C and maths libraries, on the host; otherwise, or if they lack it, as
    /// `Unresolved`.
    Library,
    /// A `mem*` function or a permitted helper is kjit's own, and a weak symbol is null. Anything
    /// else is a fault when the code uses it.
    Unresolved,
}

impl Binding {
    /// Whether `Binding::Library` would find the name.
    pub fn library_has(name: &str) -> bool {
        native::library_symbol(name, false).is_some()
    }
}

pub(super) struct Binder<'a> {
    pub target: Target,
    pub policy: &'a dyn Policy,
    pub services: &'a Services,
    pub guard: Option<&'a dyn Guard>,
    pub resolve: &'a mut dyn FnMut(Symbol, &SymbolData) -> Binding,
}

impl Imports for Binder<'_> {
    fn symbol(&mut self, symbol: Symbol, data: &SymbolData) -> Result<Import, LinkError> {
        let binding = (self.resolve)(symbol, data);
        // These come first, since libgcc's functions of the same names take other registers.
        if let Some(helper) = WideHelper::named(&data.name) {
            return self.host_function(wide_function(helper, self.target));
        }
        if let Some(function) = language::function(&data.name, self.target.word()) {
            return self.host_function(function);
        }
        let signature = match &data.kind {
            SymbolKind::Function { signature, .. } => Some(signature),
            _ => None,
        };
        match binding {
            Binding::Function(function) => return self.host_function(function),
            Binding::Address(address) => return Ok(Import::Absolute(address)),
            Binding::Object(object) => return Ok(Import::Object(object)),
            Binding::Foreign(address) => return Ok(native::foreign(address, signature.is_some())),
            Binding::Library
                if self.target.back_end == BackEnd::Cranelift
                    && let Some(found) =
                        native::library_symbol(&data.name, signature.is_some()) =>
            {
                return Ok(found);
            }
            Binding::Library | Binding::Unresolved => {}
        }
        if let Some(signature) = signature
            && (Routine::named(&data.name).is_some()
                || data.name.starts_with("__kjit_")
                || self.policy.permits(self.target, &data.name))
            && let Some(helper) = self.helper_by(&data.name, signature.convention)?
        {
            return Ok(helper);
        }
        match signature {
            _ if data.linkage == Linkage::Weak => Ok(Import::Absolute(0)),
            Some(_) => self.failing(&data.name),
            None => Ok(Import::Missing),
        }
    }

    fn helper(&mut self, name: &str) -> Result<Option<Import>, LinkError> {
        self.helper_by(name, Convention::default())
    }

    fn margin(&self, object: &SymbolData) -> u32 {
        self.guard.map_or(0, |guard| guard.margin(object))
    }

    fn failing(&mut self, name: &Arc<str>) -> Result<Import, LinkError> {
        let fail = |call: &Call| Err(FaultKind::UnresolvedFunction(call.name().clone()).into());
        self.host_function(HostFunction::new(name.clone(), Signature::default(), fail))
    }
}

impl Binder<'_> {
    /// The quickest form of a helper that the target's machine has.
    fn helper_by(&self, name: &str, convention: Convention) -> Result<Option<Import>, LinkError> {
        let built_in = match self.target.back_end.is_native() {
            true => native::helper(self.target, name, convention.regparm),
            false => Interpreter::helper_address(name).map(Import::Absolute),
        };
        let (None, Some(arithmetic)) = (&built_in, Arithmetic::named(self.target, name)) else {
            return Ok(built_in);
        };
        let signature = Signature { convention, ..arithmetic.signature() };
        let function = HostFunction::new(name, signature, move |call: &Call| {
            let arg = |index| call.args().get(index).map_or(0, Value::bits);
            Ok(Value::Bits(arithmetic.evaluate(arg(0), arg(1)).ok_or(FaultKind::DivisionByZero)?))
        });
        self.host_function(function).map(Some)
    }

    fn host_function(&self, function: HostFunction) -> Result<Import, LinkError> {
        let index = self.services.add(self.target, function);
        if self.target.back_end.is_native() {
            return Ok(native::service(self.target, &self.services.server, index));
        }
        let address = Interpreter::service_address(index).map(Import::Absolute);
        address.ok_or_else(|| LinkError::TooLarge("it calls too many undefined functions".into()))
    }
}

fn wide_function(helper: WideHelper, target: Target) -> HostFunction {
    HostFunction::new(helper.name(), helper.signature(target), move |call: &Call| {
        let arg = |index| call.args().get(index).map_or(0, Value::bits);
        let bits = helper.evaluate(arg(0), arg(1));
        Ok(match &call.signature().result {
            Some(AbiType::Aggregate(wide)) => {
                Value::Bytes(bits.to_le_bytes()[..wide.size as usize].into())
            }
            _ => Value::Bits(bits),
        })
    })
}
