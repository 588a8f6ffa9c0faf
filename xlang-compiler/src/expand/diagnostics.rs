//! Errors and warnings, gathered so that all are shown at once.

extern crate proc_macro;

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::Error;

#[derive(Default)]
pub struct Diagnostics {
    pub errors: Vec<Error>,
    pub warnings: Vec<(Span, String)>,
}

impl Diagnostics {
    pub fn error(&mut self, error: Error) {
        self.errors.push(error);
    }

    /// The value, or else `None` and a recorded error.
    pub fn check<T>(&mut self, result: syn::Result<T>) -> Option<T> {
        result.map_err(|error| self.error(error)).ok()
    }

    pub fn warn(&mut self, span: Span, message: impl Into<String>) {
        let message = message.into();
        if self.warnings.iter().all(|(_, other)| *other != message) {
            self.warnings.push((span, message));
        }
    }

    /// Items that show the warnings so far. Stable Rust lets a macro warn only by using something
    /// that is deprecated. They stay warnings under `deny(warnings)`.
    pub(super) fn take_warnings(&mut self) -> TokenStream {
        let item = |(span, message): (Span, String)| {
            let name = quote_spanned!(span=> xlang_warning);
            quote! {
                #[warn(warnings)]
                const _: () = {
                    #[deprecated(note = #message)]
                    macro_rules! xlang_warning { () => {} }
                    #name! {}
                };
            }
        };
        self.warnings.drain(..).map(item).collect()
    }

    pub(super) fn into_errors(self) -> TokenStream {
        self.errors.into_iter().map(Error::into_compile_error).collect()
    }
}

/// The line of a span, or 0 outside a macro.
pub fn line(span: Span) -> u32 {
    if proc_macro::is_available() { span.unwrap().line() as u32 } else { 0 }
}
