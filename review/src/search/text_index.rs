//! A tantivy index of one entity, with a document for each cluster.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use tantivy::collector::{Count, TopDocs};
use tantivy::directory::RamDirectory;
use tantivy::query::{
    BooleanQuery, ConstScoreQuery, DisjunctionMaxQuery, FuzzyTermQuery, Occur, Query, TermQuery,
};
use tantivy::schema::{Field, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::{ReloadPolicy, Result, Searcher, TantivyDocument, Term};

use super::query::{MAX_PHRASES, SearchQuery, StandardForm};
use super::words::{Phrase, closeness, errors_allowed, is_number, may_be_prefix, phrases};

/// How many bytes tantivy may use while it indexes.
const INDEXING_MEMORY: usize = 50_000_000;
/// How many indexed words one word of a query may stand for.
const MAX_SPELLINGS: usize = 40;
/// What a hit adds to its score. It is more than any words can give, so near misses come last.
const HIT_BONUS: f32 = 1_000.0;
/// What a hit adds for each word of the query that is part of one of its values as a whole.
const WHOLE_VALUE_BONUS: f32 = 20.0;
/// A word is common if one in this many documents has it, and at least `MIN_COMMON_DOC_FREQ` do.
const COMMON_IN_ONE_OF: u32 = 10;
const MIN_COMMON_DOC_FREQ: u32 = 100;
/// A search for similar clusters takes the rarest words first, and stops at about this sum of their
/// document frequencies.
const MAX_TOTAL_DOC_FREQ: u32 = 50_000;

/// A fuzzy full-text index, in memory, whose documents are sets of words.
pub struct TextIndex {
    searcher: Searcher,
    field: Field,
}

/// One page of the results of a search.
pub struct Results {
    /// The numbers of the documents on this page that have every word, the best first.
    pub hits: Vec<usize>,
    /// Those that follow them, and have a word only with a typing error, or not at all.
    pub near_misses: Vec<usize>,
    /// How many hits there are on all pages.
    pub hit_count: usize,
    /// How many near misses there are on all pages.
    pub near_miss_count: usize,
    /// Whether even the near misses have only some of the words.
    pub is_partial: bool,
}

/// Whether a word may have typing errors.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Tolerance {
    Exact,
    Near,
}

/// The query for one word or phrase, in all its spellings.
struct Clause {
    query: Box<dyn Query>,
    /// About how many documents it matches, and so has to read.
    doc_freq: u32,
}

impl Clause {
    fn all_of(clauses: Vec<Clause>) -> Self {
        let doc_freqs = clauses.iter().map(|clause| clause.doc_freq);
        let doc_freq = doc_freqs.min().unwrap_or(0);
        let queries = clauses.into_iter().map(|clause| clause.query);
        Self {
            query: Box::new(BooleanQuery::intersection(queries.collect())),
            doc_freq,
        }
    }

    /// The clause that scores as the best of these does.
    fn any_of(mut clauses: Vec<Clause>) -> Self {
        clauses.retain(|clause| clause.doc_freq > 0);
        let doc_freq = clauses.iter().map(|clause| clause.doc_freq).sum();
        let queries = clauses.into_iter().map(|clause| clause.query);
        Self {
            query: Box::new(DisjunctionMaxQuery::new(queries.collect())),
            doc_freq,
        }
    }
}

/// An indexed word that a word of a query may stand for.
struct Spelling {
    word: String,
    closeness: f32,
    doc_freq: u32,
}

