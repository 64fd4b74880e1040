//! The pipeline through its public interface.

mod simulation;
mod stored;
mod torn;
