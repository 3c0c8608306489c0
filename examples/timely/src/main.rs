//! Two processes each reduce a shard of the data, and exchange statistics on timely dataflow.
//!
//! `cargo run --manifest-path examples/timely/Cargo.toml` starts the first, which starts the second.

use std::error::Error;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::process::{self, Command};
use std::time::Duration;
use std::{env, thread};

use bartlett::nalgebra::{DMatrix, dmatrix};
use bartlett::prelude::*;
use bartlett::rand::{SeedableRng, rngs::Xoshiro256PlusPlus};
use timely::communication::Hooks;
use timely::communication::allocator::zero_copy::initialize::initialize_networking_from_sockets;
use timely::communication::allocator::{AllocatorBuilder, ProcessBuilder};
use timely::dataflow::operators::capture::{Capture, Event};
use timely::dataflow::operators::{ToStream, vec::Broadcast};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const SHARD_SIZES: [usize; 2] = [60_000, 40_000];
const TIMEOUT: Duration = Duration::from_secs(60);

fn main() -> Result<()> {
    thread::spawn(|| {
        thread::sleep(TIMEOUT);
        eprintln!("no answer within {TIMEOUT:?}");
        process::exit(1);
    });
    if let Some(port) = env::args().nth(1) {
        return run(1, TcpStream::connect((Ipv4Addr::LOCALHOST, port.parse()?))?);
    }
    // The system picks a free port, so that runs cannot collide.
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let port = listener.local_addr()?.port().to_string();
    let mut second = Command::new(env::current_exe()?).arg(port).spawn()?;
    run(0, listener.accept()?.0)?;
    assert!(second.wait()?.success(), "the second process failed");
    Ok(())
}

fn run(index: usize, peer: TcpStream) -> Result<()> {
    let own = GaussianStats::from_columns(&shard(index)?)?;
    let mut merged = GaussianStats::new(own.dim())?;
    for (_, stats) in exchange(index, peer, own)? {
        merged.merge(&stats)?;
    }
    let wishart = Wishart::from_rate(3.0, DMatrix::identity(2, 2))?;
    let prior = GaussianWishart::new([0.0, 0.0], 0.1, wishart)?;
    let posterior = prior.posterior(&merged)?;

    // Only this check reads the other's shard.
    let numbers = [shard(0)?.as_slice(), shard(1)?.as_slice()].concat();
    let all = DMatrix::from_vec(2, numbers.len() / 2, numbers);
    let alone = prior.posterior(&GaussianStats::from_columns(&all)?)?;
    let [rate, expected] = [&posterior, &alone].map(|law| law.wishart().rate().to_matrix());
    assert_eq!(posterior.strength(), alone.strength());
    assert_eq!(posterior.wishart().dof(), alone.wishart().dof());
    assert!(
        posterior
            .location()
            .relative_eq(&alone.location(), 0.0, 1e-12)
    );
    assert!(rate.relative_eq(&expected, 0.0, 1e-12));
    println!(
        "process {index}: the posterior of {} points equals the one-process answer",
        merged.weight()
    );
    Ok(())
}

/// Stands for the data that only one machine holds, with one point in each column.
fn shard(index: usize) -> Result<DMatrix<f64>> {
    let mean = [5.0 + index as f64, -3.0];
    let source = MultivariateGaussian::from_covariance(mean, dmatrix![2.0, 0.7; 0.7, 1.3])?;
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(index as u64);
    Ok(source.sample_columns(&mut rng, SHARD_SIZES[index]))
}

/// Sends `own` to every process, and returns the statistics of all. They are sorted by sender, so
/// that each process merges in the same order and gets the same bits.
fn exchange(
    index: usize,
    peer: TcpStream,
    own: GaussianStats,
) -> Result<Vec<(usize, GaussianStats)>> {
    let mut sockets = vec![None, None];
    sockets[1 - index] = Some(peer);
    let hooks = Hooks::default();
    let local = ProcessBuilder::new_typed_vector(1, hooks.refill.clone(), None);
    let (network, guard) = initialize_networking_from_sockets(local, sockets, index, 1, hooks)?;
    let network = network.into_iter().map(AllocatorBuilder::Tcp).collect();

    let workers = timely::execute::execute_from(
        network,
        Box::new(guard),
        Default::default(),
        move |worker| {
            worker.dataflow::<u64, _, _>(|scope| {
                [(index, own.clone())]
                    .to_stream(scope)
                    .container::<Vec<_>>()
                    .broadcast()
                    .capture()
            })
        },
    )?;
    let mut received = Vec::new();
    for event in workers.join().remove(0)? {
        if let Event::Messages(_, batch) = event {
            received.extend(batch);
        }
    }
    received.sort_by_key(|&(sender, _)| sender);
    Ok(received)
}
