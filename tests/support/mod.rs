//! Helpers that the test binaries share.

#![allow(dead_code, reason = "each test binary uses a different part")]

pub mod cases;
pub mod differences;
pub mod fit;
pub mod inputs;

use std::env;
use std::fmt::Debug;
use std::path::PathBuf;
use std::process::Command;

use bartlett::{ErrorKind, Result};
use rand::SeedableRng;
pub use rand::rngs::Xoshiro256PlusPlus as TestRng;

/// A generator whose stream is the same on every platform.
pub fn rng(seed: u64) -> TestRng {
    TestRng::seed_from_u64(seed)
}

/// Asserts an error of this `kind`, whose message has these `words`.
#[track_caller]
pub fn assert_refused<T: Debug>(result: Result<T>, kind: ErrorKind, words: &str) {
    let error = result.unwrap_err();
    assert!(
        error.kind() == kind && error.to_string().contains(words),
        "{error:?}"
    );
}

/// The emulator through which cargo runs this binary, if it is for another processor.
pub fn runner() -> Option<String> {
    let target = format!("CARGO_TARGET_{}_", env::consts::ARCH.to_uppercase());
    let is_runner = |name: &str| name.starts_with(&target) && name.ends_with("_RUNNER");
    env::vars().find_map(|(name, line)| is_runner(&name).then_some(line))
}

/// Runs the tests that `arguments` select again, in a process with more environment variables.
pub fn rerun(arguments: &[&str], variables: &[(&str, &str)]) {
    let runner = runner();
    let words = runner.iter().flat_map(|line| line.split_whitespace());
    let mut line = words.map(PathBuf::from).chain(env::current_exe());
    let mut command = Command::new(line.next().unwrap());
    command
        .args(line)
        .args(arguments)
        .envs(variables.iter().copied());
    let output = command.env_remove("BARTLETT_ERRORS").output().unwrap();
    let [report, errors] =
        [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    let passed = output.status.success() && !report.contains(" 0 passed");
    assert!(passed, "with {variables:?}:\n{report}{errors}");
}

/// Runs `work` on a new thread with so many bytes of `stack`. That thread is a pool of one, and so does
/// all the work itself.
fn alone<T: Send>(stack: usize, work: impl FnOnce() -> T + Send) -> T {
    #[cfg(feature = "rayon")]
    return rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .stack_size(stack)
        .build()
        .unwrap()
        .install(work);
    #[cfg(not(feature = "rayon"))]
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(stack);
        thread.spawn_scoped(scope, work).unwrap().join().unwrap()
    })
}

/// Runs `work` in the least stack that the manual promises. An overflow aborts the process.
pub fn on_small_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    alone(96 << 10, work)
}

/// What `work` allocates, on a thread that holds no scratch from earlier calls.
pub fn heap(work: impl FnOnce() + Send) -> allocation_counter::AllocationInfo {
    alone(2 << 20, || allocation_counter::measure(work))
}
