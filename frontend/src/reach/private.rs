//! Keeps private functions private. The IR binds a call or a fun by its name alone, but a remote
//! one to a private function must raise `undef`. So those are looked up when they run.

use joist_ir::ssa::{
    Callee, Function, Instruction, Operation, Representation, Site, SiteData, Value, ValueData,
};
use joist_ir::{Constant, FunctionName};

use super::assemble::for_each_call;
use super::facts::{Facts, Use};
use super::{Search, policy};

impl Search<'_> {
    pub(super) fn hide_private_callees(&self, function: &mut Function, facts: &Facts) {
        for reference in facts.references.iter().filter(|reference| reference.how == Use::Call) {
            let name = &reference.name;
            if !self.absent.contains_key(name)
                || !self.entries.contains(name)
                || !self.is_refused(name, Some(&function.name))
            {
                continue;
            }
            let names = [&name.module, &name.name];
            let names = names.map(|atom| function.add_constant(Constant::Atom(atom.clone())));
            for_each_call(function, |callee, operands| {
                if matches!(callee, Callee::Function(called) if called == name) {
                    *callee = Callee::Dynamic;
                    operands.extend(names);
                }
            });
        }
    }

    /// Makes the function build each literal that holds such a fun, as it starts.
    pub(super) fn hide_private_funs(&self, function: &mut Function, facts: &Facts) {
        let funs = facts.references.iter().filter(|reference| reference.how == Use::ExternalFun);
        let mut hidden: Vec<_> = funs.map(|reference| &reference.name).collect();
        hidden.retain(|name| {
            self.entries.contains(name)
                && self.library.is_private(name)
                && !self.library.is_nif(name)
                && !policy::OVERRIDES.contains(&name.module.as_str())
        });
        if hidden.is_empty() {
            return;
        }
        let site =
            SiteData { function: function.name.clone(), file: "".into(), line: 0, caller: None };
        let site = function.sites.push(site);
        let mut builder = LiteralBuilder { function, hidden, site, code: Vec::new() };
        for value in builder.function.values.keys() {
            let literal = builder.function.constant(value).filter(|it| builder.is_affected(it));
            if let Some(literal) = literal.cloned() {
                builder.build(&literal);
                builder.code.last_mut().expect("it has built the literal").result = value;
                builder.function.values[value] = ValueData::Variable(Representation::Term);
            }
        }
        builder.function.blocks[Function::ENTRY].instructions.splice(..0, builder.code);
    }
}

struct LiteralBuilder<'f> {
    function: &'f mut Function,
    hidden: Vec<&'f FunctionName>,
    site: Site,
    code: Vec<Instruction>,
}

impl LiteralBuilder<'_> {
    fn is_affected(&self, literal: &Constant) -> bool {
        let mut found = false;
        literal.walk(&mut |part| {
            found |= matches!(part, Constant::ExternalFun(name) if self.hidden.contains(&name));
        });
        found
    }

    fn build(&mut self, literal: &Constant) -> Value {
        match literal {
            _ if !self.is_affected(literal) => self.function.add_constant(literal.clone()),
            Constant::Tuple(elements) => {
                let elements = elements.iter().map(|element| self.build(element)).collect();
                self.emit(Operation::MakeTuple, elements)
            }
            Constant::List(elements, tail) => {
                elements.iter().rfold(self.build(tail), |rest, element| {
                    let operands = vec![self.build(element), rest];
                    self.emit(Operation::MakeCons, operands)
                })
            }
            Constant::Map(pairs) => {
                pairs.iter().fold(self.build(&Constant::map([])), |map, (key, value)| {
                    let operands = vec![self.build(key), self.build(value), map];
                    self.emit(Operation::Native(FunctionName::new("maps", "put", 3)), operands)
                })
            }
            Constant::ExternalFun(FunctionName { module, name, arity }) => {
                let [module, name] = [module, name].map(|atom| Constant::Atom(atom.clone()));
                let parts = [module, name, Constant::Integer((*arity).into())];
                let operands = parts.iter().map(|part| self.build(part)).collect();
                self.emit(Operation::Native(FunctionName::new("erlang", "make_fun", 3)), operands)
            }
            _ => unreachable!("{literal:?} holds no fun"),
        }
    }

    fn emit(&mut self, operation: Operation, operands: Vec<Value>) -> Value {
        let result = self.function.add_variable(Representation::Term);
        let site = matches!(operation, Operation::Native(_)).then_some(self.site);
        self.code.push(Instruction { result, operation, operands, site });
        result
    }
}
