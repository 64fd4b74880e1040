use std::{collections::BTreeMap, future::ready, sync::Arc};

use bucketline_core::Result;
use bucketline_decode::Block;
use bucketline_schema::{Columns, Overrides, Shape};
use futures::{StreamExt, TryStreamExt, stream};
use rayon::prelude::*;

use crate::{
    Object, Settings,
    pool::{self, Task},
    split::{Piece, pieces},
};

/// What is known about the columns of each resource.
#[derive(Clone, Debug, Default)]
pub struct Types {
    overrides: Overrides,
    resources: BTreeMap<Arc<str>, Known>,
}

#[derive(Clone, Debug, Default)]
struct Known {
    shape: Shape,
    columns: Option<Columns>,
}

impl Types {
    /// Knows only the types that the user asked for.
    pub fn new(overrides: Overrides) -> Self {
        Self { overrides, resources: BTreeMap::new() }
    }

    /// The columns of `resource`, once some of its records have been seen.
    pub fn columns(&self, resource: &str) -> Option<&Columns> {
        self.resources.get(resource)?.columns.as_ref()
    }

    /// The columns of every such resource.
    pub fn all(&self) -> impl Iterator<Item = (&Arc<str>, &Columns)> {
        self.resources.iter().filter_map(|(name, known)| Some((name, known.columns.as_ref()?)))
    }

    /// Looks at all the records of `objects`, so that reading them meets no new type.
    pub async fn learn(&mut self, objects: Vec<Arc<Object>>, settings: &Settings) -> Result<()> {
        let mut receiver = pieces(objects, &Settings { checksums: false, ..settings.clone() });
        let mut shapes = BTreeMap::<Arc<str>, Shape>::new();
        let observe = |piece| match piece {
            Piece::Block { object, block, .. } if self.is_typed(&block, settings) => {
                Some(Ok(Task::spawn(move || Ok((object, block.observe()?)))))
            }
            Piece::End(Err(error)) => Some(Err(error)),
            _ => None,
        };
        let mut observed = stream::poll_fn(|context| receiver.poll_recv(context))
            .filter_map(|piece| ready(observe(piece)))
            .try_buffered(pool::width());
        while let Some((object, shape)) = observed.try_next().await? {
            let merged = shapes.entry(object.resource.clone()).or_default().merge(shape);
            merged.map_err(|error| error.context(object.uri()))?;
        }
        drop(observed);
        shapes.into_iter().try_for_each(|(resource, shape)| self.widen(&resource, shape))
    }

    /// Whether `block` becomes columns, rather than passing through as JSON.
    pub(crate) fn is_typed(&self, block: &Block, settings: &Settings) -> bool {
        !(settings.pass_json && block.is_json() && self.overrides.is_empty())
    }

    pub(crate) fn widen(&mut self, resource: &Arc<str>, shape: Shape) -> Result<()> {
        let known = self.resources.entry(resource.clone()).or_default();
        let columns = known.shape.merge(shape).and_then(|()| known.shape.resolve(&self.overrides));
        known.columns = Some(columns.map_err(|error| error.context(resource))?);
        Ok(())
    }
}

/// What all of `blocks` hold. The error, if any, is that of the first bad one.
pub(crate) fn observe(blocks: Vec<(Arc<Object>, Arc<Block>)>) -> Task<Result<Shape>> {
    Task::spawn(move || {
        let shapes: Vec<_> = blocks.par_iter().map(|(_, block)| block.observe()).collect();
        let mut all = Shape::default();
        for (shape, (object, _)) in shapes.into_iter().zip(&blocks) {
            all.merge(shape?).map_err(|error| error.context(object.uri()))?;
        }
        Ok(all)
    })
}
