//! Takes one shape from the build's own variants, through the search, to a verified winner.

use super::Campaign;
use super::estimate::{self, Estimator};
use super::journal::{Timing, Verdict};
use super::outcome::{Measured, Outcome};
use super::subject::Subject;
use super::trials::{Screening, TURN, Trials};
use crate::harness::{Deadline, ORIGINAL};
use crate::search::{self, Space};
use crate::target::Version;
use crate::work;
use anyhow::{Context, Result, bail};
use std::collections::BTreeMap;
use std::time::{Duration, Instant};
use xlang_compiler::pipeline;
use xlang_compiler::request::Fp;

const FINALISTS: usize = 16;
const FINAL_ROUNDS: u32 = 9;
/// The most of a shape's budget that is kept for the final and for verifying.
const FINAL_SHARE: f64 = 0.4;
/// For a process that is slow to start.
const SLACK: Duration = Duration::from_millis(200);
/// A challenger must be this much faster than what the build has.
const TIE: f64 = 1.01;

#[derive(Clone)]
struct Entrant {
    version: Version,
    timing: Timing,
}

/// The search ends in time for `deadline`. What must be done for any result may go on until `limit`.
/// `None` if even that was too soon.
pub fn hold(
    campaign: &Campaign,
    subject: &Subject,
    (deadline, limit): (Deadline, Deadline),
    notes: &mut Vec<String>,
) -> Result<Option<Outcome>> {
    let mut trials = Trials::new(campaign, subject, limit)?;
    let Some(incumbent) = baseline(campaign, subject, &mut trials)? else { return Ok(None) };
    let verifying = Instant::now();
    let verified =
        trials.program(&incumbent.timing).verify(&trials.replay, incumbent.timing.choice, limit);
    let Some(plain) = verified.with_context(|| format!("{} is wrong", incumbent.version))? else {
        return Ok(None);
    };
    let (verifying, call) = (verifying.elapsed() * 2 + SLACK, incumbent.timing.nanoseconds);
    let round = (TURN * 2 + Duration::from_secs_f64(2e-9 * call)) * FINALISTS as u32;
    let reserve = (round * FINAL_ROUNDS).min(deadline.left().mul_f64(FINAL_SHARE)) + verifying;
    let peak = campaign.peak(subject, &trials.toolchain, deadline)?;

    trials.deadline = deadline.earlier_by(reserve);
    if call > estimate::LONG && trials.replay.threads == 1 {
        let known =
            (&trials.program(&incumbent.timing), incumbent.timing.choice, &incumbent.version);
        trials.estimator = Estimator::new(subject, &trials.replay, known, call, trials.deadline);
    }
    let Subject { prepared, fixed, request, values, .. } = subject;
    let mut space = Space::new(prepared, fixed, campaign.host.widest(), request, values);
    subject
        .indices
        .iter()
        .filter(|one| one.repeats == 0)
        .for_each(|one| space.may_test(&one.array));
    search::search(&space, &campaign.search_options(), &mut trials)?;
    let is_finished = !trials.deadline.has_passed();
    trials.failures.dedup();
    notes.extend(
        trials
            .failures
            .iter()
            .map(|why| format!("some candidates for {} failed: {why}", subject.title())),
    );

    let (ranked, plain) = final_round(&trials, &incumbent, plain, deadline.earlier_by(verifying))?;
    let before = ranked.iter().find(|one| one.version == incumbent.version).unwrap_or(&incumbent);
    let mut winner = before;
    for one in ranked.iter().filter(|one| one.timing.nanoseconds * TIE < before.timing.nanoseconds)
    {
        match trials.program(&one.timing).verify(&trials.replay, one.timing.choice, limit) {
            Ok(Some(_)) => winner = one,
            Ok(None) => {}
            Err(why) => {
                notes.push(format!(
                    "{} is wrong for {}, and is not used: {why:#}",
                    one.version,
                    subject.title()
                ));
                continue;
            }
        }
        break;
    }
    // Where variants fuse, the loop as written would give other results.
    let may_stay = !(request.fp == Fp::Fused && campaign.host.widest().machine().has_fma);
    let or_plain = |one: &Entrant| match may_stay && plain * TIE < one.timing.nanoseconds {
        true => Measured { version: Version::plain(), nanoseconds: plain },
        false => Measured { version: one.version.clone(), nanoseconds: one.timing.nanoseconds },
    };
    let retimed = |version: &Version, timing: &Timing| {
        let timing =
            ranked.iter().find(|one| one.version == *version).map_or(timing, |one| &one.timing);
        Measured { version: version.clone(), nanoseconds: timing.nanoseconds }
    };
    Ok(Some(Outcome {
        plain,
        before: or_plain(before),
        after: or_plain(winner),
        tried: trials.journal.timed().map(|(version, timing)| retimed(version, timing)).collect(),
        is_estimated: trials.estimator.is_some(),
        spilling: trials.journal.count(&Verdict::Spills),
        repeating: trials.journal.count(&Verdict::Repeats),
        is_finished,
        operations: work::float_operations(prepared, values),
        peak: peak.map(|peak| peak * trials.replay.threads as f64),
        ..Outcome::new(campaign, subject)
    }))
}

