use once_cell::{sync, unsync};

use crate::value::impls::wrappers::wrapper;
use crate::value::{Visit, Walk};

wrapper! {
    <T> sync::OnceCell<T>, |this, visit| if let Some(value) = this.get() { visit.inner(value) };
    <T> unsync::OnceCell<T>, |this, visit| if let Some(value) = this.get() { visit.inner(value) };
}

/// It is never forced. Until it is, it hides what its function has captured.
macro_rules! lazy {
    ($($module:ident),*) => {$(
        impl<T: Walk, F: FnOnce() -> T> Walk for $module::Lazy<T, F> {
            fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
                match Self::get(self) {
                    Some(value) => visit.inner(value),
                    None if std::mem::needs_drop::<F>() => visit.unknown_size(self),
                    None => {}
                }
            }
        }
    )*};
}

lazy!(sync, unsync);
