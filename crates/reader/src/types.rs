use std::{collections::BTreeMap, future::ready, sync::Arc};

use bucketline_core::{ErrorKind, Result, pool::Task};
use bucketline_schema::{Columns, OnDrift, Overrides, Shape};
use futures::{StreamExt, TryStreamExt, stream};
use rayon::prelude::*;

use crate::{
    Object, Settings,
    records::width,
    restore::Block,
    split::{Piece, pieces},
};

/// The columns that a continuous job has committed, by resource. Their types never change.
pub type Published = BTreeMap<Arc<str>, Columns>;

/// What is known about the columns of each resource.
#[derive(Clone, Debug, Default)]
pub struct Types {
    overrides: Overrides,
    /// The policy of a continuous job.
    on_drift: Option<OnDrift>,
    published: Published,
    resources: BTreeMap<Arc<str>, Known>,
}

#[derive(Clone, Debug, Default)]
struct Known {
    shape: Shape,
    columns: Option<Columns>,
    /// Those of the last records that were handed out, until they are published.
    used: Option<Columns>,
}

impl Types {
    /// Knows only the types that the user asked for.
    pub fn new(overrides: Overrides) -> Self {
        Self { overrides, ..Self::default() }
    }

    /// For a continuous job, whose earlier writes have `published` these columns.
    pub fn continuing(overrides: Overrides, published: Published, on_drift: OnDrift) -> Self {
        Self { overrides, on_drift: Some(on_drift), published, resources: BTreeMap::new() }
    }

    /// The columns of `resource`, once some of its records have been seen.
    pub fn columns(&self, resource: &str) -> Option<&Columns> {
        self.resources.get(resource)?.columns.as_ref()
    }

    /// The columns of every such resource.
    pub fn all(&self) -> impl Iterator<Item = (&Arc<str>, &Columns)> {
        self.resources.iter().filter_map(|(name, known)| Some((name, known.columns.as_ref()?)))
    }

    /// The columns that may no longer change.
    pub fn published(&self) -> &Published {
        &self.published
    }

    /// The columns of the records that were handed out since types were last published.
    pub fn used(&self) -> Published {
        let used = |(name, known): (&Arc<str>, &Known)| Some((name.clone(), known.used.clone()?));
        self.resources.iter().filter_map(used).collect()
    }

    /// Takes columns that others have published as its own, and fits what it has seen to them.
    pub fn adopt(&mut self, published: &Published) -> Result<()> {
        self.published.extend(published.clone());
        let seen: Vec<_> = self.all().map(|(resource, _)| resource.clone()).collect();
        seen.iter().try_for_each(|resource| self.widen(resource, Shape::default()))
    }

    /// The columns that the user gave a type and that no record has had.
    pub fn unused(&self) -> Vec<&str> {
        self.overrides.unused(self.all().map(|(_, columns)| columns).chain(self.published.values()))
    }

    /// Looks at all the records of `objects`, so that reading them meets no new type.
    pub async fn learn(&mut self, objects: Vec<Arc<Object>>, settings: &Settings) -> Result<()> {
        let mut receiver = pieces(objects, &Settings { checksums: false, ..settings.clone() });
        let mut shapes = BTreeMap::<Arc<str>, Shape>::new();
        let observe = |piece| match piece {
            Piece::Block { object, block, .. } if self.is_typed(&block, settings) => {
                let asked = self.overrides.clone();
                Some(Ok(Task::spawn(move || Ok((object, block.observe(&asked))))))
            }
            Piece::End(Err(error)) => Some(Err(error)),
            _ => None,
        };
        let mut observed = stream::poll_fn(|context| receiver.poll_recv(context))
            .flat_map(stream::iter)
            .filter_map(|piece| ready(observe(piece)))
            .try_buffered(width());
        while let Some((object, shape)) = observed.try_next().await? {
            let shape = match shape {
                Err(error) if settings.decode.rejects && error.kind() == ErrorKind::Data => {
                    continue;
                }
                shape => shape?,
            };
            let merged = shapes.entry(object.resource.clone()).or_default().merge(shape);
            merged.map_err(|error| error.context(object.uri()))?;
        }
        drop(observed);
        self.resources.values_mut().for_each(|known| known.used = None);
        shapes.into_iter().try_for_each(|(resource, shape)| self.widen(&resource, shape))
    }

    /// Whether `block` becomes columns, rather than passing through as JSON.
    pub(crate) fn is_typed(&self, block: &Block, settings: &Settings) -> bool {
        !(settings.pass_json && block.is_json() && self.overrides.is_empty())
    }

    pub(crate) fn widen(&mut self, resource: &Arc<str>, shape: Shape) -> Result<()> {
        let Known { shape: all, columns, .. } = self.resources.entry(resource.clone()).or_default();
        let resolved = all.merge(shape).and_then(|()| match self.on_drift {
            Some(policy) => {
                all.resolve_after(&self.overrides, self.published.get(resource), policy)
            }
            None => all.resolve(&self.overrides),
        });
        *columns = Some(resolved.map_err(|error| error.context(resource))?);
        Ok(())
    }

    /// Notes that records were handed out in the present columns of `resource`.
    pub(crate) fn note_use(&mut self, resource: &str) {
        if let Some(known) = self.resources.get_mut(resource) {
            known.used.clone_from(&known.columns);
        }
    }

    /// Fixes the types that were handed out, and gives the resources whose columns that outdates.
    pub(crate) fn publish(&mut self) -> Vec<Arc<str>> {
        let mut outdated = Vec::new();
        for (resource, known) in self.resources.iter_mut().filter(|_| self.on_drift.is_some()) {
            if let Some(used) =
                known.used.take().filter(|u| self.published.get(resource) != Some(u))
            {
                self.published.insert(resource.clone(), used);
                known.columns = None;
                outdated.push(resource.clone());
            }
        }
        outdated
    }

    /// What `blocks` hold, up to the first bad one. Only a fault in the very first is an error.
    pub(crate) fn observe(&self, blocks: Vec<Arc<Block>>) -> Task<Shape> {
        let asked = self.overrides.clone();
        Task::spawn(move || {
            let shapes: Vec<_> = blocks.par_iter().map(|block| block.observe(&asked)).collect();
            let mut shapes = shapes.into_iter();
            let mut all = shapes.next().transpose()?.unwrap_or_default();
            shapes.map_while(Result::ok).try_for_each(|shape| all.merge(shape))?;
            Ok(all)
        })
    }
}
