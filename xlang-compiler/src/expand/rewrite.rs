//! Changes to the user's syntax tree. Everything that is not changed keeps its tokens.

use super::reading::directives_in;
use crate::attributes::{Kind, conditional};
use crate::codegen::import;
use crate::frontend::Source;
use crate::frontend::syntax::{name_bounds, text};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Expr, Meta, Stmt, Type};

/// Says which nodes a nest is. Nodes are known by their addresses, which stay as they are from the
/// search until the edits are applied.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Anchor {
    Statements(*const Stmt, usize),
    Bounded(*const Stmt),
    Expression(*const Expr),
}

impl From<Source<'_>> for Anchor {
    fn from(source: Source) -> Anchor {
        match source {
            Source::Statements(statements) => {
                Anchor::Statements(statements.as_ptr(), statements.len())
            }
            Source::Bounded(statement) => Anchor::Bounded(statement),
            Source::Expression(expr) => Anchor::Expression(expr),
        }
    }
}

/// Puts a nest's call site around its own tokens.
pub type Wrapper = Box<dyn FnOnce(TokenStream) -> TokenStream>;

#[derive(Default)]
pub struct Edits {
    pub wrappers: Vec<(Anchor, Wrapper)>,
    /// Statements to put before others.
    pub insertions: Vec<(*const Stmt, TokenStream)>,
    taken: Vec<syn::Path>,
}

impl Edits {
    /// Also takes xlang's attributes off the loops, and returns their paths.
    pub fn apply(mut self, body: &mut syn::Block) -> Vec<syn::Path> {
        self.visit_block_mut(body);
        self.taken
    }

    fn wrapper(&mut self, is_wanted: impl Fn(Anchor) -> bool) -> Option<(Anchor, Wrapper)> {
        let at = self.wrappers.iter().position(|(anchor, _)| is_wanted(*anchor))?;
        Some(self.wrappers.swap_remove(at))
    }

    fn strip(&mut self, attributes: &mut Vec<Attribute>) {
        let ours = directives_in(attributes.iter().map(|attribute| &attribute.meta));
        // Under `cfg_attr` the import may be conditional too, so only a plain name is safe to mention.
        let is_plain = |meta: &Meta| {
            attributes.iter().any(|attribute| {
                attribute.path().segments.len() > 1 && text(attribute.path()) == text(meta.path())
            })
        };
        let exported = ours.iter().filter(|meta| Kind::of(meta.path()) != Some(Kind::OnLoop));
        self.taken.extend(
            exported
                .filter(|meta| meta.path().get_ident().is_some() || is_plain(meta))
                .map(|meta| meta.path().clone()),
        );
        attributes.retain_mut(|attribute| {
            without_ours(&attribute.meta).map(|meta| attribute.meta = meta).is_some()
        });
    }
}

