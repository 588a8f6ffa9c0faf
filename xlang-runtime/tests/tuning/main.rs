//! The tuning policy, on kernels that are written by hand and whose times a virtual clock dictates.
#![cfg(feature = "std")]

mod audit;
mod cache;
mod dispatch;
mod model;
mod policy;
mod realtime;
mod strict;
mod verify;
