//! Whether a function that asks for threads can have them.

use super::reading::Reading;
use crate::attributes::Asked;
use crate::environment::Build;
use syn::Error;

pub fn check(asked: &Asked, reading: &Reading, build: &Build) -> syn::Result<()> {
    let option = asked.options.threads.as_ref().map(|word| ("threads", word.span()));
    let mut requests = reading.nests.iter().flat_map(|found| &found.requests);
    let directive = || requests.find_map(|request| Some(("parallel", request.space.parallel()?)));
    let Some((word, span)) = option.or_else(directive) else { return Ok(()) };
    if asked.options.realtime {
        let reason = "handing work to a pool allocates, and may wait";
        return Err(Error::new(span, format!("`{word}` cannot be used with `realtime`: {reason}")));
    }
    if !build.rayon {
        let help = "turn it on in Cargo.toml, with `cargo add xlang-tune --features rayon`";
        return Err(Error::new(
            span,
            format!("`{word}` needs the feature `rayon` of xlang\nhelp: {help}"),
        ));
    }
    Ok(())
}
