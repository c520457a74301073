//! Walks the heap of a small interpreter: how big are its values, what keeps
//! them alive, and what happens at a wild pointer?

use heapwalk::{Address, Fault, Field, Header, Kind, Memory, Root, Runtime, Visitor, Walker};

/// Each object begins with two words: its type, and its length.
const TYPES: [&str; 4] = ["String", "Array", "Session", "Cache"];
const STRING: u64 = 0;
const ARRAY: u64 = 1;
const SESSION: u64 = 2;
const CACHE: u64 = 3;

struct Interpreter;

impl Runtime for Interpreter {
    type Cache = ();

    fn header(&self, (): &mut (), memory: &Memory, address: Address) -> Result<Header, Fault> {
        let (tag, length) = (memory.word(address)?, memory.word(address.plus(8))?);
        let (kind, words) = match tag {
            STRING => (Kind::Bytes, length.div_ceil(8)),
            ARRAY => (Kind::Array, length),
            SESSION | CACHE => (Kind::Record, length),
            _ => return Err(Fault::unknown_header(tag)),
        };
        let bytes = words.checked_add(2).and_then(|words| words.checked_mul(8));
        Ok(Header::new(kind, tag, bytes.ok_or(Fault::bad_length(length))?))
    }

    fn pointers(
        &self,
        (): &mut (),
        memory: &Memory,
        address: Address,
        visitor: &mut impl Visitor,
    ) -> Result<(), Fault> {
        match memory.word(address)? {
            STRING => {}
            ARRAY => visitor.array(address.plus(16), memory.word(address.plus(8))?),
            _ => {
                for field in 0..2 {
                    let target = memory.word(address.plus(16 + 8 * u64::from(field)))?;
                    visitor.pointer(Field::numbered(field), Address::new(target));
                }
            }
        }
        Ok(())
    }

    fn type_name(&self, _: &Memory, tag: u64) -> String {
        TYPES[tag as usize].to_owned()
    }

    fn field_name(&self, _: &Memory, tag: u64, number: u32) -> Option<String> {
        let names = if tag == SESSION { ["theme", "history"] } else { ["sessions", "glyphs"] };
        Some(names[number as usize].to_owned())
    }
}

/// Keeps its objects where they are until it is dropped.
#[derive(Default)]
struct Heap(Vec<Vec<u64>>);

impl Heap {
    fn add(&mut self, words: Vec<u64>) -> Address {
        let address = words.as_ptr().into();
        self.0.push(words);
        address
    }

    fn string(&mut self, length: u64) -> Address {
        self.add([STRING, length].into_iter().chain((0..length.div_ceil(8)).map(|_| 0)).collect())
    }

    fn object(&mut self, tag: u64, fields: &[Address]) -> Address {
        self.add(
            [tag, fields.len() as u64].into_iter().chain(fields.iter().map(|field| field.get())).collect(),
        )
    }
}

/// Half a gibibyte in the program's image, of which no page is ever touched.
static mut GLYPHS: [u64; 1 << 26] = [0; 1 << 26];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut heap = Heap::default();
    let glyphs = Address::from(&raw const GLYPHS);
    let theme = heap.string(20_000);
    let sessions: Vec<_> = (0..100)
        .map(|index| {
            let history = heap.string(if index == 42 { 900_000 } else { 500 });
            heap.object(SESSION, &[theme, history])
        })
        .collect();
    let table = heap.object(ARRAY, &sessions);
    let cache = heap.object(CACHE, &[table, glyphs]);
    let broken = heap.object(SESSION, &[theme, Address::new(0xdead_0000)]);

    let walker = Walker::new(Interpreter);
    walker.static_ranges().register("glyph table", glyphs, 8 << 26)?;

    let size = walker.measure([cache]);
    println!("The cache: {size}");
    size.skips().iter().for_each(|skip| println!("  skipped {skip}"));

    println!("\nOne session: {}", walker.measure([sessions[0]]));
    println!("Without the theme, which others share: {}", walker.retained(sessions[0], [cache]));

    let graph = walker.capture([Root::named("cache", cache)]);
    println!("\nTop retainers:");
    for node in graph.top_retainers(5) {
        println!("{:>10} bytes  {}", node.retained_bytes(), node.type_name());
    }

    if let Some(largest) = graph.largest(2).into_iter().find(|node| !node.is_static()) {
        println!("\nThe path to the largest object on the heap:\n{}", largest.path());
    }

    println!("\nA session with a wild pointer: {}", walker.measure([broken]));
    Ok(())
}
