name: envtriage
description: Finds the version confusion behind GPU bug reports, and says so on the issue.
branding:
  icon: cpu
  color: green

inputs:
  mode:
    description: What to write. `comment` (a comment and labels), `labels` (labels alone) or `dry-run` (nothing).
    default: comment
  token:
    description: A token that can write issues and read contents.
    default: ${{ github.token }}
  bot-login:
    description: Who the token writes as, such as `my-app[bot]`. Needed only with the token of a GitHub App of your own.
    default: ""
  issue:
    description: The number of the issue to look at, in place of the event's.
    default: ""

outputs:
  causes:
    description: The ids of the suspected causes as a JSON array, the lead cause first.
    value: ${{ steps.triage.outputs.causes }}
  labels:
    description: The labels that the verdict calls for, as a JSON array.
    value: ${{ steps.triage.outputs.labels }}
  json:
    description: The whole verdict, as `envtriage check --json` prints it.
    value: ${{ steps.triage.outputs.json }}

runs:
  using: composite
  steps:
    - id: triage
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        INPUT_MODE: ${{ inputs.mode }}
        INPUT_BOT_LOGIN: ${{ inputs.bot-login }}
        INPUT_ISSUE: ${{ inputs.issue }}
        ENVTRIAGE_ACTION_REPOSITORY: ${{ github.action_repository }}
        ENVTRIAGE_ACTION_REF: ${{ github.action_ref }}
      # An earlier step may have put an old Python, or one without pip, first on the path.
      run: |
        usable='import sys, importlib.util as u; sys.exit(sys.version_info < (3, 10) or not u.find_spec("pip"))'
        for python in python3 /usr/bin/python3 python; do
          if "$python" -I -c "$usable" 2>/dev/null; then
            exec "$python" -I -S -B "$GITHUB_ACTION_PATH/bot/run_action.py"
          fi
        done
        echo "::error title=envtriage::The runner needs Python 3.10 or later, with pip. Add actions/setup-python first."
        exit 1
