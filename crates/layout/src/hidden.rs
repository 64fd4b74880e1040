//! Names that readers pass over.

/// The characters that hide a name which starts with one.
pub(crate) const MARKS: [char; 2] = ['_', '.'];

/// Whether a reader passes over `path`, because its name or a folder's starts with `_` or `.`.
///
/// `.` and `..` are ordinary parts of a bucket's names, and a folder such as `_k=v` is a partition.
/// Some readers skip those too, so no name that this crate gives has them.
pub fn is_hidden(path: &str) -> bool {
    let is_marked = |part: &str| part.starts_with(MARKS) && !matches!(part, "." | "..");
    let is_partition = |part: &str| part.starts_with('_') && part.contains('=');
    let (folders, file) = crate::split_folder(path);
    is_marked(file) || folders.split('/').any(|part| is_marked(part) && !is_partition(part))
}

/// Why `path` cannot be a run of folders that all readers will enter, if it cannot.
pub(crate) fn folder_problem(path: &str) -> Option<&'static str> {
    if path.contains(char::is_control) {
        Some("it holds a line break or another control character")
    } else if path.split('/').any(str::is_empty) {
        Some("a folder name cannot be empty")
    } else if path.split('/').any(|folder| folder.starts_with(MARKS)) {
        Some("readers skip folders whose names start with '_' or '.'")
    } else {
        None
    }
}
