name: terragucci
description: Plan, apply or check Terraform and OpenTofu roots, or report on plans that exist, in one grouped note

inputs:
  stage:
    description: plan, apply, drift, or answer for a comment or a review. With `plans`, nothing is planned
    default: plan
  plans:
    description: A folder of plans that other jobs made, as the JSON of `show -json`
    default: ""
  arguments:
    description: More flags for the command, separated by spaces
    default: ""
  working-directory:
    description: The folder of the config
    default: .
  token:
    description: A token that may comment on pull requests
    default: ${{ github.token }}
  artifact:
    description: The name of the artifact that holds the report
    default: terragucci-report
  shares:
    description: How many jobs plan. With `auto`, the job counts them, and plans only if the count is 1
    default: "1"
  share:
    description: Which of those jobs this is, from 1, or `merge` for the job that reports on them all
    default: ""
  key:
    description: A secret that encrypts the plans which one job leaves for another
    default: ""
  keep-key:
    description: Without `key`, make one for a pull request and keep it in its cache. Only GitHub hides that from other pull requests
    default: "false"
  version:
    description: The release to run. It is installed unless it is on PATH
    default: 0.2.0
  releases:
    description: The URL that holds the releases, each in a folder such as v0.2.0. The default is this action's repository
    default: ""
  sha256:
    description: The checksum of the release's archive. The default is the one in the release's SHA256SUMS
    default: ""
  source:
    description: In the place of a release, a git repository to build it from. The build is cached
    default: ""
  revision:
    description: The commit of `source`
    default: ""

outputs:
  create:
    description: How many objects are created
    value: ${{ steps.results.outputs.create }}
  update:
    description: How many are updated
    value: ${{ steps.results.outputs.update }}
  replace:
    description: How many are replaced
    value: ${{ steps.results.outputs.replace }}
  delete:
    description: How many are destroyed
    value: ${{ steps.results.outputs.delete }}
  changed:
    description: How many roots change
    value: ${{ steps.results.outputs.changed }}
  failed:
    description: How many roots failed
    value: ${{ steps.results.outputs.failed }}
  severity:
    description: That of the gravest finding, which is high, medium, low or none
    value: ${{ steps.results.outputs.severity }}
  url:
    description: Where the report is kept
    value: ${{ steps.artifact.outputs.artifact-url }}
  shares:
    description: If the work is left to several jobs, how many
    value: ${{ steps.run.outputs.shares }}
  matrix:
    description: The numbers of those jobs, as JSON
    value: ${{ steps.run.outputs.matrix }}
  run:
    description: For an answer, the job that is to follow, which is plan, apply or none
    value: ${{ steps.answer.outputs.run }}
  pr:
    description: The pull request that is to be planned
    value: ${{ steps.answer.outputs.pr }}
  commit:
    description: Its last commit
    value: ${{ steps.answer.outputs.commit }}
  base:
    description: Its base
    value: ${{ steps.answer.outputs.base }}
  arguments:
    description: More flags for the apply
    value: ${{ steps.answer.outputs.arguments }}

