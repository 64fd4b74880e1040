//! The readers that take many bytes at once, beside simple readings and other libraries'.

use bucketline_decode::DecimalMark;
use bucketline_schema::{Class, Moment, Number, OnDrift, short_float, short_integer};
use proptest::{collection::vec, prelude::*, sample::select};
use regex::Regex;
use serde_json::{Value, json};

use crate::support::{case, config, pass, pieces, text};

/// Reads one field, and gives it and what follows. `None` if its quote never closes.
fn field(text: &str, trim: bool) -> Option<(Result<Option<String>, ()>, &str)> {
    let up_to_end = |text: &str| {
        let (own, rest) = text.split_at(text.find([',', '\n']).unwrap_or(text.len()));
        let own = own.strip_suffix('\r').filter(|_| !rest.starts_with(',')).unwrap_or(own);
        (own.to_owned(), rest.len())
    };
    let start = if trim { text.trim_start_matches(' ') } else { text };
    let Some(mut rest) = start.strip_prefix('"') else {
        let (own, left) = up_to_end(text);
        let own = if trim { own.trim_ascii() } else { &own };
        return Some((Ok((!own.is_empty()).then(|| own.into())), &text[text.len() - left..]));
    };
    let mut value = String::new();
    loop {
        let part;
        (part, rest) = rest.split_once('"')?;
        value += part;
        let Some(after) = rest.strip_prefix('"') else { break };
        (value, rest) = (value + "\"", after);
    }
    let (extra, left) = up_to_end(rest);
    let is_clean = extra.chars().all(|it| trim && it == ' ');
    Some((is_clean.then_some(Some(value)).ok_or(()), &rest[rest.len() - left..]))
}

/// The good rows of two fields. `None` if a quote never closes.
fn good_rows(mut text: &str, trim: bool, has_comments: bool) -> Option<Vec<String>> {
    let (mut rows, mut row) = (Vec::new(), Vec::new());
    while !text.is_empty() || !row.is_empty() {
        if has_comments && row.is_empty() && text.starts_with('#') {
            text = text.split_once('\n').map_or("", |(_, rest)| rest);
            continue;
        }
        let (value, rest) = field(text, trim)?;
        row.push(value);
        if !rest.starts_with(',') {
            let whole: Result<Vec<_>, _> = row.drain(..).collect();
            rows.extend(whole.ok().filter(|it| it.len() == 2).map(|it| json!(it).to_string()));
        }
        text = rest.get(1..).unwrap_or_default();
    }
    Some(rows)
}

fn csv_row() -> impl Strategy<Value = String> {
    let inside = pieces(&["\"\"", "\"\"", ",", "\n", "\r\n", "#", " ", "é", "some words"], 20);
    let field = prop_oneof![
        4 => inside.prop_map(|it| format!("\"{it}\"")),
        1 => pieces(&["   ", "\"x\"", " ", "\r"], 4),
        3 => pieces(&["a", "a\"", "#", " ", "a longer word"], 5),
    ]
    .boxed();
    let end = select(vec!["\n", "\n", "\r\n", "\n#,\"\n", ",", ""]);
    (field.clone(), field, end).prop_map(|(a, b, end)| format!("{a},{b}{end}"))
}

fn numeral() -> impl Strategy<Value = String> {
    let parts = (select(vec!["", "", "-"]), text("0123456789", 5), text("0019", 4), text("07", 12));
    prop_oneof![
        text("-.0019e+x", 9),
        parts.prop_flat_map(|(sign, whole, fraction, more)| select(vec![
            format!("{sign}{whole}"),
            format!("{sign}{whole}{more}"),
            format!("{sign}{whole}.{fraction}"),
            format!("{sign}{whole}.{fraction}{more}"),
        ])),
    ]
}

