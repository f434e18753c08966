# A GitLab component. Include it once for each stage, or once with `plans`.
spec:
  inputs:
    run:
      description: What to do. With `plans`, nothing is planned
      options: [plan, apply, drift]
      default: plan
    plans:
      description: A folder of plans that earlier jobs made, as the JSON of `show -json`
      default: ""
    arguments:
      description: More flags for the command
      default: ""
    shares:
      description: How many jobs plan, or `auto` to count them. More than one need a copy of this file in the repository
      default: "1"
    copy:
      description: The path of that copy
      default: .gitlab/terragucci.yml
    working-directory:
      description: The folder of the config
      default: .
    job-prefix:
      description: How the names of the jobs start. gitlab-ci-local runs shares only if it has no space
      default: "terragucci "
    stage:
      description: The pipeline's stage
      default: test
    image:
      description: An image with git and curl
      default: buildpack-deps:scm
    version:
      description: The release to run. It is installed unless it is on PATH
      default: 0.2.0
    releases:
      description: The URL that holds the releases, each in a folder such as v0.2.0
      default: $TERRAGUCCI_RELEASES
    sha256:
      description: The checksum of the release's archive. The default is the one in the release's SHA256SUMS
      default: ""
    source:
      description: In the place of a release, a git repository to build it from. The build is cached, and needs a C compiler in the image
      default: ""
    revision:
      description: The commit of `source`
      default: ""
---
# With these rules, a project's own jobs run in a merge request's pipeline too, and so stay in its merge check. The
# project's own `workflow: rules` replace them.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_OPEN_MERGE_REQUESTS && $CI_COMMIT_BRANCH != $CI_DEFAULT_BRANCH
      when: never
    - when: always

