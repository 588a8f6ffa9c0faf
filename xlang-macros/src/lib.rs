//! The attributes of xlang: tokens in, tokens and diagnostics out.
