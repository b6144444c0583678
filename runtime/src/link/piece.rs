//! A module that is cut out of larger ones, and whose code asks for the rest when it gets there.
//!
//! Each block starts by fetching the addresses that it needs and that are not known yet:
//!
//!     call @sort(base)      =>      code = call @fetch(@slot, 7)
//!                                   call code(base)
//!
//! `fetch` gives the word in the slot, or if that is zero has [`LINK`] find number 7 first. So
//! nothing is compiled for a path that is never taken. Data cannot ask, so a pointer to a function
//! is the address of a thunk, which does.

use std::sync::Arc;

use cranelift_entity::EntityRef;
use kjit_midend::ir::{
    Access, Attributes, Builder, Cond, Data, Edge, Function, Inlining, Linkage, Loc, Module,
    Signature, Symbol, SymbolData, SymbolKind, Terminator, Type, UnitId, Value,
};
use rustc_hash::FxHashMap;

use super::files::{Definition, Files};

/// `(number) -> address`, which the linker supplies.
pub const LINK: &str = "__kjit_link";
/// A static function with fewer values than this is compiled with its caller, to be inlined.
const SMALL: usize = 300;
/// How many words of arguments a thunk passes on to a variadic function.
const VARIADIC_WORDS: usize = 32;

pub struct Piece<'a> {
    pub module: &'a mut Module,
    /// Every symbol that is not internal.
    by_name: FxHashMap<Arc<str>, Symbol>,
    fetch: Option<Symbol>,
    slots: FxHashMap<u32, Symbol>,
}

/// Decides how code gets at an undefined symbol, given whether it calls it: directly, or by asking
/// for a number.
pub type Route<'a> = dyn FnMut(Symbol, &SymbolData, bool) -> Option<u32> + 'a;

