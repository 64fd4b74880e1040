use std::sync::Arc;

use arrow_array::{
    ArrayRef, BinaryArray, Decimal128Array, DictionaryArray, Float32Array, Int32Array, Int64Array,
    LargeListArray, NullArray, RecordBatch, StringArray, StructArray, TimestampMillisecondArray,
    types::Int32Type,
};
use arrow_schema::Schema;
use bucketline_core::{Error, Position};
use bucketline_decode::{Options, Splitter};
use bucketline_schema::{Kind, OnDrift};
use bytes::Bytes;
use parquet::{
    arrow::ArrowWriter,
    data_type::{Int96, Int96Type},
    file::{
        metadata::{
            ColumnChunkMetaDataBuilder, ParquetMetaData, ParquetMetaDataReader,
            ParquetMetaDataWriter,
        },
        properties::{EnabledStatistics, WriterProperties, WriterPropertiesBuilder},
        writer::SerializedFileWriter,
    },
    schema::parser::parse_message_type,
};

use crate::support::{Case, Probe, avro, case, decode, gzip};

fn write(batch: &RecordBatch, group_rows: usize) -> Vec<u8> {
    let properties = WriterProperties::builder()
        .set_max_row_group_row_count(Some(group_rows))
        .set_data_page_row_count_limit(1000)
        .set_dictionary_enabled(false);
    write_with(batch, properties)
}

fn write_with(batch: &RecordBatch, properties: WriterPropertiesBuilder) -> Vec<u8> {
    let mut writer =
        ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties.build())).unwrap();
    writer.write(batch).unwrap();
    writer.into_inner().unwrap()
}

/// `file` with a second footer, in which the entry of the first column is changed.
fn relisted(
    mut file: Vec<u8>,
    change: impl FnOnce(ColumnChunkMetaDataBuilder) -> ColumnChunkMetaDataBuilder,
) -> Vec<u8> {
    let mut metadata = footer(&file).into_builder();
    let mut groups = metadata.take_row_groups();
    let column = &mut groups[0].columns_mut()[0];
    *column = change(column.clone().into_builder()).build().unwrap();
    let metadata = metadata.set_row_groups(groups).build();
    ParquetMetaDataWriter::new(&mut file, &metadata).finish().unwrap();
    file
}

fn footer(file: &[u8]) -> ParquetMetaData {
    ParquetMetaDataReader::new().parse_and_finish(&Bytes::copy_from_slice(file)).unwrap()
}

fn file(columns: Vec<(&str, ArrayRef)>) -> Vec<u8> {
    write(&RecordBatch::try_from_iter(columns).unwrap(), 1000)
}

fn column(array: impl arrow_array::Array + 'static) -> Vec<u8> {
    file(vec![("v", Arc::new(array))])
}

fn counting(rows: i64, group_rows: usize) -> Vec<u8> {
    let numbers: ArrayRef = Arc::new(Int64Array::from_iter_values(0..rows));
    let batch = RecordBatch::try_from_iter([("a", numbers.clone()), ("b", numbers)]);
    write(&batch.unwrap(), group_rows)
}

