//! A limit on the requests in flight. Calls that would wait for a slot share one, as a batch.

use std::{
    collections::VecDeque,
    fmt,
    sync::{
        Arc, Mutex, MutexGuard,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use bucketline_core::{Error, Result};
use http::StatusCode;
use object_store::client::HttpRequest;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

use super::{
    Reply, Transport,
    batch::{self, MOST_CALLS},
    reply::may_pass,
};
use crate::{RequestLimit, task::Task};

/// The right to have one request in flight.
pub(super) type Slot = OwnedSemaphorePermit;

pub(super) struct Queue {
    slots: Arc<Semaphore>,
    batch_url: String,
    /// Batches are wanted, and the server has not shown that it lacks them.
    batches: AtomicBool,
    /// For every [`MOST_CALLS`] of these, and for the rest, a task waits for a slot.
    waiting: Mutex<VecDeque<Call>>,
}

/// A call in a batch.
struct Call {
    request: HttpRequest,
    caller: oneshot::Sender<Answer>,
}

/// What became of a call. Unless an answer is given, its caller sends it alone.
enum Answer {
    Given(Result<Reply>),
    /// The server did not carry it out.
    Refused,
    /// The server may have.
    Unknown,
}

impl Queue {
    pub fn new(limit: RequestLimit, endpoint: &str) -> Self {
        Self {
            slots: Semaphore::new(limit.most.get().min(Semaphore::MAX_PERMITS)).into(),
            batch_url: format!("{endpoint}/batch/storage/v1"),
            batches: limit.batches.into(),
            waiting: Mutex::default(),
        }
    }

    pub fn batches(&self) -> bool {
        self.batches.load(Relaxed)
    }

    pub async fn slot(&self) -> Slot {
        self.slots.clone().acquire_owned().await.expect("the slots are never closed")
    }

    /// One attempt at `request`. It runs as a task, so that a caller that is not being polled, as
    /// in a full buffer, keeps no slot from the others.
    pub async fn send(
        self: &Arc<Self>,
        transport: &Arc<Transport>,
        request: HttpRequest,
        may_batch: bool,
    ) -> Result<Reply> {
        let free = self.slots.clone().try_acquire_owned().ok();
        let mut is_retry = false;
        if may_batch && free.is_none() && self.batches() {
            match self.enlist(transport, request.clone()).await.unwrap_or(Answer::Unknown) {
                Answer::Given(answer) => return answer,
                Answer::Refused => {}
                Answer::Unknown => is_retry = true,
            }
        }
        let (queue, transport) = (self.clone(), transport.clone());
        let alone = Task::spawn(async move {
            let _slot = match free {
                Some(slot) => slot,
                None => queue.slot().await,
            };
            transport.exchange(&request).await
        });
        Ok(Reply { is_retry, ..alone.await? })
    }

    fn enlist(
        self: &Arc<Self>,
        transport: &Arc<Transport>,
        request: HttpRequest,
    ) -> oneshot::Receiver<Answer> {
        let ((caller, answer), mut waiting) = (oneshot::channel(), self.waiting());
        if waiting.len().is_multiple_of(MOST_CALLS) {
            tokio::spawn(self.clone().send_waiting(transport.clone()));
        }
        waiting.push_back(Call { request, caller });
        answer
    }

    /// Waits for a slot, and sends the calls that have gathered by then.
    async fn send_waiting(self: Arc<Self>, transport: Arc<Transport>) {
        let _slot = self.slot().await;
        let mut calls: Vec<_> = {
            let mut waiting = self.waiting();
            let count = waiting.len().min(MOST_CALLS);
            waiting.drain(..count).filter(|call| !call.caller.is_closed()).collect()
        };
        if calls.len() > 1 {
            self.send_batch(&transport, calls).await;
        } else if let Some(Call { request, caller }) = calls.pop() {
            _ = caller.send(Answer::Given(transport.exchange(&request).await));
        }
    }

    async fn send_batch(&self, transport: &Transport, calls: Vec<Call>) {
        let batch = batch::join(&self.batch_url, calls.iter().map(|call| &call.request));
        let reply = async { transport.exchange(&batch?).await }.await;
        let mut parts = reply.as_ref().map(batch::split).unwrap_or_default();
        for (number, Call { caller, .. }) in calls.into_iter().enumerate() {
            let part = parts.remove(&number);
            // A permission or a hold concerns one object, and says nothing about batches.
            let is_forbidden = part.as_ref().is_some_and(|it| it.status == StatusCode::FORBIDDEN);
            let answer = match (&reply, part) {
                (Err(error), _) => Answer::Given(Err(error.clone())),
                (_, Some(part)) => believed(part).map_or(Answer::Refused, Answer::Given),
                (Ok(reply), None) if reply.status.is_success() => Answer::Unknown,
                (Ok(_), None) => Answer::Refused,
            };
            if !is_forbidden && !matches!(answer, Answer::Given(_)) {
                self.batches.store(false, Relaxed);
            }
            _ = caller.send(answer);
        }
    }

    fn waiting(&self) -> MutexGuard<'_, VecDeque<Call>> {
        self.waiting.lock().expect("a list does not panic")
    }
}

/// The answer to a call in a batch, unless it may only mean that the server lacks such batches.
fn believed(reply: Reply) -> Option<Result<Reply>> {
    match reply.status {
        status if may_pass(status) => Some(Err(Error::unavailable(reply.summary()))),
        status if status.is_success() => Some(Ok(reply)),
        StatusCode::PRECONDITION_FAILED => Some(Ok(reply)),
        StatusCode::NOT_FOUND if reply.mentions("no such object") => Some(Ok(reply)),
        _ => None,
    }
}

impl fmt::Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Queue").field("batches", &self.batches).finish_non_exhaustive()
    }
}
