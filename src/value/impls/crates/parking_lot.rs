use parking_lot::{Mutex, RwLock};

use crate::value::impls::locks::lock;
use crate::value::{Visit, Walk};

lock! {
    Mutex<T>, |lock| lock.try_lock();
    RwLock<T>, |lock| lock.try_read();
}
