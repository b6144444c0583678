name: kjit check
description: Finds the code that would not link into a 32-bit Linux kernel, and annotates its lines.

inputs:
  arguments:
    description: Arguments for `kjit check`, split at white space. With a kjit.toml it needs none.
    default: ""
  since:
    description: Report only what is new since this revision. The checkout needs `fetch-depth` 0.
    default: ""
  working-directory:
    description: Where to run the check.
    default: .

runs:
  using: composite
  steps:
    - name: Build kjit
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        cargo install --locked --path . --bin kjit --root "$RUNNER_TEMP/kjit"
    - name: Check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ARGUMENTS: ${{ inputs.arguments }}
        SINCE: ${{ inputs.since }}
      run: |
        "$RUNNER_TEMP/kjit/bin/kjit" check --format github ${SINCE:+--since "$SINCE"} $ARGUMENTS
