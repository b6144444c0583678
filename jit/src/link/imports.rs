//! Gives an address to each thing that the module uses but does not define.

use std::borrow::Cow;
use std::sync::Arc;

use kjit_midend::ir::float::WideHelper;
use kjit_midend::ir::{Convention, Linkage, Signature, SymbolData, SymbolKind};
use kjit_midend::target::{BackEnd, Policy};

use super::map::MISSING_WINDOW;
use super::{Binding, Home, Layout, PAGE, Section};
use crate::compile::LinkError;
use crate::helpers::{Arithmetic, Routine, wide_function};
use crate::interpreter::Interpreter;
use crate::native::{self, Stub};
use crate::run::{FaultKind, HostFunction};

impl Layout<'_> {
    pub(super) fn import(
        &mut self,
        symbol: &SymbolData,
        binding: Binding,
        policy: &dyn Policy,
    ) -> Result<Home, LinkError> {
        let target = self.module.target;
        // These come first, since libgcc's functions of the same names take other registers.
        if let Some(helper) = WideHelper::named(&symbol.name) {
            return self.host_function(wide_function(helper, target));
        }
        let in_library = match binding {
            Binding::Function(function) => return self.host_function(function),
            Binding::Object(object) => return Ok(self.add_object(Cow::Owned(object))),
            Binding::Library if target.back_end == BackEnd::Cranelift => {
                native::library_symbol(&symbol.name)
            }
            Binding::Library | Binding::Unresolved => None,
        };
        let signature = match &symbol.kind {
            SymbolKind::Function { signature, .. } => Some(signature),
            _ => None,
        };
        if let Some(address) = in_library {
            return Ok(if signature.is_some() {
                self.stub(Stub::Foreign(address))
            } else {
                Home::Absolute(address)
            });
        }
        if let Some(signature) = signature
            && (Routine::named(&symbol.name).is_some() || policy.permits(target, &symbol.name))
            && let Some(home) = self.helper(&symbol.name, signature.convention)?
        {
            return Ok(home);
        }
        match signature {
            _ if symbol.linkage == Linkage::Weak => Ok(Home::Absolute(0)),
            Some(_) => self.unresolved_function(&symbol.name),
            None => Ok(self.unresolved_object(&symbol.name)),
        }
    }

    /// The quickest form of a helper that the target's machine has.
    pub(super) fn helper(
        &mut self,
        name: &str,
        convention: Convention,
    ) -> Result<Option<Home>, LinkError> {
        let target = self.module.target;
        let built_in = match target.back_end {
            BackEnd::Cranelift => {
                native::helper_address(name).map(|address| self.stub(Stub::Foreign(address)))
            }
            BackEnd::None => None,
            BackEnd::I686 => Stub::helper_32(name, convention.regparm).map(|stub| self.stub(stub)),
            BackEnd::Armv4t | BackEnd::Armv7 => {
                Interpreter::helper_address(name).map(Home::Absolute)
            }
        };
        if built_in.is_some() {
            return Ok(built_in);
        }
        let Some(arithmetic) = Arithmetic::named(target, name) else { return Ok(None) };
        self.host_function(
            arithmetic.host_function(name, Signature { convention, ..arithmetic.signature() }),
        )
        .map(Some)
    }

    pub(super) fn unresolved_function(&mut self, name: &Arc<str>) -> Result<Home, LinkError> {
        let fail = |call: &crate::run::Call| {
            Err(FaultKind::UnresolvedFunction(call.name().clone()).into())
        };
        self.host_function(HostFunction::new(name.clone(), Signature::default(), fail))
    }

    /// The object starts a little way into its window, since `container_of` steps backwards.
    fn unresolved_object(&mut self, name: &Arc<str>) -> Home {
        self.missing.push(name.clone());
        Home::In(Section::Missing, self.reserve(Section::Missing, MISSING_WINDOW, 1) + PAGE)
    }

    fn host_function(&mut self, function: HostFunction) -> Result<Home, LinkError> {
        let target = self.module.target;
        let index = self.services.add(target, function);
        if target.back_end.is_arm() {
            let home = Interpreter::service_address(index).map(Home::Absolute);
            return home.ok_or_else(|| {
                LinkError::TooLarge("it calls too many undefined functions".into())
            });
        }
        Ok(self.stub(Stub::service(target, self.services, index)))
    }

    fn stub(&mut self, stub: Stub) -> Home {
        let offset = self.reserve(Section::Text, stub.encode(0).len() as u64, 16);
        self.stubs.push((offset, stub));
        Home::In(Section::Text, offset)
    }
}
