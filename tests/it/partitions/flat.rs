use jiff::Timestamp;

use super::{cat, entries};
use crate::{
    harness::World,
    support::{backdate, beside_manifests},
};

const ROWS: &str = "{\"body\":\"a\"}\n{\"body\":\"b\"}\n{\"body\":\"c\"}\n";

#[test]
fn each_start_has_its_own_uuid_and_counts_from_zero() {
    for root in ["logs", "gs://lake/logs"] {
        let world = World::new();
        for name in ["a", "b"] {
            world.put(&format!("in/{name}.ndjson"), ROWS);
            world
                .run(&format!(
                    "run in {root}/web --layout FLAT --to json --state state --roll-records 2"
                ))
                .ok();
        }
        let names = beside_manifests(&world, root);
        let parts: Vec<_> =
            names.iter().map(|it| it.strip_prefix("web_part-").unwrap().split_at(36)).collect();
        assert_eq!(
            parts.iter().map(|it| it.1).collect::<Vec<_>>(),
            ["-0.json", "-1.json"].repeat(2)
        );
        assert!(parts[0].0 == parts[1].0 && parts[1].0 != parts[2].0 && parts[2].0 == parts[3].0);
        assert_eq!(world.text(&format!("{root}/{}", names[0])), ROWS[..26]);
        assert_eq!((entries(&world, root).len(), cat(&world, root).len()), (4, 6));
        world.run(&format!("verify {root} --deep")).ok();
    }
}

#[test]
fn a_datetime_is_filled_in_below_the_fixed_folder() {
    let cases = [
        (
            "out/#{datetime:yyyy/MM}/x --layout flat --to string_body",
            "%Y/%m/x_part-",
            "-0.txt",
            "/*/*/x_part-*.txt",
        ),
        ("out/y#{datetime:yyyy} --partition p", "y%Y/e/p/", ".ndjson", "/y*/e/**/"),
    ];
    for (flags, start, end, pattern) in cases {
        let world = World::new();
        world.put("e.ndjson", ROWS);
        let before = Timestamp::now();
        world.run(&format!("run e.ndjson {flags}")).ok().says(pattern);
        let starts = [before, Timestamp::now()].map(|time| time.strftime(start).to_string());
        let [name] = &beside_manifests(&world, "out")[..] else { panic!("one object") };
        assert!(
            starts.iter().any(|start| name.starts_with(start)) && name.ends_with(end),
            "{name}"
        );
        world.run("verify out").ok();
    }
}

#[test]
fn our_uncommitted_flat_names_are_known_and_those_of_others_are_data() {
    let world = World::new();
    world.put("e.ndjson", ROWS);
    world.run("run e.ndjson out/x --layout flat").ok();
    world.run("run e.ndjson failed/x --layout flat").ok();
    let left = format!("out/{}", beside_manifests(&world, "failed")[0]);
    let foreign = "out/x_part-3152cf42-458f-2635-be4d-1573ba7375c0-0.json";
    for name in [&left, foreign] {
        world.put(name, ROWS);
        backdate(&world, name);
    }
    assert_eq!(cat(&world, "out").len(), 6);
    assert!(world.run("verify out").code(1).stdout.contains(&left));
    world.run("gc out --delete").ok();
    assert_eq!((world.get(&left), beside_manifests(&world, "out").len()), (None, 2));
}

#[test]
fn a_bad_prefix_is_refused() {
    let cases = [
        ("out/ --layout flat", "needs a stem"),
        ("gs://lake --layout flat", "needs a stem"),
        ("out/_x --layout flat", "readers skip"),
        ("out/#{datetime:}", "needs a pattern"),
        ("out/#{datetime:yyyy-bb}", "unknown date pattern"),
        ("in/x --layout flat", "its own source"),
    ];
    let world = World::new();
    world.put("in/e.ndjson", ROWS);
    for (flags, words) in cases {
        world.run(&format!("run in {flags}")).code(2).says(words);
    }
    assert_eq!(world.names("."), ["in/e.ndjson"]);
}
