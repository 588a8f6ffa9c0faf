//! Times the matrix multiply beside other crates', and draws the speeds as an SVG chart.

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use std::error::Error;
use std::process::ExitCode;
use std::time::Duration;
use xlang::{Isa, Tune};
use xlang_benches::timing::least_times;
use xlang_benches::{Build, peers, show_sizes, workloads};

/// The library specialises the first three.
const SHAPES: [[usize; 3]; 7] = [
    [10, 10, 10],
    [10, 10, 100],
    [100, 10, 10],
    [7, 7, 7],
    [24, 24, 24],
    [100, 100, 100],
    [500, 500, 500],
];
const SPECIALISED: usize = 3;

const SERIES: [(&str, RGBColor); 5] = [
    ("plain loop", RGBColor(190, 190, 190)),
    ("nano-gemm", RGBColor(134, 178, 214)),
    ("faer", RGBColor(49, 108, 163)),
    ("xlang, same bits", RGBColor(244, 170, 96)),
    ("xlang, fp = fused", RGBColor(208, 88, 20)),
];

const BUDGET: Duration = Duration::from_secs(1);

/// GFLOP/s of each of [`SERIES`].
type Speeds = [f64; SERIES.len()];

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let ([path], false) = (&arguments[..], arguments.iter().any(|it| it.starts_with('-'))) else {
        eprintln!("Usage: chart FILE.svg");
        return ExitCode::FAILURE;
    };
    if cfg!(debug_assertions) {
        eprintln!("error: the times of a debug build mean nothing; add --release");
        return ExitCode::FAILURE;
    }

    xlang::set_tune(Tune::Eager);
    let speeds = SHAPES.map(measure);
    println!("{:>11}{}", "GFLOP/s", SERIES.map(|(name, _)| format!("{name:>19}")).concat());
    for (shape, speeds) in SHAPES.iter().zip(&speeds) {
        println!("{:>11}{}", show_sizes(shape), speeds.map(|it| format!("{it:>19.1}")).concat());
    }
    if let Err(error) = draw(&speeds).and_then(|svg| Ok(std::fs::write(path, svg)?)) {
        eprintln!("error: cannot write {path}: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn measure(shape: [usize; 3]) -> Speeds {
    let job = |name, build| {
        let workload = workloads().find(|workload| workload.name == name);
        workload.expect("the feature `peers` turns the multiplies on").job(build, &shape)
    };
    let [(_, nano_gemm), (_, faer)] = peers::multiplies(shape);
    // Of the library's two plain loops, this one has the faster order.
    let plain = job("multiply::fused", Build::Plain);
    let [exact, fused] = ["multiply::exact", "multiply::fused"].map(|name| job(name, Build::Tuned));
    let mut jobs = [plain, nano_gemm, faer, exact, fused];
    // The first call tunes the shape.
    jobs.iter_mut().for_each(|job| _ = job.time(1));
    let operations = 2.0 * shape.iter().product::<usize>() as f64;
    least_times(jobs.each_mut().map(|job| &mut **job as _), BUDGET)
        .map(|time| operations / time / 1e9)
}

fn draw(speeds: &[Speeds]) -> Result<String, Box<dyn Error>> {
    let mut svg = String::new();
    let canvas = SVGBackend::with_string(&mut svg, (860, 360)).into_drawing_area();
    canvas.fill(&WHITE)?;
    let font = |size| TextStyle::from(("sans-serif", size));
    let title = format!("C += A B in f64, on one core with {} (* specialised)", Isa::best());
    canvas.draw_text(&title, &font(19), (60, 12))?;
    let top = speeds.iter().flatten().fold(0.0, |top, &speed| speed.max(top));
    let mut chart = ChartBuilder::on(&canvas)
        .margin(10)
        .margin_top(68)
        .x_label_area_size(28)
        .y_label_area_size(50)
        .build_cartesian_2d(0.0..speeds.len() as f64, 0.0..top * 1.05)?;
    chart
        .configure_mesh()
        .disable_x_mesh()
        .x_labels(0)
        .y_labels(7)
        .max_light_lines(0)
        .y_label_formatter(&|speed| format!("{speed:.0}"))
        .y_desc("GFLOP/s")
        .label_style(font(16))
        .draw()?;

    // A gap as wide as a bar parts the shapes.
    let width = 1.0 / (SERIES.len() + 1) as f64;
    for (series, (name, colour)) in SERIES.into_iter().enumerate() {
        chart.draw_series(speeds.iter().enumerate().map(|(shape, speeds)| {
            let left = shape as f64 + (series as f64 + 0.5) * width;
            Rectangle::new([(left, 0.0), (left + width, speeds[series])], colour.filled())
        }))?;
        let left = 60 + 158 * series as i32;
        canvas.draw(&Rectangle::new([(left, 42), (left + 12, 54)], colour.filled()))?;
        canvas.draw_text(name, &font(16), (left + 18, 43))?;
    }
    for (at, shape) in SHAPES.iter().enumerate() {
        let (x, y) = chart.backend_coord(&(at as f64 + 0.5, 0.0));
        let label = show_sizes(shape) + if at < SPECIALISED { " *" } else { "" };
        canvas.draw_text(&label, &font(16).pos(Pos::new(HPos::Center, VPos::Top)), (x, y + 9))?;
    }
    canvas.present()?;
    drop((chart, canvas));
    Ok(svg)
}
