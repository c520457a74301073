//! The plan that a type's own fields give.

use super::names::{field_name, is_coroutine, is_library};
use super::paths::Field;
use super::{Action, Extent, Hold, Layouts, Name, Plan, Pointer, Refinement, Route, Step, Steps};
use crate::native::debug::{Form, Member, Offset, Record, Type, TypeId, Variants};

/// Rust says in a pointer type's name what it is. What follows names the target.
fn hold_by_name(name: &str) -> Option<(Hold, &str)> {
    let kinds = [
        ("alloc::boxed::Box<", Hold::Owner),
        ("&mut ", Hold::Borrow),
        ("&", Hold::Borrow),
        ("*const ", Hold::Doubtful),
        ("*mut ", Hold::Doubtful),
    ];
    kinds.into_iter().find_map(|(start, hold)| Some((hold, name.strip_prefix(start)?)))
}

impl Layouts {
    pub(super) fn add_fields(&mut self, id: TypeId, found: &Type, plan: &mut Plan) {
        let steps = match &found.form {
            Form::Unknown => self.of_undefined(id, found),
            Form::Function | Form::Integer | Form::Float => Vec::new(),
            &Form::Pointer { target, .. } if matches!(self.debug.get(target).form, Form::Function) => {
                Vec::new()
            }
            &Form::Pointer { target, is_reference } => {
                let hold = match hold_by_name(&found.name) {
                    Some((hold, _)) if plan.is_rust => hold,
                    _ if plan.is_rust => Hold::Doubtful,
                    _ if is_reference => Hold::Borrow,
                    _ => Hold::Pointer,
                };
                vec![Step::new(0, Action::Pointer(Pointer::new(0, hold, target)))]
            }
            &Form::Array { element, count } => {
                let inner = self.plan(element);
                (plan.is_flexible, plan.is_float) = (count.is_none(), inner.is_float);
                let repeat = Action::Repeat { steps: inner.steps.clone(), each: inner.bytes, count };
                Vec::from_iter((!inner.steps.is_empty() && inner.bytes > 0).then(|| Step::new(0, repeat)))
            }
            Form::Record(record) => match self.wide_pointer(id, found, record) {
                Some(pointer) => vec![Step::new(0, Action::Pointer(pointer))],
                None => self.of_record(id, found, record, plan),
            },
        };
        plan.steps = steps.into();
    }

    /// clang only declares the classes that libstdc++ itself instantiates.
    fn of_undefined(&mut self, id: TypeId, found: &Type) -> Vec<Step> {
        if !found.name.starts_with("std::__cxx11::basic_string<char,") {
            return Vec::new();
        }
        let text = self.debug.add_type(Type {
            name: "char".to_owned(),
            bytes: 1,
            form: Form::Integer,
            ..Type::default()
        });
        vec![Step::new(
            0,
            Action::Pointer(Pointer { name: Name::Of(id), ..Pointer::new(0, Hold::Owner, text) }),
        )]
    }

    /// A pointer to a slice or a trait object, which Rust describes as a struct.
    fn wide_pointer(&mut self, id: TypeId, found: &Type, record: &Record) -> Option<Pointer> {
        let (hold, target_name) = hold_by_name(&found.name).filter(|_| found.rust_version.is_some())?;
        let [
            Member { offset: Offset::Fixed(at), type_id, .. },
            Member { offset: Offset::Fixed(second), name, .. },
        ] = record.members[..]
        else {
            return None;
        };
        let Form::Pointer { target, .. } = self.debug.get(type_id).form else { return None };
        let pointer = Pointer::new(at, hold, target);
        let is_plain_slice =
            target_name.starts_with('[') || target_name.split([',', '>']).next() == Some("str");
        match name {
            "vtable" => Some(Pointer { extent: Extent::Vtable(second), ..pointer }),
            "length" if is_plain_slice => {
                Some(Pointer { extent: Extent::Length(second), name: Name::Of(id), ..pointer })
            }
            "length" => Some(Pointer { target: self.with_slice_as_tail(target), ..pointer }),
            _ => None,
        }
    }

    fn of_record(&mut self, id: TypeId, found: &Type, record: &Record, plan: &mut Plan) -> Vec<Step> {
        let mut steps = Vec::new();
        for member in &record.members {
            if member.name.starts_with("_vptr") {
                plan.refinement = Refinement::ByVtable;
                continue;
            }
            let inner = self.plan(member.type_id);
            if member.name.is_empty() && inner.refinement == Refinement::ByVtable {
                plan.refinement = Refinement::ByVtable;
            }
            plan.is_flexible = inner.is_flexible;
            let first = steps.len();
            steps.extend(self.of_member(found, record, member));
            if record.is_union {
                steps[first..].iter_mut().for_each(|step| step.limit = step.limit.max(Hold::Doubtful));
            }
        }
        steps.extend(record.variants.as_ref().and_then(|variants| self.of_variants(found, variants)));
        if !self.apply_rule(id, found, plan, &mut steps) && plan.is_rust {
            self.heed_markers(found, record, &mut steps);
        }
        steps
    }

    /// Brackets set a dependency's fields apart from the program's own.
    fn route_within(&mut self, outer: &Type, name: &str) -> Route {
        if !name.is_empty() && self.debug.is_of_dependency(&outer.name) {
            self.routes.named(&format!("({name})"))
        } else {
            self.routes.named(name)
        }
    }

