//! Distances within the subspace of a semi-definite matrix, and which points lie in it.

use crate::kernel::{Points, Profile, Reflections, Subspace, norm, with_scratch};
use crate::linalg::Metric;

/// The subspace of a factor F, with coordinates in which FFᵀ is the identity.
pub(super) struct Support<'a> {
    pub subspace: Subspace<'a>,
    /// The orthogonal factor of F, unless F is square.
    pub reflections: Option<Reflections<'a>>,
}

impl Support<'_> {
    fn dim(&self) -> usize {
        self.subspace.places.len()
    }

    fn rank(&self) -> usize {
        self.subspace.leading.dim
    }

    /// Runs `body` on the coordinates of an offset, which is given axis by axis, and is `shrink`
    /// times the true one. If it is off the subspace, returns an axis that strays and what it lacks.
    pub(super) fn locate(
        &self,
        offset: impl Fn(usize) -> f64,
        shrink: f64,
        body: impl FnOnce(&mut [f64]),
    ) -> Option<(usize, f64)> {
        let subspace = &self.subspace;
        with_scratch(self.dim(), |ordered| {
            (0..self.dim()).for_each(|axis| ordered[subspace.places[axis]] = offset(axis));
            let (z, rest) = ordered.split_at_mut(self.rank());
            subspace.leading.inverse().apply(z);
            rest.iter_mut().for_each(|x| *x = -*x);
            subspace.following.add_product_wide(z, rest);
            let length = norm(z);
            body(z);
            let slack = |i: usize| shrink * subspace.floors[i] + subspace.slopes[i] * length;
            let i =
                (0..rest.len()).find(|&i| !(rest[i].is_finite() && rest[i].abs() <= slack(i)))?;
            let axis = subspace
                .places
                .iter()
                .position(|&place| place == self.rank() + i)?;
            Some((axis, rest[i] / shrink))
        })
    }

    /// What [`locate`](Self::locate) returns for a point.
    pub(super) fn stray_axis(&self, centre: &[f64], x: &[f64]) -> Option<(usize, f64)> {
        if self.rank() == self.dim() {
            return None;
        }
        // A point that is far out is brought in, so that its coordinates do not overflow.
        let shrink = if norm(x).max(norm(centre)) < 1e100 {
            1.0
        } else {
            1e-170
        };
        self.locate(
            |axis| shrink * x[axis] - shrink * centre[axis],
            shrink,
            |_| {},
        )
    }
}

/// W takes an offset to its r coordinates, which are followed by zeros.
impl Metric for Support<'_> {
    fn whiten_point(&self, x: &mut [f64]) {
        with_scratch(self.rank(), |z| {
            for (x, &place) in x.iter().zip(self.subspace.places) {
                if place < self.rank() {
                    z[place] = *x;
                }
            }
            self.subspace.leading.inverse().apply(z);
            x[..self.rank()].copy_from_slice(z);
            x[self.rank()..].fill(0.0);
        });
    }

    /// The result is projected onto the subspace, where the pseudo-inverse has its range.
    fn pull_back(&self, z: &mut [f64]) {
        with_scratch(
            self.reflections.map_or(self.rank(), |q| q.coupling.dim),
            |short| {
                short[..self.rank()].copy_from_slice(&z[..self.rank()]);
                self.subspace.leading.inverse().transpose().apply(short);
                for (z, &place) in z.iter_mut().zip(self.subspace.places) {
                    *z = short.get(place).copied().unwrap_or(0.0);
                }
                if let Some(reflections) = self.reflections {
                    short.fill(0.0);
                    reflections.forward([z, short]);
                    let rows = z.iter_mut().zip(reflections.free[0]);
                    rows.for_each(|(z, free)| *z *= 1.0 - free);
                    reflections.backward([z, short]);
                }
            },
        );
    }

    fn supports(&self, centre: &[f64], x: &[f64]) -> bool {
        self.stray_axis(centre, x).is_none()
    }

    fn distances(
        &self,
        centre: &[f64],
        points: Points<'_>,
        profile: Profile,
        out: &mut [f64],
    ) -> bool {
        self.subspace.batch(centre, points, profile, out)
    }
}
