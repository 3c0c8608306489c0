//! The priors of class probabilities and of a Poisson rate.

use approx::assert_relative_eq;
use bartlett::ErrorKind;
use bartlett::nalgebra::{Const, DVector, dvector, matrix};
use bartlett::prelude::*;

use crate::conjugate::laws::Model;

#[test]
fn dirichlet_obeys_the_laws() {
    let whole = |x: &DVector<f64>| x.map(|count| count as u64);
    Model {
        name: "Dirichlet",
        prior: Dirichlet::new(vec![0.4, 2.5, 31.0]).unwrap(),
        data: vec![
            dvector![3.0, 0.0, 14.0],
            dvector![0.0, 1.0, 0.0],
            dvector![5.0, 5.0, 2.0],
            dvector![0.0, 0.0, 0.0],
            dvector![20.0, 45.0, 190.0],
        ],
        invalid: vec![
            dvector![1.0, -1.0, 0.0],
            dvector![1.0, 0.0, f64::NAN],
            dvector![f64::MAX, f64::MAX, 0.0],
            dvector![1.0, 2.0],
        ],
        unknowns: vec![dvector![0.1, 0.2, 0.7], dvector![0.3, 0.05, 0.65]],
        stats: &|batch| {
            let mut stats = CountStats::new(3).unwrap();
            batch
                .iter()
                .for_each(|&(x, weight)| stats.push_weighted(x, weight).unwrap());
            stats
        },
        ln_prior: &|prior, weights| prior.ln_pdf(weights),
        ln_likelihood: &|weights, x| {
            Multinomial::new(whole(x).sum(), weights)
                .unwrap()
                .ln_pmf(&whole(x))
        },
        split: &|x| (whole(x).sum(), whole(x)),
    }
    .check();
}

#[test]
fn beta_obeys_the_laws() {
    let split =
        |&[successes, failures]: &[f64; 2]| ((successes + failures) as u64, successes as u64);
    Model {
        name: "Beta",
        prior: Beta::new(0.7, 3.2).unwrap(),
        data: vec![[3.0, 9.0], [1.0, 0.0], [4.0, 4.0], [120.0, 310.0]],
        invalid: vec![[-1.0, 2.0], [1.0, f64::INFINITY]],
        unknowns: vec![0.2, 0.45],
        stats: &|batch| {
            let mut stats = CountStats::new(Const::<2>).unwrap();
            batch
                .iter()
                .for_each(|&(x, weight)| stats.push_weighted(x, weight).unwrap());
            stats
        },
        ln_prior: &|prior, &p| prior.ln_pdf(p),
        ln_likelihood: &|&p, x| Binomial::new(split(x).0, p).unwrap().ln_pmf(split(x).1),
        split: &split,
    }
    .check();
}

#[test]
fn gamma_poisson_obeys_the_laws() {
    Model {
        name: "GammaPoisson",
        prior: GammaPoisson::new(Gamma::from_scale(1.7, 2.3).unwrap()).unwrap(),
        data: vec![(4, 1.5), (0, 0.3), (9, 2.0), (250, 61.0), (0, 0.0)],
        invalid: vec![(1, 0.0), (0, -1.0), (2, f64::NAN)],
        unknowns: vec![2.9, 4.4],
        stats: &|batch| {
            let mut stats = PoissonStats::new();
            batch
                .iter()
                .for_each(|&(x, weight)| stats.push_weighted(x.0, x.1, weight).unwrap());
            stats
        },
        ln_prior: &|prior, &rate| prior.gamma().ln_pdf(rate),
        ln_likelihood: &|rate, &(count, exposure)| {
            Poisson::new(rate * exposure).unwrap().ln_pmf(count)
        },
        split: &|&(count, exposure)| (exposure, count),
    }
    .check();
}

