//! Infers what a generic type needs in order to be `Walk`.
//!
//! A parameter that std's containers hold must be `Walk`. What another type needs of one is
//! unknown here. `Other<T>: Walk` asks for just enough, but the compiler never finishes checking
//! it if `Other` leads back to this type. So wherever that can be, the bound is `T: Walk`.

use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{DeriveInput, Generics, Ident, Type, TypePath, WherePredicate, parse_quote};

use crate::types::name_and_arguments;

/// They hold each of their arguments.
const CONTAINERS: &[&str] = &[
    "Arc",
    "BTreeMap",
    "BTreeSet",
    "BinaryHeap",
    "Box",
    "Cell",
    "Cow",
    "LinkedList",
    "Mutex",
    "OnceCell",
    "OnceLock",
    "Option",
    "Pin",
    "Range",
    "Rc",
    "RefCell",
    "Result",
    "RwLock",
    "Vec",
    "VecDeque",
];

/// Each field's type comes with whether it is walked.
pub(crate) fn infer<'a>(
    input: &'a DeriveInput,
    fields: impl Iterator<Item = (&'a Type, bool)>,
) -> Vec<WherePredicate> {
    if input.generics.type_params().next().is_none() {
        return Vec::new();
    }
    let mut search = Search::new(input);
    for (ty, is_walked) in fields {
        if is_walked { search.visit_type(ty) } else { search.pass_over(ty) }
    }
    let others = std::mem::take(&mut search.others);
    let mentions = Vec::from_iter(others.iter().map(|other| mentioned(&input.generics, other)));
    let all_mentions = [&mentions.concat()[..], &search.uses].concat();

    let mut rest = Search { opens_others: true, ..Search::new(input) };
    for (other, parameters) in others.into_iter().zip(&mentions) {
        // Some type in a cycle has a second use for a parameter, or nothing would ever hold it.
        let is_only_passed_on =
            |name: &&Ident| all_mentions.iter().filter(|found| *found == name).count() == 1;
        if parameters.iter().all(is_only_passed_on) {
            search.bounds.push(parse_quote!(#other: ::heapwalk::Walk));
        } else {
            rest.visit_type_path(other);
        }
    }
    search.bounds.into_iter().chain(rest.bounds).collect()
}

fn spelling(syntax: &impl ToTokens) -> String {
    syntax.to_token_stream().to_string()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
}

/// Each use of a type parameter.
fn mentioned<'a>(generics: &'a Generics, ty: &impl ToTokens) -> Vec<&'a Ident> {
    let names = || generics.type_params().map(|parameter| &parameter.ident);
    words(&spelling(ty)).filter_map(|word| names().find(|&name| name == word)).collect()
}

/// The `T` of `T`, `T::Item` or `<T as Trait>::Item`.
fn parameter_at_start<'a>(generics: &'a Generics, ty: &TypePath) -> Option<&'a Ident> {
    match ty.qself.as_ref().map(|qualified| &*qualified.ty) {
        Some(Type::Path(inner)) => parameter_at_start(generics, inner),
        Some(_) => None,
        None => {
            let first = &ty.path.segments.first()?.ident;
            generics.type_params().map(|parameter| &parameter.ident).find(|&name| name == first)
        }
    }
}

struct Search<'a> {
    input: &'a DeriveInput,
    bounds: Vec<WherePredicate>,
    /// Each use of a parameter outside the unknown types, whether or not it is walked.
    uses: Vec<&'a Ident>,
    /// The unknown types that have a parameter in them.
    others: Vec<&'a TypePath>,
    /// Takes it that they hold their arguments instead.
    opens_others: bool,
}

impl<'a> Search<'a> {
    fn new(input: &'a DeriveInput) -> Self {
        Self { input, bounds: Vec::new(), uses: Vec::new(), others: Vec::new(), opens_others: false }
    }

    /// Adds what std's containers need of their first argument, besides `Walk`.
    fn add_needs_of(&mut self, container: &str, first: &Type) {
        self.bounds.push(match container {
            "BTreeMap" | "BTreeSet" => parse_quote!(#first: ::core::cmp::Ord),
            "Cell" => parse_quote!(#first: ::core::marker::Copy),
            "Cow" => parse_quote!(<#first as ::std::borrow::ToOwned>::Owned: ::heapwalk::Walk),
            _ => return,
        });
    }

    fn pass_over(&mut self, ty: &Type) {
        self.uses.extend(mentioned(&self.input.generics, ty));
    }

    fn names_this_type(&self, ty: &TypePath) -> bool {
        words(&spelling(ty)).any(|word| word == "Self" || self.input.ident == word)
    }
}

impl<'a> Visit<'a> for Search<'a> {
    fn visit_type(&mut self, ty: &'a Type) {
        // A function pointer or a trait object does not hold its parameters.
        if let Type::Path(_)
        | Type::Array(_)
        | Type::Slice(_)
        | Type::Tuple(_)
        | Type::Reference(_)
        | Type::Paren(_)
        | Type::Group(_) = ty
        {
            visit::visit_type(self, ty);
        } else {
            self.pass_over(ty);
        }
    }

    fn visit_type_path(&mut self, ty: &'a TypePath) {
        let generics = &self.input.generics;
        if let Some(parameter) = parameter_at_start(generics, ty) {
            self.uses.push(parameter);
            return self.bounds.push(parse_quote!(#ty: ::heapwalk::Walk));
        }
        let (name, arguments) = name_and_arguments(ty);
        let held_count = match &*name {
            _ if mentioned(generics, ty).is_empty() => return,
            "PhantomData" => 0,
            "HashSet" | "IndexSet" => 1,
            "HashMap" | "IndexMap" | "DashMap" => 2,
            container if CONTAINERS.contains(&container) => arguments.len(),
            _ if self.opens_others => return visit::visit_type_path(self, ty),
            _ if self.names_this_type(ty) => {
                // The type itself asks for no more than its other fields do.
                let is_same =
                    |(argument, parameter): (&&Type, &syn::TypeParam)| parameter.ident == spelling(argument);
                if self.input.ident != name
                    || ty.path.segments.len() > 1
                    || !arguments.iter().zip(generics.type_params()).all(is_same)
                {
                    visit::visit_type_path(self, ty);
                }
                return;
            }
            _ => {
                if self.others.iter().all(|other| spelling(other) != spelling(ty)) {
                    self.others.push(ty);
                }
                return;
            }
        };
        if let Some(first) = arguments.first() {
            self.add_needs_of(&name, first);
        }
        arguments.iter().take(held_count).for_each(|argument| self.visit_type(argument));
        arguments.iter().skip(held_count).for_each(|argument| self.pass_over(argument));
    }
}
