use std::collections::{HashMap, HashSet};

/// The name for a further use of `name` in one header or record: `note_2`, `note_3` and so on.
pub(super) fn numbered(name: &str, number: usize) -> String {
    format!("{name}_{number}")
}

/// Makes the names of a header distinct. The first use of each name keeps it.
///
/// An empty name becomes `column_N`, by its position from 1.
pub(crate) fn unique_names(names: &[impl AsRef<str>]) -> Vec<String> {
    let written: HashSet<&str> = names.iter().map(AsRef::as_ref).collect();
    let mut given = HashSet::new();
    let mut uses = HashMap::new();
    let unique = names.iter().map(AsRef::as_ref).enumerate().map(|(at, name)| {
        let stem = if name.is_empty() { numbered("column", at + 1) } else { name.to_owned() };
        let number = uses.entry(stem.clone()).or_insert(1);
        let mut choice = stem.clone();
        while (choice != name && written.contains(&*choice)) || !given.insert(choice.clone()) {
            *number += 1;
            choice = numbered(&stem, *number);
        }
        choice
    });
    unique.collect()
}
