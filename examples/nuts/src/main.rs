//! Two models of the penguins on the No-U-Turn sampler of `nuts-rs`.
//!
//! `cargo run --manifest-path examples/nuts/Cargo.toml` fits correlated group effects. It then
//! samples a conjugate model, and fails unless the draws agree with the closed form.

mod conjugate;
mod groups;
mod penguins;
mod sampler;

type Result<T, E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

fn main() -> Result<()> {
    let penguins = penguins::load();
    groups::run(&penguins)?;
    conjugate::run(&penguins)
}
