//! A cluster's links as SVG: its records on a ring, with a colour for each rule.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use idemlink::inspect::{ClusterView, Link};
use maud::{Markup, html};

use crate::digests::shortened;
use crate::urls;

const WIDTH: f64 = 640.0;
/// The width that is kept free for labels on each side of the ring.
const LABEL_WIDTH: f64 = 175.0;
const MAX_LABEL_LENGTH: usize = 19;
/// With more records than this, none has a label.
const MAX_LABELLED_RECORDS: usize = 48;
/// With more links than this, just enough are drawn to hold the records together.
const MAX_DRAWN_LINKS: usize = 500;
/// With more links than this, their lines are thin.
const MAX_BOLD_LINKS: usize = 40;
/// How many `colour-N` classes the style sheet has.
const COLOURS: usize = 6;

/// The x and y of a record in the picture.
type Point = (f64, f64);

/// Orders the members depth first, so that linked ones stand together. Also returns the links by
/// which they were reached, which are a spanning forest.
fn depth_first(cluster: &ClusterView) -> (Vec<&str>, Vec<&Link>) {
    let mut neighbours: BTreeMap<&str, Vec<(&str, Option<&Link>)>> = BTreeMap::new();
    for link in cluster.links.iter().rev() {
        neighbours
            .entry(&link.a)
            .or_default()
            .push((&link.b, Some(link)));
        neighbours
            .entry(&link.b)
            .or_default()
            .push((&link.a, Some(link)));
    }
    let mut waiting: Vec<_> = cluster
        .members
        .iter()
        .rev()
        .map(|member| (member.name.as_str(), None))
        .collect();
    let mut order = Vec::new();
    let mut tree = Vec::new();
    while let Some((name, link)) = waiting.pop() {
        if !order.contains(&name) {
            order.push(name);
            tree.extend(link);
            waiting.extend(neighbours.remove(name).into_iter().flatten());
        }
    }
    (order, tree)
}

/// As much of a record's name as fits beside the ring. Names differ at their end, so that is kept.
fn label(name: &str) -> String {
    let name = shortened(name);
    match name.char_indices().nth_back(MAX_LABEL_LENGTH - 1) {
        Some((start, _)) if start > 0 => format!("…{}", &name[start..]),
        _ => name,
    }
}

/// Whether the link rests on more than a test of its two records alone.
fn is_indirect(link: &Link) -> bool {
    link.is_lifted || ["prior", "assumed"].contains(&link.by.as_str())
}

fn tooltip(link: &Link) -> String {
    let probability = link
        .probability
        .map(|probability| format!(", at probability {probability:.3}"));
    format!(
        "{} and {}: {}{}",
        link.a,
        link.b,
        link.by,
        probability.unwrap_or_default()
    )
}

/// The height of the picture, which grows with the number of records up to a limit.
fn picture_height(record_count: usize) -> f64 {
    if record_count == 2 {
        70.0
    } else {
        (130.0 + 18.0 * record_count as f64).min(460.0)
    }
}

/// Where the record at `index` stands on a ring of `count` records.
///
/// The records go down the left half and up the right. Their rows are evenly spaced, so that labels
/// never meet.
fn ring_point(index: usize, count: usize, height: f64) -> Point {
    let turn = (index as f64 + 0.5) / count as f64;
    let down = (1.0 - (2.0 * turn - 1.0).abs()) * 2.0 - 1.0;
    let across = (1.0 - down * down).sqrt().copysign(turn - 0.5);
    let is_lowest = 2 * index + 1 == count;
    let x_offset = if is_lowest {
        0.0
    } else {
        across * (WIDTH / 2.0 - LABEL_WIDTH)
    };
    let x = WIDTH / 2.0 + x_offset;
    let y = height / 2.0 - 6.0 + down * (height / 2.0 - 24.0);
    (x.round(), y.round())
}

/// The CSS class for a rule's links. The rules take the colours in alphabetical order.
fn colour_class(rule: &str, links_per_rule: &BTreeMap<&str, usize>) -> String {
    let rank = links_per_rule
        .keys()
        .take_while(|&&other| other != rule)
        .count();
    format!("colour-{}", rank % COLOURS)
}

/// A link's line, with a wider invisible one over it that is easier to click.
fn edge(entity: &str, link: &Link, colour: &str, (x1, y1): Point, (x2, y2): Point) -> Markup {
    html! {
        a href=(urls::compare(entity, &link.a, &link.b)) tabindex="-1" {
            title { (tooltip(link)) }
            line.(colour).indirect[is_indirect(link)] x1=(x1) y1=(y1) x2=(x2) y2=(y2) {}
            line.reach x1=(x1) y1=(y1) x2=(x2) y2=(y2) {}
        }
    }
}

/// A record's dot, with its label on the outside of the ring.
fn node(name: &str, (x, y): Point, is_labelled: bool) -> Markup {
    let (anchor, right, down) = match x.total_cmp(&(WIDTH / 2.0)) {
        Ordering::Less => ("end", -12.0, 4.0),
        Ordering::Equal => ("middle", 0.0, 22.0),
        Ordering::Greater => ("start", 12.0, 4.0),
    };
    html! {
        a href=(urls::record(name)) {
            title { (name) }
            circle cx=(x) cy=(y) r=(if is_labelled { 6 } else { 3 }) {}
            @if is_labelled {
                text x=(x + right) y=(y + down) text-anchor=(anchor) { (label(name)) }
            }
        }
    }
}

/// Draws a cluster's links, with a legend and a caption.
pub fn draw(cluster: &ClusterView) -> Markup {
    let (order, tree) = depth_first(cluster);
    let drawn = if cluster.links.len() > MAX_DRAWN_LINKS {
        tree
    } else {
        cluster.links.iter().collect()
    };
    let mut links_per_rule: BTreeMap<&str, usize> = BTreeMap::new();
    for link in &cluster.links {
        *links_per_rule.entry(&link.by).or_default() += 1;
    }
    let height = picture_height(order.len());
    let points: BTreeMap<&str, Point> = order
        .iter()
        .enumerate()
        .map(|(index, &name)| (name, ring_point(index, order.len(), height)))
        .collect();
    let is_labelled = order.len() <= MAX_LABELLED_RECORDS;
    html! {
        svg.picture.dense[drawn.len() > MAX_BOLD_LINKS]
            viewBox=(format!("0 0 {WIDTH} {height}"))
            role="group"
            aria-label="The links between the records"
        {
            @for link in &drawn {
                @if let (Some(&from), Some(&to)) = (points.get(&*link.a), points.get(&*link.b)) {
                    @let colour = colour_class(&link.by, &links_per_rule);
                    (edge(&cluster.entity, link, &colour, from, to))
                }
            }
            @for (name, &point) in &points { (node(name, point, is_labelled)) }
        }
        ul.legend {
            @for (rule, count) in &links_per_rule {
                li class=(colour_class(rule, &links_per_rule)) { (rule) " " span.soft { (count) } }
            }
        }
        p.soft {
            "Click a line to compare its two records."
            @if drawn.iter().any(|link| is_indirect(link)) {
                " A dashed one does not rest on those two alone."
            }
            @if drawn.len() < cluster.links.len() {
                " Only enough are drawn to hold the cluster together."
            }
        }
    }
}
