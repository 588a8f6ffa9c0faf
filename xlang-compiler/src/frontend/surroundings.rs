//! What is in scope around a nest: the function's variables, the visible items, and the options.

use super::hint::Hint;
use super::items::{Items, Owner};
use super::syntax::{
    bare, bare_type, bound_by, integer_literal, place_name, same_hygiene, type_name,
};
use super::syntax::{last_name, repeat_macro, text, words};
use super::types::Prim;
use proc_macro2::Ident;
use quote::ToTokens;
use std::rc::Rc;
use syn::{Expr, FnArg, Pat, Type};

/// What the user declares in `tune(..)` to help a nest be read.
#[derive(Clone, Debug, Default)]
pub struct Declarations {
    /// For the name of a type or of a place, the types that it may have.
    pub types: Vec<(String, Vec<Prim>)>,
    /// The last segments of the names of functions with no side effects.
    pub pure: Vec<String>,
    /// The names in `specialize`.
    pub specialized: Vec<String>,
    pub has_directives: bool,
}

/// A variable of the function.
#[derive(Clone)]
pub struct Binding {
    pub name: Ident,
    pub hint: Hint,
    pub mutable: bool,
    /// Whether it is declared as `&T` or `&mut T`.
    pub is_reference: bool,
    /// Whether it is declared as `&mut T`.
    pub is_exclusive: bool,
    /// The positions of the variables that it may hold a borrow of.
    pub lenders: Vec<usize>,
    /// Whether xlang has declared it, for the value of its alias.
    pub is_stand_in: bool,
    pub state: State,
    /// The integer that it most likely holds.
    pub value: Option<i128>,
    /// Its initialiser, if that is a name such as `self.cols` or `x.len()`.
    pub alias: Option<String>,
    pub closure: Option<Rc<syn::ExprClosure>>,
    /// Its initialiser, if that is an iterator which would be the same if it were made at the nest.
    pub iterator: Option<Rc<Expr>>,
    /// How many closures enclose it.
    pub closures: usize,
    /// How many scopes of items enclose it.
    pub level: usize,
}

impl Binding {
    fn declare_as(&mut self, ty: &Type) {
        if let Type::Reference(reference) = bare_type(ty) {
            (self.is_reference, self.is_exclusive) = (true, reference.mutability.is_some());
        }
    }

    /// Whether what it holds, or refers to, can surely be borrowed mutably.
    pub fn is_writable(&self) -> bool {
        if self.is_reference { self.is_exclusive } else { self.mutable }
    }
}

/// Whether an initialiser plainly borrows nothing.
fn is_owned(value: &Expr) -> bool {
    match bare(value) {
        Expr::Lit(_) | Expr::Binary(_) | Expr::Cast(_) | Expr::Repeat(_) => true,
        Expr::Macro(call) => repeat_macro(&call.mac)
            .is_some_and(|(element, _)| !matches!(element, Expr::Reference(_))),
        Expr::MethodCall(call) => {
            ["len", "to_vec", "to_owned"].iter().any(|name| call.method == name)
        }
        Expr::Call(call) => {
            matches!(&*call.func, Expr::Path(path) if ["with_capacity", "zeros"].contains(&last_name(&path.path).as_str()))
        }
        _ => false,
    }
}

/// Whether a variable has a value, as rustc sees it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Set,
    Unset,
    Unsure,
}

#[derive(Clone, Default)]
pub struct Surroundings {
    pub items: Items,
    pub declarations: Declarations,
    /// In the order of their declaration.
    pub bindings: Vec<Binding>,
    /// The `impl` block that the function is in, if the attribute is on that or further out.
    pub owner: Option<Rc<Owner>>,
    pub generics: syn::Generics,
    /// The names of types that the signature shows to be types, as opposed to traits.
    pub type_names: Vec<String>,
    pub closures: usize,
}

