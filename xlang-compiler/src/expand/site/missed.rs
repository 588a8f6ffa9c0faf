//! In a build for `cargo xlang`, tells the profile which types a call site had when no guess fitted.

use super::Writer;
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};

impl Writer<'_> {
    /// What follows the attempts, in the same condition. It is always false.
    pub(super) fn report_miss(&self) -> Option<TokenStream> {
        let (runtime, paths) = (self.runtime, &self.sketch.paths);
        let holds_elements =
            |id| paths.iter().any(|(_, path)| path.rank > 0 && path.origin.parent() == Some(id));
        let shown = paths.iter().filter(|&(id, path)| {
            self.is_outside(id) && path.rank == 0 && (path.scalar.is_some() || holds_elements(id))
        });
        let types = shown.map(|(id, path)| {
            let (name, tag) = (&path.name, self.tag(id));
            quote!((#name, #runtime::tuner::tool::profile::type_name(#tag)))
        });
        let span =
            self.sketch.loops.iter().next().map_or_else(Span::call_site, |(_, one)| one.span);
        let place = quote_spanned!(span=> ::core::concat!(::core::file!(), ":", ::core::line!()));
        crate::record::is_wanted()
            .then(|| quote!(|| #runtime::tuner::tool::profile::missed(#place, &[#(#types),*])))
    }
}
