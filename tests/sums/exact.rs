//! The true values, in rational arithmetic.

use std::f64::consts::PI;

use bartlett::special::ln_gamma;
use num_rational::BigRational;
use num_traits::{One, ToPrimitive, Zero};

/// A weighted row.
#[derive(Clone, Debug)]
pub struct Row {
    pub x: Vec<f64>,
    pub weight: f64,
}

pub fn ratio(x: f64) -> BigRational {
    BigRational::from_float(x).unwrap()
}

pub fn float(x: &BigRational) -> f64 {
    x.to_f64().unwrap()
}

/// A symmetric matrix of sums of products.
#[derive(Clone)]
pub struct Gram(pub Vec<Vec<BigRational>>);

impl Gram {
    /// Σ wzzᵀ over the rows, where z is `expand` of a row's exact values.
    pub fn of(
        rows: &[Row],
        size: usize,
        expand: &dyn Fn(Vec<BigRational>) -> Vec<BigRational>,
    ) -> Self {
        let mut gram = Self(vec![vec![BigRational::zero(); size]; size]);
        for row in rows {
            gram.add(
                &expand(row.x.iter().copied().map(ratio).collect()),
                row.weight,
            );
        }
        gram
    }

    pub fn add(&mut self, z: &[BigRational], weight: f64) {
        for (i, line) in self.0.iter_mut().enumerate() {
            let weighted = &z[i] * ratio(weight);
            line.iter_mut()
                .zip(z)
                .for_each(|(sum, z)| *sum += &weighted * z);
        }
    }

    /// Eliminates the first `count` axes from all the others. Their pivots stay on the diagonal,
    /// their rows hold the coefficients times the pivots, and the rest is the residual scatter.
    pub fn swept(&self, count: usize) -> Self {
        let mut lines = self.0.clone();
        for j in 0..count {
            let own = lines[j].clone();
            for (_, line) in lines
                .iter_mut()
                .enumerate()
                .filter(|(i, _)| *i != j && !own[j].is_zero())
            {
                let factor = &line[j] / &own[j];
                line.iter_mut()
                    .zip(&own)
                    .for_each(|(x, own)| *x -= &factor * own);
            }
        }
        Self(lines)
    }

    /// The coefficient of a swept axis in the fit of a later one.
    pub fn coefficient(&self, axis: usize, later: usize) -> f64 {
        if self.0[axis][axis].is_zero() {
            0.0
        } else {
            float(&(&self.0[axis][later] / &self.0[axis][axis]))
        }
    }

    /// The determinants of the first `k` axes, and of the residual scatter of the rest.
    pub fn determinants(&self, k: usize) -> [BigRational; 2] {
        let swept = self.swept(self.0.len());
        [0..k, k..self.0.len()].map(|range| range.map(|i| &swept.0[i][i]).product())
    }
}

/// ln x, with its digits near 1 too.
pub fn ln(x: &BigRational) -> f64 {
    match float(&(x - BigRational::one())) {
        excess if excess.abs() < 0.5 => excess.ln_1p(),
        _ => float(x).ln(),
    }
}

/// The divergence of a regression prior on `k` regressors from one with other sums and the same `dof`.
pub fn kl_divergence([own, other]: [&Gram; 2], k: usize, dof: f64) -> f64 {
    let (size, p) = (own.0.len(), (own.0.len() - k) as f64);
    // tr(A⁻¹B) over the first axes, from the fit of each column of B.
    let trace = |a: &Gram, b: &Gram, count: usize| -> BigRational {
        let mut joined = Gram::of(&[], 2 * size, &|x| x);
        (0..size).for_each(|i| joined.0[i] = [&a.0[i][..], &b.0[i]].concat());
        let swept = joined.swept(count);
        (0..count)
            .map(|i| &swept.0[i][size + i] / &swept.0[i][i])
            .sum()
    };
    let ([rows, noise], [other_rows, other_noise]) = (own.determinants(k), other.determinants(k));
    let of_rows = trace(own, other, k);
    let of_noise = float(&(trace(own, other, size) - &of_rows)) - p - ln(&(other_noise / noise));
    0.5 * (p * (float(&of_rows) - k as f64 - ln(&(other_rows / rows))) + dof * of_noise)
}

/// The log marginal likelihood of data that take a regression prior on `k` regressors from `before`
/// to `after`, and its degrees of freedom from `dof` up by `weight`.
pub fn ln_evidence([before, after]: [&Gram; 2], k: usize, dof: f64, weight: f64) -> f64 {
    let ([old_rows, old], [new_rows, new]) = (before.determinants(k), after.determinants(k));
    let p = after.0.len() - k;
    let gammas = (0..p)
        .map(|i| ln_gamma(0.5 * (dof + weight - i as f64)) - ln_gamma(0.5 * (dof - i as f64)));
    gammas.sum::<f64>()
        - 0.5 * p as f64 * (weight * PI.ln() + ln(&(new_rows / old_rows)))
        - 0.5 * (dof * ln(&(&new / old)) + weight * ln(&new))
}
