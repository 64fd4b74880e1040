//! The life of one request: receive, choose a fault, apply, log, reply.

use std::io;

use futures::future::BoxFuture;
use http::Response;
use hyper::body::Incoming;

use super::{
    Call, Outcome, Refusal, Reply,
    connection::Hangup,
    dispatch::dispatch,
    transfer::{self, Body},
};
use crate::{
    Control, Fault, Kind,
    fault::Phase,
    storage::{self, batch},
};

/// Serves one request. An error closes the connection without a reply.
pub(super) async fn exchange(
    control: Control,
    request: http::Request<Incoming>,
    hangup: Hangup,
) -> io::Result<Response<Body>> {
    let (latency, bandwidth) = {
        let settings = &control.state().settings;
        (settings.latency, settings.bandwidth)
    };
    let _in_flight = InFlight::new(&control);
    let mut call = receive(&control, request).await?;
    if !latency.is_zero() {
        tokio::time::sleep(latency).await;
    }
    let reply = serve(&control, &mut call).await;
    transfer::send(reply.ok_or(io::ErrorKind::ConnectionReset)?, call.fault, bandwidth, hangup)
}

/// Counts a request as in flight until its reply begins.
struct InFlight<'a>(&'a Control);

impl<'a> InFlight<'a> {
    fn new(control: &'a Control) -> Self {
        let mut state = control.state();
        state.in_flight += 1;
        state.most_in_flight = state.most_in_flight.max(state.in_flight);
        Self(control)
    }
}

impl Drop for InFlight<'_> {
    fn drop(&mut self) {
        self.0.state().in_flight -= 1;
    }
}

/// Takes a call through its hooks and its fault. `None` is a closed connection.
async fn serve(control: &Control, call: &mut Call) -> Option<Reply> {
    consult_hook(control, Phase::Before, call).await;
    let held = wait(call.fault.as_ref()).await;
    let reply = apply(control, call).await;
    call.request.status = reply.as_ref().map(|reply| reply.status);
    let late_fault = reply.is_some() && consult_hook(control, Phase::After, call).await;
    call.request.faulted = call.fault.is_some();
    control.state().record(&call.request);
    drop(held);
    if late_fault {
        wait(call.fault.as_ref()).await;
    }
    match call.fault {
        Some(Fault::Status(status) | Fault::StatusAfterApplying(status)) => {
            Some(Refusal::injected(status).into_reply(call.xml))
        }
        Some(Fault::Reset | Fault::ResetMidBody(_) | Fault::LoseReply) => None,
        _ => reply,
    }
}

/// Serves the calls of a batch in their order. One that closes the connection ends them all.
fn serve_batch<'a>(control: &'a Control, batch: &'a Call) -> BoxFuture<'a, Option<Outcome>> {
    Box::pin(async move {
        let members = match batch::members(&mut control.state(), batch) {
            Ok(members) => members,
            Err(refusal) => return Some(Err(refusal)),
        };
        let mut answers = Vec::new();
        for (id, call) in members {
            let reply = match call {
                Ok(mut call) => {
                    call.fault = control.state().faults.choose(&call);
                    serve(control, &mut call).await?
                }
                Err(refusal) => refusal.into_reply(false),
            };
            answers.push((id, reply));
        }
        Some(Ok(batch::reply(&mut control.state(), &answers)))
    })
}

/// Reads a request and gives it the fault that the rules choose. They choose before the body is
/// read, unless only the body names the object.
async fn receive(control: &Control, request: http::Request<Incoming>) -> io::Result<Call> {
    let (head, body) = request.into_parts();
    let mut call = Call::new(head.method, head.uri, head.headers);
    let named_in_body =
        matches!(call.kind, Kind::Upload | Kind::StartUpload) && call.name.is_empty();
    let bandwidth = {
        let mut state = control.state();
        state.uploads.identify(&mut call.request);
        if !named_in_body {
            call.fault = state.faults.choose(&call);
        }
        state.settings.bandwidth
    };
    let limit = if let Some(Fault::ResetMidBody(bytes)) = call.fault { bytes } else { u64::MAX };
    call.set_body(transfer::receive(body, limit, bandwidth).await?);
    if named_in_body {
        call.request.name = storage::upload::name_in_body(&call).unwrap_or_default();
        call.fault = control.state().faults.choose(&call);
    }
    Ok(call)
}

/// Runs the test's hook, and says whether it chose a fault.
async fn consult_hook(control: &Control, phase: Phase, call: &mut Call) -> bool {
    let Some(hook) = control.state().faults.hook(phase) else { return false };
    let (request, for_hook) = (call.request.clone(), control.clone());
    match tokio::task::spawn_blocking(move || hook.run(&request, &for_hook)).await {
        Ok(fault) => fault.map(|fault| call.fault = Some(fault)).is_some(),
        Err(error) => {
            control.state().faults.hook_panic.get_or_insert(error.to_string());
            false
        }
    }
}

async fn wait(fault: Option<&Fault>) -> Option<crate::gate::Passing> {
    match fault? {
        Fault::Hold(gate) => return Some(gate.pass().await),
        Fault::Delay(delay) => tokio::time::sleep(*delay).await,
        _ => {}
    }
    None
}

async fn apply(control: &Control, call: &Call) -> Option<Reply> {
    let carries_chunk = matches!(call.kind, Kind::UploadChunk | Kind::FinalizeUpload);
    let outcome = match call.fault {
        Some(Fault::Status(status)) => Err(Refusal::injected(status)),
        Some(Fault::Reset) => return None,
        Some(Fault::ResetMidBody(_)) if !carries_chunk => return None,
        _ if call.kind == Kind::Batch => serve_batch(control, call).await?,
        Some(Fault::FlipUploadedByte(at)) => {
            let body = transfer::flip(std::slice::from_ref(&call.body), at).concat().into();
            let request = call.request.clone();
            dispatch(&mut control.state(), &Call { request, body, xml: call.xml, fault: None })
        }
        _ => dispatch(&mut control.state(), call),
    };
    Some(outcome.unwrap_or_else(|refusal| refusal.into_reply(call.xml)))
}
