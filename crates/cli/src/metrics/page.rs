//! Prometheus's text format.

use std::{collections::HashMap, fmt::Display};

use bucketline::store::Latencies;

pub const CONTENT_TYPE: &str = "text/plain; version=0.0.4; charset=utf-8";

/// The highest value that each counter has shown.
pub type Peaks = HashMap<&'static str, u64>;

pub struct Page<'a> {
    pub text: String,
    pub peaks: &'a mut Peaks,
}

impl Page<'_> {
    /// A redo takes counts back and makes them again. The counter waits until they pass its peak,
    /// so it never falls and counts nothing twice.
    pub fn counter(&mut self, name: &'static str, help: &str, count: u64) {
        let peak = self.peaks.entry(name).or_default();
        *peak = count.max(*peak);
        let sample = [("", *peak)];
        self.family(&format!("{name}_total"), "counter", help, sample);
    }

    pub fn gauge(&mut self, name: &str, help: &str, value: impl Display) {
        self.family(name, "gauge", help, [("", value)]);
    }

    pub fn histogram(&mut self, name: &str, help: &str, latencies: &Latencies) {
        let bucket =
            |bound: &dyn Display, count: u64| (format!("_bucket{{le=\"{bound}\"}}"), count as f64);
        let within = Latencies::BOUNDS.iter().zip(latencies.within);
        let buckets = within.map(|(bound, count)| bucket(&bound.as_secs_f64(), count));
        let totals = [
            bucket(&"+Inf", latencies.count),
            ("_sum".into(), latencies.sum.as_secs_f64()),
            ("_count".into(), latencies.count as f64),
        ];
        self.family(name, "histogram", help, buckets.chain(totals));
    }

    /// Each sample is what follows the name, such as labels, and the value.
    pub fn family(
        &mut self,
        name: &str,
        kind: &str,
        help: &str,
        samples: impl IntoIterator<Item = (impl Display, impl Display)>,
    ) {
        let name = format!("bucketline_{name}");
        self.text += &format!("# HELP {name} {help}\n# TYPE {name} {kind}\n");
        self.text
            .extend(samples.into_iter().map(|(tail, value)| format!("{name}{tail} {value}\n")));
    }
}
