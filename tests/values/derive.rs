use std::collections::HashMap;
use std::marker::PhantomData;

use heapwalk::{SkipReason, Visit, Walk, measure};

use crate::{bytes, exact};

/// Not `Walk`.
struct Foreign(Vec<u8>);

fn walk_foreign<'a>(foreign: &'a Foreign, visit: &mut Visit<'a>) {
    visit.field("inside", &foreign.0);
}

fn labels(value: &impl Walk) -> Vec<String> {
    let graph = heapwalk::capture(value);
    graph.roots().next().unwrap().target().edges().map(|edge| edge.label().into_owned()).collect()
}

#[test]
fn structs_and_enums_name_their_fields() {
    #[derive(Walk)]
    enum Never {}
    #[derive(Walk)]
    struct Unit;
    #[derive(Walk)]
    enum Event {
        Quit(Option<Never>, Unit),
        Text(String),
        Pair(Vec<u8>, Vec<u8>),
        Named { r#type: String },
    }
    #[derive(Walk)]
    struct Log {
        visit: [Event; 1],
        r#fn: (u8, Event),
    }
    let log = || Log { visit: [Event::Text("ab".into())], r#fn: (0, Event::Named { r#type: "c".into() }) };
    assert_eq!(
        (exact(log), labels(&log())),
        (3, vec!["visit[].Text".to_owned(), "fn.1.Named.type".to_owned()])
    );
    assert_eq!(labels(&Event::Pair(bytes(1), bytes(1))), ["Pair.0", "Pair.1"]);
    assert_eq!(
        (exact(|| Event::Quit(None, Unit)), Unit::owns_nothing(), Event::owns_nothing()),
        (0, true, false)
    );
}

#[test]
fn attributes() {
    #[derive(Walk)]
    struct Holder<'a, T> {
        #[walk(skip)]
        skipped: T,
        #[walk(with = walk_foreign)]
        first: Foreign,
        #[walk(with = "self::walk_foreign")]
        second: Foreign,
        borrowed: &'a Foreign,
    }
    let lent = Foreign(bytes(1000));
    let holder = Holder {
        skipped: Foreign(bytes(100)),
        first: Foreign(bytes(10)),
        second: Foreign(bytes(1)),
        borrowed: &lent,
    };
    let size = measure(&holder);
    assert_eq!(
        (size.bytes(), size.skip_count(SkipReason::Rule), size.skip_count(SkipReason::Borrow)),
        (11, 1, 1)
    );
    assert_eq!(labels(&holder), ["first.inside", "second.inside"]);
    let graph = heapwalk::capture(&holder);
    assert_eq!(
        Vec::from_iter(graph.size().skips().iter().map(|skip| skip.referrer().unwrap().field())),
        ["skipped", "borrowed"]
    );
}

#[test]
fn generics_and_recursion() {
    #[derive(Walk)]
    enum Tree<T, const N: usize = 2> {
        Leaf(T),
        Fork(Box<[Tree<T, N>; N]>),
    }
    #[derive(Walk)]
    struct Parts<I: Iterator, Marker>(I::Item, Vec<<I as Iterator>::Item>, PhantomData<Marker>, fn(Marker));
    #[derive(Walk)]
    #[walk(bound = "K: Walk")]
    struct Keyed<K, S>(HashMap<K, u8, S>);
    #[derive(Walk)]
    struct Tail<T: ?Sized>(String, T);
    #[derive(Walk)]
    #[repr(C, packed)]
    struct Packed(u8, u64);

    assert_eq!(exact(|| Tree::Fork(Box::new([Tree::Leaf(bytes(1)), Tree::Leaf(bytes(2))]))), 51);
    assert_eq!(exact(|| Parts::<std::iter::Empty<Vec<u8>>, Foreign>(bytes(5), vec![], PhantomData, drop)), 5);
    assert_eq!(exact(|| Keyed(HashMap::<u8, u8, *const ()>::with_hasher(std::ptr::null()))), 0);
    assert_eq!(exact(|| Box::new(Tail("ab".into(), [bytes(3)])) as Box<Tail<[Vec<u8>]>>), 53);
    assert_eq!((exact(|| vec![Packed(0, 0)]), Packed::owns_nothing()), (9, true));
}

#[test]
fn containers_that_need_more_of_a_parameter_and_types_from_macros() {
    #[derive(Walk)]
    struct Needy<'a, K, C, B: ToOwned + ?Sized>(
        std::collections::BTreeSet<K>,
        std::cell::Cell<C>,
        std::borrow::Cow<'a, B>,
    );
    macro_rules! wrapper {
        ($name:ident, $type:ty) => {
            #[derive(Walk)]
            struct $name($type);
        };
    }
    wrapper!(Lent, &'static Foreign);
    static FOREIGN: Foreign = Foreign(Vec::new());
    assert_eq!(
        exact(|| (Needy::<u8, u8, str>([].into(), 0.into(), "ab".to_owned().into()), Lent(&FOREIGN))),
        2
    );
}

/// Stands for another crate.
mod other {
    pub(super) struct Id(pub(super) u128);
    #[derive(Clone, Copy)]
    pub(super) struct Index<T>(pub(super) u32, pub(super) std::marker::PhantomData<T>);
    pub(super) struct Name<'a>(pub(super) &'a str);
    pub(super) struct Image<P> {
        pub(super) id: Id,
        pub(super) pixels: Vec<P>,
    }
    pub(super) enum Reply {
        Empty,
        Text(String),
        Picture { image: Image<u8> },
    }
}

