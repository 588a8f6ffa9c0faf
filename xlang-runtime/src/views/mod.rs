//! How a call site proves its guesses about the user's types, and reaches the user's data.

mod rows;

pub use rows::Rows;
