//! Small questions about syntax trees.

use proc_macro2::{Ident, Span};
use quote::ToTokens;
use syn::parse::{ParseStream, Parser};
use syn::{Expr, GenericArgument, Lit, Member, Pat, PathArguments, Token, Type};

/// The expression inside any parentheses and invisible groups.
pub fn bare(expr: &Expr) -> &Expr {
    match expr {
        Expr::Paren(paren) if paren.attrs.is_empty() => bare(&paren.expr),
        Expr::Group(group) if group.attrs.is_empty() => bare(&group.expr),
        _ => expr,
    }
}

pub fn bare_type(ty: &Type) -> &Type {
    match ty {
        Type::Paren(paren) => bare_type(&paren.elem),
        Type::Group(group) => bare_type(&group.elem),
        _ => ty,
    }
}

pub fn integer_literal(expr: &Expr) -> Option<i128> {
    match bare(expr) {
        Expr::Lit(syn::ExprLit { lit: Lit::Int(literal), .. }) => literal.base10_parse().ok(),
        Expr::Unary(syn::ExprUnary { op: syn::UnOp::Neg(_), expr, .. }) => {
            integer_literal(expr).map(|value| -value)
        }
        _ => None,
    }
}

pub fn as_ident(expr: &Expr) -> Option<&Ident> {
    match bare(expr) {
        Expr::Path(path) if path.qself.is_none() => path.path.get_ident(),
        _ => None,
    }
}

pub fn last_name(path: &syn::Path) -> String {
    path.segments.last().map(|segment| segment.ident.to_string()).unwrap_or_default()
}

/// The name of a type such as `m::Matrix<T>`.
pub fn type_name(ty: &Type) -> Option<String> {
    match bare_type(ty) {
        Type::Path(path) if path.qself.is_none() => Some(last_name(&path.path)),
        _ => None,
    }
}

/// The types among the arguments of the last segment.
pub fn type_arguments(path: &syn::Path) -> impl Iterator<Item = &Type> {
    let arguments = path.segments.last().and_then(|segment| match &segment.arguments {
        PathArguments::AngleBracketed(angled) => Some(&angled.args),
        _ => None,
    });
    arguments.into_iter().flatten().filter_map(|argument| match argument {
        GenericArgument::Type(ty) => Some(ty),
        _ => None,
    })
}

/// The element and the length of `vec![element; length]`.
pub fn repeat_macro(call: &syn::Macro) -> Option<(Expr, Expr)> {
    let parts = |input: ParseStream| {
        let element = input.parse()?;
        input.parse::<Token![;]>()?;
        Ok((element, input.parse()?))
    };
    call.path.is_ident("vec").then(|| parts.parse2(call.tokens.clone()).ok())?
}

pub fn member_name(member: &Member) -> String {
    match member {
        Member::Named(name) => plain_name(name),
        Member::Unnamed(position) => position.index.to_string(),
    }
}

/// Without `r#`.
pub fn plain_name(ident: &Ident) -> String {
    syn::ext::IdentExt::unraw(ident).to_string()
}

/// The tokens as a person would space them, for names such as `x.len()`.
pub fn text(tokens: &impl ToTokens) -> String {
    let spaced = tokens.to_token_stream().to_string();
    let words: Vec<_> = spaced.split_whitespace().collect();
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    words.iter().fold(String::new(), |text, word| {
        let apart = text.ends_with(is_word) && word.starts_with(is_word);
        text + if apart { " " } else { "" } + word
    })
}

/// Whether two identifiers come from the same expansion of `macro_rules!`.
///
/// Stable Rust shows an identifier's hygiene only in the debug form of its span, which starts with
/// the number of its context. Where two differ, the call site asks rustc whether that matters.
pub fn same_hygiene(one: &Ident, other: &Ident) -> bool {
    let context = |span: Span| {
        let shown = format!("{span:?}");
        shown.strip_prefix('#').and_then(|rest| rest.split(' ').next()).map(str::to_owned)
    };
    context(one.span()) == context(other.span())
}

