//! The change under review: its diff, with the whole files on both sides of it. This is where a
//! model's quote is turned into a place in the code.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

use crate::findings::ledger::Ledger;
use crate::findings::reconcile::{Code, Place, changes, shown_lines, wanted};
use crate::findings::rules::TrustedRule;
use crate::git::diff::{
    Diff, FileDiff, Haystack, Mode, ObjectId, Occurrence, Side, notebook, numbered_lines, variants,
};
use crate::git::{GitError, Repository, Snapshot};
use crate::util::iter::only;
use crate::util::sync::lock;

/// How far off a model's line number may be and still say anything.
const NEAR: u32 = 15;

pub struct Change {
    pub repository: Arc<Repository>,
    pub base: ObjectId,
    pub head: Arc<Snapshot>,
    pub diff: Diff,
    /// The rules that can close its findings.
    rules: Vec<Arc<TrustedRule>>,
    /// The files of the head that have been read, by path.
    head_lines: Mutex<HashMap<String, Arc<Haystack>>>,
}

/// What a model says of where its quote stands. It only chooses among the quote's places.
#[derive(Clone, Copy)]
pub struct Hint {
    pub line: Option<u32>,
    pub is_removed: bool,
}

impl Change {
    pub fn new(
        repository: Arc<Repository>,
        base: ObjectId,
        head: Arc<Snapshot>,
        diff: Diff,
        rules: Vec<Arc<TrustedRule>>,
    ) -> Self {
        Self {
            rules,
            repository,
            base,
            head,
            diff,
            head_lines: Mutex::default(),
        }
    }

    /// A changed file, by its new name or its old one.
    pub fn file(&self, path: &str) -> Option<&FileDiff> {
        self.diff.file(path)
    }

    /// Few runs read the base, so it is listed only on demand.
    pub async fn snapshot(&self, side: Side) -> Result<Arc<Snapshot>, GitError> {
        match side {
            Side::Head => Ok(self.head.clone()),
            Side::Base => self.repository.snapshot(&self.base).await,
        }
    }

