//! The fields that lead from the start of a block to a pointer, such as `store.receipts` or `[].value`.

use hashbrown::HashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::native) struct Route(u32);

impl Route {
    pub(in crate::native) const EMPTY: Self = Self(0);
    pub(in crate::native) const ELEMENT: Self = Self(1);

    pub(in crate::native) fn index(self) -> usize {
        self.0 as usize
    }
}

pub(in crate::native) struct Routes {
    texts: Vec<String>,
    by_text: HashMap<String, Route>,
    joined: HashMap<(Route, Route), Route>,
}

impl Default for Routes {
    fn default() -> Self {
        let mut routes = Self { texts: Vec::new(), by_text: HashMap::new(), joined: HashMap::new() };
        assert_eq!([routes.named(""), routes.named("[]")], [Route::EMPTY, Route::ELEMENT]);
        routes
    }
}

impl Routes {
    pub(in crate::native) fn named(&mut self, text: &str) -> Route {
        *self.by_text.entry_ref(text).or_insert_with(|| {
            self.texts.push(text.to_owned());
            Route(self.texts.len() as u32 - 1)
        })
    }

    fn text(&self, route: Route) -> &str {
        &self.texts[route.index()]
    }

    /// As the name of an edge. One with no field leads to a whole block's contents.
    pub(in crate::native) fn name(&self, route: Route) -> &str {
        if route == Route::EMPTY { "*" } else { self.text(route) }
    }

    #[inline]
    pub(in crate::native) fn join(&mut self, outer: Route, inner: Route) -> Route {
        match (outer, inner) {
            (Route::EMPTY, only) | (only, Route::EMPTY) => only,
            both => self.joined.get(&both).copied().unwrap_or_else(|| self.join_anew(outer, inner)),
        }
    }

    #[cold]
    fn join_anew(&mut self, outer: Route, inner: Route) -> Route {
        let dot = if self.text(inner).starts_with('[') { "" } else { "." };
        let route = self.named(&format!("{}{dot}{}", self.text(outer), self.text(inner)));
        self.joined.insert((outer, inner), route);
        route
    }
}
