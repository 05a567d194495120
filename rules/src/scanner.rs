//! Splits the text of a condition, a `where` or a `rank_by` into tokens.
//!
//! The modules `grammar` and `value_parser` add the methods that read larger pieces.

use std::ops::RangeInclusive;

use crate::toml_walk::Node;
use crate::{Count, Field, Named, Problem, Span};

/// Deeper nesting is a mistake, and could overflow the stack.
const MOST_NESTING: usize = 40;

/// A position in the text of one TOML string. It reads by recursive descent.
pub(crate) struct Scanner<'a> {
    text: &'a str,
    /// How many bytes of `text` have been read.
    offset: usize,
    /// How many brackets, keys and `not`s enclose the offset.
    depth: usize,
    node: &'a Node<'a>,
    /// Where `text` starts in the rule file. That is unknown if the string has escapes.
    start_in_file: Option<usize>,
    /// How many names of fields or entities have been read.
    pub values_read: usize,
    pub fields: &'a [Field],
    /// The names of the entities that may stand as values.
    pub entities: &'a [&'a str],
}

impl<'a> Scanner<'a> {
    /// Starts at the beginning of a node's text. It fails if the node is not a string.
    pub fn new(
        node: &'a Node<'a>,
        fields: &'a [Field],
        entities: &'a [&'a str],
    ) -> Result<Self, Problem> {
        Ok(Self {
            text: node.text()?,
            offset: 0,
            depth: 0,
            values_read: 0,
            node,
            start_in_file: node.text_start(),
            fields,
            entities,
        })
    }

    /// Returns the bytes of the next token in `text`. A token is a word or number, a comparison
    /// sign, or any one other character.
    fn next_token(&self) -> Span {
        let rest = self.text[self.offset..].trim_start();
        let word = prefix_length(rest, |c| c.is_alphanumeric() || c == '_' || c == '.');
        let sign = prefix_length(rest, |c| "<>=!&|".contains(c));
        let character = rest.chars().next().map_or(0, char::len_utf8);
        let start = self.text.len() - rest.len();
        start..start + word.max(sign).max(character)
    }

    /// Returns the next token without taking it. At the end of the text it is empty.
    pub fn peek(&self) -> &'a str {
        &self.text[self.next_token()]
    }

    /// Returns the text that is still to be read.
    pub fn unread(&self) -> &'a str {
        &self.text[self.offset..]
    }

    pub fn is_at_end(&self) -> bool {
        self.peek().is_empty()
    }

    /// Returns where the next token is in the rule file.
    pub fn next_span(&self) -> Span {
        self.in_file(self.next_token())
    }

    /// Maps bytes of `text` to bytes of the rule file, or to the whole string if it has escapes.
    fn in_file(&self, bytes: Span) -> Span {
        match self.start_in_file {
            Some(start) => start + bytes.start..start + bytes.end,
            None => self.node.span.clone(),
        }
    }

    /// Moves past the next token.
    pub fn advance(&mut self) {
        self.offset = self.next_token().end;
    }

    /// Takes the next token if it is this one, ignoring case, and returns whether it did.
    pub fn take(&mut self, token: &str) -> bool {
        let found = self.peek().eq_ignore_ascii_case(token);
        if found {
            self.advance();
        }
        found
    }

    /// Returns the error that `what` should come in place of the next token.
    pub fn expected(&self, what: &str) -> Problem {
        let message = match self.peek() {
            "" => format!("the condition ends where {what} should follow"),
            found => format!("expected {what}, not `{found}`"),
        };
        Problem::new(&self.next_span(), message)
    }

    /// Takes the next token, which must be this one.
    pub fn require(&mut self, token: &str) -> Result<(), Problem> {
        if self.take(token) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{token}`")))
        }
    }

    /// Calls `read` one level deeper, unless that is past the limit.
    pub fn nested<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        self.depth += 1;
        if self.depth > MOST_NESTING {
            return Err(Problem::new(
                &self.next_span(),
                format!("this condition is nested too deeply: the limit is {MOST_NESTING}"),
            )
            .help("split it into rules"));
        }
        let inner = read(self);
        self.depth -= 1;
        inner
    }

    /// Reads one or more items with the token `separator` between them.
    pub fn separated<T>(
        &mut self,
        separator: &str,
        read: impl Fn(&mut Self) -> Result<T, Problem>,
    ) -> Result<Vec<T>, Problem> {
        let mut items = vec![read(self)?];
        while self.take(separator) {
            items.push(read(self)?);
        }
        Ok(items)
    }

    /// Takes a name and its opening bracket, or neither.
    pub fn take_call(&mut self, name: &str) -> bool {
        let start = self.offset;
        let is_call = self.take(name) && self.take("(");
        if !is_call {
            self.offset = start;
        }
        is_call
    }

    /// Reads text in quotes, or a number or a date without them.
    pub fn literal(&mut self) -> Result<Named, Problem> {
        let start = self.next_token().start;
        let rest = &self.text[start..];
        let (name, length) = match rest.chars().next() {
            Some(quote @ ('\'' | '"')) => unquote(rest, quote)
                .ok_or_else(|| Problem::new(&self.next_span(), "this quote is never closed"))?,
            Some('0'..='9' | '-') => {
                let length =
                    prefix_length(rest, |c| c.is_ascii_alphanumeric() || ".-/".contains(c));
                (rest[..length].to_owned(), length)
            }
            _ => {
                return Err(self
                    .expected("a number, or text in straight quotes")
                    .help("as in: state = 'NY'"));
            }
        };
        self.offset = start + length;
        Ok(Named {
            name,
            span: self.in_file(start..self.offset),
        })
    }

    /// Reads one of these counts, if one comes next. A count's name is a word such as `records`, or
    /// a whole call such as `count(calls)`.
    pub fn count(&mut self, counts: &[(String, Count)]) -> Result<Option<Count>, Problem> {
        let span = self.next_span();
        if !self.take_call("count") {
            let count = find_count(counts, self.peek());
            if count.is_some() {
                self.advance();
            }
            return Ok(count);
        }
        // A source's name need not be one token, so this takes all up to the bracket.
        let rest = &self.text[self.offset..];
        let counted = &rest[..prefix_length(rest, |c| c != ')')];
        self.offset += counted.len();
        self.require(")")?;
        let name = format!("count({})", counted.trim());
        let Some(count) = find_count(counts, &name) else {
            let names = counts.iter().map(|(name, _)| name.as_str());
            return Err(Problem::unknown(&span, "count", &name, names));
        };
        Ok(Some(count))
    }

    /// Reads the next token with `read`. If that gives nothing, the error says that `what` was
    /// expected.
    pub fn number<T>(
        &mut self,
        what: &str,
        read: impl FnOnce(&str) -> Option<T>,
    ) -> Result<T, Problem> {
        let number = Some(self.peek())
            .filter(|text| !text.is_empty())
            .and_then(read)
            .ok_or_else(|| self.expected(what))?;
        self.advance();
        Ok(number)
    }

    /// Reads a comma, and then a whole number in this range.
    pub fn argument(&mut self, what: &str, range: RangeInclusive<u16>) -> Result<u16, Problem> {
        if !self.take(",") {
            return Err(self.expected(&format!("a comma and {what}")));
        }
        self.number(what, |text| {
            text.parse().ok().filter(|number| range.contains(number))
        })
    }
}

/// Returns the length in bytes of the longest start of `text` whose characters all belong.
fn prefix_length(text: &str, belongs: impl Fn(char) -> bool) -> usize {
    text.find(|c| !belongs(c)).unwrap_or(text.len())
}

/// Reads the quoted literal that `text` starts with, in which a doubled quote stands for one.
/// Returns its content and its length with the quotes, or `None` if it is never closed.
fn unquote(text: &str, quote: char) -> Option<(String, usize)> {
    for ((offset, _), quotes_seen) in text.match_indices(quote).zip(1_usize..) {
        let is_closing = quotes_seen.is_multiple_of(2) && !text[offset + 1..].starts_with(quote);
        if is_closing {
            let content = text[1..offset].replace(&format!("{quote}{quote}"), &quote.to_string());
            return Some((content, offset + 1));
        }
    }
    None
}

fn find_count(counts: &[(String, Count)], wanted: &str) -> Option<Count> {
    let (_, count) = counts.iter().find(|(name, _)| name == wanted)?;
    Some(*count)
}