    /// The diff, with the head's whole text of those of `paths` that it has.
    pub async fn code(&self, paths: BTreeSet<String>) -> Code<'_> {
        let mut files = HashMap::new();
        for path in paths {
            if self.head.entry(&path).is_some() {
                let lines = self.head_lines(&path).await;
                files.insert(path, lines);
            }
        }
        Code {
            base: &self.base,
            diff: &self.diff,
            files,
            rules: &self.rules,
        }
    }

    /// All the code that it takes to reconcile `ledger`.
    pub async fn code_for(&self, ledger: &Ledger) -> Code<'_> {
        self.code(wanted(&self.diff, ledger)).await
    }

    async fn head_lines(&self, path: &str) -> Arc<Haystack> {
        if let Some(known) = lock(&self.head_lines).get(path) {
            return known.clone();
        }
        // A changed file's own entry comes first, since it may have been converted to UTF-8.
        let changed = self
            .file(path)
            .filter(|file| file.path == path)
            .and_then(|file| file.new.as_ref());
        let bytes = match changed.or(self.head.entry(path)) {
            Some(entry) if entry.mode != Mode::Submodule => {
                self.repository.read(&entry.id).await.ok()
            }
            _ => None,
        };
        let lines = match bytes.and_then(|bytes| numbered_lines(path, &bytes)) {
            Some(lines) => Arc::new(Haystack::new(
                lines.iter().map(|(number, text)| (*number, text.as_str())),
            )),
            // A submodule has no content but the line that the diff gives it.
            None => self.diff.shown(path, Side::Head),
        };
        // A quote of these lines may lack the text that tells a key for what it is.
        self.repository.secrets.learn(&lines.text(&(0..=u32::MAX)));
        lock(&self.head_lines).insert(path.to_owned(), lines.clone());
        lines
    }

    /// Where `quote` stands: in the file that was named, or else in the one changed file that has
    /// it.
    pub async fn locate(&self, path: &str, quote: &str, hint: Hint) -> Option<Place> {
        let variants = variants(quote);
        if let Some(path) = self.resolve(path) {
            let head = self.head_lines(&path).await;
            if let Some(place) = self.best_place(&path, &head, &variants, hint) {
                return Some(place);
            }
        }
        only(self.diff.files.iter().filter_map(|file| {
            let head = self.diff.shown(&file.path, Side::Head);
            self.best_place(&file.path, &head, &variants, hint)
        }))
    }

    /// The file that a model means, allowing for a diff's prefixes, an old name, and leading
    /// folders left off.
    fn resolve(&self, named: &str) -> Option<String> {
        let named = named.trim().trim_matches('`');
        let unprefixed = ["./", "/", "a/", "b/"]
            .iter()
            .filter_map(|prefix| named.strip_prefix(prefix));
        for path in std::iter::once(named).chain(unprefixed) {
            if self.head.entry(path).is_some() {
                return Some(path.to_owned());
            }
            if let Some(file) = self.file(path) {
                return Some(file.path.clone());
            }
        }
        let ending = format!("/{named}");
        let paths = self.diff.files.iter().map(|file| &file.path);
        only(paths.filter(|path| path.ends_with(&ending))).cloned()
    }

    /// The likeliest place of the first of `variants` that is in `head` or among the file's removed
    /// lines.
    fn best_place(
        &self,
        path: &str,
        head: &Haystack,
        variants: &[String],
        hint: Hint,
    ) -> Option<Place> {
        let file = self.file(path).filter(|file| file.path == path);
        let base = self.diff.shown(path, Side::Base);
        let secrets = &self.repository.secrets;
        for variant in variants {
            let mut candidates = Vec::new();
            for found in head.find_masked(variant, secrets) {
                candidates.push((Side::Head, found));
            }
            for found in base.find_masked(variant, secrets) {
                if file.is_some_and(|file| changes(file, Side::Base, &found.lines)) {
                    candidates.push((Side::Base, found));
                }
            }
            if hint.is_removed && candidates.iter().any(|(side, _)| *side == Side::Base) {
                candidates.retain(|(side, _)| *side == Side::Base);
            }
            let best = candidates
                .into_iter()
                .min_by_key(|(side, found)| rank(file, *side, found, hint.line));
            if let Some((side, found)) = best {
                let text = if side == Side::Head { head } else { &base };
                let mut place = Place::new(&self.diff, path, side, found.lines, text);
                // A notebook's lines are shown without the JSON around them.
                place.exact = found.exact && !notebook::is_notebook(path);
                return Some(place);
            }
        }
        None
    }
}

/// Lower is likelier. The line number counts while it is plausible; after that, a reviewer most
/// likely means lines that changed.
fn rank(
    file: Option<&FileDiff>,
    side: Side,
    found: &Occurrence,
    hint: Option<u32>,
) -> (bool, u32, u32) {
    let distance = hint.map_or(u32::MAX, |hint| hint.abs_diff(*found.lines.start()));
    let is_changed = file.is_some_and(|file| changes(file, side, &found.lines));
    let is_shown = file.is_some_and(|file| shown_lines(file, side, &found.lines).next().is_some());
    let is_pointed_at = is_shown && hint.is_some_and(|hint| found.lines.contains(&hint));
    let is_certain = is_pointed_at && found.whole && side == Side::Head;

    // Each of these weighs as much as a line number that is `NEAR` lines off.
    let flaws = [
        !is_changed,
        !is_changed && !is_shown,
        !found.whole,
        !found.exact,
        side == Side::Base,
    ];
    let flaws: u32 = flaws.into_iter().map(u32::from).sum();
    let doubt = distance.min(3 * NEAR) + flaws * NEAR;
    (!is_certain, doubt, distance)
}
