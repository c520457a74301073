//! Reads `#[walk(...)]`.

use syn::meta::ParseNestedMeta;
use syn::punctuated::Punctuated;
use syn::{Attribute, Error, Field, LitStr, Path, Result, Token, Type, WherePredicate};

use crate::types::bare;

pub(crate) enum Treatment {
    Walk,
    /// A reference, whose target need not be `Walk`.
    Borrow,
    Skip,
    Opaque,
    Native,
    With(Path),
}

fn ours(attributes: &[Attribute]) -> impl Iterator<Item = &Attribute> {
    attributes.iter().filter(|attribute| attribute.path().is_ident("walk"))
}

impl Treatment {
    /// Also tells whether the field is shown in the label.
    pub(crate) fn of(field: &Field) -> Result<(Self, bool)> {
        let (mut chosen, mut is_in_label) = (None, false);
        for attribute in ours(&field.attrs) {
            attribute.parse_nested_meta(|option| {
                let treatment = if option.path.is_ident("label") && !option.input.peek(Token![=]) {
                    is_in_label = true;
                    return Ok(());
                } else if option.path.is_ident("skip") {
                    Self::Skip
                } else if option.path.is_ident("opaque") {
                    Self::Opaque
                } else if option.path.is_ident("native") {
                    Self::Native
                } else if option.path.is_ident("with") {
                    Self::With(path(&option)?)
                } else {
                    return Err(option.error(
                        "a field takes `#[walk(native)]`, `#[walk(opaque)]`, `#[walk(skip)]` or `#[walk(with = function)]`, and `#[walk(label)]`",
                    ));
                };
                match chosen.replace(treatment) {
                    Some(_) => Err(option.error("a field takes only one of `native`, `opaque`, `skip` and `with`")),
                    None => Ok(()),
                }
            })?;
        }
        let usual = if matches!(bare(&field.ty), Type::Reference(_)) { Self::Borrow } else { Self::Walk };
        Ok((chosen.unwrap_or(usual), is_in_label))
    }
}

/// Other derives want the path in quotes, so this takes those too.
fn path(option: &ParseNestedMeta<'_>) -> Result<Path> {
    let value = option.value()?;
    if value.peek(LitStr) { value.parse::<LitStr>()?.parse() } else { value.parse() }
}

/// What the type's own attributes say.
#[derive(Default)]
pub(crate) struct OfType {
    /// They replace the inferred ones.
    pub(crate) bounds: Option<Vec<WherePredicate>>,
    pub(crate) label: Option<Path>,
    /// The foreign type that this one describes.
    pub(crate) remote: Option<Path>,
}

pub(crate) fn of_type(attributes: &[Attribute]) -> Result<OfType> {
    let mut found = OfType::default();
    for attribute in ours(attributes) {
        attribute.parse_nested_meta(|option| {
            if option.path.is_ident("label") && option.input.peek(Token![=]) {
                found.label = Some(path(&option)?);
            } else if option.path.is_ident("remote") {
                found.remote = Some(path(&option)?);
            } else if option.path.is_ident("bound") {
                let text: LitStr = option.value()?.parse()?;
                let bounds = text.parse_with(Punctuated::<WherePredicate, Token![,]>::parse_terminated)?;
                found.bounds.get_or_insert_default().extend(bounds);
            } else {
                return Err(option.error(
                    "a type takes `#[walk(bound = \"T: Walk\")]`, `#[walk(label = function)]` and `#[walk(remote = Type)]`; the others go on fields",
                ));
            }
            Ok(())
        })?;
    }
    Ok(found)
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
