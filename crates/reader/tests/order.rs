//! Objects that are fetched, cut and decoded together still give their events one by one, in order.

use std::fs;

use bucketline_reader::{Event, Finder, Found, Place, Records, Selection, Settings};
use bucketline_schema::Chunk;

#[tokio::test]
async fn small_and_large_files_keep_their_order_around_a_missing_one() {
    const GONE: usize = 70;
    let folder = tempfile::tempdir().unwrap();
    let path = |number: usize| folder.path().join(format!("{number:03}.ndjson"));
    let rows = |number: usize| if number == 100 { 30_000 } else { [1, 0, 900][number % 3] };
    let text = |number| format!("{{\"n\":{number}}}\n").repeat(rows(number));
    (0..200).for_each(|number| fs::write(path(number), text(number)).unwrap());

    let source = Place::open(folder.path().to_str().unwrap()).unwrap();
    let mut scan = Finder::new(source, &Selection::default()).unwrap().scan(None).await.unwrap();
    let mut objects = Vec::new();
    while let Some(Found::Object(object)) = scan.next().await.unwrap() {
        objects.push(object.into());
    }
    fs::remove_file(path(GONE)).unwrap();

    let settings = Settings { pass_json: true, ..Settings::default() };
    let (mut records, mut read) = (Records::new(objects, Default::default(), settings), Vec::new());
    while let Some(event) = records.next(usize::MAX).await.unwrap() {
        match event {
            Event::Records { chunk: Chunk::Json(lines), .. } => {
                read.extend_from_slice(lines.bytes())
            }
            Event::Finished { .. } => read.extend_from_slice(b"end"),
            Event::Missing(_) => read.extend_from_slice(b"gone"),
            other => panic!("{other:?}"),
        }
    }
    let expected = |number| if number == GONE { "gone".into() } else { text(number) + "end" };
    assert!(read == (0..200).map(expected).collect::<String>().into_bytes());
}
