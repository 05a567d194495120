//! The other cluster that a record fits, which is why two clusters were not joined.

use idemlink::Result;
use idemlink::inspect::{EntityOverview, Rival};
use maud::{Markup, html};

use super::records::filled_fields;
use super::side_by_side::SideValues;
use super::widgets::{cluster_link, counted, record_link};
use crate::app::PageContext;
use crate::urls::{self, Url};

/// Says which record fits which two clusters, and how well.
pub fn sentence(entity: &str, rival: &Rival) -> Markup {
    html! {
        (record_link(&rival.record)) " fits "
        @if rival.is_own_cluster { "the rest of its own " }
        (cluster_link(entity, &rival.id))
        @if let Some(fit) = rival.fit {
            " with a weight of " (format!("{:+.1}", fit.rival))
            ", and " (cluster_link(entity, &rival.compared_id))
            " with " (format!("{:+.1}", fit.compared)) "."
            @if rival.is_own_cluster {
                span.soft { " A run moves each record to its best cluster last, and merges none after that." }
            } @else if fit.rival < fit.compared {
                span.soft { " It joins one only if that is likelier than all its rivals together." }
            }
        } @else {
            " as well as " (cluster_link(entity, &rival.compared_id)) "."
        }
    }
}

/// A card with the rival's values, marked against the record that fits it. A comparison from there
/// leads on to `back`.
pub fn card(
    context: &mut PageContext,
    entity: &EntityOverview,
    rival: &Rival,
    back: &Url,
) -> Result<Markup> {
    let record = [context.inspector.record(&rival.record)?];
    let mut members = context.cluster_summary(&entity.name, &rival.id)?.members;
    members.retain(|member| member.name != rival.record);
    let field_names = &context.overview.fields;
    let mut fields = filled_fields(&members);
    fields.retain(|&field| entity.fields.contains(&field_names[field]));
    Ok(html! {
        section.card.rival {
            header {
                h2 { "The rival, " (cluster_link(&entity.name, &rival.id)) }
                @if let Some(first) = members.first() {
                    @let comparison = urls::compare(&entity.name, &rival.record, &first.name);
                    a href=(comparison.with("back", back.as_str())) { "Compare" }
                }
            }
            p.soft {
                @let noun = if rival.is_own_cluster { "other record" } else { "record" };
                (counted(members.len(), noun)) ", against " (record_link(&rival.record))
            }
            table { tbody {
                @for &field in &fields {
                    tr {
                        th scope="row" { (field_names[field]) }
                        td { (SideValues::of(&members, field).facing(&SideValues::of(&record, field))) }
                    }
                }
            } }
        }
    })
}
