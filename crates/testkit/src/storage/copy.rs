//! Rewriting and moving objects.

use jiff::Timestamp;
use serde_json::json;

use super::{
    conditions::Conditions,
    encryption,
    resource::{self, Fields, Resource},
};
use crate::{
    Object, access,
    clock::{WEEK, later},
    state::State,
    wire::{Call, Outcome, Refusal, Reply},
};

const MIB: u64 = 1 << 20;

/// How far the rewrite behind a token has come.
#[derive(Clone)]
pub(crate) struct Rewrite {
    path: String,
    source_generation: u64,
    max_bytes: Option<u64>,
    done: u64,
    expires: Timestamp,
}

pub(crate) fn rewrite(state: &mut State, call: &Call) -> Outcome {
    state.bucket(&call.bucket)?;
    state.access.require(access::GET, &call.bucket, &call.name)?;
    let source = state.object(&call.bucket, &call.name, call.param("sourceGeneration")?)?.clone();
    Conditions::of_source(call)?.check(&source)?;
    encryption::unlock(&source, encryption::supplied(call, encryption::SOURCE_KEY)?.as_deref())?;
    let mut target = rewritten(&source, call)?;
    state.bucket(&target.bucket)?.apply_defaults(&mut target);
    state.access.require(access::CREATE, &target.bucket, &target.name)?;
    let conditions = Conditions::of(call)?;
    state.check_write(&target, &conditions)?;

    let mut progress = progress(state, call, &source)?;
    // Within one class and key GCS copies no bytes, so one call is enough.
    let copies_bytes = (&source.storage_class, &source.kms_key, &source.key_sha256)
        != (&target.storage_class, &target.kms_key, &target.key_sha256);
    let step = state.settings.rewrite_step.or(progress.max_bytes.filter(|_| copies_bytes));
    progress.done = progress.done.saturating_add(step.unwrap_or(u64::MAX)).min(source.size());
    let done = progress.done == source.size();
    let mut reply = json!({
        "kind": "storage#rewriteResponse",
        "totalBytesRewritten": progress.done.to_string(),
        "objectSize": source.size().to_string(),
        "done": done,
    });
    if done {
        let object = state.write(target, &conditions)?;
        reply["resource"] = json!(Resource::new(&object, &state.url));
    } else {
        let token = format!("rewrite+{}=", state.next_id());
        reply["rewriteToken"] = json!(token);
        state.rewrites.insert(token, progress);
    }
    Ok(Reply::json(&reply))
}

/// The target of a rewrite. A body that sets any attribute replaces all of the source's; the class
/// and the keys are never inherited.
fn rewritten(source: &Object, call: &Call) -> Outcome<Object> {
    let (bucket, name) = call.target.clone().unwrap_or_default();
    let fields = call.json::<Option<Fields>>()?.unwrap_or_default();
    let mut described = Object { content: source.content.clone(), ..Object::default() };
    let class = resource::text(&fields, "storageClass")?;
    let replaces = resource::merge(&mut described, &fields)? || class.is_some();
    let target = Object {
        bucket,
        name,
        storage_class: class.unwrap_or_default(),
        kms_key: call.query("destinationKmsKeyName"),
        key_sha256: encryption::supplied(call, encryption::KEY)?,
        ..if replaces { described } else { source.clone() }
    };
    target.validate()?;
    Ok(target)
}

fn progress(state: &State, call: &Call, source: &Object) -> Outcome<Rewrite> {
    let max_bytes: Option<u64> = call.param("maxBytesRewrittenPerCall")?;
    if max_bytes.is_some_and(|bytes| bytes == 0 || bytes % MIB != 0) {
        return Err(Refusal::invalid("maxBytesRewrittenPerCall must be a multiple of 1 MiB."));
    }
    let (now, path) = (state.clock.now(), call.uri.path().to_owned());
    let Some(token) = call.query("rewriteToken") else {
        let (source_generation, expires) = (source.generation, later(now, WEEK));
        return Ok(Rewrite { path, source_generation, max_bytes, done: 0, expires });
    };
    match state.rewrites.get(&token) {
        Some(rewrite) if now >= rewrite.expires => {
            Err(Refusal::new(410, "gone", "The rewrite token has expired."))
        }
        Some(rewrite) if rewrite.source_generation != source.generation => {
            Err(Refusal::not_found("The source generation of this rewrite has gone."))
        }
        Some(rewrite) if (&rewrite.path, rewrite.max_bytes) == (&path, max_bytes) => {
            Ok(rewrite.clone())
        }
        _ => Err(Refusal::invalid("The rewrite token does not belong to this request.")),
    }
}

pub(crate) fn move_to(state: &mut State, call: &Call) -> Outcome {
    let (bucket, name) = call.target.clone().unwrap_or_default();
    state.bucket(&bucket)?;
    if !state.access.allows(access::MOVE, &bucket, &call.name) {
        state.access.require(access::GET, &bucket, &call.name)?;
        state.access.require(access::DELETE, &bucket, &call.name)?;
    }
    state.access.require(access::CREATE, &bucket, &name)?;
    if name == call.name {
        return Err(Refusal::invalid("The source and destination of a move must differ."));
    }
    let source = state.object(&bucket, &call.name, None)?.clone();
    Conditions::of_source(call)?.check(&source)?;
    let generation = source.generation;
    let target = Object { name, ..source };
    target.validate()?;
    let target = state.write(target, &Conditions::of(call)?)?;
    state.remove(&bucket, &call.name, Some(generation))?;
    Ok(Reply::json(&Resource::new(&target, &state.url).hashes(target.key_sha256.is_none())))
}
