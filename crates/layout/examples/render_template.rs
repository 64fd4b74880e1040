//! Renders one date in several spellings of a template:
//!
//! ```text
//! cargo run -p bucketline-layout --example render_template
//! ```

use bucketline_layout::{Context, Template, Values, hive};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let context = Context { resource: "orders", ..Context::at("2026-09-10T08:30:00Z".parse()?) };
    for text in ["{{.Resource}}/dt={{.Date}}", "#{datetime:yyyy/MM/dd}", "archive/%DATE%"] {
        println!("{text} gives {}", Template::parse(text)?.render(&context, Values::Escaped)?);
    }
    println!("a record's value stays one folder: city={}", hive::escape(Some("../Biel/Bienne")));
    Ok(())
}
