//! Reads and runs the reference cases in `tests/cases/`, whose README describes the format.

use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::{env, fmt, fs};

use bartlett::Spd;
use nalgebra::{DMatrix, DVector, Dim, Matrix, Storage};
use serde_json::{Value, json};

/// One line of a file: build `make(args…)`, and call `call(at…)`.
#[derive(Debug)]
pub struct Case {
    pub make: String,
    pub args: Arguments,
    pub call: String,
    pub at: Arguments,
    line: Value,
}

/// A list of arguments, each read by its position.
#[derive(Debug)]
pub struct Arguments(Vec<Value>);

/// What the library answered. Handlers build it with `.into()`.
#[derive(Debug)]
pub enum Answer {
    /// A number, a vector, or a matrix row by row.
    Reals(Vec<f64>),
    /// Kept exact, since counts pass 2⁵³.
    Integer(i128),
    /// A moment that does not exist.
    Undefined,
    /// The constructor accepted its arguments: the answer to the call `construct`.
    Built,
    /// The handler does not know this `make` or `call`, which fails the case.
    Unhandled,
    /// The answers of several routes through the library, each of which must be right.
    Each(Vec<Answer>),
}

/// Puts every case of `tests/cases/<file>` to `handler`, and fails with a list of all the misses.
///
/// If the environment variable `BARTLETT_ERRORS` names a folder, the cases are also written there
/// under the same file name, each with the computed value added as `got`.
#[track_caller]
pub fn run(file: &str, handler: impl Fn(&Case) -> bartlett::Result<Answer>) {
    let cases = read(file);
    let mut failures = Vec::new();
    let mut records = Vec::new();
    for (case, number) in cases.iter().zip(1..) {
        let outcome = catch_unwind(AssertUnwindSafe(|| handler(case)));
        let (got, detail) = match outcome {
            Ok(Ok(answer)) => case.least_right(&answer),
            Ok(Err(error)) => (json!("error"), format!(" ({error})")),
            Err(_) => (json!("panic"), String::new()),
        };
        if !case.accepts(&got) {
            failures.push(format!("{file}:{number}: {case}, got {got}{detail}"));
        }
        let mut record = case.line.clone();
        record["got"] = got;
        records.push(record);
    }
    if let Some(folder) = env::var_os("BARTLETT_ERRORS") {
        write_records(Path::new(&folder), file, &records).expect("BARTLETT_ERRORS is writable");
    }
    let (failed, total) = (failures.len(), cases.len());
    let list = failures.join("\n");
    assert!(failed == 0, "{list}\n{failed} of {total} cases fail");
}

/// The cases of `tests/cases/<file>`.
pub fn read(file: &str) -> Vec<Case> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let text = fs::read_to_string(folder.join(file)).unwrap_or_else(|e| panic!("{file}: {e}"));
    let cases: Vec<_> = text.lines().map(Case::parse).collect();
    assert!(!cases.is_empty(), "{file} holds no case");
    cases
}

fn write_records(folder: &Path, file: &str, records: &[Value]) -> std::io::Result<()> {
    fs::create_dir_all(folder)?;
    let name = Path::new(file).file_name().expect("a file name");
    let mut out = std::io::BufWriter::new(fs::File::create(folder.join(name))?);
    for record in records {
        writeln!(out, "{record}")?;
    }
    out.flush()
}

impl Case {
    fn parse(text: &str) -> Self {
        let line: Value = serde_json::from_str(text).expect("one JSON object a line");
        let name = |key: &str| line[key].as_str().expect("a name").to_owned();
        Self {
            make: name("make"),
            args: Arguments(list(&line["args"]).to_vec()),
            call: name("call"),
            at: Arguments(list(&line["at"]).to_vec()),
            line,
        }
    }

    /// The type in `make`: `Gamma` for `Gamma::from_rate`.
    pub fn family(&self) -> &str {
        self.make.split("::").next().unwrap_or_default()
    }

    /// The first route that is wrong, with its number, or else the first route.
    fn least_right(&self, answer: &Answer) -> (Value, String) {
        let Answer::Each(routes) = answer else {
            return (answer.to_json(), String::new());
        };
        let wrong = routes.iter().position(|a| !self.accepts(&a.to_json()));
        let route = wrong.unwrap_or(0);
        (routes[route].to_json(), format!(" (route {route})"))
    }

    fn accepts(&self, got: &Value) -> bool {
        let [got, want, tolerances] = [got, &self.line["want"], &self.line["tol"]].map(leaves);
        let mut entries = got.iter().zip(&want).zip(tolerances.iter().cycle());
        got.len() == want.len() && entries.all(|((got, want), tol)| agree(got, want, real(tol)))
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [args, at, want, tol] = ["args", "at", "want", "tol"].map(|k| self.line[k].to_string());
        let (make, call) = (&self.make, &self.call);
        write!(f, "{make}{args:.120}.{call}{at:.120} wants {want} ± {tol}")
    }
}

