//! Copies and moves that the server carries out.

use std::sync::atomic::Ordering;

use bucketline_core::{Error, ObjectInfo, Result};
use http::{Method, StatusCode};
use serde::Deserialize;
use serde_json::json;

use super::{
    api::{escape, if_generation, legal, object_path},
    bucket::{Bucket, known_metageneration},
    resource::{Properties, Resource, number},
};
use crate::{Condition, CopyOptions, WRITE_ID_KEY, store::unless_race};

const TO_COPY: &str = "storage.objects.get on the source and storage.objects.create on the target";
const TO_MOVE: &str = "storage.objects.move on the source and storage.objects.create on the target";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Rewritten {
    #[serde(default, deserialize_with = "number")]
    total_bytes_rewritten: u64,
    rewrite_token: Option<String>,
    resource: Option<Resource>,
}

impl Bucket {
    /// Copies `source` from the bucket `from`.
    pub async fn copy(
        &self,
        from: &str,
        source: &ObjectInfo,
        target: &str,
        condition: Condition,
        options: &CopyOptions,
    ) -> Result<ObjectInfo> {
        let resource = self.resource(from, &source.name).await?;
        let resource = resource.ok_or_else(|| Error::not_found("the source does not exist"))?;
        let live = resource.info();
        if live.generation != source.generation
            || known_metageneration(source)
                .is_some_and(|_| live.metageneration != source.metageneration)
        {
            return Err(Error::conflict("the source was changed by someone else"));
        }
        // A rewrite that names any property drops all that it does not name.
        let mut properties = resource.properties.clone();
        properties.storage_class = options.storage_class.clone().or(properties.storage_class);
        if !options.metadata.is_empty() {
            properties.metadata.get_or_insert_default().extend(options.metadata.clone());
        }
        self.rewrite(from, &resource, target, condition, &properties).await
    }

    async fn rewrite(
        &self,
        from: &str,
        resource: &Resource,
        target: &str,
        condition: Condition,
        properties: &Properties,
    ) -> Result<ObjectInfo> {
        let source = resource.info();
        let path = format!(
            "{}/rewriteTo/{}",
            object_path(from, &source.name)?,
            object_path(&self.name, target)?
        );
        let (mut token, mut copied) = (None, 0);
        let mut retries = self.api.transport.retries();
        loop {
            let query = [
                if_generation(condition),
                ("ifSourceGenerationMatch", Some(source.generation.to_string())),
                ("ifSourceMetagenerationMatch", known_metageneration(&source)),
                ("destinationKmsKeyName", self.kms_key_for_copy(from, resource)),
                ("rewriteToken", token.take()),
            ];
            let mut request =
                self.request(Method::POST, &path, &query, Some(&json!(properties)))?;
            request.headers_mut().extend(self.api.key.object.clone());
            if resource.customer_encryption.is_some() {
                request.headers_mut().extend(self.api.key.copy_source.clone());
            }
            let reply = self.send(request).await?;
            // The last step may have landed although its answer was lost.
            if reply.is_retry
                && reply.status.is_client_error()
                && let Some(copy) = self.head(target).await?
                && Some(copy.generation) != condition.generation()
                && same_content(&source, &copy)
                && copy.metadata == properties.metadata.clone().unwrap_or_default()
            {
                return Ok(copy);
            }
            let step: Rewritten = reply.json(TO_COPY)?;
            token = step.rewrite_token.filter(|token| !token.is_empty());
            match step.resource {
                Some(copy) if token.is_none() => return Ok(copy.info()),
                _ if step.total_bytes_rewritten > copied => retries.renew(),
                _ => retries.after(Error::unavailable("the copy makes no progress")).await?,
            }
            copied = copied.max(step.total_bytes_rewritten);
        }
    }

    /// Our key, or within one bucket the source's. Elsewhere that key may not be usable.
    fn kms_key_for_copy(&self, from: &str, source: &Resource) -> Option<String> {
        let keeps_key = from == self.name && self.api.key.object.is_empty();
        let versioned = source.kms_key_name.as_deref().filter(|_| keeps_key);
        let kept = versioned.and_then(|name| name.split("/cryptoKeyVersions/").next());
        self.api.kms_key.as_deref().or(kept).map(str::to_owned)
    }

    pub async fn rename(&self, source: &ObjectInfo, target: &str) -> Result<ObjectInfo> {
        if source.name == legal(target)? {
            return Err(Error::config("they are the same object"));
        }
        let mut lacks_move = self.lacks_move.load(Ordering::Relaxed);
        if !lacks_move {
            let path =
                format!("{}/moveTo/o/{}", object_path(&self.name, &source.name)?, escape(target));
            let query = [
                if_generation(Condition::Absent),
                ("ifSourceGenerationMatch", Some(source.generation.to_string())),
            ];
            let reply = self.send(self.request(Method::POST, &path, &query, None)?).await?;
            match reply.status {
                StatusCode::NOT_FOUND | StatusCode::PRECONDITION_FAILED => {}
                status if matches!(status.as_u16(), 400 | 405 | 501) => lacks_move = true,
                _ => {
                    let moved = reply.json::<Resource>(TO_MOVE)?.info();
                    return Ok(ObjectInfo { crc32c: moved.crc32c.or(source.crc32c), ..moved });
                }
            }
        }
        let moved = self.copy_then_delete(source, target).await?;
        self.lacks_move.fetch_or(lacks_move, Ordering::Relaxed);
        Ok(moved)
    }

    /// Moves in two steps, skipping any that an earlier attempt has taken.
    async fn copy_then_delete(&self, source: &ObjectInfo, target: &str) -> Result<ObjectInfo> {
        let moved = match self.head(target).await? {
            Some(standing) if self.is_copy_of(source, &standing).await? => standing,
            Some(_) => return Err(Error::conflict("the target already exists")),
            None => {
                let unpinned = ObjectInfo { metageneration: 0, ..source.clone() };
                let options = CopyOptions::default();
                self.copy(&self.name, &unpinned, target, Condition::Absent, &options).await?
            }
        };
        // Looking first keeps a newer source safe on emulators that ignore conditions.
        if self.head(&source.name).await?.is_some_and(|live| live.generation == source.generation) {
            unless_race(self.delete(&source.name, source.generation).await)?;
        }
        Ok(moved)
    }

    /// Listings give no checksum for some encrypted objects, so the source may have to be asked.
    async fn is_copy_of(&self, source: &ObjectInfo, standing: &ObjectInfo) -> Result<bool> {
        if source.crc32c.is_some() {
            return Ok(same_content(source, standing));
        }
        let live = self.head(&source.name).await?;
        Ok(match live.filter(|live| live.generation == source.generation) {
            Some(live) => same_content(&live, standing),
            None => source.size == standing.size && source.metadata == standing.metadata,
        })
    }
}

/// Whether the checksums, or without them the write ids, show the same bytes.
fn same_content(left: &ObjectInfo, right: &ObjectInfo) -> bool {
    let id = left.metadata.get(WRITE_ID_KEY);
    left.size == right.size
        && match left.crc32c.zip(right.crc32c) {
            Some((left, right)) => left == right,
            None => id.is_some() && id == right.metadata.get(WRITE_ID_KEY),
        }
}
