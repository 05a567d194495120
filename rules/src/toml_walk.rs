//! Reads TOML values together with their places in the file.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::{Named, Problem, Span};

/// The longest name in bytes. With an extension, it still fits a file's name.
pub(crate) const LONGEST_NAME: usize = 200;

/// Parses the text of a rule file as TOML.
pub(crate) fn parse(text: &str) -> Result<Spanned<DeValue<'_>>, Problem> {
    let table = DeTable::parse(text).map_err(|error| syntax_problem(&error, text))?;
    Ok(Spanned::new(0..0, DeValue::Table(table.into_inner())))
}

/// Describes an error in the TOML itself, with help for the two most common causes.
fn syntax_problem(error: &toml::de::Error, text: &str) -> Problem {
    let span = error.span().unwrap_or(0..0);
    let problem = Problem::new(
        &span,
        format!("this is not valid TOML: {}", error.message()),
    );
    let before = &text[..text.floor_char_boundary(span.start)];
    let line = text
        .lines()
        .nth(before.matches('\n').count())
        .unwrap_or_default();
    if line.contains(['“', '”', '‘', '’']) {
        problem.help("use straight quotes, not curly ones")
    } else if line.contains('\\') {
        problem.help("put a path with backslashes in 'single quotes'")
    } else {
        problem
    }
}

/// A TOML value, with the key that it stands under. The items of a list have the list's key.
#[derive(Clone)]
pub(crate) struct Node<'a> {
    pub key: &'a str,
    pub key_span: Span,
    /// Where the value stands in the file.
    pub span: Span,
    value: &'a DeValue<'a>,
    /// The text of the whole file.
    file: &'a str,
}

/// A table whose keys have all been checked against those that it may have.
pub(crate) struct Keys<'a> {
    owner: Node<'a>,
    entries: Vec<Node<'a>>,
}

impl<'a> Node<'a> {
    /// Returns the table that is the whole file.
    pub fn root(document: &'a Spanned<DeValue<'a>>, file: &'a str) -> Self {
        Self {
            key: "",
            key_span: 0..0,
            span: 0..0,
            value: document.get_ref(),
            file,
        }
    }

    /// Returns a problem that points at the value.
    pub fn problem(&self, message: impl Into<String>) -> Problem {
        Problem::new(&self.span, message)
    }

    /// Returns a problem that points at the key.
    pub fn key_problem(&self, message: impl Into<String>) -> Problem {
        Problem::new(&self.key_span, message)
    }

    /// Returns the problem that the value must be `what`.
    pub fn expected(&self, what: &str) -> Problem {
        self.problem(format!("`{}` must be {what}", self.key))
    }

    pub fn is_table(&self) -> bool {
        self.value.is_table()
    }

    pub fn is_bool(&self) -> bool {
        self.value.is_bool()
    }

