use bucketline_schema::OnDrift;
use proptest::{collection::vec, prelude::*, sample::select};
use serde_json::{Map, Value, json, value::RawValue};

use crate::support::{Case, case, config, pass, text};

fn object(values: impl Strategy<Value = Value>) -> impl Strategy<Value = Value> {
    let key =
        select(vec!["a", "b", "", "q\"", "a_key_of_more_than_16_bytes"]).prop_map(String::from);
    vec((key, values), 0..4).prop_map(|members| Map::from_iter(members).into())
}

fn records() -> impl Strategy<Value = Vec<Value>> {
    let scalar = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i32>().prop_map(Value::from),
        any::<i16>().prop_map(|n| Value::from(f64::from(n) / 8.0)),
        text("ab\"\\\n\u{1}é😀{}[], 1", 20).prop_map(Value::from),
    ];
    let value = scalar.prop_recursive(3, 12, 3, |inner| {
        prop_oneof![vec(inner.clone(), 0..3).prop_map(Value::from), object(inner)]
    });
    vec(object(value), 1..6)
}

/// Takes away what typed columns do not keep: whether a null was written, and `1` against `1.0`.
fn meaning(value: Value) -> Value {
    match value {
        Value::Number(number) => number.as_f64().into(),
        Value::Array(items) => items.into_iter().map(meaning).collect(),
        Value::Object(members) => {
            let members = members.into_iter().filter(|(_, value)| !value.is_null());
            members.map(|(key, value)| (key, meaning(value))).collect()
        }
        other => other,
    }
}

/// Each row, read in every way, as an object.
fn read_objects(case: &Case, size: usize) -> impl Iterator<Item = Map<String, Value>> {
    let columns = case.resolve(&case.blocks(None).unwrap()).unwrap();
    case.read_every_way(size).1.into_iter().map(move |row| {
        let names = columns.as_slice().iter().map(|it| it.name.clone());
        names.zip(serde_json::from_str::<Vec<Value>>(&row).unwrap()).collect()
    })
}

/// The digits and the power of ten of a number, without the zeros at either end.
fn exact(number: &str) -> (bool, String, i32) {
    let (digits, power) = number.split_once('e').unwrap_or((number, "0"));
    let fraction = digits.split_once('.').map_or(0, |(_, fraction)| fraction.len());
    let all = digits.replace(['-', '.'], "");
    let kept = all.trim_end_matches('0');
    let power = power.parse::<i32>().unwrap() + (all.len() - kept.len()) as i32 - fraction as i32;
    (number.starts_with('-'), kept.trim_start_matches('0').into(), power)
}

