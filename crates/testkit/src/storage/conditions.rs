use crate::{
    Object,
    wire::{Call, Outcome, Refusal},
};

/// The preconditions of a request on one object.
#[derive(Clone, Copy, Default)]
pub(crate) struct Conditions {
    generation: Option<u64>,
    not_generation: Option<u64>,
    metageneration: Option<u64>,
    not_metageneration: Option<u64>,
}

impl Conditions {
    pub fn of(call: &Call) -> Outcome<Self> {
        if !call.xml {
            return Self::from_query(call, "if");
        }
        Ok(Self {
            generation: call.header_as("x-goog-if-generation-match")?,
            metageneration: call.header_as("x-goog-if-metageneration-match")?,
            ..Self::default()
        })
    }

    pub fn of_source(call: &Call) -> Outcome<Self> {
        Self::from_query(call, "ifSource")
    }

    fn from_query(call: &Call, prefix: &str) -> Outcome<Self> {
        let param = |name| call.param(&format!("{prefix}{name}"));
        Ok(Self {
            generation: param("GenerationMatch")?,
            not_generation: param("GenerationNotMatch")?,
            metageneration: param("MetagenerationMatch")?,
            not_metageneration: param("MetagenerationNotMatch")?,
        })
    }

    pub fn check(&self, object: &Object) -> Outcome<()> {
        self.check_write(Some(object))
    }

    /// A name without a live object has generation 0, and no metageneration.
    pub fn check_write(&self, existing: Option<&Object>) -> Outcome<()> {
        let generation = existing.map_or(0, |object| object.generation);
        let metageneration = existing.map(|object| object.metageneration);
        if self.generation.is_some_and(|wanted| wanted != generation)
            || self.metageneration.is_some_and(|wanted| Some(wanted) != metageneration)
        {
            return Err(unmet());
        }
        if self.not_generation == Some(generation)
            || self.not_metageneration.is_some_and(|unwanted| Some(unwanted) == metageneration)
        {
            return Err(not_modified());
        }
        Ok(())
    }
}

pub(super) fn unmet() -> Refusal {
    let message = "At least one of the pre-conditions you specified did not hold.";
    Refusal::new(412, "conditionNotMet", message)
}

pub(super) fn not_modified() -> Refusal {
    Refusal::new(304, "notModified", "Not modified.")
}
