//! `${NAME}` in a job file.

/// Fills in variables, and remembers which ones it used.
pub struct Variables<L> {
    lookup: L,
    /// Each use, as the name and the value.
    pub used: Vec<(String, String)>,
}

impl<L: Fn(&str) -> Option<String>> Variables<L> {
    pub fn new(lookup: L) -> Self {
        Self { lookup, used: Vec::new() }
    }

    /// Replaces `${NAME}` and `${NAME:-default}`, and `$${` with `${`. All else stays as it is,
    /// such as the template `${record:value('/id')}`. A variable's value is not looked into.
    pub fn fill(&mut self, mut text: &str) -> Result<String, String> {
        let mut filled = String::new();
        while let Some((before, after)) = text.split_once("${") {
            let escaped = before.strip_suffix('$');
            filled += escaped.unwrap_or(before);
            text = match reference(after).filter(|_| escaped.is_none()) {
                Some((name, default, rest)) => {
                    filled += &self.value(name, default)?;
                    rest
                }
                None => {
                    filled += "${";
                    after
                }
            };
        }
        Ok(filled + text)
    }

    fn value(&mut self, name: &str, default: Option<&str>) -> Result<String, String> {
        // An empty value would turn `${ROOT}/in` into `/in`.
        match ((self.lookup)(name).filter(|value| !value.is_empty()), default) {
            (Some(value), _) => {
                self.used.push((name.into(), value.clone()));
                Ok(value)
            }
            (None, Some(default)) => Ok(default.into()),
            (None, None) => Err(format!(
                "the variable {name} is unset or empty: set it, or write ${{{name}:-DEFAULT}}"
            )),
        }
    }
}

/// The name and the default at the start of `text`, and what follows their `}`.
fn reference(text: &str) -> Option<(&str, Option<&str>, &str)> {
    let (name, rest) = text.split_at(text.find(|c: char| c != '_' && !c.is_ascii_alphanumeric())?);
    if !name.starts_with(|c: char| !c.is_ascii_digit()) {
        return None;
    }
    match rest.strip_prefix(":-") {
        Some(rest) => rest.split_once('}').map(|(default, rest)| (name, Some(default), rest)),
        None => rest.strip_prefix('}').map(|rest| (name, None, rest)),
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn fill(text: &str) -> Result<String, String> {
        let known = [("A", "1"), ("EMPTY", ""), ("LOOP", "${A}")];
        let lookup = |name: &str| Some(known.iter().find(|it| it.0 == name)?.1.to_owned());
        Variables::new(lookup).fill(text)
    }

    #[test]
    fn only_names_in_braces_are_filled() {
        let cases = [
            ("x${A}y${A}", "x1y1"),
            ("${A:-2} ${B:-2} ${EMPTY:-2} ${B:-}", "1 2 2 "),
            ("${LOOP}", "${A}"),
            ("$${A} $A $$ ${1} ${} ${A", "${A} $A $$ ${1} ${} ${A"),
            ("${record:value('/a')}/${A}", "${record:value('/a')}/1"),
        ];
        for (text, expected) in cases {
            assert_eq!(fill(text).as_deref(), Ok(expected));
        }
        assert!(fill("${B}").is_err() && fill("${EMPTY}").is_err());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), ..Default::default() })]

        #[test]
        fn any_text_can_be_escaped(text in r"(\$\{|[$A{}:é-]){0,12}") {
            prop_assert_eq!(fill(&text.replace("${", "$${")), Ok(text));
        }
    }
}
