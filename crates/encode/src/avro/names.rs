//! Avro allows only ASCII letters, digits and `_` in a name, and no digit first.

use std::collections::{HashMap, HashSet};

/// A distinct legal name for each of `names`. A name that is legal already keeps its spelling.
pub(super) fn legal_names(names: &[&str]) -> Vec<String> {
    let legal = names.iter().filter(|name| **name == legalize(name));
    // Some warehouses ignore letter case.
    let mut taken: HashSet<_> = legal.map(|name| name.to_ascii_lowercase()).collect();
    let (mut kept, mut numbers) = (HashSet::new(), HashMap::new());
    let choose = |&name: &&str| {
        let stem = legalize(name);
        if stem == name && kept.insert(stem.clone()) {
            return stem;
        }
        let number = numbers.entry(stem.to_ascii_lowercase()).or_insert(1);
        let mut chosen = stem.clone();
        while !taken.insert(chosen.to_ascii_lowercase()) {
            *number += 1;
            chosen = format!("{stem}_{number}");
        }
        chosen
    };
    names.iter().map(choose).collect()
}

fn legalize(name: &str) -> String {
    let lead = name.chars().next().is_none_or(|first| first.is_ascii_digit()).then_some('_');
    let letters = name.chars().map(|it| if it.is_ascii_alphanumeric() { it } else { '_' });
    lead.into_iter().chain(letters).collect()
}
