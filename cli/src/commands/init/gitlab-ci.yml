# A root that waits fails the apply job. Its merge request says how to approve it.
include:
  - local: .gitlab/terragucci.yml
    inputs: {run: plan, shares: auto, job-prefix: terragucci-, stage: @STAGE@, working-directory: @TOP@, @INSTALL@}
  - local: .gitlab/terragucci.yml
    inputs: {run: apply, job-prefix: terragucci-, stage: @STAGE@, working-directory: @TOP@, @INSTALL@}
  - local: .gitlab/terragucci.yml
    inputs: {run: drift, shares: auto, job-prefix: terragucci-, stage: @STAGE@, working-directory: @TOP@, @INSTALL@}
