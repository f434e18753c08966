# A root that waits fails the apply job. Its merge request says how to approve it.
include:
  - local: .gitlab/terragucci.yml
    inputs: {run: plan, stage: @STAGE@, working-directory: @TOP@, @INSTALL@}
  - local: .gitlab/terragucci.yml
    inputs: {run: apply, stage: @STAGE@, working-directory: @TOP@, @INSTALL@}
  - local: .gitlab/terragucci.yml
    inputs: {run: drift, stage: @STAGE@, working-directory: @TOP@, @INSTALL@}
