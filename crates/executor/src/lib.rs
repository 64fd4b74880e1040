//! Creates, copies, moves, deletes, tags and re-classes objects, in buckets and local folders.
//!
//! An [`Action`] is a command without its source. Given a [`Subject`], a [`Record`] and a time, it
//! plans a [`Task`], in which every template is rendered. A task can be saved, and an [`Executor`]
//! can perform it any number of times with the effect of once. The [`Outcome`] carries an
//! [`Event`]. [`Claims`] finds tasks that would get in each other's way.
//!
//! ```
//! use bucketline_executor::{Action, Executor, Outcome, Record, Subject};
//! use bucketline_store::{Connection, Connector};
//!
//! # #[tokio::main] async fn main() -> bucketline_core::Result<()> {
//! # let folder = tempfile::tempdir()?;
//! # let root = folder.path().display();
//! # std::fs::write(format!("{root}/day.csv"), "id\n1\n")?;
//! let connector = Connector::new(Connection::default())?;
//! let place = connector.open(&format!("{root}/day.csv").parse()?)?;
//! let subject = Subject::find(&place).await?;
//!
//! let action: Action = format!("mv '{root}/%DATE%/%FN%'").parse()?;
//! let time = "2026-09-10T08:30:00Z".parse().unwrap();
//! let task = action.plan(subject.as_ref(), &Record::default(), time)?;
//! assert_eq!(task.target(), Some(&*format!("{root}/20260910/day.csv")));
//!
//! let executor = Executor::new(connector);
//! assert!(matches!(executor.perform(&task).await?, Outcome::Done(_)));
//! assert!(matches!(executor.perform(&task).await?, Outcome::AlreadyDone(_)));
//! # Ok(()) }
//! ```

mod action;
mod claims;
mod class;
mod event;
mod perform;
mod record;
mod subject;
mod task;

pub use action::{Action, Options, Verb};
pub use claims::Claims;
pub use class::StorageClass;
pub use event::{Event, EventType, ObjectName, Side};
pub use perform::{DEFAULT_CONCURRENCY, Executor, Outcome};
pub use record::Record;
pub use subject::Subject;
pub use task::{IfExists, Task};
