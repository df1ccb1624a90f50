//! Where personas, skills and config are read.

pub const AGENTS: &str = ".agents";
pub const CHECKS: &str = ".agents/checks";
pub const SKILLS: &str = ".agents/skills";
/// The skill that `rolecall init --agent` writes. It tells a coding agent to run rolecall and edit
/// code, which no persona can do, so none is offered it.
pub const AGENT_SKILL: &str = "rolecall";
pub const INSTRUCTIONS: &str = ".github/instructions";
pub const CONFIG_FILES: [&str; 2] = [".agents/rolecall.yml", ".agents/rolecall.yaml"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FolderKind {
    /// Personas lie among other documents, and subfolders are not searched.
    Mixed,
    /// Personas only.
    Own,
    Checks,
    /// Another tool's. Most of its personas are not reviewers, so they run only when named.
    Foreign,
}

/// A project's folders. The first to hold a name wins.
pub const PROJECT: [(&str, FolderKind); 15] = [
    (AGENTS, FolderKind::Mixed),
    (".agents/agents", FolderKind::Own),
    (".agents/personas", FolderKind::Own),
    (".agents/roles", FolderKind::Own),
    (CHECKS, FolderKind::Checks),
    (".bob/agents", FolderKind::Own),
    (".cast/personas", FolderKind::Foreign),
    (".claude/agents", FolderKind::Foreign),
    (".github/agents", FolderKind::Foreign),
    (".opencode/agent", FolderKind::Foreign),
    (".opencode/agents", FolderKind::Foreign),
    (".cursor/agents", FolderKind::Foreign),
    (".gemini/agents", FolderKind::Foreign),
    (".continue/agents", FolderKind::Foreign),
    (".continue/checks", FolderKind::Foreign),
];

/// The user's home folder, which comes after the project, has those up to `.cast/personas`.
pub const HOME: &[(&str, FolderKind)] = PROJECT.split_at(7).0;

/// A team's folder, and a repository that the project extends, have those in `.agents/`.
pub const IN_AGENTS: &[(&str, FolderKind)] = PROJECT.split_at(5).0;

/// Whether `path` is `folder` or lies in it. The empty folder is the root.
pub fn is_within(path: &str, folder: &str) -> bool {
    folder.is_empty()
        || path
            .strip_prefix(folder)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Whether `path` is, or lies in, another tool's folder of personas, at the root or below.
pub fn is_foreign(path: &str) -> bool {
    let path = format!("/{path}/");
    let mut foreign = PROJECT
        .iter()
        .filter(|(_, kind)| *kind == FolderKind::Foreign);
    foreign.any(|(folder, _)| path.contains(&format!("/{folder}/")))
}

/// The folder below the root whose `.agents/` is, or holds, `path`.
pub fn team_of(path: &str) -> Option<&str> {
    path.split_once("/.agents/")
        .map(|(folder, _)| folder)
        .or_else(|| path.strip_suffix("/.agents"))
}

/// Whether personas are read at, under or through `path`. Files directly in `.agents/` are for the
/// caller to judge.
pub fn touches_personas(path: &str) -> bool {
    let path = team_of(path).map_or(path, |folder| &path[folder.len() + 1..]);
    let mut folders = PROJECT
        .iter()
        .filter(|(_, kind)| *kind != FolderKind::Mixed)
        .map(|(folder, _)| *folder);
    folders.any(|folder| is_within(path, folder) || is_within(folder, path))
}