impl<'a> Piece<'a> {
    pub fn new(module: &'a mut Module) -> Piece<'a> {
        let shared = module.symbols.iter().filter(|(_, data)| data.linkage != Linkage::Internal);
        let by_name = shared.map(|(symbol, data)| (data.name.clone(), symbol)).collect();
        Piece { module, by_name, fetch: None, slots: FxHashMap::default() }
    }

    pub fn declare(&mut self, declaration: SymbolData) -> Symbol {
        let entry = self.by_name.entry(declaration.name.clone());
        *entry.or_insert_with(|| self.module.symbols.push(declaration))
    }

    fn refer(&mut self, files: &mut Files, file: usize, symbol: Symbol) -> Symbol {
        let name = files.name_of(file, symbol);
        self.declare(declaration(&files.loaded[file].module, symbol, name))
    }

    /// Copies a function into an empty module, with the static ones that it may inline.
    pub fn copy_function(&mut self, files: &mut Files, root: Definition) -> Symbol {
        let (file, source) = (root.file, &files.loaded[root.file].module);
        self.module.units = source.units.clone();
        // In a copied body, a number past the source's own stands for the copy of a function.
        let (count, root) = (source.symbols.len(), source.aliased(root.symbol));
        let (mut copies, mut pending) = (FxHashMap::default(), Vec::new());
        let mut copy_of = |module: &mut Module, source: &Module, pending: &mut Vec<_>, old| {
            *copies.entry(old).or_insert_with(|| {
                let mut data = SymbolData::clone(&source.symbols[old]);
                (data.linkage, data.retained) = (Linkage::Internal, old == root);
                if let SymbolKind::Function { attributes, .. } = &mut data.kind {
                    (attributes.inline_only, attributes.constructor) = (false, false);
                }
                pending.push((old, module.symbols.next_key()));
                module.symbols.push(data)
            })
        };
        let entry = copy_of(self.module, source, &mut pending, root);
        while let Some((old, new)) = pending.pop() {
            let source = &files.loaded[file].module;
            let Some(mut body) = source.bodies[old].clone() else { continue };
            for call in body.insts().collect::<Vec<_>>() {
                let comes_along = |&callee: &Symbol| callee == root || may_inline(source, callee);
                if let Some(callee) = body.direct_callee(call).filter(comes_along) {
                    body[call].args[0] = body.symbol_addr(Symbol::new(count + callee.index()));
                }
            }
            body.map_symbols(|symbol| match symbol.index().checked_sub(count).map(Symbol::new) {
                Some(callee) => {
                    copy_of(self.module, &files.loaded[file].module, &mut pending, callee)
                }
                None => self.refer(files, file, symbol),
            });
            self.module.bodies[new] = Some(body);
        }
        entry
    }

    /// Gives a declared object its contents, and gives what those point at.
    pub fn copy_object(&mut self, files: &mut Files, to: Symbol, from: Definition) -> Vec<Symbol> {
        let mut kind = files.loaded[from.file].module.symbols[from.symbol].kind.clone();
        let referred: Vec<&mut Symbol> = match &mut kind {
            SymbolKind::Data(Some(data)) => {
                data.relocations.iter_mut().map(|entry| &mut entry.symbol).collect()
            }
            SymbolKind::Alias(of) => vec![of],
            _ => return Vec::new(),
        };
        let renumber = |symbol: &mut Symbol| {
            *symbol = self.refer(files, from.file, *symbol);
            *symbol
        };
        let referred = referred.into_iter().map(renumber).collect();
        self.module.symbols[to].kind = kind;
        referred
    }

    pub fn define_object(&mut self, name: &str, section: &str, contents: Data) {
        let declared = SymbolData::new(name.into(), Linkage::External, SymbolKind::Data(None));
        let symbol = self.declare(declared);
        let data = &mut self.module.symbols[symbol];
        (data.kind, data.section) = (SymbolKind::Data(Some(contents)), Some(section.into()));
        (data.linkage, data.retained) = (Linkage::External, true);
    }

    /// Makes a declared function one that asks for `number`, and passes its arguments on.
    pub fn define_thunk(&mut self, symbol: Symbol, number: u32) {
        self.forward(symbol, |piece, thunk, insts| piece.ask(thunk, insts, number));
    }

    /// Makes a static call's trampoline go where its key points, or else to `idle`.
    pub fn define_trampoline(&mut self, symbol: Symbol, key: &str, idle: u64) {
        let key = SymbolData::new(key.into(), Linkage::External, SymbolKind::Data(None));
        let key = self.declare(key);
        self.forward(symbol, |_, thunk, insts| {
            let (word, key) = (thunk.word, thunk.symbol_addr(key));
            let mut builder = Builder::into_list(thunk, insts, Loc::UNKNOWN);
            let code = builder.load(word, key, Access::natural(word));
            let is_null = builder.compare_const(Cond::Eq, code, 0);
            let idle = builder.bits(word, idle.into());
            builder.select(is_null, idle, code)
        });
    }

    fn forward(
        &mut self,
        symbol: Symbol,
        callee: impl FnOnce(&mut Self, &mut Function, &mut Vec<Value>) -> Value,
    ) {
        let (word, data) = (self.module.target.word(), &self.module.symbols[symbol]);
        let SymbolKind::Function { signature, .. } = &data.kind else { return };
        let mut signature = Signature::clone(signature);
        if signature.fixed.take().is_some() {
            // Kernel code passes no floating values, so its arguments are words wherever they are.
            signature.params = Signature::of_scalars(&[word; VARIADIC_WORDS], word).params;
            signature.convention.regparm = 0;
        }
        let signature = Arc::new(signature);
        let name = super::files::as_written(&data.name).into();
        let mut thunk = Function::new(name, UnitId::new(0), signature.clone(), word);
        let (entry, mut insts) = (thunk.entry(), Vec::new());
        let (code, params) = (callee(self, &mut thunk, &mut insts), thunk[entry].params.clone());
        let mut builder = Builder::into_list(&mut thunk, &mut insts, Loc::UNKNOWN);
        let result = builder.call(signature.clone(), code, &params);
        thunk[entry].insts = insts;
        let result = (signature.result_type() != Type::Void).then_some(result);
        thunk[entry].terminator = Terminator::Return(result);
        let kind = SymbolKind::Function { signature, attributes: Attributes::default() };
        (self.module.symbols[symbol].kind, self.module.bodies[symbol]) = (kind, Some(thunk.into()));
    }

    /// Rewrites the optimised code's uses of undefined symbols.
    pub fn route_uses(&mut self, route: &mut Route) {
        let functions = self.module.functions().map(|(symbol, _)| symbol);
        let defined: Vec<_> = functions.filter(|&symbol| self.module.is_defined(symbol)).collect();
        for owner in defined {
            let Some(mut body) = self.module.bodies[owner].take() else { continue };
            for block in body.layout.clone() {
                let (mut fetched, mut insts) = (FxHashMap::default(), Vec::new());
                let mut replace = |body: &mut Function, value: Value, is_call: bool| {
                    let is_undefined =
                        |&used: &Symbol| used != owner && !self.module.is_defined(used);
                    let Some(used) = body.symbol(value).filter(is_undefined) else { return value };
                    *fetched.entry((used, is_call)).or_insert_with(|| {
                        let number = route(used, &self.module.symbols[used], is_call);
                        number.map_or(value, |number| self.ask(body, &mut insts, number))
                    })
                };
                let (mut others, mut direct) = (Vec::new(), Vec::new());
                for call in body[block].insts.clone() {
                    if body.direct_callee(call).is_some() {
                        let callee = body[call].args[0];
                        direct.push((call, replace(&mut body, callee, true)));
                        // Out of the way, so that it does not count as a use of the address.
                        body[call].args[0] = body.int(body.word, 0);
                    }
                }
                body.map_uses_in(block, |value| {
                    others.push(value);
                    value
                });
                let others = others.into_iter().map(|old| (old, replace(&mut body, old, false)));
                let others: FxHashMap<Value, Value> = others.collect();
                body.map_uses_in(block, |value| others[&value]);
                direct.into_iter().for_each(|(call, callee)| body[call].args[0] = callee);
                body[block].insts.splice(..0, insts);
            }
            self.module.bodies[owner] = Some(body);
        }
    }

    /// Adds a call of `fetch` to a list of instructions.
    fn ask(&mut self, function: &mut Function, insts: &mut Vec<Value>, number: u32) -> Value {
        let (word, fetch) = (function.word, self.fetch());
        let slot = *self.slots.entry(number).or_insert_with(|| {
            let data = Data { size: word.bytes().into(), align: word.bytes(), ..Data::default() };
            let kind = SymbolKind::Data(Some(data));
            self.module.symbols.push(SymbolData::new("slot".into(), Linkage::Internal, kind))
        });
        let arguments = [function.symbol_addr(slot), function.int(word, number.into())];
        let (fetch, signature) = (function.symbol_addr(fetch), words(2, word));
        Builder::into_list(function, insts, Loc::UNKNOWN).call(signature, fetch, &arguments)
    }

    fn fetch(&mut self) -> Symbol {
        if let Some(fetch) = self.fetch {
            return fetch;
        }
        let word = self.module.target.word();
        let symbol = |name: &str, linkage, count| {
            let (signature, attributes) = (words(count, word), Attributes::default());
            SymbolData::new(name.into(), linkage, SymbolKind::Function { signature, attributes })
        };
        let link = self.declare(symbol(LINK, Linkage::External, 1));
        let mut body = Function::new("fetch".into(), UnitId::new(0), words(2, word), word);
        let (entry, known, unknown) = (body.entry(), body.add_block(), body.add_block());
        let (slot, number) = (body[entry].params[0], body[entry].params[1]);
        let (link, access) = (body.symbol_addr(link), Access::aligned(word.bytes()));

        let mut builder = Builder::at_end(&mut body, entry, Loc::UNKNOWN);
        let held = builder.load(word, slot, access);
        let condition = builder.compare_const(Cond::Ne, held, 0);
        body[entry].terminator = Terminator::branch(condition, Edge::to(known), Edge::to(unknown));
        body[known].terminator = Terminator::Return(Some(held));
        let mut builder = Builder::at_end(&mut body, unknown, Loc::UNKNOWN);
        let found = builder.call(words(1, word), link, &[number]);
        builder.store(slot, found, access);
        body[unknown].terminator = Terminator::Return(Some(found));

        let fetch = self.module.symbols.push(symbol("fetch", Linkage::Internal, 2));
        self.module.bodies[fetch] = Some(body.into());
        *self.fetch.insert(fetch)
    }
}

/// The signature of a function of so many words, which gives one.
pub fn words(count: usize, word: Type) -> Arc<Signature> {
    Arc::new(Signature::of_scalars(&vec![word; count], word))
}

/// A symbol of `module` as another module would declare it.
pub fn declaration(module: &Module, symbol: Symbol, name: Arc<str>) -> SymbolData {
    let kind = match &module.symbols[module.aliased(symbol)].kind {
        SymbolKind::Function { signature, attributes } => {
            let attributes = Attributes { inline_only: false, constructor: false, ..*attributes };
            SymbolKind::Function { signature: signature.clone(), attributes }
        }
        _ => SymbolKind::Data(None),
    };
    let may_be_null = module.symbols[symbol].linkage == Linkage::Weak && !module.is_defined(symbol);
    SymbolData::new(name, if may_be_null { Linkage::Weak } else { Linkage::External }, kind)
}

fn may_inline(module: &Module, callee: Symbol) -> bool {
    let (data, Some(body)) = (&module.symbols[callee], module.body(callee)) else { return false };
    let is_private = data.linkage == Linkage::Internal || data.attributes().inline_only;
    is_private
        && match data.attributes().inlining {
            Inlining::Always | Inlining::Hinted => true,
            Inlining::Unspecified => body.values.len() < SMALL,
            Inlining::Never => false,
        }
}