/// Words, the non-finite numbers among them, must match exactly.
fn agree(got: &Value, want: &Value, tolerance: f64) -> bool {
    let (Value::Number(a), Value::Number(b)) = (got, want) else {
        return got == want;
    };
    match (a.as_i128(), b.as_i128()) {
        (Some(a), Some(b)) => a.abs_diff(b) as f64 <= tolerance,
        _ => (real(got) - real(want)).abs() <= tolerance,
    }
}

fn leaves(value: &Value) -> Vec<&Value> {
    match value {
        Value::Array(entries) => entries.iter().flat_map(leaves).collect(),
        leaf => vec![leaf],
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().expect("a list")
}

fn real(value: &Value) -> f64 {
    match value {
        Value::String(word) => word.parse().expect("inf, -inf or nan"),
        number => number.as_f64().expect("a number"),
    }
}

fn count(value: &Value) -> u64 {
    value.as_u64().expect("a count")
}

fn matrix(rows: &Value) -> DMatrix<f64> {
    let columns = list(rows).first().map_or(0, |row| list(row).len());
    DMatrix::from_fn(list(rows).len(), columns, |i, j| real(&rows[i][j]))
}

impl Arguments {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// An argument that is itself a list of arguments.
    pub fn list(&self, position: usize) -> Self {
        Self(list(&self.0[position]).to_vec())
    }

    pub fn real(&self, position: usize) -> f64 {
        real(&self.0[position])
    }

    pub fn count(&self, position: usize) -> u64 {
        count(&self.0[position])
    }

    pub fn integer(&self, position: usize) -> i64 {
        self.0[position].as_i64().expect("an integer")
    }

    pub fn reals(&self, position: usize) -> Vec<f64> {
        list(&self.0[position]).iter().map(real).collect()
    }

    pub fn vector(&self, position: usize) -> DVector<f64> {
        self.reals(position).into()
    }

    pub fn counts(&self, position: usize) -> DVector<u64> {
        Vec::from_iter(list(&self.0[position]).iter().map(count)).into()
    }

    pub fn indices(&self, position: usize) -> Vec<usize> {
        self.counts(position).iter().map(|&i| i as usize).collect()
    }

    /// A matrix, given as a list of rows.
    pub fn matrix(&self, position: usize) -> DMatrix<f64> {
        matrix(&self.0[position])
    }

    /// A positive-definite matrix: its rows, or `[form, rows]` as the README lists.
    pub fn spd(&self, position: usize) -> bartlett::Result<Spd> {
        let value = &self.0[position];
        match value[0].as_str() {
            Some("inverse") => Ok(Spd::new(matrix(&value[1]))?.inverse()),
            Some("inverse_cholesky") => Ok(Spd::from_cholesky(matrix(&value[1]))?.inverse()),
            Some("cholesky") => Spd::from_cholesky(matrix(&value[1])),
            _ => Spd::new(matrix(value)),
        }
    }
}

impl Answer {
    fn to_json(&self) -> Value {
        let number = |&x: &f64| match x.is_finite() {
            true => json!(x),
            false => json!(x.to_string().to_lowercase()),
        };
        match self {
            Self::Reals(values) if values.len() == 1 => number(&values[0]),
            Self::Reals(values) => values.iter().map(number).collect(),
            Self::Integer(value) => json!(value),
            Self::Undefined => json!("none"),
            Self::Built => json!("built"),
            Self::Unhandled => json!("no handler"),
            Self::Each(routes) => routes.iter().map(Self::to_json).collect(),
        }
    }
}

impl From<f64> for Answer {
    fn from(value: f64) -> Self {
        Self::Reals(vec![value])
    }
}

impl<R: Dim, C: Dim, S: Storage<f64, R, C>> From<Matrix<f64, R, C, S>> for Answer {
    fn from(matrix: Matrix<f64, R, C, S>) -> Self {
        let (rows, columns) = matrix.shape();
        let by_rows = (0..rows * columns).map(|k| matrix[(k / columns, k % columns)]);
        Self::Reals(by_rows.collect())
    }
}

impl From<Spd> for Answer {
    fn from(matrix: Spd) -> Self {
        matrix.to_matrix().into()
    }
}

impl<T: Into<Answer>> From<Option<T>> for Answer {
    fn from(moment: Option<T>) -> Self {
        moment.map_or(Self::Undefined, T::into)
    }
}

macro_rules! answer_from_integer {
    ($($integer:ty),*) => {$(
        impl From<$integer> for Answer {
            fn from(value: $integer) -> Self {
                Self::Integer(value as i128)
            }
        }
    )*};
}
answer_from_integer!(bool, i64, u64, usize);
