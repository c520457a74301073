//! The assertions on graphs: growth, baselines and limits.

use heapwalk::toolkit::checks::{BaselineCheck, GrowthCheck, Language, Limit, Tolerance, check_graph_size};

use crate::allocation::{boxed, with_reserve};
use crate::arguments::Text;
use crate::boundary::{Error, Out, Result, Status, bad_argument, call, call_for, required};
use crate::codes::LANGUAGES;
use crate::graph::{LazyGraph, graph_of};

/// For std's copies of paths, variables and errors, which cannot fail politely.
const FOR_FILES: usize = 64 << 10;

fn language_of(number: u32) -> Result<Language> {
    let known = LANGUAGES.get(number as usize).copied();
    known.ok_or_else(|| bad_argument(format_args!("{number} is not a language")))
}

fn failure(message: String) -> Error {
    Error(Status::CheckFailed, message.into())
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_growth_new(
    language: u32,
    name: Text<'_>,
    warm_up: u64,
    steps: u64,
    out: Out<'_, Box<GrowthCheck>>,
) -> Status {
    call_for(out, || {
        boxed(
            GrowthCheck::new(name.required("name")?, language_of(language)?, warm_up, steps)
                .map_err(bad_argument)?,
        )
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_growth_add(
    growth: Option<&mut GrowthCheck>,
    graph: Option<&LazyGraph>,
    out: Out<'_, u64>,
) -> Status {
    call_for(out, || required(growth, "growth")?.add(graph_of(graph)?).map_err(failure))
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_growth_free(_: Option<Box<GrowthCheck>>) {}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_check_baseline(
    language: u32,
    name: Text<'_>,
    graph: Option<&LazyGraph>,
    path: Text<'_>,
    tolerance_percent: u32,
    fails_if_loose: bool,
) -> Status {
    call(|| {
        let tolerance = Tolerance { percent: tolerance_percent, is_tight: fails_if_loose };
        let check = BaselineCheck { path: path.path()?, tolerance, language: language_of(language)? };
        let (graph, name) = (graph_of(graph)?, name.required("name")?);
        with_reserve(FOR_FILES, || check.run(graph, name).map_err(failure))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_check_graph_size(
    language: u32,
    name: Text<'_>,
    graph: Option<&LazyGraph>,
    most_bytes: u64,
) -> Status {
    call(|| {
        let (graph, name, limit) = (graph_of(graph)?, name.required("name")?, Limit::new("<=", most_bytes));
        check_graph_size(graph, name, limit, language_of(language)?).map_err(failure)
    })
}