#[test]
fn plain_counts_are_a_sequence_of_single_trials() -> bartlett::Result<()> {
    let prior = Dirichlet::new([0.4, 2.5, 1.2])?;
    let mut stats = CountStats::new(Const::<3>)?;
    stats.push_weighted(&[1.0, 0.0, 0.0], 2.5)?;
    stats.push_weighted(&[0.0, 0.0, 1.0], 7.25)?;
    let counts = [2.5, 0.0, 7.25];
    assert_eq!(prior.posterior(&counts)?, prior.posterior(&stats)?);
    assert_relative_eq!(
        prior.ln_evidence(&counts)?,
        prior.ln_evidence(&stats)?,
        epsilon = 1e-13
    );
    assert_eq!(prior.ln_evidence(&[0.0; 3])?, 0.0);
    // Laplace's rule of succession: 1/2 · 2/3 · 1/4.
    assert_relative_eq!(
        Beta::new(1.0, 1.0)?.ln_evidence(&[2.0, 1.0])?,
        -12_f64.ln(),
        epsilon = 1e-14
    );
    Ok(())
}

#[test]
fn class_statistics_merge_and_discount_as_weights_do() -> bartlett::Result<()> {
    let data = matrix![3.0, 0.5, 14.0; 1.0, 8.0, 0.0; 6.0, 2.0, 2.5];
    let mut merged = CountStats::from_rows(&data.rows(0, 2))?;
    merged.discount(0.3)?;
    merged.merge(&CountStats::from_columns(&data.row(2).transpose())?)?;
    let mut weighted = CountStats::new(Const::<3>)?;
    for (row, weight) in data.row_iter().zip([0.3, 0.3, 1.0]) {
        weighted.push_weighted(&row.transpose(), weight)?;
    }
    assert_relative_eq!(merged.counts(), weighted.counts(), epsilon = 1e-14);
    assert_relative_eq!(
        merged.max_ln_likelihood(),
        weighted.max_ln_likelihood(),
        epsilon = 1e-13
    );

    let before = merged.clone();
    assert!(
        merged.discount(1.5).is_err() && merged.push_weighted(&[1e300, 1.0, 1.0], 1e300).is_err()
    );
    assert_eq!(merged, before);
    assert!(CountStats::new(2)?.merge(&CountStats::new(3)?).is_err());
    assert_eq!(
        CountStats::new(usize::MAX).unwrap_err().kind(),
        ErrorKind::TooLarge
    );
    Ok(())
}

#[test]
fn poisson_statistics_merge_and_discount_as_weights_do() -> bartlett::Result<()> {
    let mut merged = PoissonStats::from_exposures(&[4, 11], &[0.5, 3.0])?;
    merged.discount(0.3)?;
    merged.merge(&PoissonStats::from_counts(&[6])?)?;
    let mut weighted = PoissonStats::new();
    for (count, exposure, weight) in [(4, 0.5, 0.3), (11, 3.0, 0.3), (6, 1.0, 1.0)] {
        weighted.push_weighted(count, exposure, weight)?;
    }
    let parts = |s: PoissonStats| dvector![s.count(), s.exposure(), s.max_ln_likelihood()];
    assert_relative_eq!(parts(merged), parts(weighted), epsilon = 1e-13);

    let error = PoissonStats::from_exposures(&[4, 11], &[0.5, 0.0]).unwrap_err();
    assert_eq!(
        error.to_string(),
        "exposures[1] is 0, but must be positive and finite"
    );
    Ok(())
}

#[test]
fn a_great_count_comes_back_out_exactly() -> bartlett::Result<()> {
    for count in [1e9, 1e11, 1e17] {
        let mut classes = Dirichlet::new([1.3, 2.0])?.posterior(&[count, 0.0])?;
        let mut chance = Beta::new(2.0, 1.3)?.posterior(&[0.0, count])?;
        let mut rate = GammaPoisson::new(Gamma::from_rate(1.3, 2.0)?)?;
        rate.observe(count as u64, 1.0)?;
        classes.forget(&[count, 0.0])?;
        chance.forget(&[0.0, count])?;
        rate.forget(count as u64, 1.0)?;
        assert_eq!(
            [
                classes.concentrations()[0],
                chance.b(),
                rate.gamma().shape()
            ],
            [1.3; 3]
        );
    }
    Ok(())
}

