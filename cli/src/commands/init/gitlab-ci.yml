# A wave that waits fails the apply job. Run `terragucci approve`, and then the job again.
include:
  - local: .gitlab/terragucci.yml
    inputs: {run: plan, stage: @STAGE@, working-directory: @TOP@, releases: @RELEASES@}
  - local: .gitlab/terragucci.yml
    inputs: {run: apply, stage: @STAGE@, working-directory: @TOP@, releases: @RELEASES@}
  - local: .gitlab/terragucci.yml
    inputs: {run: drift, stage: @STAGE@, working-directory: @TOP@, releases: @RELEASES@}
