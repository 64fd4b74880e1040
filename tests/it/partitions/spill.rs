use serde_json::{Value, json};

use super::entries;
use crate::{harness::World, support::ndjson};

/// Every other row is tenant 0's, and the rest are dealt over the others.
fn tenant(id: u64, tenants: u64) -> u64 {
    if id.is_multiple_of(2) { 0 } else { 1 + id / 2 % (tenants - 1) }
}

fn input(rows: u64, tenants: u64) -> String {
    let mut random = fastrand::Rng::with_seed(5);
    let mut noise = || -> String { (0..160).map(|_| random.alphanumeric()).collect() };
    ndjson((0..rows).map(|id| json!({"id": id, "tenant": tenant(id, tenants), "text": noise()})))
}

#[test]
fn past_the_budget_each_partition_is_still_one_object_in_input_order() {
    for (root, format) in [("out", "parquet"), ("gs://lake/out", "ndjson")] {
        let world = World::new();
        world.put("e.ndjson", input(40_000, 300));
        world
            .run(&format!("run e.ndjson {root} --to {format} --partition-by tenant --memory 16MiB"))
            .ok();
        assert_eq!(entries(&world, root).len(), 300);
        let mut found = vec![Vec::new(); 300];
        for row in world.run(&format!("cat {root}")).ok().records() {
            found[row["tenant"].as_u64().unwrap() as usize].push(row["id"].as_u64().unwrap());
        }
        let mut expected = vec![Vec::new(); 300];
        (0..40_000).for_each(|id| expected[tenant(id, 300) as usize].push(id));
        assert!(found == expected, "{format}");
    }
}

#[test]
fn a_spill_that_fails_fails_the_write_and_leaves_nothing() {
    let world = World::new();
    world.put("e.ndjson", input(40_000, 300));
    let run = world.command("run e.ndjson out --partition-by tenant --memory 16MiB");
    run.env("TMPDIR", world.path("absent")).run().code(1).says("TMPDIR");
    assert_eq!(world.names("out"), [""; 0]);
}

#[test]
fn partitioned_objects_roll_near_the_roll_size() {
    const SIZE: u64 = 1_000_000;
    let size = |entry: &Value| entry["bytes"].as_u64().unwrap();
    for format in ["parquet", "ndjson --compression gzip"] {
        let world = World::new();
        world.put("e.ndjson", input(60_000, 4));
        let run = format!("run --to {format} --partition-by tenant --roll-size {SIZE} e.ndjson");
        world.run(&format!("{run} bounded")).ok();
        let mut full = entries(&world, "bounded");
        full.retain(|entry| entry["closed"] == "size");
        // In a continuous run, the largest object of each write.
        world.run(&format!("{run} continuous --state state")).ok();
        for manifest in world.manifests("continuous") {
            let largest =
                manifest["resources"].as_array().unwrap().iter().max_by_key(|it| size(it));
            full.extend(largest.filter(|entry| entry["closed"] == "size").cloned());
        }
        let sizes: Vec<_> = full.iter().map(size).collect();
        assert!(
            sizes.len() > 8 && sizes.iter().all(|it| it.abs_diff(SIZE) <= SIZE / 10),
            "{sizes:?}"
        );
    }
}
