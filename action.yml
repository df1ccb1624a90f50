name: rolecall
description: Reviews pull requests with read-only personas whose contracts are enforced by code.
branding:
  icon: users
  color: purple

inputs:
  api-key:
    description: "String, from a secret. The model provider's key. Without `model`, its prefix decides the provider."
    default: ""
  model:
    description: "`PROVIDER/NAME`. Empty takes the default model of the key's provider."
    default: ""
  base-url:
    description: "URL. The model's endpoint, for a gateway or a server of your own."
    default: ""
  github-token:
    description: "String. Needs `contents: read`, `pull-requests: write` and `checks: write`; for a gate, `statuses: write`."
    default: ${{ github.token }}
  extends-token:
    description: "String, from a secret. A token that may read the private repository that `extends` names."
    default: ""
  operator-config:
    description: "YAML. The operator's config, as text: models, prices, headers, limits."
    default: ""
  fail-on:
    description: "`high`, `medium` or `low`. Overrides `fail_on` in `.agents/rolecall.yml`."
    default: ""
  roles:
    description: "Names, separated by commas. Overrides `roles` in `.agents/rolecall.yml`."
    default: ""
  verify:
    description: "`true` or `false`. Overrides `verify` in `.agents/rolecall.yml`."
    default: ""
  evidence:
    description: "Paths, one a line. SARIF files from earlier steps, or folders of them, to show to the personas."
    default: ""
  releases-url:
    description: "URL. Where releases are downloaded from, for a mirror. Empty is the repository that this action came from."
    default: ""
  sha256:
    description: "Hex. The checksum that the release archive must have, in place of the one published beside it."
    default: ""
  build:
    description: "`true` or `false`. Build this action's source even if its version has a release."
    default: "false"

outputs:
  outcome:
    description: "`clean`, `findings`, `skipped`, `partial` or `failed`."
    value: ${{ steps.review.outputs.outcome }}
  findings:
    description: The number of open findings.
    value: ${{ steps.review.outputs.findings }}
  high:
    description: The number of open HIGH findings.
    value: ${{ steps.review.outputs.high }}
  medium:
    description: The number of open MEDIUM findings.
    value: ${{ steps.review.outputs.medium }}
  low:
    description: The number of open LOW findings.
    value: ${{ steps.review.outputs.low }}
  report:
    description: The path of `report.md`. Empty if no review ran.
    value: ${{ steps.review.outputs.report }}
  report-json:
    description: The path of `report.json`. Empty if no review ran.
    value: ${{ steps.review.outputs.report-json }}
  sarif:
    description: The path of the findings as SARIF. Empty unless a whole review ran.
    value: ${{ steps.review.outputs.sarif }}
  reports:
    description: The path of the folder that holds these, and what personas wrote. Empty if no review ran.
    value: ${{ steps.review.outputs.reports }}

runs:
  using: composite
  steps:
    - name: Download rolecall
      id: download
      shell: bash
      env:
        RELEASES_URL: ${{ inputs.releases-url }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
        SHA256: ${{ inputs.sha256 }}
        BUILD: ${{ inputs.build }}
      run: bash "$GITHUB_ACTION_PATH/.github/install.sh" download

    # A server that has no cache service costs a build, not the review.
    - name: Restore an earlier build
      id: cache
      if: steps.download.outputs.build-key
      continue-on-error: true
      uses: actions/cache/restore@9255dc7a253b0ccc959486e2bca901246202afeb # v5.0.1
      with:
        path: ${{ steps.download.outputs.binary }}
        key: ${{ steps.download.outputs.build-key }}

    - name: Build rolecall
      if: steps.download.outputs.build-key && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/.github/install.sh" build

    # Saved now and not after the job, which a finding may fail. A comment's run may not write to the cache.
    - name: Keep the build
      if: steps.download.outputs.build-key && steps.cache.outputs.cache-hit != 'true' && github.event_name != 'issue_comment'
      continue-on-error: true
      uses: actions/cache/save@9255dc7a253b0ccc959486e2bca901246202afeb # v5.0.1
      with:
        path: ${{ steps.download.outputs.binary }}
        key: ${{ steps.download.outputs.build-key }}

    - name: Review
      id: review
      shell: bash
      env:
        BINARY: ${{ steps.download.outputs.binary }}
        GITHUB_TOKEN: ${{ inputs.github-token }}
        ROLECALL_API_KEY: ${{ inputs.api-key || env.ROLECALL_API_KEY }}
        ROLECALL_MODEL: ${{ inputs.model || env.ROLECALL_MODEL }}
        ROLECALL_BASE_URL: ${{ inputs.base-url || env.ROLECALL_BASE_URL }}
        ROLECALL_FAIL_ON: ${{ inputs.fail-on || env.ROLECALL_FAIL_ON }}
        ROLECALL_ROLES: ${{ inputs.roles || env.ROLECALL_ROLES }}
        ROLECALL_VERIFY: ${{ inputs.verify || env.ROLECALL_VERIFY }}
        ROLECALL_EXTENDS_TOKEN: ${{ inputs.extends-token || env.ROLECALL_EXTENDS_TOKEN }}
        ROLECALL_OPERATOR_CONFIG: ${{ inputs.operator-config || env.ROLECALL_OPERATOR_CONFIG }}
        ROLECALL_EVIDENCE: ${{ inputs.evidence }}
      # With `exec`, the signal that cancels a job reaches rolecall, which then concludes its check.
      run: exec "$BINARY" action
