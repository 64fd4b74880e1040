use bucketline_core::{ErrorKind, Result};
use bucketline_layout::{Context, Template, Values, Variable};
use proptest::prelude::*;

use crate::{seeded, time};

fn render(text: &str, values: Values) -> Result<String> {
    let record = |path: &[String]| match path.join(">").as_str() {
        "file>key" => Some("a/b.c/d.tar.gz".into()),
        "team" => Some("r&d/eu %FN%".into()),
        _ => None,
    };
    let source = "in/eu/day.1.csv";
    let context = Context { time: time(), resource: "orders", run: "r1", source, record: &record };
    Template::parse(text)?.render(&context, values)
}

#[test]
fn every_spelling_renders() {
    for (text, expected) in [
        ("dt={{.Date}}/{{ .Resource }}/{{.Run}}", "dt=2026-03-07/orders/r1"),
        ("{{.StartedAt}}", "20260307T140509Z"),
        (r#"{{.StartedAt.Format "2006/01/02T15:04:05Z07:00"}}"#, "2026/03/07T14:05:09Z"),
        (r#"{{.StartedAt.Format "Mon Jan _2 3:4:5PM 06 MST"}}"#, "Sat Mar  7 2:5:9PM 26 UTC"),
        (r#"{{.StartedAt.Format "Month=1_2006 002 -0700 %d"}}"#, "Month=3_2026 066 +0000 %d"),
        ("{{.StartedAt.Format `05.000 05,999 2006.01.02`}}", "09.120 09,12 2026.03.07"),
        ("{{.Record.file.key}} {{.Record.team}}", "a/b.c/d.tar.gz r&d/eu %FN%"),
        (r#"{{"{{%SN%"}} {{{.Run}}}"#, "{{%SN% {r1}"),
        ("s/#{datetime:yyyy-MM}/#{datetime:  dd }", "s/2026-03/07"),
        ("#{datetime:yy-M-d'T'HH:mm:ss.SSSX 'o''clock' EEE}", "26-3-7T14:05:09.120Z o'clock Sat"),
        ("%SN% %FN% %BN%", "in/eu/day.1.csv day.1.csv day.1"),
        ("%TS% %DATE%/%TIME%", "20260307-140509 20260307/140509"),
        ("${record:value('/file/key')}.recordcount", "a/b.c/d.tar.gz.recordcount"),
        ("${file:fileName(record:value('/file/key'))}", "d.tar.gz"),
        ("${record:valueOrDefault('/team', 'x')}", "r&d/eu %FN%"),
        ("${record:valueOrDefault('/no', 'x')}${record:valueOrDefault('/no', '')}", "x"),
        ("${file:parentPath(record:value(\"/file/key\"))}", "a/b.c"),
        ("${ file:removeExtension( file:fileName('a/b.txt') ) }", "b"),
        ("${file:removeExtension('a.b/c')} ${file:removeExtension('.env')}", "a.b/c .env"),
        ("${file:fileExtension(record:value('/file/key'))}", "gz"),
        ("${file:pathElement('/a/b/c', 0)}${file:pathElement('/a/b/c', -2)}", "ab"),
        ("5%25 100% %sn% 50%%FN%", "5%25 100% %sn% 50%day.1.csv"),
        ("$5 ${HOME} ${HOME:-x} #{x} #1 é}}", "$5 ${HOME} ${HOME:-x} #{x} #1 é}}"),
    ] {
        assert_eq!(render(text, Values::Literal).as_deref(), Ok(expected), "{text}");
    }
}

#[test]
fn only_values_are_escaped() {
    let text = "t:={{.Record.team}}/#{datetime:yyyy/MM}/n={{.Record.none}}";
    let expected = "t:=r&d%2Feu %25FN%25/2026/03/n=__HIVE_DEFAULT_PARTITION__";
    assert_eq!(render(text, Values::Escaped).unwrap(), expected);
}

#[test]
fn errors_name_their_cause() {
    let deep = format!("${{{}", "file:fileName(".repeat(10_000));
    for (text, kind, cause) in [
        ("{{.date}}", ErrorKind::Config, "unknown field `.date`: choose from {{.Date}}"),
        ("{{.Date", ErrorKind::Config, "expected `}}` at the end"),
        ("{{.StartedAt.Format}}", ErrorKind::Config, "needs an argument"),
        ("{{.StartedAt.Format \"2006}}", ErrorKind::Config, "closing \""),
        ("{{.Record.}}", ErrorKind::Config, "needs a name"),
        ("#{datetime:}", ErrorKind::Config, "needs a pattern"),
        ("#{datetime:  }", ErrorKind::Config, "needs a pattern"),
        ("#{datetime:yyyy", ErrorKind::Config, "expected `}`"),
        ("#{datetime:ddTHH}", ErrorKind::Config, "unknown date pattern `T`"),
        ("#{datetime:'T}", ErrorKind::Config, "closing '"),
        ("${str:toUpper('a')}", ErrorKind::Config, "choose from record:value"),
        ("${record:value('/a)}", ErrorKind::Config, "closing '"),
        ("${file:pathElement('a', x)}", ErrorKind::Config, "whole number"),
        (&deep, ErrorKind::Config, "nest more than"),
        ("${file:fileName(record:value('/a/b'))}", ErrorKind::Data, "no value in /a/b"),
        ("${file:pathElement('a', 1)}", ErrorKind::Data, "too few elements"),
    ] {
        let error = render(text, Values::Literal).unwrap_err();
        assert_eq!(error.kind(), kind, "{text}");
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn a_use_lists_what_it_allows() {
    let template = Template::parse("{{.Run}}/%BN%").unwrap();
    assert_eq!(template.allow(&[Variable::Run, Variable::Source]), Ok(()));
    let error = template.allow(&[Variable::Run, Variable::Resource]).unwrap_err().to_string();
    assert!(error.ends_with("%BN% cannot be used here; choose from {{.Run}}, {{.Resource}}"));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn text_without_placeholders_is_kept(text in "[a-z%$#}é /.]{0,40}") {
        prop_assert_eq!(render(&text, Values::Literal), Ok(text));
    }

    #[test]
    fn any_text_renders_or_is_refused(
        text in r#"(\{\{|\}|[$#]\{|%|"|'|\(|\)|,|é| |-1|\.000|datetime:|\.StartedAt\.Format|file:pathElement|record:value|SN){0,12}"#
    ) {
        if let Err(error) = render(&text, Values::Escaped) {
            prop_assert_eq!(error.kind(), ErrorKind::Config);
        }
    }
}
