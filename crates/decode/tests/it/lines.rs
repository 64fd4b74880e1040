//! Access logs, name-value pairs and free-form text, and how their format is told.

use bucketline_decode::{KvOptions, LogFormat};

use crate::support::{Case, case, pairs};

const COMMON: &str = "remote_host: string; ident: string; user: string; time: timestamp; \
    time_offset: string; request: string; method: string; path: string; protocol: string; \
    status: int64; bytes: int64";

fn log(format: &str, content: &str) -> Case {
    case("in.log", content).with(|it| it.log_format = Some(format.parse().unwrap()))
}

fn kv(content: &str, change: impl FnOnce(&mut KvOptions)) -> Case {
    pairs(content).with(|it| change(&mut it.kv))
}

fn text(content: &str, [begin, end, columns]: [&str; 3]) -> Case {
    let pattern = |text: &str| (!text.is_empty()).then(|| text.parse().unwrap());
    case("in.txt", content).with(|it| {
        (it.text.begin, it.text.end, it.text.columns) =
            (pattern(begin), pattern(end), pattern(columns));
    })
}

#[test]
fn common_and_combined_lines_need_no_flags() {
    let lines = concat!(
        r#"2001:db8::9 - "" [02/Feb/2025:01:02:03 +0530] "-" 408 - "-" "tab 7\" hd""#,
        "\r\n\n",
        r#"10.0.0.1 - 42 ann [31/Dec/2025:23:00:00 -0100] "GET /caf\xc3\xa9 x\\ HTTP/1.1" 200 5"#,
    );
    case("access.log.1", lines).gives(
        &format!("{COMMON}; referer: string; user_agent: string"),
        &[
            r#"["2001:db8::9",null,"",<2025-02-01T19:32:03Z>,"+05:30",null,null,null,null,408,null,null,"tab 7\" hd"]"#,
            r#"["10.0.0.1",null,"42 ann",<2026-01-01T00:00:00Z>,"-01:00","GET /café x\\ HTTP/1.1","GET","/café x\\","HTTP/1.1",200,5,null,null]"#,
        ],
    );
    case("access_log", r#"h - - [01/Jan/2025:00:00:00 +0000] "\x16\xff" 400 0"#).gives(
        COMMON,
        &[r#"["h",null,null,<2025-01-01T00:00:00Z>,"+00:00","\\x16\\xff",null,null,null,400,0]"#],
    );
}

#[test]
fn log_formats_name_and_type_their_columns() {
    log(r#"%v:%p %U%q %D \"%{X-Id}i\" 9%%"#, "a:80 /b?c=1 12 \"007\" 9%\na:80 /b 3 \"1\" 9%").gives(
        "server_name: string; port: int64; path: string; query: string; duration_us: int64; x_id: string",
        &[r#"["a",80,"/b","?c=1",12,"007"]"#, r#"["a",80,"/b","",3,"1"]"#],
    );
    log("%{%F %T %z}t %{%d %b}t %>s", "2025-01-01 01:00:00 +0100 01 Jan 200").gives(
        "time: timestamp; time_offset: string; time_2: string; status: int64",
        &[r#"[<2025-01-01T00:00:00Z>,"+01:00","01 Jan",200]"#],
    );
    log("%h %>s", "a 200\na OK").fails(&["line 2", "--apache-format", "status"]);
    log("%h %t", "a [30/Feb/2025:00:00:00 +0000]").fails(&["line 1", "time"]);
    log("\"%h\"", "\"a\" more").fails(&["after its last field"]);
    for format in ["plain", "%h %J", "%h%u", "%"] {
        assert!(format.parse::<LogFormat>().is_err(), "{format}");
    }
}

#[test]
fn pairs_keep_empty_values_and_escapes() {
    kv(r#"user= op=put path="C:\\t\\" q=a=b"#, |_| ()).gives(
        "user: string; op: string; path: string; q: string",
        &[r#"["","put","C:\\t\\","a=b"]"#],
    );
    kv("n=1  n=02\n\n\"o k\"=\"a \\\"\\d\"\tn=3\r\n", |_| ()).gives(
        "n: int64; n_2: string; \"o k\": string",
        &[r#"[1,"02",null]"#, r#"[3,null,"a \"\\d"]"#],
    );
    let chosen = |it: &mut KvOptions| {
        (it.pair_delimiter, it.value_delimiter) = (Some(";".into()), ": ".into());
        (it.quote, it.escape, it.flags) = (Some(b'\''), Some(b'\''), true);
    };
    kv("a: x y; b: 'it''s;'; on;", chosen)
        .gives("a: string; b: string; on: bool", &[r#"["x y","it's;",true]"#]);
    kv(r#"p="C:\new\" n=NA"#, |it| it.escape = None)
        .with(|it| it.csv.nulls = vec!["NA".into()])
        .gives("p: string; n: string", &[r#"["C:\\new\\",null]"#]);
}

#[test]
fn doubtful_pairs_are_refused() {
    for (line, cause) in [
        ("m=two words", "--kv-flags"),
        ("m=\"a", "never closes"),
        ("m=\"a\"b", "closing quote"),
        ("=1", "no name"),
    ] {
        kv(&format!("a=1\n{line}\n"), |_| ()).fails(&["line 2", cause]);
    }
    kv("a=1\na=x", |_| ()).typed("a=int64").fails(&["line 2", "int64"]);
    kv("a=1 b=2 c=3", |_| ()).with(|it| it.limits.max_columns = 2).fails(&["--max-columns"]);
    // The limit stops a line before its end, where the quote would be found.
    kv("a=1 a=2 a=\"", |_| ()).with(|it| it.limits.max_columns = 2).fails(&["--max-columns"]);
}

#[test]
fn each_line_of_text_is_a_body() {
    let body = |content, rows| text(content, [""; 3]).gives("body: string", rows);
    body("\u{feff}a,b\r\n\n c\n", &[r#"["a,b"]"#, r#"[""]"#, r#"[" c"]"#]);
    body("1.50\n2", &[r#"["1.50"]"#, r#"["2"]"#]);
    body("{\"a\":1}\n", &[r#"["{\"a\":1}"]"#]);
    case("in.txt", b"a\n\xff\n").fails(&["line 2", "UTF-8"]);
    text("short\nfar too long\n", [""; 3])
        .with(|it| it.limits.max_record_size = 8)
        .fails(&["line 2", "--max-record-size"]);
}

#[test]
fn patterns_join_lines_and_name_columns() {
    let trace = "intro\n1 E boom\n  at f\n2 I ok\n";
    text(trace, [r"^\d", "", ""])
        .gives("body: string", &[r#"["intro"]"#, r#"["1 E boom\n  at f"]"#, r#"["2 I ok"]"#]);
    text("a\nb;\nc;\nd", ["", ";$", ""])
        .gives("body: string", &[r#"["a\nb;"]"#, r#"["c;"]"#, r#"["d"]"#]);
    let columns = r"^(?<n>\d+) (?<bad>E)?I? (?<rest>.*)";
    text(&trace[6..], [r"^\d", "", columns]).gives(
        "n: int64; bad: string; rest: string",
        &[r#"[1,"E","boom\n  at f"]"#, r#"[2,null,"ok"]"#],
    );
    text(trace, ["", "", columns]).fails(&["line 1", "--text-pattern"]);
}

#[test]
fn an_unknown_format_is_not_guessed() {
    for (name, content) in [
        ("app.log", "started\nstopped\n"),
        ("app.log", "2025-01-01 10:00:00,123 started\n"),
        ("app.log.2", "[2025-01-01] started\n"),
        ("data", "a=1,b=2\n"),
        ("data", "one\ntwo\n"),
        ("data.bin", "\0\x01,\x02\n"),
    ] {
        case(name, content).fails(&[name, "--from"]);
    }
    for (name, content) in
        [("app.log", "{\"a\":1}"), ("data", "a,\n1,\n"), ("data", "<r><o><a>1</a></o></r>")]
    {
        assert!(case(name, content).read(Some(1)).unwrap().0.starts_with("a: int64"), "{content}");
    }
    case("in.txt", "a|b\n1|2\n")
        .with(|it| it.csv.delimiter = Some(b'|'))
        .gives("a: int64; b: int64", &["[1,2]"]);
}