runs:
  using: composite
  steps:
    - name: Look for an earlier build
      id: built
      if: inputs.source
      continue-on-error: true
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/terragucci-built
        key: terragucci-${{ runner.os }}-${{ runner.arch }}-${{ inputs.revision }}

    - name: Install terragucci
      id: install
      shell: bash
      env:
        VERSION: ${{ inputs.version }}
        RELEASES: ${{ inputs.releases }}
        SHA256: ${{ inputs.sha256 }}
        SOURCE: ${{ inputs.source }}
        REVISION: ${{ inputs.revision }}
        OWN_REPOSITORY: ${{ github.action_repository }}
      run: |
        RELEASES="${RELEASES:-${OWN_REPOSITORY:+$GITHUB_SERVER_URL/$OWN_REPOSITORY/releases/download}}"
        if [ "$(terragucci --version 2>/dev/null)" = "terragucci $VERSION" ]; then
          :
        elif [ -n "$SOURCE" ]; then
          built="$RUNNER_TEMP/terragucci-built"
          if [ ! -x "$built/bin/terragucci" ]; then
            command -v cargo >/dev/null || { curl -fsSL https://sh.rustup.rs | sh -s -- -y --profile minimal && . "$HOME/.cargo/env"; }
            cargo install --locked --git "$SOURCE" --rev "${REVISION:?is not set}" --root "$built" terragucci
            echo "is-new=true" >>"$GITHUB_OUTPUT"
          fi
          echo "$built/bin" >>"$GITHUB_PATH"
        else
          : "${RELEASES:?is not set: give the URL under which the releases of terragucci are}"
          case "$(uname -m)" in x86_64) cpu=x64 ;; *) cpu=arm64 ;; esac
          name="terragucci-$VERSION-$(uname -s | tr '[:upper:]' '[:lower:]')-$cpu"
          folder="$(mktemp -d)"
          curl -fsSL --retry 3 -o "$folder/archive" "$RELEASES/v$VERSION/$name.tar.gz"
          wanted="${SHA256:-$(curl -fsSL --retry 3 "$RELEASES/v$VERSION/SHA256SUMS" | awk -v file="$name.tar.gz" '$2 == file { print $1 }')}"
          found="$({ sha256sum || shasum -a 256; } <"$folder/archive" 2>/dev/null | cut -c1-64)"
          [ -n "$found" ] && [ "$found" = "$wanted" ] || { echo "error: $name.tar.gz does not have its checksum" >&2; exit 1; }
          tar -xzf "$folder/archive" -C "$folder"
          echo "$folder/$name" >>"$GITHUB_PATH"
        fi

    # At once, since a job that later waits for an approval ends as failed.
    - name: Keep the build
      if: steps.install.outputs.is-new
      continue-on-error: true
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/terragucci-built
        key: terragucci-${{ runner.os }}-${{ runner.arch }}-${{ inputs.revision }}

    - name: Answer the comment or the review
      id: answer
      if: inputs.stage == 'answer'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        TG_TOKEN: ${{ inputs.token }}
      run: terragucci respond comment >>"$GITHUB_OUTPUT"

    - name: Look for the pull request's key
      id: kept-key
      if: inputs.keep-key == 'true' && !inputs.key && !inputs.plans && github.event_name == 'pull_request'
      continue-on-error: true
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/terragucci-key
        key: terragucci-key-${{ github.event.number }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: terragucci-key-${{ github.event.number }}-

    - name: Make a key
      id: new-key
      if: steps.kept-key.outcome == 'success' && !steps.kept-key.outputs.cache-matched-key && !inputs.share
      shell: bash
      run: umask 077 && head -c 32 /dev/urandom | base64 >"$RUNNER_TEMP/terragucci-key"

    - name: Keep the key
      if: steps.new-key.outcome == 'success'
      continue-on-error: true
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/terragucci-key
        key: terragucci-key-${{ github.event.number }}-${{ github.run_id }}-${{ github.run_attempt }}

    - name: Look for the plans of an earlier push
      if: inputs.stage == 'plan' && !inputs.plans && github.event_name == 'pull_request' && inputs.share != 'merge'
      continue-on-error: true
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/terragucci-earlier
        key: terragucci-plans-${{ github.event.number }}-${{ inputs.artifact }}-run-
        restore-keys: terragucci-plans-${{ github.event.number }}-${{ inputs.artifact }}-run-

    - name: Get the shares
      if: inputs.share == 'merge'
      uses: actions/download-artifact@v6
      with:
        pattern: ${{ inputs.artifact }}-share-*
        path: ${{ runner.temp }}/terragucci-shares

    # It never fails by itself, so that a run with a failed root still gets its note.
    - name: Run terragucci
      id: run
      if: inputs.stage != 'answer'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        STAGE: ${{ inputs.stage }}
        PLANS: ${{ inputs.plans }}
        ARGUMENTS: ${{ inputs.arguments }}
        SHARES: ${{ inputs.shares }}
        SHARE: ${{ inputs.share }}
        KEY: ${{ inputs.key }}
        TG_TOKEN: ${{ inputs.token }}
      run: |
        # A variable that a plan sees counts among its inputs, and these differ from job to job.
        export -n STAGE PLANS ARGUMENTS SHARES SHARE KEY
        out="$(mktemp -d "$RUNNER_TEMP/terragucci.XXXXXX")/report" earlier="$RUNNER_TEMP/terragucci-earlier"
        KEY="${KEY:-$(cat "$RUNNER_TEMP/terragucci-key" 2>/dev/null || true)}"
        export TERRAGUCCI_PLAN_KEY="${KEY:-${TERRAGUCCI_PLAN_KEY:-}}"
        read -ra flags <<<"$ARGUMENTS"
        command=(stage "tf-$STAGE")
        if [ -n "$PLANS" ]; then
          command=(report "$PLANS" --stage "tf-$STAGE")
        elif [ "$STAGE" = apply ]; then
          [[ "$ARGUMENTS" == *--wave* ]] || command+=(--wave 1 --rest)
          # The checkout may be newer than the event.
          export TG_SHA="${TG_SHA:-$(git rev-parse HEAD)}"
        elif [ "$SHARE" = merge ]; then
          command=(merge "$RUNNER_TEMP/terragucci-shares")
        else
          if [ "$STAGE" = plan ] && [ -f "$earlier/plans.enc" ]; then command+=(--reuse "$earlier"); fi
          if [ -n "$SHARE" ]; then
            command+=(--shares "$SHARES" --share "$SHARE")
            echo "share=$out" >>"$GITHUB_OUTPUT"
          elif [ "$SHARES" != 1 ] && [ -n "$TERRAGUCCI_PLAN_KEY" ]; then
            [ "$SHARES" != auto ] || SHARES="$(terragucci "${command[@]}" --count-shares ${flags[@]+"${flags[@]}"})"
            if [ "$SHARES" != 1 ]; then
              printf 'shares=%s\nmatrix=[%s]\n' "$SHARES" "$(seq "$SHARES" | paste -sd, -)" >>"$GITHUB_OUTPUT"
              exit
            fi
          fi
        fi
        code=0
        terragucci "${command[@]}" --out "$out" ${flags[@]+"${flags[@]}"} || code=$?
        echo "code=$code" >>"$GITHUB_OUTPUT"
        if [ -f "$out/report.json" ]; then echo "report=$out" >>"$GITHUB_OUTPUT"; fi
        if [ -f "$out/plans.enc" ]; then
          mkdir -p "$earlier" && mv "$out/plans.enc" "$earlier"
          echo "has-plans=true" >>"$GITHUB_OUTPUT"
        fi

    - name: Keep the share
      if: steps.run.outputs.share
      uses: actions/upload-artifact@v6
      with:
        name: ${{ inputs.artifact }}-share-${{ inputs.share }}
        path: ${{ steps.run.outputs.share }}
        retention-days: 1
        overwrite: true

    - name: Keep the plans for the next push
      if: github.event_name == 'pull_request' && steps.run.outputs.has-plans
      continue-on-error: true
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/terragucci-earlier
        key: terragucci-plans-${{ github.event.number }}-${{ inputs.artifact }}-run-${{ github.run_id }}-${{ github.run_attempt }}

    - name: Write the outputs and the job's summary
      id: results
      if: steps.run.outputs.report
      shell: bash
      env:
        REPORT: ${{ steps.run.outputs.report }}
      run: |
        terragucci outputs "$REPORT" >>"$GITHUB_OUTPUT"
        cat "$REPORT/note.md" >>"${GITHUB_STEP_SUMMARY:-/dev/null}"

    - name: Keep the report
      id: artifact
      if: steps.run.outputs.report
      continue-on-error: true
      uses: actions/upload-artifact@v6
      with:
        name: ${{ inputs.artifact }}
        path: ${{ steps.run.outputs.report }}

    # A fork's token cannot comment, so its note is the job's summary.
    - name: Post the note
      if: steps.run.outputs.report && inputs.stage == 'plan' && (github.event.pull_request.head.repo.full_name == github.repository || github.event.comment || github.event.merge_group)
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        REPORT: ${{ steps.run.outputs.report }}
        URL: ${{ steps.artifact.outputs.artifact-url }}
        TG_TOKEN: ${{ inputs.token }}
      run: terragucci plan-note --report "$REPORT" ${URL:+--report-url "$URL"}

    - name: Keep the issue on drift
      if: steps.run.outputs.report && inputs.stage == 'drift' && !inputs.plans
      continue-on-error: true
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        REPORT: ${{ steps.run.outputs.report }}
        TG_TOKEN: ${{ inputs.token }}
      run: terragucci respond drift --report "$REPORT"

    - name: End as terragucci did
      shell: bash
      env:
        CODE: ${{ steps.run.outputs.code }}
      run: exit "${CODE:-0}"