impl Surroundings {
    pub fn enter_function(&mut self, signature: &syn::Signature) {
        self.generics = signature.generics.clone();
        let generics = self.owner.iter().map(|owner| &owner.generics).chain([&signature.generics]);
        self.items
            .hide(generics.flat_map(syn::Generics::const_params).map(|parameter| &parameter.ident));
        for argument in &signature.inputs {
            match argument {
                FnArg::Typed(typed) => self.bind_typed(&typed.pat, &typed.ty, Hint::Unknown),
                FnArg::Receiver(receiver) => {
                    let owner = self.owner.as_ref();
                    let hint = owner.map(|owner| Hint::of_type(&owner.ty, &self.items));
                    let name = Ident::new("self", receiver.self_token.span);
                    let binding = self.push(name, hint.unwrap_or_default());
                    binding.declare_as(&receiver.ty);
                    binding.mutable = receiver.mutability.is_some() && !binding.is_reference;
                }
            }
        }

        struct Names<'a>(&'a mut Vec<String>);
        impl syn::visit::Visit<'_> for Names<'_> {
            fn visit_type(&mut self, ty: &Type) {
                self.0.extend(type_name(ty));
                syn::visit::visit_type(self, ty);
            }

            fn visit_type_param(&mut self, parameter: &syn::TypeParam) {
                self.0.push(parameter.ident.to_string());
            }
        }
        syn::visit::Visit::visit_signature(&mut Names(&mut self.type_names), signature);
        if let Some(owner) = &self.owner {
            syn::visit::Visit::visit_generics(&mut Names(&mut self.type_names), &owner.generics);
        }
    }

    pub fn declare(&mut self, local: &syn::Local) {
        let initialiser = local.init.as_ref().map(|init| bare(&init.expr));
        let hint = initialiser.map(|expr| Hint::of_expr(expr, self)).unwrap_or_default();
        let is_iterator = matches!(hint, Hint::Iterator(_))
            && initialiser.is_some_and(|value| self.is_steady(value));
        let first = self.bindings.len();
        match initialiser {
            Some(value) => self.bind_to(&local.pat, hint, value),
            None => self.bind(&local.pat, hint),
        }
        let is_whole = match &local.pat {
            Pat::Type(typed) => matches!(*typed.pat, Pat::Ident(_)),
            other => matches!(other, Pat::Ident(_)),
        };
        for binding in &mut self.bindings[first..] {
            match initialiser {
                None => binding.state = State::Unset,
                Some(_) if !is_whole || !local.attrs.is_empty() => {}
                Some(Expr::Closure(closure)) => binding.closure = Some(closure.clone().into()),
                Some(value) if is_iterator && !binding.mutable => {
                    binding.iterator = Some(value.clone().into())
                }
                Some(Expr::Reference(reference)) if !binding.is_reference => {
                    (binding.is_reference, binding.is_exclusive) =
                        (true, reference.mutability.is_some())
                }
                Some(other) => {
                    (binding.value, binding.alias) = (integer_literal(other), place_name(other))
                }
            }
        }
    }

    /// Whether nothing that an expression mentions can change, or is moved into it.
    fn is_steady(&self, value: &Expr) -> bool {
        let mentioned = words(value.to_token_stream());
        let mut bindings = self
            .bindings
            .iter()
            .filter(|binding| mentioned.iter().any(|word| binding.name == word));
        bindings.all(|binding| {
            let is_copy =
                binding.is_reference || binding.hint.is_number() || binding.iterator.is_some();
            is_copy && !binding.mutable && !binding.is_exclusive
        })
    }

    /// Binds a pattern to a value that may borrow from the variables that it mentions.
    pub fn bind_to(&mut self, pattern: &Pat, hint: Hint, value: &Expr) {
        let mentioned = if is_owned(value) { Vec::new() } else { words(value.to_token_stream()) };
        let mut lenders = Vec::new();
        for (at, binding) in self
            .bindings
            .iter()
            .enumerate()
            .filter(|(_, binding)| mentioned.iter().any(|word| binding.name == word))
        {
            lenders.extend(binding.lenders.iter().copied().chain([at]));
        }
        lenders.sort_unstable();
        lenders.dedup();
        let first = self.bindings.len();
        self.bind(pattern, hint);
        self.bindings[first..].iter_mut().for_each(|binding| binding.lenders.clone_from(&lenders));
    }

    /// Declares a variable of xlang's own for the value of an expression.
    pub fn stand_in(&mut self, name: Ident, value: &Expr) {
        let hint = Hint::of_expr(value, self);
        let binding = self.push(name, hint);
        (binding.alias, binding.is_stand_in) = (Some(text(value)), true);
    }

    pub fn bind(&mut self, pattern: &Pat, hint: Hint) {
        match (pattern, hint) {
            (Pat::Ident(binding), hint) if binding.subpat.is_none() => {
                self.push(binding.ident.clone(), hint).mutable = binding.mutability.is_some();
            }
            (Pat::Type(typed), hint) => self.bind_typed(&typed.pat, &typed.ty, hint),
            (Pat::Reference(reference), hint) => self.bind(&reference.pat, hint),
            (Pat::Tuple(tuple), Hint::Tuple(parts)) if parts.len() == tuple.elems.len() => {
                tuple.elems.iter().zip(parts).for_each(|(part, hint)| self.bind(part, hint));
            }
            _ => {
                for binding in bound_by(pattern) {
                    let mutable = binding.mutability.is_some();
                    self.push(binding.ident.clone(), Hint::Unknown).mutable = mutable;
                }
            }
        }
    }

    fn bind_typed(&mut self, pattern: &Pat, ty: &Type, hint: Hint) {
        let declared = match Hint::of_type(ty, &self.items) {
            Hint::Named(name, _) if name == "Self" => self.hint_of_self(),
            other => other,
        };
        self.bind(pattern, declared.or(hint));
        if let (Pat::Ident(_), Some(binding)) = (pattern, self.bindings.last_mut()) {
            binding.declare_as(ty);
        }
    }

    pub fn hint_of_self(&self) -> Hint {
        self.owner.as_ref().map(|owner| Hint::of_type(&owner.ty, &self.items)).unwrap_or_default()
    }

    fn push(&mut self, name: Ident, hint: Hint) -> &mut Binding {
        let at = self.bindings.len();
        self.bindings.push(Binding {
            name,
            hint,
            mutable: false,
            is_reference: false,
            is_exclusive: false,
            lenders: Vec::new(),
            is_stand_in: false,
            state: State::Set,
            value: None,
            alias: None,
            closure: None,
            iterator: None,
            closures: self.closures,
            level: self.items.depth(),
        });
        &mut self.bindings[at]
    }

    /// Whether a word may be known to a function that does not spell it: through its `impl` block,
    /// or through an item that it uses.
    pub fn mentions(&self, word: &str) -> bool {
        let head = self
            .owner
            .iter()
            .flat_map(|owner| [owner.ty.to_token_stream(), owner.generics.to_token_stream()]);
        words(head.chain(self.items.tokens()).collect()).iter().any(|other| other == word)
    }

    /// The position of the variable that a name refers to.
    pub fn find(&self, name: &Ident) -> Option<usize> {
        let matches =
            |binding: &Binding| binding.name == *name && same_hygiene(&binding.name, name);
        self.bindings.iter().rposition(matches)
    }

    pub fn hint_of(&self, path: &syn::Path) -> Hint {
        let Some(name) = path.get_ident() else {
            // `f32::MAX` and `std::f32::consts::PI`, but not `u64::BITS`.
            let prim =
                path.segments.iter().find_map(|segment| Prim::named(&segment.ident.to_string()));
            let is_own = |prim: &Prim| {
                matches!(last_name(path).as_str(), "MIN" | "MAX")
                    || prim.is_float()
                        && !last_name(path).contains("_EXP")
                        && !last_name(path).contains("DIGITS")
            };
            return prim.filter(is_own).map_or(Hint::Unknown, Hint::Prim);
        };
        let generic = || self.generics.const_params().find(|parameter| parameter.ident == *name);
        match self.find(name) {
            Some(at) => self.bindings[at].hint.clone(),
            None => (generic().map(|parameter| &parameter.ty))
                .or(self.items.constant(name).map(|(ty, _)| ty))
                .map(|ty| Hint::of_type(ty, &self.items))
                .unwrap_or_default(),
        }
    }

    /// Whether `name::item` surely goes through a type. Through a trait it would need a context to
    /// infer its type from, which the call site does not have.
    pub fn is_type(&self, name: &str) -> bool {
        Prim::named(name).is_some()
            || name == "Self"
            || (name.len() == 1 && name.starts_with(|c: char| c.is_ascii_uppercase()))
            || self.type_names.iter().any(|other| other == name)
            || self.declarations.types.iter().any(|(other, _)| other == name)
            || self.items.alias(name).is_some()
    }
}
