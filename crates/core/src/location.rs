use std::{fmt, path::PathBuf, str::FromStr};

use crate::{Error, Result};

/// Where records are read or written: `gs://bucket/name`, a local path, or `-`.
///
/// Names are literal. Nothing in them is decoded, normalised or taken as a pattern.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    /// An object or a folder in a bucket.
    Gcs {
        /// The bucket.
        bucket: String,
        /// All that follows `gs://bucket/`. Empty for the whole bucket.
        name: String,
    },
    /// A local file or folder.
    Local(PathBuf),
    /// Standard input or output.
    Stdio,
}

impl FromStr for Location {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_scheme = |word: &str| word.chars().all(|c| c.is_ascii_alphanumeric());
        let Some((scheme, rest)) = text.split_once("://").filter(|(word, _)| is_scheme(word))
        else {
            return match text {
                "" => Err(Error::config("a location cannot be empty")),
                "-" => Ok(Self::Stdio),
                _ if text.starts_with("gs:/") => {
                    Err(Error::config(format!("{text}: a bucket is written gs://bucket/prefix")))
                }
                _ => Ok(Self::Local(text.into())),
            };
        };
        match scheme.to_ascii_lowercase().as_str() {
            "gs" => {
                let (bucket, name) = rest.split_once('/').unwrap_or((rest, ""));
                check_bucket(bucket).map_err(|error| error.context(text))?;
                Ok(Self::Gcs { bucket: bucket.into(), name: name.into() })
            }
            "file" if rest.starts_with('/') => Ok(Self::Local(rest.into())),
            _ => Err(Error::config(format!(
                "{text}: a location is gs://bucket/prefix, a local path, or -"
            ))),
        }
    }
}

/// Whether `path` stays inside any folder that it is joined to: no part is empty, `.` or `..`.
pub fn is_plain_path(path: &str) -> bool {
    path.split('/').all(|part| !matches!(part, "" | "." | ".."))
}

fn check_bucket(bucket: &str) -> Result<()> {
    let edge = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let inner = |c: char| edge(c) || "-_.".contains(c);
    if bucket.starts_with(edge) && bucket.ends_with(edge) && bucket.chars().all(inner) {
        return Ok(());
    }
    Err(Error::config(
        "a bucket name holds lower-case letters and digits, with '-', '_' or '.' between them",
    ))
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Gcs { bucket, name } => write!(f, "gs://{bucket}/{name}"),
            Self::Local(path) => path.display().fmt(f),
            Self::Stdio => f.write_str("-"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ErrorKind;

    #[test]
    fn names_stay_literal() {
        for name in ["", "in//x.csv", "5%25+off.csv", "job#7", "why?", "/top", "a/../b", "x://y"] {
            let text = format!("gs://lake/{name}");
            let location: Location = text.parse().unwrap();
            assert_eq!(location, Location::Gcs { bucket: "lake".into(), name: name.into() });
            assert_eq!(location.to_string(), text);
        }
    }

    #[test]
    fn a_mistyped_url_is_not_a_local_path() {
        for text in ["", "gs://", "gs:///x", "gs:/lake/x", "s3://lake/x", "gs://a?b/x", "gs://../x"]
        {
            assert_eq!(text.parse::<Location>().unwrap_err().kind(), ErrorKind::Config, "{text}");
        }
    }
}
