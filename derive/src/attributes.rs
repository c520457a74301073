//! Reads `#[walk(...)]`.

use syn::punctuated::Punctuated;
use syn::{Attribute, Error, Field, LitStr, Path, Result, Token, Type, WherePredicate};

pub(crate) enum Treatment {
    Walk,
    /// A reference, whose target need not be `Walk`.
    Borrow,
    Skip,
    With(Path),
}

/// A type that came through `macro_rules!` is wrapped in an invisible group.
pub(crate) fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare(&group.elem),
        Type::Paren(parenthesised) => bare(&parenthesised.elem),
        _ => ty,
    }
}

fn ours(attributes: &[Attribute]) -> impl Iterator<Item = &Attribute> {
    attributes.iter().filter(|attribute| attribute.path().is_ident("walk"))
}

impl Treatment {
    pub(crate) fn of(field: &Field) -> Result<Self> {
        let mut chosen = None;
        for attribute in ours(&field.attrs) {
            attribute.parse_nested_meta(|option| {
                let treatment = if option.path.is_ident("skip") {
                    Self::Skip
                } else if option.path.is_ident("with") {
                    let value = option.value()?;
                    // Other derives want the path in quotes, so take those too.
                    Self::With(if value.peek(LitStr) {
                        value.parse::<LitStr>()?.parse()?
                    } else {
                        value.parse()?
                    })
                } else {
                    return Err(option.error("a field takes `#[walk(skip)]` or `#[walk(with = function)]`"));
                };
                match chosen.replace(treatment) {
                    Some(_) => Err(option.error("a field takes only one of `skip` and `with`")),
                    None => Ok(()),
                }
            })?;
        }
        Ok(chosen.unwrap_or(if matches!(bare(&field.ty), Type::Reference(_)) {
            Self::Borrow
        } else {
            Self::Walk
        }))
    }
}

/// The bounds that replace the inferred ones, if any are given.
pub(crate) fn bounds(attributes: &[Attribute]) -> Result<Option<Vec<WherePredicate>>> {
    let mut bounds: Option<Vec<_>> = None;
    for attribute in ours(attributes) {
        attribute.parse_nested_meta(|option| {
            if !option.path.is_ident("bound") {
                return Err(option
                    .error("a type takes `#[walk(bound = \"T: Walk\")]`; `skip` and `with` go on fields"));
            }
            let text: LitStr = option.value()?.parse()?;
            bounds
                .get_or_insert_default()
                .extend(text.parse_with(Punctuated::<WherePredicate, Token![,]>::parse_terminated)?);
            Ok(())
        })?;
    }
    Ok(bounds)
}

pub(crate) fn refuse_on_variant(attributes: &[Attribute]) -> Result<()> {
    ours(attributes)
        .next()
        .map_or(Ok(()), |found| Err(Error::new_spanned(found, "put `#[walk(...)]` on the variant's fields")))
}

pub(crate) fn is_packed(attributes: &[Attribute]) -> bool {
    let representations = attributes.iter().filter(|attribute| attribute.path().is_ident("repr"));
    representations
        .filter_map(|attribute| attribute.meta.require_list().ok())
        .any(|list| list.tokens.to_string().contains("packed"))
}
