//! Takes a nest through the passes, in order.

use crate::environment::Build;
use crate::ir::Nest;
use crate::kernel::Kernel;
use crate::request::Request;
use quote::quote;

pub fn compile(nest: Nest, request: &Request, _: &Build) -> syn::Result<Kernel> {
    let crate::analysis::Prepared { nest, guard, .. } = crate::analysis::prepare(nest)?;
    let (original, original_cost) = (quote!(return false;), quote!(0.0));
    Ok(Kernel { nest, guard, fp: request.fp, original, original_cost, variants: Vec::new() })
}
