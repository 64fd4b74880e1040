use bucketline_core::{Compression, Error, Result, refuse_faults};
use bucketline_encode::Encoding;
use bucketline_layout::{Id, Prefix};
use bucketline_store::Place;
use jiff::Timestamp;

use crate::{Clock, Series, partition::Rules};

const MIN_MEMORY: u64 = 16 << 20;

/// What a [`Sink`](crate::Sink) writes, and how. The default is one NDJSON object per resource.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The format and its codec.
    pub encoding: Encoding,
    /// A template for the folders between a resource and its objects. Empty text means none.
    /// The default is `dt={{.Date}}`, with `run_dt` for a resource that has a `dt` column.
    pub partition: Option<String>,
    /// Folders named after each record's fields, such as `country,dt=day(ts),org=user.org`. They
    /// replace the default partition, and follow a chosen one. A bare name moves that column out of
    /// batches.
    pub partition_by: Option<String>,
    /// The zone of the times in `partition_by`, as a name or an offset. The default is UTC.
    pub timezone: Option<String>,
    /// The most partitions that records may fill in one write: 100,000 by default.
    pub max_partitions: usize,
    /// A template that names each record's resource, such as `{{.Record.table}}`. The names that
    /// callers give are then ignored, so all batches must have the same columns.
    pub resource: Option<String>,
    /// Names objects `<prefix>_part-<uuid>-<n>`, with no folder for resource or partition.
    pub flat: Option<Series>,
    /// What names start with below the root. [`Settings::root`] sets it.
    pub prefix: Prefix,
    /// The time, for ids, templates and the manifest.
    pub clock: Clock,
    /// The run's id. By default the sink makes one, which also lets an account that cannot read
    /// tell its own retry from a conflict.
    pub run: Option<Id>,
    /// The time that templates and new ids show. The default is when the sink is made.
    pub started: Option<Timestamp>,
    /// The bytes that the whole process may use. The sink keeps its buffers to a part of that.
    pub memory: u64,
    /// Starts another object once one has about this many stored bytes.
    pub roll_size: Option<u64>,
    /// Starts another object once one has this many records.
    pub roll_records: Option<u64>,
    /// Sets `Content-Encoding: gzip` on gzipped text, so that GCS serves it decompressed.
    pub content_encoding: bool,
    /// How objects reach their names.
    pub mode: Mode,
}

/// How objects reach their names.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// Uploads go to the bounded layout's names, and the commit finalizes them. This needs only
    /// permission to create objects.
    #[default]
    Direct,
    /// The destination is itself one new object, which takes all resources and has no manifest.
    OneFile,
    /// Objects are finalized under `_tmp/<job>/<epoch>/`, and the commit renames them. The
    /// prepared write is small and holds no credential.
    Staged {
        /// The job that owns the staging folder.
        job: Id,
        /// Which of the job's successive owners this is.
        epoch: u64,
        /// What objects and manifests are called.
        layout: Layout,
    },
}

/// What objects and manifests are called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// After the run, which has one write.
    Bounded,
    /// After each of the run's writes.
    Continuous,
    /// After the run and the write, which is one shard's part of a bounded run. It gets a partial
    /// manifest.
    Shard {
        /// The shard's number, from 0.
        index: u32,
        /// How many shards the run has.
        count: u32,
    },
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            encoding: Encoding::default(),
            partition: None,
            partition_by: None,
            timezone: None,
            max_partitions: 100_000,
            resource: None,
            flat: None,
            prefix: Prefix::default(),
            clock: Clock::default(),
            run: None,
            started: None,
            memory: 512 << 20,
            roll_size: None,
            roll_records: None,
            content_encoding: false,
            mode: Mode::default(),
        }
    }
}

impl Settings {
    /// The defaults for `place`: one file in the encoding that its extension names, if it has one.
    pub fn for_place(place: &Place) -> Self {
        match Encoding::from_name(&place.name) {
            Some(encoding) => Self { encoding, mode: Mode::OneFile, ..Self::default() },
            None => Self::default(),
        }
    }

    /// Gives the fixed folder of `destination`, which holds the manifests and is the place to write
    /// to, and keeps the rest as the prefix: any `#{datetime:…}`, and the flat layout's stem.
    ///
    /// One file has its name settled at once.
    pub fn root(&mut self, destination: &Place) -> Result<Place> {
        let is_one_file = self.mode == Mode::OneFile;
        if is_one_file && !Prefix::is_in(&destination.name) {
            return Ok(destination.clone());
        }
        let (root, prefix) = Prefix::split(&destination.name, is_one_file || self.flat.is_some())?;
        let mut name = root.to_owned();
        match is_one_file {
            true => name += &prefix.render(self.clock.now())?,
            false => self.prefix = prefix,
        }
        Ok(Place { name, store: destination.store.clone() })
    }

    /// The end of each object's name. In the flat layout, lines of JSON are `.json`.
    pub fn extension(&self) -> String {
        let extension = self.encoding.extension();
        match self.flat {
            Some(_) => extension.replace(".ndjson", ".json").replace(".jsonl", ".json"),
            None => extension,
        }
    }

    /// Finds what is wrong with writing to `place` like this. It sends no request.
    pub fn check(&self, place: &Place) -> Result<()> {
        let rules = Rules::new(self)?;
        let is_flat = self.flat.is_some();
        let gzipped_text =
            self.encoding.format().is_text() && self.encoding.compression() == Compression::Gzip;
        let faults = [
            (self.memory < MIN_MEMORY, "--memory must be at least 16MiB"),
            (self.roll_size == Some(0), "--roll-size must be more than zero"),
            (self.roll_records == Some(0), "--roll-records must be more than zero"),
            (
                self.content_encoding && !gzipped_text,
                "a Content-Encoding needs a text format and --compression gzip",
            ),
            (
                self.content_encoding && place.store.bucket().is_none(),
                "only objects in a bucket have a Content-Encoding",
            ),
            (self.max_partitions == 0, "--max-partitions must be more than zero"),
            (
                Prefix::is_in(&place.name) || (is_flat && self.prefix.as_str().is_empty()),
                "a flat layout or a #{datetime:…} needs the place that `Settings::root` gives",
            ),
            (
                is_flat && (rules.reads_records() || self.has_chosen_folders()),
                "the flat layout has no folders for --partition, --partition-by or a --resource \
                 from records: use --layout runs",
            ),
        ];
        refuse_faults(faults)?;
        match self.mode {
            Mode::OneFile => self.check_one_file(place),
            Mode::Direct | Mode::Staged { .. } => Ok(()),
        }
    }

    fn check_one_file(&self, place: &Place) -> Result<()> {
        let extension = self.encoding.extension();
        let fault = if !place.name.to_ascii_lowercase().ends_with(&extension) {
            format!("with this --to and --compression its name must end in {extension}")
        } else if self.has_chosen_folders() {
            "--partition needs a folder".into()
        } else if Rules::new(self)?.reads_records() {
            "--partition-by and a --resource from records need a folder".into()
        } else if self.roll_size.or(self.roll_records).is_some() {
            "--roll-size and --roll-records need a folder".into()
        } else {
            return Ok(());
        };
        Err(Error::config(format!("{} is one file, and {fault}", place.uri())))
    }

    fn has_chosen_folders(&self) -> bool {
        self.partition.as_ref().is_some_and(|text| !text.is_empty())
    }
}
