use bucketline_layout::{
    Context, Id, ObjectKey, Partition, check_resource, fit_folders, flat_key, hive, is_hidden,
    is_manifest_key, is_write_name, manifest_key, resource_of, staging_key,
};
use jiff::Timestamp;
use proptest::{option, prelude::*};

use crate::{seeded, time};

const AWKWARD: &str = r"(\.|_|/|=|%|%2F|\\|\n|\x00| |é|a|__HIVE_DEFAULT_PARTITION__){0,5}";

#[test]
fn keys_follow_the_layouts() {
    let (run, write): (Id, Id) = ("r".parse().unwrap(), "w".parse().unwrap());
    let key = ObjectKey { resource: "a", partition: "", id: &run, part: 0, extension: ".json" };
    assert_eq!(key.to_string(), "a/r.json");
    assert_eq!(ObjectKey { partition: "p=1", part: 2, ..key }.to_string(), "a/p=1/r_0002.json");
    assert_eq!(manifest_key(&run, None), "_runs/r/_SUCCESS.json");
    assert_eq!(manifest_key(&run, Some(&write)), "_runs/r/w/_SUCCESS.json");
    assert_eq!(staging_key(&run, 3, &write, 7), "_tmp/r/3/w-7");
    assert!([None, Some(&write)].iter().all(|&write| is_manifest_key(&manifest_key(&run, write))));
    for other in ["_runs/_SUCCESS.json", "_runs/r/state", "a/_runs/r/_SUCCESS.json"] {
        assert!(!is_manifest_key(other), "{other}");
    }
}

#[test]
fn other_names_are_not_writes() {
    let id = Id::new(time(), 1);
    for name in [
        "a/part-00000.parquet".into(),
        "a/20261307T140509120Z-0000000000000001.json".into(),
        format!("a/{id}"),
        format!("a/{id}_copy.json"),
        format!("{id}.d/x.json"),
    ] {
        assert_eq!(is_write_name(&name), None, "{name}");
    }
}

#[test]
fn unsafe_names_are_refused() {
    for name in ["..", "a/../b", "/a", "/", "a//b", "_runs", "a/.b", "a\nb", "a\rb"] {
        assert!(check_resource(name).is_err(), "{name}");
        assert!(Partition::parse(name).is_err(), "{name}");
        assert!(name.parse::<Id>().is_err(), "{name}");
    }
    for id in ["", "Latest", "a b", "a/b", &"a".repeat(129)] {
        assert!(id.parse::<Id>().is_err(), "{id}");
    }
    assert!("scheduled__2026-03-07T00:00:00+00:00".parse::<Id>().is_ok());
    assert!(Partition::parse("%FN%").is_err());
    assert_eq!(Partition::parse("").unwrap().render(&Context::at(time())).unwrap(), "");
    assert_eq!(Partition::parse("a/").unwrap().render(&Context::at(time())).unwrap(), "a");
}

#[test]
fn resources_come_from_source_names() {
    for (source, resource) in [
        ("in/orders.CSV.gz", "orders"),
        ("p.snappy.parquet", "p"),
        ("public.users.json", "public.users"),
        ("report.2026", "report.2026"),
        ("in/v1.json/", "v1.json"),
        ("lake/dt=2026-03-07/", "dt_2026-03-07"),
        ("_private.csv", "private"),
        ("", "data"),
    ] {
        assert_eq!(resource_of(source), resource);
    }
}

#[test]
fn folders_of_other_tools_become_columns() {
    let columns = hive::columns("x/at=10%3A30/=y/off=5%/raw=%FF/n=__HIVE_DEFAULT_PARTITION__/f=1");
    let columns: Vec<_> = columns.iter().map(|(k, v)| (k.as_str(), v.as_deref())).collect();
    let expected = [("at", Some("10:30")), ("off", Some("5%")), ("raw", Some("%FF")), ("n", None)];
    assert_eq!(columns, expected);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_value_comes_back_from_its_folder(value in option::of(AWKWARD)) {
        let context = Context { record: &|_| value.clone(), ..Context::at(time()) };
        let path = Partition::parse("k={{.Record.k}}/{{.Record.k}}")?.render(&context)?;
        prop_assert_eq!(path.split('/').count(), 2);
        prop_assert!(!is_hidden(&path) && check_resource(&path).is_ok(), "{}", path);
        prop_assert!(![".", ".."].contains(&hive::escape(value.as_deref()).as_str()));
        prop_assert_eq!(hive::columns(&format!("{path}/x")), [("k".to_owned(), value.clone())]);
    }

    #[test]
    fn a_derived_resource_is_safe(source in AWKWARD) {
        prop_assert_eq!(check_resource(&resource_of(&source)), Ok(()));
    }

    #[test]
    fn ids_sort_by_time_and_are_found_in_names(
        millis in 0..4_000_000_000_000_i64, later in 1..100_000_i64, random: [u64; 2], part in 0..20_000_u64
    ) {
        let at = Timestamp::from_millisecond(millis)?;
        let id = Id::new(at, random[0]);
        prop_assert!(id < Id::new(Timestamp::from_millisecond(millis + later)?, random[1]));
        prop_assert_eq!(id.time(), Some(at));
        let key = ObjectKey { resource: "a.b", partition: "", id: &id, part, extension: ".json.gz" };
        prop_assert_eq!(is_write_name(&key.to_string()), Some(id.clone()));
    }

    #[test]
    fn a_flat_name_gives_its_id_back(stem in "[a-z._/-]{0,9}", ms in 0..1_i64 << 43, random: u64, n: u64) {
        let time = Timestamp::from_millisecond(ms).unwrap();
        for id in [Id::new(time, random), Id::staged(time, random)] {
            prop_assert_eq!(is_write_name(&flat_key(&stem, &id, n, ".json.gz")), Some(id));
        }
    }

    #[test]
    fn long_folders_fit_and_stay_distinct(piece in "[a/%é😀]{1,4}", times in 0..400_usize, levels in 1..8_usize) {
        let path = |end| vec![format!("k={}{end}", hive::escape(Some(&piece.repeat(times)))); levels].join("/");
        let fitted = fit_folders(&path('1'));
        prop_assert_ne!(&fitted, &fit_folders(&path('2')));
        prop_assert!(fitted.len() < 710 && fitted.split('/').all(|folder| folder.len() <= 255));
        let columns = hive::columns(&format!("{fitted}/"));
        prop_assert_eq!(columns.len(), levels);
        for (_, value) in columns {
            let value = value.unwrap();
            prop_assert!(piece.repeat(times).starts_with(value.split(['~', '1']).next().unwrap()));
        }
    }
}
