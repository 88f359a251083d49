//! Functions of any language. Each is evaluated where it is called, with the arguments of that call.

use std::borrow::Cow;
use std::rc::Rc;
use std::sync::Arc;

use ecow::EcoString;
use rustc_hash::FxHashMap;

use super::objects::made_by;
use super::results::Results;
use super::value::Value;
use super::{Called, Frame, Walk};
use crate::engine::gate;
use crate::source::{Origin, Span};
use crate::syntax::{code, shell};

/// How many other definitions of a name are looked at.
const RIVALS: usize = 16;
const CAPTURED_VARIABLES: usize = 16;

#[derive(Clone)]
pub(super) enum Body {
    Shell(Arc<shell::Script>),
    /// With the module that it was defined in.
    Code(Arc<code::Function>, usize),
}

pub(super) struct Function {
    pub body: Body,
    frame: Frame,
    pub results: Results,
    /// The variables that matter of the function around it, which has returned.
    captured: Rc<[(EcoString, Value)]>,
    /// An earlier definition of its name, which may be the one that is meant: in another branch, or another class.
    rival: Option<usize>,
}

impl Walk<'_> {
    pub(super) fn define(&mut self, name: &str, body: Body) -> Value {
        let (address, is_shell) = match &body {
            Body::Shell(script) => (Arc::as_ptr(script).addr(), true),
            Body::Code(function, _) => (Arc::as_ptr(function).addr(), false),
        };
        let source = Arc::as_ptr(&self.frame.origin.source).addr();
        let id = *self.functions_by_body.entry((address, source)).or_insert(self.functions.len());
        if id == self.functions.len() {
            self.functions.push(Function {
                body,
                frame: self.frame.clone(),
                results: Results::default(),
                captured: Rc::default(),
                rival: if is_shell {
                    self.shell_functions.get(name).filter(|_| self.overwritten.is_in_branch())
                } else {
                    self.functions_by_name.get(name)
                }
                .copied(),
            });
        }
        self.functions[id].results.circumstance = self.circumstance;
        if !name.is_empty() {
            if is_shell { &mut self.shell_functions } else { &mut self.functions_by_name }.insert(name.into(), id);
        }
        Value::of_function(id)
    }

    /// The function that a name is taken to mean where it cannot be traced. Other programs' own are out of reach.
    pub(super) fn function_named(&self, name: &str) -> Option<usize> {
        self.functions_by_name.get(name).copied().filter(|id| {
            let Frame { script, is_library, .. } = &self.functions[*id].frame;
            *is_library || *script == self.frame.program || self.is_same_package(script)
        })
    }

    pub(super) fn rivals_of(&self, id: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.functions[id].rival, |id| self.functions[*id].rival).take(RIVALS)
    }

    /// Lets the functions from `first` on, and one that is returned, keep the variables of a function that has ended.
    pub(super) fn capture_for_inner(
        &mut self,
        first: usize,
        span: &Span,
        returned: &Value,
        variables: &FxHashMap<EcoString, Value>,
    ) {
        let returned = returned.function();
        let matters = |value: &Value| value.is_telling_or_tainted() || self.role_of(value).is_some();
        if first == self.functions.len() && returned.is_none() || !variables.values().any(matters) {
            return;
        }
        let mut kept: Vec<_> = variables.iter().filter(|(_, value)| value.is_known() || matters(value)).collect();
        kept.sort_by_cached_key(|(name, value)| (!value.is_telling(), !matters(value), *name));
        let kept: Rc<[_]> =
            kept.into_iter().take(CAPTURED_VARIABLES).map(|(name, value)| (name.clone(), value.clone())).collect();
        for id in (first..self.functions.len()).chain(returned) {
            let is_inner = self.syntax_of(id).is_some_and(|it| span.contains(&it.span.start));
            let function = &mut self.functions[id];
            if is_inner
                && function.frame.script == self.frame.script
                && (function.results.is_empty() || Some(id) == returned)
            {
                function.captured = Rc::clone(&kept);
                function.results.forget();
            }
        }
        self.spend(self.functions.len() - first);
    }

    pub(super) fn module_of(&self, id: usize) -> Option<usize> {
        if let Body::Code(_, module) = self.functions[id].body { Some(module) } else { None }
    }

    pub(super) fn syntax_of(&self, id: usize) -> Option<&code::Function> {
        if let Body::Code(function, _) = &self.functions[id].body { Some(function) } else { None }
    }

    /// The text of a function, unless that was computed.
    pub(super) fn code_of(&self, id: usize) -> Option<&str> {
        let origin = Some(&self.functions[id].frame.origin).filter(|origin| origin.verbatim)?;
        Some(origin.source.text.get(self.syntax_of(id)?.span.clone()).unwrap_or_default())
    }

    pub(super) fn define_shell_function(&mut self, name: &str, body: &Arc<shell::Script>) {
        self.define(&self.function_key(name), Body::Shell(Arc::clone(body)));
    }

    /// The shells of Windows ignore letter case.
    fn function_key<'n>(&self, name: &'n str) -> Cow<'n, str> {
        match self.frame.language.dialect {
            Some(shell::Dialect::PowerShell | shell::Dialect::Cmd) => name.to_ascii_lowercase().into(),
            _ => name.into(),
        }
    }

    /// A function does not hide a real command of its name: its definition may be conditional, or call that command.
    pub(super) fn call_shell_function(
        &mut self,
        name: &str,
        arguments: &[Value],
        input: &Value,
        at: &Origin,
    ) -> Option<Value> {
        let id = *self.shell_functions.get(&*self.function_key(name))?;
        let arguments: Vec<(Option<&str>, Value)> = arguments.iter().map(|argument| (None, argument.clone())).collect();
        let rivals: Vec<usize> = std::iter::once(id).chain(self.rivals_of(id)).collect();
        let outputs: Vec<Value> =
            rivals.into_iter().map(|id| self.call(id, &arguments, input, Called::Directly, at)).collect();
        let output = if let [only] = &*outputs { only.clone() } else { Value::either(&outputs) };
        (!crate::facts::commands::is_known(name)).then_some(output)
    }

    pub(super) fn call(
        &mut self,
        id: usize,
        arguments: &[(Option<&str>, Value)],
        input: &Value,
        called: Called,
        at: &Origin,
    ) -> Value {
        let values: Vec<Value> = arguments.iter().map(|(_, value)| value).chain([input]).cloned().collect();
        let called = called.max(self.frame.called);
        self.once_for(id, &values, called, |walk| {
            let function = &walk.functions[id];
            let frame = Frame {
                called,
                program: walk.frame.program.clone(),
                command_line: walk.frame.command_line.clone(),
                concealment: function.frame.concealment.or(walk.frame.concealment),
                ..function.frame.clone()
            };
            let (body, captured) = (function.body.clone(), Rc::clone(&function.captured));
            let label = (frame.script != walk.frame.script && walk.trail.len() < 16)
                .then(|| ["calls a function in ", &frame.script].concat());
            let evaluate = |walk: &mut Self| match &body {
                Body::Shell(script) => walk
                    .in_frame(Frame { arguments: values[..arguments.len()].into(), ..frame }, |walk| {
                        walk.script(script, input)
                    }),
                Body::Code(function, module) => {
                    let result =
                        walk.in_frame(frame, |walk| walk.function_body(function, *module, &captured, arguments));
                    if function.is_constructor {
                        walk.current_object = 0;
                        let object = made_by(result, id);
                        walk.finish_object(&object, function, at);
                        return object;
                    }
                    result
                }
            };
            let locals = walk.overwritten.locals.len();
            let result = match label {
                Some(label) => walk.via(at, label, evaluate),
                None => evaluate(walk),
            };
            walk.end_locals(locals);
            result
        })
    }

    /// Functions that nothing was seen to call may still be called in a way that cannot be seen.
    pub(super) fn call_remaining_functions(&mut self) {
        let mut id = self.functions_checked;
        while let Some(function) = self.functions.get(id) {
            let (frame, is_untouched) = (&function.frame, function.results.is_empty());
            // A library that is examined on its own account need not be examined again for each file that uses it.
            // Of a library, only the gravest effects count, and those need one of a few words.
            let is_worth_it = || self.code_of(id).is_none_or(gate::may_reach_out);
            if is_untouched && (!frame.is_library || self.start.automatic && is_worth_it()) {
                let called = if frame.is_library { Called::Never } else { Called::Later };
                let at = frame.origin.clone();
                // Its findings show how its file is reached.
                let (frame, script) = (frame.clone(), Rc::clone(&frame.script));
                let outer = std::mem::replace(&mut self.trail, self.first_trails.remove(&script).unwrap_or_default());
                self.in_frame(frame, |walk| walk.call(id, &[], &Value::default(), called, &at));
                self.first_trails.insert(script, std::mem::replace(&mut self.trail, outer));
            }
            id += 1;
        }
        self.functions_checked = id;
    }
}