# Sign in to your cloud here, with `id_tokens` and `before_script`, and not in `default`, so that shares do it too.
".$[[ inputs.job-prefix ]]$[[ inputs.run ]]":
  stage: $[[ inputs.stage ]]
  image: $[[ inputs.image ]]
  variables:
    GIT_DEPTH: "0"
    GIT_SUBMODULE_STRATEGY: recursive
    TERRAGUCCI_RUN: $[[ inputs.run ]]
  cache:
    - key: terragucci-built-$[[ inputs.revision ]]
      paths: [.terragucci-built/]
      when: always
    - key: $[[ inputs.job-prefix ]]plans-$CI_MERGE_REQUEST_IID
      paths: [.terragucci-plans/]
      when: always
  script:
    - |
      VERSION="$[[ inputs.version ]]" RELEASES="$[[ inputs.releases ]]" SHA256="$[[ inputs.sha256 ]]"
      SOURCE="$[[ inputs.source ]]" REVISION="$[[ inputs.revision ]]"
      if [ "$(terragucci --version 2>/dev/null)" = "terragucci $VERSION" ]; then
        :
      elif [ -n "$SOURCE" ]; then
        built="$PWD/.terragucci-built"
        if [ ! -x "$built/bin/terragucci" ]; then
          command -v cargo >/dev/null || { curl -fsSL https://sh.rustup.rs | sh -s -- -y --profile minimal && . "$HOME/.cargo/env"; }
          cargo install --locked --git "$SOURCE" --rev "${REVISION:?is not set}" --root "$built" terragucci
        fi
        export PATH="$built/bin:$PATH"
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
        export PATH="$folder/$name:$PATH"
      fi
    - |
      top="$PWD" code=0
      out="$top/terragucci-report" earlier="$top/.terragucci-plans" child="$top/terragucci-shares.yml"
      # Any merge request's job can read that token, so it must not guard what a protected branch's job knows.
      [ "$TERRAGUCCI_RUN" != plan ] || TERRAGUCCI_PLAN_KEY="${TERRAGUCCI_PLAN_KEY:-${TG_TOKEN:-}}"
      export TERRAGUCCI_PLAN_KEY="${TERRAGUCCI_PLAN_KEY:-}"
      # A child pipeline inherits no `default`. GitLab cannot skip one, or make an empty one.
      case "${CI_RUNNER_TAGS:-}" in '["'*) tags="default: {tags: $CI_RUNNER_TAGS}" ;; *) tags="" ;; esac
      [ -n "${TERRAGUCCI_SHARES:-}" ] || printf '%s\n' "$tags" >"$child" \
        '"no shares": {image: "$[[ inputs.image ]]", variables: {GIT_STRATEGY: none}, rules: [{when: always}], script: ["true"]}'
      cd "$[[ inputs.working-directory ]]"
      if [ -n "$[[ inputs.plans ]]" ]; then
        set -- report "$[[ inputs.plans ]]" --stage "tf-$TERRAGUCCI_RUN"
      elif [ "$TERRAGUCCI_RUN" = apply ]; then
        # The job's own token cannot push the ledger.
        git remote set-url origin "$CI_SERVER_PROTOCOL://oauth2:${TG_TOKEN:?is not set}@$CI_SERVER_FQDN/$CI_PROJECT_PATH.git"
        set -f -- stage tf-apply --wave 1 --rest
        if [ "$CI_PIPELINE_SOURCE" = schedule ]; then
          next="$(terragucci respond comment)"
          case "$next" in run=apply*) set -- "$@" ${next##*arguments=} ;; *) exit 0 ;; esac
        fi
      elif [ -n "${TERRAGUCCI_MERGES:-}" ]; then
        set -- merge "$top/terragucci-shares"
      else
        set -- stage "tf-$TERRAGUCCI_RUN"
        # A second pipeline for one commit, as `/terragucci plan` starts it, plans afresh.
        if [ "$TERRAGUCCI_RUN" = plan ] && [ -f "$earlier/plans.enc" ] && [ "$(cat "$earlier/commit")" != "$CI_COMMIT_SHA" ]; then
          set -- "$@" --reuse "$earlier"
        fi
        count="$[[ inputs.shares ]]"
        if [ -n "${TERRAGUCCI_SHARES:-}" ]; then
          out="$top/terragucci-shares"
          set -- "$@" --shares "$TERRAGUCCI_SHARES" --share "$CI_NODE_INDEX"
        elif [ "$count" != 1 ] && [ -n "$TERRAGUCCI_PLAN_KEY" ]; then
          [ "$count" != auto ] || count="$(terragucci "$@" --count-shares $[[ inputs.arguments ]])"
          if [ "$count" != 1 ]; then
            cat >"$child" <<END
      $tags
      variables: {TERRAGUCCI_SHARES: "$count"}
      "$[[ inputs.job-prefix ]]$[[ inputs.run ]]-share": {parallel: $count}
      END
            cat >>"$child" <<'END'
      include:
        - local: "$[[ inputs.copy ]]"
          inputs:
            run: "$[[ inputs.run ]]"
            working-directory: "$[[ inputs.working-directory ]]"
            job-prefix: "$[[ inputs.job-prefix ]]"
            image: "$[[ inputs.image ]]"
            version: "$[[ inputs.version ]]"
            releases: "$[[ inputs.releases ]]"
            sha256: "$[[ inputs.sha256 ]]"
            source: "$[[ inputs.source ]]"
            revision: "$[[ inputs.revision ]]"
            arguments: >-
              $[[ inputs.arguments ]]
      END
            exit 0
          fi
        fi
      fi
      terragucci "$@" --out "$out" $[[ inputs.arguments ]] || code=$?
      if [ -f "$out/plans.enc" ]; then
        mkdir -p "$earlier" && mv "$out/plans.enc" "$earlier"
        echo "$CI_COMMIT_SHA" >"$earlier/commit" && echo '*' >"$earlier/.gitignore"
      fi
      if [ -f "$out/report.json" ]; then
        terragucci outputs "$out" | awk -F= '{ print "TERRAGUCCI_" toupper($1) "=" $2 }' >"$out/outputs.env"
        # A fork's pipeline has no token, so its note stays in the job's log and artifacts.
        if [ "$TERRAGUCCI_RUN" = plan ] && [ "${CI_MERGE_REQUEST_SOURCE_PROJECT_ID:-}" = "${CI_MERGE_REQUEST_PROJECT_ID:-}" ]; then
          : "${TG_TOKEN:?is not set, so no note can be posted. A protected variable does not reach a merge request}"
          terragucci plan-note --report "$out" --report-url "$CI_JOB_URL/artifacts/file/terragucci-report/report.html"
        elif [ "$TERRAGUCCI_RUN" = drift ] && [ -z "$[[ inputs.plans ]]" ] && [ -n "${TG_TOKEN:-}" ]; then
          terragucci respond drift --report "$out"
        fi
      fi
      exit "$code"

"$[[ inputs.job-prefix ]]$[[ inputs.run ]]":
  extends: ".$[[ inputs.job-prefix ]]$[[ inputs.run ]]"
  rules:
    - if: $TERRAGUCCI_SHARES
      when: never
    - if: $TERRAGUCCI_RUN == "plan" && $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $TERRAGUCCI_RUN == "apply" && $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
    # GitLab starts no job for a comment, so a schedule with this variable answers them.
    - if: $TERRAGUCCI_RUN == "apply" && $CI_PIPELINE_SOURCE == "schedule" && $TERRAGUCCI_ANSWER
    - if: $TERRAGUCCI_RUN == "drift" && $CI_PIPELINE_SOURCE == "schedule" && $TERRAGUCCI_ANSWER == null
  # One job at a time applies, while each merge request plans by itself.
  resource_group: terragucci-$[[ inputs.run ]]-$CI_COMMIT_REF_SLUG
  artifacts: &report
    when: always
    expose_as: terragucci report
    paths: [terragucci-report/, terragucci-shares.yml]
    reports:
      terraform: terragucci-report/gitlab-terraform.json
      dotenv: terragucci-report/outputs.env

# If that job found too much work for one, the child pipeline that it wrote runs the last two jobs.
"$[[ inputs.job-prefix ]]$[[ inputs.run ]]-shares":
  stage: $[[ inputs.stage ]]
  needs: ["$[[ inputs.job-prefix ]]$[[ inputs.run ]]"]
  rules:
    - if: '"$[[ inputs.shares ]]" == "1" || $TERRAGUCCI_SHARES'
      when: never
    - if: '"$[[ inputs.run ]]" == "plan" && $CI_PIPELINE_SOURCE == "merge_request_event"'
    - if: '"$[[ inputs.run ]]" == "drift" && $CI_PIPELINE_SOURCE == "schedule" && $TERRAGUCCI_ANSWER == null'
  trigger:
    include: [{artifact: terragucci-shares.yml, job: "$[[ inputs.job-prefix ]]$[[ inputs.run ]]"}]
    forward: {pipeline_variables: true}
    strategy: depend

"$[[ inputs.job-prefix ]]$[[ inputs.run ]]-share":
  extends: ".$[[ inputs.job-prefix ]]$[[ inputs.run ]]"
  rules: [{if: $TERRAGUCCI_SHARES}]
  artifacts: {when: always, paths: [terragucci-shares/], expire_in: 1 day}

"$[[ inputs.job-prefix ]]$[[ inputs.run ]]-merge":
  extends: ".$[[ inputs.job-prefix ]]$[[ inputs.run ]]"
  needs: ["$[[ inputs.job-prefix ]]$[[ inputs.run ]]-share"]
  variables: {TERRAGUCCI_MERGES: "true"}
  rules: [{if: $TERRAGUCCI_SHARES, when: always}]
  artifacts: *report
