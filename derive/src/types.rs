//! What the spelling of a type tells. A derive cannot know what a name stands for.

use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{GenericArgument, Generics, PathArguments, Type, TypePath};

/// A type that came through `macro_rules!` is wrapped in an invisible group.
pub(crate) fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare(&group.elem),
        Type::Paren(parenthesised) => bare(&parenthesised.elem),
        _ => ty,
    }
}

/// The last name of a path, and the types in its angle brackets.
pub(crate) fn name_and_arguments(ty: &TypePath) -> (String, Vec<&Type>) {
    let Some(last) = ty.path.segments.last() else { return Default::default() };
    let arguments = match &last.arguments {
        PathArguments::AngleBracketed(list) => (list.args.iter())
            .filter_map(|argument| if let GenericArgument::Type(ty) = argument { Some(ty) } else { None })
            .collect(),
        _ => Vec::new(),
    };
    (last.ident.to_string(), arguments)
}

/// What the commonest types of std are known to be. Asking the compiler costs more.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Known {
    Scalar,
    /// It has a destructor, so it must be `Walk`, and there is no use in asking whether it owns nothing.
    Owner,
    Nothing,
}

pub(crate) fn known(ty: &Type) -> Known {
    match bare(ty) {
        Type::Path(path) if path.path.segments.len() == 1 => {
            let (name, arguments) = name_and_arguments(path);
            match (&*name, &*arguments) {
                ("bool" | "char" | "f32" | "f64" | "isize" | "usize", [])
                | ("i8" | "i16" | "i32" | "i64" | "i128" | "u8" | "u16" | "u32" | "u64" | "u128", []) => {
                    Known::Scalar
                }
                ("String", [])
                | ("Arc" | "BTreeSet" | "Box" | "HashSet" | "Rc" | "Vec" | "VecDeque", [_])
                | ("BTreeMap" | "HashMap", [_, _]) => Known::Owner,
                ("Option", [inner]) => known(inner),
                _ => Known::Nothing,
            }
        }
        _ => Known::Nothing,
    }
}

pub(crate) fn is_unsized(ty: &Type) -> bool {
    match bare(ty) {
        Type::Slice(_) | Type::TraitObject(_) => true,
        Type::Path(path) => ["str", "CStr", "OsStr", "Path"].contains(&&*name_and_arguments(path).0),
        _ => false,
    }
}

/// Whether it holds something that can own memory without a destructor.
pub(crate) fn may_hide_memory(ty: &Type) -> bool {
    struct Search(bool);

    impl Visit<'_> for Search {
        fn visit_type(&mut self, ty: &Type) {
            match ty {
                Type::Ptr(_) => self.0 = true,
                Type::Path(path) => match &*name_and_arguments(path).0 {
                    "NonNull" | "AtomicPtr" | "ManuallyDrop" | "MaybeUninit" => self.0 = true,
                    "PhantomData" => {}
                    _ => visit::visit_type(self, ty),
                },
                Type::Array(_) | Type::Tuple(_) | Type::Paren(_) | Type::Group(_) => {
                    visit::visit_type(self, ty)
                }
                _ => {}
            }
        }
    }

    let mut search = Search(false);
    search.visit_type(ty);
    search.0
}

/// The type as an item with no parameters can name it, if one can.
pub(crate) fn without_parameters(tokens: TokenStream, generics: &Generics) -> Option<TokenStream> {
    fn rewritten(tokens: TokenStream, generics: &Generics) -> Option<TokenStream> {
        let mut is_lifetime = false;
        let rewrite = |token: TokenTree| {
            let is_tick = matches!(&token, TokenTree::Punct(mark) if mark.as_char() == '\'');
            Some(match (std::mem::replace(&mut is_lifetime, is_tick), token) {
                (_, TokenTree::Group(group)) => {
                    let mut new = Group::new(group.delimiter(), rewritten(group.stream(), generics)?);
                    new.set_span(group.span());
                    new.into()
                }
                (true, TokenTree::Ident(name))
                    if generics.lifetimes().any(|parameter| parameter.lifetime.ident == name) =>
                {
                    Ident::new("static", name.span()).into()
                }
                (false, TokenTree::Ident(name))
                    if name == "Self"
                        || generics.type_params().any(|parameter| parameter.ident == name)
                        || generics.const_params().any(|parameter| parameter.ident == name) =>
                {
                    return None;
                }
                (_, other) => other,
            })
        };
        tokens.into_iter().map(rewrite).collect::<Option<_>>()
    }
    rewritten(tokens, generics)
}
