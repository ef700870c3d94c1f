name: ladder
description: Test whether a pull request's wording breaks a behaviour, and say so in one comment.

inputs:
  suite:
    description: The folder that holds ladder.toml.
    default: .
  tiers:
    description: Tiers to run, separated by commas or lines. By default, the first.
  behaviours:
    description: Behaviours to run, separated by commas or lines. By default, all.
  levels:
    description: Levels to run, separated by commas or lines. By default, all.
  reps:
    description: Trials with which each scenario is screened. By default, 1.
  max-trials:
    description: Stop after so many trials.
  max-cost:
    description: Stop at this cost, in US dollars.
  base:
    description: A branch, tag or commit to compare with. By default, the pull request's base.
  python:
    description: Install ladder into this Python, for an agent or check that needs your packages.
  claude-code-version:
    description: By default, the version that ladder is tested with.
  codex-version:
    description: By default, the version that ladder is tested with.
  gemini-version:
    description: By default, the version that ladder is tested with.
  opencode-version:
    description: By default, the version that ladder is tested with.
  copilot-version:
    description: By default, the version that ladder is tested with.
  comment:
    description: Set it to false to write only the job's summary.
    default: "true"
  comment-key:
    description: Tells apart the comments of several jobs that run one suite.
  comment-author:
    description: The login that the token comments as. Needed only for a GitHub App's token.
    default: github-actions[bot]
  token:
    description: Fetches the base and writes the comment. The agent is not given it.
    default: ${{ github.token }}

outputs:
  exit-code:
    description: 0 is no regression, 1 a regression, 3 undecided, and 2 or 4 an error.
    value: ${{ steps.run.outputs.exit-code || steps.install.outputs.exit-code || steps.base.outputs.exit-code }}
  base:
    description: The commit that was compared with.
    value: ${{ steps.base.outputs.commit }}
  markdown:
    description: The path of the report, if there is one.
    value: ${{ steps.run.outputs.markdown }}

# Values reach the scripts only through `env`. Inside `run`, the shell would read them as code.
runs:
  using: composite
  steps:
    - name: Withdraw the last verdict
      if: inputs.comment == 'true'
      shell: bash
      run: exec python3 "$GITHUB_ACTION_PATH/action/comment.py" withdraw
      env:
        INPUT_SUITE: ${{ inputs.suite }}
        INPUT_COMMENT_KEY: ${{ inputs.comment-key }}
        INPUT_COMMENT_AUTHOR: ${{ inputs.comment-author }}
        INPUT_TOKEN: ${{ inputs.token }}

    - name: Find the base
      id: base
      shell: bash
      run: exec python3 "$GITHUB_ACTION_PATH/action/base.py"
      env:
        INPUT_SUITE: ${{ inputs.suite }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_TOKEN: ${{ inputs.token }}

    - name: Install ladder, the CLIs and the sandbox
      id: install
      shell: bash
      run: exec python3 "$GITHUB_ACTION_PATH/action/install.py"
      env:
        INPUT_SUITE: ${{ inputs.suite }}
        INPUT_TIERS: ${{ inputs.tiers }}
        INPUT_PYTHON: ${{ inputs.python }}
        INPUT_CLAUDE_VERSION: ${{ inputs.claude-code-version }}
        INPUT_CODEX_VERSION: ${{ inputs.codex-version }}
        INPUT_GEMINI_VERSION: ${{ inputs.gemini-version }}
        INPUT_OPENCODE_VERSION: ${{ inputs.opencode-version }}
        INPUT_COPILOT_VERSION: ${{ inputs.copilot-version }}
        GITHUB_TOKEN: ""
        GH_TOKEN: ""

    - name: Run against the base
      id: run
      shell: bash
      run: exec python3 "$GITHUB_ACTION_PATH/action/run.py"
      env:
        INPUT_SUITE: ${{ inputs.suite }}
        INPUT_TIERS: ${{ inputs.tiers }}
        INPUT_BEHAVIOURS: ${{ inputs.behaviours }}
        INPUT_LEVELS: ${{ inputs.levels }}
        INPUT_REPS: ${{ inputs.reps }}
        INPUT_MAX_TRIALS: ${{ inputs.max-trials }}
        INPUT_MAX_COST: ${{ inputs.max-cost }}
        INPUT_BASE: ${{ steps.base.outputs.commit }}
        GITHUB_TOKEN: ""
        GH_TOKEN: ""

    - name: Comment
      if: always() && inputs.comment == 'true'
      shell: bash
      run: exec python3 "$GITHUB_ACTION_PATH/action/comment.py" publish
      env:
        INPUT_SUITE: ${{ inputs.suite }}
        INPUT_COMMENT_KEY: ${{ inputs.comment-key }}
        INPUT_COMMENT_AUTHOR: ${{ inputs.comment-author }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_MARKDOWN: ${{ steps.run.outputs.markdown }}
