//! An action as one line of text.

use std::str::FromStr;

use bucketline_core::{Error, Result};

use super::{Action, Options, Verb};

const FORMS: &str = "write `put URL --content TEXT`, `cp DST`, `mv DST`, `rm`, \
    `tag NAME[=VALUE]...` or `set-class CLASS`";

impl FromStr for Action {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let action = words(text).and_then(parse).and_then(Action::for_many);
        action.map_err(|error| error.context(format_args!("action `{text}`")))
    }
}

fn parse(words: Vec<String>) -> Result<Action> {
    let (mut plain, mut options, mut content) = (Vec::new(), Options::default(), None);
    let mut words = words.into_iter();
    while let Some(word) = words.next() {
        if !word.starts_with("--") {
            plain.push(word);
            continue;
        }
        let (flag, attached) = word.split_once('=').map_or((&*word, None), |(f, v)| (f, Some(v)));
        let value = attached.map(String::from).or_else(|| words.next());
        let value = value.ok_or_else(|| Error::config(format!("{flag} needs a value")));
        match flag {
            "--content" => content = Some(value?),
            "--if-exists" => options.if_exists = value?.parse()?,
            "--metadata" => options.metadata.push(value?),
            "--storage-class" => options.storage_class = Some(value?.parse()?),
            _ => {
                return Err(Error::config(format!(
                    "unknown flag {flag}: choose from --content, --if-exists, --metadata, \
                     --storage-class"
                )));
            }
        }
    }
    let (name, arguments) = plain.split_first().ok_or_else(|| Error::config(FORMS))?;
    let verb = match (&*name.to_ascii_lowercase(), arguments, content) {
        ("put", [target], Some(content)) => Verb::Put { target: target.clone(), content },
        ("cp", [target], None) => Verb::Copy(target.clone()),
        ("mv", [target], None) => Verb::Move(target.clone()),
        ("rm", [], None) => Verb::Delete,
        ("tag", tags, None) => Verb::Tag(tags.to_vec()),
        ("set-class", [class], None) => Verb::SetClass(class.parse()?),
        _ => return Err(Error::config(FORMS)),
    };
    Action::new(verb, options)
}

/// Splits at spaces, as a shell does, but for two things: a placeholder keeps its own quotes and
/// spaces, and a backslash escapes a quote inside either kind of quotes.
fn words(text: &str) -> Result<Vec<String>> {
    let (mut words, mut word) = (Vec::new(), None::<String>);
    let (mut quote, mut in_placeholder) = (None, false);
    let mut characters = text.chars().peekable();
    while let Some(mut character) = characters.next() {
        match character {
            '\\' => {
                let is_special = |next: &char| quote.is_none() || "'\"\\".contains(*next);
                character = characters.next_if(is_special).unwrap_or('\\');
            }
            '}' => in_placeholder = false,
            _ if in_placeholder => {}
            '{' => {
                in_placeholder = word.as_ref().is_some_and(|word| word.ends_with(['$', '#', '{']))
            }
            '\'' | '"' if quote.is_none_or(|open| open == character) => {
                quote = quote.xor(Some(character));
                word.get_or_insert_default();
                continue;
            }
            _ if character.is_whitespace() && quote.is_none() => {
                words.extend(word.take());
                continue;
            }
            _ => {}
        }
        word.get_or_insert_default().push(character);
    }
    match quote {
        Some(quote) => Err(Error::config(format!("a closing {quote} is missing"))),
        None => Ok(words.into_iter().chain(word).collect()),
    }
}