    fn of_member(&mut self, outer: &Type, record: &Record, member: &Member) -> Vec<Step> {
        let name = field_name(outer, record, member.name, &self.debug.get(member.type_id));
        let (route, inner) = (self.route_within(outer, &name), self.plan(member.type_id).steps.clone());
        match member.offset {
            Offset::Fixed(offset) => self.moved(&inner, offset, route),
            Offset::InVtable(_) if inner.is_empty() => Vec::new(),
            Offset::InVtable(slot) => vec![Step::new(0, Action::VirtualBase { slot, steps: inner })],
        }
    }

    /// The steps of a field, as those of the value that has it.
    pub(super) fn moved(&mut self, steps: &[Step], offset: u64, route: Route) -> Vec<Step> {
        let moved = |step: &Step| Step {
            offset: step.offset.wrapping_add(offset),
            route: self.routes.join(route, step.route),
            ..step.clone()
        };
        steps.iter().map(moved).collect()
    }

    fn of_variants(&mut self, found: &Type, variants: &Variants) -> Option<Step> {
        let tag = match variants.tag {
            Some(Member { offset: Offset::Fixed(offset), type_id, .. }) => {
                super::Number { offset, bytes: self.debug.get(type_id).bytes.min(8) }
            }
            _ => super::Number { offset: 0, bytes: 0 },
        };
        let mut cases: Vec<(Option<u64>, Steps)> = Vec::new();
        for (value, case) in &variants.cases {
            let steps = if is_coroutine(&found.name) {
                self.of_coroutine_state(found, variants, case.type_id)
            } else {
                let route = self.route_within(found, if is_library(&found.name) { "" } else { case.name });
                let inner = self.plan(case.type_id).steps.clone();
                self.moved(&inner, 0, route)
            };
            cases.push((
                value.map(|value| value & u64::MAX.checked_shr(64 - 8 * tag.bytes as u32).unwrap_or(0)),
                steps.into(),
            ));
        }
        let has_pointers = cases.iter().any(|(_, steps)| !steps.is_empty());
        has_pointers.then(|| Step::new(0, Action::Choice { tag, cases: cases.into() }))
    }

    /// Every state of a future lists what it captured, also after that was moved away.
    fn of_coroutine_state(&mut self, future: &Type, variants: &Variants, id: TypeId) -> Vec<Step> {
        let (state, start) = (self.debug.get(id), self.debug.get(variants.cases[0].1.type_id));
        let (Some(record), Some(captured)) = (state.record(), start.record()) else { return Vec::new() };
        if state.name.ends_with("::Returned") || state.name.ends_with("::Panicked") {
            return Vec::new();
        }
        let is_own = !is_library(&future.name) && !self.debug.is_of_dependency(&future.name);
        let has_begun = !state.name.ends_with("::Unresumed");
        // The compiler adds a flag for each variable that only some ways through the function move.
        let has_flags = record
            .members
            .iter()
            .any(|member| member.name.starts_with("__") && self.debug.get(member.type_id).name == "bool");
        let mut steps = Vec::from_iter(is_own.then(|| Step::new(0, Action::Awaits(id))));
        for member in &record.members {
            let is_captured = captured
                .members
                .iter()
                .any(|other| (other.name, other.offset) == (member.name, member.offset));
            let has_copy =
                record.members.iter().any(|other| other.name == member.name && other.offset != member.offset);
            let limit = match () {
                () if !has_begun || member.name == "__awaitee" => Hold::Owner,
                () if is_captured && has_copy && future.name.contains("{async_fn_env#") => continue,
                () if is_captured || has_flags => Hold::Variable,
                () => Hold::Owner,
            };
            let own = self.of_member(&state, record, member);
            steps.extend(own.into_iter().map(|step| Step { limit: step.limit.max(limit), ..step }));
        }
        steps
    }

    /// What a `PhantomData` or a destructor says of the raw pointers and the numbers beside it.
    fn heed_markers(&mut self, found: &Type, record: &Record, steps: &mut Vec<Step>) {
        let markers = Vec::from_iter(record.members.iter().filter_map(|member| {
            let name = &self.debug.get(member.type_id).name;
            Some(hold_by_name(name.strip_prefix("core::marker::PhantomData<")?)?.0)
        }));
        let has_destructor = self.debug.has_destructor(found);
        if has_destructor || markers.iter().any(|&hold| hold != Hold::Borrow) {
            for member in &record.members {
                let Offset::Fixed(offset) = member.offset else { continue };
                let inner = self.plan(member.type_id);
                if inner.steps.is_empty() && inner.bytes >= 8 && !inner.is_float {
                    let name = field_name(found, record, member.name, &self.debug.get(member.type_id));
                    steps.push(Step {
                        route: self.route_within(found, &name),
                        ..Step::new(offset, Action::Words(inner.bytes))
                    });
                }
            }
        } else if !markers.is_empty() {
            let direct = Vec::from_iter(record.members.iter().filter_map(|member| {
                let Offset::Fixed(offset) = member.offset else { return None };
                Some(self.pointer(Field { offset, type_id: member.type_id })?.offset)
            }));
            for step in steps.iter_mut().filter(|step| direct.contains(&step.offset)) {
                if let Action::Pointer(Pointer { hold: hold @ Hold::Doubtful, .. }) = &mut step.action {
                    *hold = Hold::Borrow;
                }
            }
        }
    }
}
