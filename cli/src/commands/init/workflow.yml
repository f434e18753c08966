name: terragucci

on:
  pull_request:
  pull_request_review:
  issue_comment:
    types: [created]
  merge_group:  # @GITHUB@
  # Before 1.26, a push cancels the run of the push before it, so a merge applies on this event.  # @GITEA@
  pull_request_target:  # @GITEA@
    types: [closed]  # @GITEA@
  push:
    branches: [@BRANCH@]
  schedule:
    - cron: "17 5 * * *"

# Without this, a push would cancel the apply that is running.  # @FORGEJO@
concurrency:  # @FORGEJO@ @GITEA@
  group: ${{ (startsWith(github.event.comment.body, '/terragucci ap') || (github.event.pull_request.merged && !github.event.comment)) && 'terragucci-apply' || github.event_name == 'push' && 'terragucci-push' || github.run_id }}  # @GITEA@
  group: ${{ (github.event_name == 'push' || startsWith(github.event.comment.body, '/terragucci ap') || (github.event.review && github.event.pull_request.merged)) && 'terragucci-apply' || github.run_id }}  # @FORGEJO@
  cancel-in-progress: false  # @FORGEJO@ @GITEA@
  # @FORGEJO@ @GITEA@
jobs:
  # It needs no cloud, and says which of the next two jobs a comment or a review asks for.
  answer:
    if: github.event.review || startsWith(github.event.comment.body, '/terragucci')  # @GITHUB@ @FORGEJO@
    if: github.event.review || startsWith(github.event.comment.body, '/terragucci') || github.event_name == 'push'  # @GITEA@
    runs-on: @RUNNER@
    permissions: {contents: write, issues: write, pull-requests: write, statuses: write}
    outputs:
      run: ${{ steps.answer.outputs.run }}
      pr: ${{ steps.answer.outputs.pr }}
      commit: ${{ steps.answer.outputs.commit }}
      base: ${{ steps.answer.outputs.base }}
      arguments: ${{ steps.answer.outputs.arguments }}
    steps:
      - uses: actions/checkout@v5
      - uses: ./@FORGE_FOLDER@/actions/terragucci
        id: answer
        with:
          stage: answer
          working-directory: @TOP@
          @INSTALL@

  plan:
    needs: answer
    if: ${{ !cancelled() && (needs.answer.outputs.run == 'plan' || github.event_name == 'merge_group' || (github.event_name == 'pull_request' && !github.event.review)) }}
    runs-on: @RUNNER@
    concurrency: terragucci-plan-${{ github.event.pull_request.number || github.event.issue.number || github.ref }}  # @GITHUB@
    permissions: {contents: read, id-token: write, pull-requests: write, statuses: write}
    outputs: {shares: "${{ steps.run.outputs.shares }}", matrix: "${{ steps.run.outputs.matrix }}"}  # @GITHUB@
    env:
      TG_PR: ${{ needs.answer.result == 'success' && needs.answer.outputs.pr || '' }}
      TG_BASE: ${{ needs.answer.result == 'success' && needs.answer.outputs.base || '' }}
    steps:
      - uses: actions/checkout@v5
        with: {ref: "${{ needs.answer.result == 'success' && needs.answer.outputs.commit || '' }}", fetch-depth: 0, submodules: recursive}
      # Sign in to your cloud here.
      - uses: ./@FORGE_FOLDER@/actions/terragucci
        id: run  # @GITHUB@
        with:
          stage: plan
          shares: auto  # @GITHUB@
          key: ${{ secrets.TERRAGUCCI_PLAN_KEY }}
          keep-key: true  # @GITHUB@
          working-directory: @TOP@
          @INSTALL@

  # A root that waits fails this job. Its pull request says how to approve it, which starts the job again.
  apply:
    needs: answer
    if: ${{ !cancelled() && (needs.answer.outputs.run == 'apply' || github.event_name == 'push') }}  # @GITHUB@ @FORGEJO@
    if: ${{ !cancelled() && (needs.answer.outputs.run == 'apply' || (github.event_name == 'pull_request_target' && github.event.pull_request.merged)) }}  # @GITEA@
    runs-on: @RUNNER@
    concurrency: terragucci-apply  # @GITHUB@
    permissions: {contents: write, id-token: write, issues: write, pull-requests: write, statuses: write}  # it pushes the ledger
    steps:
      # Always the newest commit, since a job that queues takes the place of the one that queued before it.
      - uses: actions/checkout@v5
        with: {ref: @BRANCH@, fetch-depth: 0, submodules: recursive}
      # Sign in to your cloud here.
      - uses: ./@FORGE_FOLDER@/actions/terragucci
        with:
          stage: apply
          arguments: ${{ needs.answer.result == 'success' && needs.answer.outputs.arguments || '' }}
          working-directory: @TOP@
          @INSTALL@

  drift:
    if: github.event_name == 'schedule'
    runs-on: @RUNNER@
    permissions: {contents: read, id-token: write, issues: write}
    outputs: {shares: "${{ steps.run.outputs.shares }}", matrix: "${{ steps.run.outputs.matrix }}"}  # @GITHUB@
    steps:
      - uses: actions/checkout@v5
        with: {fetch-depth: 0, submodules: recursive}
      # Sign in to your cloud here.
      - uses: ./@FORGE_FOLDER@/actions/terragucci
        id: run  # @GITHUB@
        with:
          stage: drift
          shares: auto  # @GITHUB@
          key: ${{ secrets.TERRAGUCCI_PLAN_KEY }}  # @GITHUB@
          working-directory: @TOP@
          @INSTALL@
