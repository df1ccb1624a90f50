//! Time and memory of a whole review, on generated repositories:
//! `cargo bench --bench review [targets|growth|slow]`.
//!
//! The model is a stand-in on this machine, and the settings are the defaults. `ROLECALL_BINARY`
//! measures another build.

#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    reason = "a stand-in fails by panicking"
)]
#![allow(
    dead_code,
    unused_imports,
    reason = "it borrows the tests' stand-ins, and uses a part of them"
)]

#[path = "../common/cost.rs"]
mod cost;
#[path = "../../tests/it/github/mod.rs"]
mod github;
#[path = "../../tests/it/support/mod.rs"]
mod support;

use std::time::Duration;

use cost::Cost;
use github::{Access, FakeGitHub, MAINTAINER};
use support::{FakeModel, Project, Rolecall, finding};

const RUNS: usize = 5;

/// A repository and a change to it.
#[derive(Clone, Copy)]
struct Shape {
    changed_files: usize,
    /// Added to each.
    functions: usize,
    other_files: usize,
    /// Besides the three built in.
    personas: usize,
}

const SMALL: Shape = Shape {
    changed_files: 10,
    functions: 8,
    other_files: 200,
    personas: 0,
};
const LARGE: Shape = Shape {
    changed_files: 300,
    functions: 27,
    other_files: 200,
    personas: 0,
};

fn main() {
    let parts: [(&str, fn()); 3] = [("targets", targets), ("growth", growth), ("slow", slow)];
    parts
        .iter()
        .filter(|(name, _)| cost::is_wanted(name))
        .for_each(|(_, measure)| measure());
}

fn targets() {
    for shape in [SMALL, LARGE] {
        let project = generate(shape);
        let bytes = project.git(["diff", "HEAD~1"]).len();
        let cost = measure(&project.rolecall(&model(Duration::ZERO)), &[]);
        println!(
            "{} files, {} KB of diff: {cost}",
            shape.changed_files,
            bytes / 1000
        );
    }
}

fn cost_of(shape: Shape) -> Cost {
    measure(&generate(shape).rolecall(&model(Duration::ZERO)), &[])
}

fn growth() {
    let base = Shape {
        changed_files: 30,
        other_files: 2000,
        ..SMALL
    };
    let once = cost_of(base);
    println!("30 changed files of 2,030, three personas: {once}");
    let tenfold = [
        (
            "changed files",
            Shape {
                changed_files: 10 * base.changed_files,
                ..base
            },
        ),
        (
            "changed lines",
            Shape {
                functions: 10 * base.functions,
                ..base
            },
        ),
        (
            "personas",
            Shape {
                personas: 27,
                ..base
            },
        ),
        (
            "repository",
            Shape {
                other_files: 10 * base.other_files,
                ..base
            },
        ),
    ];
    for (what, shape) in tenfold {
        println!("ten times the {what}: {}", cost_of(shape).against(once));
    }
    let few = with_comments(100);
    let many = with_comments(1000);
    println!(
        "a pull request with 100 comments: {few}\nten times the comments: {}",
        many.against(few)
    );
}

fn slow() {
    let project = generate(SMALL);
    let model = model(Duration::from_secs(1));
    println!(
        "three personas, 1 s a call: {}",
        measure(&project.rolecall(&model), &["--no-verify"])
    );
}

fn with_comments(count: usize) -> Cost {
    let github = FakeGitHub::start();
    let project = Project::new();
    let model = model(Duration::ZERO);
    let pull = github
        .repository("acme/widgets", &[("src/m0.py", "")])
        .open(&[("src/m0.py", &functions(0, 0..8))]);
    (0..count).for_each(|number| {
        drop(pull.say(
            MAINTAINER,
            &format!("Remark {number}. {}", "Some words. ".repeat(40)),
        ))
    });
    let rolecall = github
        .serving(project.rolecall(&model))
        .env("GITHUB_TOKEN", github.token(Access::workflow()));
    measure(&rolecall, &[&pull.url(), "--post"])
}

/// Finds one defect, so that placing and verification are measured too.
fn model(latency: Duration) -> FakeModel {
    FakeModel::start(move |call| {
        std::thread::sleep(latency);
        let quote = "def handle_0_1(request, limit):";
        let shown = call.prompt().contains(&format!("+{quote}"));
        call.submit_findings(
            shown.then(|| finding("src/m0.py", quote, "The limit is not checked.")),
        )
    })
}

/// Each calls a function of the next file, which gives the search for context something to do.
fn functions(file: usize, numbers: std::ops::Range<usize>) -> String {
    numbers
        .map(|number| {
            format!(
                "def handle_{file}_{number}(request, limit):\n    \
                 records = handle_{next}_0(request, limit + {number})\n    \
                 if len(records) > limit:\n        raise ValueError(\"too many records\")\n    \
                 return [row.total for row in records]\n\n",
                next = file + 1
            )
        })
        .collect()
}

fn generate(shape: Shape) -> Project {
    let project = Project::new();
    for file in 0..shape.changed_files + shape.other_files {
        project.write(
            path(file),
            functions(file, 0..1) + &functions(file, 1000..1010),
        );
    }
    for number in 0..shape.personas {
        project.write(
            format!(".agents/checks/check-{number}.md"),
            format!("Look for defects of kind {number}.\n"),
        );
    }
    project.commit("Start");
    for file in 0..shape.changed_files {
        project.write(
            path(file),
            functions(file, 0..1 + shape.functions) + &functions(file, 1000..1010),
        );
    }
    project.commit("Handle more requests");
    project.git(["repack", "-adq"]);
    project
}

fn path(file: usize) -> String {
    if file == 0 {
        "src/m0.py".into()
    } else {
        format!("src/part{}/m{file}.py", file / 50)
    }
}

impl Cost {
    fn against(self, base: Self) -> String {
        format!(
            "{self} ({:.1} and {:.1} times)",
            self.seconds / base.seconds,
            self.mebibytes / base.mebibytes
        )
    }
}

/// The medians of [`RUNS`] runs, each of which must end in `findings`.
fn measure(rolecall: &Rolecall, arguments: &[&str]) -> Cost {
    let rolecall = rolecall.clone().without("ROLECALL_VERIFY");
    let run = |_| {
        let (output, cost) = cost::measure(
            &rolecall,
            ["review", "--full", "--format", "json"]
                .iter()
                .chain(arguments)
                .copied(),
        );
        assert_eq!(output.json()["outcome"], "findings", "{output:?}");
        (cost.seconds, cost.mebibytes)
    };
    let (seconds, mebibytes): (Vec<f64>, Vec<f64>) = (0..RUNS).map(run).unzip();
    Cost {
        seconds: median(seconds),
        mebibytes: median(mebibytes),
    }
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