#[test]
fn types_are_kept_from_a_file_a_pipe_or_gzip() {
    let price = Decimal128Array::from(vec![-4150]).with_precision_and_scale(9, 2).unwrap();
    let bytes = file(vec![
        ("n", Arc::new(Int32Array::from(vec![1]))),
        ("price", Arc::new(price)),
        ("at", Arc::new(TimestampMillisecondArray::from(vec![1]).with_timezone("UTC"))),
        ("code", Arc::new(DictionaryArray::<Int32Type>::from_iter(["12"]))),
        ("l", Arc::new(LargeListArray::from_iter_primitive::<Int32Type, _, _>([Some([Some(5)])]))),
    ]);
    for bytes in [gzip(&bytes), bytes] {
        case("t.csv", bytes).constant("n", Some("9")).constant("y", Some("2025")).gives(
            "n: int32; price: decimal(9,2); at: timestamp(ms); code: string; l: list<int32>; y: int64",
            &[r#"[1,-41.50,<1970-01-01T00:00:00.001Z>,"12",[5],2025]"#],
        );
    }
}

#[test]
fn the_json_mark_survives() {
    let schema = Schema::new(vec![Kind::Json.field("v")]);
    let batch = RecordBatch::try_new(schema.into(), vec![Arc::new(StringArray::from(vec!["{}"]))]);
    case("t", write(&batch.unwrap(), 10)).and("j", "{\"v\":1}").gives("v: json", &["[{}]", "[1]"]);
}

#[test]
fn int96_reaches_the_year_9999() {
    let schema = parse_message_type("message m { required int96 v; }").unwrap();
    let mut writer = SerializedFileWriter::new(Vec::new(), schema.into(), Arc::default()).unwrap();
    let mut group = writer.next_row_group().unwrap();
    let mut values = group.next_column().unwrap().unwrap();
    let last_day = Int96::from(vec![0, 0, 5_373_484]);
    values.typed::<Int96Type>().write_batch(&[last_day], None, None).unwrap();
    values.close().unwrap();
    group.close().unwrap();
    case("t", writer.into_inner().unwrap()).gives("v: datetime", &["[<9999-12-31T00:00:00>]"]);
}

#[test]
fn files_unite_by_name_and_widen() {
    let small = column(Int32Array::from(vec![1]));
    let with = |name, other: &[u8]| case("1", &small).and(name, other);
    with("2", &column(Int64Array::from(vec![2]))).gives("v: int64", &["[1]", "[2]"]);
    with("2", &column(Float32Array::from(vec![0.5]))).gives("v: float64", &["[1.0]", "[0.5]"]);
    with("2", &column(StringArray::new_null(1))).gives("v: int32", &["[1]", "[null]"]);
    with("2.csv", b"w,v\nx,2\n").gives("v: int64; w: string", &["[1,null]", "[2,\"x\"]"]);
    case("1", column(Int64Array::from(vec![i64::MAX])))
        .and("2", "{\"v\":0.5}")
        .gives("v: decimal(38,1)", &["[9223372036854775807.0]", "[0.5]"]);
    case("1", column(nested())).and("2", "{\"v\":{\"b\":true}}").gives(
        "v: struct<a: int32, b: bool>",
        &[r#"[{"a":1,"b":null}]"#, r#"[{"a":null,"b":true}]"#],
    );
}

fn nested() -> StructArray {
    StructArray::try_from(vec![("a", Arc::new(Int32Array::from(vec![1])) as ArrayRef)]).unwrap()
}

#[test]
fn a_clash_is_an_error_that_a_type_settles() {
    let numbers = case("1", column(Int64Array::from(vec![1])));
    let cases = [
        (column(StringArray::from(vec!["x"])), "string", ["[\"1\"]", "[\"x\"]"]),
        (column(BinaryArray::from(vec![&b"x"[..]])), "string", ["[\"1\"]", "[\"x\"]"]),
        (column(Float32Array::from(vec![0.5])), "float64", ["[1.0]", "[0.5]"]),
        (column(nested()), "json", ["[1]", "[{\"a\":1}]"]),
        (b"v\n007\n".to_vec(), "int64", ["[1]", "[7]"]),
    ];
    for (other, kind, rows) in cases {
        let both = numbers.clone().and("2.csv", other);
        both.fails(&["column \"v\"", "int64", "--type"]);
        both.typed(&format!("v={kind}")).gives(&format!("v: {kind}"), &rows);
    }
    case("t", column(Float32Array::from(vec![1.0, 1.5]))).typed("v=int64").fails(&[
        "t: row 2",
        "column \"v\"",
        "1.5",
    ]);
}

#[test]
fn typed_values_that_fit_no_published_type_are_rescued() {
    let bytes = file(vec![
        ("n", Arc::new(Int64Array::from(vec![1, 1 << 40]))),
        ("b", Arc::new(BinaryArray::from(vec![Some(&b"\xff"[..]), None]))),
        ("new", Arc::new(Float32Array::from(vec![None, Some(0.5)]))),
    ]);
    let after = |policy| case("t", &bytes).after("n: int32; b: string", policy);
    after(OnDrift::Rescue).gives(
        "n: int32; b: string; _rescued: json",
        &[r#"[1,null,{"b":"/w=="}]"#, r#"[null,null,{"n":1099511627776,"new":0.5}]"#],
    );
    after(OnDrift::Fail).fails(&["row 1", "column \"b\""]);
}

#[test]
fn a_row_that_breaks_a_type_is_rejected_whole() {
    let bytes = file(vec![
        ("v", Arc::new(Float32Array::from(vec![1.0, 1.5, 2.0]))),
        ("s", Arc::new(StringArray::from(vec!["a", "b", "c"]))),
    ]);
    let case = case("t", bytes).typed("v=int64").rejecting();
    case.gives("v: int64; s: string", &[r#"[1,"a"]"#, r#"[2,"c"]"#]);
    let reject = &case.rejects(None)[0];
    assert_eq!((reject.line, &*reject.raw), (2, &br#"{"v":1.5,"s":"b"}"#[..]));
}

#[test]
fn a_file_without_rows_gives_its_columns() {
    case("t", column(Int32Array::from(Vec::<i32>::new()))).gives("v: int32", &[]);
}

#[test]
fn a_null_typed_column_becomes_a_string_column() {
    let batch =
        RecordBatch::try_from_iter_with_nullable([("v", Arc::new(NullArray::new(1)) as _, true)]);
    case("t", write(&batch.unwrap(), 1)).gives("v: string", &["[null]"]);
}

#[test]
fn a_large_file_is_read_in_few_small_ranges() {
    for group_rows in [5000, 100_000] {
        let input = Arc::new(Probe::new(counting(100_000, group_rows)));
        let case = Case::default().with(|it| it.block_size = 16 << 10);
        let blocks = case.split("t.parquet", input.clone(), Position::default()).unwrap();
        let rows = case.rows(&blocks);
        assert!(rows.into_iter().eq((0..100_000).map(|n| format!("[{n},{n}]"))));
        let opened = input.opened.lock().unwrap();
        assert!(opened.len() <= 32, "{opened:?}");
        assert!(
            opened.iter().all(|it| it.as_ref().is_some_and(|it| it.end - it.start <= 256 << 10))
        );
    }
}

#[test]
fn the_next_range_is_requested_while_the_first_is_decoded() {
    for (group_rows, ranges) in [(5000, 2), (100_000, 4)] {
        let input = Arc::new(Probe::new(counting(100_000, group_rows)));
        let options = Options { block_size: 16 << 10, ..Options::default() };
        let blocks =
            Splitter::open("t.parquet", input.clone(), &options, vec![], Position::default());
        blocks.unwrap().next().unwrap().unwrap();
        // The first request is for the footer.
        assert_eq!(input.opened.lock().unwrap()[1..].len(), ranges);
    }
}

#[test]
fn reading_resumes_at_any_row() {
    let (case, bytes) = (Case::default().with(|it| it.block_size = 32), counting(50, 20));
    let columns = crate::support::case("t", &bytes);
    let columns = columns.resolve(&columns.blocks(None).unwrap()).unwrap();
    for records in 0..=50 {
        let from = Position { records, ..Position::default() };
        let blocks = case.split("t", Arc::new(Probe::new(bytes.clone())), from).unwrap();
        let rows = decode(&blocks, &columns).unwrap().unwrap();
        assert!(rows.into_iter().eq((records..50).map(|n| format!("[{n},{n}]"))));
        assert_eq!(blocks.last().map_or(50, |block| block.end().records), 50);
    }
}

#[test]
fn columns_that_are_decoded_apart_stay_in_step() {
    let names = ["a", "b", "c", "d", "e"];
    let text = |name: &str, row: usize| name.repeat(row % 7 + name.as_bytes()[0] as usize % 4 * 9);
    let column = |name| Arc::new(StringArray::from_iter_values((0..900).map(|n| text(name, n))));
    let batch = RecordBatch::try_from_iter(names.map(|name| (name, column(name) as _))).unwrap();
    for (group_rows, from) in [(900, 0), (900, 451), (70, 0), (70, 139)] {
        let case = Case::default().with(|it| it.block_size = 500);
        let input = Arc::new(Probe::new(write(&batch, group_rows)));
        let start = Position { records: from as u64, ..Position::default() };
        let blocks = case.split("t.parquet", input, start).unwrap();
        let rows = case.rows(&blocks);
        let row = |row| serde_json::to_string(&names.map(|name| text(name, row))).unwrap();
        assert!(rows.into_iter().eq((from..900).map(row)), "{group_rows} from {from}");
    }
}

#[test]
fn long_values_in_a_dictionary_make_short_batches() {
    let values = StringArray::from(vec!["x".repeat(10_000); 500]);
    let batch = RecordBatch::try_from_iter([("v", Arc::new(values) as _)]).unwrap();
    let properties = WriterProperties::builder().set_statistics_enabled(EnabledStatistics::None);
    // Most writers do not list the bytes of a column's values.
    let bytes =
        relisted(write_with(&batch, properties), |it| it.set_unencoded_byte_array_data_bytes(None));

    let blocks = case("t", bytes).with(|it| it.block_size = 50_000).blocks(None).unwrap();
    assert_eq!(blocks.last().unwrap().end().records, 500);
    assert!(blocks.iter().all(|block| block.size() < 250_000), "{blocks:?}");
}

#[test]
fn a_failed_range_is_not_bad_data() {
    let fault = Error::denied("no access");
    let input =
        Probe { fault: Some((100_000, fault.clone())), ..Probe::new(counting(50_000, 50_000)) };
    let case = Case::default().with(|it| it.block_size = 4096);
    assert_eq!(case.split("t.parquet", Arc::new(input), Position::default()).unwrap_err(), fault);
}

#[test]
fn damage_is_a_data_error() {
    let bytes = counting(10, 10);
    case("t", &bytes[..bytes.len() - 1]).fails(&["t: not a valid Parquet file", "truncated"]);
    case("t.parquet", "a,b\n1,2\n").fails(&["t.parquet: not a valid Parquet file"]);
    case("t", [&bytes[..5], &[0xff; 20], &bytes[25..]].concat()).fails(&["not a valid Parquet"]);
    case("t", &bytes).with(|it| it.limits.max_columns = 1).fails(&["--max-columns"]);
    case("t", column(nested())).with(|it| it.limits.max_depth = 1).fails(&["--max-depth"]);
}

#[test]
fn a_page_that_does_not_match_its_checksum_is_refused() {
    let numbers = [1_i64, 2, 3];
    let plain = column(Int64Array::from(numbers.to_vec()));
    let page = numbers.map(i64::to_le_bytes).concat();
    let mut crc = flate2::Crc::new();
    crc.update(&page);
    // The writer gives no page a checksum. In the header, which follows the magic number, it is
    // field 4, between three small numbers and field 5. Thrift spells numbers as Avro does, and
    // starts a field with the step from the last one and its type.
    let field = [&[0x15][..], &avro::long(crc.sum().cast_signed().into())].concat();
    assert_eq!(plain[10], 0x2c);
    let size = footer(&plain).row_group(0).column(0).compressed_size() + field.len() as i64;
    let checked = [&plain[..10], &field, &[0x1c], &plain[11..]].concat();
    let checked = relisted(checked, |it| it.set_total_compressed_size(size));
    let flipped = |file: &[u8]| {
        let mut file = file.to_vec();
        let at = file.windows(page.len()).position(|it| it == page).unwrap();
        file[at + 8] ^= 4;
        file
    };
    // The file is read whole, and by ranges.
    for block_size in [1 << 20, 4] {
        let read = |file: &[u8]| case("t", file).with(|it| it.block_size = block_size);
        read(&checked).gives("v: int64", &["[1]", "[2]", "[3]"]);
        read(&flipped(&plain)).gives("v: int64", &["[1]", "[6]", "[3]"]);
        let damaged = read(&flipped(&checked));
        for case in [damaged.clone(), damaged.rejecting()] {
            case.fails(&["t: not a valid Parquet file", "checksum mismatch"]);
            let input = Arc::new(case.objects[0].1.clone());
            let blocks = Splitter::open("t", input, &case.options, vec![], Position::default());
            assert!(blocks.unwrap().next().unwrap().is_err(), "a row of the page came out");
        }
    }
}