/// The variables that a pattern binds.
pub fn bound_by(pattern: &Pat) -> Vec<&syn::PatIdent> {
    struct Collector<'a>(Vec<&'a syn::PatIdent>);
    impl<'a> syn::visit::Visit<'a> for Collector<'a> {
        fn visit_pat_ident(&mut self, binding: &'a syn::PatIdent) {
            self.0.push(binding);
            syn::visit::visit_pat_ident(self, binding);
        }
    }
    let mut collector = Collector(Vec::new());
    syn::visit::Visit::visit_pat(&mut collector, pattern);
    collector.0
}

/// Why some code runs as written, on the tokens that are the cause.
pub fn obstacle<T>(tokens: &impl ToTokens, reason: impl std::fmt::Display) -> syn::Result<T> {
    Err(syn::Error::new_spanned(tokens, reason))
}

pub fn obstacle_at<T>(span: Span, reason: impl std::fmt::Display) -> syn::Result<T> {
    Err(syn::Error::new(span, reason))
}

/// The attributes in front of an expression that stands as a statement.
pub fn leading_attributes(expr: &Expr) -> &[syn::Attribute] {
    macro_rules! attributes {
        ($($kind:ident)*) => {
            match expr {
                Expr::Assign(syn::ExprAssign { attrs, left, .. })
                | Expr::Binary(syn::ExprBinary { attrs, left, .. }) if attrs.is_empty() => leading_attributes(left),
                $(Expr::$kind(inner) => &inner.attrs,)*
                _ => &[],
            }
        };
    }
    attributes! {
        Assign Binary Block Call Continue Field ForLoop Group If Index Macro MethodCall Paren Path
        Return Tuple Unary Unsafe While
    }
}

/// The text of a variable, of a field, or of a method call with no arguments on one of those.
pub fn place_name(expr: &Expr) -> Option<String> {
    match bare(expr) {
        Expr::Path(path) => path.path.get_ident().map(plain_name),
        Expr::Field(field) => {
            Some(format!("{}.{}", place_name(&field.base)?, member_name(&field.member)))
        }
        Expr::MethodCall(call) if call.args.is_empty() => {
            Some(format!("{}.{}()", place_name(&call.receiver)?, call.method))
        }
        Expr::Index(index) => {
            Some(format!("{}[{}]", place_name(&index.expr)?, integer_literal(&index.index)?))
        }
        Expr::Unary(syn::ExprUnary { op: syn::UnOp::Deref(_), expr, .. }) => place_name(expr),
        _ => None,
    }
}

/// Every identifier in some tokens.
pub fn words(tokens: proc_macro2::TokenStream) -> Vec<String> {
    let inside = |token| match token {
        proc_macro2::TokenTree::Group(group) => words(group.stream()),
        proc_macro2::TokenTree::Ident(word) => vec![plain_name(&word)],
        _ => Vec::new(),
    };
    tokens.into_iter().flat_map(inside).collect()
}

/// Whether a method of slices takes `&mut self`.
pub fn writes(method: &Ident) -> bool {
    let name = method.to_string();
    name.contains("_mut") || name.ends_with("_from_slice") || name == "fill" || name == "swap"
}

/// Takes the bounds out of the range that a loop runs over, and leaves variables in their places.
/// The bounds of the outermost loop are evaluated once, so it does not matter what they do.
pub fn name_bounds(expr: &mut Expr) -> Vec<(Ident, Expr)> {
    match expr {
        Expr::Range(range) => {
            let bounds = [("xlang_start", &mut range.start), ("xlang_end", &mut range.end)];
            let take = |(name, bound): (&str, &mut Option<Box<Expr>>)| {
                let (name, bound) = (
                    Ident::new(name, Span::mixed_site()),
                    bound.as_mut().filter(|bound| integer_literal(bound).is_none())?,
                );
                Some((name.clone(), std::mem::replace(&mut **bound, syn::parse_quote!(#name))))
            };
            bounds.into_iter().filter_map(take).collect()
        }
        Expr::Paren(syn::ExprParen { expr, .. })
        | Expr::Group(syn::ExprGroup { expr, .. })
        | Expr::ForLoop(syn::ExprForLoop { expr, .. })
        | Expr::MethodCall(syn::ExprMethodCall { receiver: expr, .. }) => name_bounds(expr),
        _ => Vec::new(),
    }
}