fn without_ours(meta: &Meta) -> Option<Meta> {
    match conditional(meta) {
        Some((predicate, inner)) => {
            let kept: Vec<_> = inner.iter().filter_map(without_ours).collect();
            (!kept.is_empty()).then(|| syn::parse_quote!(cfg_attr(#predicate, #(#kept),*)))
        }
        None => Kind::of(meta.path()).is_none().then(|| meta.clone()),
    }
}

fn verbatim(tokens: TokenStream) -> Stmt {
    Stmt::Item(syn::Item::Verbatim(tokens))
}

impl VisitMut for Edits {
    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        let addresses: Vec<*const Stmt> = block.stmts.iter().map(std::ptr::from_ref).collect();
        visit_mut::visit_block_mut(self, block);
        for (at, address) in addresses.into_iter().enumerate().rev() {
            let starts_here =
                |anchor| matches!(anchor, Anchor::Statements(first, _) if first == address);
            if let Some((Anchor::Statements(_, count), wrap)) = self.wrapper(starts_here) {
                let mut original: Vec<_> = block.stmts.drain(at..at + count).collect();
                original.iter_mut().for_each(|statement| Groups.visit_stmt_mut(statement));
                block.stmts.insert(at, verbatim(wrap(quote!(#(#original)*))));
            }
            if let Some((_, wrap)) = self.wrapper(|anchor| anchor == Anchor::Bounded(address)) {
                let statement = &mut block.stmts[at];
                Groups.visit_stmt_mut(statement);
                let bounds = if let Stmt::Expr(source, _) = statement {
                    name_bounds(source)
                } else {
                    Vec::new()
                };
                let ((names, values), wrapped): ((Vec<_>, Vec<_>), _) =
                    (bounds.into_iter().unzip(), wrap(statement.to_token_stream()));
                // As in the loop's own head, temporaries live until it ends.
                *statement = verbatim(quote!(match (#(#values,)*) { (#(#names,)*) => #wrapped };));
            }
            for (_, tokens) in self.insertions.extract_if(.., |(before, _)| *before == address) {
                block.stmts.insert(at, verbatim(tokens));
            }
        }
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let here = Anchor::Expression(expr);
        if let Expr::ForLoop(syn::ExprForLoop { attrs, .. })
        | Expr::While(syn::ExprWhile { attrs, .. }) = expr
        {
            self.strip(attrs);
        }
        visit_mut::visit_expr_mut(self, expr);
        if let Some((_, wrap)) = self.wrapper(|anchor| anchor == here) {
            Groups.visit_expr_mut(expr);
            let is_block_like = matches!(expr, Expr::ForLoop(_) | Expr::While(_));
            let wrapped = wrap(expr.to_token_stream());
            *expr = Expr::Verbatim(if is_block_like { wrapped } else { quote!((#wrapped)) });
        }
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}

/// rustc ignores the invisible groups that `macro_rules!` puts around `$e` once they have been
/// through a procedural macro, so `$e * 2.0` would lose its meaning. This makes them parentheses.
struct Groups;

pub fn keep_groups(item: &mut syn::Item) {
    Groups.visit_item_mut(item);
}

/// Lints do not call delimiters from a macro needless.
fn from_macro(span: Span) -> Span {
    Span::call_site().located_at(span)
}

fn parentheses(span: Span) -> syn::token::Paren {
    syn::token::Paren(from_macro(span))
}

fn excuse_braces(group: &mut syn::ExprGroup) {
    if let Expr::Block(syn::ExprBlock { block, .. }) = &mut *group.expr {
        block.brace_token = syn::token::Brace(from_macro(block.brace_token.span.join()));
    }
}

impl VisitMut for Groups {
    fn visit_stmt_mut(&mut self, statement: &mut Stmt) {
        // `$body` as a statement of its own may be a block, which needs no semicolon.
        while let Stmt::Expr(Expr::Group(group), semicolon) = statement
            && group.attrs.is_empty()
            && matches!(
                *group.expr,
                Expr::Block(_)
                    | Expr::ForLoop(_)
                    | Expr::If(_)
                    | Expr::Loop(_)
                    | Expr::Match(_)
                    | Expr::Unsafe(_)
                    | Expr::While(_)
                    | Expr::Group(_)
                    | Expr::Verbatim(_)
            )
        {
            excuse_braces(group);
            *statement =
                Stmt::Expr(std::mem::replace(&mut group.expr, Expr::PLACEHOLDER), *semicolon);
        }
        visit_mut::visit_stmt_mut(self, statement);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        if let Expr::Group(group) = expr {
            excuse_braces(group);
        }
        if let Expr::Group(group) = expr
            && !matches!(
                *group.expr,
                Expr::Lit(_) | Expr::Path(_) | Expr::Paren(_) | Expr::Block(_) | Expr::Group(_)
            )
        {
            let (attrs, inner) = (
                std::mem::take(&mut group.attrs),
                std::mem::replace(&mut *group.expr, Expr::PLACEHOLDER),
            );
            *expr = Expr::Paren(syn::ExprParen {
                attrs,
                paren_token: parentheses(group.group_token.span),
                expr: inner.into(),
            });
        }
    }

    fn visit_generic_argument_mut(&mut self, argument: &mut syn::GenericArgument) {
        visit_mut::visit_generic_argument_mut(self, argument);
        if let syn::GenericArgument::Const(value @ Expr::Paren(_)) = argument {
            *value = Expr::Verbatim(quote!({ #value }));
        }
    }

    fn visit_type_mut(&mut self, ty: &mut Type) {
        visit_mut::visit_type_mut(self, ty);
        if let Type::Group(group) = ty
            && matches!(*group.elem, Type::TraitObject(_) | Type::ImplTrait(_) | Type::BareFn(_))
        {
            *ty = Type::Paren(syn::TypeParen {
                paren_token: parentheses(group.group_token.span),
                elem: group.elem.clone(),
            });
        }
    }

    // An attribute's value must stay a literal or a macro call.
    fn visit_attribute_mut(&mut self, _: &mut Attribute) {}
}

/// Uses the imports of attributes that another one has consumed, and has rustc check their paths.
pub fn mention(paths: &[syn::Path]) -> TokenStream {
    quote!(#(#[allow(unused_imports)] use #paths as _;)*)
}

/// The same for plain names on loops, which work whether they are imported or not.
pub fn mention_if_imported(paths: &[syn::Path], facade: &TokenStream) -> TokenStream {
    let names: Vec<_> = paths.iter().filter_map(syn::Path::get_ident).collect();
    if names.is_empty() {
        return TokenStream::new();
    }
    let attributes = import::from_parent(&quote!(#facade::__attributes), &quote!(attributes));
    quote! {
        #[allow(unused_imports, clippy::wildcard_imports)]
        mod __xlang_imports {
            #attributes
            use self::attributes::*;
            const _: () = {
                use super::*;
                #(use #names as _;)*
            };
        }
    }
}
