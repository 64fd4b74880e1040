use std::ops::Bound;

use globset::{GlobBuilder, GlobMatcher};
use serde::{Deserialize, Serialize};

use super::{bucket::Bucket, resource::Resource};
use crate::{
    Object, access,
    state::State,
    wire::{Call, Outcome, Refusal, Reply, page_token},
};

const MAX_PAGE: usize = 1000;
const MAX_GLOB: usize = 1024;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Page<'a> {
    kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_page_token: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    prefixes: Vec<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    items: Vec<Resource<'a>>,
}

/// What a page token holds.
#[derive(Default, Serialize, Deserialize)]
struct Cursor {
    /// The first name that is still to be listed.
    from: String,
    after_empty_page: bool,
}

fn token(from: &str, after_empty_page: bool) -> Outcome<String> {
    page_token::encode(&Cursor { from: from.to_owned(), after_empty_page })
}

struct Query {
    prefix: String,
    delimiter: Option<String>,
    end: Option<String>,
    glob: Option<GlobMatcher>,
    versions: bool,
}

enum Entry<'a> {
    Objects(&'a [Object]),
    Folder(&'a str),
}

pub(crate) fn list(state: &State, call: &Call) -> Outcome {
    let bucket = state.bucket(&call.bucket)?;
    state.access.require(access::LIST, &call.bucket, "")?;
    let given = |name| call.query(name).filter(|value| !value.is_empty());
    let query = Query {
        prefix: call.name.clone(),
        delimiter: given("delimiter"),
        end: given("endOffset"),
        glob: given("matchGlob").map(|glob| compile(&glob, given("delimiter"))).transpose()?,
        versions: given("versions").is_some_and(|flag| flag.eq_ignore_ascii_case("true")),
    };
    let cursor: Cursor =
        given("pageToken").map(|t| page_token::decode(&t)).transpose()?.unwrap_or_default();
    let from = cursor.from.max(given("startOffset").unwrap_or_default()).max(call.name.clone());
    let wanted = call.param("maxResults")?.filter(|count| *count > 0).unwrap_or(MAX_PAGE);
    let limit = state.settings.page_size(MAX_PAGE.min(wanted));

    let mut page = Page { kind: "storage#objects", ..Page::default() };
    if state.settings.empty_pages && !cursor.after_empty_page {
        page.next_page_token = Some(token(&from, true)?);
        return Ok(Reply::json(&page));
    }
    let mut entries = query.entries(bucket, &from);
    for (_, entry) in entries.by_ref().take(limit) {
        match entry {
            Entry::Folder(folder) => page.prefixes.push(folder),
            Entry::Objects(objects) => page.items.extend(objects.iter().map(|object| {
                let plain = object.kms_key.is_none() && object.key_sha256.is_none();
                Resource::new(object, &state.url).hashes(plain)
            })),
        }
    }
    page.next_page_token = entries.next().map(|(name, _)| token(name, false)).transpose()?;
    Ok(Reply::json(&page))
}

fn compile(glob: &str, delimiter: Option<String>) -> Outcome<GlobMatcher> {
    if glob.len() > MAX_GLOB || delimiter.is_some_and(|delimiter| delimiter != "/") {
        return Err(Refusal::invalid(
            "matchGlob takes 1024 bytes at most, and no delimiter but /.",
        ));
    }
    let glob = GlobBuilder::new(glob).literal_separator(true).build();
    Ok(glob.map_err(|error| Refusal::invalid(error.to_string()))?.compile_matcher())
}

impl Query {
    /// The entries from a name on, each with the name that gave rise to it.
    fn entries<'a>(
        &self,
        bucket: &'a Bucket,
        from: &str,
    ) -> impl Iterator<Item = (&'a str, Entry<'a>)> + use<'a, '_> {
        let seek =
            |from: &str| bucket.objects.range::<str, _>((Bound::Included(from), Bound::Unbounded));
        let mut names = seek(from);
        std::iter::from_fn(move || {
            loop {
                let (name, versions) = names.next().filter(|(name, _)| self.reaches(name))?;
                let objects = self.visible(name, versions);
                if objects.is_empty() {
                    continue;
                }
                let Some(folder) = self.folder(name) else {
                    return Some((name.as_str(), Entry::Objects(objects)));
                };
                // No name is long enough to sort after this within the folder.
                names = seek(&(folder.to_owned() + &char::MAX.to_string().repeat(257)));
                return Some((name.as_str(), Entry::Folder(folder)));
            }
        })
    }

    fn reaches(&self, name: &str) -> bool {
        name.starts_with(&self.prefix) && self.end.as_deref().is_none_or(|end| name < end)
    }

    fn visible<'a>(&self, name: &str, versions: &'a [Object]) -> &'a [Object] {
        match versions.last() {
            _ if self.glob.as_ref().is_some_and(|glob| !glob.is_match(name)) => &[],
            _ if self.versions => versions,
            Some(live) if live.deleted.is_none() => std::slice::from_ref(live),
            _ => &[],
        }
    }

    fn folder<'a>(&self, name: &'a str) -> Option<&'a str> {
        let delimiter = self.delimiter.as_ref()?;
        let position = name[self.prefix.len()..].find(delimiter)?;
        Some(&name[..self.prefix.len() + position + delimiter.len()])
    }
}
