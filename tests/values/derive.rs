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
