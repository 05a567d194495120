//! Reads the text of a condition. `not` binds tightest, then `and`, then `or`.

use idemlink_fields::{FieldType, Key, magnitude};

use crate::toml_walk::Node;
use crate::{Bar, Condition, EditKind, Field, Measure, Problem, Span, Test, Value, fields};

/// Deeper nesting is a mistake, and could overflow the stack.
const MOST_NESTING: usize = 40;

/// Scores are compared with a little slack for rounding, which a strict bound must clear.
const STRICTLY: f64 = 1e-9;
const MOST_NEAREST: u16 = 1000;

const TESTS: [&str; 13] = [
    "same",
    "differ",
    "missing",
    "swapped",
    "levenshtein",
    "damerau",
    "jaro_winkler",
    "token_overlap",
    "days_apart",
    "difference",
    "nearest",
    "probability",
    "at_least",
];

const KEYS: [Key; 13] = [
    Key::Soundex,
    Key::Metaphone,
    Key::Nysiis,
    Key::MatchCode(0),
    Key::Nickname,
    Key::Prefix(0),
    Key::Year,
    Key::Month,
    Key::Day,
    Key::Building,
    Key::HouseNumber,
    Key::StreetName,
    Key::Unit,
];

pub(crate) fn parse(node: &Node, fields: &[Field]) -> Result<Condition, Problem> {
    let text = node.text()?;
    let mut parser = Parser { text, at: 0, depth: 0, node, fields };
    let condition = parser.any()?;
    match parser.peek() {
        "" => Ok(condition),
        _ => Err(parser.expected("`and`, `or` or the end of the condition")),
    }
}

fn share(text: &str) -> Option<f64> {
    text.parse().ok().filter(|share| (0.0..=1.0).contains(share))
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    depth: usize,
    node: &'a Node<'a>,
    fields: &'a [Field],
}

impl<'a> Parser<'a> {
    /// The bytes of the next token: a word or number, a comparison, or any one character.
    fn next_token(&self) -> Span {
        let rest = self.text[self.at..].trim_start();
        let run = |belongs: fn(char) -> bool| rest.find(|c| !belongs(c)).unwrap_or(rest.len());
        let word = run(|c| c.is_alphanumeric() || c == '_' || c == '.');
        let length = word.max(run(|c| "<>=!&|".contains(c))).max(rest.chars().next().map_or(0, char::len_utf8));
        let start = self.text.len() - rest.len();
        start..start + length
    }

