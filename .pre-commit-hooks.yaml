- id: rolecall
  name: rolecall review
  description: Reviews what is staged, and stops the commit on a HIGH finding.
  entry: rolecall review --staged
  args: [--role, code-reviewer, --fail-on, high]
  language: rust
  pass_filenames: false
  # Without it, a commit that only deletes files is not reviewed.
  always_run: true
  require_serial: true
  stages: [pre-commit]

- id: rolecall-check
  name: rolecall check
  description: Validates personas and the config.
  entry: rolecall check
  language: rust
  pass_filenames: false
  files: '(^|/)\.(agents|bob|cast|claude|continue|cursor|gemini|github|opencode)/'
