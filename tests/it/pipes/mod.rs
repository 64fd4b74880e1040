//! Runs that read a pipe or a command.

mod crashes;
mod exec;
mod space;
mod streams;
mod support;
mod uploads;
