//! An evaluation or an estimate as text for a terminal.

use idemlink::{Accuracy, Alternative, Estimate, EstimatedAccuracy, Evaluation, Mistake};

use crate::text::{counted, longest, number, short_list};

const OVERALL: &str = "final clusters";

fn count(pairs: u64) -> String {
    number(pairs as usize).to_string()
}

pub fn evaluation(evaluation: &Evaluation) -> String {
    let records = counted(evaluation.records, "labelled record");
    let pairs = counted(evaluation.true_pairs as usize, "true pair");
    let names = evaluation.rules.iter().map(|rule| &rule.name);
    let changes = evaluation.alternatives.iter().map(|other| &other.change);
    let width = longest(names.chain(changes)).max(OVERALL.len());
    let mut lines = vec![
        format!("{}: {records}, {pairs}", evaluation.entity),
        format!(
            "  {:width$} {:>11} {:>10} {:>7} {:>7}  by this rule alone",
            "", "pairs", "precision", "recall", "F1"
        ),
        accuracy_row(OVERALL, width, evaluation.overall),
    ];
    for rule in &evaluation.rules {
        let row = accuracy_row(&rule.name, width, rule.accuracy);
        let right = count(rule.only_right);
        let wrong = count(rule.only_wrong);
        lines.push(format!("{row}  {right} right, {wrong} wrong"));
    }
    lines.extend(alternatives(&evaluation.alternatives, |name, accuracy| {
        accuracy_row(name, width, accuracy)
    }));
    let blocking = evaluation.blocking;
    lines.push(match blocking.lost {
        0 => String::from("\nBlocking lost no true pair."),
        lost => format!(
            "\nBlocking lost {} ({:.2}%), and {} of those ended together through other records.",
            counted(lost as usize, "true pair"),
            blocking.share * 100.0,
            count(blocking.recovered)
        ),
    });
    if evaluation.unknown_records > 0 {
        lines.push(format!(
            "Left out: {} that no source has.",
            counted(evaluation.unknown_records, "labelled record")
        ));
    }
    let wrong_merges = mistakes(&evaluation.wrong_merges, "wrong pair");
    short_list("The worst wrong merges:", wrong_merges, &mut lines);
    let missed = mistakes(&evaluation.missed, "missed pair");
    short_list("The worst misses, by true label:", missed, &mut lines);
    lines.join("\n")
}

fn accuracy_row(name: &str, width: usize, accuracy: Accuracy) -> String {
    let Accuracy {
        precision,
        recall,
        f1,
        ..
    } = accuracy;
    let pairs = count(accuracy.pairs);
    format!("  {name:width$} {pairs:>11} {precision:>10.4} {recall:>7.4} {f1:>7.4}")
}

/// A row for each alternative, under a heading if there are any.
fn alternatives<A: Copy>(
    others: &[Alternative<A>],
    row: impl Fn(&str, A) -> String,
) -> Vec<String> {
    let heading = match others.iter().find(|other| other.threshold.is_none()) {
        _ if others.is_empty() => return Vec::new(),
        None => "\nWith another threshold:",
        Some(_) => "\nWith a stricter or looser rule:",
    };
    let rows = others
        .iter()
        .map(|other| row(&other.change, other.accuracy));
    [heading.to_owned()].into_iter().chain(rows).collect()
}

pub fn estimates(estimates: &[Estimate]) -> String {
    let mut parts = Vec::from_iter(estimates.iter().map(estimate));
    parts.push(String::from(
        "The estimate cannot see:\n  \
         - true pairs beyond those unlinked ones, such as pairs that blocking never found. \
         Recall may be lower.\n  \
         - wrong labels. It takes each one to be right.",
    ));
    parts.join("\n\n")
}

fn estimate(estimate: &Estimate) -> String {
    let Estimate { entity, run, .. } = estimate;
    let changes = estimate.alternatives.iter().map(|other| &other.change);
    let width = longest(changes).max(OVERALL.len());
    let mut lines = vec![
        format!(
            "{entity}, in run {run}: estimated from {}, with 95% intervals",
            counted(estimate.labelled, "labelled pair")
        ),
        format!(
            "  {:width$} {:>11}  {:22}  {:22}  F1",
            "", "pairs", "precision", "recall"
        ),
        estimate_row(OVERALL, width, estimate.overall),
    ];
    lines.extend(alternatives(&estimate.alternatives, |name, accuracy| {
        estimate_row(name, width, accuracy)
    }));
    let unlinked = counted(estimate.unlinked_pairs as usize, "unlinked pair");
    lines.push(match estimate.least_score {
        Some(score) => {
            format!("\nMisses were sought among {unlinked}, down to a score of {score:.4}.")
        }
        None => format!(
            "\nMisses were sought among {unlinked} for review, as a model was over the budget."
        ),
    });
    if estimate.is_outdated {
        lines.push(format!(
            "Outdated: the rules or the model have changed since run {run}. Run the job, and draw \
             a new audit before you quote a figure."
        ));
    }
    if estimate.is_within {
        lines.push(String::from(
            "They are all inside one parent cluster, so recall leaves out the parent's own misses.",
        ));
    }
    if estimate.labelled < estimate.sampled {
        lines.push(format!(
            "No label yet: {} of the {} that were drawn. If the hard ones were skipped, the \
             figures are too good.",
            number(estimate.sampled - estimate.labelled),
            counted(estimate.sampled, "pair")
        ));
    }
    lines.join("\n")
}

fn estimate_row(name: &str, width: usize, accuracy: EstimatedAccuracy) -> String {
    let pairs = count(accuracy.pairs);
    let measures = [
        [
            accuracy.precision,
            accuracy.precision_low,
            accuracy.precision_high,
        ],
        [accuracy.recall, accuracy.recall_low, accuracy.recall_high],
    ];
    let is_vague = |[_, low, high]: [f64; 3]| high - low > EstimatedAccuracy::WIDEST_TO_QUOTE;
    let figure = |share: f64, is_vague: bool| {
        if is_vague {
            String::from("    ?")
        } else {
            format!("{share:.3}")
        }
    };
    let [precision, recall] = measures.map(|measure @ [share, low, high]| {
        format!(
            "{} ({low:.3} to {high:.3})",
            figure(share, is_vague(measure))
        )
    });
    let f1 = figure(accuracy.f1, measures.into_iter().any(is_vague));
    format!("  {name:width$} {pairs:>11}  {precision}  {recall}  {f1}")
}

fn mistakes(mistakes: &[Mistake], noun: &str) -> Vec<String> {
    let mut lines = Vec::new();
    for mistake in mistakes {
        let Mistake { id, cause, .. } = mistake;
        let [a, b] = &mistake.records;
        let pairs = counted(mistake.pairs as usize, noun);
        lines.push(format!("{id}: {pairs}, such as {a} and {b}: {cause}"));
    }
    lines
}
