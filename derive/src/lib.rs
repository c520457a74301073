//! `#[derive(Walk)]`. Use it through the `heapwalk` crate, which documents it.

mod attributes;
mod bounds;

use attributes::Treatment;
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Fields, Member, Result, Type};

/// Walks every field. `heapwalk::Walk` lists the attributes.
#[proc_macro_derive(Walk, attributes(walk))]
pub fn derive_walk(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    syn::parse(input).and_then(|input| expand(&input)).unwrap_or_else(Error::into_compile_error).into()
}

struct Part<'a> {
    member: Member,
    ty: &'a Type,
    treatment: Treatment,
    is_in_label: bool,
}

/// A struct, or one variant of an enum.
struct Shape<'a> {
    variant: Option<&'a syn::Ident>,
    parts: Vec<Part<'a>>,
}

impl<'a> Shape<'a> {
    fn new(variant: Option<&'a syn::Ident>, fields: &'a Fields) -> Result<Self> {
        let part = |(member, field): (Member, &'a syn::Field)| {
            Treatment::of(field).map(|(treatment, is_in_label)| Part {
                member,
                ty: &field.ty,
                treatment,
                is_in_label,
            })
        };
        Ok(Self { variant, parts: fields.members().zip(fields).map(part).collect::<Result<_>>()? })
    }

