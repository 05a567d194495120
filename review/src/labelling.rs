//! Samples to label: how one is drawn, where it is kept, and how a label is stored.
//!
//! The store keeps an audit, since the estimate needs its design. The pairs for training are only a
//! suggestion that holds until the next run, so they stay in memory. A label is a decision.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, PoisonError};

use idemlink::inspect::Inspector;
use idemlink::{
    Error, Estimate, InputKind, Job, Proposal, Result, RunOptions, SampleOptions, SamplePurpose,
};
use serde::Deserialize;

use crate::actions::{check_form_is_current, same_or_apart, typed_note};
use crate::urls::{self, Url};

/// The most pairs that one draw takes. Each page of a sample reads all of its labels.
pub const MAX_SAMPLE_SIZE: usize = 2000;

/// What a sample is for, as addresses and forms name it.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Purpose {
    Training,
    Audit,
}

impl Purpose {
    pub fn name(self) -> &'static str {
        match self {
            Self::Training => "training",
            Self::Audit => "audit",
        }
    }
}

/// The pairs that were drawn from one run.
#[derive(Clone)]
struct Drawn {
    run: u32,
    pairs: Vec<[String; 2]>,
}

/// Each entity's latest sample for training, which all analysts share.
#[derive(Default)]
pub struct TrainingSamples(Mutex<BTreeMap<String, Drawn>>);

impl TrainingSamples {
    fn by_entity(&self) -> MutexGuard<'_, BTreeMap<String, Drawn>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// An entity's sample, unless a run has come since, which may have renamed its records.
    fn current(&self, inspector: &mut Inspector, entity: &str) -> Result<Option<Drawn>> {
        let drawn = self.by_entity().get(entity).cloned();
        match drawn {
            Some(drawn) if inspector.has_only_updates_after(drawn.run)? => Ok(Some(drawn)),
            _ => Ok(None),
        }
    }
}

/// A sample, and how far its labelling has come.
pub struct SampleProgress {
    /// The run that it was drawn from.
    pub run: u32,
    /// Its pairs, in the order in which to label them.
    pub pairs: Vec<SampledPair>,
    /// What an audit's labels say, once there is one.
    pub estimate: Option<Estimate>,
}

/// Two records to label, each as `source:record_id`.
pub struct SampledPair {
    pub records: [String; 2],
    /// Whether a decision stands on exactly these two.
    pub is_labelled: bool,
}

impl SampleProgress {
    /// Reads an entity's latest sample for a purpose, if it has one.
    pub fn read(
        inspector: &mut Inspector,
        training: &TrainingSamples,
        entity: &str,
        purpose: Purpose,
    ) -> Result<Option<Self>> {
        let mut estimate = None;
        let drawn = match purpose {
            Purpose::Training => training.current(inspector, entity)?,
            Purpose::Audit => inspector.audit(entity)?.map(|audit| {
                estimate = audit.estimate;
                Drawn {
                    run: audit.run,
                    pairs: audit.pairs,
                }
            }),
        };
        let Some(Drawn { run, pairs }) = drawn else {
            return Ok(None);
        };
        let first_records = pairs.iter().map(|[first, _]| first.as_str());
        let mut labelled = BTreeSet::new();
        for view in inspector.decisions_about(entity, first_records)? {
            let [a, b] = [view.decision.a.to_string(), view.decision.b.to_string()];
            labelled.extend([[a.clone(), b.clone()], [b, a]]);
        }
        let pairs = pairs.into_iter().map(|records| SampledPair {
            is_labelled: labelled.contains(&records),
            records,
        });
        Ok(Some(Self {
            run,
            pairs: pairs.collect(),
            estimate,
        }))
    }

    pub fn label_count(&self) -> usize {
        self.pairs.iter().filter(|pair| pair.is_labelled).count()
    }
}

/// The form that draws a sample.
#[derive(Deserialize)]
pub struct DrawForm {
    entity: String,
    #[serde(rename = "for")]
    purpose: Purpose,
    size: usize,
    /// Whether the model is first trained on the labels so far.
    #[serde(default)]
    train: bool,
}

/// Draws a sample, and leads to its first pair. It links all records again, and so takes about as
/// long as a run.
pub fn draw(job: &Job, training: &TrainingSamples, form: DrawForm) -> Result<Url> {
    if !(1..=MAX_SAMPLE_SIZE).contains(&form.size) {
        let message = format!("A sample has from 1 to {MAX_SAMPLE_SIZE} pairs.");
        return Err(Error::input(InputKind::Limit, message));
    }
    if form.train {
        job.train(RunOptions::default())?;
    }
    let options = SampleOptions {
        entity: Some(form.entity.clone()),
        ..SampleOptions::default()
    };
    match form.purpose {
        Purpose::Audit => {
            job.sample(SamplePurpose::Audit, form.size, &options)?;
        }
        Purpose::Training => {
            let sample = job.sample(SamplePurpose::Training, form.size, &options)?;
            let drawn = Drawn {
                run: sample.run.unwrap_or_default(),
                pairs: sample.pairs().map(|pair| pair.map(str::to_owned)).collect(),
            };
            training.by_entity().insert(form.entity.clone(), drawn);
        }
    }
    Ok(urls::sample(&form.entity, form.purpose.name()))
}

/// The form for a label on the records `a` and `b`.
#[derive(Deserialize)]
pub struct LabelForm {
    verdict: String,
    entity: String,
    a: String,
    b: String,
    /// The run that the page showed.
    run: Option<u32>,
    #[serde(default)]
    note: String,
    /// The page to show afterwards.
    #[serde(default)]
    next: String,
}

/// Stores a label just as `decide --from` would. It replaces no other decision.
pub fn label(job: &Job, author: &str, form: LabelForm) -> Result<Url> {
    check_form_is_current(job, form.run)?;
    let proposal = Proposal {
        verdict: same_or_apart(&form.verdict)?,
        entity: form.entity,
        records: [form.a, form.b],
        note: typed_note(&form.note),
        // Like a row of a file, a label concerns only its two records.
        place: Some(String::from("This label")),
    };
    job.decide(&[proposal], author)?;
    Ok(Url::on_site(&form.next))
}
