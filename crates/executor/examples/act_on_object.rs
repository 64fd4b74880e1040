//! Performs one action on a file or a `gs://` object, and prints its event:
//!
//! ```text
//! cargo run -p bucketline-executor --example act_on_object -- examples/orders.csv 'cp out/%DATE%/%FN%'
//! ```

use bucketline_executor::{Action, Executor, Record, Subject};
use bucketline_store::{Connection, Connector};
use jiff::Timestamp;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let object = arguments.next().unwrap_or("examples/orders.csv".into()).parse()?;
    let action: Action = arguments.next().unwrap_or("cp out/%DATE%/%FN%".into()).parse()?;

    let connector = Connector::new(Connection::default())?;
    let subject = Subject::find(&connector.open(&object)?).await?;
    let task = action.plan(subject.as_ref(), &Record::default(), Timestamp::now())?;
    let outcome = Executor::new(connector).perform(&task).await?;
    println!("{}", serde_json::to_string_pretty(&outcome.event())?);
    Ok(())
}
