use bucketline::{Error, Result, layout::Id, reader::Shard};
use clap::Args;

use super::outside;

/// For each scheduler, the variables with a task's index, their number, and the execution's id.
const SCHEDULERS: [(&str, &str, Option<&str>); 3] = [
    ("CLOUD_RUN_TASK_INDEX", "CLOUD_RUN_TASK_COUNT", Some("CLOUD_RUN_EXECUTION")),
    ("BATCH_TASK_INDEX", "BATCH_TASK_COUNT", Some("BATCH_JOB_UID")),
    ("JOB_COMPLETION_INDEX", "BUCKETLINE_SHARDS", None),
];

#[derive(Args, Clone)]
#[command(next_help_heading = "Many machines")]
pub struct Sharding {
    /// Read only share I, from 0, of N shares of the objects; 0/1 is all [default: the task's, on Cloud Run, Cloud Batch and Kubernetes]
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
}

/// This process as one of several.
pub struct Task {
    pub shard: Shard,
    /// The variable in which its scheduler names the execution that all the tasks belong to.
    execution: Option<&'static str>,
}

impl Sharding {
    /// From the flag, or else from the scheduler. One task alone is no shard.
    pub fn task(&self) -> Result<Option<Task>> {
        let task = match self.shard {
            Some(shard) => Some(Task { shard, execution: None }),
            None => scheduled()?,
        };
        let task = task.filter(|task| task.shard.count() > 1);
        Ok(task.inspect(|task| tracing::info!("this is shard {}", task.shard)))
    }
}

impl Task {
    /// The id of the scheduler's execution, which a retried task keeps.
    pub fn run(&self) -> Result<Option<Id>> {
        let Some(name) = self.execution else { return Ok(None) };
        variable(name).map(|id| id.parse::<Id>().map_err(|error| error.context(name))).transpose()
    }
}

fn scheduled() -> Result<Option<Task>> {
    for (index_name, count_name, execution) in SCHEDULERS {
        let Some(index) = variable(index_name) else { continue };
        let count = variable(count_name).ok_or_else(|| {
            Error::config(format!(
                "{index_name} is set, but the number of tasks is not, so each would read \
                 everything: set {count_name}, or pass --shard I/N (0/1 reads everything)"
            ))
        })?;
        let shard = format!("{index}/{count}").parse::<Shard>();
        let shard = shard.map_err(|error| error.context(format!("{index_name}/{count_name}")))?;
        return Ok(Some(Task { shard, execution }));
    }
    Ok(None)
}

fn variable(name: &str) -> Option<String> {
    outside::variable(name).map(|value| value.to_string_lossy().into())
}