#[test]
fn forgetting_stops_where_two_floats_have_rounded_off_the_rest() -> bartlett::Result<()> {
    let mut chance = Beta::new(1.3, 2.0)?
        .posterior(&[1e20, 0.0])?
        .posterior(&[1e40, 0.0])?;
    chance.forget(&[1e40, 0.0])?;
    let error = chance.forget(&[1e20, 0.0]).unwrap_err();
    assert_eq!((error.kind(), chance.a()), (ErrorKind::Cancellation, 1e20));
    assert!(error.to_string().contains("rebuild from"));
    Ok(())
}

/// Together the steps span twenty digits.
#[test]
fn forgetting_in_stages_does_not_drift() -> bartlett::Result<()> {
    let priors = (
        Dirichlet::new([1.3e-5, 2.0])?,
        GammaPoisson::new(Gamma::from_rate(1.3e-5, 2.0)?)?,
    );
    let ((mut classes, mut rate), counts) = (priors.clone(), [1e15, 1e8, 10.0]);
    let mut chance = Beta::new(1.3e-5, 2.7e-5)?;
    for count in counts {
        chance.observe(&[count, 0.7 * count])?;
        classes.observe(&[count, 0.0])?;
        rate.observe(count as u64, 1.0)?;
    }
    for count in counts {
        chance.forget(&[count, 0.7 * count])?;
        classes.forget(&[count, 0.0])?;
        rate.forget(count as u64, 1.0)?;
    }
    assert_relative_eq!(chance.a(), 1.3e-5, max_relative = 1e-10);
    assert_relative_eq!(chance.b(), 2.7e-5, max_relative = 1e-10);
    assert_relative_eq!(
        classes.concentrations(),
        priors.0.concentrations(),
        max_relative = 1e-10
    );
    assert_relative_eq!(rate.gamma().shape(), 1.3e-5, max_relative = 1e-10);
    Ok(())
}

/// The totals of the batch round off all of its small observation.
#[test]
fn forgetting_a_batch_in_stages_does_not_drift() -> bartlett::Result<()> {
    let (mut tally, mut events) = (CountStats::new(2)?, PoissonStats::new());
    let great = [1e17, 1e8];
    for count in [great[0], 3.0, great[1]] {
        let mut part = CountStats::new(2)?;
        part.push(&[count, 0.1 * count])?;
        part.merge(&tally)?;
        tally = part;
        events.push(count as u64, 0.1 * count)?;
    }
    let mut classes = Dirichlet::new([1.3, 2.0])?.posterior(&tally)?;
    let mut chance = Beta::new(1.3, 2.0)?.posterior(&tally)?;
    let mut rate = GammaPoisson::new(Gamma::from_rate(1.3, 2.0)?)?.posterior(&events)?;
    for count in great {
        classes.forget(&[count, 0.1 * count])?;
        chance.forget(&[count, 0.1 * count])?;
        rate.forget(count as u64, 0.1 * count)?;
    }
    for (first, second) in [
        (classes.concentrations()[0], classes.concentrations()[1]),
        (chance.a(), chance.b()),
        (rate.gamma().shape(), rate.gamma().rate()),
    ] {
        assert_relative_eq!(first, 4.3, max_relative = 1e-12);
        assert_relative_eq!(second, 2.3, max_relative = 1e-12);
    }
    Ok(())
}

#[test]
fn a_batch_of_counts_equals_its_rows_pushed_in_any_order() -> bartlett::Result<()> {
    for scale in [1.0, 0.37, 1e6] {
        let count = |i: usize, j: usize| scale * ((i * i + 3 * j) % (2 + j * j) * (j % 4)) as f64;
        let rows = nalgebra::DMatrix::from_fn(50, 6, count);
        let events = Vec::from_iter(rows.column(3).iter().map(|&count| count as u64));
        let exposures = rows.column(2).add_scalar(0.5);
        let (mut classes, mut poisson) = (CountStats::new(6)?, PoissonStats::new());
        for i in (0..50).rev() {
            classes.push(&rows.row(i))?;
            poisson.push(events[i], exposures[i])?;
        }
        assert_eq!(CountStats::from_rows(&rows)?, classes);
        assert_eq!(PoissonStats::from_exposures(&events, &exposures)?, poisson);
        assert_ne!(CountStats::from_rows(&rows.row_sum())?, classes);
    }
    Ok(())
}
