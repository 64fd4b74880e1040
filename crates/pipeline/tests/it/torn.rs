//! A file that was cut off in a record, read by jobs that stop and redo at every step.

use bucketline_checkpoint::{Checkpoint, Ledger};
use bucketline_core::Error;
use bucketline_pipeline::{Claim, Finder, Objects, ObjectsPosition, Place, Reading, Source, Step};

/// What a job keeps between its starts.
struct Job {
    file: Place,
    ledger: Ledger,
    position: Option<ObjectsPosition>,
    rows: usize,
}

impl Job {
    async fn start(&self) -> Objects {
        let finder = Finder::new(self.file.clone(), &Default::default()).unwrap();
        let mut reading = Reading::default();
        reading.records.decode.rejects = true;
        let mut source = Objects::new(vec![finder], reading).unwrap();
        source.resume(self.position.clone(), &self.ledger).await.unwrap();
        source
    }

    /// Takes at most `steps`, and commits them.
    async fn commit(&mut self, source: &mut Objects, steps: usize) {
        for _ in 0..steps {
            match source.next(usize::MAX).await.unwrap() {
                Step::Sifted(_, Some(chunk), _) => self.rows += chunk.rows(),
                Step::End => break,
                _ => {}
            }
        }
        self.position = Some(source.position());
    }
}

#[tokio::test]
async fn a_torn_record_is_remembered_across_a_restart_and_a_redo() {
    for (steps, restarts) in (0..4).flat_map(|steps| [(steps, true), (steps, false)]) {
        let folder = tempfile::tempdir().unwrap();
        let (path, state) = (folder.path().join("a.csv"), folder.path().join("state"));
        let [file, state] = [&path, &state].map(|it| Place::open(it.to_str().unwrap()).unwrap());
        let (state, _) = Checkpoint::<()>::acquire(&state, &Claim::new("torn")).await.unwrap();
        let mut job = Job { file, ledger: state.ledger().clone(), position: None, rows: 0 };

        std::fs::write(&path, "id,label\n0,a\n1").unwrap();
        let mut source = job.start().await;
        job.commit(&mut source, steps).await;
        if restarts {
            source = job.start().await;
        } else {
            source.rewind(Error::data("a late value")).await.unwrap();
        }
        job.commit(&mut source, usize::MAX).await;
        assert_eq!(job.rows, 1);

        std::fs::write(&path, "id,label\n0,a\n1,b\n").unwrap();
        let mut source = job.start().await;
        job.commit(&mut source, usize::MAX).await;
        assert_eq!(job.rows, 2, "after {steps} steps, restarts: {restarts}");
    }
}
