//! Pull requests through the Action and the command line, told as conversations with the GitHub
//! stand-in.

mod addressing;
mod bots;
mod check;
mod command_line;
mod commands;
mod convergence;
mod conversation;
mod copying;
mod decision;
mod dependabot;
mod dismiss_rules;
mod evidence;
mod faults;
mod findings;
pub mod fixes;
mod gate;
mod history;
mod issues;
pub mod kept_state;
pub mod large_files;
mod later_pushes;
mod lifecycle;
mod limits;
mod lives;
mod own_records;
pub mod paid_once;
mod policy;
mod posting;
mod proof;
mod queue_refs;
mod reading;
mod removed_lines;
mod requests;
mod runner;
pub mod scene;
mod schemas;
mod skips;
mod starting_point;
pub mod stats;
mod ten_pushes;
mod ticks;
mod twins;
#[cfg(unix)]
mod typed;
mod workflows;
