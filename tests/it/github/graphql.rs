//! The GraphQL operations that rolecall sends, known by keyword. `schemas` checks their text.

use serde_json::{Value, json};

use super::super::support::Response;
use super::{Access, Comment, Hub};

fn comment_id(full_ids: bool, id: u64) -> Value {
    if full_ids {
        json!({"fullDatabaseId": id.to_string()})
    } else {
        json!({"databaseId": id})
    }
}

impl Hub {
    pub(super) fn graphql(&self, access: &Access, sent: &Value) -> Response {
        let query = sent["query"].as_str().unwrap();
        let variables = &sent["variables"];
        let data = if query.contains("resolveReviewThread") {
            self.resolve(
                access,
                variables["id"].as_str().unwrap(),
                !query.contains("unresolve"),
            )
        } else if query.contains("minimizeComment") {
            self.hide(access, variables["id"].as_str().unwrap())
        } else if query.contains("addReaction") {
            self.react_to_review(access, variables)
        } else if query.contains("reviewThreads") {
            Some(self.threads(variables, query.contains("fullDatabaseId")))
        } else if query.contains("mergeQueue") {
            Some(self.merge_queue(variables))
        } else if query.contains("viewer") {
            Some(json!({"viewer": {"login": access.login}}))
        } else {
            panic!("no operation serves {query}")
        };
        let forbidden =
            json!([{"type": "FORBIDDEN", "message": "Resource not accessible by integration"}]);
        Response::json(
            200,
            data.map_or(
                json!({"data": null, "errors": forbidden}),
                |data| json!({"data": data}),
            ),
        )
    }

    fn resolve(&self, access: &Access, id: &str, resolved: bool) -> Option<Value> {
        access
            .require("pull_requests", "write")
            .and(access.require("contents", "write"))
            .ok()?;
        let mut state = self.state();
        let pulls = state
            .repositories
            .values_mut()
            .flat_map(|repository| repository.pulls.values_mut());
        let first = pulls
            .flat_map(|pull| &mut pull.comments)
            .find(|comment| thread_id(comment) == id)
            .unwrap();
        first.resolved_by = resolved.then(|| access.login.clone());
        let operation = if resolved {
            "resolveReviewThread"
        } else {
            "unresolveReviewThread"
        };
        Some(json!({operation: {"thread": {"id": id}}}))
    }

    fn hide(&self, access: &Access, id: &str) -> Option<Value> {
        access.require("pull_requests", "write").ok()?;
        let mut state = self.state();
        let repositories = state.repositories.values_mut();
        let comment = repositories
            .flat_map(|repository| repository.pulls.values_mut())
            .flat_map(|pull| &mut pull.comments)
            .find(|comment| format!("IC_{}", comment.id) == id)
            .unwrap();
        comment.is_hidden = true;
        Some(json!({"minimizeComment": {"minimizedComment": {"isMinimized": true}}}))
    }

    fn react_to_review(&self, access: &Access, variables: &Value) -> Option<Value> {
        access.require("pull_requests", "write").ok()?;
        let content = variables["content"].as_str().unwrap();
        let mut state = self.state();
        let repositories = state.repositories.values_mut();
        let pull = repositories
            .flat_map(|repository| repository.pulls.values_mut())
            .find(|pull| variables["id"] == format!("PRR_{}", pull.number))
            .unwrap();
        pull.review_reactions.push(content.to_owned());
        Some(json!({"addReaction": {"reaction": {"content": content}}}))
    }

    fn threads(&self, variables: &Value, full_ids: bool) -> Value {
        let name = format!(
            "{}/{}",
            variables["owner"].as_str().unwrap(),
            variables["name"].as_str().unwrap()
        );
        let mut state = self.state();
        let comments =
            &state.repository(&name).pulls[&variables["number"].as_u64().unwrap()].comments;
        let threads: Vec<&Comment> = comments
            .iter()
            .filter(|one| one.place.is_some() && one.reply_to.is_none())
            .collect();
        let start: usize = variables["after"]
            .as_str()
            .map_or(0, |cursor| cursor.parse().unwrap());
        let nodes = threads.iter().skip(start).take(100).map(|first| {
            json!({
                "id": thread_id(first),
                "isResolved": first.resolved_by.is_some(),
                "resolvedBy": first.resolved_by.as_ref().map(|login| json!({"login": login})),
                "comments": {"nodes": [comment_id(full_ids, first.id)]},
            })
        });
        let page = json!({
            "hasNextPage": threads.len() > start + 100,
            "endCursor": (start + 100).to_string(),
        });
        json!({
            "repository": {
                "pullRequest": {
                    "reviewThreads": {"pageInfo": page, "nodes": nodes.collect::<Value>()},
                },
            },
        })
    }
}

fn thread_id(first: &Comment) -> String {
    format!("PRRT_{}", first.id)
}
