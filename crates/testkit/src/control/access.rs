use super::Control;
use crate::access::Binding;

/// Permissions, by their IAM names such as `storage.objects.list`, or `*` for all. Everything
/// starts allowed, and a later call overrides an earlier one.
impl Control {
    /// Denies a permission everywhere.
    pub fn deny(&self, permission: &str) {
        self.bind(permission, None, false);
    }

    /// Grants a permission everywhere.
    pub fn allow(&self, permission: &str) {
        self.bind(permission, None, true);
    }

    /// Denies all permissions but these.
    pub fn allow_only(&self, permissions: &[&str]) {
        self.deny("*");
        permissions.iter().for_each(|permission| self.allow(permission));
    }

    /// Denies a permission on the names that start with `prefix`. An empty one means the bucket.
    pub fn deny_under(&self, permission: &str, bucket: &str, prefix: &str) {
        self.bind(permission, Some((bucket.into(), prefix.into())), false);
    }

    /// Grants a permission on the names that start with `prefix`. As with an IAM condition, a
    /// prefix that is not empty grants no listing and does not show in `testIamPermissions`.
    pub fn allow_under(&self, permission: &str, bucket: &str, prefix: &str) {
        self.bind(permission, Some((bucket.into(), prefix.into())), true);
    }

    fn bind(&self, permission: &str, scope: Option<(String, String)>, allowed: bool) {
        let binding = Binding { permission: permission.into(), scope, allowed };
        self.state().access.bindings.push(binding);
    }
}