impl TextIndex {
    /// Indexes the documents, which are numbered from 0 in this order.
    pub fn build<'w>(
        documents: impl Iterator<Item = impl Iterator<Item = &'w str>>,
    ) -> Result<Self> {
        let mut schema = Schema::builder();
        let indexing = TextFieldIndexing::default()
            .set_tokenizer("raw")
            .set_fieldnorms(false);
        let field = schema.add_text_field(
            "words",
            TextOptions::default().set_indexing_options(indexing),
        );
        // There is one segment, so that documents keep their numbers.
        let builder = tantivy::Index::builder().schema(schema.build());
        let mut writer =
            builder.single_segment_index_writer(RamDirectory::create(), INDEXING_MEMORY)?;
        for words in documents {
            let mut document = TantivyDocument::new();
            for word in BTreeSet::from_iter(words) {
                document.add_text(field, word);
            }
            writer.add_document(document)?;
        }
        let reader = writer
            .finalize()?
            .reader_builder()
            .reload_policy(ReloadPolicy::Manual)
            .try_into()?;
        Ok(Self {
            searcher: reader.searcher(),
            field,
        })
    }

    fn term(&self, word: &str) -> Term {
        Term::from_field_text(self.field, word)
    }

    /// The indexed words that may be meant, each with how many documents have it.
    fn spellings(&self, word: &str, tolerance: Tolerance) -> Result<BTreeMap<String, u32>> {
        let mut found = BTreeMap::new();
        let errors = match tolerance {
            Tolerance::Exact => 0,
            Tolerance::Near => errors_allowed(word),
        };
        let near = FuzzyTermQuery::new(self.term(word), errors, true);
        let longer =
            may_be_prefix(word).then(|| FuzzyTermQuery::new_prefix(self.term(word), 0, true));
        for segment in self.searcher.segment_readers() {
            let index = segment.inverted_index(self.field)?;
            for query in [&near].into_iter().chain(&longer) {
                let mut terms = index.terms().search(query.automaton()?).into_stream()?;
                while let Some((term, info)) = terms.next() {
                    found.insert(String::from_utf8_lossy(term).into_owned(), info.doc_freq);
                }
            }
        }
        Ok(found)
    }

    /// The clause for one word. tantivy scores all fuzzy hits alike, so each spelling is given a
    /// score here: the closer and the rarer, the higher.
    fn word_clause(&self, word: &str, weight: f32, tolerance: Tolerance) -> Result<Clause> {
        let mut found = self.spellings(word, tolerance)?;
        // A number that is in the index was hardly mistyped, and those near it are unrelated.
        if is_number(word) && found.contains_key(word) {
            found.retain(|spelling, _| spelling == word);
        }
        let mut spellings: Vec<_> = found
            .into_iter()
            .map(|(spelling, doc_freq)| Spelling {
                closeness: closeness(word, &spelling),
                word: spelling,
                doc_freq,
            })
            .collect();
        spellings
            .sort_by_key(|spelling| Reverse((spelling.closeness.to_bits(), spelling.doc_freq)));
        spellings.truncate(MAX_SPELLINGS);
        let mut doc_freq = 0;
        let mut queries: Vec<Box<dyn Query>> = Vec::new();
        for spelling in spellings {
            // Counting the closer spellings too keeps a rare misspelling behind the word itself.
            doc_freq += spelling.doc_freq;
            let score = weight * spelling.closeness * self.rarity(doc_freq);
            queries.push(self.term_query(&spelling.word, score));
        }
        Ok(Clause {
            query: Box::new(DisjunctionMaxQuery::new(queries)),
            doc_freq,
        })
    }

    fn rarity(&self, doc_freq: u32) -> f32 {
        (1.0 + self.searcher.num_docs() as f32 / doc_freq.max(1) as f32).ln()
    }

    fn term_query(&self, word: &str, score: f32) -> Box<dyn Query> {
        let query = TermQuery::new(self.term(word), IndexRecordOption::Basic);
        Box::new(ConstScoreQuery::new(Box::new(query), score))
    }

    /// The clause for all words of a standard form. Cleaning wrote those, so none is mistyped.
    fn standard_form_clause(&self, form: &StandardForm, weight: f32) -> Result<Clause> {
        let mut words = Vec::new();
        for word in form {
            let doc_freq = self.searcher.doc_freq(&self.term(word))? as u32;
            let score = weight * self.rarity(doc_freq) / form.len() as f32;
            let query = self.term_query(word, score);
            words.push(Clause { query, doc_freq });
        }
        Ok(Clause::all_of(words))
    }

    /// The clause that matches all the words of a phrase, each as typed or in a standard form, or
    /// else any of its joined forms.
    fn phrase_clause(
        &self,
        query: &SearchQuery,
        phrase: &Phrase,
        tolerance: Tolerance,
    ) -> Result<Clause> {
        let mut alternatives = Vec::new();
        // What looks like one number may be two, such as a phone number and a house number.
        if !phrase.is_one_number || tolerance == Tolerance::Near {
            let weight = 1.0 / phrase.words.len() as f32;
            let mut words = Vec::new();
            for word in &phrase.words {
                let mut forms = vec![self.word_clause(word, weight, tolerance)?];
                for form in query.standard_forms(word) {
                    forms.push(self.standard_form_clause(form, weight)?);
                }
                words.push(Clause::any_of(forms));
            }
            alternatives.push(Clause::all_of(words));
        }
        let joined: Vec<&String> = match tolerance {
            Tolerance::Exact => phrase.whole_numbers().collect(),
            Tolerance::Near => phrase.joined.iter().collect(),
        };
        for (number, rank) in joined.into_iter().zip(1..) {
            alternatives.push(self.word_clause(number, 1.0 / rank as f32, tolerance)?);
        }
        Ok(Clause::any_of(alternatives))
    }

    /// The query for the hits: the documents that have every word.
    fn exact_query(&self, query: &SearchQuery) -> Result<BooleanQuery> {
        let mut clauses = Vec::new();
        for phrase in &query.phrases {
            let clause = self.phrase_clause(query, phrase, Tolerance::Exact)?;
            clauses.push((occurrence(query.is_optional(phrase)), clause.query));
        }
        Ok(BooleanQuery::new(clauses))
    }

    /// Ranks the hits before all else, and first those with the query's very value. So a house comes
    /// before the flats in it, and `40 W 9 ST` before `9 W 40 ST`.
    fn ranked_hits(&self, query: &SearchQuery, exact: BooleanQuery) -> BooleanQuery {
        let hits: Box<dyn Query> = Box::new(ConstScoreQuery::new(Box::new(exact), HIT_BONUS));
        let mut clauses = vec![(Occur::Must, hits)];
        for (value, &length) in &query.whole_values {
            let bonus = WHOLE_VALUE_BONUS * length as f32;
            clauses.push((Occur::Should, self.term_query(value, bonus)));
        }
        BooleanQuery::new(clauses)
    }

    /// The query that allows typing errors. If there is a rare word, the common ones only affect
    /// the ranking, since sources often leave them out.
    fn near_query(&self, query: &SearchQuery, clauses: &[Clause]) -> BooleanQuery {
        let common = (self.searcher.num_docs() as u32 / COMMON_IN_ONE_OF).max(MIN_COMMON_DOC_FREQ);
        let phrases = query.phrases.iter().zip(clauses);
        let has_rare = phrases
            .clone()
            .any(|(phrase, clause)| clause.doc_freq < common && !query.is_optional(phrase));
        let occurrences = phrases.map(|(phrase, clause)| {
            let is_optional = query.is_optional(phrase) || has_rare && clause.doc_freq >= common;
            (occurrence(is_optional), clause.query.box_clone())
        });
        BooleanQuery::new(occurrences.collect())
    }

    /// Up to `count` documents after the best `skipped`, and how many match in all.
    fn best(&self, query: &dyn Query, skipped: usize, count: usize) -> Result<(Vec<usize>, usize)> {
        let skipped = skipped.min(self.searcher.num_docs() as usize);
        let top = TopDocs::with_limit(count)
            .and_offset(skipped)
            .order_by_score();
        let (best, total) = self.searcher.search(query, &(top, Count))?;
        let documents = best.into_iter().map(|(_, found)| found.doc_id as usize);
        Ok((documents.collect(), total))
    }

    /// The hits, and then the near misses. If there is neither, the documents with any word of the
    /// query are the near misses.
    pub fn search(&self, query: &SearchQuery, skipped: usize, count: usize) -> Result<Results> {
        let exact = self.exact_query(query)?;
        let hit_count = self.searcher.search(&exact, &Count)?;
        let mut clauses = Vec::new();
        for phrase in &query.phrases {
            clauses.push(self.phrase_clause(query, phrase, Tolerance::Near)?);
        }
        let exact_or_near = BooleanQuery::union(vec![
            Box::new(self.ranked_hits(query, exact)),
            Box::new(self.near_query(query, &clauses)),
        ]);
        let (mut hits, mut total) = self.best(&exact_or_near, skipped, count)?;
        let is_partial = total == 0;
        if is_partial {
            let with_any = clauses.into_iter().map(|clause| clause.query).collect();
            (hits, total) = self.best(&BooleanQuery::union(with_any), skipped, count)?;
        }
        let near_misses = hits.split_off(hit_count.saturating_sub(skipped).min(hits.len()));
        Ok(Results {
            hits,
            near_misses,
            hit_count,
            near_miss_count: total - hit_count,
            is_partial,
        })
    }

    /// The documents that share the most, and the rarest, of these values' words.
    pub fn similar<'t>(
        &self,
        values: impl Iterator<Item = &'t str>,
        count: usize,
    ) -> Result<Vec<usize>> {
        // Each phrase counts as one word, which for a long number is its joined digits.
        let distinct_words: BTreeSet<String> = values
            .flat_map(phrases)
            .filter_map(|phrase| phrase.joined.into_iter().chain(phrase.words).next())
            .collect();
        let mut words = Vec::new();
        for word in distinct_words {
            words.push((self.searcher.doc_freq(&self.term(&word))?, word));
        }
        // A number that only one document has leads to no other. A word that rare is kept, since it
        // may be a misspelling.
        words.retain(|(doc_freq, word)| *doc_freq > 1 || !is_number(word));
        words.sort_unstable();
        let mut queries = Vec::new();
        let mut doc_freq = 0;
        for (_, word) in words.iter().take(2 * MAX_PHRASES) {
            let clause = self.word_clause(word, 1.0, Tolerance::Near)?;
            if queries.is_empty() || doc_freq + clause.doc_freq <= MAX_TOTAL_DOC_FREQ {
                doc_freq += clause.doc_freq;
                queries.push(clause.query);
            }
        }
        let (best, _) = self.best(&BooleanQuery::union(queries), 0, count)?;
        Ok(best)
    }
}

fn occurrence(is_optional: bool) -> Occur {
    if is_optional {
        Occur::Should
    } else {
        Occur::Must
    }
}
