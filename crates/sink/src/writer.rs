//! The background task that turns one route's chunks into objects, one after another.

use std::{mem, sync::Arc, time::Duration};

use bucketline_core::Result;
use bucketline_manifest::Closed;
use bucketline_schema::Chunk;
use tokio::{
    sync::{mpsc, oneshot},
    task::{JoinHandle, JoinSet},
    time::timeout,
};

use crate::{
    budget::{Meter, Pass},
    object::Object,
    plan::Route,
    queued::Queued,
    roll::Fill,
    shared::Shared,
    task::joined,
};

/// How long a failed write waits for an upload that is opening. A later one is dropped when it
/// comes, which cancels it too if the process is still there.
const OPENING_GRACE: Duration = Duration::from_secs(3);

/// The sink's end of the task. If the task has stopped, the reason is the write's failure, so
/// orders that cannot be delivered are not errors of their own.
pub(crate) struct Writer {
    orders: mpsc::UnboundedSender<Order>,
    meter: Arc<Meter>,
}

/// Passes bound the queue of orders.
enum Order {
    Write(Queued),
    Flush(oneshot::Sender<()>),
    Tell(oneshot::Sender<()>),
    Finish(Closed, Pass),
}

impl Writer {
    pub fn spawn(shared: &Arc<Shared>, route: Route, tasks: &mut JoinSet<()>) -> Self {
        let (orders, inbox) = mpsc::unbounded_channel();
        let meter = Arc::new(Meter::new(&shared.budget));
        let worker = Worker {
            shared: shared.clone(),
            meter: meter.clone(),
            route,
            opening: None,
            open: None,
            parts: 0,
            closing: JoinSet::new(),
        };
        tasks.spawn(worker.run(inbox));
        Self { orders, meter }
    }

    pub fn write(&self, chunk: Chunk, pass: Pass) {
        _ = self.orders.send(Order::Write(Queued::new(chunk, pass)));
    }

    /// Frees the encoder's buffers. The receiver ends when that is done.
    pub fn flush(&self) -> oneshot::Receiver<()> {
        let (done, flushed) = oneshot::channel();
        _ = self.orders.send(Order::Flush(done));
        flushed
    }

    /// Completes the open object, and ends the task.
    pub fn finish(self, reason: Closed, pass: Pass) {
        _ = self.orders.send(Order::Finish(reason, pass));
    }

    pub fn buffered(&self) -> usize {
        self.meter.get()
    }

    /// Ends when all that was sent before is encoded.
    pub fn catch_up(&self) -> oneshot::Receiver<()> {
        let (done, reached) = oneshot::channel();
        _ = self.orders.send(Order::Tell(done));
        reached
    }

    pub fn fill(&self) -> Fill {
        *self.meter.fill()
    }
}

struct Worker {
    shared: Arc<Shared>,
    meter: Arc<Meter>,
    route: Route,
    /// Never interrupted, because only the server's answer says which session to cancel.
    opening: Option<JoinHandle<Result<Object>>>,
    open: Option<Object>,
    /// How many objects it has opened.
    parts: u64,
    closing: JoinSet<()>,
}

impl Worker {
    async fn run(mut self, inbox: mpsc::UnboundedReceiver<Order>) {
        // The outcome is kept in `shared`, where the sink finds it.
        _ = self.shared.clone().unless_failed(self.obey(inbox)).await;
        if let Some(opening) = self.opening.take()
            && let Ok(Ok(opened)) = timeout(OPENING_GRACE, opening).await
        {
            self.open = opened.ok();
        }
        if let Some(unfinished) = self.open.take() {
            unfinished.cancel().await;
        }
        while let Some(closed) = self.closing.join_next().await {
            _ = self.shared.settle(joined(closed));
        }
    }

    async fn obey(&mut self, mut inbox: mpsc::UnboundedReceiver<Order>) -> Result<()> {
        while let Some(first) = inbox.recv().await {
            if let Order::Write(_) = first {
                self.object().await?;
            }
            // Each write is a hand-over to other threads, so it takes all that waits.
            let (mut next, mut queued) = (Some(first), Vec::new());
            while let Some(Order::Write(more)) = next.take_if(|it| matches!(it, Order::Write(_))) {
                queued.push(more);
                next = inbox.try_recv().ok();
            }
            let mut queued = Queued::merged(queued);
            if self.shared.ends_objects() || !matches!(next, Some(Order::Finish(..))) {
                self.write(mem::take(&mut queued)).await?;
            }
            match next {
                Some(Order::Flush(_done)) => self.flush().await?,
                Some(Order::Finish(reason, pass)) => self.close(queued, reason, pass),
                Some(Order::Tell(_done)) => {}
                Some(Order::Write(_)) | None => {}
            }
        }
        Ok(())
    }

    async fn write(&mut self, queued: Vec<Queued>) -> Result<()> {
        if self.shared.ends_objects() || queued.is_empty() {
            for one in queued {
                self.write_rolling(one.chunk.clone()).await?;
            }
        } else {
            self.object().await?.write(queued).await?;
            self.measure();
        }
        Ok(())
    }

    /// Writes `chunk` in as many pieces as the roll limits take.
    async fn write_rolling(&mut self, mut chunk: Chunk) -> Result<()> {
        let shared = self.shared.clone();
        let settings = &shared.plan.settings;
        loop {
            let object = self.object().await?;
            let (rows, input, small) = (chunk.rows(), chunk.memory_size(), shared.weighed_size());
            let most = small.map_or(rows, |size| object.fill.room_unweighed(size, rows, input));
            let room = object.fill.room(settings, rows, input).min(most);
            let rest = (room < rows).then(|| chunk.slice(room, rows - room));
            let first = if rest.is_some() { chunk.slice(0, room) } else { chunk };
            object.write(vec![Queued::part(first)]).await?;
            if small.is_some_and(|size| object.fill.needs_weighing(size)) {
                object.flush().await?;
                object.fill.weighed = Some(object.fill.size);
            }
            let fill = object.fill;
            self.measure();
            if let Some(reason) = fill.verdict(settings) {
                self.close(
                    Vec::new(),
                    reason,
                    shared.budget.rolling.enter(fill.size as usize).await,
                );
            }
            while let Some(closed) = self.closing.try_join_next() {
                joined(closed)?;
            }
            let Some(rest) = rest else { return Ok(()) };
            chunk = rest;
        }
    }

    async fn flush(&mut self) -> Result<()> {
        if let Some(object) = &mut self.open {
            object.flush().await?;
        }
        self.measure();
        Ok(())
    }

    async fn object(&mut self) -> Result<&mut Object> {
        let object = match self.open.take() {
            Some(object) => object,
            None => {
                let (shared, route, part) = (self.shared.clone(), self.route.clone(), self.parts);
                self.parts += 1;
                let task = tokio::spawn(async move { Object::open(&shared, &route, part).await });
                let opened = self.opening.insert(task).await;
                self.opening = None;
                joined(opened)??
            }
        };
        Ok(self.open.insert(object))
    }

    /// Completes the open object with its `last` records, beside the work on the next.
    fn close(&mut self, last: Vec<Queued>, reason: Closed, pass: Pass) {
        if let Some(object) = self.open.take() {
            self.closing.spawn(async move {
                object.close(last, reason).await;
                drop(pass);
            });
        }
        self.measure();
    }

    fn measure(&self) {
        let open = self.open.as_ref();
        self.meter.set(open.map_or(0, Object::buffered));
        *self.meter.fill() = open.map(|object| object.fill).unwrap_or_default();
    }
}
