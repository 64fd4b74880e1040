//! Promises of docs/coming-from.md that the tests of single features leave open, tool by tool.

mod filament;
mod splunk;
mod streamsets;
mod striim;
mod viaducta;
