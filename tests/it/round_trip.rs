//! Any JSON comes back from each typed format with its meaning, except that a null may stand for a
//! missing key.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::{Value, value::RawValue};

use crate::harness::World;

const KEYS: [&str; 6] = ["a", "A", "", "q\"\n", "é.x", "element"];

/// JSON text of each sort that inference tells apart, with its borderline cases.
const SCALARS: [&[&str]; 7] = [
    &["true", "false"],
    &["0", "-7", "9007199254740993", "9223372036854775807", "-9223372036854775808"],
    &["0.1", "-2.50", "1e21", "5e-324", "1.7976931348623157e308", "-0.0", "3"],
    &["9223372036854775809", "12345678901234567.89", "0.1234567890123456789", "1e400", "-0"],
    &[r#""""#, r#""00412""#, r#""12""#, r#""null""#, r#""{}""#, r#""a,\"\r\n\u0000😀 ""#],
    &[r#""2025-03-01""#, r#""0001-01-01""#, r#""9999-12-31""#, r#""2025-02-30""#],
    &[
        r#""2025-03-01T10:00:00Z""#,
        r#""1969-12-31T23:59:59.999999Z""#,
        r#""2025-03-01T10:00:00+01:00""#,
        r#""2025-03-01T10:00:00.123456789Z""#,
    ],
];

/// A value that mostly has the shape which `plan` stands for, so that columns get real types.
fn value(plan: u64, depth: u32, random: &mut Rng) -> String {
    let mut shape = Rng::with_seed(if random.u8(..16) == 0 { random.u64(..) } else { plan });
    match shape.usize(..SCALARS.len() + if depth > 0 { 5 } else { 0 }) {
        _ if random.u8(..8) == 0 => "null".into(),
        sort if sort < SCALARS.len() => random.choice(SCALARS[sort]).unwrap().to_string(),
        sort if sort % 2 == 0 => {
            let item = shape.u64(..);
            let items = (0..random.u8(..3)).map(|_| value(item, depth - 1, random));
            format!("[{}]", items.collect::<Vec<_>>().join(","))
        }
        _ => object(&KEYS.map(String::from), shape.u64(..), depth - 1, random),
    }
}

fn object(keys: &[String], plan: u64, depth: u32, random: &mut Rng) -> String {
    let (mut plans, mut members) = (Rng::with_seed(plan), Vec::new());
    for key in keys {
        let value = value(plans.u64(..), depth, random);
        members.extend(random.bool().then(|| format!("{}:{value}", Value::from(&**key))));
    }
    random.shuffle(&mut members);
    format!("{{{}}}", members.join(","))
}

/// One spelling of `json`: keys sorted, nulls in objects left out, numbers exact.
fn meaning(json: &str) -> String {
    match json.as_bytes()[0] {
        b'{' => {
            let members: BTreeMap<String, &RawValue> = serde_json::from_str(json).unwrap();
            let members = members.iter().filter(|(_, it)| it.get() != "null");
            let members = members.map(|(key, it)| format!("{key:?}:{},", meaning(it.get())));
            format!("{{{}}}", members.collect::<String>())
        }
        b'[' => {
            let items: Vec<&RawValue> = serde_json::from_str(json).unwrap();
            format!("[{}]", items.iter().map(|it| meaning(it.get()) + ",").collect::<String>())
        }
        b'-' | b'0'..=b'9' => exact(json),
        _ => serde_json::from_str::<Value>(json).unwrap().to_string(),
    }
}

fn exact(number: &str) -> String {
    let (digits, power) = number.split_once('e').unwrap_or((number, "0"));
    let fraction = digits.split_once('.').map_or(0, |(_, fraction)| fraction.len());
    let all = digits.replace(['-', '.'], "");
    let kept = all.trim_end_matches('0');
    let power = power.parse::<i32>().unwrap() + (all.len() - kept.len()) as i32 - fraction as i32;
    let sign = if number.starts_with('-') { "-" } else { "" };
    match kept.trim_start_matches('0') {
        "" => format!("{sign}0"),
        kept => format!("{sign}{kept}e{power}"),
    }
}

fn check(format: &str, seeds: u64) {
    let world = World::new();
    for seed in 0..seeds {
        let mut random = Rng::with_seed(seed);
        let more = (0..random.usize(..80)).map(|number| format!("c{number}"));
        let keys: Vec<_> = KEYS.map(String::from).into_iter().chain(more).collect();
        let records: Vec<_> =
            (0..random.usize(1..12)).map(|_| object(&keys, seed, 3, &mut random)).collect();
        world.put("in.ndjson", records.join("\n"));
        world.run(&format!("run in.ndjson out{seed} --to {format}")).ok();
        let read = world.run(&format!("cat out{seed}")).ok().stdout;
        assert_eq!(read.lines().count(), records.len(), "seed {seed}");
        for (read, record) in read.lines().zip(&records) {
            assert_eq!(meaning(read), meaning(record), "seed {seed}");
        }
    }
}

#[test]
fn any_json_survives_parquet() {
    check("parquet", 24);
}

#[test]
fn any_json_survives_avro() {
    check("avro", 8);
}

#[test]
fn any_json_survives_csv() {
    check("csv", 8);
}
