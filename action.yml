name: agent-loop
description: Run an agent-loop task or prompt. A review's findings become annotations, and a blocker fails the step.
inputs:
  task:
    description: A task's name, such as review, or its path.
  prompt:
    description: The prompt, or an addition to the task's.
  model:
    description: The model. The default is AGENT_LOOP_MODEL.
  vars:
    description: Values for the prompt's placeholders, one name=value a line.
  args:
    description: Further arguments, one a line and without quotes, as in --timeout=10m.
  input:
    description: Text to send on stdin. A blank one fails the step.
    # Tells an input that is left out from one that is empty.
    default: <no input>
  input-file:
    description: A file to send on stdin.
  diff:
    description: A git range, such as origin/main...HEAD, whose diff is sent on stdin. An empty diff fails the step.
  working-directory:
    description: The workspace.
    default: .
outputs:
  answer:
    description: The answer, or nothing if there is none.
    value: ${{ steps.run.outputs.answer }}
  exit-code:
    description: The exit code of agent-loop.
    value: ${{ steps.run.outputs.exit-code }}
runs:
  using: composite
  steps:
    - id: run
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_TASK: ${{ inputs.task }}
        INPUT_PROMPT: ${{ inputs.prompt }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_VARS: ${{ inputs.vars }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_INPUT: ${{ inputs.input }}
        INPUT_INPUT_FILE: ${{ inputs.input-file }}
        INPUT_DIFF: ${{ inputs.diff }}
      run: exec node "$GITHUB_ACTION_PATH/action/run.js"