/// The fastest of the variants that the build has for this call, with the lock's among them.
fn baseline(
    campaign: &Campaign,
    subject: &Subject,
    trials: &mut Trials,
) -> Result<Option<Entrant>> {
    let Subject { guessed, prepared, request, values, .. } = subject;
    let built = pipeline::compile(guessed.nest().clone(), request, &campaign.host.build())?;
    let applicable = built.variants.iter().filter(|one| one.condition.holds(&values.lookup()));
    let planned = applicable.map(|variant| Version::of_variant(variant, prepared));
    let locked =
        guessed.entries()?.into_iter().filter_map(|entry| entry.version).filter(|version| {
            let fits = |shape: Vec<_>| shape.iter().all(|&(id, size)| values.get(id) == size);
            version
                .locked(prepared)
                .is_ok_and(|one| campaign.host.isas.contains(&one.isa) && fits(one.shape))
        });
    let versions: Vec<_> = planned.chain(locked).collect();
    let mut by_shape: BTreeMap<_, Vec<_>> = BTreeMap::new();
    versions.iter().for_each(|one| by_shape.entry(&one.specialized).or_default().push(one.clone()));
    by_shape.values().try_for_each(|group| trials.measure(group, Screening::Off))?;
    if versions.iter().any(|version| trials.journal.verdict(version).is_none()) {
        return Ok(None);
    }
    // Under `fp = fused`, a program that holds only narrow variants runs them, and a build would not.
    let is_usable = |version: &&Version| {
        let has_fma = |isa: xlang_compiler::target::Isa| isa.machine().has_fma;
        request.fp != Fp::Fused
            || crate::target::isa_named(&version.isa).is_some_and(has_fma)
                == has_fma(campaign.host.widest())
    };
    let timed = versions.iter().filter(is_usable).filter_map(|version| {
        Some(Entrant { version: version.clone(), timing: trials.journal.timing(version)?.clone() })
    });
    match timed.min_by(|a, b| a.timing.nanoseconds.total_cmp(&b.timing.nanoseconds)) {
        None => bail!("none of its variants can run on this call"),
        best => Ok(best),
    }
}

/// Times the best again, in turns, since their times come from different moments. Gives them fastest
/// first, and the time of the plain loop.
fn final_round(
    trials: &Trials,
    incumbent: &Entrant,
    mut plain: f64,
    deadline: Deadline,
) -> Result<(Vec<Entrant>, f64)> {
    let by_time = |a: &Entrant, b: &Entrant| a.timing.nanoseconds.total_cmp(&b.timing.nanoseconds);
    let searched = trials
        .journal
        .timed()
        .filter(|(version, _)| **version != incumbent.version && version.isa == trials.replay.isa);
    let entrant = |(version, timing): (&Version, &Timing)| Entrant {
        version: version.clone(),
        timing: timing.clone(),
    };
    let mut field: Vec<_> = searched.map(entrant).collect();
    field.sort_by(by_time);
    field.truncate(FINALISTS);
    field.insert(0, incumbent.clone());

    let mut least = vec![f64::INFINITY; field.len()];
    'rounds: for round in 0..FINAL_ROUNDS {
        let is_affordable = round < 2 && 2e-8 * plain < deadline.left().as_secs_f64();
        if (plain < estimate::LONG || is_affordable)
            && let Some(times) = trials.program(&incumbent.timing).time(
                &trials.replay,
                &[ORIGINAL],
                TURN,
                deadline,
            )?
        {
            plain = times.get(&ORIGINAL).map_or(plain, |time| time.min(plain));
        }
        for (one, least) in field.iter().zip(&mut least) {
            let (program, choice) = (trials.program(&one.timing), one.timing.choice);
            let Some(times) = program.time(&trials.replay, &[choice], TURN, deadline)? else {
                break 'rounds;
            };
            *least = times.get(&choice).map_or(*least, |time| time.min(*least));
        }
    }
    let retimed = field.into_iter().zip(least).filter_map(|(mut one, least)| {
        one.timing.nanoseconds = if least.is_finite() { least } else { one.timing.nanoseconds };
        (least.is_finite() || trials.estimator.is_none()).then_some(one)
    });
    let mut ranked: Vec<_> = retimed.collect();
    ranked.sort_by(by_time);
    Ok((ranked, plain))
}
