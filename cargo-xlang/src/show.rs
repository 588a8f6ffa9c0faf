//! Numbers and tables as people read them.

use comfy_table::{CellAlignment, Table, presets};
use std::fmt::Display;

/// With three digits, in the unit that suits it.
pub fn time(nanoseconds: f64) -> String {
    let units = [(1e9, "s"), (1e6, "ms"), (1e3, "µs")];
    let fits = |&(size, _): &(f64, _)| nanoseconds >= size * 0.9995;
    let (size, unit) = units.into_iter().find(fits).unwrap_or((1.0, "ns"));
    format!("{} {unit}", number(nanoseconds / size))
}

/// With three digits, or all those before the point.
pub fn number(value: f64) -> String {
    let places = [9.995, 99.95].iter().filter(|&&limit| value < limit).count();
    format!("{value:.places$}")
}

pub fn percent(share: f64) -> String {
    if share < 0.01 { "<1%".into() } else { format!("{:.0}%", 100.0 * share) }
}

/// A sampled count may be a little low.
pub fn calls(count: u64) -> String {
    match count {
        1 => "1 call".into(),
        ..8 => format!("{count} calls"),
        _ => format!("about {count} calls"),
    }
}

/// `m=10 n=4`
pub fn shape(sizes: &[(String, i64)]) -> String {
    list(sizes.iter().map(|(name, size)| format!("{name}={size}")), " ")
}

pub fn list(items: impl IntoIterator<Item = impl Display>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

/// Columns with no lines between them. Those whose titles start with `>` hold numbers.
pub fn table(titles: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING);
    table.set_header(titles.iter().map(|title| title.trim_start_matches('>'))).add_rows(rows);
    for (column, title) in table.column_iter_mut().zip(titles) {
        column.set_padding((0, 2));
        if title.starts_with('>') {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.trim_fmt()
}

pub fn indent(text: &str, spaces: usize) -> String {
    list(text.lines().map(|line| format!("{:spaces$}{line}", "")), "\n")
}

#[cfg(test)]
mod tests {
    #[test]
    fn times_keep_three_digits() {
        let shown = [4.321, 99.97, 999.7, 25_400.0, 3e12].map(super::time);
        assert_eq!(shown, ["4.32 ns", "100 ns", "1.00 µs", "25.4 µs", "3000 s"]);
    }
}
