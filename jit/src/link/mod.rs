//! Lays a module out in memory and relocates it, for every target.
//!
//! The image is code and stubs, then constants, then variables, each on pages of their own. An
//! unresolved function becomes a host function that fails, and an unresolved object a window of
//! addresses that nothing maps, so neither is an error until the code gets there.

mod backtrace;
mod map;
mod relocate;

use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use kjit_midend::ir::{Data, Module, Symbol, SymbolData, SymbolKind};
use rustc_hash::FxHashMap;

pub(crate) use self::backtrace::{Stack, Standpoint};
use self::map::MISSING_WINDOW;
pub(crate) use self::map::{Map, Placed};
pub(crate) use self::relocate::patch;
use crate::code::{Code, RelocationKind, RelocationTarget};
use crate::compile::{Compiled, LinkError};

pub(crate) const PAGE: u64 = 4096;

/// An image must be within reach of a 32-bit displacement, and leave room below 4 GiB.
pub(crate) const LARGEST_IMAGE: u64 = 1 << 30;

/// What a program that can be extended keeps free for later modules. An ARM branch reaches 32 MiB.
pub(crate) const ROOM: u64 = 28 << 20;

pub(crate) fn no_room() -> LinkError {
    LinkError::TooLarge("there is no room for more of its code".into())
}

/// Gives a stub's bytes for its address, on which their length does not depend.
type StubCode = Box<dyn Fn(u64) -> Vec<u8>>;

/// Where something is that the module uses but does not define.
pub(crate) enum Import {
    Absolute(u64),
    Stub(StubCode),
    Object(Data),
    /// An object that nothing defines.
    Missing,
}

pub(crate) trait Imports {
    fn symbol(&mut self, symbol: Symbol, data: &SymbolData) -> Result<Import, LinkError>;
    fn helper(&mut self, name: &str) -> Result<Option<Import>, LinkError>;
    /// A function that fails, saying that it is unresolved.
    fn failing(&mut self, name: &Arc<str>) -> Result<Import, LinkError>;
    /// How many bytes to leave free on either side of an object.
    fn margin(&self, object: &SymbolData) -> u32;
}

#[derive(Clone, Copy)]
enum Section {
    Text,
    Constants,
    Variables,
    /// Never mapped.
    Missing,
}

#[derive(Clone, Copy)]
enum Home {
    In(Section, u64),
    Absolute(u64),
}

/// Everything about a program's memory but its address.
pub(crate) struct Layout<'a> {
    module: &'a Module,
    /// The size so far of each `Section`.
    sizes: [u64; 4],
    /// The strictest alignment of anything in the image.
    align: u64,
    functions: Vec<(u64, Symbol, Code)>,
    stubs: Vec<(u64, StubCode)>,
    objects: Vec<(Home, std::borrow::Cow<'a, Data>)>,
    homes: SecondaryMap<Symbol, Option<Home>>,
    /// Where calls go to a helper, or to a weak function whose address is null.
    callees: FxHashMap<RelocationTarget, Home>,
    /// The words through which x86_64 code loads addresses.
    got: FxHashMap<RelocationTarget, Home>,
    /// The name of the unresolved object in each window of `Section::Missing`.
    missing: Vec<Arc<str>>,
}