    /// Returns the entries of a table with keys of the user's choosing, in the file's order.
    pub fn entries(&self) -> Result<Vec<Node<'a>>, Problem> {
        let table = self
            .value
            .as_table()
            .ok_or_else(|| self.expected("a table"))?;
        let entries = table.iter().map(|(key, value)| Node {
            key: key.get_ref(),
            key_span: key.span(),
            span: value.span(),
            value: value.get_ref(),
            file: self.file,
        });
        Ok(entries.collect())
    }

    /// Returns the entry under `key`, if this is a table that has one. It checks nothing else.
    pub fn entry(&self, key: &str) -> Option<Node<'a>> {
        self.entries()
            .ok()?
            .into_iter()
            .find(|entry| entry.key == key)
    }

    /// Reads a table that may have only the `valid` keys.
    pub fn table(&self, valid: &[&str]) -> Result<Keys<'a>, Problem> {
        let entries = self.entries()?;
        match entries.iter().find(|entry| !valid.contains(&entry.key)) {
            Some(stray) => Err(Problem::unknown(
                &stray.key_span,
                "key",
                stray.key,
                valid.iter().copied(),
            )),
            None => Ok(Keys {
                owner: self.clone(),
                entries,
            }),
        }
    }

    /// Returns the items of a list. A lone value is a list of one.
    pub fn items(&self) -> Vec<Node<'a>> {
        match self.value.as_array() {
            Some(list) => list
                .iter()
                .map(|item| Node {
                    span: item.span(),
                    value: item.get_ref(),
                    ..self.clone()
                })
                .collect(),
            None => vec![self.clone()],
        }
    }

    /// Reads a string.
    pub fn text(&self) -> Result<&'a str, Problem> {
        self.value
            .as_str()
            .ok_or_else(|| self.expected("text in quotes"))
    }

    /// Reads a string that names something, and so cannot be blank. Outer spaces are dropped.
    pub fn name(&self) -> Result<Named, Problem> {
        match self.text()?.trim() {
            "" => Err(self.problem(format!("`{}` is empty", self.key))),
            name => Ok(Named {
                name: name.to_owned(),
                span: self.span.clone(),
            }),
        }
    }

    /// Reads a data value. A number, date or boolean without quotes reads as it was typed.
    pub fn literal(&self) -> Result<&'a str, Problem> {
        match self.value {
            DeValue::String(text) => Ok(text),
            DeValue::Array(_) | DeValue::Table(_) => Err(self.expected("a single value")),
            _ => Ok(&self.file[self.span.clone()]),
        }
    }

    /// Reads `true` or `false`.
    pub fn flag(&self) -> Result<bool, Problem> {
        self.value
            .as_bool()
            .ok_or_else(|| self.expected("true or false, without quotes"))
    }

    /// Reads a whole number that is `least` or more.
    pub fn count(&self, least: u64) -> Result<u64, Problem> {
        let count = self
            .value
            .as_integer()
            .and_then(|number| u64::from_str_radix(number.as_str(), number.radix()).ok());
        count
            .filter(|&count| count >= least)
            .ok_or_else(|| self.expected(&format!("a whole number, {least} or more")))
    }

    /// Reads a number from 0 to 1.
    pub fn share(&self) -> Result<f64, Problem> {
        let share = self.literal().ok().and_then(|text| text.parse().ok());
        share
            .filter(|share| (0.0..=1.0).contains(share))
            .ok_or_else(|| self.expected("a share from 0 to 1, such as 0.3"))
    }

    /// Reads one of a fixed set of words, ignoring case. `what` is the noun for them in an error.
    pub fn choice<T: Copy>(&self, what: &str, choices: &[(&str, T)]) -> Result<T, Problem> {
        let word = self.text()?.trim();
        let found = choices
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(word))
            .map(|&(_, choice)| choice);
        found.ok_or_else(|| {
            Problem::unknown(
                &self.span,
                what,
                word,
                choices.iter().map(|&(name, _)| name),
            )
        })
    }

    /// Returns where a string's text starts in the file, or `None` if escapes make the two differ.
    pub fn text_start(&self) -> Option<usize> {
        Some(self.span.start + self.file[self.span.clone()].find(self.value.as_str()?)?)
    }

    /// Returns the key, having checked that it can be a name in the store and the outputs.
    pub fn label(&self, what: &str) -> Result<String, Problem> {
        if self.key.len() <= LONGEST_NAME && !self.key.contains(char::is_control) {
            return Ok(self.key.to_owned());
        }
        let message = format!("this cannot be the name of {what}");
        let help = format!("use no control character, and at most {LONGEST_NAME} bytes");
        Err(self.key_problem(message).help(help))
    }

    /// Returns the key, having checked that it can be a name in conditions, file names and SQL too.
    pub fn identifier(&self, what: &str) -> Result<String, Problem> {
        let is_word = self.key.starts_with(char::is_alphabetic)
            && self.key.chars().all(|c| c.is_alphanumeric() || c == '_');
        if is_word {
            return self.label(what);
        }
        Err(self
            .key_problem(format!("`{}` cannot be the name of {what}", self.key))
            .help("start with a letter, and use only letters, digits and _"))
    }
}

impl<'a> Keys<'a> {
    pub fn get(&self, key: &str) -> Option<&Node<'a>> {
        self.entries.iter().find(|entry| entry.key == key)
    }

    /// Reads the value under `key`, if there is one.
    pub fn read<T>(
        &self,
        key: &str,
        read: impl FnOnce(&Node<'a>) -> Result<T, Problem>,
    ) -> Result<Option<T>, Problem> {
        self.get(key).map(read).transpose()
    }

    /// Reads `description`. A blank one, as in a file that is still to be filled in, is none.
    pub fn description(&self) -> Result<Option<String>, Problem> {
        let text = self.read("description", Node::text)?.map(str::trim);
        Ok(text.filter(|text| !text.is_empty()).map(str::to_owned))
    }

    /// Reads each item of the list under `key`.
    pub fn list<T>(
        &self,
        key: &str,
        read: impl FnMut(&Node<'a>) -> Result<T, Problem>,
    ) -> Result<Vec<T>, Problem> {
        self.get(key)
            .map(Node::items)
            .unwrap_or_default()
            .iter()
            .map(read)
            .collect()
    }

    /// Returns the value under `key`. If there is none, the error shows the `example`.
    pub fn require(&self, key: &str, example: &str) -> Result<&Node<'a>, Problem> {
        let span = if self.owner.span.is_empty() {
            &self.owner.key_span
        } else {
            &self.owner.span
        };
        self.get(key).ok_or_else(|| {
            Problem::new(span, format!("`{key}` is missing"))
                .help(format!("add it, as in:\n{example}"))
        })
    }
}
