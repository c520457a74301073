//! Gives the shared library the name that it is installed under.

fn main() {
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        // The number never changes: each release keeps the symbols of those before.
        println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libheapwalk.so.0");
    }
}
