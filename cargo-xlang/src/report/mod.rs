//! `cargo xlang report`: the last search as one HTML page that needs no other file.

mod plots;

use crate::cli::Report;
use crate::project::Project;
use crate::show;
use crate::tune::outcome::{Outcome, RESULTS_FILE, Results};
use anyhow::{Context, Result, ensure};
use html_escape::encode_text;
use std::fmt::Write;

pub fn run(options: &Report, out: &mut impl std::io::Write) -> Result<()> {
    let project = Project::find(options.manifest_path.as_deref())?;
    let results = project.state("")?.join(RESULTS_FILE);
    ensure!(results.exists(), "there is no search to report; run `cargo xlang tune` first");
    let page = page(&Results::read(&results)?)?;
    let path = options.output.clone().unwrap_or_else(|| project.target().join("report.html"));
    std::fs::write(&path, page).with_context(|| format!("cannot write {}", path.display()))?;
    Ok(writeln!(out, "{}", path.display())?)
}

fn page(results: &Results) -> Result<String> {
    let mut kernels: Vec<Vec<&Outcome>> = Vec::new();
    for outcome in &results.outcomes {
        match kernels.iter_mut().find(|shapes| shapes[0].section() == outcome.section()) {
            Some(shapes) => shapes.push(outcome),
            None => kernels.push(vec![outcome]),
        }
    }
    let mut html = format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>xlang tuning report</title>\n<style>\n{}</style>\n\
         <h1>xlang tuning report</h1>\n<p><small>for <code>cargo {}</code></small></p>\n",
        include_str!("style.css"),
        encode_text(&results.workload.join(" ")),
    );
    overview(&kernels, &mut html)?;
    if !results.notes.is_empty() {
        let notes = results.notes.iter().map(|note| format!("<li>{}</li>", encode_text(note)));
        writeln!(html, "<ul>{}</ul>", show::list(notes, "\n"))?;
    }
    for (number, shapes) in kernels.iter().enumerate() {
        kernel(number, shapes, &mut html)?;
    }
    Ok(html + "</html>\n")
}

fn overview(kernels: &[Vec<&Outcome>], html: &mut String) -> Result<()> {
    let titles = ["kernel", "shape", "share", "plain loop", "before", "after", "gain", "of peak"];
    writeln!(html, "<div class=\"scroll\"><table>\n<tr><th>{}", titles.join("<th>"))?;
    for (number, shapes) in kernels.iter().enumerate() {
        for one in shapes {
            let peak =
                |share: f64| format!("{:.0}%<meter value=\"{share:.3}\"></meter>", 100.0 * share);
            let cells = [
                format!("<a href=\"#kernel{number}\">{}</a>", encode_text(&one.name)),
                encode_text(&show::shape(&one.shape)).into_owned(),
                encode_text(&show::percent(one.share)).into_owned(),
                show::time(one.plain),
                show::time(one.before.nanoseconds),
                show::time(one.after.nanoseconds),
                format!("{:.2}x", one.gain()),
                one.efficiency().map_or_else(String::new, peak),
            ];
            writeln!(html, "<tr><td>{}", cells.join("<td>"))?;
        }
    }
    Ok(writeln!(html, "</table></div>")?)
}

fn kernel(number: usize, shapes: &[&Outcome], html: &mut String) -> Result<()> {
    let Outcome { name, types, file, cpu, text, .. } = shapes[0];
    let about = format!("{types}, in {file}, on {cpu}");
    writeln!(
        html,
        "<h2 id=\"kernel{number}\">{} <small>{}</small></h2>\n<pre>{}</pre>\n\
         <figure><figcaption>Times faster than the plain loop</figcaption>\n{}</figure>",
        encode_text(name),
        encode_text(&about),
        encode_text(text),
        plots::gains(shapes)?,
    )?;
    for one in shapes {
        let alignments = one.alignments.iter().map(|(array, bytes)| format!("{array} to {bytes}"));
        let calls = format!(
            "{}; aligned in bytes: {}",
            show::calls(one.calls),
            show::list(alignments, ", ")
        );
        let peak = one.efficiency().zip(one.peak).map(|(share, peak)| {
            let (rate, most) = (show::number(share * peak), show::number(peak));
            format!(" It does {rate} GFLOP/s, {:.0}% of the core's peak of {most}.", 100.0 * share)
        });
        let estimated =
            if one.is_estimated { " All but the finalists are estimated from parts." } else { "" };
        writeln!(
            html,
            "<h3>{} <small>{}</small></h3>\n<p>The winner is <code>{}</code>.{}</p>\n\
             <figure><figcaption>The speed of all {} variants that were timed, against the winner's. \
             Not run: {} that spill, {} that repeat another's code.{estimated}</figcaption>\n{}</figure>",
            encode_text(&show::shape(&one.shape)),
            encode_text(&calls),
            encode_text(&one.after.version.to_string()),
            peak.unwrap_or_default(),
            one.tried.len(),
            one.spilling,
            one.repeating,
            plots::spread(one)?,
        )?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cli::Shard;
    use crate::tune::outcome::Measured;

    #[test]
    fn the_users_text_stays_text() {
        let (text, timed) =
            (|| "<b>&".to_owned(), Measured { nanoseconds: 5.0, ..Measured::default() });
        let outcome = Outcome {
            name: text(),
            file: text(),
            text: text(),
            shape: vec![(text(), 3)],
            alignments: vec![(text(), 8)],
            plain: 20.0,
            before: timed.clone(),
            after: timed.clone(),
            tried: vec![timed],
            operations: Some(50.0),
            peak: Some(40.0),
            ..Outcome::default()
        };
        let (workload, notes, outcomes) = (vec![text()], vec![text()], vec![outcome]);
        let html =
            page(&Results { workload, stamp: 0, shard: Shard::WHOLE, outcomes, notes }).unwrap();
        assert!(!html.contains("<b>") && html.contains("<pre>&lt;b&gt;&amp;</pre>"), "{html}");
        assert!(html.contains("10.0 GFLOP/s, 25% of") && html.contains("4.0x after"), "{html}");
    }
}
