# For a pull request, rolecall reads this file from the default branch. `rolecall check` validates it.

# Review a draft before it is marked ready.
drafts: false

# Fail the `rolecall/gate` status at or above a severity: high, medium or low.
# fail_on: high

# Turn personas on with +, and off with !. `rolecall roles` lists them all.
# roles: [+security, "!qa"]

# Files that no persona is shown.
# ignore: ["docs/generated/**"]

# For one whole review.
# budget: {calls: 200, tokens: 2000000, seconds: 900, usd: 3}
