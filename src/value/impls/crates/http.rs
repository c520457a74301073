//! Names, values and addresses are views of buffers, which they hide.

use http::{Extensions, HeaderMap, HeaderName, HeaderValue, Method, Request, Response, Uri};

use crate::value::impls::collections::{hidden, mapping};
use crate::value::impls::opaque::opaque;
use crate::value::impls::plain::owns_nothing;
use crate::value::visit::address_of;
use crate::value::{Block, Visit, Walk};

const LONGEST_INLINE_METHOD: usize = 15;

owns_nothing!(http::StatusCode, http::Version);
opaque!([] Extensions, [] HeaderName, [] HeaderValue, [] Uri, [] http::uri::Authority, [] http::uri::PathAndQuery);

impl Walk for Method {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        let name = self.as_str().as_bytes();
        if name.len() > LONGEST_INLINE_METHOD {
            visit.leaf(Block::text::<Self>(name, name.len()));
        }
    }
}

/// Only the room for its names and values is certain.
impl<T: Walk> Walk for HeaderMap<T> {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        if self.capacity() > 0 {
            visit.unknown_size(self);
            let bytes = self.keys_len() * size_of::<HeaderName>() + self.len() * size_of::<T>();
            mapping(hidden(self, Block::new::<Self>(address_of(self), bytes), visit), self, visit);
        }
    }
}

impl<T: Walk> Walk for Request<T> {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        visit.field("method", self.method());
        visit.field("uri", self.uri());
        visit.field("headers", self.headers());
        visit.field("extensions", self.extensions());
        visit.field("body", self.body());
    }
}

impl<T: Walk> Walk for Response<T> {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        visit.field("headers", self.headers());
        visit.field("extensions", self.extensions());
        visit.field("body", self.body());
    }
}