#[test]
fn a_field_with_no_destructor_needs_no_impl() {
    use other::*;
    #[derive(Walk)]
    struct Ids<'a>(Id, Option<Id>, [(Id, u8); 1], Name<'a>);
    #[derive(Walk)]
    struct Arena<T: Copy>(Vec<T>, Index<T>, Id);
    #[derive(Walk)]
    #[repr(C, packed)]
    struct Packed(u8, Index<u8>);

    let ids = Ids(Id(0), None, [(Id(1), 0)], Name("lent"));
    assert_eq!((ids.0.0, ids.3.0, Ids::owns_nothing(), Packed::owns_nothing()), (0, "lent", true, true));
    assert_eq!(exact(|| Box::new(ids)), size_of::<Ids<'_>>() as u64);
    let arena = || Arena(vec![0u32; 3], Index(0, PhantomData), Id(0));
    assert_eq!((exact(arena), arena().1.0), (12, 0));
}

#[test]
fn an_opaque_field_is_a_gap_with_its_name() {
    #[derive(Walk)]
    struct Holder<T> {
        name: String,
        #[walk(opaque)]
        secret: T,
    }
    let holder = Holder { name: "ab".into(), secret: Foreign(bytes(100)) };
    assert_eq!(crate::incomplete(&holder, heapwalk::GapReason::UnknownSize), 2);
    assert_eq!(heapwalk::capture(&holder).size().gaps()[0].referrer().unwrap().field(), "secret");
}

