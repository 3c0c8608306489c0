//! Sets `cfg(optimised)`, unless the library is built at `opt-level = 0`.
//!
//! The kernels are forced inline only under it. An unoptimised build gives each inlined copy stack of
//! its own, which would add up to a megabyte, and takes twice as long to compile them.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(optimised)");
    if std::env::var("OPT_LEVEL").as_deref() != Ok("0") {
        println!("cargo::rustc-cfg=optimised");
    }
}
