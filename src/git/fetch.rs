//! Bringing a pull request's commits into a repository, without their history or their large
//! files.

use std::collections::HashMap;
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use base64::prelude::{BASE64_STANDARD, Engine};
use secrecy::ExposeSecret;
use tokio::fs;

use super::diff::ObjectId;
use super::process::Git;
use super::{GitError, ObjectCache, Remote, Repository};
use crate::util::limits::change::OMITTED_FILE_BYTES;
use crate::util::sync::lock;

/// The file in a cache that names the last branch tip that was fetched.
const CACHED_TIP: &str = "tip";
const ORIGIN: &str = "origin";
const SHALLOW: &str = "--depth=1";
const QUIETLY: [&str; 2] = ["--quiet", "--no-tags"];
const ONLY_OBJECTS: [&str; 2] = ["--no-write-fetch-head", "--no-recurse-submodules"];
const RETRIES: usize = 3;
const FIRST_WAIT: Duration = Duration::from_millis(250);

impl Repository {
    /// Fetches `tip`, which is the default branch's, and `commits` at depth 1.
    pub async fn fetch(
        &self,
        remote: &Remote,
        tip: &ObjectId,
        commits: &[&ObjectId],
    ) -> Result<(), GitError> {
        self.use_format_of(tip).await?;
        let wanted = [commits, &[tip]].concat();
        match &self.cache {
            Some(cache) => self.fetch_in_turn(cache, remote, tip, &wanted).await?,
            None => self.fetch_commits(remote, &wanted).await?,
        }
        *lock(&self.remote) = Some(remote.clone());
        // Every caller lists the tip next, which need not wait for this.
        tokio::try_join!(self.note_omitted(&wanted), self.tree(tip))?;
        Ok(())
    }

    async fn fetch_in_turn(
        &self,
        cache: &ObjectCache,
        remote: &Remote,
        tip: &ObjectId,
        wanted: &[&ObjectId],
    ) -> Result<(), GitError> {
        if !cache.path.join(CACHED_TIP).exists() {
            // One job makes the first fetch. The others wait for it, and then fetch what they still
            // lack.
            let mut own_result = None;
            let first_fetch = cache.first_fetch.get_or_init(|| async {
                own_result = Some(self.fetch_into(&cache.path, remote, tip, wanted).await);
            });
            first_fetch.await;
            if let Some(result) = own_result {
                return result;
            }
        }
        self.fetch_into(&cache.path, remote, tip, wanted).await
    }

    /// Fetches what the full name `reference` points at, at depth 1, if the remote has it.
    pub async fn fetch_ref(
        &self,
        remote: &Remote,
        reference: &str,
    ) -> Result<Option<ObjectId>, GitError> {
        let refspec = format!("+{reference}:refs/fetched");
        let fetched = persistently(|| {
            self.git_fetch(remote)
                .args(ONLY_OBJECTS)
                .args([SHALLOW, "--", &remote.url, &refspec])
        });
        match fetched.await {
            Err(GitError::Failed { message, .. })
                if message.contains("couldn't find remote ref") =>
            {
                return Ok(None);
            }
            fetched => fetched?,
        };
        self.git("rev-parse")
            .args(["--verify", "refs/fetched"])
            .id()
            .await
            .map(Some)
    }

    /// The tip of each of the remote's branches, by its short name.
    pub async fn branches(&self, remote: &Remote) -> Result<HashMap<String, ObjectId>, GitError> {
        let listing = persistently(|| {
            self.git("ls-remote")
                .config(&self.settings_for(remote))
                .args(["--heads", "--", &remote.url])
        });
        let mut branches = HashMap::new();
        for line in String::from_utf8_lossy(&listing.await?).lines() {
            if let Some((tip, name)) = line.split_once("\trefs/heads/")
                && let Ok(tip) = ObjectId::parse(tip)
            {
                branches.insert(name.to_owned(), tip);
            }
        }
        Ok(branches)
    }

    /// Tells the server of the tip that the cache holds, so that it sends only what differs.
    async fn fetch_into(
        &self,
        cache: &Path,
        remote: &Remote,
        tip: &ObjectId,
        wanted: &[&ObjectId],
    ) -> Result<(), GitError> {
        let held = fs::read_to_string(cache.join(CACHED_TIP))
            .await
            .ok()
            .and_then(|held| ObjectId::parse(&held).ok());
        if let Some(held) = &held
            && !self.path().join("shallow").exists()
        {
            fs::write(self.path().join("refs/cached"), format!("{held}\n")).await?;
            fs::write(self.path().join("shallow"), format!("{held}\n")).await?;
        }
        if let Err(error) = self.fetch_commits(remote, wanted).await {
            // The cache may be what is broken. Without a tip, the next try asks for everything.
            let _ = fs::remove_file(cache.join(CACHED_TIP)).await;
            return Err(error);
        }
        if held.as_ref() != Some(tip) {
            let mut file = tempfile::NamedTempFile::new_in(cache)?;
            file.write_all(tip.as_str().as_bytes())?;
            file.persist(cache.join(CACHED_TIP))
                .map_err(|error| error.error)?;
        }
        Ok(())
    }

