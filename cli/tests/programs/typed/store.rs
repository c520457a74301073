use std::sync::Mutex;

struct Receipt([u64; 5]);

struct Store {
    returned: Vec<Box<Receipt>>,
}

static THE_STORE: Mutex<Store> = Mutex::new(Store { returned: Vec::new() });

fn main() {
    let mut store = THE_STORE.lock().unwrap();
    store.returned.push(Box::new(Receipt([0; 5])));
    std::process::exit(store.returned[0].0[0] as i32);
}
