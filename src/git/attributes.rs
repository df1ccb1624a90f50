//! What a project's `.gitattributes` files say of a path. git does the matching.

use std::collections::{BTreeMap, HashMap};

use encoding_rs::Encoding;

use super::process::attribute_records;
use super::{GitError, Repository};
use crate::util::text;

const VENDORED: &str = "linguist-vendored";
const GENERATED: &str = "linguist-generated";
const ENCODING: &str = "working-tree-encoding";

/// The attributes that bear on a review. None of them can hide a file.
#[derive(Clone, Copy, Default)]
pub struct Attributes {
    pub not_vendored: bool,
    pub not_generated: bool,
    /// It is called generated or vendored.
    pub is_marked: bool,
    pub encoding: Option<&'static Encoding>,
}

impl Repository {
    /// `files` are `.gitattributes` files by path, as they were saved. A path that they say nothing of may be left out.
    pub async fn attributes<'a>(
        &self,
        mut files: BTreeMap<String, Vec<u8>>,
        paths: impl Iterator<Item = &'a str>,
    ) -> Result<HashMap<String, Attributes>, GitError> {
        let names = [VENDORED, GENERATED, ENCODING];
        files.retain(|_, content| {
            let plain = text::with_lf(&text::decode(content));
            let is_wanted = names.iter().any(|name| plain.contains(name));
            *content = plain.into_bytes();
            is_wanted
        });
        let mut attributes: HashMap<String, Attributes> = HashMap::new();
        if files.is_empty() {
            return Ok(attributes);
        }
        let folder = tempfile::tempdir_in(self.path())?;
        let index = folder.path().join("index");
        let tree = self.write_tree(&files).await?;
        self.git("read-tree")
            .index(&index)
            .args([tree.as_str()])
            .bytes()
            .await?;
        // A tree can be built with names that git refuses to look up.
        let paths =
            paths.filter(|path| !path.split('/').any(|name| matches!(name, "" | "." | "..")));
        let paths: String = paths.flat_map(|path| [path, "\0"]).collect();
        let answer = self
            .git("check-attr")
            .index(&index)
            .args(["--cached", "-z", "--stdin"])
            .args(names)
            .input(paths.into())
            .bytes()
            .await?;
        for [path, name, value] in attribute_records(&answer) {
            if value == b"unspecified" {
                continue;
            }
            let file = attributes
                .entry(String::from_utf8_lossy(path).into_owned())
                .or_default();
            let is_off = matches!(value, b"unset" | b"false");
            match str::from_utf8(name) {
                Ok(VENDORED) => {
                    file.not_vendored = is_off;
                    file.is_marked |= !is_off;
                }
                Ok(GENERATED) => {
                    file.not_generated = is_off;
                    file.is_marked |= !is_off;
                }
                _ => file.encoding = Encoding::for_label_no_replacement(value),
            }
        }
        Ok(attributes)
    }
}
