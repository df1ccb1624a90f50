//! Files that are long for no reason of their author's: new line endings, and generated code.

use serde_json::Value;

use super::REVIEWER;
use crate::support::{FakeModel, Project, finding};

fn steps(count: usize, ending: &str) -> String {
    (0..count)
        .map(|step| format!("run_step({step}, \"of many\"){ending}"))
        .collect()
}

/// The report, and all that the model was sent.
fn review(project: &Project, model: &FakeModel) -> (Value, String) {
    let report = project.rolecall(model).review(REVIEWER).exits(0).json();
    (report, model.calls()[0].prompt())
}

#[test]
fn new_line_endings_cost_only_the_real_edit() {
    // With 50,000 lines, git's own diff is past the limit for one file.
    for (count, before, after, told) in [
        (3_000, "\r\n", "\n", "from CRLF to LF"),
        (3_000, "\n", "\r\n", "from LF to CRLF"),
        (50_000, "\r\n", "\n", "from CRLF to LF"),
    ] {
        let project = Project::new();
        project.write("job.py", steps(count, before)).commit("Add");
        project.write(
            "job.py",
            steps(count, after).replace("run_step(1500,", "skip_step(1500,"),
        );
        let model = FakeModel::finding([finding("job.py", "skip_step(1500", "It skips.")]);
        let (report, prompt) = review(&project, &model);

        assert!(prompt.len() < 30_000, "{}", prompt.len());
        assert!(prompt.contains("1501 +skip_step(1500,"));
        assert!(prompt.contains(&format!("line endings go {told}")));
        assert!(
            report["notes"]
                .to_string()
                .contains(&format!("{told} in `job.py`"))
        );
        assert_eq!(report["findings"][0]["start_line"], 1501);
        assert_eq!(report["findings"][0]["origin"], "introduced");
    }
}

#[test]
fn new_line_endings_alone_are_still_reviewed() {
    let project = Project::new();
    let script = format!("#!/bin/sh\n{}", steps(100, "\n"));
    project.write("run.sh", &script).commit("Add");
    project.write("run.sh", script.replace('\n', "\r\n"));
    let (report, prompt) = review(&project, &FakeModel::clean());
    assert!(prompt.contains("### run.sh (line endings go from LF to CRLF)"));
    assert_eq!(report["files"][0]["status"], "reviewed");
}

#[test]
fn a_file_that_only_an_attribute_calls_generated_is_read_with_its_cost_and_the_way_out() {
    for attribute in [
        "linguist-generated",
        "linguist-generated=true",
        "linguist-vendored",
    ] {
        let project = Project::new();
        project
            .write("api/.gitattributes", format!("*.py {attribute}\n"))
            .commit("Mark");
        project
            .write("api/client.py", steps(1_000, "\n"))
            .write("own.py", steps(500, "\n"));
        let (report, prompt) = review(&project, &FakeModel::clean());

        assert!(prompt.contains("+run_step(999,"));
        let notes = report["notes"].to_string();
        for part in [
            "still read: `api/client.py`. That is 29 KB",
            "tokens",
            "under `ignore`",
        ] {
            assert!(notes.contains(part), "{attribute}: {notes}");
        }
    }
}

fn utf16(text: &str) -> Vec<u8> {
    let units = format!("\u{feff}{text}");
    units.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn in_any_encoding_the_edit_is_shown_and_the_endings_are_told() {
    let latin = |letter, ending| {
        [
            b"role = '",
            &[letter][..],
            b"'\n",
            steps(3_000, ending).as_bytes(),
        ]
        .concat()
    };
    for (before, after, told) in [
        (latin(0xe9, "\r\n"), latin(0xe8, "\n"), "from CRLF to LF"),
        (
            utf16(&steps(3_000, "\r\n")),
            utf16(&format!("role = 'x'\n{}", steps(3_000, "\n"))),
            "from CRLF to LF",
        ),
        (
            steps(3_000, "\r").into(),
            format!("role = 'x'\n{}", steps(3_000, "\n")).into(),
            "from CR to LF",
        ),
    ] {
        let project = Project::new();
        project.write("job.py", before).commit("Add");
        project.write("job.py", after);
        let (report, prompt) = review(&project, &FakeModel::clean());
        assert!(prompt.len() < 30_000, "{}", prompt.len());
        assert!(prompt.contains("1 +role = '"));
        assert!(report["notes"].to_string().contains(told), "{report}");
    }
}

#[test]
fn many_short_files_with_new_endings_cost_only_their_names() {
    let project = Project::new();
    for ending in ["\r\n", "\n"] {
        project.commit("Before");
        for number in 0..30 {
            project.write(format!("job{number}.py"), steps(5, ending));
        }
    }
    let (report, prompt) = review(&project, &FakeModel::clean());
    assert!(!prompt.contains("+run_step"));
    assert!(report["notes"].to_string().contains("and 20 more files"));
}