fn number() -> impl Strategy<Value = String> {
    let parts = (select(vec!["", "-"]), 1..10, text("0123456789", 21), text("0159", 18), -30..30);
    prop_oneof![
        any::<i64>().prop_map(|n| n.to_string()),
        proptest::num::f64::NORMAL.prop_map(|n| format!("{n:e}")),
        (parts, 0..3).prop_map(|((sign, first, whole, fraction, power), form)| match form {
            0 => format!("{sign}{first}{whole}"),
            1 => format!("{sign}{first}{whole}.{fraction}0"),
            _ => format!("{sign}0.{fraction}{first}e{power}"),
        }),
    ]
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn json_round_trips_however_it_is_cut(records in records(), layout in 0..7, size in 1..80_usize) {
        let array = Value::from(records.clone());
        let text = match layout {
            0 => records.iter().map(|it| format!("{it}\n")).collect(),
            1 => records.iter().map(|it| format!("{it:#}\n")).collect(),
            2 => records.iter().map(Value::to_string).collect(),
            3 => format!("{array}"),
            4 => format!("{array:#}"),
            5 => format!("{:#}", json!({"a": array, "b": [0, {"b": array, "c": array}], "c": array})),
            _ => records.iter().map(|it| json!({"b": [it, {"b": [it]}]}).to_string()).collect(),
        };
        let case = case("t", text).with(|it| it.json.path = (layout > 4).then(|| "/b/1/b".into()));
        let lines: String = records.iter().map(|it| format!("{it}\n")).collect();
        prop_assert_eq!(pass(&case.blocks(Some(size)).unwrap()).unwrap(), lines);
        prop_assert_eq!(meaning(read_objects(&case, size).collect()), meaning(array));
    }

    #[test]
    fn damaged_json_gives_the_same_rows_and_rejects_however_it_is_cut(
        records in records(),
        damage in vec((any::<proptest::sample::Index>(), select(b"\"\\{}[],:0 \n\xff".to_vec())), 1..4),
        is_pretty in any::<bool>(),
        size in 1..80_usize,
    ) {
        let line = |it: &Value| if is_pretty { format!("{it:#}\n") } else { format!("{it}\n") };
        let mut bytes = records.iter().map(line).collect::<String>().into_bytes();
        for (at, byte) in damage {
            let at = at.index(bytes.len());
            bytes[at] = byte;
        }
        let text = [b"{\"z\":0}\n", &bytes[..], b"\n{\"z\":1}\n"].concat();
        let (_, rows) = case("t.json", text).rejecting().read_every_way(size);
        prop_assert!(rows[0].starts_with("[0") && rows[rows.len() - 1].starts_with("[1"));
    }

    #[test]
    fn damaged_csv_gives_the_same_rows_and_rejects_however_it_is_cut(
        text in text("a1\",\n", 30),
        size in 1..80_usize,
    ) {
        let case = case("t.csv", format!("x,y\n1,2\n{text}")).typed("y=int64").rejecting();
        match case.blocks(None) {
            Ok(_) => drop(case.read_every_way(size)),
            Err(error) => prop_assert_eq!(case.blocks(Some(size)).err(), Some(error)),
        }
    }

    #[test]
    fn any_json_survives_published_columns(first in records(), second in records(), size in 1..80_usize) {
        let of = |records: &[Value]| case("t.json", Value::from(records).to_string());
        let first = Case { after: Some((None, OnDrift::Evolve)), ..of(&first) };
        let stored = serde_json::to_value(first.resolve(&first.blocks(None).unwrap()).unwrap());
        let published = serde_json::from_value(stored.unwrap()).unwrap();
        let after = Some((Some(published), OnDrift::Rescue));
        let case = Case { after, ..of(&second) };
        let rows = read_objects(&case, size).map(|mut row| {
            if let Some(Value::Object(rescued)) = row.remove("_rescued") {
                row.extend(rescued);
            }
            Value::from(row)
        });
        prop_assert_eq!(meaning(rows.collect()), meaning(second.into()));
    }

    #[test]
    fn csv_round_trips_however_it_is_cut(
        rows in vec(vec(proptest::option::of(text("ab\",\n\r é", 8)), 3), 1..8),
        newline in select(vec!["\n", "\r\n"]),
        size in 1..80_usize,
    ) {
        let field = |cell: &Option<String>| match cell {
            None => String::new(),
            Some(bare) if bare.starts_with('a') && !bare.contains([',', '\n', '\r']) => bare.clone(),
            Some(text) => format!("\"{}\"", text.replace('"', "\"\"")),
        };
        let lines = rows.iter().map(|row| row.iter().map(field).collect::<Vec<_>>().join(","));
        let text = format!("x,y,z{newline}{}", lines.collect::<Vec<_>>().join(newline));
        let expected: Vec<_> = rows.into_iter().map(|row| Value::from(row).to_string()).collect();
        prop_assert_eq!(case("t.csv", text).with(|it| it.csv.keep_empty_rows = true).read_every_way(size).1, expected);
    }

    #[test]
    fn local_spellings_read_alike_however_they_are_cut(
        first in select(vec!["1,5", "1,234", "03/04/2025", "31/12/2025", "x"]),
        cells in vec(select(vec!["1,5", "1,234", "1.234", "7", "03/04/2025", "31/12/2025", "12/31/2025", ""]), 0..6),
        size in 1..80_usize,
    ) {
        let text = format!("Title\n\nv;w;\n{first};x;\n{};x;\n", cells.join(";x;\n"));
        case("t.csv", text).read_every_way(size);
    }

    #[test]
    fn numbers_keep_their_value(numbers in vec(number(), 1..4)) {
        let (_, rows) = case("t.json", numbers.join("\n")).read(Some(1)).unwrap();
        let found: Vec<_> = rows.iter().map(|row| exact(row.trim_matches(['[', ']']))).collect();
        prop_assert_eq!(found, numbers.iter().map(|it| exact(it)).collect::<Vec<_>>());
    }

    #[test]
    fn a_damaged_record_is_valid_only_if_another_parser_agrees(
        records in records(),
        at in any::<proptest::sample::Index>(),
        byte in select(b"\"\\{}[],:0-.eu \n\xff".to_vec()),
    ) {
        let mut bytes = Value::from_iter([("k", records)]).to_string().into_bytes();
        let at = 1 + at.index(bytes.len() - 1);
        bytes[at] = byte;
        let values = serde_json::Deserializer::from_slice(&bytes).into_iter::<&RawValue>();
        let is_valid = values.collect::<Result<Vec<_>, _>>().is_ok();
        let case = case("t.json", bytes);
        prop_assert_eq!(case.read(Some(5)).is_ok(), is_valid);
        prop_assert_eq!(case.blocks(None).and_then(|it| pass(&it)).is_ok(), is_valid);
    }

    #[test]
    fn any_text_reads_as_csv_or_fails_alike_however_it_is_cut(
        text in text("a1\",;\n\r", 30),
        no_header in any::<bool>(),
    ) {
        let case = case("t.csv", text).with(|it| it.csv.no_header = no_header);
        prop_assert_eq!(case.read(None), case.read(Some(1)));
    }
}
