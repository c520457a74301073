//! Infers which type parameters must be `Walk`.
//!
//! Bounding the fields' whole types would be simpler, but never ends for a
//! recursive type.

use syn::visit::{self, Visit};
use syn::{GenericArgument, Generics, PathArguments, Type, TypePath, WherePredicate, parse_quote};

pub(crate) fn infer<'a>(generics: &Generics, walked: impl Iterator<Item = &'a Type>) -> Vec<WherePredicate> {
    let mut search = Search { generics, bounds: Vec::new() };
    walked.for_each(|ty| search.visit_type(ty));
    search.bounds
}

struct Search<'g> {
    generics: &'g Generics,
    bounds: Vec<WherePredicate>,
}

impl Search<'_> {
    /// Adds what std's containers need of their first argument, besides `Walk`.
    fn add_needs_of(&mut self, container: &TypePath) -> Option<()> {
        self.generics.type_params().next()?;
        let last = container.path.segments.last()?;
        let PathArguments::AngleBracketed(list) = &last.arguments else { return None };
        let first = list.args.iter().find(|argument| matches!(argument, GenericArgument::Type(_)))?;
        self.bounds.push(match last.ident.to_string().as_str() {
            "BTreeMap" | "BTreeSet" => parse_quote!(#first: ::core::cmp::Ord),
            "Cell" => parse_quote!(#first: ::core::marker::Copy),
            "Cow" => parse_quote!(<#first as ::std::borrow::ToOwned>::Owned: ::heapwalk::Walk),
            _ => return None,
        });
        Some(())
    }

    /// Whether it is `T`, `T::Item` or `<T as Trait>::Item`.
    fn begins_with_parameter(&self, ty: &TypePath) -> bool {
        match &ty.qself {
            Some(qualified) => {
                matches!(&*qualified.ty, Type::Path(inner) if self.begins_with_parameter(inner))
            }
            None => ty.path.segments.first().is_some_and(|first| {
                self.generics.type_params().any(|parameter| parameter.ident == first.ident)
            }),
        }
    }
}

impl<'ast> Visit<'ast> for Search<'_> {
    fn visit_type(&mut self, ty: &'ast Type) {
        if let Type::Path(path) = ty {
            self.add_needs_of(path);
        }
        match ty {
            Type::Path(path) if self.begins_with_parameter(path) => {
                self.bounds.push(parse_quote!(#path: ::heapwalk::Walk))
            }
            Type::Path(path) if path.path.segments.last().is_some_and(|last| last.ident == "PhantomData") => {
            }
            Type::Path(_)
            | Type::Array(_)
            | Type::Slice(_)
            | Type::Tuple(_)
            | Type::Reference(_)
            | Type::Paren(_)
            | Type::Group(_) => {
                visit::visit_type(self, ty);
            }
            // A function pointer or a trait object does not hold its parameters.
            _ => {}
        }
    }
}
