//! The patterns after `as`.

use super::Parsed;
use super::ast::{Binding, Expr, Pattern};
use super::lexer::Class;
use super::parser::Parser;

/// A pattern being read, and the names of all its alternatives so far.
struct Draft<'n, 'a> {
    pattern: Pattern,
    names: &'n mut Vec<&'a str>,
}

impl<'a> Draft<'_, 'a> {
    /// Adds a step from the value numbered `from`, and gives the number of its value.
    fn step(&mut self, from: usize, key: Expr) -> usize {
        self.pattern.steps.push((from, key));
        self.pattern.steps.len()
    }

    fn bind(&mut self, variable: &'a str, value: usize) {
        let name = &variable[1..];
        let slot = self.names.iter().position(|known| *known == name).unwrap_or_else(|| {
            self.names.push(name);
            self.names.len() - 1
        });
        self.pattern.variables.push((slot, value));
    }
}

impl<'a> Parser<'a, '_> {
    /// The patterns that `source` is bound to, and their variables, which the caller brings into scope.
    pub fn binding(&mut self, source: Expr) -> Parsed<(Box<Binding>, Vec<&'a str>)> {
        let (mut patterns, mut names) = (Vec::new(), Vec::new());
        while patterns.is_empty() || self.eat("?//") {
            let mut draft = Draft { pattern: Pattern::default(), names: &mut names };
            self.pattern(&mut draft, 0)?;
            patterns.push(draft.pattern);
        }
        Ok((Box::new(Binding { source, patterns, variables: names.len() }), names))
    }

    fn pattern(&mut self, draft: &mut Draft<'_, 'a>, value: usize) -> Parsed<()> {
        if self.eat("[") {
            self.nested(|parser| parser.elements(draft, value))
        } else if self.eat("{") {
            self.nested(|parser| parser.members(draft, value))
        } else {
            draft.bind(self.expect_class(Class::Variable, "BINDING or '[' or '{'")?.text, value);
            Ok(())
        }
    }

    fn elements(&mut self, draft: &mut Draft<'_, 'a>, array: usize) -> Parsed<()> {
        // jq asks for the last element first, which shows in the error for a value that is not an array.
        let (probe, mut index) = (draft.step(array, Expr::default()), 0usize);
        while index == 0 || self.eat(",") {
            let element = draft.step(array, Expr::constant(index));
            self.pattern(draft, element)?;
            index += 1;
        }
        draft.pattern.steps[probe - 1].1 = Expr::constant(index - 1);
        self.expect("]", "',' or ']'")
    }

    fn members(&mut self, draft: &mut Draft<'_, 'a>, object: usize) -> Parsed<()> {
        loop {
            let variable = (self.peek().class == Class::Variable).then(|| self.advance().text);
            let key = variable.map_or_else(|| self.key(), |variable| Ok(Expr::constant(&variable[1..])))?;
            let member = draft.step(object, key);
            if let Some(variable) = variable {
                draft.bind(variable, member);
            }
            if variable.is_none() || self.is(":") {
                self.expect(":", "':'")?;
                self.pattern(draft, member)?;
            }
            if !self.eat(",") {
                return self.expect("}", "',' or '}'");
            }
        }
    }
}
