use serde_json::{Value, json};

use super::key;
use crate::{PRINCIPAL, PROJECT};

pub(super) const CLIENT_SECRET: &str = "testkit-client-secret";
pub(super) const REFRESH_TOKEN: &str = "testkit-refresh-token";
pub(super) const SUBJECT_TOKEN: &str = "testkit-subject-token";

const AUDIENCE: &str =
    "//iam.googleapis.com/projects/1/locations/global/workloadIdentityPools/pool/providers/testkit";

/// The kinds of file that Application Default Credentials can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Credentials {
    /// A service account's key.
    ServiceAccount,
    /// A user's refresh token, as `gcloud auth application-default login` saves it.
    AuthorizedUser,
    /// Workload identity federation, with the subject token fetched from the server.
    ExternalAccount,
    /// A user who impersonates the service account.
    Impersonated,
}

impl Credentials {
    /// Every kind.
    pub const ALL: [Self; 4] =
        [Self::ServiceAccount, Self::AuthorizedUser, Self::ExternalAccount, Self::Impersonated];

    pub(crate) fn to_json(self, url: &str) -> Value {
        match self {
            Self::ServiceAccount => json!({
                "type": "service_account",
                "project_id": PROJECT,
                "private_key_id": "testkit-key",
                "private_key": key::private_pem(),
                "client_email": PRINCIPAL,
                "client_id": "1",
                "token_uri": format!("{url}/token"),
            }),
            Self::AuthorizedUser => json!({
                "type": "authorized_user",
                "client_id": "testkit-client",
                "client_secret": CLIENT_SECRET,
                "refresh_token": REFRESH_TOKEN,
                "token_uri": format!("{url}/token"),
            }),
            Self::ExternalAccount => json!({
                "type": "external_account",
                "audience": AUDIENCE,
                "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
                "token_url": format!("{url}/v1/token"),
                "credential_source": {
                    "url": format!("{url}/computeMetadata/v1/instance/service-accounts/default/identity"),
                    "headers": {"Metadata-Flavor": "Google"},
                },
            }),
            Self::Impersonated => json!({
                "type": "impersonated_service_account",
                "service_account_impersonation_url":
                    format!("{url}/v1/projects/-/serviceAccounts/{PRINCIPAL}:generateAccessToken"),
                "source_credentials": Self::AuthorizedUser.to_json(url),
            }),
        }
    }
}
