name: Review

on:
  pull_request:
    types: [opened, reopened, synchronize, ready_for_review, edited, unlabeled, closed]
  # Anyone can comment, so rolecall checks the commenter's permission first, and runs nothing from the pull request.
  issue_comment: # zizmor: ignore[dangerous-triggers]
    types: [created]
  pull_request_review:
    types: [submitted]
  pull_request_review_comment:
    types: [created]
  merge_group:
  # Reviews nothing. Where rolecall is built from source, this caches a build that every pull request can use.
  workflow_dispatch:

permissions: {}

jobs:
  # Do not call this job `rolecall`. That is the name of the check, and a skipped job would pass for it.
  review:
    # Not for an edit of the description, or for rolecall's own comments. Any other has to be a reply in a thread, or
    # have a slash or a mention. A bot's then counts only if the config lists it under `bots`.
    if: >-
      (!github.event.comment && !github.event.review
      && (github.event.action != 'edited' || github.event.changes.base || github.event.changes.title))
      || ((github.event.comment.user.type == 'User'
      || (github.event.comment.user.type == 'Bot' && !contains(github.event.comment.body, '<!-- rolecall:')))
      && (github.event.issue.pull_request || github.event.pull_request)
      && (startsWith(github.event.comment.body, '/') || contains(github.event.comment.body, ' /')
      || contains(github.event.comment.body, fromJSON('"\n/"')) || contains(github.event.comment.body, '／')
      || contains(github.event.comment.body, '/review') || contains(github.event.comment.body, '/ask')
      || contains(github.event.comment.body, '/rolecall') || contains(github.event.comment.body, '@rolecall')
      || github.event.comment.in_reply_to_id))
      || (github.event.review.user.type == 'User'
      && (contains(github.event.review.body, '/') || contains(github.event.review.body, '／')
      || contains(github.event.review.body, '@rolecall')))
    runs-on: ubuntu-latest
    timeout-minutes: 45
    # A push cancels the review of the push before it. A comment, a label, a title or closing cancels nothing.
    concurrency:
      group: >-
        rolecall-${{ github.event_name == 'pull_request' && github.event.action != 'unlabeled'
        && github.event.action != 'closed'
        && (github.event.action != 'edited' || github.event.changes.base)
        && format('pull-{0}', github.event.pull_request.number) || github.run_id }}
      cancel-in-progress: true
    permissions:
      contents: read # `write` lets it resolve the threads of fixed findings, and keep a reports branch
      pull-requests: write # the comment and the threads
      checks: write # the `rolecall` check
      statuses: write # the `rolecall/gate` status, which is the one to require
      issues: read # the issues that a description links
    steps:
      # The reviewer is built from the default branch. Nothing of the pull request is checked out or run.
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          ref: ${{ github.event.repository.default_branch }}
          persist-credentials: false
      - uses: ./ # zizmor: ignore[self-repository] `$/` could be the pull request's own copy
        with:
          api-key: ${{ secrets.ROLECALL_API_KEY }}
          build: true
