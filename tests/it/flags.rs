//! What comes from the definition of the flags: the schema, completions and the reference.

use serde_json::Value;

use crate::harness::World;

#[test]
fn the_schema_has_a_key_for_every_flag() {
    let world = World::new();
    for (command, arguments) in [
        ("run", &["sources", "destination"][..]),
        ("tag", &["url", "tags"]),
        ("state explain", &["location", "object"]),
    ] {
        let help = world.run(&format!("{command} -h")).ok().stdout;
        let flags = help.lines().filter(|line| line.trim_start().starts_with('-'));
        let flags = flags.filter_map(|line| line.split("--").nth(1)?.split(' ').next());
        let mut wanted: Vec<_> = flags.filter(|it| !["help", "config"].contains(it)).collect();
        wanted.extend(arguments);
        wanted.sort();
        let schema = world.run(&format!("job-schema {command}")).ok().stdout;
        let schema: Value = serde_json::from_str(&schema).unwrap();
        assert_eq!(Vec::from_iter(schema["properties"].as_object().unwrap().keys()), wanted);
        assert_eq!(schema["additionalProperties"], false);
    }
    world.run("job-schema walk").code(2);
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "ZSH", "fish"] {
        let script = World::new().run(&format!("completions {shell}")).ok().stdout;
        assert!(script.contains("partition-by"), "{shell}");
    }
}

#[test]
fn the_reference_of_flags_is_current() {
    let page = World::new().run("flag-reference").ok().stdout;
    assert!(page == include_str!("../../docs/flags.md"), "run `cargo xtask flags`");
}