fn json_string() -> impl Strategy<Value = String> {
    let good = [
        "\\\\",
        "\\\"",
        "\\n",
        "\\t",
        "\\r",
        "\\/",
        "\\b",
        "\\f",
        "\\u00e9",
        "n",
        "é",
        "some words",
    ];
    let rare = ["", "", "", "\\ud83d\\ude00", "\\", "\"", "\\x", "\\u12", "\t"];
    (pieces(&good, 30), select(rare.to_vec()), pieces(&good, 9))
        .prop_map(|(a, b, c)| format!("\"{a}{b}{c}\""))
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn csv_splits_as_it_does_field_by_field(
        rows in vec(csv_row(), 1..8),
        trim in any::<bool>(),
        has_comments in any::<bool>(),
        size in 1..200_usize,
    ) {
        let text = format!("x,y\n{}", rows.concat());
        let case = case("t.csv", format!("a,b\n{text}")).rejecting().with(|it| {
            (it.csv.trim, it.csv.comment) = (trim, has_comments.then_some(b'#'));
            (it.csv.keep_empty_rows, it.csv.header_line) = (true, Some(1));
        });
        for step in [None, Some(size)] {
            prop_assert_eq!(case.read(step).ok().map(|it| it.1), good_rows(&text, trim, has_comments));
        }
    }

    #[test]
    fn cells_are_the_numbers_that_std_reads(cells in vec(numeral(), 1..90), has_commas in any::<bool>()) {
        static PLAIN: std::sync::LazyLock<Regex> =
            std::sync::LazyLock::new(|| Regex::new(r"^-?(0|[1-9][0-9]*)(\.[0-9]+)?$").unwrap());
        let is_known = |it: &&String| !it.contains('e') && (1..15).contains(&it.len()) && it.matches('.').count() < 2;
        let cells: Vec<_> = cells.iter().filter(is_known).collect();
        let text: String = cells.iter().map(|it| format!("{it};\"{it}\";filler\n")).collect();
        let mark = if has_commas { DecimalMark::Comma } else { DecimalMark::Point };
        let case = case("t.csv", format!("i;f;s\n{}", text.replace('.', if has_commas { "," } else { "." })))
            .with(|it| it.csv.decimal_mark = Some(mark))
            .after("i: int64; f: float64; s: string", OnDrift::Evolve);
        let rows = case.read(None).unwrap().1;
        prop_assert_eq!(rows.len(), cells.len());
        for (row, cell) in rows.iter().zip(cells) {
            let row: Vec<Value> = serde_json::from_str(row).unwrap();
            let float = cell.parse::<f64>().ok().filter(|_| PLAIN.is_match(cell) && cell != "-0");
            let whole = float.filter(|it| it.fract() == 0.0 && it.to_bits() != (-0_f64).to_bits());
            prop_assert_eq!(row[0].as_i64(), whole.map(|it| it as i64), "{}", cell);
            prop_assert_eq!(row[1].as_f64(), float, "{}", cell);
            prop_assert_eq!(row[3].is_null(), whole.is_some(), "{}", cell);
        }
    }

    #[test]
    fn short_json_numbers_are_those_that_std_reads(numerals in vec(numeral(), 30)) {
        for numeral in numerals {
            let window = format!("{numeral:,<32}").into_bytes().try_into().unwrap();
            let is_json = serde_json::from_str::<&serde_json::value::RawValue>(&numeral).is_ok();
            let is_plain = is_json && !numeral.contains('e');
            let integer = numeral.parse().ok().filter(|_| is_plain && numeral != "-0" && numeral.len() <= 16);
            prop_assert_eq!(short_integer(&window), integer.map(|it| (it, numeral.len())));
            let fraction = numeral.split_once('.').map_or(0, |it| it.1.len());
            let float = numeral.parse::<f64>().ok().filter(|_| is_plain && numeral.len() <= 15 && fraction <= 8);
            let found = short_float(&window).map(|(value, length)| (value.to_bits(), length));
            prop_assert_eq!(found, float.map(|it| (it.to_bits(), numeral.len())));
            let width = Number::scan(&window).map(|it| it.width());
            prop_assert_eq!(width == Some(numeral.len()), is_json, "{}", numeral);
        }
    }

    #[test]
    fn json_strings_are_those_that_serde_reads(string in json_string(), filler in 0..60_usize) {
        let line = format!("{{\"a\":{string}}}\n");
        let case = case("t.json", format!("{line}{}", " ".repeat(filler)));
        let expected = serde_json::from_str::<String>(&string).ok();
        prop_assert_eq!(case.blocks(None).and_then(|it| pass(&it)).ok(), expected.as_ref().map(|_| line));
        prop_assert_eq!(case.read(None).ok().map(|it| it.1), expected.map(|it| vec![json!([it]).to_string()]));
    }

    #[test]
    fn moments_are_those_that_jiff_reads(
        dates in vec((1..9000, 0..14, 0..33), 10),
        (hour, minute, second) in (0..25, 0..61, 0..60),
        fraction in text("0123456789", 10),
        zone in select(vec!["Z", "+00", "+00:00", "-00:00", "+0530", "-11:45", "+1", "+05:3"]),
    ) {
        let point = if fraction.is_empty() { "" } else { "." };
        for (year, month, day) in dates {
            let text = format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}{point}{fraction}{zone}");
            let expected = text.parse::<jiff::Timestamp>().ok().map(|it| it.as_nanosecond());
            let moment = Moment::parse(&text);
            prop_assert_eq!(moment.is_some(), expected.is_some(), "{}", text);
            let (Some(moment), Some(nanos)) = (moment, expected) else { continue };
            let micros = moment.to_units(arrow_schema::TimeUnit::Microsecond);
            prop_assert_eq!(micros, (nanos % 1000 == 0).then_some((nanos / 1000) as i64));
            let is_utc = ["Z", "+00", "+00:00"].contains(&zone);
            prop_assert_eq!(moment.class() == Class::Timestamp, is_utc && fraction.len() <= 6);
        }
    }
}
