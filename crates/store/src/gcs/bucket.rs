//! The calls that describe, list, tag and delete objects.

use std::sync::{Arc, atomic::AtomicBool};

use bucketline_core::{Error, ErrorKind, Generation, ObjectInfo, Result};
use http::{Method, StatusCode};
use object_store::client::HttpRequest;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Api,
    api::{Query, escape, if_generation, legal, object_path},
    resource::{INFO_FIELDS, Resource},
};
use crate::{
    Ability, Condition, Depth, Metadata, Probe,
    transport::{Reply, request},
};

pub(super) const CREATE: &str = Ability::Create.permission();
pub(super) const GET: &str = Ability::Get.permission();
const LIST: &str = Ability::List.permission();
const DELETE: &str = Ability::Delete.permission();
const UPDATE: &str = "storage.objects.update";

#[derive(Debug)]
pub(super) struct Bucket {
    pub api: Arc<Api>,
    pub name: String,
    /// The server has shown that it cannot move objects in one step.
    pub lacks_move: AtomicBool,
}

impl Bucket {
    pub fn uri(&self, name: &str) -> String {
        format!("gs://{}/{name}", self.name)
    }

    /// Names the operation and the object in an error.
    pub fn failed(&self, action: &str, name: &str) -> impl Fn(Error) -> Error + use<> {
        let context = format!("cannot {action} {}", self.uri(name));
        move |error| error.context(&context)
    }

    /// A request to `path` below the JSON API's root.
    pub fn request(
        &self,
        method: Method,
        path: &str,
        query: Query<'_>,
        body: Option<&Value>,
    ) -> Result<HttpRequest> {
        request(method, &self.api.url(&format!("storage/v1/{path}"), query), body)
    }

    pub async fn send(&self, request: HttpRequest) -> Result<Reply> {
        self.api.transport.send(request).await
    }

    /// The live object `name` in any bucket.
    pub async fn resource(&self, bucket: &str, name: &str) -> Result<Option<Resource>> {
        let mut request = self.request(Method::GET, &object_path(bucket, name)?, &[], None)?;
        let reply = self.api.transport.send_batchable(request.clone()).await?;
        if reply.status == StatusCode::NOT_FOUND && !reply.lacks_bucket() {
            return Ok(None);
        }
        let resource: Resource = reply.json(GET)?;
        // Only the holder of its key sees an object's checksum, but other objects refuse a key.
        if resource.customer_encryption.is_some() && !self.api.key.object.is_empty() {
            request.headers_mut().extend(self.api.key.object.clone());
            return Ok(Some(self.send(request).await?.json(GET).unwrap_or(resource)));
        }
        Ok(Some(resource))
    }

    pub async fn head(&self, name: &str) -> Result<Option<ObjectInfo>> {
        if legal(name).is_err() {
            return Ok(None);
        }
        Ok(self.resource(&self.name, name).await?.as_ref().map(Resource::info))
    }

    /// One page of a listing, and the token of the next.
    pub async fn page(
        &self,
        prefix: String,
        depth: Depth,
        token: Option<String>,
    ) -> Result<(Vec<ObjectInfo>, Option<String>)> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Page {
            items: Option<Vec<Resource>>,
            next_page_token: Option<String>,
        }
        let query = [
            ("prefix", Some(prefix)),
            ("delimiter", (depth == Depth::Shallow).then(|| "/".into())),
            ("fields", Some(format!("nextPageToken,items({INFO_FIELDS})"))),
            ("pageToken", token.clone()),
        ];
        let path = format!("b/{}/o", escape(&self.name));
        let reply = self.send(self.request(Method::GET, &path, &query, None)?).await?;
        let page: Page = reply.json(LIST).map_err(|error| self.blame_bucket(&reply, error))?;
        let next = page.next_page_token.filter(|next| !next.is_empty());
        if next.is_some() && next == token {
            return Err(Error::corrupt("the server gave the same page twice"));
        }
        Ok((page.items.iter().flatten().map(Resource::info).collect(), next))
    }

    /// For a call that names no existing object, a 404 can only mean the bucket.
    pub fn blame_bucket(&self, reply: &Reply, error: Error) -> Error {
        match error.kind() {
            ErrorKind::NotFound => Error::not_found(format!(
                "the bucket {} does not exist ({})",
                self.name,
                reply.summary()
            )),
            _ => error,
        }
    }

    pub async fn delete(&self, name: &str, generation: Generation) -> Result<()> {
        // Naming the generation itself would also destroy it in a bucket that keeps versions.
        let query = [if_generation(Condition::Matches(generation))];
        let path = object_path(&self.name, name)?;
        let request = self.request(Method::DELETE, &path, &query, None)?;
        let reply = self.api.transport.send_batchable(request).await?;
        let was_ours = reply.is_retry && reply.status == StatusCode::NOT_FOUND;
        if reply.status.is_success() || (was_ours && !reply.lacks_bucket()) {
            return Ok(());
        }
        Err(reply.refusal(DELETE))
    }

    pub async fn tag(&self, object: &ObjectInfo, metadata: &Metadata) -> Result<ObjectInfo> {
        let query = [
            if_generation(Condition::Matches(object.generation)),
            ("ifMetagenerationMatch", known_metageneration(object)),
        ];
        let path = object_path(&self.name, &object.name)?;
        let body = json!({ "metadata": metadata });
        let reply = self.send(self.request(Method::PATCH, &path, &query, Some(&body))?).await?;
        if reply.status == StatusCode::PRECONDITION_FAILED
            && let Some(live) = self.head(&object.name).await?
            && live.generation == object.generation
            && live.has_metadata(metadata)
        {
            return Ok(live);
        }
        Ok(reply.json::<Resource>(UPDATE)?.info())
    }

    pub async fn probe(&self) -> Result<Probe> {
        let path = format!("b/{}", escape(&self.name));
        let reply = self.send(self.request(Method::GET, &path, &[], None)?).await?;
        let bucket: Value = match reply.status {
            StatusCode::FORBIDDEN => Value::Null,
            _ => reply.json("").map_err(|error| self.blame_bucket(&reply, error))?,
        };
        let asked = [CREATE, GET, LIST, DELETE, UPDATE];
        let query = asked.map(|permission| ("permissions", Some(permission.to_owned())));
        let test =
            self.request(Method::GET, &format!("{path}/iam/testPermissions"), &query, None)?;
        let answer = self.send(test).await?.json::<Value>("").ok();
        let permissions = answer.iter().flat_map(|answer| {
            let granted = answer["permissions"].as_array();
            asked.map(|name| (name.into(), granted.is_some_and(|all| all.contains(&name.into()))))
        });
        let text = |field: &str| bucket[field].as_str().map(str::to_owned);
        Ok(Probe {
            location: text("location"),
            storage_class: text("storageClass"),
            permissions: permissions.collect(),
        })
    }
}

/// The metageneration to pin. Real ones count from 1.
pub(super) fn known_metageneration(object: &ObjectInfo) -> Option<String> {
    (object.metageneration > 0).then(|| object.metageneration.to_string())
}
