//! Splits text into the words that search compares: without case, accents or punctuation.

use std::ops::RangeInclusive;

/// How many digits a number may have that people write in groups, such as a phone number.
const GROUPED_DIGITS: RangeInclusive<usize> = 7..=18;
/// How many digits of such a number are left without a country code, and without an area code.
const SUFFIX_LENGTHS: [usize; 2] = [10, 7];
/// How many digits a phone number has with its area code, and perhaps a country code.
const PHONE_DIGITS: RangeInclusive<usize> = 10..=13;
/// How many digits the last group of a phone number has at most. A postcode has more.
const LONGEST_LAST_GROUP: usize = 4;
/// A longer word is cut to this length.
const MAX_WORD_LENGTH: usize = 40;
/// A value of up to this many words can also be found without its spaces.
const MAX_JOINED_WORDS: usize = 4;

/// Whether a word has no letters.
pub fn is_number(word: &str) -> bool {
    !word.contains(char::is_alphabetic)
}

/// Splits text into runs of letters and runs of digits, in lower-case ASCII. An apostrophe is
/// dropped, and does not split a word.
pub fn tokens(text: &str) -> Vec<String> {
    let mut folded = deunicode::deunicode_with_tofu_cow(text, " ")
        .as_bytes()
        .to_ascii_lowercase();
    folded.retain(|&byte| byte != b'\'');
    let runs = folded
        .chunk_by(|&a, &b| are_same_class(a, b))
        .filter(|run| run[0].is_ascii_alphanumeric());
    runs.map(|run| String::from_utf8_lossy(&run[..run.len().min(MAX_WORD_LENGTH)]).into_owned())
        .collect()
}

/// Whether two bytes are both letters, both digits, or both neither.
fn are_same_class(a: u8, b: u8) -> bool {
    a.is_ascii_alphabetic() == b.is_ascii_alphabetic() && a.is_ascii_digit() == b.is_ascii_digit()
}

/// Something that was written as one or more words, and may be written as one elsewhere.
pub struct Phrase {
    /// The words as they were written, with no leading zeros.
    pub words: Vec<String>,
    /// For a long number, its digits without the gaps, and then its suffixes. It is otherwise
    /// empty.
    pub joined: Vec<String>,
    /// Whether it is written as a phone number is. Its groups then mean nothing one by one.
    pub is_one_number: bool,
}

impl Phrase {
    /// The joined forms that are the same number: all but the one without an area code.
    pub fn whole_numbers(&self) -> impl Iterator<Item = &String> {
        let count = self.joined.len().saturating_sub(1).max(1);
        self.joined.iter().take(count)
    }
}

fn without_leading_zeros(word: &str) -> String {
    let rest = word.trim_start_matches('0');
    String::from(if rest.is_empty() { "0" } else { rest })
}

/// Splits text into phrases. Adjacent numbers make one phrase if together they are as long as a
/// phone number, and every other word is a phrase alone.
pub fn phrases(text: &str) -> Vec<Phrase> {
    let mut phrases = Vec::new();
    for run in tokens(text).chunk_by(|a, b| is_number(a) && is_number(b)) {
        let words = run.iter().map(|word| without_leading_zeros(word));
        let digits = run.concat();
        if is_number(&digits) && GROUPED_DIGITS.contains(&digits.len()) {
            let lengths = [digits.len()]
                .into_iter()
                .chain(SUFFIX_LENGTHS.into_iter().filter(|&end| end < digits.len()));
            let joined = lengths
                .map(|length| without_leading_zeros(&digits[digits.len() - length..]))
                .collect();
            let ends_as_phone = run.len() == 1 || run[run.len() - 1].len() <= LONGEST_LAST_GROUP;
            phrases.push(Phrase {
                words: words.collect(),
                joined,
                is_one_number: PHONE_DIGITS.contains(&digits.len()) && ends_as_phone,
            });
        } else {
            phrases.extend(words.map(|word| Phrase {
                words: vec![word],
                joined: Vec::new(),
                is_one_number: false,
            }));
        }
    }
    phrases
}

/// All the words that a value can be found by.
///
/// For a short value, those include its last words written as one, so that `delacruz` finds
/// `De La Cruz`.
pub fn words(text: &str) -> Vec<String> {
    let phrases = phrases(text).into_iter();
    let mut words: Vec<String> = phrases
        .flat_map(|phrase| phrase.words.into_iter().chain(phrase.joined))
        .collect();
    if words.len() <= MAX_JOINED_WORDS && !words.iter().any(|word| is_number(word)) {
        let suffixes: Vec<String> = (0..words.len().saturating_sub(1))
            .map(|start| words[start..].concat())
            .collect();
        words.extend(suffixes);
    }
    words
}

/// One word for all of a cleaned value whose words say little one by one, such as `40 W 9 ST`. That
/// is one of several words, with a number among them. The mark keeps it from any word of a query.
pub fn whole_value(cleaned: &str) -> Option<String> {
    let is_mixed = cleaned.contains(' ') && cleaned.contains(|c: char| c.is_ascii_digit());
    let is_short = cleaned.len() <= MAX_WORD_LENGTH;
    (is_mixed && is_short).then(|| format!("===={}", cleaned.replace(char::is_whitespace, "_")))
}

/// How many typing errors a word may have. Short words and numbers have too many neighbours for
/// any.
pub fn errors_allowed(word: &str) -> u8 {
    match (is_number(word), word.len()) {
        (true, ..=7) | (false, ..=2) => 0,
        (true, _) | (false, ..=5) => 1,
        (false, _) => 2,
    }
}

/// Whether a word is long enough to stand for those that it starts.
pub fn may_be_prefix(word: &str) -> bool {
    word.len() >= 3 && !is_number(word)
}

/// Whether an indexed word is the word of a query, which may be cut short. Any other is at best a
/// near miss.
pub fn is_hit(query_word: &str, indexed_word: &str) -> bool {
    indexed_word == query_word || may_be_prefix(query_word) && indexed_word.starts_with(query_word)
}

/// How well an indexed word matches a word of a query, from 0 to 1.
pub fn closeness(query_word: &str, indexed_word: &str) -> f32 {
    match strsim::osa_distance(query_word, indexed_word) {
        0 => 1.0,
        1 if errors_allowed(query_word) >= 1 => 0.7,
        _ if may_be_prefix(query_word) && indexed_word.starts_with(query_word) => 0.6,
        2 if errors_allowed(query_word) >= 2 => 0.4,
        _ => 0.0,
    }
}