    async fn fetch_commits(&self, remote: &Remote, commits: &[&ObjectId]) -> Result<(), GitError> {
        // Most servers that have no filters ignore ours. One that allows only others refuses it.
        match self.fetch_objects(remote, &[SHALLOW], commits).await {
            Err(GitError::Failed { message, .. }) if message.contains("filter 'blob:limit'") => {
                self.fetch_objects(remote, &[SHALLOW, "--no-filter"], commits)
                    .await
            }
            fetched => fetched,
        }
    }

    /// Fetches `objects`, and what they hold except for large files.
    pub(super) async fn fetch_objects(
        &self,
        remote: &Remote,
        options: &[&str],
        objects: &[&ObjectId],
    ) -> Result<(), GitError> {
        // Only this command is told of the remote. If it were in the repository's config, an older
        // git would fetch each missing file by itself as soon as a search came to it.
        let mut settings = self.settings_for(remote);
        let filter = format!("blob:limit={OMITTED_FILE_BYTES}");
        settings.extend([
            ("remote.origin.url", remote.url.clone()),
            ("remote.origin.promisor", "true".to_owned()),
            ("remote.origin.partialCloneFilter", filter),
        ]);
        if !options.contains(&SHALLOW) {
            // The server must not reason that whoever has a commit has its files.
            settings.push(("fetch.negotiationAlgorithm", "noop".to_owned()));
        }
        let ids: String = objects.iter().map(|id| format!("{id}\n")).collect();
        let fetched = persistently(|| {
            self.git("fetch")
                .config(&settings)
                // The server may send a file as a delta from a large one that the cache lacks.
                .env("GIT_NO_LAZY_FETCH", "0")
                .args(QUIETLY)
                .args(ONLY_OBJECTS)
                .args(options)
                .args(["--stdin", "--", ORIGIN])
                .input(ids.clone().into_bytes())
        });
        fetched.await.map(drop)
    }

    /// A `git fetch` from `remote`. The caller adds the URL.
    pub(super) fn git_fetch(&self, remote: &Remote) -> Git {
        self.git("fetch")
            .config(&self.settings_for(remote))
            .args(QUIETLY)
    }

    /// With these, git has the token of `remote` and speaks only HTTP.
    fn settings_for(&self, remote: &Remote) -> Vec<(&'static str, String)> {
        let fixed = [
            ("protocol.version", "2"),
            ("protocol.allow", "never"),
            ("protocol.https.allow", "always"),
            ("protocol.http.allow", "always"),
            // After a redirect git would send the token on to the new host.
            ("http.followRedirects", "false"),
            ("http.lowSpeedLimit", "100"),
            ("http.lowSpeedTime", "60"),
        ];
        let mut settings: Vec<_> = fixed
            .into_iter()
            .map(|(key, value)| (key, value.to_owned()))
            .collect();
        if self.cache.is_none() {
            settings.extend([
                ("core.fsync", "none".to_owned()),
                ("fetch.unpackLimit", "1".to_owned()),
            ]);
        }
        if let Some(token) = &remote.token {
            let credentials =
                BASE64_STANDARD.encode(format!("x-access-token:{}", token.expose_secret()));
            settings.push((
                "http.extraHeader",
                format!("Authorization: Basic {credentials}"),
            ));
        }
        settings
    }
}

/// The output of a command that asks a server, which is tried again if the server has trouble.
async fn persistently(command: impl Fn() -> Git) -> Result<Vec<u8>, GitError> {
    let backoff = ExponentialBuilder::new()
        .with_min_delay(FIRST_WAIT)
        .with_max_times(RETRIES)
        .with_jitter();
    (|| command().bytes())
        .retry(backoff)
        .when(is_servers_trouble)
        .await
}

/// Only git's message tells a server's trouble, which is worth a retry, from a refusal.
fn is_servers_trouble(error: &GitError) -> bool {
    let signs = [
        "error: 5",
        "error: 429",
        "HTTP 5",
        "HTTP 429",
        "early EOF",
        "disconnect",
        "reset",
        "Empty reply",
    ];
    let GitError::Failed { message, .. } = error else {
        return false;
    };
    signs.iter().any(|sign| message.contains(sign))
}
