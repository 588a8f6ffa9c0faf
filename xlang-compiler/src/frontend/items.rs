//! The items that an attribute can see: those of its module, of its `impl` block, and of a function's body.

use super::syntax::type_name;
use crate::attributes::{Kind, conditional};
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use std::rc::Rc;
use syn::{Attribute, Expr, ImplItem, Item, Type};

/// A function whose body may be inlined.
pub struct Helper {
    pub signature: syn::Signature,
    pub body: syn::Block,
    pub owner: Option<Rc<Owner>>,
    /// How many blocks of items were in scope where it is defined.
    pub level: usize,
    pub lacks_spans: bool,
}

/// The head of an `impl` block.
pub struct Owner {
    pub ty: Type,
    pub generics: syn::Generics,
    pub of_trait: Option<syn::Path>,
}

impl Owner {
    pub fn of(block: &syn::ItemImpl) -> Rc<Owner> {
        let of_trait = block.trait_.as_ref().map(|(_, path, _)| path.clone());
        Rc::new(Owner { ty: (*block.self_ty).clone(), generics: block.generics.clone(), of_trait })
    }
}

enum Definition {
    Function(Rc<Helper>),
    Alias(Type),
    Struct(syn::ItemStruct),
    Constant(Box<(Type, Expr)>),
    /// Something else that hides outer items of its name.
    Other,
}

#[derive(Default)]
struct Level {
    named: Vec<(Ident, Definition)>,
    methods: Vec<Rc<Helper>>,
    /// A glob import or a macro may define any name.
    open: bool,
    lacks_spans: bool,
}

/// Nested scopes of items, outermost first.
#[derive(Clone, Default)]
pub struct Items(Vec<Rc<Level>>);

/// Whether an attribute leaves its item as it stands: it is no `cfg`, and no macro but xlang's.
pub fn is_inert(meta: &syn::Meta) -> bool {
    const INERT: [&str; 15] = [
        "doc",
        "inline",
        "must_use",
        "allow",
        "warn",
        "deny",
        "forbid",
        "expect",
        "cold",
        "track_caller",
        "deprecated",
        "rustfmt",
        "clippy",
        "repr",
        "non_exhaustive",
    ];
    match conditional(meta) {
        Some((_, inner)) => inner.iter().all(is_inert),
        None => {
            INERT.iter().any(|name| meta.path().segments[0].ident == name)
                || Kind::of(meta.path()).is_some()
        }
    }
}

fn is_final(attributes: &[Attribute]) -> bool {
    attributes.iter().all(|attribute| is_inert(&attribute.meta))
}

/// Whether a struct has exactly the fields that show. What follows a `derive` is taken to be its own.
fn has_final_fields(item: &syn::ItemStruct) -> bool {
    let is_derive = |meta: &syn::Meta| meta.path().is_ident("derive");
    let derives = |meta: &syn::Meta| {
        is_derive(meta)
            || conditional(meta).is_some_and(|(_, inner)| inner.first().is_some_and(is_derive))
    };
    let metas = item.attrs.iter().map(|attribute| &attribute.meta);
    metas.take_while(|meta| !derives(meta)).all(is_inert)
        && item
            .fields
            .iter()
            .flat_map(|field| &field.attrs)
            .all(|attribute| !attribute.path().is_ident("cfg"))
}

impl Items {
    /// Items that were parsed from text, and so have no spans of their own.
    pub fn of_file(items: &[Item]) -> Items {
        let mut level = Level { lacks_spans: true, ..Level::default() };
        items.iter().for_each(|item| level.add(item, 1));
        Items(vec![level.into()])
    }

    pub fn depth(&self) -> usize {
        self.0.len()
    }

    pub fn truncate(&mut self, depth: usize) {
        self.0.truncate(depth);
    }

