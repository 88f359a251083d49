//! Reads what a file imports and exports.

use ecow::EcoString;

use super::statements::span_of;
use super::tokens::{Kind, Token};
use super::{Binding, Chain, DEFAULT, Expression, Import, Parser, Step};

/// Go's `import "a/b"` and `import ( … )`. A package goes by the end of its path unless a name stands before it.
fn packages(tokens: &[Token<'_>]) -> Vec<Import> {
    let listed = tokens.get(1).and_then(|list| list.group(b'(')).unwrap_or(&tokens[1..]);
    let package = |(at, token): (usize, &Token<'_>)| {
        let Kind::Text(module) = &token.kind else { return None };
        let alias = listed[..at].last().filter(|alias| matches!(alias.kind, Kind::Name(_))).map(Token::word);
        let name = alias.or(module.rsplit('/').next())?.into();
        Some(Import { module: module.clone(), names: [(EcoString::new(), name)].into(), span: token.span.clone() })
    };
    listed.iter().enumerate().filter_map(package).collect()
}

fn modules(tokens: &[Token<'_>]) -> Vec<Import> {
    let span = span_of(tokens);
    // Each is a name and the alias that it gets, which is itself unless `as` follows.
    let bindings = |tokens: &[Token<'_>]| -> Vec<(EcoString, EcoString)> {
        let spell = |tokens: &[Token<'_>]| match tokens {
            [Token { kind: Kind::Text(name), .. }] => name.clone(),
            _ => tokens.iter().map(Token::word).filter(|word| *word != "type").collect(),
        };
        let binding = |tokens: &[Token<'_>]| {
            let mut halves = tokens.split(|token| token.word() == "as").map(spell);
            let name = halves.next().filter(|name| !name.is_empty())?;
            Some((name.clone(), halves.next().unwrap_or(name)))
        };
        tokens.split(|token| token.word() == ",").filter_map(binding).collect()
    };
    let members = || tokens.iter().flat_map(|token| token.group(b'{').or(token.group(b'(')).map(bindings)).flatten();
    if let Some(module) =
        tokens.iter().find_map(|token| if let Kind::Text(module) = &token.kind { Some(module.clone()) } else { None })
    {
        if tokens[1].word() == "type" {
            return Vec::new();
        }
        let whole = tokens[1..]
            .iter()
            .take_while(|token| token.word() != "from")
            .filter(|token| matches!(token.kind, Kind::Name(name) if name != "as"));
        // `export * from`
        let all = (tokens[0].word() == "*" && tokens[1].word() == "from").then(|| ("*".into(), "*".into()));
        let names = whole.map(|token| (EcoString::new(), token.word().into())).chain(members()).chain(all).collect();
        return vec![Import { module, names, span }];
    }
    match tokens.iter().position(|token| token.word() == "import") {
        Some(0) => {
            let import =
                |(module, alias)| Import { module, names: Box::new([(EcoString::new(), alias)]), span: span.clone() };
            bindings(&tokens[1..]).into_iter().map(import).collect()
        }
        Some(at) => {
            let names = bindings(&tokens[at + 1..]).into_iter().chain(members()).collect();
            vec![Import { module: tokens[1..at].iter().map(Token::word).collect(), names, span }]
        }
        None => Vec::new(),
    }
}

impl<'t> Parser<'t> {
    pub(super) fn add_imports(&mut self, tokens: &[Token<'t>]) {
        let read = if self.grammar.imports_packages { packages } else { modules };
        read(tokens).into_iter().for_each(|import| self.add(Expression::Import(Box::new(import))));
    }

    /// After `export`: binds what the statement in `tokens`, which has been read, exports under another name.
    pub(super) fn add_exports(&mut self, tokens: &[Token<'t>], is_default: bool) {
        let name = |name: &str| Expression::Name(name.into());
        let export = |alias: &str, value| Expression::assign([name(alias)].into(), value, Binding::Declare);
        match tokens {
            [keyword, own, ..]
                if is_default && matches!(keyword.word(), "class" | "function") && !own.word().is_empty() =>
            {
                self.add(export(DEFAULT, name(own.word())))
            }
            _ if is_default && let Some(last) = self.items.pop() => self.add(export(DEFAULT, last.value)),
            [list] => {
                let renamed = list.group(b'{').unwrap_or_default().windows(3).filter(|it| it[1].word() == "as");
                for it in renamed {
                    let steps = [Step::Member(it[2].word().into())].into();
                    let member = Expression::Chain(Box::new(Chain { head: name("exports"), steps, span: span_of(it) }));
                    self.add(Expression::assign([member].into(), name(it[0].word()), Binding::Update));
                }
            }
            _ => {}
        }
    }
}
