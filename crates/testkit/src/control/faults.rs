use std::sync::{Arc, Mutex};

use super::Control;
use crate::{Fault, Gate, Request, Rule, fault::Hook};

/// Faults. A request gets at most one: a hook's, else that of the oldest rule that fires, else a
/// random one.
impl Control {
    /// Injects `fault` into the requests that `rule` picks. A [`Kind`](crate::Kind) picks the next
    /// request of that kind.
    pub fn inject(&self, rule: impl Into<Rule>, fault: Fault) {
        self.state().faults.rules.push((rule.into(), fault));
    }

    /// Holds the requests that `rule` picks, unapplied, until the gate is released.
    #[must_use = "the requests wait until the gate is released"]
    pub fn hold(&self, rule: impl Into<Rule>) -> Gate {
        let gate = Gate::new();
        self.inject(rule, Fault::Hold(gate.clone()));
        gate
    }

    /// Fails this share of all requests, from 0 to 1, with 408, 429, 503, a reset or a lost reply.
    /// The same seed gives the same sequence of faults.
    pub fn fail_randomly(&self, rate: f64, seed: u64) {
        self.state().faults.random = Some((rate, fastrand::Rng::with_seed(seed)));
    }

    /// Runs `hook` when a request has fully arrived and is not yet applied. It may block, use the
    /// server and choose a fault. It sees one request at a time, and replaces the earlier hook.
    /// If it panics, so does dropping the server.
    pub fn before(&self, hook: impl FnMut(&Request, &Control) -> Option<Fault> + Send + 'static) {
        self.state().faults.before = Some(Hook(Arc::new(Mutex::new(hook))));
    }

    /// Like [`Control::before`], once a request has its status and before the reply is sent. A
    /// fault chosen here acts only on the reply.
    pub fn after(&self, hook: impl FnMut(&Request, &Control) -> Option<Fault> + Send + 'static) {
        self.state().faults.after = Some(Hook(Arc::new(Mutex::new(hook))));
    }

    /// Removes all rules, hooks and random faults. Requests that are held stay held.
    pub fn clear_faults(&self) {
        let faults = &mut self.state().faults;
        faults.rules.clear();
        (faults.random, faults.before, faults.after) = (None, None, None);
    }
}
