//! The responsibilities of linfa's Gaussian mixture, whose covariances are always full.

use linfa::prelude::{DatasetBase, Fit};
use linfa_clustering::GaussianMixtureModel;
use ndarray::{Array2, s};
use protocol::Bench;
use protocol::jobs::clustered;

/// A model can only come from a fit, so its answers are not ours.
pub fn time(bench: &mut Bench) {
    if bench.work != "mixture responsibilities" {
        return;
    }
    let (dim, count) = (bench.dim, bench.parameters[0] as usize);
    let entries = clustered(dim, bench.points, count, bench.parameters[1]);
    let data = Array2::from_shape_vec((bench.points, dim), entries).unwrap();
    let sample = DatasetBase::from(data.slice(s![..4 * dim * count, ..]).to_owned());
    let settings = GaussianMixtureModel::params(count).tolerance(1e9);
    let model = settings.fit(&sample).unwrap();
    bench.time("linfa-clustering", bench.points, || {
        model.predict_proba(&data)
    });
}
