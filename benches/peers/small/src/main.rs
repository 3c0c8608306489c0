//! Updates a prior, scores a batch and draws from the posterior.

use bartlett::nalgebra::DMatrix;
use bartlett::prelude::*;

fn main() -> bartlett::Result<()> {
    let mut rng = bartlett::rand::rng();
    let source = SphericalGaussian::from_variance(vec![1.0, -2.0, 0.5], 2.0)?;
    let data = source.sample_rows(&mut rng, 100);

    let wishart = Wishart::from_rate(5.0, DMatrix::identity(3, 3))?;
    let prior = GaussianWishart::new(vec![0.0; 3], 0.1, wishart)?;
    let posterior = prior.posterior(&GaussianStats::from_rows(&data)?)?;
    println!("{}", posterior.predictive().ln_pdf_rows(&data)?.sum());

    let (mean, precision) = posterior.sample(&mut rng);
    let model = MultivariateGaussian::from_precision(mean, precision)?;
    println!("{}", model.ln_pdf_rows(&data)?.sum());
    Ok(())
}
