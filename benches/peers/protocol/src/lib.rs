//! What the timed programs share: the timer, the inputs, and the lines that they exchange with the
//! driver in `compare/`.
//!
//! A request is one line of tab-separated fields: work, variant, dimension, points, seconds, and any
//! parameters. The reply is a line for each timed call (name, whether its size is fixed, value,
//! answer), then an empty line.

pub mod inputs;
pub mod jobs;
pub mod state_space;
mod univariate;

use std::hint::black_box;
use std::time::{Duration, Instant};

/// A repeat lasts at least this long, so that reading the clock costs nothing.
const SHORTEST_REPEAT: Duration = Duration::from_micros(100);

/// How many different arguments a call on a single point cycles through.
pub const SINGLE_POINTS: usize = 16;

/// One request, and the measurements made for it.
pub struct Bench {
    pub work: String,
    pub variant: String,
    pub dim: usize,
    pub points: usize,
    pub parameters: Vec<f64>,
    /// Marks the calls that follow as having a size fixed at compile time.
    pub fixed: bool,
    budget: Duration,
    records: Vec<Record>,
}

struct Record {
    call: String,
    fixed: bool,
    value: f64,
    answer: f64,
}

/// Answers requests from standard input until it closes.
pub fn serve(mut handle: impl FnMut(&mut Bench)) {
    for line in std::io::stdin().lines() {
        let mut bench = Bench::parse(&line.expect("a request is text"));
        handle(&mut bench);
        for r in bench.records {
            println!("{}\t{}\t{:e}\t{:e}", r.call, r.fixed, r.value, r.answer);
        }
        println!();
    }
}

impl Bench {
    fn parse(line: &str) -> Self {
        let fields: Vec<_> = line.split('\t').collect();
        let number = |field: &&str| field.parse::<f64>().expect("a number");
        let numbers: Vec<_> = fields[2..].iter().map(number).collect();
        Self {
            work: fields[0].into(),
            variant: fields[1].into(),
            dim: numbers[0] as usize,
            points: numbers[1] as usize,
            budget: Duration::from_secs_f64(numbers[2]),
            parameters: numbers[3..].to_vec(),
            fixed: false,
            records: Vec::new(),
        }
    }

    /// Records the least nanoseconds that `run` takes for each of its `count` points or calls, and
    /// returns its first result. Dropping a result is part of the time.
    pub fn time<T>(&mut self, call: &str, count: usize, mut run: impl FnMut() -> T) -> T {
        let first = run();
        let least = self.least_seconds(&mut |runs| {
            for _ in 0..runs {
                black_box(&run());
            }
        });
        self.record(call, 1e9 * least / count as f64);
        first
    }

    /// Times `run` on each argument in turn, with nothing carried from one call to the next, and
    /// answers with the sum of the results.
    pub fn time_each<A>(&mut self, call: &str, arguments: &[A], mut run: impl FnMut(&A) -> f64) {
        let sum = arguments.iter().map(&mut run).sum();
        self.time(call, arguments.len(), || {
            for x in arguments {
                black_box(run(black_box(x)));
            }
        });
        self.answer(sum);
    }

    /// Records a measurement other than a time.
    pub fn record(&mut self, call: &str, value: f64) {
        self.records.push(Record {
            call: call.into(),
            fixed: self.fixed,
            value,
            answer: f64::NAN,
        });
    }

    /// Notes what the last timed call computed. The driver checks that all sides agree on it.
    pub fn answer(&mut self, answer: f64) {
        self.records.last_mut().expect("a timed call").answer = answer;
    }

    fn least_seconds(&self, repeat: &mut dyn FnMut(u32)) -> f64 {
        let begun = Instant::now();
        let (mut runs, mut repeats, mut least) = (1, 0, f64::INFINITY);
        // The first repeats fault in fresh memory, so a slow call gets longer to reach its third.
        while repeats == 0 || begun.elapsed() < self.budget * if repeats < 3 { 8 } else { 1 } {
            let start = Instant::now();
            repeat(runs);
            let elapsed = start.elapsed();
            if elapsed < SHORTEST_REPEAT {
                runs *= 2;
            } else {
                repeats += 1;
                least = least.min(elapsed.as_secs_f64() / f64::from(runs));
            }
        }
        least
    }
}

/// Calls `function::<N>(bench)` if the request's dimension is one of the listed sizes.
#[macro_export]
macro_rules! with_fixed_size {
    ($bench:ident, $function:ident, [$($size:literal),*]) => {{
        $bench.fixed = true;
        match $bench.dim {
            $($size => $function::<$size>($bench),)*
            _ => {}
        }
        $bench.fixed = false;
    }};
}
