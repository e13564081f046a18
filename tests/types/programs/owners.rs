// Rust's ways to own memory. It prints what the compiler knows of them, as oracle.h describes.

use std::cell::RefCell;
use std::collections::{HashMap, LinkedList, VecDeque};
use std::mem::{forget, size_of, size_of_val};
use std::os::raw::c_char;
use std::rc::Rc;
use std::sync::{Arc, Mutex};

extern "C" {
    fn note_block(label: *const c_char, line: u32, block: usize) -> usize;
    fn expect(kind: *const c_char, address: usize, name: *const c_char, size: usize, line: u32);
    fn expect_heap(label: *const c_char, kind: *const c_char, name: *const c_char, size: usize);
    fn expect_field(name: *const c_char, offset: isize, size: usize, declaration: *const c_char);
    fn opaque(value: u32) -> u32;
}

macro_rules! text {
    ($text:expr) => { concat!($text, "\0").as_ptr() as *const c_char };
}
// It goes on the line after the one that allocates.
macro_rules! heap {
    ($kind:expr, $name:expr, $size:expr, $value:expr) => {
        unsafe {
            note_block(text!($name), line!() - 1, address($value));
            expect_heap(text!($name), text!($kind), text!($name), $size);
        }
    };
}
// The offset counts from the noted value.
macro_rules! field {
    ($name:expr, $value:expr, $field:expr, $declaration:expr) => {
        let offset = address(&$field) as isize - address($value) as isize;
        unsafe { expect_field(text!($name), offset, size_of_val(&$field), text!($declaration)) }
    };
}

fn address<T>(value: &T) -> usize { value as *const T as usize }
fn count() -> usize { unsafe { opaque(40) as usize } }

struct Marker;
enum Shape { Dot, Circle(f32), Path { length: u64, rest: Box<Shape> } }
struct Place { x: f32, y: f32 }
struct Parcel {
    next: Option<Box<Parcel>>,
    label: [u8; 21],
    grid: [[u16; 3]; 2],
    marker: Marker,
    shape: Shape,
    pair: (u8, u32),
    place: Place,
    name: String,
    items: Vec<u16>,
    view: &'static [u32],
    flag: Option<bool>,
    action: Option<Box<dyn Fn()>>,
    cell: RefCell<Place>,
}

#[inline(never)]
fn boxes() {
    let value = Parcel {
        next: None, label: [1; 21], grid: [[2; 3]; 2], marker: Marker, shape: Shape::Dot,
        pair: (3, 4), place: Place { x: 5.0, y: 6.0 }, name: String::new(), items: Vec::new(),
        view: &[7], flag: None, action: None, cell: RefCell::new(Place { x: 8.0, y: 9.0 }),
    };
    let parcel = Box::new(value);
    heap!("object", "owners::Parcel", size_of::<Parcel>(), &*parcel);
    let it = &*parcel;
    field!("next", it, it.next, "next: Option<Box<owners::Parcel>>");
    field!("label", it, it.label, "label: [u8; 21]");
    field!("grid", it, it.grid, "grid: [[u16; 3]; 2]");
    field!("shape", it, it.shape, "shape: owners::Shape");
    field!("pair.0", it, it.pair.0, "pair_0: u8");
    field!("pair.1", it, it.pair.1, "pair_1: u32");
    field!("place.y", it, it.place.y, "place_y: f32");
    field!("name", it, it.name, "name: String");
    field!("items", it, it.items, "items: Vec<u16>");
    field!("view", it, it.view, "view: &[u32]");
    field!("flag", it, it.flag, "flag: Option<bool>");
    field!("action", it, it.action, "");
    field!("cell", it, it.cell, "cell: RefCell<owners::Place>");
    forget(parcel);

    let shape = Box::new(Shape::Circle(count() as f32));
    heap!("object", "owners::Shape", size_of::<Shape>(), &*shape);
    field!("Dot|Circle|Path", &*shape, *shape, "");
    forget(shape);
}

// These two have one size, so the compiler merges the code that grows their vectors.
struct Sale { price: u64, amount: u32 }
struct Visit { time: u64, room: u32 }

#[inline(never)]
fn vectors() {
    let (mut sales, mut visits) = (Vec::new(), Vec::new());
    while sales.len() < count() { sales.push(Sale { price: 1, amount: 2 }) }
    heap!("array", "owners::Sale", size_of::<Sale>(), &sales[0]);
    field!("amount", &sales[0], sales[0].amount, "amount: u32");
    while visits.len() < count() { visits.push(Visit { time: 1, room: 2 }) }
    heap!("array", "owners::Visit", size_of::<Visit>(), &visits[0]);

    let mut pairs: Vec<(u16, f64)> = Vec::with_capacity(count());
    heap!("array", "(u16, f64)", size_of::<(u16, f64)>(), { pairs.push((1, 2.0)); &pairs[0] });
    field!("0", &pairs[0], pairs[0].0, "");

    let numbers = vec![1.5f32; count()];
    heap!("array", "f32", size_of::<f32>(), &numbers[0]);

    let links: Vec<Option<Box<Place>>> = (0..count()).map(|_| None).collect();
    heap!("array", "Option<Box<owners::Place>>", size_of::<Option<Box<Place>>>(), &links[0]);

    let mut queue: VecDeque<Place> = VecDeque::with_capacity(count());
    heap!("array", "owners::Place", size_of::<Place>(), { queue.push_back(Place { x: 1.0, y: 2.0 }); &queue[0] });
    forget((sales, visits, pairs, numbers, links, queue));
}

struct Link { next: Option<Rc<RefCell<Link>>>, weight: i64 }
struct Tally { hits: u64, misses: u64, notes: [u64; 3] }
struct Stop { minutes: u64 }

#[inline(never)]
fn shared() {
    // The two counts come first.
    let link = Rc::new(RefCell::new(Link { next: None, weight: 1 }));
    heap!("object", "Rc block of RefCell<owners::Link>", 16 + size_of::<RefCell<Link>>(), &*link);
    field!("value.weight", &*link, link.borrow().weight, "value_weight: i64");
    field!("value.next", &*link, link.borrow().next, "");

    let tally = Arc::new(Mutex::new(Tally { hits: 1, misses: 2, notes: [3; 3] }));
    heap!("object", "Arc block of Mutex<owners::Tally>", 16 + size_of::<Mutex<Tally>>(), &*tally);
    let guard = tally.lock().unwrap();
    field!("value.misses", &*tally, guard.misses, "");
    drop(guard);

    let mut stops = LinkedList::new();
    stops.push_back(Stop { minutes: 1 });
    heap!("object", "LinkedList node of owners::Stop", 16 + size_of::<Stop>(), stops.front().unwrap());
    field!("value.minutes", stops.front().unwrap(), stops.front().unwrap().minutes, "");

    let rows = vec![(1u32, 2u32); count()];
    let slice: Rc<[(u32, u32)]> = Rc::from(&rows[..]);
    heap!("array", "(u32, u32)", size_of::<(u32, u32)>(), &slice[0]);
    field!("1", &slice[0], slice[0].1, "");
    forget((link, tally, stops, rows, slice));
}

static mut SLOTS: [(u8, Option<u32>); 10] = [(0, None); 10];

fn main() {
    boxes();
    vectors();
    shared();
    unsafe {
        let slot = &SLOTS[0];
        expect(text!("global array"), address(slot), text!("(u8, Option<u32>)"), size_of_val(slot), 0);
        field!("1", slot, slot.1, "1: Option<u32>");
    }
    let mut table = HashMap::new();
    table.insert(1u64, 2u64);
    unsafe { note_block(text!("table"), 0, address(&table[&1])) };
}