    fn peek(&self) -> &'a str {
        &self.text[self.next_token()]
    }

    fn here(&self) -> Span {
        self.node.span_within(&self.next_token())
    }

    fn advance(&mut self) {
        self.at = self.next_token().end;
    }

    fn take(&mut self, token: &str) -> bool {
        let found = self.peek().eq_ignore_ascii_case(token);
        if found {
            self.advance();
        }
        found
    }

    fn expected(&self, what: &str) -> Problem {
        match self.peek() {
            "" => Problem::new(&self.here(), format!("the condition ends where {what} should follow")),
            found => Problem::new(&self.here(), format!("expected {what}, not `{found}`")),
        }
    }

    fn require(&mut self, token: &str) -> Result<(), Problem> {
        if self.take(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T, Problem>) -> Result<T, Problem> {
        self.depth += 1;
        if self.depth > MOST_NESTING {
            return Err(Problem::new(&self.here(), "this condition is nested too deeply").help("split it into rules"));
        }
        let inner = read(self);
        self.depth -= 1;
        inner
    }

    fn separated<T>(&mut self, by: &str, read: fn(&mut Self) -> Result<T, Problem>) -> Result<Vec<T>, Problem> {
        let mut items = vec![read(self)?];
        while self.take(by) {
            items.push(read(self)?);
        }
        Ok(items)
    }

    fn any(&mut self) -> Result<Condition, Problem> {
        let mut parts = self.separated("or", Self::all)?;
        Ok(if parts.len() == 1 { parts.remove(0) } else { Condition::Any(parts) })
    }

    fn all(&mut self) -> Result<Condition, Problem> {
        let mut parts = self.separated("and", Self::operand)?;
        Ok(if parts.len() == 1 { parts.remove(0) } else { Condition::All(parts) })
    }

    fn operand(&mut self) -> Result<Condition, Problem> {
        if self.take("not") {
            return Ok(Condition::Not(Box::new(self.nested(Self::operand)?)));
        }
        if self.take("(") {
            let inner = self.nested(Self::any)?;
            self.require(")")?;
            return Ok(inner);
        }
        let name = self.test_name()?;
        if name == "probability" {
            return self.probability();
        }
        self.require("(")?;
        if name == "nearest" {
            return self.nearest();
        }
        if name == "at_least" {
            return self.nested(Self::at_least);
        }
        let values_at = self.here();
        let values = self.separated(",", Self::value)?;
        self.require(")")?;
        self.test(name, values, &values_at).map(Condition::Test)
    }

    fn test_name(&mut self) -> Result<&'static str, Problem> {
        if let Some(name) = TESTS.into_iter().find(|name| self.take(name)) {
            return Ok(name);
        }
        let word = self.peek();
        if self.fields.iter().any(|field| field.name == word) || KEYS.iter().any(|key| key.name() == word) {
            return Err(Problem::new(&self.here(), format!("`{word}` is a value, not a test"))
                .help("put it inside a test, such as same(…)"));
        }
        if word.starts_with(char::is_alphabetic) {
            return Err(Problem::unknown(&self.here(), "test", word, TESTS));
        }
        Err(self.expected("a test such as same(…)"))
    }

    fn probability(&mut self) -> Result<Condition, Problem> {
        let Some(sign) = [">=", ">", "<", "<="].into_iter().find(|sign| self.take(sign)) else {
            return Err(self.expected("`>=`").help("as in: probability >= 0.9, or probability >= cut"));
        };
        let bar = if self.take("cut") {
            Bar::Cut
        } else {
            let least = self.number("a number from 0 to 1, or `cut`", share)?;
            Bar::Fixed(if matches!(sign, ">" | "<=") { least + STRICTLY } else { least })
        };
        let test = Condition::Test(Test::Probability(bar));
        Ok(if sign.starts_with('<') { Condition::Not(Box::new(test)) } else { test })
    }

    fn nearest(&mut self) -> Result<Condition, Problem> {
        let value = self.value()?;
        let count = self.argument(&format!("a number of texts from 1 to {MOST_NEAREST}"), 1..=MOST_NEAREST)?;
        self.require(")")?;
        Ok(Condition::Test(Test::Near(value, Measure::Nearest(count.into()))))
    }

    fn at_least(&mut self) -> Result<Condition, Problem> {
        let count_at = self.here();
        let least = self.number("how many tests must hold", |text| text.parse::<usize>().ok())?;
        self.require(",")?;
        let parts = self.separated(",", Self::any)?;
        self.require(")")?;
        if !(1..=parts.len()).contains(&least) {
            let message =
                format!("`at_least` has {0} to choose from, so its number must be from 1 to {0}", parts.len());
            return Err(Problem::new(&count_at, message));
        }
        Ok(Condition::AtLeast(least, parts))
    }

    fn test(&mut self, name: &str, values: Vec<Value>, at: &Span) -> Result<Test, Problem> {
        Ok(match (name, values.as_slice()) {
            ("same", _) => Test::Same(values),
            ("swapped", [first, second]) if first != second => Test::Swapped(first.clone(), second.clone()),
            ("swapped", _) => return Err(Problem::new(at, "`swapped` takes two different fields")),
            ("differ", [value]) => Test::Differ(value.clone()),
            ("missing", [value]) => Test::Missing(value.clone()),
            (_, [value]) => Test::Near(value.clone(), self.measure(name, value, at)?),
            _ => {
                return Err(Problem::new(
                    at,
                    format!("`{name}` takes one value, which it compares between two records"),
                )
                .help("write one test per value, and join them with `and` or `or`"));
            }
        })
    }

    fn measure(&mut self, name: &str, value: &Value, at: &Span) -> Result<Measure, Problem> {
        let kind = value.kind(self.fields);
        let unfit = |needed: &str| {
            let described = value.describe(self.fields);
            Problem::new(at, format!("`{name}` needs {needed}, and `{described}` has the type {}", kind.name()))
        };
        match name {
            "days_apart" if kind != FieldType::Date => return Err(unfit("a date")),
            "difference" if kind == FieldType::Date => return Err(unfit("a number").help("use days_apart")),
            "difference" if kind != FieldType::Number && value.keys.is_empty() => return Err(unfit("a number")),
            _ => {}
        }
        let is_likeness = matches!(name, "jaro_winkler" | "token_overlap");
        let (inclusive, strict) = if is_likeness { (">=", ">") } else { ("<=", "<") };
        let is_strict = self.take(strict);
        if !is_strict && !self.take(inclusive) {
            let example = if is_likeness { "0.9" } else { "2" };
            return Err(self
                .expected(&format!("`{inclusive}`"))
                .help(format!("as in: {name}(…) {inclusive} {example}")));
        }
        if is_likeness {
            let least = self.number("a number from 0 to 1", share)?;
            let least = if is_strict { least + STRICTLY } else { least };
            return Ok(if name == "jaro_winkler" { Measure::JaroWinkler(least) } else { Measure::TokenOverlap(least) });
        }
        let below = |bound: i128| Some(bound - i128::from(is_strict)).filter(|&most| most >= 0);
        if name == "difference" {
            let amount = |text: &str| magnitude(FieldType::Number, &format!("0{text}")).and_then(below);
            return self.number("a number that a difference can be within", amount).map(Measure::Difference);
        }
        let whole = |text: &str| text.parse::<u32>().ok().map(i128::from).and_then(below);
        let most = self.number("a whole number that a distance can be within", whole)?;
        Ok(match name {
            "levenshtein" => Measure::Edits(EditKind::Levenshtein, most as usize),
            "damerau" => Measure::Edits(EditKind::Damerau, most as usize),
            _ => Measure::DaysApart(most),
        })
    }

    fn number<T>(&mut self, what: &str, read: impl FnOnce(&str) -> Option<T>) -> Result<T, Problem> {
        let number =
            Some(self.peek()).filter(|text| !text.is_empty()).and_then(read).ok_or_else(|| self.expected(what))?;
        self.advance();
        Ok(number)
    }

    fn value(&mut self) -> Result<Value, Problem> {
        let (name, at) = (self.peek(), self.here());
        if !name.starts_with(char::is_alphabetic) {
            return Err(self.expected("the name of a field"));
        }
        self.advance();
        if !self.take("(") {
            return fields::find(self.fields, name, &at).map(Value::of);
        }
        let key = KEYS.into_iter().find(|key| key.name().eq_ignore_ascii_case(name));
        let key = key.ok_or_else(|| Problem::unknown(&at, "key", name, KEYS.map(Key::name)))?;
        let mut value = self.nested(Self::value)?;
        let kind = value.kind(self.fields);
        let key = match key {
            Key::MatchCode(_) => Key::MatchCode(self.argument("a number from 50 to 95", 50..=95)? as u8),
            Key::Prefix(_) => Key::Prefix(self.argument("a length of 1 or more", 1..=u16::MAX)?),
            key => key,
        };
        self.require(")")?;
        if !key.accepts(kind) {
            let fit: Vec<_> =
                FieldType::ALL.into_iter().filter(|&kind| key.accepts(kind)).map(FieldType::name).collect();
            let message =
                format!("`{name}` cannot read `{}`, whose type is {}", value.describe(self.fields), kind.name());
            return Err(Problem::new(&at, message).help(format!("it reads: {}", fit.join(", "))));
        }
        value.keys.push(key);
        Ok(value)
    }

    fn argument(&mut self, what: &str, range: std::ops::RangeInclusive<u16>) -> Result<u16, Problem> {
        if !self.take(",") {
            return Err(self.expected(&format!("a comma and {what}")));
        }
        self.number(what, |text| text.parse().ok().filter(|number| range.contains(number)))
    }
}
