use tokio::sync::{self, broadcast, mpsc, oneshot, watch};

use crate::value::impls::locks::lock;
use crate::value::impls::opaque::opaque;
use crate::value::impls::plain::owns_nothing;
use crate::value::impls::wrappers::wrapper;
use crate::value::{Visit, Walk};

lock! {
    sync::Mutex<T>, |lock| lock.try_lock().ok();
    sync::RwLock<T>, |lock| lock.try_read().ok();
}

wrapper! {
    <T> sync::OnceCell<T>, |this, visit| if let Some(value) = this.get() { visit.inner(value) };
}

// Those that wait on them lie in their own futures.
owns_nothing!(sync::Notify, sync::Semaphore);

impl Walk for sync::OwnedSemaphorePermit {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        visit.inner(self.semaphore());
    }
}

opaque! {
    [T] mpsc::Sender<T>, [T] mpsc::Receiver<T>, [T] mpsc::WeakSender<T>,
    [T] mpsc::UnboundedSender<T>, [T] mpsc::UnboundedReceiver<T>, [T] mpsc::WeakUnboundedSender<T>,
    [T] broadcast::Sender<T>, [T] broadcast::Receiver<T>, [T] oneshot::Sender<T>, [T] oneshot::Receiver<T>,
    [T] watch::Sender<T>, [T] watch::Receiver<T>, [] sync::Barrier,
}