#[test]
fn foreign_types_described_from_outside() {
    use other::*;
    #[derive(Walk)]
    #[walk(remote = other::Image)]
    struct ImageFields<P> {
        id: Id,
        pixels: Vec<P>,
    }
    #[derive(Walk)]
    #[walk(remote = "Reply")]
    enum ReplyFields {
        Empty,
        Text(String),
        Picture {
            #[walk(with = ImageFields::walk)]
            image: Image<u8>,
        },
    }
    #[derive(Walk)]
    struct Last(#[walk(with = ReplyFields::walk)] Reply);

    let picture = || Last(Reply::Picture { image: Image { id: Id(0), pixels: bytes(30) } });
    assert_eq!(
        [exact(|| Last(Reply::Empty)), exact(|| Last(Reply::Text("a".into()))), exact(picture)],
        [0, 1, 30]
    );
    assert_eq!(labels(&picture()), ["0.Picture.image.pixels"]);
}

#[test]
fn markers_hashers_and_sources_of_associated_types_need_no_impl() {
    trait Store {
        type Key;
    }
    impl Store for Foreign {
        type Key = Vec<u8>;
    }
    #[derive(Walk)]
    struct Entry<S: Store>(S::Key);
    #[derive(Walk)]
    struct Page<S: Store>(Vec<Entry<S>>);
    #[derive(Walk)]
    #[walk(bound = "S::Key: Walk")]
    struct Book<S: Store>(S::Key, Option<Entry<S>>, Page<S>);
    #[derive(Walk)]
    struct Length<U>(f64, PhantomData<U>);
    #[derive(Walk)]
    struct Route<U>(Vec<Length<U>>, Length<U>, Option<Box<Route<U>>>);
    #[derive(Walk)]
    struct Cache<K, S>(HashMap<K, Vec<u8>, S>, std::collections::HashSet<K, S>);
    #[derive(Walk)]
    struct Shared<K, S>(std::sync::Arc<Cache<K, S>>);
    // Two unknown types might hold `U` and lead back here, so this takes a word.
    #[derive(Walk)]
    #[walk(bound = "")]
    struct Trip<U>(Route<U>, Length<U>);

    assert_eq!(exact(|| Book::<Foreign>(bytes(1), None, Page(vec![Entry(bytes(2))]))), 27);
    let length = || Length::<Foreign>(1.0, PhantomData);
    assert_eq!(exact(|| Trip(Route(vec![length()], length(), None), length())), 8);
    let seed = std::ptr::null::<()>();
    let cache = || Cache::<u8, _>(HashMap::with_hasher(seed), std::collections::HashSet::with_hasher(seed));
    assert_eq!(exact(|| Shared(cache().into())), 16 + size_of_val(&cache()) as u64);
}

#[test]
fn generic_types_that_hold_each_other() {
    #[derive(Walk)]
    struct Spanned<T>(T, u32);
    #[derive(Walk)]
    enum Expression<T> {
        Literal(Spanned<T>),
        Block(Vec<Statement<T>>),
    }
    #[derive(Walk)]
    struct Statement<T>(Expression<T>);
    #[derive(Walk)]
    struct Folder<T>(Vec<File<T>>);
    #[derive(Walk)]
    struct File<T>(Spanned<T>, Option<Folder<T>>);
    #[derive(Walk)]
    struct Node<N, E>(N, Vec<Edge<N, E>>);
    #[derive(Walk)]
    struct Edge<N, E>(E, Node<N, E>);
    #[derive(Walk)]
    struct Even<T>(#[walk(skip)] T, Vec<Odd<T>>);
    #[derive(Walk)]
    struct Odd<T>(Even<T>);

    // A trait of its own does not show that a parameter is no data.
    #[derive(Walk)]
    struct Tree<T: ToString>(Spanned<T>, Children<T>);
    type Children<T> = Vec<Tree<T>>;
    #[derive(Walk)]
    struct Part<T: Iterator>(Option<T::Item>, Vec<Joint<T>>);
    #[derive(Walk)]
    struct Joint<T: Iterator>(Part<T>);

    assert_eq!(exact(|| Tree(Spanned(0u32, 0), vec![Tree(Spanned(0, 0), vec![])])), 32);
    assert_eq!(exact(|| Part::<std::ops::Range<u8>>(None, vec![Joint(Part(Some(1), vec![]))])), 32);
    assert_eq!(exact(|| Even(0u8, vec![Odd(Even(0, vec![]))])), 32);
    let block = || Expression::Block(vec![Statement(Expression::Literal(Spanned(bytes(1), 0)))]);
    assert_eq!(exact(block), 33);
    assert_eq!(exact(|| Folder(vec![File(Spanned(bytes(1), 0), None)])), 57);
    assert_eq!(exact(|| Node(0u8, vec![Edge(bytes(1), Node(0, vec![]))])), 57);
}

#[test]
fn a_handle_that_hides_its_count() {
    #[derive(Walk)]
    struct Name(#[walk(with = walk_text)] std::rc::Rc<str>);
    fn walk_text<'a>(text: &'a str, visit: &mut Visit<'a>) {
        visit.shared_without_count(heapwalk::Block::new::<Name>(text.as_ptr(), 16 + text.len()), |_| {});
    }
    let (names, allocated) =
        crate::allocator::growth_of(|| [Name("heapwalk".into())].map(|name| (Name(name.0.clone()), name)));
    assert_eq!((measure(&names).bytes() as i64, measure(&names).is_complete()), (allocated, true));
    assert_eq!((heapwalk::retained(&names).bytes(), heapwalk::retained(&names).is_complete()), (0, false));
}
