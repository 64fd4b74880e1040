use bucketline_decode::XmlOptions;

use crate::support::{Case, case};

fn xml(content: &str) -> Case {
    case("in.xml", content)
}

fn with(content: &str, change: impl FnOnce(&mut XmlOptions)) -> Case {
    xml(content).with(|options| change(&mut options.xml))
}

#[test]
fn an_element_that_ever_repeats_is_always_a_list() {
    let orders = r#"<r><o id="01"><l>a</l></o><o id="02"><l>b</l><l>c</l></o></r>"#;
    xml(orders)
        .gives("attr_id: string; l: list<string>", &[r#"["01",["a"]]"#, r#"["02",["b","c"]]"#]);
    xml("<r><o><p><n>1</n><n>2</n></p></o></r>")
        .and("later.xml", "<r><o><p><n>3.5</n></p></o></r>")
        .gives("p: struct<n: list<float64>>", &[r#"[{"n":[1.0,2.0]}]"#, r#"[{"n":[3.5]}]"#]);
    with("<r><o><l>a</l></o></r>", |it| it.arrays = vec!["l".into()])
        .gives("l: list<string>", &[r#"[["a"]]"#]);
}

#[test]
fn a_column_that_another_source_shapes_otherwise_is_json() {
    let list = "<r><o><a>1</a><a>2</a></o><o/></r>";
    xml(list).constant("a", Some("5")).gives("a: json", &["[[1,2]]", "[5]"]);
    xml("<r><o><a>x</a></o><o><b></c></o><o/><o><a>1</a><a>2</a></o></r>")
        .constant("a", Some("5"))
        .rejecting()
        .gives("a: json", &[r#"["x"]"#, "[5]", "[[1,2]]"]);
    xml(list).and("b.csv", "a\n5\n").gives("a: json", &["[[1,2]]", "[null]", "[5]"]);
    xml("<r><o><a k='1'/></o></r>")
        .and("b.json", r#"{"a":"x"}"#)
        .gives("a: json", &[r#"[{"attr_k":1}]"#, r#"["x"]"#]);
    xml("<r><o><a>1</a></o></r>")
        .and("b.json", r#"{"a":[[2]]}"#)
        .gives("a: json", &["[1]", "[[[2]]]"]);
}

#[test]
fn text_beside_attributes_has_a_key() {
    xml(r#"<r><o><p>1</p></o><o><p cur="EUR">2</p></o><o><p cur="USD"/></o></r>"#).gives(
        "p: struct<_text: int64, attr_cur: string>",
        &[
            r#"[{"_text":1,"attr_cur":null}]"#,
            r#"[{"_text":2,"attr_cur":"EUR"}]"#,
            r#"[{"_text":null,"attr_cur":"USD"}]"#,
        ],
    );
    xml("<r><o>a <b>c</b> d</o></r>")
        .gives("b: string; _text: string", &[r#"["c","a <b>c</b> d"]"#]);
    xml("<r><n>1</n><n>2</n></r>").gives("n: int64", &["[1]", "[2]"]);
}

#[test]
fn values_keep_their_meaning() {
    let nested = "<r><o><p><z>1</z></p></o><o><p><z>01</z></p></o></r>";
    xml(nested).gives("p: struct<z: string>", &[r#"[{"z":"1"}]"#, r#"[{"z":"01"}]"#]);
    xml(r#"<r><o><n>1</n><s>x</s></o><o><n/><s></s></o><o><s xsi:nil="true"/></o></r>"#)
        .gives("n: int64; s: string", &[r#"[1,"x"]"#, r#"[null,""]"#, "[null,null]"]);
    xml("\u{feff}<?xml version='1.0'?>\r\n<!-- <o> -->\r\n<r><o a = 'x>\"\n&#10;'>\r\n <t> &lt;&#xe9;\r\n<![CDATA[</o>&]]><!--c--></t>\r\n</o></r>\r\n")
        .gives("attr_a: string; t: string", &[r#"["x>\" \n"," <é\n</o>&"]"#]);
    xml("<r><o><z>007</z></o></r>").typed("z=int64").gives("z: int64", &["[7]"]);
    xml("<r><o><z>1</z></o></r>")
        .constant("dt", Some("5"))
        .gives("z: int64; dt: int64", &["[1,5]"]);
}

#[test]
fn records_and_columns_can_be_chosen() {
    let shop = r#"<s xmlns:n="u"><old><o k="1"/></old><new><n:o k="2"><o>x</o></n:o></new></s>"#;
    let record = |path: &str| with(shop, |it| it.record = Some(path.into()));
    record("o").gives("attr_k: int64; o: string", &["[1,null]", r#"[2,"x"]"#]);
    record("old/o").gives("attr_k: int64", &["[1]"]);
    record("/s/old/o").gives("attr_k: int64", &["[1]"]);
    record("/old/o").fails(&["--xml-record"]);

    let order = r#"<r><o id="7"><a z="01"><c>Oslo</c></a><l><s>1</s></l><l><s>2</s></l></o></r>"#;
    let paths = ["@id", "city=a/c", "a/@z", "l/s", "none"];
    with(order, |it| it.columns = paths.map(|path| path.parse().unwrap()).into()).gives(
        "attr_id: int64; city: string; a_attr_z: string; l_s: list<int64>; none: string",
        &[r#"[7,"Oslo","01",[1,2],null]"#],
    );
    with(r#"<r><o k="1"><a k="2">3</a></o></r>"#, |it| it.no_attributes = true)
        .gives("a: int64", &["[3]"]);
}

#[test]
fn keys_are_safe_and_never_merge() {
    xml(r#"<r><o xml:lang="de"><a.b>1</a.b></o></r>"#)
        .gives("attr_xml_lang: string; a_b: int64", &[r#"["de",1]"#]);
    let twins = "<r><o><a-b>1</a-b><a_b>2</a_b></o></r>";
    xml(twins).fails(&["a-b", "--xml-keep-names"]);
    assert_eq!(with(twins, |it| it.keep_names = true).read(None).unwrap().1, ["[1,2]"]);
}

#[test]
fn entities_are_internal_and_bounded() {
    let with_entities =
        |declared: &str| xml(&format!("<!DOCTYPE r [{declared}]><r><o>&a;</o></r>"));
    with_entities(r#"<!-- ' --><!ENTITY b "x>"><!ENTITY a '&b;&b;'>"#)
        .gives("o: string", &[r#"["x>x>"]"#]);
    with_entities(r#"<!ENTITY a SYSTEM "notes.txt">"#).fails(&["&a;", "never loaded"]);
    with_entities("<!ENTITY a '&a;'>").fails(&["expands too far"]);
    let level = |(name, inner)| format!("<!ENTITY {name} '{}'>", format!("&{inner};").repeat(30));
    let levels: String = ('a'..='f').zip('b'..).map(level).collect();
    with_entities(&format!("{levels}<!ENTITY g ''>")).fails(&["expands too far"]);
}

#[test]
fn faults_name_their_line() {
    for (content, cause) in [
        ("<r>\n<o><a></b></o></r>", "</b> does not close"),
        ("<r>\n<o>a & b</o></r>", "&amp;"),
        ("<r>\n<o>a < b</o></r>", "&lt;"),
        ("<r>\n<o a=1/></r>", "name=\"value\""),
        ("<r>\n<o a='1' a='2'/></r>", "twice"),
        ("<r/>\nmore", "outside any element"),
    ] {
        xml(content).fails(&["in.xml", "line 2", cause]);
    }
    xml("<r><o>1</o><o>2").fails(&["truncated"]);
    xml("<r><o>1</o>").fails(&["truncated"]);
    xml(&format!("<r><o>{}</o></r>", "<a>".repeat(200))).fails(&["--max-depth"]);
    let long = format!("<r><o>{}</o></r>", "x".repeat(200));
    xml(&long).with(|it| it.limits.max_record_size = 100).fails(&["--max-record-size"]);
}
