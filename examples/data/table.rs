//! Reads the tables of numbers in this folder. See `README.md` here for the credits.

/// The column of a CSV table that has this heading. An empty field is NaN.
pub fn column(table: &str, heading: &str) -> Vec<f64> {
    let mut rows = table.lines().map(|row| row.split(','));
    let mut headings = rows.next().expect("a row of headings");
    let index = headings
        .position(|name| name.trim_matches('"') == heading)
        .expect("a known heading");
    rows.map(|mut row| {
        row.nth(index)
            .and_then(|x| {
                if x.is_empty() {
                    Some(f64::NAN)
                } else {
                    x.parse().ok()
                }
            })
            .expect("a number")
    })
    .collect()
}
