//! A page as ranked rows, so that one too long for its place loses what matters least and stays well formed.

/// What is kept first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Verdict,
    /// Headings, and word of what was not finished.
    Frame,
    High,
    Medium,
    Low,
    Body,
    Detail,
}

/// Rows between an opening and a closing, which are shown if any row is.
#[derive(Default)]
pub struct Part {
    open: String,
    rows: Vec<(Rank, String)>,
    close: &'static str,
}

/// Room for the line that says how many of a part's rows were left out.
const COUNT_BYTES: usize = 40;

impl Part {
    /// Rows, each ending in a newline, under a heading or a table's head.
    pub fn under(open: impl Into<String>) -> Self {
        Self { open: open.into(), ..Self::default() }
    }

    /// Rows that stay hidden until the reader asks. `summary` is HTML, so it must be our own words.
    pub fn folded(summary: &str, open: &str) -> Self {
        let open = format!("<details>\n<summary>{summary}</summary>\n\n{open}");
        Self { open, rows: Vec::new(), close: "\n</details>\n" }
    }

    pub fn rows(mut self, rank: Rank, rows: impl IntoIterator<Item = String>) -> Self {
        self.rows.extend(rows.into_iter().map(|row| (rank, row)));
        self
    }

    pub fn ranked(mut self, rows: impl IntoIterator<Item = (Rank, String)>) -> Self {
        self.rows.extend(rows);
        self
    }
}

#[derive(Default)]
pub struct Layout {
    parts: Vec<Part>,
}

impl Layout {
    pub fn add(&mut self, part: Part) {
        self.parts.push(part);
    }

    pub fn paragraph(&mut self, rank: Rank, text: impl std::fmt::Display) {
        let text = text.to_string();
        self.add(Part::default().rows(rank, (!text.is_empty()).then(|| text + "\n")));
    }

    pub fn whole(&self) -> String {
        self.write(|_, _| true)
    }

    /// The size without the long lists of files, which are the first thing to go.
    pub fn bytes_without_detail(&self) -> usize {
        self.write(|part, row| self.parts[part].rows[row].0 < Rank::Detail).len()
    }

    /// The best rows that fit. Once a finding has been left out, nothing lesser takes its room.
    pub fn within(&self, max_bytes: usize) -> String {
        let mut order: Vec<(Rank, usize, usize)> = Vec::new();
        for (part, Part { rows, .. }) in self.parts.iter().enumerate() {
            order.extend(rows.iter().enumerate().map(|(row, (rank, _))| (*rank, part, row)));
        }
        order.sort_unstable();
        let mut kept: Vec<Vec<usize>> = vec![Vec::new(); self.parts.len()];
        let mut full = vec![false; self.parts.len()];
        let mut room = max_bytes;
        for (rank, index, row) in order {
            let part = &self.parts[index];
            let count = if part.rows.len() > 1 { COUNT_BYTES } else { 0 };
            let frame = if kept[index].is_empty() { part.open.len() + part.close.len() + count + 1 } else { 0 };
            match room.checked_sub(frame + part.rows[row].1.len()) {
                Some(left) if !full[index] => {
                    room = left;
                    kept[index].push(row);
                }
                _ if (Rank::High..=Rank::Low).contains(&rank) => break,
                _ => full[index] = true,
            }
        }
        kept.iter_mut().for_each(|rows| rows.sort_unstable());
        self.write(|part, row| kept[part].binary_search(&row).is_ok())
    }

    fn write(&self, keep: impl Fn(usize, usize) -> bool) -> String {
        let written = self.parts.iter().enumerate().filter_map(|(index, part)| {
            let kept = part.rows.iter().enumerate().filter(|(row, _)| keep(index, *row));
            let kept: Vec<&str> = kept.map(|(_, (_, text))| text.as_str()).collect();
            let left_out = part.rows.len() - kept.len();
            let count = if left_out > 0 { format!("\n*… and {left_out} more.*\n") } else { String::new() };
            (!kept.is_empty()).then(|| [&part.open, &kept.concat(), &count, part.close].concat())
        });
        written.collect::<Vec<_>>().join("\n")
    }
}
