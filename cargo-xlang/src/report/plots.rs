//! The report's charts, as SVG.

use crate::show;
use crate::tune::outcome::Outcome;
use anyhow::Result;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

const WIDTH: u32 = 1000;
const FONT: (&str, u32) = ("sans-serif", 15);
const BEFORE: RGBColor = RGBColor(0x9a, 0xa5, 0xb1);
const AFTER: RGBColor = RGBColor(0x1f, 0x5f, 0xae);
const GRID: RGBColor = RGBColor(0xe6, 0xe9, 0xee);
/// The most candidates that a chart has a dot for.
const MOST_DOTS: usize = 1000;

/// For each shape, bars for how many times faster than the plain loop it was and is.
pub fn gains(outcomes: &[&Outcome]) -> Result<String> {
    let speedups = |one: &Outcome| [&one.before, &one.after].map(|it| one.plain / it.nanoseconds);
    let most = outcomes.iter().flat_map(|one| speedups(one)).fold(1.0, f64::max);
    let (rows, mut svg) = (outcomes.len() as f64, String::new());
    let area = SVGBackend::with_string(&mut svg, (WIDTH, 44 * outcomes.len() as u32 + 8))
        .into_drawing_area();
    let labels: Vec<_> = outcomes.iter().map(|one| show::shape(&one.shape)).collect();
    let margin =
        labels.iter().map(|label| 8 * label.len() as u32 + 16).max().unwrap_or(0).min(WIDTH / 2);
    let mut chart = ChartBuilder::on(&area)
        .margin_left(margin)
        .build_cartesian_2d(0.0..most * 1.15, rows..0.0)?;
    let style = |side| TextStyle::from(FONT).pos(Pos::new(side, VPos::Center));
    for ((one, label), row) in outcomes.iter().zip(labels).zip((0..).map(f64::from)) {
        let (x, y) = chart.backend_coord(&(0.0, row + 0.5));
        area.draw_text(&label, &style(HPos::Right), (x - 8, y))?;
        let bars = [("before", BEFORE, row + 0.1), ("after", AFTER, row + 0.5)];
        for ((name, colour, top), speedup) in bars.into_iter().zip(speedups(one)) {
            chart.draw_series([Rectangle::new(
                [(0.0, top), (speedup, top + 0.38)],
                colour.filled(),
            )])?;
            let (x, y) = chart.backend_coord(&(speedup, top + 0.2));
            area.draw_text(&format!("{speedup:.1}x {name}"), &style(HPos::Left), (x + 6, y))?;
        }
    }
    area.present()?;
    drop((chart, area));
    Ok(svg)
}

/// Every candidate's speed as a share of the winner's, fastest first.
pub fn spread(outcome: &Outcome) -> Result<String> {
    let speed = |nanoseconds: f64| 100.0 * outcome.after.nanoseconds / nanoseconds;
    let mut tried: Vec<_> = outcome.tried.iter().map(|one| speed(one.nanoseconds)).collect();
    tried.sort_by(|a, b| b.total_cmp(a));
    let (top, end) = (tried.iter().copied().fold(100.0, f64::max) + 12.0, tried.len() as f64 + 1.0);
    let mut svg = String::new();
    let area = SVGBackend::with_string(&mut svg, (WIDTH, 200)).into_drawing_area();
    let mut builder = ChartBuilder::on(&area);
    builder.margin(4).margin_right(90).x_label_area_size(26).y_label_area_size(50);
    let mut chart = builder.build_cartesian_2d(0..tried.len() + 1, 0.0..top)?;
    let (mut mesh, percent) = (chart.configure_mesh(), |value: &f64| format!("{value:.0}%"));
    mesh.disable_x_mesh()
        .light_line_style(TRANSPARENT)
        .bold_line_style(GRID)
        .axis_style(BEFORE)
        .label_style(FONT);
    mesh.y_labels(6).y_label_formatter(&percent).draw()?;
    // The two lines may coincide, so one name stands above its line and the other below.
    let lines = [
        ("before", outcome.before.nanoseconds, VPos::Bottom),
        ("plain loop", outcome.plain, VPos::Top),
    ];
    for (name, time, side) in lines {
        let (level, end) = (speed(time).min(top), end as usize);
        chart
            .draw_series([PathElement::new([(0, level), (end, level)], BEFORE.stroke_width(2))])?;
        let (x, y) = chart.backend_coord(&(end, level));
        area.draw_text(name, &TextStyle::from(FONT).pos(Pos::new(HPos::Left, side)), (x + 6, y))?;
    }
    let dots = (1..).zip(&tried).step_by(tried.len().div_ceil(MOST_DOTS).max(1));
    chart.draw_series(dots.map(|(rank, &speed)| Circle::new((rank, speed), 3, AFTER.filled())))?;
    area.present()?;
    drop((chart, area));
    Ok(svg)
}
