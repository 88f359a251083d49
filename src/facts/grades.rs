//! When each grade of the built-in rules is given.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::embedded;

type Meanings = FxHashMap<String, String>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Grades {
    any: Meanings,
    /// By rule, where a name means something else.
    only: FxHashMap<String, Meanings>,
}

static GRADES: LazyLock<Grades> = LazyLock::new(|| embedded!("grades"));

pub(crate) fn meaning(rule: &str, grade: &str) -> Option<&'static str> {
    GRADES.only.get(rule).and_then(|own| own.get(grade)).or(GRADES.any.get(grade)).map(String::as_str)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rules;

    #[test]
    fn each_grade_has_a_meaning_and_each_meaning_a_grade() {
        let rules = Rules::built_in().all();
        for rule in rules {
            rule.grades.keys().for_each(|grade| assert!(meaning(&rule.id, grade).is_some(), "{grade}"));
        }
        for grade in GRADES.any.keys() {
            assert!(rules.iter().any(|rule| rule.grades.contains_key(grade)), "{grade}");
        }
    }
}
