
  # These two run only if plan or drift found too much work for one job.
  share:
    needs: [answer, plan, drift]
    if: ${{ !cancelled() && (needs.plan.result == 'success' && needs.plan.outputs.shares || needs.drift.result == 'success' && needs.drift.outputs.shares) }}
    strategy:
      fail-fast: false
      matrix:
        share: ${{ fromJSON(needs.plan.result == 'success' && needs.plan.outputs.matrix || needs.drift.result == 'success' && needs.drift.outputs.matrix || '[1]') }}
    runs-on: @RUNNER@
    permissions: {contents: read, id-token: write}
    env:
      TG_PR: ${{ needs.answer.result == 'success' && needs.answer.outputs.pr || '' }}
      TG_BASE: ${{ needs.answer.result == 'success' && needs.answer.outputs.base || '' }}
    steps:
      - uses: actions/checkout@v5
        with: {ref: "${{ needs.answer.result == 'success' && needs.answer.outputs.commit || '' }}", fetch-depth: 0, submodules: recursive}
      # Sign in to your cloud here, and set the variables that plan and drift have.
      - uses: ./@FORGE_FOLDER@/actions/terragucci
        with:
          stage: ${{ github.event_name == 'schedule' && 'drift' || 'plan' }}
          shares: ${{ needs.plan.result == 'success' && needs.plan.outputs.shares || needs.drift.result == 'success' && needs.drift.outputs.shares }}
          share: ${{ matrix.share }}
          key: ${{ secrets.TERRAGUCCI_PLAN_KEY }}
          keep-key: true
          working-directory: @TOP@
          @INSTALL@

  merge:
    needs: [answer, plan, drift, share]
    if: ${{ !cancelled() && (needs.plan.result == 'success' && needs.plan.outputs.shares || needs.drift.result == 'success' && needs.drift.outputs.shares) }}
    runs-on: @RUNNER@
    permissions: {contents: read, id-token: write, issues: write, pull-requests: write, statuses: write}
    env:
      TG_PR: ${{ needs.answer.result == 'success' && needs.answer.outputs.pr || '' }}
      TG_BASE: ${{ needs.answer.result == 'success' && needs.answer.outputs.base || '' }}
    steps:
      - uses: actions/checkout@v5
        with: {ref: "${{ needs.answer.result == 'success' && needs.answer.outputs.commit || '' }}", fetch-depth: 0, submodules: recursive}
      # Sign in to your cloud here, if the store or Terragrunt needs it.
      - uses: ./@FORGE_FOLDER@/actions/terragucci
        with:
          stage: ${{ github.event_name == 'schedule' && 'drift' || 'plan' }}
          share: merge
          key: ${{ secrets.TERRAGUCCI_PLAN_KEY }}
          keep-key: true
          working-directory: @TOP@
          @INSTALL@
