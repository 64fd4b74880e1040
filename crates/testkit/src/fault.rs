use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use crate::{Control, Gate, Kind, Request, state::lock};

/// What goes wrong with one request. Offsets count from the start of that request's or reply's body.
#[derive(Clone, Debug)]
pub enum Fault {
    /// Answers with this status and applies nothing.
    Status(u16),
    /// Applies the request, then answers with this status all the same.
    StatusAfterApplying(u16),
    /// Closes the connection and applies nothing.
    Reset,
    /// Closes the connection after this many bytes of the request. A resumable upload keeps the
    /// whole 256 KiB blocks among them; nothing else is applied.
    ResetMidBody(u64),
    /// Applies the request, then closes the connection without a reply.
    LoseReply,
    /// Closes the connection after this many bytes of the reply.
    CutDownload(u64),
    /// Sends this many bytes of the reply, then nothing, and leaves the connection open.
    StallDownload(u64),
    /// Corrupts this byte of the reply.
    FlipByte(u64),
    /// Corrupts this byte of the request.
    FlipUploadedByte(u64),
    /// Answers a ranged read with the whole object and 200.
    IgnoreRange,
    /// Keeps at most this many bytes of a chunk, in whole 256 KiB blocks, and answers 308.
    KeepOnly(u64),
    /// Waits this long, then carries on.
    Delay(Duration),
    /// Waits until the gate is released, then carries on, even if the client has died meanwhile.
    Hold(Gate),
}

type Predicate = Box<dyn Fn(&Request) -> bool + Send>;

/// Which requests get a fault, and how often. A rule fires once unless told otherwise, and a
/// [`Kind`] converts into the rule for the next request of that kind.
#[must_use]
pub struct Rule {
    conditions: Vec<Predicate>,
    skip: usize,
    times: usize,
}

impl Rule {
    /// Matches any request.
    pub fn any() -> Self {
        Self { conditions: Vec::new(), skip: 0, times: 1 }
    }

    /// Matches requests of one kind.
    pub fn on(kind: Kind) -> Self {
        Self::any().when(move |request| request.kind == kind)
    }

    /// Matches requests that change something.
    pub fn mutations() -> Self {
        Self::any().when(Request::is_mutation)
    }

    /// Narrows the rule to requests whose object name, or target's name, contains `text`.
    pub fn name_contains(self, text: &str) -> Self {
        let text = text.to_owned();
        self.when(move |request| {
            request.name.contains(&text)
                || request.target.as_ref().is_some_and(|(_, name)| name.contains(&text))
        })
    }

    /// Narrows the rule by any test. It runs under the server's lock, so it must not call the
    /// server: a hook may.
    pub fn when(mut self, condition: impl Fn(&Request) -> bool + Send + 'static) -> Self {
        self.conditions.push(Box::new(condition));
        self
    }

    /// Lets the first `count` matching requests through.
    pub fn skip(self, count: usize) -> Self {
        Self { skip: count, ..self }
    }

    /// Fires for `count` matching requests.
    pub fn times(self, count: usize) -> Self {
        Self { times: count, ..self }
    }

    /// Fires for every matching request.
    pub fn always(self) -> Self {
        self.times(usize::MAX)
    }

    fn fires(&mut self, request: &Request) -> bool {
        if self.times == 0 || !self.conditions.iter().all(|holds| holds(request)) {
            return false;
        }
        if self.skip > 0 {
            self.skip -= 1;
            return false;
        }
        self.times -= 1;
        true
    }
}

impl From<Kind> for Rule {
    fn from(kind: Kind) -> Self {
        Self::on(kind)
    }
}

type HookFn = dyn FnMut(&Request, &Control) -> Option<Fault> + Send;

/// Test code that runs around each request, one request at a time.
#[derive(Clone)]
pub(crate) struct Hook(pub Arc<Mutex<HookFn>>);

impl Hook {
    pub fn run(&self, request: &Request, control: &Control) -> Option<Fault> {
        lock(&self.0)(request, control)
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Phase {
    Before,
    After,
}

/// Every source of faults that a test has set up.
#[derive(Default)]
pub(crate) struct Faults {
    pub rules: Vec<(Rule, Fault)>,
    pub random: Option<(f64, fastrand::Rng)>,
    pub before: Option<Hook>,
    pub after: Option<Hook>,
    pub hook_panic: Option<String>,
}

impl Faults {
    pub fn choose(&mut self, request: &Request) -> Option<Fault> {
        let mut rules = self.rules.iter_mut();
        let by_rule = rules.find_map(|(rule, fault)| rule.fires(request).then(|| fault.clone()));
        by_rule.or_else(|| self.draw())
    }

    fn draw(&mut self) -> Option<Fault> {
        use Fault::{LoseReply, Reset, Status};
        let (rate, rng) = self.random.as_mut()?;
        if rng.f64() >= *rate {
            return None;
        }
        rng.choice([Status(408), Status(429), Status(503), Reset, LoseReply])
    }

    pub fn hook(&self, phase: Phase) -> Option<Hook> {
        match phase {
            Phase::Before => self.before.clone(),
            Phase::After => self.after.clone(),
        }
    }
}
