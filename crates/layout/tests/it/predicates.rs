use bucketline_core::{ErrorKind, Result};
use bucketline_layout::{Context, Predicate};
use proptest::prelude::*;

use crate::{seeded, time};

const RECORD: [(&str, &str); 7] = [
    ("key", "w/0_west"),
    ("n", "12"),
    ("few", "9"),
    ("price", "12.50"),
    ("id", "9007199254740993"),
    ("zip", "00412"),
    ("ok", "true"),
];

/// In `inside`, a word such as `@n` stands for `record:value('/n')`.
fn holds(inside: &str) -> Result<bool> {
    let spell = |word: &str| match word.strip_prefix('@') {
        Some(field) => format!("record:value('/{field}')"),
        None => word.into(),
    };
    let text = format!("${{{}}}", Vec::from_iter(inside.split(' ').map(spell)).join(" "));
    let record = |path: &[String]| RECORD.iter().find(|it| it.0 == path[0]).map(|it| it.1.into());
    text.parse::<Predicate>()?.holds(&Context { record: &record, ..Context::at(time()) })
}

#[test]
fn conditions_are_met_or_not() {
    for (met, unmet) in [
        ("str:endsWith( @key , '_west')", "str:endsWith( @key , 'w/')"),
        ("str:startsWith( @key , 'w/')", "str:startsWith( @key , '_west')"),
        ("str:contains( @key , 0)", "str:contains( @none , '')"),
        ("file:parentPath( @key ) == 'w'", "file:parentPath( @key ) != \"w\""),
        ("@n > 9", "@n > '9'"),
        ("@n > @few", "@key < @few"),
        ("@price == 12.5", "@price == '12.5'"),
        ("'5' == 5", "'05' == 5"),
        ("@zip == '00412'", "@zip == '412'"),
        ("@id > 9007199254740992", "@id == 9007199254740992"),
        ("@key != 0", "@key > -1 || @key <= -1"),
        ("@none == null", "@n == null"),
        ("@none != 1", "@none < 1 or @none >= 1"),
        ("record:valueOrDefault('/none', '0') < 1", "record:valueOrDefault('/n', '0') < 1"),
        ("@ok", "@n"),
        ("@ok == true", "@ok eq false"),
        ("true || true && false", "(true || true) && false"),
        ("!false and not (false or false)", "!true"),
    ] {
        assert_eq!((holds(met), holds(unmet)), (Ok(true), Ok(false)), "{met}; {unmet}");
    }
}

#[test]
fn mistakes_name_their_cause() {
    for (inside, cause) in [
        ("@n = 1", "expected `}` before `= 1}`"),
        ("@n > 1.2.3", "no number"),
        ("(true", "expected `)`"),
        ("true} or {true", "follows the closing brace"),
        ("str:endsWith( @key )", "expected `,`"),
        ("str:length( @key ) > 1", "unknown function `str:length`"),
        (&"(!".repeat(10_000), "nest more than"),
    ] {
        let error = holds(inside).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Config);
        assert!(error.to_string().contains(cause), "{error}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn numbers_compare_as_in_rust(a in -3..3_i8, b in -3..3_i8) {
        for (operators, expected) in [
            (["==", "eq"], a == b), (["!=", "ne"], a != b), (["<", "lt"], a < b),
            (["<=", "le"], a <= b), ([">", "gt"], a > b), ([">=", "ge"], a >= b),
        ] {
            for operator in operators {
                prop_assert_eq!(holds(&format!("{a} {operator} {b}.0")), Ok(expected));
            }
        }
    }

    #[test]
    fn any_text_is_judged_or_refused(text in r"(\(|\)|!|&&|or|<=|'|,|é| |-1|null|@n|str:contains|\}){0,12}") {
        if let Err(error) = holds(&text) {
            prop_assert_eq!(error.kind(), ErrorKind::Config);
        }
    }
}
