//! Conditions on a record, in the spelling of expressions.

use std::{cmp::Ordering, fmt, str::FromStr};

use bucketline_core::{Error, Result};

use super::{
    Context, Node,
    parse::{Cursor, check_depth},
};

/// Each operator's two spellings, and whether it holds for less, equal, greater and unordered.
/// Where one starts with another, the longer comes first.
const COMPARISONS: [([&str; 2], [bool; 4]); 6] = [
    (["==", "eq"], [false, true, false, false]),
    (["!=", "ne"], [true, false, true, true]),
    (["<=", "le"], [true, true, false, false]),
    ([">=", "ge"], [false, true, true, false]),
    (["<", "lt"], [true, false, false, false]),
    ([">", "gt"], [false, false, true, false]),
];

type Search = fn(&str, &str) -> bool;

const SEARCHES: [(&str, Search); 3] = [
    ("str:contains", |text, part| text.contains(part)),
    ("str:endsWith", |text, part| text.ends_with(part)),
    ("str:startsWith", |text, part| text.starts_with(part)),
];

/// A condition, such as `${record:value('/n') > 0 && str:endsWith(record:value('/key'), '_west')}`.
///
/// Values are the expressions of a [`Template`](super::Template), numbers, `true`, `false` and
/// `null`. Two are compared as numbers if both spell one and neither is in quotes, and else as
/// text. A null equals only null, and neither it nor text is less or greater than a number.
#[derive(Clone, Debug)]
pub struct Predicate {
    text: String,
    test: Test,
}

#[derive(Clone, Debug)]
enum Test {
    Any(Vec<Test>),
    All(Vec<Test>),
    Not(Box<Test>),
    Compare(Operand, [bool; 4], Operand),
    Search(Search, Operand, Operand),
}

#[derive(Clone, Debug)]
enum Operand {
    Null,
    Number(String),
    Node(Node),
}

impl Predicate {
    /// Whether the record of `context` meets the condition.
    pub fn holds(&self, context: &Context<'_>) -> Result<bool> {
        self.test.holds(context)
    }
}

impl Test {
    fn holds(&self, context: &Context<'_>) -> Result<bool> {
        let each = |tests: &[Self]| -> Result<Vec<_>> {
            tests.iter().map(|test| test.holds(context)).collect()
        };
        Ok(match self {
            Self::Any(tests) => each(tests)?.contains(&true),
            Self::All(tests) => !each(tests)?.contains(&false),
            Self::Not(test) => !test.holds(context)?,
            Self::Compare(left, verdicts, right) => {
                verdicts[left.order(right, context)?.map_or(3, |order| (order as i8 + 1) as usize)]
            }
            Self::Search(search, text, part) => {
                let both = text.value(context)?.zip(part.value(context)?);
                both.is_some_and(|(text, part)| search(&text, &part))
            }
        })
    }
}

impl Operand {
    fn value(&self, context: &Context<'_>) -> Result<Option<String>> {
        match self {
            Self::Null => Ok(None),
            Self::Number(digits) => Ok(Some(digits.clone())),
            Self::Node(node) => node.value(context),
        }
    }

    fn order(&self, other: &Self, context: &Context<'_>) -> Result<Option<Ordering>> {
        let (left, right) = match (self.value(context)?, other.value(context)?) {
            (Some(left), Some(right)) => (left, right),
            (left, right) => return Ok((left == right).then_some(Ordering::Equal)),
        };
        Ok(match (self, other) {
            (Self::Node(Node::Text(_)), _) | (_, Self::Node(Node::Text(_))) => {
                Some(left.cmp(&right))
            }
            (Self::Number(_), _) | (_, Self::Number(_)) => as_numbers(&left, &right),
            _ => as_numbers(&left, &right).or(Some(left.cmp(&right))),
        })
    }
}

/// Whole numbers keep all their digits.
fn as_numbers(left: &str, right: &str) -> Option<Ordering> {
    let real = |text: &str| text.parse::<f64>().ok().filter(|number| number.is_finite());
    match (left.parse::<i128>(), right.parse::<i128>()) {
        (Ok(left), Ok(right)) => Some(left.cmp(&right)),
        _ => real(left)?.partial_cmp(&real(right)?),
    }
}

impl Cursor<'_> {
    fn predicate(&mut self) -> Result<Test> {
        self.expect("${")?;
        let test = self.alternatives(0)?;
        self.expect("}")?;
        match self.0.trim() {
            "" => Ok(test),
            rest => Err(Error::config(format!("`{rest}` follows the closing brace"))),
        }
    }

    fn alternatives(&mut self, depth: usize) -> Result<Test> {
        let all = |cursor: &mut Self| cursor.series(["&&", "and"], |it| it.test(depth));
        self.series(["||", "or"], |cursor| all(cursor).map(Test::All)).map(Test::Any)
    }

    fn series(
        &mut self,
        operator: [&str; 2],
        one: impl Fn(&mut Self) -> Result<Test>,
    ) -> Result<Vec<Test>> {
        let mut tests = vec![one(self)?];
        while self.eat_either(operator) {
            tests.push(one(self)?);
        }
        Ok(tests)
    }

    fn test(&mut self, depth: usize) -> Result<Test> {
        check_depth(depth)?;
        if self.eat_either(["!", "not"]) {
            return Ok(Test::Not(self.test(depth + 1)?.into()));
        }
        let test = if self.eat("(") {
            self.alternatives(depth + 1)?
        } else if let Some((_, search)) = SEARCHES.into_iter().find(|(name, _)| self.eat(name)) {
            self.expect("(")?;
            let text = self.operand(depth)?;
            self.expect(",")?;
            Test::Search(search, text, self.operand(depth)?)
        } else {
            return self.comparison(depth);
        };
        self.expect(")").map(|()| test)
    }

    /// A value alone must be `true`.
    fn comparison(&mut self, depth: usize) -> Result<Test> {
        let left = self.operand(depth)?;
        Ok(match COMPARISONS.into_iter().find(|(operator, _)| self.eat_either(*operator)) {
            Some((_, verdicts)) => Test::Compare(left, verdicts, self.operand(depth)?),
            None => Test::Compare(left, COMPARISONS[0].1, Operand::Node(Node::Text("true".into()))),
        })
    }

    fn operand(&mut self, depth: usize) -> Result<Operand> {
        if self.eat("null") {
            return Ok(Operand::Null);
        }
        if let Some(word) = ["true", "false"].into_iter().find(|word| self.eat(word)) {
            return Ok(Operand::Node(Node::Text(word.into())));
        }
        match self.take_while(|c| c.is_ascii_digit() || "-.".contains(c)) {
            "" => self.expression(depth).map(Operand::Node),
            digits if digits.parse::<f64>().is_ok() => Ok(Operand::Number(digits.into())),
            other => Err(Error::config(format!("`{other}` is no number"))),
        }
    }

    fn eat_either(&mut self, spellings: [&str; 2]) -> bool {
        spellings.into_iter().any(|spelling| self.eat(spelling))
    }
}

impl FromStr for Predicate {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let test = Cursor(text).predicate();
        let test = test.map_err(|error| error.context(format_args!("condition `{text}`")))?;
        Ok(Self { text: text.into(), test })
    }
}

impl fmt::Display for Predicate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
