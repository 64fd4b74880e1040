//! A progress bar, on a terminal only.

use std::{sync::LazyLock, time::Duration};

use bucketline::pipeline::Tally;
use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use tokio::task::JoinHandle;

use super::words::count;

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Runs `print` with the bar out of its way.
pub fn above(print: impl FnOnce()) {
    BARS.suspend(print);
}

/// A bar that stands until this is dropped.
pub struct Shown(ProgressBar, JoinHandle<()>);

impl Drop for Shown {
    fn drop(&mut self) {
        self.1.abort();
        self.0.finish_and_clear();
    }
}

/// Shows a bar that `update` keeps current.
pub fn bar(template: &str, update: impl Fn(&ProgressBar) + Send + 'static) -> Shown {
    let style = ProgressStyle::with_template(template).expect("the templates are ours");
    let bar =
        BARS.add(ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear));
    let shown = bar.clone();
    let updates = tokio::spawn(async move {
        while !bar.is_hidden() {
            tokio::time::sleep(Duration::from_millis(100)).await;
            update(&bar);
        }
    });
    Shown(shown, updates)
}

/// Shows how far a source has been read.
pub fn show(tally: &Tally) -> Shown {
    let tally = tally.clone();
    bar("{wide_bar} {decimal_bytes}/{decimal_total_bytes}, {msg}, {elapsed}", move |bar| {
        let counts = tally.counts();
        bar.set_length(counts.bytes_found);
        bar.set_position(counts.bytes_read + counts.bytes_begun);
        bar.set_message(count(counts.rows, "record"));
    })
}
