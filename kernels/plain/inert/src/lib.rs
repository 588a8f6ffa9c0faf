//! Attributes with xlang's names that change nothing, so that one source also gives the plain loops.

use proc_macro::TokenStream;

/// Leaves the item as written.
#[proc_macro_attribute]
pub fn tune(_options: TokenStream, item: TokenStream) -> TokenStream {
    item
}

/// Leaves the item as written.
#[proc_macro_attribute]
pub fn specialize(_values: TokenStream, item: TokenStream) -> TokenStream {
    item
}
