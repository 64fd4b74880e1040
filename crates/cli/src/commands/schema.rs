use bucketline::{Location, layout::Template, schema::type_name};
use clap::Args;
use serde_json::json;

use super::{Context, input::InputFlags};
use crate::{args::writing::ONE_RESOURCE, exit::Done, ui::out};

#[derive(Args)]
pub struct Schema {
    /// Files, folders, gs:// URLs, or - for standard input. Together they give one schema
    #[arg(required = true, value_name = "SRC")]
    sources: Vec<Location>,
    #[command(flatten)]
    input: InputFlags,
}

impl Schema {
    pub async fn execute(self, context: &Context) -> anyhow::Result<Done> {
        let mut input = self.input.open(context, &self.sources, None)?;
        for finder in &mut input.finders {
            *finder = finder.clone().resource(Template::parse(ONE_RESOURCE)?)?;
        }
        let Some((_, columns)) = input.objects()?.learn().await?.pop() else {
            anyhow::bail!("there are no records to infer a schema from");
        };
        if context.common.json {
            let schema = columns.arrow();
            let fields = schema.fields().iter();
            let fields: Vec<_> =
                fields.map(|f| json!({"name": f.name(), "type": type_name(f)})).collect();
            out::json(&json!({ "columns": fields }))?;
        } else {
            out::line(columns.to_text().trim_end())?;
        }
        Ok(Done::Clean)
    }
}
