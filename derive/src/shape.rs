//! The code that walks the fields of a struct, or of one variant of an enum.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Fields, Generics, Ident, Member, Result, Type};

use crate::attributes::Treatment;
use crate::types::Known;
use crate::{advice, types};

/// How the compiler is asked whether a field is `Walk`, and what follows if it is not.
enum Lookup {
    /// It must be.
    Strict,
    /// Likewise, and it may have no size.
    Unsized,
    /// It may also lack a destructor. A constant checks that, and names the type like this.
    /// Its error has these lines about features.
    Concrete(TokenStream, String),
    /// No constant can name it, so it may also be `Copy`.
    Generic,
}

pub(crate) struct Part<'a> {
    member: Member,
    pub(crate) ty: &'a Type,
    pub(crate) treatment: Treatment,
    pub(crate) is_in_label: bool,
    pub(crate) known: Known,
    lookup: Lookup,
    /// The type, spelled once.
    tokens: TokenStream,
}

impl Part<'_> {
    pub(crate) fn is_walked(&self) -> bool {
        matches!(self.treatment, Treatment::Walk)
    }

    pub(crate) fn is_probed(&self) -> bool {
        matches!(self.lookup, Lookup::Concrete(..) | Lookup::Generic)
    }

    pub(crate) fn is_unsized(&self) -> bool {
        matches!(self.lookup, Lookup::Unsized)
    }

    /// It is no error for a type that is not `Walk`, so that each field has only one.
    pub(crate) fn owns_nothing(&self) -> TokenStream {
        let ty = &self.tokens;
        match self.is_probed() {
            true => quote!(__Probe::<#ty>::owns_nothing()),
            false => quote!(<#ty as ::heapwalk::Walk>::owns_nothing()),
        }
    }

    /// `place` is a reference to the field.
    fn call(&self, name: &str, place: &Ident) -> TokenStream {
        let (ty, visit) = (self.ty, Ident::new("__visit", Span::call_site()));
        let described = match &self.treatment {
            Treatment::Walk => return self.walk(name, place, &visit),
            Treatment::Borrow => quote!(#visit.borrow(&**#place)),
            Treatment::Skip => quote!(#visit.skip(#place)),
            Treatment::Opaque => quote!(#visit.unknown_size(#place)),
            Treatment::Native => quote_spanned!(ty.span()=> ::heapwalk::native::walk(#place, #visit)),
            Treatment::With(function) => quote!(#function(#place, #visit)),
        };
        quote!(#visit.field_with(#name, |#visit| #described);)
    }

    fn walk(&self, name: &str, place: &Ident, visit: &Ident) -> TokenStream {
        let (ty, span) = (&self.tokens, self.tokens.span());
        match &self.lookup {
            Lookup::Strict => quote_spanned!(span=> #visit.sized_field::<#ty>(#name, #place);),
            Lookup::Unsized => quote_spanned!(span=> #visit.field::<#ty>(#name, #place);),
            Lookup::Generic => quote_spanned! {span=>
                __Probe::<#ty>::check_generic(__Probe::<#ty>::CONTENTS);
                __Probe::<#ty>::field(#visit, #name, #place);
            },
            Lookup::Concrete(named, features) => {
                let subject = format!("`{name}`{features}");
                quote_spanned! {span=>
                    const _: () = __Probe::<#named>::CONTENTS.check(__Probe::<#named>::IS_WALK, #subject);
                    __Probe::<#ty>::field(#visit, #name, #place);
                }
            }
        }
    }
}

pub(crate) struct Shape<'a> {
    variant: Option<&'a Ident>,
    pub(crate) parts: Vec<Part<'a>>,
}

impl<'a> Shape<'a> {
    /// `may_be_unsized` is whether a type parameter may be.
    pub(crate) fn new(
        variant: Option<&'a Ident>,
        fields: &'a Fields,
        generics: &Generics,
        may_be_unsized: bool,
    ) -> Result<Self> {
        let part = |(index, (member, field)): (usize, (Member, &'a syn::Field))| {
            let (ty, (treatment, is_in_label)) = (&field.ty, Treatment::of(field)?);
            let is_tail = variant.is_none() && index + 1 == fields.len();
            let (known, tokens) = (types::known(ty), ty.to_token_stream());
            let is_walked = matches!(treatment, Treatment::Walk);
            let features =
                if is_walked && known != Known::Scalar { advice::features_for(ty) } else { String::new() };
            let lookup = if is_tail && types::is_unsized(ty) {
                Lookup::Unsized
            } else if !is_walked || known != Known::Nothing && features.is_empty() {
                Lookup::Strict
            } else {
                match types::without_parameters(tokens.clone(), generics) {
                    None if is_tail && may_be_unsized => Lookup::Unsized,
                    _ if types::may_hide_memory(ty) => Lookup::Strict,
                    None => Lookup::Generic,
                    Some(named) => Lookup::Concrete(named, features),
                }
            };
            Ok(Part { member, ty, treatment, is_in_label, known, lookup, tokens })
        };
        Ok(Self {
            variant,
            parts: fields.members().zip(fields).enumerate().map(part).collect::<Result<_>>()?,
        })
    }

    fn bindings(&self) -> Vec<Ident> {
        (0..self.parts.len()).map(|index| format_ident!("__field_{index}")).collect()
    }

    /// A pattern or an expression with every field, each after `mode`.
    pub(crate) fn spelled_out(&self, ty: &TokenStream, mode: &TokenStream) -> TokenStream {
        let (members, bindings) = (self.parts.iter().map(|part| &part.member), self.bindings());
        let variant = self.variant.into_iter();
        quote!(#ty #(::#variant)* { #(#members: #mode #bindings),* })
    }

    /// For a `match` on `*value`, which is of the type `ty`.
    pub(crate) fn arm(&self, ty: &TokenStream, value: &TokenStream) -> TokenStream {
        let bindings = self.bindings();
        let parts = || self.parts.iter().zip(&bindings);
        let calls = parts().map(|(part, binding)| part.call(&self.route(&part.member), binding));
        let shown = Vec::from_iter(parts().filter(|(part, _)| part.is_in_label).map(|(part, binding)| {
            let name = name_of(&part.member);
            quote_spanned!(part.ty.span()=> (#name, &#binding))
        }));
        let mut body = quote!(#(#calls)*);
        if !shown.is_empty() {
            body = quote!(__visit.labelled(#value, || ::heapwalk::__macros::label_of(&[#(#shown),*]), |__visit| { #body }));
        }
        let pattern = self.spelled_out(ty, &quote!(ref));
        quote!(#pattern => { #body })
    }

    /// A packed field cannot be borrowed. But it is plain if it can be copied out.
    pub(crate) fn packed_arm(&self) -> TokenStream {
        let (place, is_all_walked) = (format_ident!("__field"), self.parts.iter().all(Part::is_walked));
        let calls = self.parts.iter().map(|part| match (&part.treatment, part.ty) {
            (Treatment::Walk, ty) => {
                let check = is_all_walked.then(|| part.call(&name_of(&part.member), &place));
                quote!(if let ::core::option::Option::Some(#place) = ::heapwalk::__macros::packed_fields_must_be_copy::<#ty>() { #check })
            }
            (Treatment::Opaque, _) => quote!(__visit.unknown_size(self);),
            _ => quote!(),
        });
        quote!(_ => { #(#calls)* })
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
