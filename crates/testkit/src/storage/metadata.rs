//! Getting, patching and deleting an object.

use super::{
    conditions::Conditions,
    encryption,
    resource::{self, Resource},
};
use crate::{
    Object, access,
    state::State,
    wire::{Call, Outcome, Reply},
};

/// The object that a request names, once the permission and preconditions hold.
pub(super) fn addressed(state: &State, call: &Call, permission: &str) -> Outcome<Object> {
    state.bucket(&call.bucket)?;
    state.access.require(permission, &call.bucket, &call.name)?;
    let object = state.object(&call.bucket, &call.name, call.param("generation")?)?;
    Conditions::of(call)?.check(object)?;
    Ok(object.clone())
}

pub(crate) fn get(state: &State, call: &Call) -> Outcome {
    let object = addressed(state, call, access::GET)?;
    let hashes = encryption::reveals_hashes(&object, call)?;
    Ok(Reply::json(&Resource::new(&object, &state.url).hashes(hashes)))
}

pub(crate) fn patch(state: &mut State, call: &Call) -> Outcome {
    let mut object = addressed(state, call, access::UPDATE)?;
    let hashes = encryption::reveals_hashes(&object, call)?;
    resource::merge(&mut object, &call.json()?)?;
    object.validate()?;
    state.throttle(&call.bucket, &call.name)?;
    let object = state.update(object)?;
    Ok(Reply::json(&Resource::new(&object, &state.url).hashes(hashes)))
}

pub(crate) fn delete(state: &mut State, call: &Call) -> Outcome {
    addressed(state, call, access::DELETE)?;
    state.throttle(&call.bucket, &call.name)?;
    state.remove(&call.bucket, &call.name, call.param("generation")?)?;
    Ok(Reply::empty(204))
}