    /// Opens a scope.
    pub fn push<'a>(&mut self, items: impl IntoIterator<Item = &'a Item>) {
        let mut level = Level::default();
        for item in items {
            level.add(item, self.depth() + 1);
        }
        self.0.push(level.into());
    }

    /// Those of the helpers and the structs.
    pub fn tokens(&self) -> impl Iterator<Item = TokenStream> {
        let of_helper = |helper: &Rc<Helper>| {
            let Helper { signature, body, .. } = &**helper;
            quote!(#signature #body)
        };
        let of_item = move |(name, definition): &(Ident, Definition)| match definition {
            Definition::Function(helper) => of_helper(helper),
            Definition::Struct(item) => quote!(#item),
            _ => quote!(#name),
        };
        self.0.iter().flat_map(move |level| {
            level.named.iter().map(of_item).chain(level.methods.iter().map(of_helper))
        })
    }

    /// Opens a scope in which these names are no items.
    pub fn hide<'a>(&mut self, names: impl Iterator<Item = &'a Ident>) {
        let named = names.map(|name| (name.clone(), Definition::Other)).collect();
        self.0.push(Level { named, ..Level::default() }.into());
    }

    /// The number of the scope that defines a name, from 1, and the definition.
    fn find<N: ?Sized>(&self, name: &N) -> Option<(usize, &Definition)>
    where
        Ident: PartialEq<N>,
    {
        for (number, level) in self.0.iter().enumerate().rev() {
            match level.named.iter().find(|(other, _)| other == name) {
                Some((_, definition)) => return Some((number + 1, definition)),
                None if level.open => return None,
                None => {}
            }
        }
        None
    }

    /// Whether a name means here what it does with only the first `level` scopes.
    pub fn is_unshadowed(&self, name: &Ident, level: usize) -> bool {
        let inner = self.0.get(level..).unwrap_or_default();
        !inner.iter().any(|level| level.open || level.named.iter().any(|(other, _)| other == name))
    }

    pub fn function(&self, name: &Ident) -> Option<&Rc<Helper>> {
        match self.find(name)? {
            (_, Definition::Function(helper)) => Some(helper),
            _ => None,
        }
    }

    pub fn alias(&self, name: &str) -> Option<&Type> {
        match self.find(name)? {
            (_, Definition::Alias(ty)) => Some(ty),
            _ => None,
        }
    }

    pub fn structure(&self, name: &str) -> Option<&syn::ItemStruct> {
        match self.find(name)? {
            (_, Definition::Struct(item)) => Some(item),
            _ => None,
        }
    }

    /// The type and the value of a constant or a static.
    pub fn constant(&self, name: &Ident) -> Option<&(Type, Expr)> {
        match self.find(name)? {
            (_, Definition::Constant(definition)) => Some(definition),
            _ => None,
        }
    }

    /// The methods and associated functions of this name, for the named type or for any.
    pub fn methods(&self, name: &str, of_type: Option<&str>) -> Vec<Rc<Helper>> {
        let fits = |helper: &&Rc<Helper>| {
            let owner = helper.owner.as_ref().and_then(|owner| type_name(&owner.ty));
            helper.signature.ident == name && (of_type.is_none() || owner.as_deref() == of_type)
        };
        // An `impl` block under an attribute is also among the items of its file.
        let in_level =
            |level: &Rc<Level>| level.methods.iter().filter(fits).cloned().collect::<Vec<_>>();
        self.0.iter().rev().map(in_level).find(|found| !found.is_empty()).unwrap_or_default()
    }
}

impl Level {
    fn add(&mut self, item: &Item, level: usize) {
        let lacks_spans = self.lacks_spans;
        let helper = |signature: &syn::Signature, body: &syn::Block, owner| {
            Rc::new(Helper {
                signature: signature.clone(),
                body: body.clone(),
                owner,
                level,
                lacks_spans,
            })
        };
        let (name, definition) = match item {
            Item::Fn(item) if is_final(&item.attrs) => {
                (&item.sig.ident, Definition::Function(helper(&item.sig, &item.block, None)))
            }
            Item::Fn(item) => (&item.sig.ident, Definition::Other),
            Item::Type(item) if is_final(&item.attrs) && item.generics.params.is_empty() => {
                (&item.ident, Definition::Alias((*item.ty).clone()))
            }
            Item::Type(item) => (&item.ident, Definition::Other),
            Item::Struct(item) if has_final_fields(item) => {
                (&item.ident, Definition::Struct(item.clone()))
            }
            Item::Struct(item) => (&item.ident, Definition::Other),
            Item::Enum(item) => (&item.ident, Definition::Other),
            Item::Const(syn::ItemConst { attrs, ident, .. }) if !is_final(attrs) => {
                (ident, Definition::Other)
            }
            Item::Const(syn::ItemConst { ident, ty, expr, .. })
            | Item::Static(syn::ItemStatic { ident, ty, expr, .. }) => {
                (ident, Definition::Constant(((**ty).clone(), (**expr).clone()).into()))
            }
            Item::Impl(block) if is_final(&block.attrs) => {
                let owner = Owner::of(block);
                self.methods.extend(block.items.iter().filter_map(|item| match item {
                    ImplItem::Fn(method) if is_final(&method.attrs) => {
                        Some(helper(&method.sig, &method.block, Some(owner.clone())))
                    }
                    _ => None,
                }));
                return;
            }
            Item::Use(import) => return self.import(&import.tree),
            Item::Macro(call) => return self.open |= call.ident.is_none(),
            _ => return,
        };
        self.named.push((name.clone(), definition));
    }

    fn import(&mut self, tree: &syn::UseTree) {
        match tree {
            syn::UseTree::Path(path) => self.import(&path.tree),
            syn::UseTree::Group(group) => group.items.iter().for_each(|tree| self.import(tree)),
            syn::UseTree::Name(syn::UseName { ident })
            | syn::UseTree::Rename(syn::UseRename { rename: ident, .. }) => {
                self.named.push((ident.clone(), Definition::Other));
            }
            syn::UseTree::Glob(_) => self.open = true,
        }
    }
}