    /// A packed field cannot be borrowed. But it is plain if it can be copied out.
    fn arm(&self, is_packed: bool, may_be_unsized: bool) -> TokenStream {
        let path = self.variant.map_or(quote!(Self), |variant| quote!(Self::#variant));
        if is_packed {
            let types = self
                .parts
                .iter()
                .filter(|part| matches!(part.treatment, Treatment::Walk))
                .map(|part| part.ty);
            return quote!(_ => { #(::heapwalk::__macros::packed_fields_must_be_copy::<#types>();)* });
        }
        let members = self.parts.iter().map(|part| &part.member);
        let bindings: Vec<_> = (0..self.parts.len()).map(|index| format_ident!("__field_{index}")).collect();
        let calls = self.parts.iter().zip(&bindings).map(|(part, binding)| {
            let name = self.route(&part.member);
            let visit = format_ident!("__visit");
            match &part.treatment {
                Treatment::Walk => {
                    let ty = part.ty;
                    let method = format_ident!("{}", if may_be_unsized { "field" } else { "sized_field" });
                    quote_spanned!(ty.span()=> #visit.#method::<#ty>(#name, #binding);)
                }
                Treatment::Borrow => quote!(#visit.field_with(#name, |#visit| #visit.borrow(&**#binding));),
                Treatment::Skip => quote!(#visit.field_with(#name, |#visit| #visit.skip(#binding));),
                Treatment::With(function) => {
                    quote!(#visit.field_with(#name, |#visit| #function(#binding, #visit));)
                }
            }
        });
        let shown = self.parts.iter().zip(&bindings).filter(|(part, _)| part.is_in_label);
        let shown = Vec::from_iter(shown.map(|(part, binding)| {
            let name = name_of(&part.member);
            quote_spanned!(part.ty.span()=> (#name, &#binding))
        }));
        let mut body = quote!(#(#calls)*);
        if !shown.is_empty() {
            body = quote!(__visit.labelled(self, || ::heapwalk::__macros::label_of(&[#(#shown),*]), |__visit| { #body }));
        }
        quote!(#path { #(#members: ref #bindings),* } => { #body })
    }

    /// `name`, or in an enum `Variant.name`; just `Variant` if it wraps one value.
    fn route(&self, member: &Member) -> String {
        let name = name_of(member);
        match self.variant {
            None => name,
            Some(variant) if self.parts.len() == 1 && name == "0" => variant.unraw().to_string(),
            Some(variant) => format!("{}.{name}", variant.unraw()),
        }
    }
}

fn name_of(member: &Member) -> String {
    match member {
        Member::Named(name) => name.unraw().to_string(),
        Member::Unnamed(place) => place.index.to_string(),
    }
}

fn shapes(input: &DeriveInput) -> Result<Vec<Shape<'_>>> {
    match &input.data {
        Data::Struct(data) => Ok(vec![Shape::new(None, &data.fields)?]),
        Data::Enum(data) => (data.variants.iter())
            .map(|variant| {
                attributes::refuse_on_variant(&variant.attrs)?;
                Shape::new(Some(&variant.ident), &variant.fields)
            })
            .collect(),
        Data::Union(data) => Err(Error::new_spanned(
            data.union_token,
            "a union does not know which of its fields is in use: implement `Walk` by hand, on the type that does",
        )),
    }
}

fn expand(input: &DeriveInput) -> Result<TokenStream> {
    let shapes = shapes(input)?;
    let parts = || shapes.iter().flat_map(|shape| &shape.parts);
    let walked = || parts().filter(|part| matches!(part.treatment, Treatment::Walk)).map(|part| part.ty);
    let is_packed = attributes::is_packed(&input.attrs);
    if let Some(Treatment::With(function)) =
        parts().map(|part| &part.treatment).find(|found| is_packed && matches!(found, Treatment::With(_)))
    {
        return Err(Error::new_spanned(
            function,
            "a packed field cannot be lent to a function: implement `Walk` by hand",
        ));
    }

    let attributes::OfType { bounds, label } = attributes::of_type(&input.attrs)?;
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
        bounds::infer(&input.generics, walked()).into_iter().chain(displayed).collect()
    });
    generics.make_where_clause().predicates.extend(bounds);
    let (parameters, arguments, predicates) = generics.split_for_impl();

    // The method exists only for sized types, so its fields must be sized too.
    let may_be_unsized = generics.to_token_stream().to_string().contains("? Sized")
        || predicates.to_token_stream().to_string().contains("? Sized")
        || parts().last().is_some_and(|part| is_unsized(part.ty));
    let has_label = label.is_some() || shown().next().is_some();
    let owns_nothing = (!may_be_unsized && !has_label && walked().count() == parts().count()).then(|| {
        let each =
            walked().map(|ty| quote_spanned!(ty.span()=> && <#ty as ::heapwalk::Walk>::owns_nothing()));
        quote! {
            #[inline]
            fn owns_nothing() -> bool { true #(#each)* }
        }
    });

    let (name, arms) = (&input.ident, shapes.iter().map(|shape| shape.arm(is_packed, may_be_unsized)));
    let mut body = quote!(match *self { #(#arms)* });
    if let Some(function) = label {
        body = quote!(__visit.labelled(self, || #function(self), |__visit| #body));
    }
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

fn is_unsized(ty: &Type) -> bool {
    match attributes::bare(ty) {
        Type::Slice(_) | Type::TraitObject(_) => true,
        Type::Path(path) => path
            .path
            .segments
            .last()
            .is_some_and(|last| ["str", "CStr", "OsStr", "Path"].iter().any(|name| last.ident == name)),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn misuse_says_what_to_do() {
        for (source, advice) in [
            ("union U { a: u8 }", "implement `Walk` by hand"),
            (
                "struct S { #[walk(ignore)] a: u8 }",
                "a field takes `#[walk(skip)]` or `#[walk(with = function)]`",
            ),
            ("struct S { #[walk(skip, with = f)] a: u8 }", "only one of `skip` and `with`"),
            ("#[walk(skip)] struct S;", "`skip` and `with` go on fields"),
            ("#[walk(label = f)] struct S { #[walk(label)] a: u8 }", "take `label` off it"),
            ("enum E { #[walk(skip)] A(u8) }", "on the variant's fields"),
            ("#[repr(C, packed)] struct S { #[walk(with = f)] a: u8 }", "a packed field cannot be lent"),
        ] {
            let error = super::expand(&syn::parse_str(source).unwrap()).unwrap_err().to_string();
            assert!(error.contains(advice), "{source}: {error}");
        }
    }
}
