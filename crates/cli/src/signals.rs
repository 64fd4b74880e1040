//! SIGTERM and Ctrl-C.

use std::time::Duration;

use tokio::{
    signal::unix::{SignalKind, signal},
    sync::watch,
};

/// A request to stop. The process exits with 1 at a second one, or when the grace period ends.
#[derive(Clone)]
pub struct Stop(watch::Receiver<bool>);

impl Stop {
    pub fn listen(grace: Duration) -> anyhow::Result<Self> {
        let mut terminate = signal(SignalKind::terminate())?;
        let mut interrupt = signal(SignalKind::interrupt())?;
        let (sender, receiver) = watch::channel(false);
        tokio::spawn(async move {
            tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
            tracing::info!("stopping");
            sender.send_replace(true);
            tokio::select! {
                _ = terminate.recv() => {},
                _ = interrupt.recv() => {},
                () = tokio::time::sleep(grace) => {},
            }
            tracing::error!("stopped before the work in hand was finished (see --shutdown-grace)");
            std::process::exit(1);
        });
        Ok(Self(receiver))
    }

    pub async fn requested(mut self) {
        drop(self.0.wait_for(|stop| *stop).await);
    }

    pub fn was_requested(&self) -> bool {
        *self.0.borrow()
    }
}
