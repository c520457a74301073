//! `#[derive(Walk)]`. Use it through the `heapwalk` crate, which documents it.

mod advice;
mod attributes;
mod bounds;
mod shape;
mod types;

use attributes::Treatment;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use shape::{Part, Shape};
use syn::{Data, DeriveInput, Error, Path, PathArguments, Result};
use types::Known;

/// Walks every field. `heapwalk::Walk` lists the attributes.
#[proc_macro_derive(Walk, attributes(walk))]
pub fn derive_walk(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    syn::parse(input).and_then(|input| expand(&input)).unwrap_or_else(Error::into_compile_error).into()
}

fn shapes(input: &DeriveInput, may_be_unsized: bool) -> Result<Vec<Shape<'_>>> {
    match &input.data {
        Data::Struct(data) => Ok(vec![Shape::new(None, &data.fields, &input.generics, may_be_unsized)?]),
        Data::Enum(data) => (data.variants.iter())
            .map(|variant| {
                attributes::refuse_on_variant(&variant.attrs)?;
                Shape::new(Some(&variant.ident), &variant.fields, &input.generics, may_be_unsized)
            })
            .collect(),
        Data::Union(data) => Err(Error::new_spanned(
            data.union_token,
            "a union does not know which of its fields is in use: implement `Walk` by hand, on the type that does",
        )),
    }
}

fn expand(input: &DeriveInput) -> Result<TokenStream> {
    let may_be_unsized = !input.generics.params.is_empty() && {
        let (generics, clause) = (&input.generics, &input.generics.where_clause);
        quote!(#generics #clause).to_string().replace(' ', "").contains("?Sized")
    };
    let shapes = shapes(input, may_be_unsized)?;
    let parts = || shapes.iter().flat_map(|shape| &shape.parts);
    let attributes::OfType { bounds, label, remote } = attributes::of_type(&input.attrs)?;

    let is_packed = attributes::is_packed(&input.attrs);
    let is_lent = |part: &&Part<'_>| {
        remote.is_some() || matches!(part.treatment, Treatment::With(_) | Treatment::Native)
    };
    if let Some(part) = parts().find(is_lent).filter(|_| is_packed) {
        let advice = "a packed field cannot be lent to a function: implement `Walk` by hand";
        return Err(Error::new_spanned(part.ty, advice));
    }
    let shown = || parts().filter(|part| part.is_in_label).map(|part| part.ty);
    if let Some(ty) = shown().next().filter(|_| is_packed || label.is_some()) {
        let advice =
            "show this field through the type's `#[walk(label = function)]`, and take `label` off it";
        return Err(Error::new_spanned(ty, advice));
    }

    let mut generics = input.generics.clone();
    let bounds = bounds.unwrap_or_else(|| {
        let displayed = shown().filter(|_| input.generics.type_params().next().is_some());
        let displayed = displayed.map(|ty| syn::parse_quote!(#ty: ::core::fmt::Display));
        let fields = parts().map(|part| (part.ty, part.is_walked()));
        bounds::infer(input, fields).into_iter().chain(displayed).collect()
    });
    generics.make_where_clause().predicates.extend(bounds);
    let (name, (parameters, arguments, predicates)) = (&input.ident, generics.split_for_impl());

    let import = parts().any(Part::is_probed).then(|| {
        quote!(
            use ::heapwalk::__macros::{NotWalk as _, Probe as __Probe};
        )
    });
    let body = |ty: TokenStream, value: TokenStream| {
        let arms =
            shapes.iter().map(|shape| if is_packed { shape.packed_arm() } else { shape.arm(&ty, &value) });
        let body = quote!(match *#value { #(#arms)* });
        match &label {
            Some(function) => quote!(#import __visit.labelled(#value, || #function(#value), |__visit| #body)),
            None => quote!(#import #body),
        }
    };

    if let Some(remote) = remote {
        let (ty, visibility) = (with_arguments(&remote, &arguments), &input.vis);
        let body = body(without_arguments(remote), quote!(__value));
        let each = Vec::from_iter(shapes.iter().map(|shape| shape.spelled_out(&quote!(Self), &quote!())));
        return Ok(quote! {
            impl #parameters #name #arguments #predicates {
                /// Walks the type that this one describes.
                #visibility fn walk<'__walk>(__value: &'__walk #ty, __visit: &mut ::heapwalk::Visit<'__walk>) {
                    // Nothing else uses a description's fields, and the compiler would say so.
                    let _ = |__unused: Self| -> Self { match __unused { #(#each => #each,)* } };
                    #body
                }
            }
        });
    }

    // The method exists only for sized types, and its default says no.
    let may_own_nothing = |part: &Part<'_>| {
        part.is_walked()
            && !(part.is_in_label || part.is_unsized() || part.known == Known::Owner)
            && (part.is_probed() || part.known == Known::Scalar)
    };
    let owns_nothing = (!may_be_unsized && label.is_none() && parts().all(may_own_nothing)).then(|| {
        let each = parts().map(Part::owns_nothing);
        quote! {
            #[inline]
            fn owns_nothing() -> bool { #import true #(&& #each)* }
        }
    });
    let body = body(quote!(Self), quote!(self));
    Ok(quote! {
        #[automatically_derived]
        impl #parameters ::heapwalk::Walk for #name #arguments #predicates {
            #[inline]
            fn walk<'__walk>(&'__walk self, __visit: &mut ::heapwalk::Visit<'__walk>) {
                #body
            }

            #owns_nothing
        }
    })
}

/// A remote type that is written without arguments has those of its description.
fn with_arguments(remote: &Path, arguments: &impl ToTokens) -> TokenStream {
    let has_own = remote.segments.last().is_some_and(|last| !last.arguments.is_none());
    if has_own { quote!(#remote) } else { quote!(#remote #arguments) }
}

/// As a pattern names it.
fn without_arguments(mut remote: Path) -> TokenStream {
    remote.segments.iter_mut().for_each(|segment| segment.arguments = PathArguments::None);
    remote.into_token_stream()
}

#[cfg(test)]
mod tests {
    #[test]
    fn misuse_says_what_to_do() {
        for (source, advice) in [
            ("union U { a: u8 }", "implement `Walk` by hand"),
            ("struct S { #[walk(ignore)] a: u8 }", "a field takes `#[walk(native)]`"),
            ("struct S { #[walk(skip, with = f)] a: u8 }", "only one of `native`"),
            ("#[walk(skip)] struct S;", "the others go on fields"),
            ("#[walk(label = f)] struct S { #[walk(label)] a: u8 }", "take `label` off it"),
            ("enum E { #[walk(skip)] A(u8) }", "on the variant's fields"),
            ("#[repr(C, packed)] struct S { #[walk(with = f)] a: u8 }", "a packed field cannot be lent"),
            ("#[repr(C, packed)] struct S { #[walk(native)] a: u8 }", "a packed field cannot be lent"),
            ("#[walk(remote = T)] #[repr(C, packed)] struct S { a: u8 }", "a packed field cannot be lent"),
        ] {
            let error = super::expand(&syn::parse_str(source).unwrap()).unwrap_err().to_string();
            assert!(error.contains(advice), "{source}: {error}");
        }
    }
}