impl<'a> Layout<'a> {
    pub fn new(
        module: &'a Module,
        compiled: Compiled,
        imports: &mut dyn Imports,
    ) -> Result<Layout<'a>, LinkError> {
        let mut layout = Layout {
            module,
            sizes: [0; 4],
            align: PAGE,
            functions: Vec::new(),
            stubs: Vec::new(),
            objects: Vec::new(),
            homes: SecondaryMap::new(),
            callees: FxHashMap::default(),
            got: FxHashMap::default(),
            missing: Vec::new(),
        };
        let mut uses = Vec::new();
        for (symbol, code) in compiled.functions {
            let offset = layout.reserve(Section::Text, code.bytes.len() as u64, code.align);
            layout.homes[symbol] = Some(Home::In(Section::Text, offset));
            uses.extend(
                code.relocations.iter().map(|relocation| (relocation.target, relocation.kind)),
            );
            layout.functions.push((offset, symbol, code));
        }
        // The objects of a section lie together, and the sections in the order of their names.
        let mut symbols: Vec<_> = module.symbols.iter().collect();
        symbols.sort_by_key(|(_, data)| &data.section);
        for (symbol, data) in symbols {
            if let Some(object) = data.data() {
                let (object, margin) = (std::borrow::Cow::Borrowed(object), imports.margin(data));
                layout.homes[symbol] = Some(layout.add_object(object, margin.into()));
            }
        }
        for (symbol, data) in &module.symbols {
            if data.retained || matches!(data.kind, SymbolKind::Alias(_)) {
                layout.bind(symbol, imports)?;
            }
        }
        for (target, kind) in uses {
            layout.prepare_use(target, kind, imports)?;
        }
        // Binding a symbol can add an object, with relocations of its own.
        let mut next = 0;
        while let Some((_, object)) = layout.objects.get(next) {
            let used: Vec<Symbol> =
                object.relocations.iter().map(|relocation| relocation.symbol).collect();
            used.into_iter().try_for_each(|symbol| layout.bind(symbol, imports).map(drop))?;
            next += 1;
        }
        if layout.sizes.iter().any(|&size| size > LARGEST_IMAGE) || layout.size() > LARGEST_IMAGE {
            return Err(LinkError::TooLarge("its code and objects take more than 1 GiB".into()));
        }
        Ok(layout)
    }

    /// The code ends at this offset, on a page boundary, and the constants begin.
    pub fn text_end(&self) -> u64 {
        self.sizes[Section::Text as usize].max(1).next_multiple_of(self.align)
    }

    /// Likewise, where the variables begin.
    pub fn constants_end(&self) -> u64 {
        self.text_end() + self.sizes[Section::Constants as usize].next_multiple_of(self.align)
    }

    pub fn variables_size(&self) -> u64 {
        self.sizes[Section::Variables as usize].next_multiple_of(PAGE)
    }

    pub fn size(&self) -> u64 {
        self.constants_end() + self.variables_size()
    }

    pub fn align(&self) -> u64 {
        self.align
    }

    /// How many unmapped addresses the unresolved objects need.
    pub fn missing_size(&self) -> u64 {
        self.sizes[Section::Missing as usize]
    }

    fn prepare_use(
        &mut self,
        target: RelocationTarget,
        kind: RelocationKind,
        imports: &mut dyn Imports,
    ) -> Result<(), LinkError> {
        match target {
            RelocationTarget::Symbol(symbol) => {
                // A call of an undefined object, through a cast, fails by name as a function would.
                let is_absent = matches!(
                    self.bind(symbol, imports)?,
                    Home::Absolute(0) | Home::In(Section::Missing, _)
                );
                if is_absent && kind.is_call() && !self.callees.contains_key(&target) {
                    let name = &self.module.symbols[symbol].name;
                    let home = self.place(imports.failing(name)?, name);
                    self.callees.insert(target, home);
                }
            }
            RelocationTarget::Helper(name) if !self.callees.contains_key(&target) => {
                let unknown = || LinkError::Invalid(format!("there is no helper `{name}`"));
                let home = self.place(imports.helper(name)?.ok_or_else(unknown)?, name);
                self.callees.insert(target, home);
            }
            RelocationTarget::Helper(_) => {}
        }
        if kind == RelocationKind::GotRelative32 && !self.got.contains_key(&target) {
            let offset = self.reserve(Section::Constants, 8, 8);
            self.got.insert(target, Home::In(Section::Constants, offset));
        }
        Ok(())
    }

    fn bind(&mut self, symbol: Symbol, imports: &mut dyn Imports) -> Result<Home, LinkError> {
        let meant = follow_aliases(self.module, symbol)?;
        let home = match self.homes[meant] {
            Some(home) => home,
            None => {
                let data = &self.module.symbols[meant];
                self.place(imports.symbol(meant, data)?, &data.name)
            }
        };
        self.homes[meant] = Some(home);
        self.homes[symbol] = Some(home);
        Ok(home)
    }

    fn place(&mut self, import: Import, name: &str) -> Home {
        match import {
            Import::Absolute(address) => Home::Absolute(address),
            Import::Object(object) => self.add_object(std::borrow::Cow::Owned(object), 0),
            Import::Stub(code) => {
                let offset = self.reserve(Section::Text, code(0).len() as u64, 16);
                self.stubs.push((offset, code));
                Home::In(Section::Text, offset)
            }
            // The object starts a little way into its window, since `container_of` steps backwards.
            Import::Missing => {
                self.missing.push(name.into());
                Home::In(Section::Missing, self.reserve(Section::Missing, MISSING_WINDOW, 1) + PAGE)
            }
        }
    }

    fn add_object(&mut self, object: std::borrow::Cow<'a, Data>, margin: u64) -> Home {
        let section = if object.read_only { Section::Constants } else { Section::Variables };
        self.reserve(section, margin, 1);
        let home = Home::In(
            section,
            self.reserve(section, object.size.max(object.bytes.len() as u64), object.align),
        );
        self.reserve(section, margin, 1);
        self.objects.push((home, object));
        home
    }

    /// Sizes stop growing past the limit, so that no sum of them overflows.
    fn reserve(&mut self, section: Section, size: u64, align: u32) -> u64 {
        let align = u64::from(align.max(1));
        let offset = self.sizes[section as usize].next_multiple_of(align);
        self.sizes[section as usize] = offset.saturating_add(size).min(2 * LARGEST_IMAGE);
        self.align = self.align.max(align);
        offset
    }
}

impl RelocationKind {
    fn is_call(self) -> bool {
        matches!(self, RelocationKind::Call32 | RelocationKind::ArmCall | RelocationKind::ArmJump)
    }
}

/// The symbol at the end of a chain of aliases.
pub(crate) fn follow_aliases(module: &Module, symbol: Symbol) -> Result<Symbol, LinkError> {
    let mut current = symbol;
    for _ in 0..=module.symbols.len() {
        match module.symbols[current].kind {
            SymbolKind::Alias(next) => current = next,
            _ => return Ok(current),
        }
    }
    Err(LinkError::Invalid(format!("`{}` is an alias of itself", module.symbols[symbol].name)))
}
