//! The Boolean structure that conditions and `where` filters share.
//!
//! ```text
//! disjunction = conjunction { "or" conjunction }
//! conjunction = operand { "and" operand }
//! operand     = "not" operand
//!             | "(" disjunction ")"
//!             | "at_least" "(" number "," disjunction { "," disjunction } ")"
//!             | test
//! ```

use crate::Problem;
use crate::scanner::Scanner;

/// One kind of expression: how its tests are read, and which tree is built from them.
pub(crate) trait Grammar: Copy {
    type Tree;

    fn all(parts: Vec<Self::Tree>) -> Self::Tree;
    fn any(parts: Vec<Self::Tree>) -> Self::Tree;
    fn at_least(least: usize, parts: Vec<Self::Tree>) -> Self::Tree;
    fn not(inner: Self::Tree) -> Self::Tree;

    /// Reads one test, which is a leaf of the Boolean structure.
    fn test(self, scanner: &mut Scanner) -> Result<Self::Tree, Problem>;
}

/// An expression with the text that it was read from.
type Quoted<'a, Tree> = (Tree, &'a str);

impl<'a> Scanner<'a> {
    /// Reads an expression that must take up the whole text.
    pub fn whole_expression<G: Grammar>(mut self, grammar: G) -> Result<G::Tree, Problem> {
        let tree = self.disjunction(grammar)?;
        if !self.is_at_end() {
            return Err(self.expected("`and`, `or` or the end of the condition"));
        }
        Ok(tree)
    }

    /// Reads the operands of the outermost `and`. There is none if an `or` joins the whole text.
    pub fn conjuncts<G: Grammar>(
        mut self,
        grammar: G,
    ) -> Result<Option<Vec<Quoted<'a, G::Tree>>>, Problem> {
        let conjuncts = self.separated("and", |scanner| {
            let before = scanner.unread();
            let tree = scanner.operand(grammar)?;
            let length = before.len() - scanner.unread().len();
            Ok((tree, &before[..length]))
        })?;
        Ok(self.is_at_end().then_some(conjuncts))
    }

    /// Reads an expression, and stops at the first token that cannot continue it.
    pub fn disjunction<G: Grammar>(&mut self, grammar: G) -> Result<G::Tree, Problem> {
        let parts = self.separated("or", |scanner| scanner.conjunction(grammar))?;
        Ok(join_if_several(parts, G::any))
    }

    fn conjunction<G: Grammar>(&mut self, grammar: G) -> Result<G::Tree, Problem> {
        let parts = self.separated("and", |scanner| scanner.operand(grammar))?;
        Ok(join_if_several(parts, G::all))
    }

    fn operand<G: Grammar>(&mut self, grammar: G) -> Result<G::Tree, Problem> {
        if self.take("not") {
            return self.nested(|scanner| scanner.operand(grammar)).map(G::not);
        }
        let inner = if self.take("(") {
            self.nested(|scanner| scanner.disjunction(grammar))?
        } else if self.take_call("at_least") {
            self.nested(|scanner| scanner.at_least_arguments(grammar))?
        } else {
            return grammar.test(self);
        };
        self.require(")")?;
        Ok(inner)
    }

    fn at_least_arguments<G: Grammar>(&mut self, grammar: G) -> Result<G::Tree, Problem> {
        let number_span = self.next_span();
        let least = self.number("how many tests must hold", |text| {
            text.parse::<usize>().ok()
        })?;
        self.require(",")?;
        let parts = self.separated(",", |scanner| scanner.disjunction(grammar))?;
        // If no bracket follows, the list may be cut short by a slip, which the caller reports.
        if self.peek() == ")" && !(1..=parts.len()).contains(&least) {
            let message = format!(
                "`at_least` has {0} to choose from, so its number must be from 1 to {0}",
                parts.len()
            );
            return Err(Problem::new(&number_span, message));
        }
        Ok(G::at_least(least, parts))
    }
}

/// Returns a lone part as it is, and joins several.
fn join_if_several<T>(mut parts: Vec<T>, join: fn(Vec<T>) -> T) -> T {
    if parts.len() == 1 {
        parts.remove(0)
    } else {
        join(parts)
    }
}
