//! CSV.

use arrow_array::*;
use bucketline_core::ErrorKind;
use bucketline_encode::{Encoder, Encoding, Formulas};

use crate::support::*;

#[test]
fn values_are_spelled_as_in_json() {
    let texts = vec![Some("null"), None, Some(""), Some("a\"b\\"), Some("x\ny"), Some("a;b")];
    let quoted = "null\n\n\"\"\n\"a\"\"b\\\"\n\"x\ny\"\n\"a;b\"\n";
    let lists = [Some(vec![Some(1), None]), None];
    for (batch, expected) in [
        (column(StringArray::from(texts.clone())), quoted),
        (column(StringViewArray::from(texts)), quoted),
        (column(Float64Array::from(vec![Some(-2.0), Some(f64::NAN), None])), "-2.0\nNaN\n\n"),
        (column(Date32Array::from(vec![1])), "1970-01-02\n"),
        (column(BinaryArray::from_vec(vec![b"hi", b""])), "aGk=\n\"\"\n"),
        (
            column(ListArray::from_iter_primitive::<types::Int8Type, _, _>(lists)),
            "\"[1,null]\"\n\n",
        ),
        (json_column("v", vec!["1", "\"1\""]), "1\n\"\"\"1\"\"\"\n"),
        (column(NullArray::new(0)), ""),
    ] {
        assert_eq!(written(encoder(".csv"), batch).unwrap(), format!("v\n{expected}"));
    }
}

#[test]
fn formulas_change_only_on_request() {
    let texts = ["=1", "+a", "-1+2", "@a", "\ta", "-inf", "-1.5e3", "+49", "a=1"];
    let batch = named("=h", StringArray::from_iter_values(texts));
    let with = |formulas| {
        let encoding = Encoding::from_name(".csv").unwrap().with_formulas(formulas);
        written(Encoder::new(encoding), batch.clone()).map(|text| text.replace('\n', " "))
    };
    for formulas in [Formulas::Warn, Formulas::Keep] {
        assert_eq!(with(formulas).unwrap(), "=h =1 +a -1+2 @a \"\ta\" -inf -1.5e3 +49 a=1 ");
    }
    assert_eq!(
        with(Formulas::Escape).unwrap().replace('"', ""),
        "'=h '=1 '+a '-1+2 '@a '\ta '-inf -1.5e3 +49 a=1 "
    );
    assert!(with(Formulas::Fail).unwrap_err().to_string().contains("column \"=h\""));
}

#[test]
fn a_header_fixes_the_columns() {
    let mut csv = encoder(".csv");
    csv.write(&events(1).into()).unwrap();
    assert_eq!(written(csv, column(NullArray::new(1))).unwrap_err().kind(), ErrorKind::Drift);
}

#[test]
fn large_batches_keep_their_order() {
    let batch = events(20_000);
    let whole = encode(encoder(".csv"), [batch.clone()]);
    assert!(whole == encode(encoder(".csv"), slices(&batch, 50)));
}
