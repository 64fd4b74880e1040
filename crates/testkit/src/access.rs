//! IAM: which permissions the one caller has, and where.

use crate::{
    PRINCIPAL,
    wire::{Outcome, Refusal},
};

pub(crate) const CREATE: &str = "storage.objects.create";
pub(crate) const DELETE: &str = "storage.objects.delete";
pub(crate) const GET: &str = "storage.objects.get";
pub(crate) const LIST: &str = "storage.objects.list";
pub(crate) const MOVE: &str = "storage.objects.move";
pub(crate) const UPDATE: &str = "storage.objects.update";

pub(crate) struct Binding {
    /// A permission, or `*`.
    pub permission: String,
    /// A bucket and a name prefix, or everywhere.
    pub scope: Option<(String, String)>,
    pub allowed: bool,
}

/// The last binding that applies decides. Without one, all is allowed.
#[derive(Default)]
pub(crate) struct Access {
    pub bindings: Vec<Binding>,
}

impl Access {
    /// `name` is empty for a permission on the bucket itself, which no prefix condition meets.
    pub fn allows(&self, permission: &str, bucket: &str, name: &str) -> bool {
        let applies = |binding: &&Binding| {
            (binding.permission == "*" || binding.permission == permission)
                && binding.scope.as_ref().is_none_or(|(b, p)| b == bucket && name.starts_with(p))
        };
        self.bindings.iter().rfind(applies).is_none_or(|binding| binding.allowed)
    }

    pub fn require(&self, permission: &str, bucket: &str, name: &str) -> Outcome<()> {
        if self.allows(permission, bucket, name) {
            return Ok(());
        }
        let resource = match (bucket, name) {
            ("", _) => "project",
            (_, "") => "Storage bucket",
            _ => "Storage object",
        };
        let message = format!(
            "{PRINCIPAL} does not have {permission} access to the Google Cloud {resource}. \
             Permission '{permission}' denied on resource (or it may not exist)."
        );
        Err(Refusal::new(403, "forbidden", message))
    }
}
