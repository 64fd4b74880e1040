//! Times the sink's entry points beside plain `ArrowWriter` over `object_store`, and prints a
//! Markdown table. Each way writes one snappy Parquet file and makes it durable.
//!
//! ```text
//! library-bench FOLDER ROWS RUNS SEED
//! ```

mod events;

use std::{
    env,
    fs::{self, File},
    mem,
    path::{Path, PathBuf},
    time::Instant,
};

use anyhow::{Context, Result, bail, ensure};
use arrow_array::RecordBatch;
use bucketline_sink::{Encoding, Format, Place, Settings, Sink};
use object_store::{ObjectStoreExt, WriteMultipart, local::LocalFileSystem};
use parquet::{
    arrow::{ArrowWriter, arrow_reader::ParquetRecordBatchReader},
    basic::Compression,
    file::properties::WriterProperties,
};

use crate::events::{Event, to_batch};

const BATCH_ROWS: usize = 8192;

/// The same records in both forms.
struct Records {
    events: Vec<Event>,
    batches: Vec<RecordBatch>,
}

#[derive(Clone, Copy, Debug)]
enum Form {
    RecordBatch,
    /// A batch's worth at a time. The sink learns the types from the first rows.
    Serde,
    /// All in one call. The sink learns the types from all rows.
    SerdeAtOnce,
}

#[derive(Clone, Copy, Debug)]
enum Tool {
    Bucketline,
    ArrowWriter,
}

#[tokio::main]
async fn main() -> Result<()> {
    let [folder, rows, runs, seed] = &env::args().skip(1).collect::<Vec<_>>()[..] else {
        bail!("start this with `cargo xtask bench library`");
    };
    let events = events::generate(rows.parse()?, seed.parse()?);
    let batches = events.chunks(BATCH_ROWS).map(to_batch).collect::<Result<_>>()?;
    let records = Records { events, batches };
    println!("\n| case | tool | seconds | speed | output |\n|---|---|--:|--:|--:|");
    for form in [Form::RecordBatch, Form::Serde, Form::SerdeAtOnce] {
        let mut results = [Tool::Bucketline, Tool::ArrowWriter].map(|tool| (tool, f64::MAX, 0));
        for _ in 0..runs.parse()? {
            for (tool, best, size) in &mut results {
                let (seconds, bytes) = records.time(form, *tool, folder.as_ref()).await?;
                (*best, *size) = (seconds.min(*best), bytes);
            }
        }
        let mut case = format!("Library: {rows} records to Parquet, by {form:?}");
        for (tool, seconds, size) in results {
            let (speed, size) = (results[1].1 / seconds, size as f64 / 1e6);
            let case = mem::take(&mut case);
            println!("| {case} | {tool:?} | {seconds:.3} | {speed:.2} | {size:.1} MB |");
        }
    }
    Ok(())
}

impl Records {
    /// The seconds that one write takes, and its bytes. Fails unless it holds the records.
    async fn time(&self, form: Form, tool: Tool, folder: &Path) -> Result<(f64, u64)> {
        fs::create_dir_all(folder)?;
        let start = Instant::now();
        let file = match tool {
            Tool::Bucketline => self.by_sink(form, folder).await?,
            Tool::ArrowWriter => self.by_arrow_writer(form, folder).await?,
        };
        let (seconds, file) = (start.elapsed().as_secs_f64(), File::open(file)?);
        let size = file.metadata()?.len();
        let read = ParquetRecordBatchReader::try_new(file, BATCH_ROWS)?;
        let read = read.collect::<Result<Vec<_>, _>>()?;
        let same =
            read.iter().map(RecordBatch::columns).eq(self.batches.iter().map(RecordBatch::columns));
        ensure!(same, "{tool:?} did not write the records that it was given by {form:?}");
        fs::remove_dir_all(folder)?;
        Ok((seconds, size))
    }

    async fn by_sink(&self, form: Form, folder: &Path) -> Result<PathBuf> {
        let place = Place::open(folder.to_str().context("the folder's name is not UTF-8")?)?;
        let encoding = Encoding::new(Format::Parquet, None)?;
        let mut sink = Sink::new(place, Settings { encoding, ..Settings::default() })?;
        if let Form::RecordBatch = form {
            for batch in &self.batches {
                sink.write("events", batch.clone()).await?;
            }
        } else {
            let at_once = if let Form::Serde = form { BATCH_ROWS } else { usize::MAX };
            for events in self.events.chunks(at_once) {
                sink.write_rows("events", events).await?;
            }
        }
        Ok(sink.commit().await?.entries.remove(0).uri.into())
    }

    /// In place of `serde`, this way has code that is written for the one type.
    async fn by_arrow_writer(&self, form: Form, folder: &Path) -> Result<PathBuf> {
        const NAME: &str = "events.parquet";
        let store = LocalFileSystem::new_with_prefix(folder)?.with_fsync(true);
        let mut upload = WriteMultipart::new(store.put_multipart(&NAME.into()).await?);
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        let mut writer =
            ArrowWriter::try_new(Vec::new(), self.batches[0].schema(), Some(properties))?;
        for (events, batch) in self.events.chunks(BATCH_ROWS).zip(&self.batches) {
            match form {
                Form::RecordBatch => writer.write(batch)?,
                Form::Serde | Form::SerdeAtOnce => writer.write(&to_batch(events)?)?,
            }
            upload.put(mem::take(writer.inner_mut()).into());
        }
        upload.put(writer.into_inner()?.into());
        upload.finish().await?;
        Ok(folder.join(NAME))
    }
}
